"""Float64 arithmetic that does not wrap or round 64-bit integers before subtracting them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nbdiff.core.formats import format_of

Array = NDArray[Any]
FloatArray = NDArray[np.float64]
BoolArray = NDArray[np.bool_]

EXACT_INTEGERS = 2**53  # float64 holds every integer below this
_INFINITY_BITS = {"float16": 0x7C00, "bfloat16": 0x7F80}


def widen(values: Array) -> Array:
    """Convert to float64 or complex128; integers that float64 would round stay 64-bit integers."""
    kind = format_of(values.dtype).kind
    if kind == "complex":
        return values.astype(np.complex128, copy=False)
    may_round = kind == "integer" and values.itemsize == 8 and values.size
    if may_round and _reach(values) >= EXACT_INTEGERS:
        return values.astype(values.dtype.name, copy=False)
    return values.astype(np.float64, copy=False)


def _reach(integers: Array) -> int:
    return max(-int(integers.min(initial=0)), int(integers.max(initial=0)))


def split(values: Array) -> tuple[FloatArray, FloatArray | float]:
    """Return the nearest float64 to each widened real value, and what that leaves out."""
    nearest = values.astype(np.float64, copy=False)
    if values.dtype.kind == "f":
        return nearest, 0.0
    low = values & 0xFFFFFFFF
    return nearest, ((values - low).astype(np.float64) - nearest) + low


def subtract(left: Array, right: Array) -> FloatArray:
    """Return ``left - right`` for widened real values; exact for integers under 2**53 apart."""
    if left.dtype.kind == right.dtype.kind == "f":
        return np.asarray(left - right)
    if left.dtype == right.dtype == np.int64 and max(map(_reach, (left, right))) < 2**62:
        return np.asarray(left - right, np.float64)
    (left_near, left_rest), (right_near, right_rest) = split(left), split(right)
    return np.asarray((left_near - right_near) + (left_rest - right_rest))


def subtraction_is_exact(left: Array, right: Array, difference: FloatArray) -> BoolArray:
    """Mark the differences that are certain not to have been rounded."""
    if left.dtype.kind == right.dtype.kind == "f":
        # Undoing a subtraction from the larger operand is itself exact (Dekker).
        return np.asarray((left - difference == right) & (difference + right == left))
    whole = (np.rint(left) == left) & (np.rint(right) == right)
    return np.asarray(whole & (np.abs(difference) < EXACT_INTEGERS))


def subtraction_error(left: FloatArray, right: FloatArray) -> FloatArray:
    """Return what rounding took from ``left - right``, exactly (Knuth's two-sum)."""
    difference = left - right
    right_part = left - difference
    return np.asarray((left - (difference + right_part)) - (right - right_part))


def all_finite(values: Array) -> bool:
    name, kind = (found := format_of(values.dtype)).name, found.kind
    if kind == "integer":
        return True
    if name in _INFINITY_BITS and values.dtype.isnative:  # NumPy tests these one at a time
        return bool((values.view(np.uint16) & 0x7FFF).max(initial=0) < _INFINITY_BITS[name])
    return bool(np.isfinite(values).all())


def count(flags: Array) -> int:
    return int(np.count_nonzero(flags))


def distinct(*parts: Any) -> Array:
    """Return the sorted integers of all the parts, each once.

    ``np.unique`` hashes them from NumPy 2.3 on, which takes forty times as long.
    """
    joined = np.sort(np.concatenate(parts, axis=None))
    is_first = np.ones(len(joined), bool)
    np.not_equal(joined[1:], joined[:-1], out=is_first[1:])
    return np.asarray(joined[np.flatnonzero(is_first)])


def modulus(values: Array) -> FloatArray:
    """Return the absolute values of widened values."""
    return np.abs(values if values.dtype.kind == "c" else values.astype(np.float64, copy=False))
