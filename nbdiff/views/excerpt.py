"""Selects what the browser gets of an array too large for it.

Such an excerpt has exact counts over the whole array, and the worst element of each cell on show.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from nbdiff.core.arithmetic import Array, distinct
from nbdiff.core.settings import Settings
from nbdiff.engine import walk
from nbdiff.engine.blocks import Box, ends
from nbdiff.engine.cluster import is_dask
from nbdiff.engine.evaluated import EvaluatedBlock
from nbdiff.engine.highlights import Mark
from nbdiff.engine.prefilter import is_narrow
from nbdiff.engine.ranking import NO_CANDIDATES, Candidates, Ranking
from nbdiff.engine.scan import WIDE, Scan
from nbdiff.views import controls, scene
from nbdiff.views.data.view import DataView
from nbdiff.views.metrics import Metric
from nbdiff.views.panels.data import Data
from nbdiff.views.plane import Grid
from nbdiff.views.pooling import Patch, Pool

_REMEMBERED_BYTES = 2**24  # for each class; at one bit each, 134 million elements
# For each class by name: the threshold used, and the packed mask of its members in each block.
_Classes = dict[str, tuple[object, dict[tuple[int, int], Array]]]


class _Found(NamedTuple):
    counts: Counter[int]
    worst: Candidates
    patches: list[Patch | None]


@dataclass
class Excerpt:
    """Exact counts over a whole pair, and the choice of elements to send with them."""

    scan: Scan
    counts: Counter[int]
    pools: Sequence[tuple[Pool, Patch]]
    wanted: list[Array]  # positions to send in addition to the worst of each cell
    data_views: list[dict[str, Any]] = field(default_factory=list)  # those that it can draw whole

    def add_data_view(self, panel: Data, view: DataView, shrink: int = 1) -> None:
        """Add the elements that the Data tab draws, in ``shrink`` times fewer cells."""
        most = view.fewer_cells(shrink)
        # The worst elements come first. If they are all that violate, there is none to look for.
        has_violations = self.counts[Mark.VIOLATION] <= len(self.wanted[0])
        self.wanted.append(panel.elements(self.scan, view, most, violations=not has_violations))
        self.data_views.append({"view": asdict(view), "most": most})

    @property
    def positions(self) -> Array:
        shown = (pool.positions(patch.keys).ravel() for pool, patch in self.pools)
        joined = distinct(*self.wanted, *shown)
        return np.asarray(joined[joined >= 0])  # an empty cell has -1

    def message(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Return what travels as JSON, and the columns."""
        positions = self.positions
        columns = scene.columns_of(self.scan.gather(positions))
        columns["positions"] = positions.astype("<u4" if self.scan.pair.size <= 2**32 else "<f8")
        columns |= {f"shared{k}": patch.shared.ravel() for k, (_, patch) in enumerate(self.pools)}
        described = {
            "settings": controls.values(self.scan),
            "counts": {str(marks): count for marks, count in self.counts.items()},
            "layouts": [asdict(pool.grid) for pool, _ in self.pools],
            "dataViews": self.data_views,
        }
        return described, columns


class ViewportSampler:
    """Makes excerpts of one pair, and keeps whatever a moving slider does not change."""

    def __init__(self, worst: int, *, is_single_use: bool = False) -> None:
        self._worst_count, self._is_single_use = worst, is_single_use
        self._settings: Settings | None = None
        self._counts, self._worst = Counter[int](), np.empty(0, np.int64)
        self._classes: _Classes = {}

    def sample(self, scan: Scan, pictures: Sequence[tuple[Grid, Metric]]) -> Excerpt:
        """Count, rank and pool in one pass. Under the last settings, read only what is shown."""
        # The marks that a cell's violations share are the same by every metric, so find them once.
        marking = {grid: k for k, (grid, _) in enumerate(pictures)}
        pools = [
            Pool(grid, metric, scan.pair.size, has_marks=marking[grid] == k)
            for k, (grid, metric) in enumerate(pictures)
        ]
        recount = scan.settings != self._settings
        ranking = Ranking(self._worst_count)
        if recount and len(self._worst) == self._worst_count:
            ranking.expect(scan.gather(self._worst))
        elif recount and self._is_single_use and scan.pair.size > scene.BROWSER_LIMIT:
            ranking.expect_like(scan.sample(lambda block: block.approximate_ratio), scan.pair.size)
        width = scan.settings.boundary
        thresholds = {"near_zero": scan.near_zero, "boundary": width, "near_tie": width}
        for name, threshold in thresholds.items():
            if self._classes.get(name, (None,))[0] != threshold:
                self._classes[name] = threshold, {}

        # Masks are not worth keeping for one use, and those of a Dask worker would not come back.
        skips_cache = self._is_single_use or any(map(is_dask, scan.pair.arrays))
        classes = {} if skips_cache else self._classes

        def work(block: EvaluatedBlock) -> _Found:
            block = _with_known_classes(classes, block)
            patches = [pool.patch(block) for pool in pools]
            if not recount:
                return _Found(Counter(), NO_CANDIDATES, patches)
            return _Found(block.counts, ranking.candidates(block), patches)

        def merge(first: _Found, second: _Found) -> _Found:
            return _Found(
                first.counts + second.counts,
                ranking.merge(first.worst, second.worst),
                list(map(Pool.merge, pools, first.patches, second.patches)),
            )

        def is_wanted(box: Box) -> bool:
            return recount or any(pool.shows(box) for pool in pools)

        nothing = _Found(Counter(), NO_CANDIDATES, [None] * len(pools))
        is_light = len(pools) == 1 and pictures[0][1].pools_by_ratio and is_narrow(scan.pair)
        # The prefilter alone takes so little memory that even a chunked file can have wide blocks.
        how = {"width": WIDE} if is_light else {}
        found = scan.fold(work, merge, nothing, wanted=is_wanted, **how)
        if recount:
            self._settings, self._counts = scan.settings, found.counts
            self._worst = found.worst.in_order(self._worst_count)
        patches = list(map(Pool.whole, pools, found.patches))
        pooled = [
            (pool, patch._replace(shared=patches[marking[pool.grid]].shared))
            for pool, patch in zip(pools, patches, strict=True)
        ]
        return Excerpt(scan, self._counts, pooled, [self._worst])


def _with_known_classes(classes: _Classes, block: EvaluatedBlock) -> EvaluatedBlock:
    """Reuse the block's masks from an earlier pass, since they cost more than the tolerance."""
    if not classes:
        return block
    key = ends(block.extent.box, block.pair.shape)
    unknown: dict[str, list[Array]] = {k: [] for k, (_, x) in classes.items() if key not in x}
    for part in block.parts(walk.BLOCK_SIZE) if unknown else ():  # for less memory
        for name, found in unknown.items():
            found.append(getattr(part.classes, name))
    known = {}
    for name, (_, by_block) in classes.items():
        if name in unknown:
            flags = np.concatenate(unknown[name])
            packed = np.packbits(flags if flags.any() else flags[:0])
            if len(by_block) * len(packed) < _REMEMBERED_BYTES:
                by_block[key] = packed
        else:
            packed = by_block[key]
        known[name] = np.unpackbits(packed, count=block.size).view(bool) if len(packed) else None
    return EvaluatedBlock(block.pair, block.settings, block.selected, known)
