"""One side is the other, rounded to some decimal digits, as when it was written as text."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from nbdiff.core.arithmetic import FloatArray, count
from nbdiff.core.pair import SIDES
from nbdiff.diagnosis import formats, wording
from nbdiff.diagnosis.findings import VIOLATIONS, Detection
from nbdiff.diagnosis.numerics import median
from nbdiff.diagnosis.records import Explanation
from nbdiff.diagnosis.remainder import Remainder
from nbdiff.diagnosis.residuals import Residuals
from nbdiff.diagnosis.thresholds import ENOUGH_VALUES

_TRIED_FIRST = 32  # values, which rule most pairs out
_MOST_PLAY = 0.05  # of the last digit; if the format's own rounding is more, any value fits
# In units of the last digit, rounding leaves a median error of 0.25 and a mean of 0.
_LEAST_MEDIAN, _MOST_LEAN = 0.15, 0.15


def decimals(remainder: Remainder) -> Iterator[Explanation]:
    """So many decimal places, as ``%.2f`` leaves; or significant digits, as ``%.5g`` does."""
    residuals = remainder.residuals
    if residuals.integer or residuals.pair.kind == "complex":
        return
    if count(remainder.beyond_rounding) < max(remainder.count / 4, ENOUGH_VALUES):
        return
    differing = np.flatnonzero(remainder.error)
    first = differing[:: len(differing) // _TRIED_FIRST]
    for name, side in zip(SIDES, (residuals.actual, residuals.expected), strict=True):
        for is_fixed in (True, False):
            for chosen in (first, differing):
                values, errors = (x[chosen] * residuals.unit for x in (side, remainder.error))
                # What the first digit of each value is worth. It is infinitely little for 0.
                leading = 1.0 if is_fixed else 10.0 ** np.floor(np.log10(np.abs(values)) + 1e-9)
                places = np.floor(-np.log10(2 * np.abs(errors / leading).max() * (1 - _MOST_PLAY)))
                last = leading * 10.0**-places
                if not _lie_on_digits(residuals, values / last, errors / last):
                    break
            else:
                # Whole numbers are likelier to come from a stray cast.
                if np.min(last) < 1 and _is_from_rounding(values / last, errors / last):
                    describe = partial(_describe, residuals, name, int(places), is_fixed)
                    yield Explanation(name="decimals", describe=describe, takes=remainder.among)


def _lie_on_digits(residuals: Residuals, values: FloatArray, errors: FloatArray) -> bool:
    """Both arrays are in units of the last digit."""
    play = 4 * formats.roundoff(residuals.declared) * (np.abs(values) + 1)
    fits = (np.abs(values - np.rint(values)) <= play) & (np.abs(errors) <= 0.5 + play)
    return bool(fits.all() and play.max() <= _MOST_PLAY)


def _is_from_rounding(values: FloatArray, errors: FloatArray) -> bool:
    """Prices and ranges have few digits too. There, a bug's error is small or leans one way."""
    whole = np.unique(np.rint(values))
    lean = max(abs(errors.mean()), abs((errors * np.sign(values)).mean()))
    uses_last_digit = count(whole % 10) >= ENOUGH_VALUES / 2
    return bool(uses_last_digit and median(np.abs(errors)) >= _LEAST_MEDIAN and lean <= _MOST_LEAN)


def _describe(residuals: Residuals, side: str, places: int, is_fixed: bool) -> Detection:
    number, noun = (places, "decimal place") if is_fixed else (places + 1, "significant digit")
    evidence = (
        f"where they differ, {side} is the other value rounded to {number} {noun}"
        f"{'' if number == 1 else 's'}, as when it is written as text.{wording.scope(residuals)}"
    )
    half = 0.5 * 10.0**-places if is_fixed else 0.0
    return Detection("noise", "low_precision", evidence, "", VIOLATIONS, half_level=half)
