"""Passes over a pair. Each runs a function on every block, and merges the results."""

from __future__ import annotations

import math
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any, Generic, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike

from nbdiff.core.arithmetic import Array
from nbdiff.core.indexing import Index, Shape, index_of
from nbdiff.core.lazy import lazy
from nbdiff.core.pair import Pair
from nbdiff.core.settings import Settings
from nbdiff.engine import cluster, walk
from nbdiff.engine.blocks import Box, ends, lengths, lie_alike, whole
from nbdiff.engine.evaluated import EvaluatedBlock
from nbdiff.engine.prefilter import is_narrow
from nbdiff.engine.ranking import NO_CANDIDATES, Ranking
from nbdiff.engine.sample import ENOUGH_FOR_QUANTILES
from nbdiff.engine.selection import Block, Selected
from nbdiff.engine.summarizer import Summarizer
from nbdiff.engine.summary import Summary
from nbdiff.engine.watch import Watch
from nbdiff.engine.whole import whole_of

T = TypeVar("T")
_CLASSES = ("near_zero", "boundary")  # those that need a fact of the whole array
# The summary takes _VIEWED blocks at a time where they are views of the arrays. Where they must be
# copied, it takes _COPIED blocks of one-byte values, and in proportion fewer of wider ones.
_VIEWED, _COPIED = 16, 8
# Other passes make many NumPy calls on each block, and threads queue for the GIL after each one. So
# two threads on wide blocks are quicker than four on usual ones. They take twice the memory, so
# they are not for chunked files, whose reading needs the room.
WIDE = 4
_THREADS_IF_WIDE = 2


class Tally(NamedTuple, Generic[T]):
    """How a pass answers one question. The fields are the arguments of ``Scan.fold``."""

    work: Callable[[EvaluatedBlock], T]
    merge: Callable[[T, T], T]
    empty: T
    reads_classes: bool = True


Question = Callable[["Scan"], Tally[T]]


