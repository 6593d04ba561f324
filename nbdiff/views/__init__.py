"""Text, figure, widget and report."""
