"""Histograms of the ULP distance, the signed error and the distance from a rounding tie."""

from __future__ import annotations

import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from nbdiff.analysis import distributions
from nbdiff.core.arithmetic import Array
from nbdiff.core.lazy import lazy
from nbdiff.engine.scan import Scan, Tally
from nbdiff.views import metrics, text
from nbdiff.views.charts import MOST_TICKS, ZERO_STRIP, Axis, decade_ticks, log_axis
from nbdiff.views.drawing.charts import FULL_WIDTH, GAP, WARM, add_chart, left_out
from nbdiff.views.drawing.sheet import (
    MUTED,
    PLOT,
    SIZE,
    STRIPE,
    write,
)
from nbdiff.views.palette import LIGHT
from nbdiff.views.panels.base import CountingPanel, FigureView

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SIGNED_BARS = 61  # odd, so that one bar is centred on 0


class Histograms(CountingPanel):
    """One to three histograms side by side. Complex values get only that of the error."""

    title = "Histograms"

    @lazy
    def axes(self) -> list[Axis]:
        """The x axis of each histogram."""
        pair = self.pair
        if pair.ulp_format is None:
            return [log_axis("absolute", "error", *self.ranges.of("absolute"), 40)]
        found = [self._ulp_axis(f"ULP distance ({pair.ulp_format.name})"), self._signed_axis()]
        if pair.before_rounding is not None:
            found.append(log_axis("tie", "ULPs from the nearest tie", 1e-6, 1, 30))
        return found

    def describe(self) -> dict[str, Any]:
        return {"axes": [asdict(axis) for axis in self.axes]}

    def tally(self, scan: Scan) -> Tally[list[Array]]:
        return distributions.histograms([[axis] for axis in self.axes])

    def draw(self, figure: Figure, view: FigureView) -> None:
        from matplotlib.ticker import FuncFormatter

        scan = self.scan
        width = (FULL_WIDTH + GAP) / len(self.axes) - GAP
        counts = self.counts(scan)
        for k, (axis, (passing, failing)) in enumerate(zip(self.axes, counts, strict=True)):
            axes = add_chart(figure, (PLOT[0] + k * (width + GAP), PLOT[1] + 10, width, 330), axis)
            start, end = axis.extents()
            for heights, colour, gid in (
                (passing + failing, STRIPE, "all"),
                (failing, WARM, "violating"),
            ):
                axes.bar(start, heights, (end - start) * 0.9, align="edge", color=colour, gid=gid)
            axes.set_ylim(0.4, max((passing + failing).max(), 10) * 1.3)
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter(FuncFormatter(lambda count, _: f"{count:,.0f}"))
            axes.minorticks_off()
            if axis.measure == "tie":
                axes.axvline(
                    float(axis.place(scan.settings.boundary)), color=LIGHT.colours["boundary"]
                )
        words = f"Elements per bar: all in grey, violations in orange. {left_out(scan)}"
        write(figure, PLOT[0], SIZE[1] - 30, words, color=MUTED)

    def _ulp_axis(self, label: str) -> Axis:
        octaves = min(max(math.frexp(self.ranges.extremes["ulp"][1])[1], 4), 1023)
        if octaves > MOST_TICKS:
            ticks = decade_ticks(0, math.floor(octaves * math.log10(2)), 5)
        else:
            names = ["1", *(f"{2**k}-{2 ** (k + 1) - 1}" for k in range(1, octaves))]
            ticks = ((0, "0"), *((2 ** (k + 0.5), name) for k, name in enumerate(names)))
        return Axis(
            "ulp",
            1,
            2.0**octaves,
            octaves,
            True,
            label,
            ticks,
            max(1.2 / (octaves + 1), ZERO_STRIP),
        )

    def _signed_axis(self) -> Axis:
        """Return an axis wide enough for most errors. Outliers go in the bars at its ends."""
        least, most = self.ranges.extremes["absolute"]
        usual = (metrics.central_range(self.scan, "absolute") or (1, 1))[1]
        limit = min(most, 3 * usual, 1e307) or 1
        if self.pair.kind == "integer" and least >= 1 and limit <= _SIGNED_BARS // 2:
            limit = max(math.ceil(limit), 2)
            bars, edge = 2 * limit + 1, limit + 0.5
        else:
            limit = float(f"{max(limit, 1e-300) * 1.05:.2g}")
            bars, edge = _SIGNED_BARS, limit * (1 + 1 / (_SIGNED_BARS - 1))
        below, above = ("≤ ", "≥ ") if most > edge else ("", "")
        ticks = ((-limit, f"{below}{-limit:g}"), (0, "0"), (limit, f"{above}{limit:g}"))
        label = "signed error ({} − {})".format(*text.names(self.pair))
        return Axis("signed", -edge, edge, bars, False, label, ticks, start=0)


PANEL = Histograms
