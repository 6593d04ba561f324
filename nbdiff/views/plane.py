"""Laying an array of any rank on a plane of cells. ``static/plane.js`` repeats the pooling."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.core.blocks import Index, Selection, Shape
from nbdiff.core.errors import InputError
from nbdiff.core.rule import Judged, Mark
from nbdiff.core.scan import Scan
from nbdiff.views.metrics import Metric

_ONE_ROW = 24  # a 1-D array up to this long is not wrapped
_OUTSIDE = -(2**56)  # added per axis to the cell number of what is sliced away
_NO_VIOLATION = 0xFF


@dataclass(frozen=True)
class Plane:
    """Two axes on show. Without a row axis, the column axis wraps into rows."""

    shape: Shape
    rows: int | None
    columns: int | None  # None for a scalar
    height: int
    width: int
    at: tuple[int | None, ...]  # per axis: the slice taken, or None to pool or show it

    @classmethod
    def of(
        cls, shape: Shape, axes: Sequence[int] | None = None, at: Mapping[int, int] | None = None
    ) -> Plane:
        """By default, show the two longest axes that are not sliced, and pool the others."""
        try:
            rank = range(len(shape))
            slices = {rank[k]: range(shape[k])[operator.index(i)] for k, i in (at or {}).items()}
            shown = None if axes is None else [rank[operator.index(k)] for k in axes]
        except (IndexError, TypeError, AttributeError, ValueError):
            raise InputError(
                f"axes={axes!r} and at={at!r} do not fit the shape {shape}. "
                "Give axes=(rows, columns) and at={axis: index}."
            ) from None
        if shown is None:
            free = [k for k in rank if k not in slices and shape[k] != 1]
            shown = sorted(sorted(free, key=lambda k: shape[k])[-2:])
        if len(shown) > 2 or len(set(shown) - slices.keys()) < len(shown):
            raise InputError(f"axes must be one or two different axes, not sliced; got {axes!r}.")
        *_, rows, columns = None, None, *shown
        length = 1 if columns is None else shape[columns]
        width = _wrap_width(length) if rows is None else length
        height = math.ceil(length / width) if rows is None else shape[rows]
        return cls(shape, rows, columns, height, width, tuple(map(slices.get, rank)))

    def describe_others(self) -> str:
        """Say what became of the axes that are not on show."""
        return ", ".join(
            f"worst over axis {k}" if index is None else f"axis {k} at {index}"
            for k, index in enumerate(self.at)
            if k not in (self.rows, self.columns) and self.shape[k] > 1
        )


def _wrap_width(length: int) -> int:
    """A round width, so that an index can be read off the axes."""
    if length <= _ONE_ROW:
        return max(length, 1)
    widths = (step * 10**power for power in range(1, 12) for step in (1, 2, 5))
    return int(next(width for width in widths if width**2 >= length))


@dataclass(frozen=True)
class Cells:
    """The plane at the size of a picture: each cell stands for its worst element."""

    bin_height: int  # rows of the plane per cell
    bin_width: int
    position: Array  # of the worst element, flat; -1 past the end of a wrapped axis
    marks: Array

    def holding(self, plane: Plane, index: Index) -> Array:
        """Mark the cell that an element falls in, if its slice is on show."""
        bins, selection = (self.bin_height, self.bin_width), tuple(slice(i, i + 1) for i in index)
        cell = _cell_numbers(plane, selection, bins, self.marks.shape[1])
        return np.asarray(np.arange(self.marks.size).reshape(self.marks.shape) == cell)


def pool(scan: Scan, plane: Plane, metric: Metric, most: tuple[int, int]) -> Cells:
    """Reduce the plane to at most ``most`` rows and columns of cells."""
    bins = math.ceil(plane.height / most[0]), math.ceil(plane.width / most[1])
    shape = math.ceil(plane.height / bins[0]), math.ceil(plane.width / bins[1])
    size = shape[0] * shape[1]
    severity, error = np.full(size, -np.inf), np.full(size, -np.inf)
    position = np.full(size, -1)
    shared = np.full(size, _NO_VIOLATION, np.uint8)

    def work(start: int, block: Judged) -> tuple[Array, ...] | None:
        cell = _cell_numbers(plane, block.selection, bins, shape[1])
        at = np.flatnonzero(cell >= 0)
        if not len(at):
            return None
        violating = at[block.violates[at]]
        severity = metric.severity(block)
        for rank in (severity, block.ranking_error, -np.arange(len(cell), dtype=np.float64)):
            at = _best_per_cell(at, cell[at], rank[at])
        winners = cell[at], severity[at], block.ranking_error[at], start + at
        return *winners, cell[violating], block.marks[violating] if len(violating) else violating

    for found in filter(None, scan.map(work)):
        cell, its_severity, its_error, its_position, violating, marks = found
        tied = its_severity == severity[cell]
        worse = (its_severity > severity[cell]) | (tied & (its_error > error[cell]))
        cell = cell[worse]
        severity[cell], error[cell] = its_severity[worse], its_error[worse]
        position[cell] = its_position[worse]
        np.bitwise_and.at(shared, violating, marks.astype(np.uint8))

    # A highlight covers a violating cell only if it explains every violation there.
    own = scan.gather(position.clip(0)).marks
    marks = np.where(shared == _NO_VIOLATION, own, shared | (own & np.uint8(Mark.NONFINITE)))
    return Cells(*bins, position.reshape(shape), np.where(position < 0, 0, marks).reshape(shape))


def _cell_numbers(plane: Plane, block: Selection, bins: tuple[int, int], per_row: int) -> Array:
    """Return the cell of each element of a block; negative where it is not on show."""
    cell = np.zeros((), np.int64)
    for axis, (length, part) in enumerate(zip(plane.shape, block, strict=True)):
        index = np.arange(*part.indices(length))
        if axis == plane.rows:
            share = index // bins[0] * per_row
        elif axis == plane.columns:
            share = index // plane.width // bins[0] * per_row + index % plane.width // bins[1]
        else:
            share = np.where(plane.at[axis] is None or index == plane.at[axis], 0 * index, _OUTSIDE)
        cell = np.add.outer(cell, share)
    return cell.reshape(-1)


def _best_per_cell(at: Array, cell: Array, rank: Array) -> Array:
    cell = cell - cell.min()
    best = np.full(cell.max() + 1, -np.inf)
    np.maximum.at(best, cell, rank)
    return np.asarray(at[rank == best[cell]])
