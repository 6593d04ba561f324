"""What the browser gets of an array too large for it: exact counts, and the elements on show."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.core.ranking import Ranking
from nbdiff.core.rule import Judged
from nbdiff.core.scan import Scan
from nbdiff.core.settings import Settings
from nbdiff.views import controls, scene
from nbdiff.views.metrics import Metric
from nbdiff.views.plane import Grid
from nbdiff.views.pooling import Pool

_REMEMBERED_BYTES = 2**26  # of classes, at one bit each: some 200 million elements


@dataclass
class Excerpt:
    scan: Scan
    counts: Counter[int]
    pools: Sequence[Pool]
    wanted: list[Array]  # positions, beside the worst of each cell

    @property
    def positions(self) -> Array:
        joined = np.concatenate([*self.wanted, *(pool.position.ravel() for pool in self.pools)])
        joined.sort()
        return joined[np.diff(joined, prepend=-1) > 0]  # drops repeats, and the -1 of empty cells

    def message(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Return what travels as JSON, and the columns."""
        positions = self.positions
        columns = scene.columns_of(self.scan.gather(positions))
        columns["positions"] = positions.astype("<u4" if self.scan.pair.size <= 2**32 else "<f8")
        columns |= {f"shared{k}": pool.shared.ravel() for k, pool in enumerate(self.pools)}
        described = {
            "settings": controls.values(self.scan),
            "counts": {str(marks): count for marks, count in self.counts.items()},
            "layouts": [asdict(pool.grid) for pool in self.pools],
        }
        return described, columns


class Surveyor:
    """Makes excerpts of one pair, and keeps whatever a moving slider does not change."""

    def __init__(self, worst: int) -> None:
        self._worst_count = worst
        self._settings: Settings | None = None
        self._counts, self._worst = Counter[int](), np.empty(0, np.int64)
        self._classes: dict[str, tuple[object, dict[int, Array]]] = {}

    def survey(self, scan: Scan, pictures: Sequence[tuple[Grid, Metric]]) -> Excerpt:
        """Count, rank and pool in one pass. Under the last settings, read only what is shown."""
        pools = [Pool(grid, metric, scan.pair.size) for grid, metric in pictures]
        recount = scan.settings != self._settings
        ranking = Ranking(self._worst_count)
        if recount and len(self._worst) == self._worst_count:
            ranking.expect(scan.gather(self._worst))
        width = scan.settings.boundary
        thresholds = {"near_zero": scan.near_zero, "boundary": width, "near_tie": width}
        for name, threshold in thresholds.items():
            if self._classes.get(name, (None,))[0] != threshold:
                self._classes[name] = threshold, {}

        def work(start: int, block: Judged) -> tuple[Counter[int], Any] | None:
            showing = [pool for pool in pools if pool.shows(block)]
            if recount or showing:
                self._recall_classes(start, block)
            for pool in showing:
                pool.add(start, block)
            return (block.counts, ranking.candidates(start, block)) if recount else None

        counts = Counter[int]()
        for found, candidates in filter(None, scan.map(work, wide=True)):
            counts.update(found)
            ranking.add(candidates)
        if recount:
            self._settings, self._counts, self._worst = scan.settings, counts, ranking.positions()
        return Excerpt(scan, self._counts, pools, [self._worst])

    def _recall_classes(self, start: int, block: Judged) -> None:
        """Finding the classes takes longer than judging the tolerance, above all with ties."""
        length = len(block.nowhere)
        for name, (_, by_block) in self._classes.items():
            if (packed := by_block.get(start)) is not None:
                flags = np.unpackbits(packed, count=length).view(bool) if len(packed) else None
                setattr(block, name, block.nowhere if flags is None else flags)
            elif len(self._classes) * start < 8 * _REMEMBERED_BYTES:
                flags = getattr(block, name)
                by_block[start] = np.packbits(flags if flags.any() else flags[:0])
