"""Least-squares fits to a remainder, for the causes that predict every element's error."""

from __future__ import annotations

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from nbdiff.core.arithmetic import Array, FloatArray, count
from nbdiff.diagnosis import wording
from nbdiff.diagnosis.numerics import TINY, energy, quantile, sums
from nbdiff.diagnosis.remainder import Remainder
from nbdiff.diagnosis.residuals import Residuals
from nbdiff.diagnosis.thresholds import ENOUGH_VALUES, MAJOR_SHARE, MINOR_SHARE, OUTLIER, PROOF

_LEAST_PER_GROUP = 3
_SLICES_TO_AGREE = 8
_BULK = 0.9  # of the elements; the others may be another finding's
_NEGLIGIBLE = 100  # times less than the largest coefficient


class Fit(NamedTuple):
    coefficients: Array
    predicted: Array
    parameters: int


class Grouping(NamedTuple):
    name: str  # of one group
    group: Array  # each element's, numbered from 0
    is_rows: bool  # the groups are the vectors along the last axis


_GROUPINGS: WeakKeyDictionary[Residuals, list[Grouping]] = WeakKeyDictionary()


def fit(remainder: Remainder, term: Array, group: Array | None = None) -> Fit | None:
    """Fit a multiple of ``term``, or one for each group. Return None if it explains too little."""
    found = _weighted(remainder.error, term, group, remainder.weight)
    share = remainder.share_of(found.predicted)
    if share - found.parameters / remainder.count < MINOR_SHARE:
        return None
    if share < MAJOR_SHARE:
        return found
    # Errors that the pattern had dwarfed are outliers now, and must not bend it.
    left = np.abs(remainder.error - found.predicted) * remainder.weight
    limit = OUTLIER * quantile(left[remainder.among], 0.75) + TINY
    return _weighted(remainder.error, term, group, remainder.weight / np.maximum(left / limit, 1))


def fit_per_slice(remainder: Remainder, term: Array, group: Array) -> Fit | None:
    """Like ``fit``, but None also if only a few groups have any error: those are a place."""
    if not (found := fit(remainder, term, group)):
        return None
    sizes = np.abs(found.coefficients)
    return found if 3 * count(sizes > sizes.max() / _NEGLIGIBLE) > found.parameters else None


def _weighted(error: Array, term: Array, group: Array | None, weight: FloatArray) -> Fit:
    weighted = term * weight
    products, norms = weighted.conj() * (error * weight), np.abs(weighted) ** 2
    if group is None:
        coefficient = products.sum() / (norms.sum() or 1)
        return Fit(np.array([coefficient]), coefficient * term, 1)
    products, norms = sums(group, products), sums(group, norms)
    coefficients = products / np.where(norms, norms, 1)
    return Fit(coefficients, coefficients[group] * term, count(norms))


def means(values: Array, group: Array) -> Array:
    """Return for each element the mean of its group."""
    return np.asarray((sums(group, values) / np.maximum(np.bincount(group), 1))[group])


def groupings(residuals: Residuals) -> list[Grouping]:
    """Return the slices along each axis, and the rows along the last."""
    if residuals not in _GROUPINGS:
        _GROUPINGS[residuals] = _groupings(residuals)
    return _GROUPINGS[residuals]


def _groupings(residuals: Residuals) -> list[Grouping]:
    rank, found = len(residuals.axes), []
    for k, (axis, along) in enumerate(zip(residuals.axes, residuals.along, strict=True)):
        if residuals.count >= _LEAST_PER_GROUP * residuals.shape[k]:
            name = f"slice along {wording.axis_name(residuals.pair, axis)}"
            found.append(Grouping(name, along, is_rows=rank == 2 and k == 0))
    if rank > 2 and residuals.shape[-1] >= _LEAST_PER_GROUP:
        name = f"vector along {wording.axis_name(residuals.pair, residuals.axes[-1])}"
        found.append(Grouping(name, residuals.places // residuals.shape[-1], is_rows=True))
    # One value throughout a slice has one error, whatever its cause.
    values = residuals.expected
    return [x for x in found if energy(values - means(values, x.group)) > 1e-12 * energy(values)]


def is_cross_checked(residuals: Residuals) -> bool:
    """Whether there are many rows and columns, which no single rounded input is likely to feed."""
    long_axes = sum(length >= _SLICES_TO_AGREE for length in residuals.shape)
    return long_axes > 1 and residuals.variety >= 2 * ENOUGH_VALUES


def standard_error(remainder: Remainder, term: Array, predicted: Array) -> float:
    """Return that of the coefficient of an overall fit."""
    left, weighted = (x * remainder.weight for x in (remainder.error - predicted, term))
    return float(np.sqrt(energy(left) / remainder.count / (energy(weighted) + TINY)))


def is_tight(remainder: Remainder, predicted: Array, *beside: Array) -> bool:
    """Whether a fit leaves only rounding, or far less than each of the arrays ``beside``."""

    def bulk(values: Array) -> float:
        return quantile(np.abs(values[remainder.among]), _BULK)

    left = bulk(remainder.error - predicted)
    return left <= max(min(map(bulk, beside)) / PROOF, OUTLIER * bulk(remainder.residuals.floor))


def agree(coefficients: Array) -> bool:
    """Whether the slices' coefficients are so alike that one for all would do."""
    return bool(np.abs(coefficients - coefficients.mean()).max() * PROOF < abs(coefficients.mean()))
