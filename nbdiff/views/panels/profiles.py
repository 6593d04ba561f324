"""Profiles: the error along each axis, where one bad row, head or tile stands out."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from nbdiff.analysis import distributions
from nbdiff.analysis.distributions import Profile
from nbdiff.core.arithmetic import Array
from nbdiff.core.lazy import lazy
from nbdiff.engine.scan import Scan, Tally
from nbdiff.views import text
from nbdiff.views.axes import title as axis_title
from nbdiff.views.drawing.charts import FULL_WIDTH, GAP, WARM
from nbdiff.views.drawing.sheet import (
    INK,
    MUTED,
    PLOT,
    SIZE,
    add_axes,
    label_ticks,
    write,
)
from nbdiff.views.panels.base import CountingPanel, FigureView

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_BARS = 128
_MOST_DRAWN = 8  # axes that fit in a figure


class Profiles(CountingPanel):
    """For each axis longer than 1, the mean and the largest error of its slices."""

    title = "Profiles"

    @lazy
    def slices_per_bar(self) -> dict[int, int]:
        """How many slices make one bar, by axis."""
        lengths = enumerate(self.pair.shape)
        return {axis: math.ceil(n / _MOST_BARS) for axis, n in lengths if n > 1}

    def describe(self) -> dict[str, Any]:
        return {"slicesPerBar": list(self.slices_per_bar.items())}

    def tally(self, scan: Scan) -> Tally[list[Any]]:
        return distributions.profile_totals(self.pair.shape, self.slices_per_bar)

    def counts(self, scan: Scan) -> list[Profile]:
        return list(map(Profile.from_totals, super().counts(scan)))

    def counts_as_json(
        self, scan: Scan, write: Callable[[Array], Any] = np.ndarray.tolist
    ) -> list[Any]:
        return [{key: write(row) for key, row in x._asdict().items()} for x in self.counts(scan)]

    def draw(self, figure: Figure, view: FigureView) -> None:
        from matplotlib.ticker import MaxNLocator

        scan, shape = self.scan, self.pair.shape
        found = list(zip(self.slices_per_bar.items(), self.counts(scan), strict=True))
        shown = found[-_MOST_DRAWN:]
        columns = 1 + (len(shown) > 3)
        width = (FULL_WIDTH + GAP) / columns - GAP
        height = 400 / max(math.ceil(len(shown) / columns), 1)
        for k, ((axis, run), profile) in enumerate(shown):
            row, column = divmod(k, columns)
            axes = add_axes(
                figure, PLOT[0] + column * (width + GAP), 105 + row * height, width, height - 46
            )
            starts = np.arange(0, shape[axis], run) - 0.5
            colours = np.where(profile.violations, WARM, MUTED)
            # Each gets its own row and scale. On that of the largest, the means would look flat.
            lanes = {"mean": profile.mean, "largest": profile.largest}
            for lane, (gid, values) in enumerate(lanes.items()):
                heights = np.maximum(values / (values.max() or 1), 0.06 * (profile.violations > 0))
                style: dict[str, Any] = {"color": colours, "alpha": 1 - lane / 2, "gid": gid}
                axes.bar(starts, 0.44 * heights, 0.9 * run, lane / 2, align="edge", **style)
            axes.set(xlim=(-0.5, starts[-1] + run), ylim=(0, 1))
            axes.set_yticks([0.44, 0.94], [text.roughly(float(x.max()), 2) for x in lanes.values()])
            axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5]))
            label_ticks(axes.xaxis, scan.pair, axis, 6 // columns)
            title = axis_title(scan.pair, axis) + (f", {run:,} slices per bar" if run > 1 else "")
            axes.set_title(title, loc="left", size=9, color=INK, pad=3)
        words = "Above is the largest error, and below the mean. Orange slices hold a violation."
        if len(shown) < len(found):
            words += f" The last {len(shown)} of {len(found)} axes are shown."
        write(
            figure,
            PLOT[0],
            SIZE[1] - 22,
            words if found else "There is no axis to follow.",
            color=MUTED,
        )


PANEL = Profiles
