"""The pass region: every rtol and atol at which all elements pass."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from itertools import starmap
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nbdiff.core.arithmetic import FloatArray
from nbdiff.core.lazy import lazy
from nbdiff.engine.frontier import Frontier
from nbdiff.engine.least import obstacle
from nbdiff.views import controls
from nbdiff.views.charts import Axis, log_axis
from nbdiff.views.drawing.charts import WARM, add_chart
from nbdiff.views.drawing.sheet import (
    INK,
    MUTED,
    PASS,
    PLOT,
    add_legend,
    add_note,
)
from nbdiff.views.label_places import label_places
from nbdiff.views.panels.base import FigureView, Panel

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class _Pin(NamedTuple):
    name: str
    rtol: float
    atol: float
    side: int  # these two are a ``Place`` of label_places.py
    lift: float


class PassRegion(Panel):
    """The frontier, with the current tolerance and the presets as points."""

    title = "Pass region"
    needs = "frontier"

    @lazy
    def presets(self) -> list[_Pin]:
        """Each preset's point, and where its name goes. Presets that agree share an entry."""
        names: dict[tuple[float, float], list[str]] = {}
        for name, values in controls.presets(self.pair).items():
            names.setdefault((values["rtol"], values["atol"]), []).append(name)
        across, up = self.axes
        labels = [", ".join(same) for same in names.values()]
        points = [(float(across.place(rtol)), float(up.place(atol))) for rtol, atol in names]
        found = zip(labels, names, label_places(labels, points), strict=True)
        return [_Pin(label, *limits, *place) for label, limits, place in found]

    @lazy
    def axes(self) -> tuple[Axis, Axis]:
        """The x and y axes. Each spans its slider, and the presets within four decades of it."""

        def axis(name: str, stops: list[float]) -> Axis:
            chosen = (values[name] for values in controls.presets(self.pair).values())
            span = stops + [x for x in chosen if stops[0] / 1e4 < x < stops[-1] * 1e4]
            return log_axis(name, name, min(span), max(span) * (3 if name == "atol" else 1))

        across, up = starmap(axis, controls.tolerance_stops(self.scan).items())
        return across, up

    def describe(self) -> dict[str, Any]:
        presets = [pin._asdict() for pin in self.presets]
        return {"axes": [asdict(axis) for axis in self.axes], "presets": presets}

    def draw(self, figure: Figure, view: FigureView) -> None:
        from matplotlib.patches import Patch

        scan, frontier = self.scan, Frontier.from_scan(self.scan)
        axes = add_chart(figure, PLOT, *self.axes)
        across, up = self.axes
        axes.set_facecolor((WARM, 0.1))
        handles: list[Any] = [Patch(color=WARM, alpha=0.1, label="fails")]
        notes = []
        if scan.all_ignored:
            notes.append("Nothing passes: every element is ignored.")
        elif frontier.obstacle is not None:
            notes.append(f"There is no frontier: {obstacle(scan, frontier.obstacle, 'frontier')}")
        else:
            corners = frontier.corners()
            x, y = _frontier_line(corners, self.axes)
            axes.fill_between(x, y, 1, color="#e2f1ec", linewidth=0)
            handles.insert(0, Patch(color="#e2f1ec", label="passes"))
            handles += axes.plot(x, y, color=PASS, label="frontier", gid="frontier")
        for name, rtol, atol, side, lift in self.presets:
            left, bottom = point = across.place(rtol), up.place(atol)
            axes.plot(*point, "s", color=MUTED, mfc="none", ms=5, gid=name)
            if lift:
                axes.plot([left, left], [bottom, bottom + lift], color=MUTED, linewidth=0.5)
            style: dict[str, Any] = {"color": MUTED, "ha": "left" if side > 0 else "right"}
            at = float(left), float(bottom + lift)
            axes.annotate(name, at, (5 * side, 0), textcoords="offset points", va="center", **style)
        now = scan.settings.tolerance
        point = across.place(now.rtol), up.place(now.atol)
        handles += axes.plot(*point, "o", color=INK, mec="white", ms=8, label="now", gid="now")
        add_legend(figure, handles)
        if now.ulp is not None:
            notes.append(f"With ulp={now.ulp}.")
        if scan.settings.etol:
            notes.append("This is where every element passes: it does not cover etol.")
        add_note(figure, notes)


def _frontier_line(corners: FloatArray, axes: Sequence[Axis]) -> tuple[FloatArray, FloatArray]:
    """Return many points along the frontier, since logarithmic axes bend its straight parts."""
    across, up = axes
    rtols = np.union1d(np.r_[0, np.geomspace(across.low, across.high, 200)], corners[:, 0])
    rtols = rtols[rtols <= across.high]
    atols = np.interp(rtols, corners[:, 0], corners[:, 1])
    heights = up.place(atols) * (atols > 0)
    return np.r_[0, across.place(rtols)], np.r_[heights[0], heights]


PANEL = PassRegion
