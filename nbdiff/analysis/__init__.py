"""What can be said about a comparison beyond its verdict."""
