"""The one engine: blocks go in, and summaries that merge come out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from nbdiff.core import arithmetic
from nbdiff.core.arithmetic import Array
from nbdiff.core.blocks import Index, Selection, at_positions, blocks, index_of, map_blocks, sample
from nbdiff.core.lazy import lazy
from nbdiff.core.pair import Pair
from nbdiff.core.ranking import Ranking
from nbdiff.core.rule import Judged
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
            violations=arithmetic.count(ratio > 1),
            ignored=arithmetic.count(block.ignored),
            masked=0 if block.all_finite else arithmetic.count(block.masked),
            nan=0 if block.all_finite else arithmetic.count(block.nan),
            infinite=0 if block.all_finite else arithmetic.count(block.infinite),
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

    def under(self, **limits: Any) -> Scan:
        """Return the same pair under another ``rtol``, ``atol`` or ``ulp``."""
        tolerance = replace(self.settings.tolerance, **limits)
        return Scan(self.pair, replace(self.settings, tolerance=tolerance))

    def select(self, selection: Selection) -> Judged:
        return Judged(self.pair, self.settings, selection)

    def gather(self, positions: Array) -> Judged:
        """Judge the elements at these flat positions."""
        return self.select(at_positions(positions, self.pair.shape))

    def sample(self, pick: Callable[[Judged], Array]) -> Array:
        return sample(self.pair.shape, lambda selection: pick(self.select(selection)))

    def map(self, work: Callable[[int, Judged], T], *, wide: bool = False) -> Iterator[T]:
        """Yield ``work(flat start, block)`` for each block, in order."""
        return map_blocks(
            self.pair.shape, lambda start, block: work(start, self.select(block)), wide
        )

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
    def is_inconclusive(self) -> bool:
        """Too few elements of a gradient could be checked for it to pass."""
        return self.pair.estimate is not None and self.pair.estimate.inconclusive

    @property
    def passed(self) -> bool:
        tested = not (self.all_ignored or self.is_inconclusive)
        return tested and self.summary.violations <= self.allowed

    @property
    def allowed(self) -> int:
        """How many elements may violate."""
        etol = self.settings.etol
        if not etol or not self.judged:
            return 0
        near = round(etol * self.judged)
        return near if near / self.judged <= etol else near - 1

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
        ranking = Ranking(count)
        for candidates in self.map(ranking.candidates):
            ranking.add(candidates)
        return ranking.positions()

    def next_violation(self, position: int, step: int) -> int | None:
        """Return the first violation after a position, or for a negative step before it.

        The search wraps around the array.
        """
        runs = list(blocks(self.pair.shape))[::step]
        here = max((start, k) for k, (start, _) in enumerate(runs) if start <= max(position, 0))[1]
        for visit, (start, selection) in enumerate(runs[here:] + runs[: here + 1]):
            found = start + np.flatnonzero(self.select(selection).violates)[::step]
            if not visit:
                found = found[(found - position) * step > 0]
            if len(found):
                return int(found[0])
        return None

    def count(self, marks: int) -> int:
        """Count the elements of one class; with ``Mark.VIOLATION`` added, those that violate."""
        return self.counts[marks]

    @lazy
    def counts(self) -> Counter[int]:
        return sum(self.map(lambda _, block: block.counts), Counter[int]())
