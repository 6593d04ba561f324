"""The axes of the charts: their ranges, bins and ticks. Figures and the browser both use them."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from nbdiff.analysis.distributions import MEASURES, Bins, share
from nbdiff.core.arithmetic import Array, FloatArray
from nbdiff.core.lazy import lazy
from nbdiff.engine.evaluated import EvaluatedBlock
from nbdiff.engine.prefilter import as_floats, is_narrow
from nbdiff.engine.scan import Scan, Tally
from nbdiff.views import metrics

ZERO_STRIP = 0.05  # the share of a logarithmic axis that is kept for exact zeros
MOST_TICKS = 7
_RANGED = ("magnitude", "absolute", "ulp")


@dataclass(frozen=True)
class Axis(Bins):
    """Bins with a label and ticks. A logarithmic axis starts with a strip for exact zeros."""

    label: str
    ticks: tuple[tuple[float, str], ...]  # values and their labels
    start: float = ZERO_STRIP  # where ``low`` is drawn

    def place(self, values: Array | float) -> FloatArray:
        """Return where values are drawn, from 0 to 1."""
        within = share(values, self.low, self.high, self.log).clip(0, 1)
        along = self.start + (1 - self.start) * within
        return np.where(self.log & np.equal(values, 0), self.start / 3, along)

    def extents(self) -> tuple[FloatArray, FloatArray]:
        """Return where each bin starts and ends."""
        edges = np.linspace(self.start, 1, self.count + 1)
        if not self.log:
            return edges[:-1], edges[1:]
        return np.r_[0, edges[:-1]], np.r_[self.start * 2 / 3, edges[1:]]


class Ranges:
    """The ranges of a comparison's magnitudes, errors and ULP distances, found in one pass."""

    def __init__(self, scan: Scan) -> None:
        self._scan = scan

    def of(self, measure: str) -> tuple[float, float]:
        """Return the range of the values above 0, cut off four decades below most of them."""
        least, most = self.extremes[measure]
        usual = metrics.central_range(self._scan, measure)
        return (max(least, usual[0] / 1e4), most) if usual and most else (0.1, 1)

    @lazy
    def extremes(self) -> dict[str, tuple[float, float]]:
        """The smallest and largest of the finite values above 0."""
        return dict(zip(_RANGED, map(tuple, self._scan.answer(extremes).tolist()), strict=True))


def extremes(_scan: Scan) -> Tally[Array]:
    """The question behind ``Ranges``."""

    def of(values: Array) -> tuple[float, float]:
        least, most = values.min(), values.max()
        if not most < np.inf:
            values = np.where(values < np.inf, values, 0)
            least, most = 0, values.max()
        if not least:  # as unsigned integers, floats keep their order, and 0 - 1 is the highest
            bits = values.view(f"u{values.itemsize}") - 1
            least = (bits.min(keepdims=True) + 1).view(values.dtype)[0] or np.inf
        return least, most

    def work(block: EvaluatedBlock) -> Array:
        if is_narrow(block.pair):  # to seven digits, in half the bytes
            magnitude = np.abs(as_floats(*block.values.stored)[1])
            columns = [magnitude, block.approximate_error, block.distances.raw_ulps]
        else:
            columns = [MEASURES[measure](block) for measure in _RANGED]
        if not block.values.all_finite or block.values.excluded.any():
            columns = [
                np.where(block.values.finite & ~block.values.excluded, x, 0) for x in columns
            ]
        return np.array(list(map(of, columns)), np.float64)

    def merge(first: Array, second: Array) -> Array:
        return np.where([True, False], np.minimum(first, second), np.maximum(first, second))

    return Tally(work, merge, np.array([(np.inf, 0)] * len(_RANGED)), reads_classes=False)


def log_axis(measure: str, label: str, low: float, high: float, bins: int = 1) -> Axis:
    """Return a logarithmic axis, widened to whole decades."""
    top = min(max(math.ceil(math.log10(min(high, 1e308))), -306), 308)
    bottom = max(min(math.floor(math.log10(max(low, 1e-307))), top - 1), -307)
    ticks = decade_ticks(bottom, top, MOST_TICKS)
    return Axis(measure, float(f"1e{bottom}"), float(f"1e{top}"), bins, True, label, ticks)


def decade_ticks(bottom: int, top: int, most: int) -> tuple[tuple[float, str], ...]:
    """Return a tick for 0, and about ``most`` powers of ten between two exponents."""
    stride = max(math.ceil((top - bottom) / most), 1)
    powers = [power for power in range(bottom, top + 1) if power % stride == 0]
    # The lowest decade lies next to the zeros, and would crowd their label.
    powers = powers[1:] if powers[0] == bottom and len(powers) > 2 else powers
    labels = (f"{10.0**power:g}" if -2 <= power <= 3 else f"1e{power}" for power in powers)
    return (0, "0"), *((float(label), label) for label in labels)
