"""The ratio in float32, which moves half the bytes. The rule settles the calls that are close."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from nbdiff.core.arithmetic import Array, BoolArray, all_finite, count
from nbdiff.core.elements import Elements
from nbdiff.core.formats import format_of
from nbdiff.core.pair import Pair
from nbdiff.core.settings import Tolerance

SLACK = 2.0**-20  # a screened ratio has had five roundings of 2**-24 each
_LARGEST, _UNDERFLOW = 2.0**127, 2.0**-126  # beyond these, a rough ratio says nothing
_FLOAT16_FIELDS, _FLOAT16_SCALE = ~0x70000000, np.float32(2.0**112)
_SAFE = 2.0**-100, 2.0**100  # tolerances and allowances in here neither underflow nor overflow


class Screen(NamedTuple):
    error: Array
    ratio: Array  # of the error to rtol and atol
    highest: float  # ratio
    doubtful: Array  # places where it may be on the wrong side of 1, or far off
    above: BoolArray | None = None  # clearly above 1, if that was looked for


def screen(block: Elements, tolerance: Tolerance) -> Screen | None:
    """Return None unless every element is there, finite and held exactly by float32."""
    rtol, atol = tolerance.rtol, tolerance.atol
    safe = (not rtol or _SAFE[0] < rtol <= 0.5) and (not atol or _SAFE[0] < atol < _SAFE[1])
    if not (safe and is_narrow(block.pair)):
        return None
    actual, expected = map(_as_float32, block.stored)
    error = actual - expected
    np.abs(error, out=error)
    allowance = np.abs(expected)
    allowance *= np.float32(rtol)
    underflowed = (allowance < _SAFE[0]) & (error > 0) if rtol and not atol else None
    allowance += np.float32(atol)
    ratio = np.divide(error, allowance, out=allowance)
    # A finite highest ratio shows that all is finite, and saves a look at the errors.
    if not np.isfinite(highest := ratio.max(initial=0)):
        if not np.isfinite(error.max()):
            return None
        highest = np.fmax(ratio, 0, out=ratio).max()  # 0/0
    if underflowed is None and highest <= 1 - SLACK:
        return Screen(error, ratio, float(highest), np.empty(0, np.intp))
    doubtful, above = ratio > 1 - SLACK, ratio > 1 + SLACK
    if underflowed is None and count(doubtful) == count(above):
        return Screen(error, ratio, float(highest), np.empty(0, np.intp), above)
    doubtful ^= above
    if underflowed is not None:
        doubtful |= underflowed
    return Screen(error, ratio, float(highest), np.flatnonzero(doubtful), above)


def is_narrow(pair: Pair) -> bool:
    """Whether its finite blocks can be screened."""
    sides = pair.actual, pair.expected
    return pair.uncertainty is None and all(x.mask is None and _fits(x.values.dtype) for x in sides)


def lowest_rough_ratio(ratio: float) -> float:
    """An element whose rough ratio is under this has a lower ratio, rough or exact."""
    return min(ratio, _LARGEST) * (1 - SLACK) - _UNDERFLOW


def lowest_rough_error(error: float) -> float:
    return min(error, _LARGEST) * (1 - SLACK)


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


@cache
def _fits(dtype: np.dtype[Any]) -> bool:
    kind = format_of(dtype).kind
    return kind != "complex" and dtype.itemsize <= (4 if kind == "float" else 2)
