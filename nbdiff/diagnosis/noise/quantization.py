"""One side is the other, rounded to evenly spaced quantization levels."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from nbdiff.core.arithmetic import FloatArray, count
from nbdiff.core.pair import SIDES
from nbdiff.diagnosis import wording
from nbdiff.diagnosis.findings import VIOLATIONS, Detection, number
from nbdiff.diagnosis.numerics import median, rms
from nbdiff.diagnosis.records import Explanation
from nbdiff.diagnosis.remainder import Remainder
from nbdiff.diagnosis.residuals import Residuals

_LEAST_LEVELS = 12  # of the 15 that four bits have; with fewer, any values fit some spacing
_PLAY = 0.01  # of a step: what float32 may leave in a level that is 127 steps out, many times over
_TRIED_FIRST = 4  # slices
_LEAST_REPEATS = 32
# Rounding gives a median error of 0.25 steps, and errors on one level differ by twice their square.
_LEAST_MEDIAN, _LEAST_SCATTER = 0.15, 1.5


def quantization(remainder: Remainder) -> Iterator[Explanation]:
    """One scale for all, or one for each slice. Its error follows the scale, as a defect's can."""
    residuals = remainder.residuals
    if residuals.integer or residuals.pair.kind == "complex" or residuals.has_mask:
        return
    if count(remainder.beyond_rounding) < remainder.count / 4 or remainder.relative < 2.0**-18:
        return
    rank, error = len(residuals.axes), residuals.shaped(remainder.error)
    is_left_out = ~residuals.block.values.finite | residuals.block.classes.ignored
    for name, flat in zip(SIDES, (residuals.actual, residuals.expected), strict=True):
        side = residuals.shaped(flat)
        side[is_left_out.reshape(side.shape)] = np.nan  # which is sorted last, and is on no level
        for k in [None, *range(rank if rank > 1 else 0)]:
            values, errors = (x[None] if k is None else np.moveaxis(x, k, 0) for x in (side, error))
            first = slice(_TRIED_FIRST)
            if len(values) > _TRIED_FIRST and _steps(values[first], errors[first]) is None:
                continue
            steps = _steps(values, errors)
            # Whole numbers in a float array are likelier to come from a stray cast.
            if steps is None or (
                (steps * residuals.unit == 1).all() and not residuals.float_format
            ):
                continue
            if _is_from_rounding(values, errors, steps):
                describe = partial(_describe, residuals, name, k, steps * residuals.unit)
                yield Explanation(name="quantization", describe=describe, takes=remainder.among)


def _describe(residuals: Residuals, side: str, k: int | None, steps: FloatArray) -> Detection:
    spacing, advice = number(steps[steps > 0].min(), 2), ""
    if k is None:
        spacing += " apart"
    else:
        along = wording.axis_name(residuals.pair, residuals.axes[k])
        spacing += f" to {number(steps.max(), 2)} apart, by slice along {along}"
        advice = "Half of each slice's gap, as uncertainty=, is tighter."
    evidence = f"{side} is quantized to levels {spacing}, and each value is the nearest one."
    evidence += wording.scope(residuals)
    bound = float(steps.max()) * (0.5 + _PLAY)
    return Detection("noise", "low_precision", evidence, advice, VIOLATIONS, half_level=bound)


def _steps(values: FloatArray, errors: FloatArray) -> FloatArray | None:
    """The step of each slice along the first axis, if all lie on levels and within half a step."""
    gaps = np.fmax(np.diff(np.sort(values.reshape(len(values), -1))), 0)  # 0 in place of NaN
    if not gaps.size or np.median(np.count_nonzero(gaps, axis=1)) + 1 < _LEAST_LEVELS:
        return None
    steps = gaps.min(axis=1, where=gaps > 0, initial=np.inf)
    steps[np.isinf(steps)] = 0
    largest = np.abs(errors).reshape(len(errors), -1).max(axis=1)
    if not (largest <= steps * (0.5 + _PLAY)).all():
        return None
    counted = gaps / np.where(steps, steps, 1)[:, None]
    return steps if (np.abs(counted - np.rint(counted)) <= 4 * _PLAY).all() else None


def _is_from_rounding(values: FloatArray, errors: FloatArray, steps: FloatArray) -> bool:
    """Ranges and pixels lie on levels too. There, a bug's error is small or follows the level."""
    values, errors = (x.reshape(len(x), -1)[steps > 0] for x in (values, errors))
    order = np.argsort(values)
    values, errors = (np.take_along_axis(x, order, 1) for x in (values, errors))
    errors = errors / steps[steps > 0, None]
    repeated = np.diff(values) == 0
    if (
        count(repeated) < _LEAST_REPEATS
        or median(np.abs(errors[np.abs(values) > 0])) < _LEAST_MEDIAN
    ):
        return False
    return rms(np.diff(errors)[repeated]) ** 2 >= _LEAST_SCATTER * rms(errors[:, 1:][repeated]) ** 2
