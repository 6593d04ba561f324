"""Error by magnitude: how many elements have each error at each size of the expected value."""

from __future__ import annotations

import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from nbdiff.analysis import distributions
from nbdiff.core.arithmetic import Array
from nbdiff.core.lazy import lazy
from nbdiff.engine.scan import Scan, Tally
from nbdiff.views import text
from nbdiff.views.charts import Axis, log_axis
from nbdiff.views.drawing.charts import WARM, add_chart, left_out
from nbdiff.views.drawing.sheet import (
    INK,
    MUTED,
    PASS,
    PLOT,
    add_legend,
    add_note,
)
from nbdiff.views.palette import LIGHT, rgb
from nbdiff.views.panels.base import CountingPanel, FigureView

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Magnitude(CountingPanel):
    """A two-dimensional histogram, with lines for the allowance and for one ULP."""

    title = "Error by magnitude"

    @lazy
    def axes(self) -> tuple[Axis, Axis]:
        """The x and y axes. They reach the largest value, so that no outlier is lost."""
        tolerance = self.scan.settings.tolerance
        smallest, largest = self.ranges.of("magnitude")
        least_error, most_error = self.ranges.of("absolute")
        # The allowance is in the picture too, unless it lies decades away.
        allowances = [tolerance.atol + tolerance.rtol * size for size in (smallest, largest)]
        errors = [least_error, most_error]
        errors += [min(max(x, least_error / 1e3), most_error * 1e3) for x in allowances if x]
        across = f"|{text.names(self.pair)[1]}|"
        return (
            log_axis("magnitude", across, smallest, largest * 1.01, 96),
            log_axis("absolute", "error", min(errors) / 1.01, max(errors) * 2, 48),
        )

    @lazy
    def one_ulp(self) -> list[tuple[float, float]]:
        """The corners of a staircase: magnitudes, and the size of one ULP at each."""
        number_format, axis = self.pair.ulp_format, self.axes[0]
        if number_format is None:
            return []
        if number_format.kind == "integer":
            return [(axis.low, 1.0), (axis.high, 1.0)]
        lowest, precision = number_format.min_exponent, number_format.significand_bits
        powers = range(math.floor(math.log2(axis.low)), min(math.ceil(math.log2(axis.high)), 1023))
        return [
            (2.0**end, 2.0 ** (max(power, lowest) + 1 - precision))
            for power in powers
            for end in (power, power + 1)
        ]

    def describe(self) -> dict[str, Any]:
        return {"axes": [asdict(axis) for axis in self.axes], "oneUlp": self.one_ulp}

    def tally(self, scan: Scan) -> Tally[list[Array]]:
        return distributions.histograms([self.axes])

    def draw(self, figure: Figure, view: FigureView) -> None:
        from matplotlib.patches import Patch

        scan, tolerance = self.scan, self.scan.settings.tolerance
        across, up = self.axes
        axes = add_chart(figure, PLOT, across, up)
        passing, failing = self.counts(scan)[0]
        total = passing + failing
        # Opacity has a floor, so that a bin with a single element is visible.
        weight = np.log(np.maximum(total, 1)) / math.log(max(total.max(), 2))
        opacity = np.where(failing, 0.6 + 0.4 * weight, 0.3 + 0.7 * weight) * (total > 0)
        colours = np.where(failing[..., None], rgb(WARM), rgb(MUTED)) / 255
        cells = np.dstack([colours, opacity]).swapaxes(0, 1)
        cells = np.insert(np.insert(cells, 1, 0, axis=0), 1, 0, axis=1)  # the gap after the zeros
        axes.pcolormesh(
            *(np.union1d(*axis.extents()) for axis in (across, up)), cells, gid="density"
        )
        blue = LIGHT.colours["near_zero"]
        band = float(across.place(scan.near_zero))
        label = f"near zero (at most {text.roughly(scan.near_zero, 3)})"
        handles: list[Any] = [
            Patch(color=MUTED, label="passes"),
            Patch(color=WARM, label="violates"),
            axes.axvspan(0, band, color=blue, alpha=0.12, linewidth=0, zorder=0, label=label),
        ]
        with np.errstate(over="ignore"):
            sizes = np.r_[0, np.geomspace(across.low, across.high, 200)]
            allowance = up.place(tolerance.atol + tolerance.rtol * sizes)
        line = across.place(sizes), allowance
        handles += axes.plot(*line, color=INK, label="allowance", gid="allowance")
        if stairs := [point for point in self.one_ulp if up.low <= point[1] <= up.high]:
            line = across.place(np.array(stairs)[:, 0]), up.place(np.array(stairs)[:, 1])
            handles += axes.plot(*line, "--", color=PASS, linewidth=1, label="one ULP", gid="ulp")
        if scan.worst_position is not None and scan.summary.worst.ratio:
            worst = scan.gather(np.array([scan.worst_position]))
            point = across.place(worst.values.magnitude), up.place(worst.values.error)
            handles += axes.plot(
                *point, "o", ms=13, mfc="none", mec=INK, label="worst", gid="worst"
            )
        add_legend(figure, handles)
        add_note(figure, ["Stronger cells hold more elements.", left_out(scan)])


PANEL = Magnitude
