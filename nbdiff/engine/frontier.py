"""The frontier of a scan: the edge of the (rtol, atol) region that passes.

Each block gives the hull of its violations (see ``core.hull``), and those are merged.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from nbdiff.core.arithmetic import Array, BoolArray, FloatArray
from nbdiff.core.hull import MARGIN, MOST_CORNERS, ROUNDING, UNDERFLOW, Points, upper_hull
from nbdiff.core.settings import Settings
from nbdiff.engine.evaluated import EvaluatedBlock
from nbdiff.engine.prefilter import are_floats_exact, as_floats
from nbdiff.engine.scan import Scan, Tally

_MERGE_ABOVE = 2**15  # vertices; with more, the blocks' hulls are reduced to one
_SEEDED_ABOVE = 2**14  # elements; then the hull of a patch rules most others out
_PROBES = 512  # elements of a block, which show what a small size is there
_SLACK = 2.0**-18  # far above the few roundings of float32 in a chord
_SAFE = 2.0**-100, 2.0**100  # float32 neither underflows nor overflows in here
_ORIGIN = -1  # the position of the one vertex that is no element
_NO_POSITIONS = np.empty(0, np.int64)


class _Partial(NamedTuple):
    """The vertices of some blocks' hulls."""

    points: Points
    capped: bool  # whether vertices were dropped, to stay within MOST_CORNERS
    obstacle: Array  # the position of the first element that no tolerance covers, if there is one

    def merge(self, other: _Partial) -> _Partial:
        points, capped = Points.joined(self.points, other.points), False
        if len(points.need) > _MERGE_ABOVE:
            points, capped = upper_hull(points)
        obstacle = np.sort(np.append(self.obstacle, other.obstacle))[:1]
        return _Partial(points, capped or self.capped or other.capped, obstacle)


def hull_vertices(scan: Scan, without: Array = _NO_POSITIONS) -> Tally[_Partial]:
    """The question behind ``Frontier.from_scan``."""
    strict = scan.with_tolerance(rtol=0.0, atol=0.0)
    known = origin = Points(np.zeros(1), np.zeros(1), np.array([_ORIGIN]))
    if scan.pair.size > _SEEDED_ABOVE:
        known = upper_hull(_points(_all_but(without, strict.patch()))[0])[0]
    work = partial(_vertices, strict.settings, without, known)
    return Tally(work, _Partial.merge, _Partial(origin, False, _NO_POSITIONS), reads_classes=False)


def _vertices(strict: Settings, without: Array, known: Points, given: EvaluatedBlock) -> _Partial:
    """Return points that include a block's vertices. It skips what lies under a ``known`` hull."""
    block = EvaluatedBlock(given.pair, strict, given.selected)
    can_skip = block.size > _PROBES and len(known.need) > 1 and are_floats_exact(block.pair)
    block = _all_but(without, block, _may_rise_above(known, given) if can_skip else None)
    points, obstacles = _points(block)
    obstacle = block.positions(np.flatnonzero(obstacles)[:1])
    if len(known.need) > 1:
        height = known.height(points.magnitude.clip(max=known.magnitude[-1]))[1]
        is_under = (points.need < height * (1 - _SLACK)) & (points.position != _ORIGIN)
        points = points.at(np.flatnonzero(~is_under))
    if len(points.need) <= MOST_CORNERS:
        return _Partial(points, False, obstacle)
    return _Partial(*upper_hull(points), obstacle)


def _all_but(
    without: Array, block: EvaluatedBlock, chosen: BoolArray | None = None
) -> EvaluatedBlock:
    """Return the ``chosen`` elements, or all, except those at some sorted positions."""
    if len(without):
        others = ~block.selected.are_among(without, block.size)
        chosen = others if chosen is None else chosen & others
    return block if chosen is None else block.part(np.flatnonzero(chosen))


