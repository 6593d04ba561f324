"""Reduces each cell of the map to its worst element, block by block.

``pool`` in static/map/plane.js does the same in the browser.
"""

from __future__ import annotations

import threading
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.engine.blocks import Box, spans
from nbdiff.engine.evaluated import EvaluatedBlock
from nbdiff.engine.highlights import MARK_DTYPE, Mark, as_bit
from nbdiff.engine.scan import Scan
from nbdiff.views.metrics import Metric
from nbdiff.views.plane import Grid

# A cell's shared marks if it has no violation: all ones, the neutral value of AND. No element has
# these marks, since an ignored one never violates.
NO_VIOLATION = int(np.iinfo(MARK_DTYPE).max)
# The same, if the cell holds an ignored element. No violation has all the other marks.
SOME_IGNORED = NO_VIOLATION & ~int(Mark.IGNORED)
_ABOVE_INFINITY = np.uint64(2**63)
_PAIR = np.dtype([("from_end", "<u4"), ("severity", "<f4")])  # sorts as one 64-bit integer
_SHORT_RUN = 8  # along memory, NumPy takes longer to start such a reduction than to finish it
_BUFFERS = threading.local()
_CellRange = tuple[slice, slice]


@dataclass(frozen=True)
class Cells:
    """The plane at the size of a picture: each cell stands for its worst element."""

    grid: Grid
    position: Array  # of the worst element, flat; -1 past the end of a wrapped axis
    marks: Array
    striped: Array  # whether it holds an ignored element, and no violation


class Patch(NamedTuple):
    """The pooled result of some blocks, for the cells that they overlap."""

    cells: _CellRange
    keys: Array
    shared: Array  # the marks that all of a cell's violations have


