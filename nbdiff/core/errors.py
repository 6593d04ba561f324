"""The one error that nbdiff raises."""


class InputError(ValueError):
    """The arrays, files or options cannot be used. The message names the cause and the remedy."""

    __module__ = "nbdiff"
