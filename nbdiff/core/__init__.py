"""Number formats, tolerances, the rule and the blockwise scan."""
