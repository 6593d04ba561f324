"""The one engine: blocks go in, and summaries that merge come out."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from nbdiff.core.arithmetic import Array
from nbdiff.core.blocks import Index, Selection, at_positions, index_of, map_blocks, sample
from nbdiff.core.lazy import lazy
from nbdiff.core.pair import Pair
from nbdiff.core.rule import Judged, Mark
from nbdiff.core.settings import Settings

T = TypeVar("T")


class Rank(NamedTuple):
    """Compares greater for the worse element."""

    ratio: float
    error: float  # negative for an ignored element
    negated_position: int


@dataclass(frozen=True)
class Summary:
    violations: int = 0
    ignored: int = 0
    masked: int = 0
    nan: int = 0
    infinite: int = 0
    max_abs_error: float = 0.0
    worst: Rank = Rank(0.0, -1.0, 0)  # noqa: RUF009

    @classmethod
    def of(cls, start: int, block: Judged) -> Summary:
        ratio, error = block.ratio, block.ranking_error
        at = int(ratio.argmax())
        if np.count_nonzero(tied := ratio == ratio[at]) > 1:
            at = int(np.where(tied, error, -np.inf).argmax())
        finite_error = error if block.all_finite else error[block.finite]
        return cls(
            violations=_count(block.violates),
            ignored=_count(block.ignored),
            masked=0 if block.all_finite else _count(block.masked),
            nan=0 if block.all_finite else _count(block.nan),
            infinite=0 if block.all_finite else _count(block.infinite),
            max_abs_error=float(finite_error.max(initial=0)),
            worst=Rank(float(ratio[at]), float(error[at]), -(start + at)),
        )

    def merge(self, other: Summary) -> Summary:
        return Summary(
            violations=self.violations + other.violations,
            ignored=self.ignored + other.ignored,
            masked=self.masked + other.masked,
            nan=self.nan + other.nan,
            infinite=self.infinite + other.infinite,
            max_abs_error=max(self.max_abs_error, other.max_abs_error),
            worst=max(self.worst, other.worst),
        )


@dataclass(frozen=True, eq=False)
class Scan:
    """A pair under its settings, and what passes over its blocks find."""

    pair: Pair
    settings: Settings

    def select(self, selection: Selection) -> Judged:
        return Judged(self.pair, self.settings, selection)

    def gather(self, positions: Array) -> Judged:
        """Judge the elements at these flat positions."""
        return self.select(at_positions(positions, self.pair.shape))

    def sample(self, pick: Callable[[Judged], Array]) -> Array:
        return sample(self.pair.shape, lambda selection: pick(self.select(selection)))

    def map(self, work: Callable[[int, Judged], T]) -> Iterator[T]:
        """Yield ``work(flat start, block)`` for each block, in order."""
        return map_blocks(self.pair.shape, lambda start, block: work(start, self.select(block)))

    def collect(self, measure: Callable[[Judged], Array], dtype: DTypeLike) -> Array:
        """Return one measurement of every element, in the pair's shape."""
        result = np.empty(self.pair.size, dtype)
        for start, values in self.map(lambda start, block: (start, measure(block))):
            result[start : start + len(values)] = values
        return result.reshape(self.pair.shape)

    @lazy
    def summary(self) -> Summary:
        return reduce(Summary.merge, self.map(Summary.of), Summary())

    @property
    def judged(self) -> int:
        return self.pair.size - self.summary.ignored

    @property
    def all_ignored(self) -> bool:
        return self.judged == 0 < self.pair.size

    @property
    def passed(self) -> bool:
        share = self.summary.violations / max(self.judged, 1)
        return share <= self.settings.etol and not self.all_ignored

    @property
    def worst_position(self) -> int | None:
        worst = self.summary.worst
        return None if worst.error < 0 else -worst.negated_position

    @property
    def worst_index(self) -> Index | None:
        position = self.worst_position
        return None if position is None else index_of(position, self.pair.shape)

    @property
    def near_zero(self) -> float:
        return self.pair.near_zero(self.settings.near_zero)

    def worst_positions(self, count: int) -> Array:
        """Return the flat positions of the worst elements that are not ignored, worst first."""

        def candidates(start: int, block: Judged) -> tuple[Array, ...]:
            at = _highest(block.ratio, block.ranking_error, count)
            return block.ratio[at], block.ranking_error[at], start + at

        def merge(left: tuple[Array, ...], right: tuple[Array, ...]) -> tuple[Array, ...]:
            joined = [np.concatenate(columns) for columns in zip(left, right, strict=True)]
            at = _highest(joined[0], joined[1], count)
            return tuple(column[at] for column in joined)

        nothing: tuple[Array, ...] = (np.empty(0), np.empty(0), np.empty(0, np.int64))
        _, error, positions = reduce(merge, self.map(candidates), nothing)
        return np.asarray(positions[error >= 0])

    def count(self, marks: int) -> int:
        """Count the elements that are in all of these classes."""
        return sum(n for found, n in enumerate(self._mark_histogram) if found & marks == marks)

    @lazy
    def _mark_histogram(self) -> list[int]:
        empty = np.zeros(2 * max(Mark), np.int64)
        parts = self.map(lambda _, block: np.bincount(block.marks, minlength=len(empty)))
        return [int(count) for count in sum(parts, empty)]


def _count(flags: Array) -> int:
    return int(np.count_nonzero(flags))


def _highest(ratio: Array, error: Array, count: int) -> Array:
    """Return where the highest ratios are, then the largest errors, then the earliest."""
    at = np.arange(len(ratio))
    if 0 < count < len(ratio):
        at = np.flatnonzero(ratio >= np.partition(ratio, -count)[-count])
    return at[np.lexsort((-error[at], -ratio[at]))[:count]]
