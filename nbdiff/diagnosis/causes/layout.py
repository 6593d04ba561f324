"""The right values in the wrong places: transposed, flipped, shifted or interleaved."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from nbdiff.core.arithmetic import Array, count, distinct, widen
from nbdiff.diagnosis import thresholds, wording
from nbdiff.diagnosis.causes.moves import Move, moves
from nbdiff.diagnosis.causes.order import is_sorted
from nbdiff.diagnosis.causes.proof import is_proved
from nbdiff.diagnosis.findings import Detection
from nbdiff.diagnosis.numerics import quantile, rms
from nbdiff.diagnosis.records import Explanation
from nbdiff.diagnosis.remainder import Remainder
from nbdiff.diagnosis.residuals import Residuals
from nbdiff.engine.selection import Scattered

_PROBES = 24
_MOST_CONFIRMED = 4


def layout(remainder: Remainder) -> Iterator[Explanation]:
    residuals, wrong = remainder.residuals, np.flatnonzero(remainder.beyond_rounding)
    # A few wrong elements can be moved out of sight by accident.
    if len(wrong) < max(2, residuals.count / 10) or _is_far_under_neighbours(remainder):
        return
    probes = distinct(wrong[np.random.default_rng(0).integers(len(wrong), size=_PROBES)])
    candidates = moves(residuals.pair.shape)
    errors, kept = _errors_after(residuals, probes, candidates)
    bar = quantile(remainder.size[probes], 0.5) / thresholds.PROOF_THROUGH_NOISE
    hits, tried = ((np.abs(errors) <= bar) & kept).sum(axis=1), kept.sum(axis=1)
    likely = np.flatnonzero((hits >= 0.6 * tried) & (tried >= len(probes) / 3))
    # The closest first, and of those that are about as close, the simplest.
    left = (np.abs(errors[likely]) * kept[likely]).sum(axis=1) / tried[likely]
    likely = likely[np.argsort(left > 2 * left.min(initial=np.inf), kind="stable")]
    # A triangular mask that lacks a diagonal is also a shifted one, but for its edge.
    least_kept = max(2, residuals.count / 2) if residuals.variety > 2 else residuals.count
    for move in (candidates[k] for k in likely[:_MOST_CONFIRMED]):
        [after], [is_kept] = _errors_after(residuals, np.arange(residuals.count), [move])
        if count(is_kept) < least_kept or not is_proved(remainder, after, is_kept):
            continue
        was = remainder.error[is_kept]
        if rms(was - was.mean()) > 2 * rms(after[is_kept]):  # a shifted ramp is simply an offset
            predicted = remainder.error - after * is_kept
            describe = partial(_describe, remainder, move, predicted)
            yield Explanation(name="layout", describe=describe, predicted=predicted)


def _is_far_under_neighbours(remainder: Remainder) -> bool:
    """A move changes values by about as much as neighbours differ, or more."""
    residuals = remainder.residuals
    values = residuals.shaped(residuals.expected)
    steps = (rms(np.diff(values, axis=k)) for k in range(len(residuals.axes)))
    return rms(remainder.error) < min(steps, default=0) / 32


@np.errstate(all="ignore")
def _errors_after(residuals: Residuals, places: Array, tried: list[Move]) -> tuple[Array, Array]:
    """Return a row of errors for each move, and mark those where it brings a finite value in.

    All are read at once, since each reading may be a pass over a file.
    """
    pair, positions = residuals.pair, residuals.positions[places]
    sources = np.array([x.source(positions) for x in tried], np.int64).reshape(-1, len(places))
    actual = widen(Scattered(pair.shape, sources.clip(0).ravel()).read(pair.actual.values))
    errors = actual.reshape(sources.shape) / residuals.unit - residuals.expected[places]
    kept = (sources >= 0) & np.isfinite(errors)
    return np.where(kept, errors, 0), kept


def _describe(remainder: Remainder, move: Move, predicted: Array) -> Detection:
    residuals = remainder.residuals
    evidence = (
        f"actual is {move.description}: with {move.code}, "
        f"{wording.effect(remainder, predicted)}.{wording.scope(residuals)}"
    )
    is_a_sorted_list = len(residuals.axes) == 1 and is_sorted(residuals.expected)
    if is_a_sorted_list and move.description.startswith("reversed"):
        advice = f'If either order is right, pass up_to="order", axis={residuals.axes[0]}.'
        return Detection("unsure", "order", evidence, advice)
    return Detection("defect", "layout", evidence, move.advice)
