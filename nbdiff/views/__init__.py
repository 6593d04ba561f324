"""Text, figure, widget and report."""

DEFAULT_MB = 15  # of a report
