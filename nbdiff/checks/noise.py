"""From the runs of a reference to the error that rounding may leave in each element.

Noise is counted in *roundings*. One is ``2**-bits`` of a value, which is the most that rounding
to a format with so many significand bits can change it.
docs/functions.md describes the method, and how often it is right.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from nbdiff.core.arithmetic import Array, BoolArray, FloatArray, count
from nbdiff.core.estimate import Reason
from nbdiff.core.formats import NumberFormat

_OUTPUT_ROUNDINGS = 2  # one ULP, which is what most mathematical libraries promise
# Times the response to one rounding of each input: for a result that is otherwise correctly
# rounded, and for a noisy one. The response is known from four patterns only, so it may be low.
_INPUT_ROUNDINGS = 0.5, 3
_NARROW_TIMES = 2  # the error of a trusted run in the same format; FlashAttention's tests do so
_NARROW_AT_MOST = 1 / 16  # of the values; a run that is further off is not trusted
# Roundings inside the function cannot be seen from outside, so the result's own errors say how
# many there are, up to a limit. Formats narrower than float32 are accumulated in float32, and are
# rounded a few times. In float32 and float64 every term is rounded: 96 suits sums of about 10**4.
_MOST_INNER_NARROW, _MOST_INNER = 6, 96
_FLOAT32_BITS = 24
# So few elements show nothing of their noise, and are granted so many roundings. More get fewer.
_FEW, _INNER_FOR_FEW = 4, 2
_MANY = 32  # elements, among which cancellation would have shown
# Of so many errors, one is over a quarter of the largest possible.
_NEXT_LARGER, _NEXT_LARGER_TIMES = 8, 4
_LEAST_SLICES = 5  # along an axis, for one of them to be told from the rest
_JUMP = 16  # roundings; a smaller step is allowed for, like any other noise
_TINY = 5e-324


@dataclass(frozen=True)
class Evidence:
    """One output's values, all in float64 or complex128 and of one shape."""

    actual: Array
    expected: Array
    nudged: Sequence[tuple[Array, Array]]  # the reference on inputs moved up and down by one ULP
    narrow: Array | None  # a trusted result in the format of actual
    judged: BoolArray
    output_formats: Sequence[NumberFormat]  # those that actual and expected were rounded to
    bits: int  # of the significand that the function works with


@np.errstate(all="ignore")
def measure(evidence: Evidence) -> tuple[FloatArray, Array]:
    """Return each element's uncertainty, and the ``Reason`` why it cannot be checked, or 0."""
    actual, expected, judged = evidence.actual, evidence.expected, evidence.judged
    finite = np.isfinite(expected)
    size = np.where(finite, abs(expected), 0)
    rounding = sum((_rounding(size, x) for x in evidence.output_formats), np.zeros(size.shape))
    response, step, changes_kind = _response(expected, evidence.nudged)
    # Integers that stand for a smooth reference are merely wrong, and are at no jump.
    is_exact = evidence.output_formats[0].kind == "integer" and all(
        np.array_equal(run, run.round(), equal_nan=True)
        for run in chain([expected], *evidence.nudged)
    )

    large = np.quantile(size[judged & finite], 0.9) if (judged & finite).any() else 0.0
    # A step must take half of the digits, or the reference's own rounding would count as one.
    least_jump = max(_JUMP * 2.0**-evidence.bits, 2.0 ** (-evidence.bits / 2))
    jumps = step > least_jump * np.maximum(size, large)
    jumps = changes_kind | (response > 0 if is_exact else jumps)
    reasons = np.where(judged & jumps, Reason.POLE, Reason.NONE).astype(np.uint8)
    if is_exact:
        uncertainty = np.zeros(size.shape)
    else:
        usable = judged & finite & ~jumps
        uncertainty = _OUTPUT_ROUNDINGS * rounding + np.maximum(
            step,
            _inner(evidence, size, rounding, response, usable),
        )
        reasons[judged & ~jumps & _overflows(evidence, uncertainty)] = Reason.NONFINITE
    if 2 * count(reasons) > count(judged):
        # As for floor() in a coarse format. Where the result agrees all the same, it is right.
        same = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
        reasons[same | (abs(actual - expected) <= _OUTPUT_ROUNDINGS * rounding)] = Reason.NONE
    return np.where(reasons == 0, np.nan_to_num(uncertainty), 0), reasons


