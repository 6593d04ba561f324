"""The arguments of ``compare``."""
