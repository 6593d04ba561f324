"""The views of a sweep over seeds."""
