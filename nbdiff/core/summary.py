"""The figures of a comparison, which merge from those of its blocks."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from nbdiff.core import walk
from nbdiff.core.arithmetic import Array, all_finite, count
from nbdiff.core.rule import FEW, Judged
from nbdiff.core.screen import lowest_rough_ratio
from nbdiff.core.settings import Tolerance

_PROBE = 256  # elements that show whether most are equal
# Blocks at a time, so that four threads together stay under 32 MiB.
_SCREENED, _BY_RULE, _WITH_ROUNDING = 2, 1 / 2, 1 / 4
_NOTHING = Tolerance(0, 0, None)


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
    def of(cls, block: Judged) -> Summary:
        """By the rule itself, for every element."""
        ratio, error = block.ratio, block.ranking_error
        highest = float(ratio.max())
        tied = np.flatnonzero(ratio == highest)
        largest = float((errors := error[tied]).max())
        first = int(block.flat(tied[errors == largest]).min())
        is_usual = block.all_finite
        return cls(
            violations=count(ratio > 1) if highest > 1 else 0,
            ignored=count(block.ignored) if block.any_ignored else 0,
            masked=0 if is_usual else count(block.masked),
            nan=0 if is_usual else count(block.nan),
            infinite=0 if is_usual else count(block.infinite),
            max_abs_error=float((error if is_usual else error[block.finite]).max(initial=0)),
            worst=Rank(highest, largest, -first),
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


class Summarizer:
    """Puts through the rule only the elements that can matter. Any thread may call it."""

    def __init__(self) -> None:
        # Those of some element. A race may lower them, which costs only time.
        self._ratio = self._error = 0.0

    def __call__(self, block: Judged) -> Summary:
        if block.size > _PROBE and block.is_plain and (few := _few_that_differ(block)) is not None:
            if not len(few):
                return Summary(worst=Rank(0.0, 0.0, -block.extent.start))
            return _by_rule(block.part(np.append(few, 0)))  # for if the zeros are signed
        return reduce(Summary.merge, map(self._screened, _parts(block, _SCREENED)))

    def _screened(self, block: Judged) -> Summary:
        if (deciding := self._deciding(block)) is None:
            return _by_rule(block)
        violations = count(block.violates) if block.ratio_bound > 1 else 0
        if not len(deciding):
            return Summary(violations)
        found = Summary.of(block.part(deciding))
        self._ratio = max(self._ratio, found.worst.ratio)
        self._error = max(self._error, found.max_abs_error)
        return replace(found, violations=violations)

    def _deciding(self, block: Judged) -> Array | None:
        """The places that may hold the worst element or the largest error, if they are few."""
        if block.size <= _PROBE or not block.is_plain or not block.is_screened:
            return None
        ratio, error, places = block.ratio_bound, block.rough_error, [np.empty(0, np.intp)]
        # Where nothing is allowed, the largest error is the worst.
        if block.settings.tolerance != _NOTHING and ratio >= lowest_rough_ratio(self._ratio):
            places.append(np.flatnonzero(block.rough_ratio >= lowest_rough_ratio(ratio)))
        # Rounding keeps the order, so the largest error is among those that round to the largest.
        if (largest := error.max()) >= np.float32(self._error):
            tied = np.flatnonzero(error == largest)
            is_exact = block.pair.is_integers
            places.append(tied[[block.flat(tied).argmin()]] if is_exact else tied)
        found = np.concatenate(places)
        return found if len(found) <= FEW * block.size else None


def _few_that_differ(block: Judged) -> Array | None:
    """The places whose bits differ, if they are few and all the others are finite."""
    actual, expected = block.stored
    dtype = actual.dtype
    if dtype != expected.dtype or not dtype.isnative or dtype.itemsize > 8:
        return None
    left, right = (side.view(f"u{dtype.itemsize}") for side in (actual, expected))
    if (probed := count(left[:_PROBE] != right[:_PROBE])) > FEW * _PROBE:
        return None
    if not probed and _same_bytes(left, right):
        return np.empty(0, np.intp) if all_finite(expected) else None
    differ = left != right
    return (
        np.flatnonzero(differ)
        if count(differ) <= FEW * block.size and all_finite(expected)
        else None
    )


def _same_bytes(left: Array, right: Array) -> bool:
    if left.flags.c_contiguous and right.flags.c_contiguous and not left.nbytes % 8:
        left, right = left.view(np.uint64), right.view(np.uint64)
    return not (left != right).any()


def _by_rule(block: Judged) -> Summary:
    return reduce(Summary.merge, map(Summary.of, _parts(block, _BY_RULE)))


def _parts(block: Judged, blocks: float) -> Iterator[Judged]:
    """Rounding values to a grid that is not their own takes a dozen temporaries."""
    settings = block.settings
    rounds = settings.tolerance.ulp is not None and not block.pair.counts_steps_quickly
    if rounds or "boundary" in settings.ignore:
        blocks = _WITH_ROUNDING
    return block.parts(math.ceil(blocks * walk.BLOCK_SIZE))
