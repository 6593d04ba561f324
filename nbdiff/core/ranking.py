"""Finding the worst elements: by highest ratio, then largest error, then lowest index."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.core.rule import FEW, Judged
from nbdiff.core.screen import SLACK

_FLOAT32_RANGE, _UNDERFLOW = 2.0**127, 2.0**-126  # beyond these, a rough ratio says nothing


class _Candidates(NamedTuple):
    ratio: Array
    error: Array
    position: Array

    def best(self, count: int) -> _Candidates:
        """Keep the ``count`` worst, in their order. Equals must come by rising position."""
        places, chosen = np.arange(len(self.ratio)), []
        for measure in (self.ratio, self.error):
            if len(places) <= count:
                break
            values = measure[places]
            bar = np.partition(values, -count)[-count]
            chosen.append(places[values > bar])
            count, places = count - len(chosen[-1]), places[values == bar]
        kept = np.sort(np.concatenate([*chosen, places[:count]]))
        return _Candidates(*(column[kept] for column in self))


class Ranking:
    """The worst elements so far. Any thread may find candidates; they are added in order."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._held = _Candidates(np.empty(0), np.empty(0), np.empty(0, np.int64))
        # The ratio and error to beat. An ignored element's are 0 and -1.
        self._bar = (0.0, -1.0) if count else (np.inf, np.inf)

    def expect(self, known: Judged) -> None:
        """Skip whatever ranks below all of these elements, of which there must be enough."""
        ratio, error = _lowest(known.ratio, known.ranking_error)
        self._bar = max(self._bar, (ratio, float(np.nextafter(error, -1))))

    def candidates(self, start: int, block: Judged) -> _Candidates | None:
        ratio, error = self._bar
        least = min(ratio, _FLOAT32_RANGE) * (1 - SLACK) - _UNDERFLOW
        if block.ratio_bound < least:
            return None
        if ratio == 0 <= error:
            hopeful = block.rough_error > 0
        else:
            hopeful = block.rough_ratio >= least
            if ratio == np.inf:
                hopeful &= block.rough_error >= min(error, _FLOAT32_RANGE) * (1 - SLACK)
        at = np.flatnonzero(hopeful)
        if not len(at):
            return None
        part = block.part(at) if len(at) <= FEW * len(hopeful) else block
        worse = (part.ratio > ratio) | ((part.ratio == ratio) & (part.ranking_error > error))
        kept = np.flatnonzero(worse)
        position = start + (kept if part is block else at[kept])
        return _Candidates(part.ratio[kept], part.ranking_error[kept], position).best(self._count)

    def add(self, found: _Candidates | None) -> None:
        if found is None or not len(found.ratio):
            return
        joined = _Candidates(*map(np.concatenate, zip(self._held, found, strict=True)))
        ratio, error, _ = self._held = joined.best(self._count)
        if len(ratio) == self._count:
            self._bar = max(self._bar, _lowest(ratio, error))

    def positions(self) -> Array:
        """Return the flat positions, worst first."""
        ratio, error, position = self._held
        return np.asarray(position[np.lexsort((-error, -ratio))])


def _lowest(ratio: Array, error: Array) -> tuple[float, float]:
    return float(ratio.min()), float(error[ratio == ratio.min()].min())
