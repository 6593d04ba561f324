"""The right values in another order, which no simple move undoes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from nbdiff.core.arithmetic import Array, count, distinct, widen
from nbdiff.diagnosis import thresholds, wording
from nbdiff.diagnosis.findings import Detection
from nbdiff.diagnosis.numerics import rms
from nbdiff.diagnosis.records import Explanation
from nbdiff.diagnosis.remainder import Remainder
from nbdiff.diagnosis.residuals import Residuals
from nbdiff.engine.selection import Scattered

_MOST_READ = 2**16  # elements, in whole vectors
_SHARED = 0.6  # of the misplaced indices; ties at the cut of a top-k bring other ones in


class _Vectors(NamedTuple):
    """Whole vectors of both sides, one in each row."""

    actual: Array
    expected: Array

    @property
    def moved(self) -> tuple[int, int]:
        """How many elements differ, and how many of those are elsewhere in the same vector."""
        differs = self.actual != self.expected
        rows = zip(self.actual, self.expected, differs, strict=True)
        return count(differs), sum(count(np.isin(a[d], e)) for a, e, d in rows)


def order(remainder: Remainder) -> Iterator[Explanation]:
    residuals = remainder.residuals
    wrong = remainder.size > 0 if residuals.integer else remainder.beyond_rounding
    if count(wrong) < 2:
        return
    worst = residuals.positions[[remainder.size.argmax()]]
    for axis in (k for k in reversed(residuals.axes) if residuals.pair.shape[k] <= _MOST_READ):
        # One vector rules most arrays out.
        if not _is_reordered(residuals, _read(residuals, axis, worst), _SHARED / 3):
            continue
        vectors = _read(residuals, axis, residuals.positions[wrong])
        if _is_reordered(residuals, vectors, _SHARED):
            describe = partial(_describe, residuals, axis, vectors)
            yield Explanation(name="order", describe=describe, takes=wrong)
    everything = _Vectors(residuals.actual[None], residuals.expected[None])
    if len(residuals.axes) > 1 and not residuals.sampled and _sorts_alike(everything):
        evidence = "both sides hold the same values, or nearly, in another order."
        shuffled = partial(Detection, "defect", "layout", evidence, "Look at the indexing.")
        yield Explanation(name="order", describe=shuffled, takes=wrong)


def _read(residuals: Residuals, axis: int, through: Array) -> _Vectors:
    """Read the vectors through these positions, with 0 where a value is not finite."""
    pair = residuals.pair
    length, stride = pair.shape[axis], math.prod(pair.shape[axis + 1 :])
    starts = distinct(through - through // stride % length * stride)[: _MOST_READ // length]
    selected = Scattered(pair.shape, np.add.outer(starts, np.arange(length) * stride).ravel())
    sides = [widen(selected.read(side.values)) for side in (pair.actual, pair.expected)]
    finite = np.isfinite(sides).all(axis=0)
    return _Vectors(*(np.where(finite, x / residuals.unit, 0).reshape(-1, length) for x in sides))


def _is_reordered(residuals: Residuals, vectors: _Vectors, least_shared: float) -> bool:
    if _sorts_alike(vectors):
        return True
    first = vectors.expected[0]
    # Indices are all different, and so sparse that an error would not land on another by chance.
    are_indices = residuals.pair.is_integers and len(np.unique(first)) == len(first) > 2
    if not are_indices or np.ptp(vectors.expected) * residuals.unit <= 4 * len(first):
        return False
    differing, shared = vectors.moved
    return shared >= max(2, least_shared * differing)


def _sorts_alike(vectors: _Vectors) -> bool:
    if any(side.dtype.kind == "c" for side in vectors):
        # NumPy sorts by the real part first, which rounding can swap between conjugates.
        keys = _Vectors(*(x.real + math.pi * x.imag for x in vectors)), _Vectors(*np.abs(vectors))
        return all(map(_sorts_alike, keys))
    actual, expected = vectors
    gap = rms(np.sort(actual) - np.sort(expected))
    # Two samples of one distribution, once sorted, agree to 1/sqrt(n). This must be far closer.
    return gap * thresholds.PROOF * math.sqrt(actual.shape[1]) < rms(actual - expected)


def _describe(residuals: Residuals, axis: int, vectors: _Vectors) -> Detection:
    pair, option, where = residuals.pair, f'up_to="order", axis={axis}', ""
    if len(residuals.axes) > 1:
        noun = "vector" if len(vectors.actual) == 1 else "vectors"
        where = f"in {len(vectors.actual):,} {noun} along {wording.axis_name(pair, axis)}, "
    if not _sorts_alike(vectors):
        differing, shared = vectors.moved
        evidence = (
            f"{where}both sides hold much the same indices in another order: of the {differing:,} "
            f"that differ, {shared:,} are elsewhere in the same vector."
        )
        advice = "Ties at the cut of a top-k do that. Compare the scores that the indices select."
        return Detection(
            "unsure", "order", evidence, f"{advice} For the order alone, pass {option}."
        )
    nearly = "" if (np.sort(vectors.actual) == np.sort(vectors.expected)).all() else ", or nearly"
    evidence = f"{where}both sides hold the same values{nearly}, in another order."
    # Indices and spectra come in arbitrary order. Tables of real numbers do not.
    if pair.is_integers or pair.kind == "complex" or not where or any(map(is_sorted, vectors)):
        advice = f"If any order is right, as among ties or eigenvalues, pass {option}."
        return Detection("unsure", "order", evidence, advice)
    advice = f"Look at the indexing. If any order is right, pass {option}."
    return Detection("defect", "layout", evidence, advice)


def is_sorted(values: Array) -> bool:
    """Whether more than a few values rise or fall along the last axis."""
    steps = np.diff(values.real)
    return steps.shape[-1] > 2 and bool((steps >= 0).all() or (steps <= 0).all())
