"""The views of many comparisons at once."""
