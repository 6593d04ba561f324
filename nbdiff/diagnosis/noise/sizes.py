"""Measuring an error in roundings of a format, and the verdict that its size alone gives."""

from __future__ import annotations

import numpy as np

from nbdiff.core.formats import NumberFormat
from nbdiff.diagnosis import formats, thresholds
from nbdiff.diagnosis.findings import Verdict
from nbdiff.diagnosis.remainder import Remainder
from nbdiff.diagnosis.thresholds import Leeway


def largest_roundings(remainder: Remainder, roundoff: float) -> float:
    """Return the largest error, in roundings of the terms that it may come from."""
    return float(np.max(remainder.size / remainder.terms(roundoff), initial=0)) / roundoff


def is_harmless(remainder: Remainder) -> bool:
    """Whether every error is of a size that the format's own rounding may leave."""
    residuals, leeway = remainder.residuals, any_error(remainder)
    # No term is smaller than its own value, and that bound takes no fit of the noise.
    at_most = float(np.max(remainder.size / residuals.rounding, initial=0))
    if by_size(at_most, leeway, residuals.format) == "noise":
        return True
    roundings = largest_roundings(remainder, residuals.roundoff)
    return by_size(roundings, leeway, residuals.format) == "noise"


def any_error(remainder: Remainder) -> Leeway:
    """Return the leeway for the largest of these errors, if they have no pattern."""
    is_few = remainder.residuals.count <= thresholds.HANDFUL
    return thresholds.FEW_ERRORS if is_few else thresholds.ANY_ERROR


def by_size(roundings: float, leeway: Leeway, number_format: NumberFormat) -> Verdict:
    harmless, defect = leeway.coarse if formats.is_coarse(number_format) else leeway.fine
    return "noise" if roundings <= harmless else "defect" if roundings >= defect else "unsure"


def roundoff_for(number_format: NumberFormat, rest: Remainder) -> float:
    """Return the roundoff that patterns are measured in.

    An assumed format explains a pattern only on the scale of the error that suggested it.
    """
    roundoff = formats.roundoff(number_format)
    is_assumed = number_format != rest.residuals.format and formats.is_coarse(number_format)
    return min(roundoff, 4 * rest.relative) if is_assumed and rest.relative else roundoff
