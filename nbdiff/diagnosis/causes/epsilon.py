"""A normalisation with another epsilon, even behind a weight and a bias.

It divides each row by sqrt(variance + epsilon). So another epsilon scales every row about the bias,
all the same way, and each by an amount that depends on the row's variance. A linear layer after it
keeps that form. A variance that is divided by n - 1 scales about the bias too, but all rows alike.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from nbdiff.core.arithmetic import Array, count
from nbdiff.diagnosis import thresholds, wording
from nbdiff.diagnosis.causes import fitting, scale
from nbdiff.diagnosis.causes.fitting import Fit, Grouping
from nbdiff.diagnosis.findings import Detection, number, percent
from nbdiff.diagnosis.numerics import TINY, energy, quantile, sums
from nbdiff.diagnosis.records import Explanation
from nbdiff.diagnosis.remainder import Remainder

_LEAST_ROWS = 4  # whose factors all go one way by chance once in 8
_LEAST_PER_ROW = 8
_ROUNDS = 6  # of alternating between the factors and the bias
_BY_CHANCE = 3  # times the share of noise that so many free factors take on average
_NEARLY_ALL = 0.99  # of the squared error; an epsilon leaves only rounding


def epsilon(remainder: Remainder) -> Iterator[Explanation]:
    residuals = remainder.residuals
    if residuals.integer or _is_one_factor(remainder):
        return
    for grouping in fitting.groupings(residuals):
        group = grouping.group
        if not _LEAST_ROWS <= group.max() + 1 <= residuals.count / _LEAST_PER_ROW:
            continue
        # A layer norm has a bias for each column, and a batch norm one for each channel.
        bias_group = residuals.along[-1] if grouping.is_rows else group
        centred = residuals.expected - fitting.means(residuals.expected, bias_group)
        first = fitting.fit(remainder, centred, group)
        if first is None or not _goes_one_way(first.coefficients):
            continue
        for biases in (None, bias_group):
            slopes, predicted = _fit(remainder, group, biases)
            if not (_goes_one_way(slopes) and _leaves_only_rounding(remainder, predicted)):
                continue
            biased = biases is not None
            bias_count = int(bias_group.max()) + 1 if biased else 0
            common = _one_factor(remainder, biases)
            if _rows_differ(remainder, slopes, predicted, common.predicted):
                yield Explanation(
                    name="factor per slice",
                    describe=partial(_describe, remainder, grouping, slopes, predicted, biased),
                    predicted=predicted,
                    parameters=count(slopes) + bias_count,
                    price=-count(slopes) * float(np.log(2)),  # their signs are predicted
                    leeway=thresholds.FORMULA,
                )
            elif biased:  # without a bias, it is the plain factor
                yield Explanation(
                    name="factor",
                    describe=partial(_describe_one_factor, remainder, common, bias_group),
                    predicted=common.predicted,
                    parameters=1 + bias_count,
                    leeway=thresholds.FORMULA,
                )
            break


def _one_factor(remainder: Remainder, bias_group: Array | None) -> Fit:
    """Fit ``slope * (expected - bias[bias_group])``, with one slope for all."""
    error, values, weight = remainder.error, remainder.residuals.expected, remainder.weight**2
    if bias_group is not None:
        totals = sums(bias_group, weight) + TINY
        error, values = (
            x - (sums(bias_group, weight * x) / totals)[bias_group] for x in (error, values)
        )
    slope = (weight * values.conj() * error).sum().real / ((weight * abs(values) ** 2).sum() + TINY)
    return Fit(np.array([slope]), remainder.error - error + slope * values, 1)


def _rows_differ(remainder: Remainder, slopes: Array, predicted: Array, common: Array) -> bool:
    """Whether a factor for each row explains more than one for all does, and not by chance."""
    left, left_by_one = (
        energy((remainder.error - x) * remainder.weight) for x in (predicted, common)
    )
    by_chance = _BY_CHANCE * count(slopes) / remainder.count
    changed = _changed(slopes)
    return left_by_one > (1 + by_chance) * left and changed.min() < 0.98 * changed.max()


def _is_one_factor(remainder: Remainder) -> bool:
    found = fitting.fit(remainder, remainder.residuals.expected)
    return found is not None and energy(remainder.error - found.predicted) < 1e-6 * energy(
        remainder.error
    )


def _fit(remainder: Remainder, group: Array, bias_group: Array | None) -> tuple[Array, Array]:
    """Fit ``slope[group] * (expected - bias[bias_group])``. Return slopes and prediction."""
    error, values = remainder.error, remainder.residuals.expected
    weight = remainder.weight**2

    def solve(target: Array, term: Array, by: Array) -> Array:
        return np.asarray(
            sums(by, weight * term.conj() * target) / (sums(by, weight * np.abs(term) ** 2) + TINY)
        )

    centred = values
    if bias_group is not None:
        # The bias is not the mean of the values, but that is a good place to start.
        centred = values - fitting.means(values, bias_group)
        for _ in range(_ROUNDS):
            slopes = solve(error, centred, group).real[group]
            centred = values - solve(slopes * values - error, slopes, bias_group)[bias_group]
    slopes = solve(error, centred, group).real
    return slopes, slopes[group] * centred


def _goes_one_way(slopes: Array) -> bool:
    slopes = slopes.real
    leading = slopes * np.sign(slopes[np.abs(slopes).argmax()])
    return bool(len(_changed(slopes)) >= _LEAST_ROWS and leading.min() > -0.02 * leading.max())


def _changed(slopes: Array) -> Array:
    """Rows of large variance hardly change, so only the others count. Return their sizes."""
    leading = slopes * np.sign(slopes[np.abs(slopes).argmax()])
    return np.asarray(leading[leading > leading.max() / 100])


def _leaves_only_rounding(remainder: Remainder, predicted: Array) -> bool:
    left = (remainder.error - predicted) * remainder.among
    residuals = remainder.residuals
    is_coarse_noise = energy(left) <= energy(residuals.roundoff * residuals.expected)
    return is_coarse_noise or energy(left) <= (1 - _NEARLY_ALL) ** 2 * energy(remainder.error)


def _describe(
    remainder: Remainder, grouping: Grouping, slopes: Array, predicted: Array, biased: bool
) -> Detection:
    furthest = float(slopes[np.abs(slopes).argmax()])
    evidence = (
        f"each {grouping.name} is {'stretched' if furthest > 0 else 'shrunk'}"
        f"{' about a bias' if biased else ''} by its own factor, by up to "
        f"{percent(abs(furthest))}, as when a normalisation's epsilon is "
        f"{'smaller' if furthest > 0 else 'larger'}; without that, "
        f"{wording.effect(remainder, predicted)}.{wording.scope(remainder.residuals)}"
    )
    advice = "Compare the epsilons of the two normalisations."
    if (change := _change_of_epsilon(remainder, grouping, slopes)) is not None:
        advice += f" Going by the inputs, they differ by {number(change, 2)}."
    return Detection("defect", "scale", evidence, advice)


def _describe_one_factor(remainder: Remainder, found: Fit, bias_group: Array) -> Detection:
    residuals = remainder.residuals
    centred = residuals.expected - fitting.means(residuals.expected, bias_group)
    text, name = scale.factor_text(found.coefficients[0]), scale.named(remainder, centred, found)
    evidence = (
        f"apart from a constant for each slice, such as a bias, actual is {text} times expected"
        f"{name and f', which is {name}'}; without those, "
        f"{wording.effect(remainder, found.predicted)}.{wording.scope(residuals)}"
    )
    return Detection(
        "defect",
        "scale",
        evidence,
        f"Look for a factor of {name or text} before the bias is added.",
    )


def _change_of_epsilon(remainder: Remainder, grouping: Grouping, slopes: Array) -> float | None:
    """Return the difference of epsilons that the most changed rows agree on, if they do."""
    residuals = remainder.residuals
    if residuals.inputs is None or residuals.sampled:
        return None
    group, clearest = grouping.group, np.argsort(-np.abs(slopes))[:_LEAST_ROWS]
    for inputs in (residuals.inputs, residuals.inputs - fitting.means(residuals.inputs, group)):
        variance = (sums(group, inputs**2) / np.maximum(np.bincount(group), 1))[clearest]
        change = np.abs(variance * ((1 + slopes[clearest]) ** -2 - 1))
        if change.max() <= 1.02 * change.min():
            return quantile(change, 0.5)
    return None
