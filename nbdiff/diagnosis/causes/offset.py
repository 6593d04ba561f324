"""A wrong constant: one for the whole array, one for each slice, or truncation's half a ULP."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from nbdiff.core.arithmetic import Array, count
from nbdiff.diagnosis import formats, thresholds, wording
from nbdiff.diagnosis.causes import fitting
from nbdiff.diagnosis.causes.fitting import Fit, Grouping
from nbdiff.diagnosis.findings import Detection, elements, number
from nbdiff.diagnosis.numerics import TINY, median, parts, rms
from nbdiff.diagnosis.records import Explanation
from nbdiff.diagnosis.remainder import Remainder

_MEAN_AT_LEAST = 1 / 8  # of the RMS value: terms can have a mean although their sum has none
_LEAST_TRUNCATED = 12  # so many errors lean one way by chance once in 2,000


def offset(remainder: Remainder) -> Iterator[Explanation]:
    residuals = remainder.residuals
    if found := fitting.fit(remainder, np.ones(residuals.count)):
        is_checked = fitting.is_cross_checked(residuals)
        yield Explanation(
            name="offset",
            describe=partial(_describe, remainder, found),
            predicted=found.predicted,
            parameters=1,
            leeway=thresholds.CONSTANT if is_checked else thresholds.SHARED_TERM,
            size=_beside_the_mean(remainder, found, residuals.expected.mean(keepdims=True))
            if is_checked
            else None,
        )


def bias(remainder: Remainder) -> Iterator[Explanation]:
    residuals = remainder.residuals
    for grouping in fitting.groupings(residuals):
        if not (
            found := fitting.fit_per_slice(remainder, np.ones(residuals.count), grouping.group)
        ):
            continue
        is_checked = fitting.is_cross_checked(residuals) and not grouping.is_rows
        means = fitting.means(residuals.expected, grouping.group)
        yield Explanation(
            name="offset per slice",
            describe=partial(_describe_bias, remainder, found, grouping),
            predicted=found.predicted,
            parameters=found.parameters,
            leeway=thresholds.CONSTANT if is_checked else thresholds.SHARED_TERM,
            size=_beside_the_mean(remainder, found, means) if is_checked else None,
        )


def _beside_the_mean(remainder: Remainder, found: Fit, means: Array) -> float:
    """Values that share a mean also share its rounding."""
    terms = remainder.residuals.rms * _MEAN_AT_LEAST
    return rms(found.predicted) / (rms(means) + terms + TINY)


def _describe(remainder: Remainder, found: Fit) -> Detection:
    residuals = remainder.residuals
    shift = complex(found.coefficients[0]) * residuals.unit
    unsure_by = fitting.standard_error(remainder, np.ones(residuals.count), found.predicted)
    digits = int(np.clip(np.log10(abs(shift) / (4 * unsure_by * residuals.unit + TINY)), 2, 6))
    shift = complex(*(x * (abs(x) > abs(shift) / 10**digits) for x in (shift.real, shift.imag)))
    sign = -1 if shift.real < 0 and not shift.imag else 1
    word, amount = "minus" if sign < 0 else "plus", wording.value(sign * shift, digits)
    roughly = "" if fitting.is_tight(remainder, found.predicted, found.predicted) else "roughly "
    evidence = (
        f"actual is {roughly}expected {word} {amount}; without that constant, "
        f"{wording.effect(remainder, found.predicted)}.{wording.scope(residuals)}"
    )
    hint = (
        "a wrong zero point, or rounding that always goes one way"
        if residuals.integer
        else "a missing bias, or another unit"
    )
    return Detection("defect", "offset", evidence, f"Look for {hint}.")


def _describe_bias(remainder: Remainder, found: Fit, grouping: Grouping) -> Detection:
    residuals = remainder.residuals
    largest = number(np.abs(found.coefficients).max() * residuals.unit, 2)
    evidence = (
        f"each {grouping.name} is off by its own constant, the furthest by {largest}; without "
        f"them, {wording.effect(remainder, found.predicted)}.{wording.scope(residuals)}"
    )
    advice = f"Look for a missing bias, with one value for each {grouping.name}."
    if residuals.count <= thresholds.HANDFUL * found.parameters:  # as the colours of a pixel are
        advice = (
            f"Look for what is computed once for each {grouping.name}: a position, the weights "
            "of a filter, a mean or a bias."
        )
    return Detection("defect", "offset", evidence, advice)


def truncation(remainder: Remainder) -> Iterator[Explanation]:
    """Cutting digits off loses up to one ULP, always toward zero or always downward."""
    residuals = remainder.residuals
    if not formats.is_coarse(residuals.format):
        return
    error, values = (np.concatenate(parts(x)) for x in (residuals.error, residuals.expected))
    directions = (("toward zero", "away from zero"), np.sign(values)), (("downward", "upward"), 1)
    one_sided = [(names, signs) for names, signs in directions if _is_one_sided(error * signs)]
    if not one_sided:
        return
    ulp = np.full(len(error), 1 / residuals.unit)
    if not residuals.integer:
        exponent = np.frexp(values * residuals.unit)[1].clip(residuals.format.min_exponent + 1)
        ulp = np.ldexp(residuals.roundoff, exponent) / residuals.unit
    if count(error) < _LEAST_TRUNCATED or np.mean(np.abs(error) > 1.001 * ulp) > 0.01:
        return
    if residuals.variety < _LEAST_TRUNCATED:
        return
    small = np.abs(values) <= median(np.abs(values))
    for names, signs in one_sided:
        lean = error * signs / ulp
        mean = float(lean.mean())
        # Another rule for ties moves a quarter of a ULP at most, if every other value is a tie.
        is_even = abs(lean[small].mean()) > abs(mean) / 2  # a factor spares small integers
        if 0.3 < abs(mean) < 0.65 and is_even:
            unit = f"ULPs of {residuals.format.name}"
            evidence = (
                f"the errors lean {names[mean > 0]}, by a mean of {abs(mean):.2f} {unit} over "
                f"{elements(residuals.count)} that are not 0.{wording.scope(residuals)}"
            )
            advice = "Look for truncation in place of rounding."
            describe = partial(Detection, "defect", "offset", evidence, advice)
            takes = remainder.size <= 1.5 * ulp.reshape(-1, residuals.count).max(axis=0)
            yield Explanation(name="truncation", describe=describe, takes=takes)


def _is_one_sided(errors: Array) -> bool:
    above, below = count(errors > 0), count(errors < 0)
    return min(above, below) <= (above + below) / 50
