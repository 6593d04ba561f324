"""A wrong factor: one for the whole array, or one for each slice."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.diagnosis import thresholds, wording
from nbdiff.diagnosis.causes import fitting
from nbdiff.diagnosis.causes.factor_names import name_of
from nbdiff.diagnosis.causes.fitting import Fit, Grouping
from nbdiff.diagnosis.findings import Detection, percent
from nbdiff.diagnosis.numerics import rms
from nbdiff.diagnosis.records import Explanation
from nbdiff.diagnosis.remainder import Remainder


def factor(remainder: Remainder) -> Iterator[Explanation]:
    residuals = remainder.residuals
    if not (found := fitting.fit(remainder, residuals.expected)):
        return
    slope = complex(found.coefficients[0])
    # Beside a far larger expected, any actual is "0 times expected" and a small remainder.
    left = rms((remainder.error - found.predicted)[remainder.among])
    if abs(1 + slope) < 0.5 and left > max(rms(residuals.actual) / 2, 1e-12 * residuals.rms):
        return
    leeway = thresholds.SHARED_TERM
    if fitting.is_cross_checked(residuals):
        per_row = abs(slope) * residuals.pair.shape[-1]
        is_of_variance = any(abs(per_row / power - 1) < 0.3 for power in (0.5, 1))
        leeway = thresholds.VARIANCE_FACTOR if is_of_variance else thresholds.FACTOR
    yield Explanation(
        name="factor",
        describe=partial(_describe, remainder, found),
        predicted=found.predicted,
        parameters=1,
        leeway=leeway,
        size=abs(slope),
    )


def named(remainder: Remainder, term: Array, found: Fit) -> str:
    """Name the factor of a fit to ``term``, if the fit is tight enough to single one out."""
    residuals, slope = remainder.residuals, complex(found.coefficients[0])
    slack = 4 * fitting.standard_error(remainder, term, found.predicted)
    if max(slack, abs(slope.imag)) >= abs(slope) / 8:
        return ""
    if not fitting.is_tight(remainder, found.predicted, residuals.actual):
        return ""
    # Rows share roundings, so in 16 bits the fit is less sure than its standard error says.
    shared = max(residuals.roundoff / 8, 2 * min(residuals.roundoff, 2.0**-22)) * abs(1 + slope)
    slack = min(slack + shared, abs(slope) / 4)
    return name_of(1 + slope.real, slack, residuals.pair.shape) if abs(slope.imag) <= slack else ""


def factor_text(slope: complex, shown: int = 4) -> str:
    """Write ``1 + slope`` with enough digits to show so many of the slope's."""
    digits = min(max(shown, shown - 1 - math.floor(math.log10(abs(slope)))), 17)
    # Digits beyond those shown of the larger part would only be noise.
    is_small = abs(1 + slope) < 10.0 ** (1 - shown) and not slope.imag
    rounded = np.round(1 + slope, digits + 8 if is_small else digits)
    return wording.value(complex(rounded if abs(slope) < 1e9 else 1 + slope), digits)


def _describe(remainder: Remainder, found: Fit) -> Detection:
    residuals = remainder.residuals
    is_tight = fitting.is_tight(remainder, found.predicted, found.predicted, residuals.actual)
    text = factor_text(complex(found.coefficients[0]), 4 if is_tight else 2)
    name = named(remainder, residuals.expected, found)
    claim = f"{text} times expected{name and f', which is {name}'}"
    advice = f"Look for a factor of {name or text}."
    if not is_tight:
        claim = f"roughly {claim}, but the ratio varies between elements"
        advice = advice if name else "Look for what changes the size of the values."
    evidence = (
        f"actual is {claim}; without that factor, "
        f"{wording.effect(remainder, found.predicted)}.{wording.scope(residuals)}"
    )
    return Detection("defect", "scale", evidence, advice)


def factor_per_slice(remainder: Remainder) -> Iterator[Explanation]:
    residuals = remainder.residuals
    for grouping in fitting.groupings(residuals):
        found = fitting.fit_per_slice(remainder, residuals.expected, grouping.group)
        if not found or fitting.agree(found.coefficients):
            continue
        yield Explanation(
            name="factor per slice",
            describe=partial(_describe_per_slice, remainder, found, grouping),
            predicted=found.predicted,
            parameters=found.parameters,
            leeway=thresholds.SHARED_TERM,
        )


def _describe_per_slice(remainder: Remainder, found: Fit, grouping: Grouping) -> Detection:
    is_tight = fitting.is_tight(remainder, found.predicted, found.predicted)
    claim = "is off by" if is_tight else "is off only roughly by"
    evidence = (
        f"each {grouping.name} {claim} its own factor, the furthest by "
        f"{percent(np.abs(found.coefficients).max())}; without those factors, "
        f"{wording.effect(remainder, found.predicted)}.{wording.scope(remainder.residuals)}"
    )
    return Detection("defect", "scale", evidence, "Look at what scales or normalises them.")
