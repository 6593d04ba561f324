"""The ratio in float32, which moves half the bytes. The rule settles the calls that are close."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.core.elements import Elements
from nbdiff.core.formats import format_of
from nbdiff.core.settings import Tolerance

SLACK = 2.0**-20  # a screened ratio has had five roundings of 2**-24 each
_SAFE = 2.0**-100, 2.0**100  # tolerances and allowances in here neither underflow nor overflow


class Screen(NamedTuple):
    error: Array
    ratio: Array  # of the error to rtol and atol
    highest: float  # ratio
    doubtful: Array  # places where it may be on the wrong side of 1, or far off


def screen(block: Elements, tolerance: Tolerance) -> Screen | None:
    """Return None unless every element is there, finite and held exactly by float32."""
    pair, rtol, atol = block.pair, tolerance.rtol, tolerance.atol
    plain = pair.uncertainty is None and pair.actual.mask is None and pair.expected.mask is None
    safe = (not rtol or _SAFE[0] < rtol <= 0.5) and (not atol or _SAFE[0] < atol < _SAFE[1])
    if not (plain and safe and all(_fits(side.dtype) for side in block.stored)):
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
    doubtful = ratio > 1 - SLACK
    doubtful ^= ratio > 1 + SLACK
    if underflowed is not None:
        doubtful |= underflowed
    return Screen(error, ratio, float(highest), np.flatnonzero(doubtful))


def _as_float32(values: Array) -> Array:
    """NumPy converts 16-bit floats one at a time, which takes longer than all the rest."""
    name = format_of(values.dtype).name if values.dtype.isnative else None
    if name == "bfloat16":
        return np.asarray(
            np.left_shift(values.view(np.uint16), 16, dtype=np.uint32).view(np.float32)
        )
    if name == "float16":
        return np.asarray(_every_float16().take(values.view(np.uint16), mode="wrap"))
    return values.astype(np.float32, copy=False)


@cache
def _every_float16() -> Array:
    return np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)


@cache
def _fits(dtype: np.dtype[Any]) -> bool:
    kind = format_of(dtype).kind
    return kind != "complex" and dtype.itemsize <= (4 if kind == "float" else 2)
