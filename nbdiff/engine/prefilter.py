"""A shortcut: approximate ratios in a few passes, in float32 if that holds the values.

It decides the elements that clearly pass or fail, and leaves the close calls to the rule.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from nbdiff.core.arithmetic import Array, BoolArray, all_finite, count
from nbdiff.core.formats import format_of
from nbdiff.core.pair import Pair
from nbdiff.core.settings import Tolerance

FEW = 1 / 8  # up to this share of a block, picking elements out is quicker than judging all
_HANDFUL = 64  # so many close calls are cheap, however small the block
_SLACK = 2.0**-20  # a prefiltered ratio has had five roundings of 2**-24 each
_LARGEST, _UNDERFLOW = 2.0**127, 2.0**-126  # beyond these, an approximate ratio says nothing
_FLOAT16_FIELDS, _FLOAT16_SCALE = ~0x70000000, np.float32(2.0**112)
_SAFE = 2.0**-100, 2.0**100  # tolerances and allowances in here neither underflow nor overflow


class Prefiltered(NamedTuple):
    """The approximate errors and ratios of some elements."""

    error: Array
    ratio: Array
    largest: float  # the largest error
    highest: float  # the highest ratio
    doubtful: Array  # places whose ratio may be on the wrong side of 1, or far too low
    above: BoolArray | None  # marks the ratios that are clearly above 1; None if none is near it
    violations: int  # how many those are


def can_prefilter(pair: Pair, tolerance: Tolerance) -> bool:
    """Whether the prefilter is valid for this pair, in the blocks where all is finite."""
    rtol, atol = tolerance.rtol, tolerance.atol
    return (
        (not rtol or _SAFE[0] < rtol <= 0.5)
        and (not atol or _SAFE[0] < atol < _SAFE[1])
        and (tolerance.ulp or 0) * _SLACK <= 1  # float32 could not count further
        and are_floats_exact(pair)
    )


def is_narrow(pair: Pair) -> bool:
    """Whether the pair would be prefiltered in float32, which moves half the bytes."""
    return _fits(pair, 4)


def prefilter(
    actual: Array,
    expected: Array,
    tolerance: Tolerance,
    raw_ulps: Callable[[], Array] | None,
    skipped: BoolArray | None = None,
    skips_nonfinite: bool = False,
) -> Prefiltered | None:
    """Return None if a value is not finite, or too many elements are close calls.

    ``raw_ulps`` computes the ULP distances. If it is None, the errors are those distances.
    The ``skipped`` elements get an error and a ratio of 0 or NaN. With ``skips_nonfinite``, their
    values may be NaN or infinite.
    """
    left, right = as_floats(actual, expected)
    # A converted copy is written over, since every temporary pushes another out of the cache.
    error = np.subtract(left, right, out=None if left.dtype == actual.dtype else left)
    np.abs(error, out=error)
    if not math.isfinite(largest := _largest_unskipped(error, skipped, skips_nonfinite)):
        return None
    by_ulps, underflowed = None, None
    if tolerance.ulp is not None:
        by_ulps = np.divide(raw_ulps() if raw_ulps else error, tolerance.ulp, dtype=error.dtype)
    if by_ulps is not None and skipped is None and not (tolerance.rtol or tolerance.atol):
        ratio = by_ulps
    else:
        allowance = np.abs(right, out=None if right.dtype == expected.dtype else right)
        allowance *= tolerance.rtol
        if tolerance.atol:
            allowance += tolerance.atol
        elif tolerance.rtol:
            underflowed = (allowance < _SAFE[0]) & (error > 0)
        ratio = np.divide(error, allowance, out=allowance)
        if by_ulps is not None:
            np.minimum(ratio, by_ulps, out=ratio)
    if underflowed is not None:
        ratio[underflowed] = 0
    if skips_nonfinite and skipped is not None:
        highest = float(np.fmax.reduce(ratio, initial=0))
    elif math.isnan(highest := float(ratio.max(initial=0))):  # 0/0
        highest = float(np.fmax(ratio, 0, out=ratio).max())
    doubtful, above, violations = underflowed, None, 0
    if highest > 1 - _SLACK and ratio is by_ulps:  # ULPs are counted exactly
        violations = count(above := ratio > 1)
    elif highest > 1 - _SLACK:
        close, above = ratio > 1 - _SLACK, ratio > 1 + _SLACK
        if (violations := count(above)) != count(close):
            close ^= above
            if by_ulps is not None:
                close &= by_ulps > 1
            doubtful = close if underflowed is None else close | underflowed
    if doubtful is not None and count(doubtful) > FEW * len(doubtful) + _HANDFUL:
        return None
    places = np.empty(0, np.intp) if doubtful is None else np.flatnonzero(doubtful)
    return Prefiltered(error, ratio, largest, highest, places, above, violations)


def _largest_unskipped(error: Array, skipped: BoolArray | None, skips_nonfinite: bool) -> float:
    """Return the largest error that is not skipped, and leave the skipped ones 0 or NaN."""
    if skipped is None:
        return float(error.max(initial=0))
    if not skips_nonfinite:
        # This is several times quicker than assigning by a mask, and infinity gives NaN.
        error *= (~skipped).view(np.uint8)
        return float(error.max(initial=0))
    if (np.isnan(error) ^ skipped).any():
        bits = error.view(f"i{error.itemsize}")
        bits &= skipped.view(np.int8) - 1
        return float(error.max(initial=0))
    return float(np.fmax.reduce(error, initial=0))


def as_floats(actual: Array, expected: Array) -> tuple[Array, Array]:
    """Convert both to float32 if that holds their values, and else to float64."""
    is_wide = max(_float_bytes(actual.dtype), _float_bytes(expected.dtype)) > 4
    convert = partial(np.asarray, dtype=np.float64) if is_wide else _as_float32
    return convert(actual), convert(expected)


def are_floats_exact(pair: Pair) -> bool:
    """Whether ``as_floats`` loses nothing of this pair, and nothing but its values counts."""
    return _fits(pair, 8)


def lowest_approximate_ratio(ratio: float) -> float:
    """Return a bound: an element whose approximate ratio is under it is surely under ``ratio``."""
    return min(ratio, _LARGEST) * (1 - _SLACK) - _UNDERFLOW


def lowest_approximate_error(error: float) -> float:
    return min(error, _LARGEST) * (1 - _SLACK)


def _as_float32(values: Array) -> Array:
    """NumPy converts 16-bit floats one at a time, which takes longer than all the rest."""
    name = format_of(values.dtype).name if values.dtype.isnative else None
    if name == "bfloat16":
        bits = values.view(np.uint16).astype(np.uint32)
        return np.asarray(np.left_shift(bits, 16, out=bits).view(np.float32))
    if name == "float16" and all_finite(values):
        # With its sign and its other bits in float32's places, a value is 2**112 times too small.
        bits = values.view(np.int16).astype(np.int32)
        bits <<= 13
        bits &= _FLOAT16_FIELDS
        scaled = bits.view(np.float32)
        if np.float32(2.0**-136) * _FLOAT16_SCALE:  # unless subnormals are flushed, as PyTorch can
            return np.asarray(np.multiply(scaled, _FLOAT16_SCALE, out=scaled))
    return values.astype(np.float32, copy=False)


def _fits(pair: Pair, size: int) -> bool:
    sides = pair.actual, pair.expected
    return pair.uncertainty is None and all(
        x.mask is None and x.remainder is None and _float_bytes(x.values.dtype) <= size
        for x in sides
    )


@cache
def _float_bytes(dtype: np.dtype[Any]) -> float:
    """The size of a float that holds every value exactly."""
    return {"float": 1, "integer": 2, "complex": math.inf}[format_of(dtype).kind] * dtype.itemsize
