"""Attributes that are computed on first use."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

T = TypeVar("T")


class lazy(Generic[T]):
    """A cached property in which NaN and overflow are ordinary results, not warnings.

    ``functools.cached_property`` would do, but on Python 3.11 all its instances share one lock,
    and the scan's threads would run in turn.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = np.errstate(all="ignore")(compute)
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value
