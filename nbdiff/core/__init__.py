"""Number formats, tolerances, the rule and the blockwise scan. Needs only NumPy and ml_dtypes."""
