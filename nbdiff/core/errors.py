"""The one error that nbdiff raises."""

from collections.abc import Iterable
from itertools import islice


class InputError(ValueError):
    """The arrays, files or options cannot be used. The message names the cause and the remedy."""

    __module__ = "nbdiff"


def listing(items: Iterable[object], most: int = 12) -> str:
    """The first few, for a message."""
    shown = [repr(item) for item in islice(items, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def describe_error(error: BaseException) -> str:
    words = " ".join(str(error).split())[:500]
    if isinstance(error, InputError):
        return words
    return f"{type(error).__name__}: {words.removesuffix('.')}"  # it goes inside a sentence