def _rounding(size: FloatArray, number_format: NumberFormat) -> FloatArray:
    if number_format.kind == "integer":
        return np.zeros(size.shape)
    smallest_normal = 2.0**number_format.min_exponent
    found = np.maximum(size, smallest_normal) * 2.0**-number_format.significand_bits
    return np.asarray(np.maximum(found, _TINY))


def _response(
    expected: Array, nudged: Sequence[tuple[Array, Array]]
) -> tuple[FloatArray, FloatArray, BoolArray]:
    """Return how the reference responds to the nudges.

    That is the root mean square of its change for one rounding of each input; the largest change
    where it is not smooth, and otherwise 0; and where it turns finite, infinite or NaN.
    """
    norm, largest, bend = (np.zeros(expected.shape) for _ in range(3))
    changes_kind = np.zeros(expected.shape, bool)
    for runs in nudged:
        for run in runs:
            changes_kind |= np.isfinite(run) != np.isfinite(expected)
        up, down = (np.where(np.isfinite(run - expected), run - expected, 0) for run in runs)
        norm = np.hypot(norm, np.hypot(abs(up), abs(down)))
        largest = np.maximum(largest, np.maximum(abs(up), abs(down)))
        bend = np.maximum(bend, abs(up + down))
    # Opposite nudges cancel where the function is smooth. They leave over half at a jump, and
    # within three ULPs of a pole. A nudge is one ULP, which is two roundings.
    step = np.where(bend > largest / 2, largest, 0)
    return norm / math.sqrt(2 * len(nudged) or 1) / 2, step, changes_kind


def _inner(
    evidence: Evidence,
    size: FloatArray,
    rounding: FloatArray,
    response: FloatArray,
    usable: BoolArray,
) -> FloatArray:
    """Return the allowance for roundings inside the function."""
    if not (total := count(usable)):
        return np.zeros(size.shape)
    one = 2.0**-evidence.bits
    # Two measures of one rounding inside: by the element itself, and at least by a usual element,
    # since a small value may be the difference of usual ones.
    own = np.maximum(np.maximum(response, size * one), _TINY)
    usual = np.maximum(own, max(np.median(response[usable]), _rms(size[usable]) * one))

    def errors(result: Array) -> Array:
        found = result - evidence.expected
        return np.where(usable & np.isfinite(found), found, 0)

    def shown_by(error: Array, unit: FloatArray) -> float:
        # The largest of many errors is close to the next. Among few, it may be several times that.
        return (1.5 + 8 / math.sqrt(total)) * _common_level(error, rounding, unit)

    most: float = _MOST_INNER_NARROW if evidence.bits < _FLOAT32_BITS else _MOST_INNER
    trusted = np.zeros(size.shape)
    if evidence.narrow is not None:
        narrow = abs(errors(evidence.narrow))
        if _rms(narrow[usable]) <= _NARROW_AT_MOST * _rms(size[usable]):
            trusted = _NARROW_TIMES * np.maximum(narrow - rounding, 0)
            most = max(most, shown_by(narrow, usual))

    error = errors(evidence.actual)
    level = shown_by(error, usual)
    if level > _INNER_FOR_FEW and total >= _FEW:
        # A wrong factor or offset is no evidence of noise, so it must not widen its own allowance.
        # The fit also takes some noise with it, for which the rest is doubled.
        rest = _without_factor_and_offset(error, evidence.expected, usual, usable)
        level = min(level, max(_INNER_FOR_FEW, 2 * shown_by(rest, usual)))
    least = _INNER_FOR_FEW * min(1, math.sqrt(_FEW / total))
    allowed = min(max(level, least), most) * usual
    if total >= _MANY and shown_by(error, own) <= 1:
        # Nothing cancels, as in exp(), so small values are held to their own size.
        allowed = np.minimum(allowed, _INNER_FOR_FEW * own)
    elif total >= _MANY and evidence.bits < _FLOAT32_BITS:
        # Values that are flushed to 0, or clamped, must not vouch for themselves as cancellation.
        is_stuck = abs(evidence.actual) == abs(evidence.actual[usable]).min()
        if shown_by(np.where(is_stuck, 0, error), own) <= most:
            limit = most * own + _hidden_cancellation(evidence, error, usual, usable & ~is_stuck)
            allowed = np.where(is_stuck, np.minimum(allowed, limit), allowed)
    # A result with any noise inside may have its full share where the function is ill-conditioned.
    conditioning = np.interp(level, (0, 0.5), _INPUT_ROUNDINGS) * response
    return np.asarray(np.maximum(np.maximum(allowed, conditioning), trusted))