@dataclass(frozen=True, eq=False)
class Scan:
    """A pair with its settings. It runs the passes, and keeps the summary and the counts."""

    pair: Pair
    settings: Settings
    watch: Watch = field(default_factory=Watch)  # shared by the scans of the same arrays

    def with_tolerance(self, **limits: Any) -> Scan:
        """Return the same pair under another ``rtol``, ``atol`` or ``ulp``."""
        tolerance = replace(self.settings.tolerance, **limits)
        return Scan(self.pair, replace(self.settings, tolerance=tolerance), self.watch)

    @property
    def preparing_options(self) -> dict[str, Any]:
        """Those of ``up_to``, ``axis``, ``period`` and ``within`` that are in force."""
        within = {} if self.settings.within is None else {"within": self.settings.within}
        return {**self.pair.preparation.options, **within}

    def select(self, selected: Selected | None = None) -> EvaluatedBlock:
        """Evaluate these elements; by default, all of them at once."""
        shape = self.pair.shape
        return EvaluatedBlock(self.pair, self.settings, selected or Block(shape, whole(shape)))

    def gather(self, positions: Array) -> EvaluatedBlock:
        """Evaluate the elements at these positions."""
        return self.select(whole_of(self.pair).sample.at(positions))

    def patch(self) -> EvaluatedBlock:
        """Evaluate one small box. Unlike a sample, it lies in few chunks."""
        return self.select(whole_of(self.pair).sample.patch)

    def sample(self, pick: Callable[[EvaluatedBlock], Array], *, roughly: bool = False) -> Array:
        """Join what ``pick`` finds in a small pair, or in a fixed sample of a large one.

        ``roughly`` is for a scale, to which some thousand values are as good as all.
        """
        if roughly and self._few and len(found := pick(self._few)) >= ENOUGH_FOR_QUANTILES:
            return found.copy()
        return whole_of(self.pair).sample.collect(
            lambda selected: pick(self.select(selected)),
            lambda stride: self.map(lambda block: pick(block)[::stride]),
        )

    @lazy
    def _few(self) -> EvaluatedBlock | None:
        few = whole_of(self.pair).sample.few
        return None if few is None else self.select(few)

    def fold(
        self, work: Callable[[EvaluatedBlock], T], merge: Callable[[T, T], T], empty: T, **how: Any
    ) -> T:
        """Merge what ``work`` finds in each block. ``how`` is as for ``_walk``.

        The questions that wait for a pass are answered in this one.
        """
        questions = [x for x in dict.fromkeys(self._waiting) if x not in self._answers]
        self._waiting.clear()
        if not questions:
            return reduce(merge, self._walk(work, merge, **how), empty)
        own = Tally(work, merge, empty, how.pop("reads_classes", True))
        if "wanted" in how:  # the others need every block
            own = own._replace(work=partial(_if_wanted, how.pop("wanted"), own))
        joint = _together([own, *(question(self) for question in questions)])
        found = reduce(
            joint.merge,
            self._walk(joint.work, joint.merge, reads_classes=joint.reads_classes, **how),
            joint.empty,
        )
        self._answers.update(zip(questions, found[1:], strict=True))
        return cast("T", found[0])

    def ask(self, *questions: Question[Any]) -> None:
        """Have the next pass answer these as well, since each pass must read the arrays anew."""
        self._waiting.extend(questions)

    def answer(self, question: Question[T], *, keep: bool = True) -> T:
        """Return the answer, from a pass of its own unless one has already found it."""
        self.watch.require_unchanged()
        # Another thread's pass may take the question, and not be done yet.
        while (found := self._answers.get(question)) is None:
            self.ask(question)
            self.fold(lambda _: 0, max, 0, reads_classes=False)
        if not keep:
            self._answers.pop(question, None)
        return cast("T", found)

    @lazy
    def _waiting(self) -> list[Question[Any]]:
        return []

    @lazy
    def _answers(self) -> dict[Question[Any], Any]:
        return {}

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Meanwhile, the passes over a pair of one block share its measurements."""
        if self.pair.shape and 0 < self.pair.size <= walk.BLOCK_SIZE and not self.is_recomputed:
            self._held.append(self.select())
        try:
            yield
        finally:
            self._held.clear()

    @lazy
    def _held(self) -> list[EvaluatedBlock]:
        return []

    def map(self, work: Callable[[EvaluatedBlock], T], **how: Any) -> Iterator[T]:
        """Yield what ``work`` finds in each block, in no set order."""
        for found in self._walk(lambda block: [work(block)], operator.add, **how):
            yield from found

    def _walk(
        self,
        work: Callable[[EvaluatedBlock], T],
        merge: Callable[[T, T], T],
        *,
        reads_classes: bool = True,
        reads_inputs: bool = False,
        **job: Any,
    ) -> Iterator[T]:
        self.watch.require_unchanged()
        if self._held:
            with np.errstate(all="ignore"):
                block = self._held[0]
                return iter([work(block)] if job.get("wanted", bool)(block.extent.box) else [])
        pair, settings, arrays = self.pair, self.settings, self.pair.arrays
        reads_inputs = reads_inputs and pair.inputs is not None
        arrays = [*arrays, pair.inputs] if reads_inputs else arrays
        in_memory = all(isinstance(array, np.ndarray) for array in arrays)
        if pair.size > walk.BLOCK_SIZE or not in_memory:
            # Find the facts of the whole array once, before the threads start.
            needed = _CLASSES if reads_classes else settings.ignore
            _ = (
                "near_zero" in needed and self.near_zero,
                "boundary" in needed and pair.before_rounding,
            )
        if not in_memory:  # or each task would carry the arrays
            pair = pair.with_arrays([()] * len(arrays), whole_of(pair).known())

        def on_block(stand_ins: Sequence[Any], block: Block) -> T:
            own = pair if in_memory else pair.with_arrays(stand_ins, pair.whole)
            if reads_inputs and not in_memory:
                own = replace(own, inputs=stand_ins[-1])
            return work(EvaluatedBlock(own, settings, block))

        if "width" not in job and in_memory and is_narrow(pair):
            job |= {"width": WIDE, "threads": _THREADS_IF_WIDE}
        return walk.walk(arrays, walk.Job(on_block, merge, **job))

    def collect(self, measure: Callable[[EvaluatedBlock], Array], dtype: DTypeLike) -> Array:
        """Return one measurement of every element, in the pair's shape."""
        self.look_for_changes()
        parts = self.map(lambda block: (block.extent.box, measure(block)))
        return assembled(self.pair.shape, parts, dtype)

    @lazy
    def summary(self) -> Summary:
        arrays = self.pair.arrays
        copied = arrays[2:] if lie_alike(arrays[:2]) else arrays  # a mask is often broadcast
        width = (
            _VIEWED if lie_alike(arrays) else math.ceil(_COPIED / max(x.itemsize for x in copied))
        )
        how = {"reads_classes": False, "in_any_order": True, "width": width}
        found = self.fold(Summarizer(), Summary.merge, Summary(), **how)
        self.watch.start(self.pair, self.settings, found.worst)
        return found

    def look_for_changes(self) -> None:
        """Take the summary again, to see a change that the watch's few probes would miss."""
        watch = self.watch
        if (
            watch.watches_memory
            and not watch.sees_a_change()
            and self.with_tolerance().summary != self.summary
        ):
            watch.report_change()

    @property
    def is_recomputed(self) -> bool:
        """Whether each pass computes the arrays again, as Dask does."""
        return any(map(cluster.is_dask, self.pair.arrays))

    @property
    def judged(self) -> int:
        return self.pair.size - self.summary.ignored

    @property
    def all_ignored(self) -> bool:
        return self.judged == 0 < self.pair.size

    @property
    def is_inconclusive(self) -> bool:
        """Too few elements of a gradient or a function could be checked for it to pass."""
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
        return self.fold(ranking.candidates, ranking.merge, NO_CANDIDATES).in_order(count)

    def next_violation(self, position: int, direction: int) -> int | None:
        """Return the first violation after a position, or for a negative direction before it.

        The search wraps around the array.
        """
        size, shape = self.pair.size, self.pair.shape

        def distance(positions: Any) -> Any:
            return ((positions - position) * direction - 1) % size

        def nearest(block: EvaluatedBlock) -> int:
            return int(distance(block.positions(np.flatnonzero(block.violates))).min(initial=size))

        def is_near(box: Box) -> bool:
            first, last = ends(box, shape)
            return first <= position <= last or min(distance(first), distance(last)) < reach

        for reach in (walk.BLOCK_SIZE, 32 * walk.BLOCK_SIZE, size):  # most often it is close by
            if (found := self.fold(nearest, min, size, wanted=is_near)) < min(reach, size):
                return (position + (found + 1) * direction) % size
        return None

    def count(self, marks: int) -> int:
        """Count the elements of one class; with ``Mark.VIOLATION`` added, those that violate."""
        return self.counts[marks]

    @lazy
    def counts(self) -> Counter[int]:
        return self.answer(class_counts)


def class_counts(_scan: Scan) -> Tally[Counter[int]]:
    """The question behind ``Scan.counts``."""
    return Tally(lambda block: block.counts, operator.add, Counter[int]())


def _if_wanted(wanted: Callable[[Box], bool], tally: Tally[T], block: EvaluatedBlock) -> T:
    return tally.work(block) if wanted(block.extent.box) else tally.empty


def _together(tallies: Sequence[Tally[Any]]) -> Tally[list[Any]]:
    return Tally(
        lambda block: [x.work(block) for x in tallies],
        lambda *found: [x.merge(*both) for x, *both in zip(tallies, *found, strict=True)],
        [x.empty for x in tallies],
        any(x.reads_classes for x in tallies),
    )


def assembled(shape: Shape, parts: Iterable[tuple[Box, Array]], dtype: DTypeLike) -> Array:
    result = np.empty(shape, dtype)
    for box, values in parts:
        result[box] = values.reshape(lengths(box))
    return result
