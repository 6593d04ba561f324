"""Finding the worst elements: by highest ratio, then largest error, then lowest index."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.engine.evaluated import EvaluatedBlock
from nbdiff.engine.prefilter import lowest_approximate_error, lowest_approximate_ratio

# Before a cutoff is known every element is a candidate, so they go in parts, to bound memory.
_AT_A_TIME = 2**16
_GROUP = 256
_SURPLUS = 1.3  # choosing the best at every merge would take longer than finding them


class Candidates(NamedTuple):
    ratio: Array
    error: Array
    position: Array

    def best(self, count: int) -> Candidates:
        """Keep the ``count`` worst."""
        places, chosen = np.arange(len(self.ratio)), []
        for measure in (self.ratio, self.error, -self.position):
            if len(places) <= count:
                break
            values = measure[places]
            cutoff = np.partition(values, -count)[-count]
            chosen.append(places[values > cutoff])
            count, places = count - len(chosen[-1]), places[values == cutoff]
        kept = np.concatenate([*chosen, places])
        return Candidates(*(column[kept] for column in self))

    def in_order(self, count: int) -> Array:
        """Return the flat positions of the ``count`` worst, worst first."""
        ratio, error, position = self.best(count)
        order = np.argsort(-ratio)
        is_tied = np.r_[False, ratio[order[1:]] == ratio[order[:-1]], False]
        places = np.flatnonzero(is_tied[1:] | is_tied[:-1])[: len(order)]
        tied = order[places]  # only these need the slow sort by three keys
        order[places] = tied[np.lexsort((position[tied], -error[tied], -ratio[tied]))]
        return np.asarray(position[order])


NO_CANDIDATES = Candidates(np.empty(0), np.empty(0), np.empty(0, np.int64))


class Ranking:
    """Finds candidates and merges them, on any thread. It skips what cannot be among the worst."""

    def __init__(self, count: int) -> None:
        self._count = count
        # The ratio, error and negated position to beat. An ignored element's error is -1.
        self._cutoff = (0.0, -1.0, 0) if count else (np.inf, np.inf, 1)

    def expect(self, known: EvaluatedBlock) -> None:
        """Skip whatever ranks below all of these elements, of which there must be ``count``."""
        self._raise_cutoff(
            Candidates(known.ratio, known.ranking_error, known.positions(np.arange(known.size)))
        )

    def expect_like(self, ratios: Array, size: int) -> None:
        """Skip whatever a random sample of the ``size`` ratios shows to be far from the worst.

        Once in a billion times it skips too much. Then fewer are found, but still the worst.
        """
        usual = self._count * len(ratios) / size
        if (rank := math.ceil(usual + 6 * math.sqrt(usual) + 20)) < len(ratios):
            least = lowest_approximate_ratio(float(np.partition(ratios, -rank)[-rank]))
            self._cutoff = max(self._cutoff, (least, -1.0, 0))

    def candidates(self, block: EvaluatedBlock) -> Candidates:
        ratio, error, negated_position = self._cutoff
        if (
            error >= 0 and block.extent.start <= -negated_position
        ):  # a tie would win, by its lower index
            error = float(np.nextafter(error, -1))
        least = lowest_approximate_ratio(ratio)
        if block.ratio_bound < least:
            return NO_CANDIDATES
        if error < 0 and not ratio and block.size > 2 * self._count > 0:
            # Nothing is known yet. As many elements as groups are at least the groups' highest.
            peaks = block.approximate_ratio
            if block.size > _GROUP * self._count:
                peaks = np.maximum.reduceat(peaks, np.arange(0, block.size, _GROUP))
            nth = float(np.partition(peaks, -self._count)[-self._count])
            least = max(least, lowest_approximate_ratio(lowest_approximate_ratio(nth)))
        if ratio == 0 <= error:
            is_candidate = block.approximate_error > 0
        else:
            is_candidate = block.approximate_ratio >= least
            if ratio == np.inf:
                is_candidate &= block.approximate_error >= lowest_approximate_error(error)
        if not len(at := np.flatnonzero(is_candidate)):
            return NO_CANDIDATES
        best = NO_CANDIDATES
        for part in block.part(at).parts(_AT_A_TIME):
            worse = (part.ratio > ratio) | ((part.ratio == ratio) & (part.ranking_error > error))
            kept = np.flatnonzero(worse)
            found = Candidates(part.ratio[kept], part.ranking_error[kept], part.positions(kept))
            best = self.merge(best, found)
        return best

    def merge(self, first: Candidates, second: Candidates) -> Candidates:
        if not len(second.ratio):
            return first
        joined = Candidates(*map(np.concatenate, zip(first, second, strict=True)))
        if len(joined.ratio) >= _SURPLUS * self._count:
            self._raise_cutoff(joined := joined.best(self._count))
        return joined

    def _raise_cutoff(self, enough: Candidates) -> None:
        lowest = enough.ratio == enough.ratio.min()
        lowest &= enough.error == enough.error[lowest].min()
        at = np.flatnonzero(lowest)[0]
        cutoff = (
            float(enough.ratio[at]),
            float(enough.error[at]),
            -int(enough.position[lowest].max()),
        )
        self._cutoff = max(self._cutoff, cutoff)