def _hidden_cancellation(
    evidence: Evidence, error: Array, usual: FloatArray, larger: BoolArray
) -> FloatArray:
    """Return what the smallest results may have lost, though the ``larger`` ones show no loss.

    That is as much as the next larger ones are off by, what float32 cancels, and what underflows.
    """
    nearest = np.argsort(abs(evidence.actual[larger]))[:_NEXT_LARGER]
    shown = _NEXT_LARGER_TIMES * abs(error[larger][nearest]).max(initial=0)
    in_float32 = _MOST_INNER * 2.0 ** (evidence.bits - _FLOAT32_BITS) * usual
    return np.asarray(shown + in_float32 + 2.0 ** evidence.output_formats[0].min_exponent)


def _common_level(error: Array, rounding: FloatArray, unit: FloatArray) -> float:
    """Return the largest error beyond the output's rounding, in this unit, that is not alone.

    The worst element is left out, and so is the worst slice along an axis: a bug in one element,
    row or column then does not vouch for itself.
    """
    excess = np.maximum(abs(error) - rounding, 0) / unit
    groups = [excess.ravel()] + [
        excess.max(tuple(k for k in range(excess.ndim) if k != axis))
        for axis, length in enumerate(excess.shape)
        if length >= _LEAST_SLICES and excess.ndim > 1
    ]
    return float(min(np.partition(x, -2)[-2] for x in groups)) if excess.size > 1 else 0.0


def _without_factor_and_offset(
    error: Array, expected: Array, unit: FloatArray, usable: BoolArray
) -> Array:
    """Subtract the least-squares fit, in which each element counts by its own noise."""
    weights = unit[usable].min() / unit[usable]
    columns = np.stack([expected[usable], np.ones(len(weights))], axis=1) * weights[:, None]
    columns /= np.maximum(abs(columns).max(0), np.finfo(np.float64).tiny)
    rest = error.copy()
    rest[usable] -= columns @ np.linalg.lstsq(columns, error[usable] * weights)[0] / weights
    return np.where(np.isfinite(rest), rest, error)


def _overflows(evidence: Evidence, uncertainty: FloatArray) -> BoolArray:
    """Mark where actual is infinite, and its format cannot hold the expected value."""
    actual, expected, dtype = evidence.actual, evidence.expected, evidence.output_formats[0].dtype
    if np.iscomplexobj(actual) or np.iscomplexobj(expected) or dtype is None:
        return np.zeros(expected.shape, bool)
    highest = (expected + np.sign(expected) * uncertainty).astype(dtype).astype(np.float64)
    return np.asarray(np.isinf(actual) & np.isfinite(expected) & (highest == actual))


def _rms(values: Array) -> float:
    largest = float(values.max())
    return largest and largest * math.sqrt(np.mean((values / largest) ** 2))
