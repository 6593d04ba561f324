"""Histograms and per-axis profiles of the error, for the charts.

``bins.js`` counts the same histograms in the browser when a slider moves.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from nbdiff.core.arithmetic import Array, FloatArray
from nbdiff.core.indexing import Shape
from nbdiff.engine import walk
from nbdiff.engine.blocks import spans
from nbdiff.engine.evaluated import EvaluatedBlock
from nbdiff.engine.scan import Tally

_FRACTION_BITS, _BIAS = 52, 1023  # of float64
_TABLE_BITS = 14  # so about one value in a hundred lies next to the edge of a bin

MEASURES: dict[str, Callable[[EvaluatedBlock], Any]] = {
    "magnitude": lambda block: block.values.magnitude,
    "absolute": lambda block: block.values.error,
    "signed": lambda block: block.values.difference,
    "ulp": lambda block: block.distances.ulps,
    "tie": lambda block: block.distances.tie_distance,
}


@np.errstate(all="ignore")
def share(values: Array | float, low: float, high: float, log: bool) -> FloatArray:
    """Return where values lie on a linear or log scale, with ``low`` as 0 and ``high`` as 1."""
    # Halved, so that the width of the widest range does not overflow.
    scale: Callable[[Array | float], Array] = np.log2 if log else lambda x: np.divide(x, 2)
    return np.asarray((scale(values) - scale(low)) / (scale(high) - scale(low)))


@dataclass(frozen=True)
class Bins:
    """Equal bins of one measure. Those at the ends also take what lies beyond them."""

    measure: str
    low: float
    high: float
    count: int
    log: bool  # then one more bin comes first, for exact zeros

    @property
    def total(self) -> int:
        """The number of bins, including the one for zeros."""
        return self.count + self.log

    @np.errstate(all="ignore")
    def bin_of(self, values: Array) -> Array:
        """Return the bin of each float64 value. That of NaN is arbitrary."""
        if not self.log:
            return _by_arithmetic(self, values)
        if self.low == 1 and self.high == 2.0**self.count:  # a bin for each binade
            bits = values.view(np.int64) >> _FRACTION_BITS
            bits -= _BIAS
            found = bits.astype(np.int16)
            found.clip(np.int16(0), np.int16(self.count - 1), out=found)
        else:
            table, first, dropped = _table_of_bins(self)
            leading = values.view(np.int64) >> dropped
            leading -= first
            found = table.take(leading, mode="clip")
            at_edges = np.flatnonzero(found < 0)
            found[at_edges] = _by_arithmetic(self, values[at_edges])
        found += 1
        found *= values != 0
        return found


def _by_arithmetic(bins: Bins, values: Array) -> Array:
    """Return the bin of each value, as if there were none for zeros."""
    low, high = (math.log2(x) if bins.log else x for x in (bins.low, bins.high))
    per_unit = bins.count / 2 / (high / 2 - low / 2)  # halved, so that it does not overflow
    along = values.clip(bins.low, bins.high)
    if bins.log:
        np.log2(along, out=along)
    along *= per_unit
    # The nudge keeps a value on an edge from being rounded into the bin below.
    along += 1e-9 - low * per_unit
    found = along.astype(np.int16)
    return found.clip(np.int16(0), np.int16(bins.count - 1), out=found)


@lru_cache(32)
def _table_of_bins(bins: Bins) -> tuple[Array, int, int]:
    """Tabulate logarithmic bins by a value's leading bits, which is quicker than a logarithm.

    Return the table, the bits of its first entry, and how many bits are dropped. An entry is -1 if
    the edge of a bin lies among its values.
    """
    first, last = np.array([bins.low, bins.high], np.float64).view(np.int64).tolist()
    dropped = max((last - first).bit_length() - _TABLE_BITS, 0)
    starts = np.arange(first >> dropped, (last >> dropped) + 2) << dropped
    found = _by_arithmetic(bins, starts.view(np.float64))
    return np.where(found[:-1] == found[1:], found[:-1], np.int16(-1)), first >> dropped, dropped


def histograms(tables: Sequence[Sequence[Bins]]) -> Tally[list[Array]]:
    """Count the finite pairs for each table, which has one ``Bins`` per axis.

    Each result has an extra first axis: the elements that pass, then the violations.
    """
    shapes = [(2, *(bins.total for bins in table)) for table in tables]

    def count(part: EvaluatedBlock, violates: Array, judged: Array) -> Iterator[Array]:
        for table, shape in zip(tables, shapes, strict=True):
            cell, counted = violates.astype(np.int16 if math.prod(shape) <= 2**15 else int), judged
            for bins in table:
                values = MEASURES[bins.measure](part)
                cell *= bins.total
                cell += bins.bin_of(values)
                if bins.measure == "tie":  # the only one that finite values may lack
                    counted = counted & ~np.isnan(values)
            kept = cell if counted.all() else cell[counted]
            yield np.bincount(kept, minlength=math.prod(shape)).reshape(shape)

    def merge(first: Iterable[Array], second: Iterable[Array]) -> list[Array]:
        return list(map(np.add, first, second))

    def work(block: EvaluatedBlock) -> list[Array]:
        violates, judged = block.violates, block.values.finite & ~block.classes.ignored
        found, most = nothing, walk.BLOCK_SIZE  # a wide block's float64 would leave the cache
        for k, part in enumerate(block.parts(most)):
            own = slice(k * most, (k + 1) * most)
            found = merge(found, count(part, violates[own], judged[own]))
        return found

    nothing = [np.zeros(shape, np.int64) for shape in shapes]
    return Tally(work, merge, nothing)


class Profile(NamedTuple):
    """The error along one axis. Each array has a value for each run of consecutive slices."""

    mean: FloatArray  # of the finite errors
    largest: FloatArray
    violations: Array
    worst: Array  # the index of the slice with the largest error, or with a non-finite mismatch

    @classmethod
    @np.errstate(all="ignore")
    def from_totals(cls, totals: Array) -> Profile:
        error, count, violations, largest, _, worst = totals
        return cls(
            np.minimum(error / np.maximum(count, 1), largest).clip(max=sys.float_info.max),
            largest.clip(max=sys.float_info.max),
            violations.astype(np.int64),
            worst.astype(np.int64),
        )


def profile_totals(shape: Shape, runs: dict[int, int]) -> Tally[list[Array]]:
    """Sum up each axis in ``runs``, which maps it to the slices in one run."""

    def empty() -> list[Array]:
        """Per axis, rows of: error, elements, violations, largest error, its rank, its slice."""
        row = np.array([0, 0, 0, 0, -np.inf, 0])[:, None]
        return [row.repeat(math.ceil(shape[axis] / run), 1) for axis, run in runs.items()]

    def work(block: EvaluatedBlock) -> list[Array]:
        covered = spans(block.extent.box)
        lengths = list(map(len, covered))
        error, counted = block.values.error, block.values.finite & ~block.classes.ignored
        if not (counts_all := counted.all()):
            error = np.where(counted, error, 0)
        found = empty()
        for total, (axis, run) in zip(found, runs.items(), strict=True):
            span, others = covered[axis], tuple(set(range(len(shape))) - {axis})
            bin_of = np.arange(span.start, span.stop) // run
            starts = np.flatnonzero(np.diff(bin_of, prepend=-1))

            def along(how: np.ufunc, values: Array, others: tuple[int, ...] = others) -> Array:
                dtype = np.int32 if values.dtype == bool else None  # twice as quick as int64
                return np.asarray(how.reduce(values.reshape(lengths), others, dtype))

            rank = highest = along(np.maximum, error)
            elements = np.full(len(span), block.size // len(span))
            if not counts_all:
                rank, elements = along(np.maximum, block.ranking_error), along(np.add, counted)
            columns = along(np.add, error), elements, along(np.add, block.violates)
            sums = [np.add.reduceat(column, starts) for column in columns]
            largest = np.maximum.reduceat(highest, starts)
            top = np.maximum.reduceat(rank, starts)
            at_top = np.flatnonzero(rank == top[bin_of - bin_of[0]])
            worst = span.start + at_top[np.searchsorted(at_top, starts)]
            total[:, bin_of[0] : bin_of[-1] + 1] = [*sums, largest, top, worst]
        return found

    return Tally(work, lambda first, second: list(map(_merge_totals, first, second)), empty())


# At the top of the module, since Dask cannot pickle a local function with this decorator.
@np.errstate(all="ignore")
def _merge_totals(first: Array, second: Array) -> Array:
    worse = (second[4] > first[4]) | ((second[4] == first[4]) & (second[5] < first[5]))
    sums, maxima = first[:3] + second[:3], np.maximum(first[3:5], second[3:5])
    return np.vstack([sums, maxima, np.where(worse, second[5], first[5])])