class Pool:
    """Turns blocks into patches, and merges those in any order.

    Each element gets one sortable key: the high bits of its severity, then its position counted
    from the end. A plain maximum then finds a cell's worst element, and says where it is. Among
    a billion elements, severities that agree to six digits count as equal.
    """

    def __init__(self, grid: Grid, metric: Metric, size: int, *, has_marks: bool = True) -> None:
        self.grid, self._metric, self._has_marks = grid, metric, has_marks
        self._mask = np.uint64(2 ** size.bit_length() - 1)  # the bits of the position

    def patch(self, block: EvaluatedBlock) -> Patch | None:
        if not self.shows(block.extent.box):
            return None
        covered = spans(block.extent.box)
        cells, keys = self._highest_keys(block, covered)
        places = self.positions(keys).clip(0)
        keys = np.where(keys, keys - (block.positions(places) - places).view(np.uint64), keys)
        shared = np.full(keys.shape, NO_VIOLATION, MARK_DTYPE)
        if block.classes.any_ignored:
            shared[self._fold(np.logical_or, block.classes.ignored, covered, 0)[1]] = SOME_IGNORED
        if not (self._has_marks and block.counts[Mark.VIOLATION]):
            return Patch(cells, keys, shared)
        marks = as_bit(Mark.VIOLATION, block.violates) - 1  # all ones where it passes
        for mark, flags in block.members.items():
            if mark != Mark.VIOLATION and block.counts[mark | Mark.VIOLATION]:
                marks |= as_bit(mark, flags)
        shared &= self._fold(np.bitwise_and, marks, covered, NO_VIOLATION)[1]
        return Patch(cells, keys, shared | int(Mark.VIOLATION))

    def merge(self, first: Patch | None, second: Patch | None) -> Patch | None:
        """Combine two patches, perhaps by writing into ``first``. Repeating a merge is harmless."""
        if first is None or second is None:
            return first or second
        joint = self.whole(first)
        np.maximum(joint.keys[second.cells], second.keys, out=joint.keys[second.cells])
        joint.shared[second.cells] &= second.shared
        return joint

    def whole(self, patch: Patch | None) -> Patch:
        """Extend a patch to the whole grid, with empty cells elsewhere."""
        shape = self.grid.shape
        if patch and patch.keys.shape == shape and all(x.flags.writeable for x in patch[1:]):
            return patch
        keys, shared = np.zeros(shape, np.uint64), np.full(shape, NO_VIOLATION, MARK_DTYPE)
        if patch:
            keys[patch.cells], shared[patch.cells] = patch.keys, patch.shared
        return Patch(np.s_[:, :], keys, shared)

    def positions(self, keys: Array) -> Array:
        """Return the position in each key, or -1 for an empty cell."""
        return np.where(keys, (~keys & self._mask).view(np.int64), -1)

    def _highest_keys(
        self, block: EvaluatedBlock, covered: list[range]
    ) -> tuple[_CellRange, Array]:
        """Return each cell's highest key, with an offset into the block in place of a position."""
        severity = self._metric.severity(block)
        highest = block.ratio_bound if self._metric.pools_by_ratio else severity.max()
        if severity.itemsize == 4 and highest < np.inf and not block.classes.any_ignored:
            # Writing a float32 beside its offset is a third of the work of making a key.
            pairs = _pairs(len(severity))
            pairs["severity"] = severity
            cells, found = self._fold(np.maximum, pairs.view("<u8"), covered, 0)
            best = np.ascontiguousarray(found, "<u8").view(_PAIR)
            return cells, self._as_keys(_bits(best["severity"]), ~best["from_end"]) * (found != 0)
        keys = _bits(severity)
        if highest == np.inf:  # as when the allowance is 0; rank those by their error
            by_error = _bits(block.approximate_error) | _ABOVE_INFINITY
            np.maximum(keys, by_error * (severity == np.inf), out=keys)
        keys = self._as_keys(keys, _offsets(len(keys)))
        if block.classes.any_ignored:
            np.bitwise_and(keys, self._mask, out=keys, where=block.classes.ignored)
        return self._fold(np.maximum, keys, covered, 0)

    def _as_keys(self, bits: Array, offsets: Array) -> Array:
        # Rounded up, so that the slightest violation beats a ratio of 1; and one level more, to
        # leave the lowest to the ignored elements.
        bits += 2 * self._mask + np.uint64(1)
        bits |= self._mask
        bits -= offsets
        return bits

    def shows(self, box: Box) -> bool:
        plane, region = self.grid.plane, self.grid.region
        covered = spans(box)
        if any(
            at is not None and at not in span for at, span in zip(plane.at, covered, strict=True)
        ):
            return False
        first, last = (plane.place_of(tuple(span[end] for span in covered)) for end in (0, -1))
        if first[0] >= region.top + region.height or last[0] < region.top:
            return False
        return plane.rows is None or (
            first[1] < region.left + region.width and last[1] >= region.left
        )

    def _fold(
        self, how: np.ufunc, flat: Array, covered: list[range], neutral: int
    ) -> tuple[_CellRange, Array]:
        """Return the cells that a block reaches, and its values reduced to them."""
        plane, region, bins = self.grid.plane, self.grid.region, self.grid.bins
        values = flat.reshape([len(span) for span in covered])
        for axis, (at, span) in enumerate(zip(plane.at, covered, strict=True)):
            if at is not None:
                values = values.take([at - span.start], axis)
        rows, columns = plane.rows, plane.columns
        top, left = plane.place_of(tuple(span.start for span in covered))
        if rows is None or columns is None:
            line = np.ravel(how.reduce(values, tuple(set(range(values.ndim)) - {columns})))
            ends = left, -(left + len(line)) % plane.width
            values = np.pad(line, ends, constant_values=neutral).reshape(-1, plane.width)
            rows, columns, left = 0, 1, 0
        shown = {
            rows: (top - region.top, region.height, bins[0]),
            columns: (left - region.left, region.width, bins[1]),
        }
        # Outer axes first: those reductions run along whole rows of memory.
        for axis in range(values.ndim):
            if axis in shown:
                values = _reduce_bins(how, values, axis, *shown[axis])
            elif values.shape[axis] > 1:
                values = how.reduce(values, axis, keepdims=True)
        shape = values.shape[rows], values.shape[columns]
        values = np.moveaxis(values, (rows, columns), (0, 1)).reshape(shape)
        row, column = (max(offset, 0) // size for offset, _, size in shown.values())
        return np.s_[row : row + shape[0], column : column + shape[1]], values


def pool(scan: Scan, grid: Grid, metric: Metric) -> Cells:
    pooled = Pool(grid, metric, scan.pair.size)
    found = scan.fold(pooled.patch, pooled.merge, None, wanted=pooled.shows)
    _, keys, shared = pooled.whole(found)
    position = pooled.positions(keys)
    # A highlight covers a violating cell only if it explains every violation there.
    own = scan.gather(position.clip(0).ravel()).marks.reshape(grid.shape)
    striped = shared == SOME_IGNORED
    marks = np.where(striped | (shared == NO_VIOLATION), own, shared | (own & int(Mark.NONFINITE)))
    return Cells(grid, position, np.where(position < 0, 0, marks), striped)


def _bits(values: Array) -> Array:
    """Return the bits of floats, which sort like the floats if none is negative."""
    return values.astype(np.float64).view(np.uint64)


def _pairs(length: int) -> Array:
    """Return this thread's reusable buffer, with the offsets filled in."""
    if len(getattr(_BUFFERS, "pairs", ())) < length:
        _BUFFERS.pairs = np.empty(length, _PAIR)
        _BUFFERS.pairs["from_end"] = ~_offsets(length)
    return np.asarray(_BUFFERS.pairs[:length])


@lru_cache(2)
def _offsets(length: int) -> Array:
    return np.arange(length, dtype=np.uint32)


def _reduce_bins(
    how: np.ufunc, values: Array, axis: int, offset: int, length: int, size: int
) -> Array:
    """Reduce runs of ``size`` along an axis. The values begin ``offset`` into those on show."""
    values = values.swapaxes(0, axis)[max(-offset, 0) : length - offset]
    is_along_memory = axis == values.ndim - 1
    if size > _SHORT_RUN and is_along_memory:
        values = how.reduceat(
            values, np.arange(-(max(offset, 0) % size), len(values), size).clip(0)
        )
    elif size > 1:
        head = min(-max(offset, 0) % size, len(values))
        tail = len(values) - (len(values) - head) % size
        whole = values[head:tail].reshape(-1, size, *values.shape[1:])
        runs = [run for run in (values[None, :head], whole, values[None, tail:]) if run.size]
        parts = [
            reduce(how, x.swapaxes(0, 1)) if is_along_memory else how.reduce(x, 1) for x in runs
        ]
        values = parts[0] if len(parts) == 1 else np.concatenate(parts)
    return values.swapaxes(0, axis)