@np.errstate(all="ignore")
def _may_rise_above(hull: Points, block: EvaluatedBlock) -> BoolArray | None:
    """Mark the elements that are not clearly under a hull, or are not finite. None means all."""
    actual, expected = as_floats(*block.values.stored)
    size = np.abs(expected)
    # A hull is concave, so beyond a small size it lies above the chord from there to its top.
    last, top = float(hull.magnitude[-1]), float(hull.need[-1])
    small = min(float(np.sort(size[:: len(size) // _PROBES])[_PROBES // 100]), last / 2)
    start = float(hull.height(np.array([small]))[1][0])
    slope = (top - start) / (last - small)
    if not all(_SAFE[0] < x < _SAFE[1] for x in (top, slope, last)):
        return None
    is_under = size >= small
    size *= slope * (1 - _SLACK)
    size += (start - slope * small) * (1 - _SLACK) - _SAFE[0]
    error = actual - expected
    is_under &= np.abs(error, out=error) < size
    is_under &= error < top * (1 - _SLACK)
    is_under |= error == 0
    return np.asarray(np.logical_not(is_under, out=is_under))


@dataclass(frozen=True, eq=False)
class Frontier:
    """The frontier at a scan's ``ulp`` and ignored elements. It takes no account of ``etol``."""

    _strict: Scan  # at rtol = atol = 0
    _without: Array
    _hull: Points
    _capped: bool
    obstacle: int | None  # an element that no tolerance covers, or that float64 cannot place

    @classmethod
    def from_scan(cls, scan: Scan, without: Array | None = None) -> Frontier:
        """``without`` are the sorted positions of elements to leave out."""
        strict = scan.with_tolerance(rtol=0.0, atol=0.0)
        if without is None:
            found, without = scan.answer(hull_vertices), _NO_POSITIONS
        else:
            found = scan.answer(partial(hull_vertices, without=without), keep=False)
        hull, capped = upper_hull(found.points)
        obstacle = int(found.obstacle[0]) if len(found.obstacle) else None
        return cls(strict, without, hull, capped or found.capped, obstacle)

    @property
    def positions(self) -> Array:
        """The positions of the elements that decide the frontier."""
        found = self._hull.position[self._hull.position != _ORIGIN]
        return found if self.obstacle is None else np.append(found, self.obstacle)

    @np.errstate(all="ignore")
    def corners(self) -> FloatArray:
        """Return rows of rtol and atol, by rising rtol. Each passes, and only just."""
        hull = self._hull
        slopes = np.diff(hull.need) / np.diff(hull.magnitude) * (1 + MARGIN)
        rtols = np.unique(np.nextafter(slopes, np.inf))
        rtols = rtols[np.isfinite(rtols)]
        atols = hull.least_atol(rtols)
        if self._capped and len(rtols):
            # Some vertices were dropped. Asking every element puts each corner back on the true
            # frontier, and the lines between the corners then run just inside the region.
            above_hull = partial(_least_atol, hull, self._without, rtols)
            atols = self._strict.fold(above_hull, np.maximum, atols)
        corners = np.column_stack([np.append(0, rtols), np.append(hull.need[-1], atols)])
        lowest_before = np.minimum.accumulate(np.append(np.inf, corners[:-1, 1]))
        return np.asarray(corners[corners[:, 1] < lowest_before])


@np.errstate(all="ignore")
def _least_atol(
    hull: Points, without: Array, rtols: FloatArray, block: EvaluatedBlock
) -> FloatArray:
    points, _ = _points(_all_but(without, block))
    points = points.at(np.flatnonzero(points.magnitude < hull.magnitude[-1]))
    above = points.need > hull.height(points.magnitude)[1]
    return points.at(np.flatnonzero(above)).least_atol(rtols)


@np.errstate(all="ignore")
def _points(block: EvaluatedBlock) -> tuple[Points, BoolArray]:
    """Return a block's violations as points, after the origin, and mark the non-finite ones."""
    failing = block.violates
    need = block.values.error
    if block.values.uncertainty is not None or block.values.error_is_rounded.any():
        inexact = block.values.error_is_rounded | (block.values.uncertainty is not None)
        need = np.where(inexact, need * (1 + ROUNDING) + UNDERFLOW, need)
        need -= 0 if block.values.uncertainty is None else block.values.uncertainty
    placed = np.isfinite(need) & np.isfinite(block.values.magnitude)
    at = np.flatnonzero(failing & placed)
    points = Points(
        np.append(0, block.values.magnitude[at]),
        np.append(0, need[at]),
        np.append(_ORIGIN, block.positions(at)),
    )
    return points, failing & ~placed
