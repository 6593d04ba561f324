"""The scales of the Data tab. They come from the first settings, and stay as they are."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nbdiff.analysis.distributions import share
from nbdiff.core.arithmetic import Array, FloatArray, modulus, widen
from nbdiff.core.formats import format_of
from nbdiff.core.lazy import lazy
from nbdiff.engine.evaluated import EvaluatedBlock
from nbdiff.engine.scan import Scan
from nbdiff.views import metrics, text
from nbdiff.views.data.view import INPUT_POSITIONS
from nbdiff.views.metrics import Band

_OUTLIERS = 0.005  # the share of the values at each end that may be left beyond the scale
_STRETCH = 3  # they are, if they would make it this many times wider
_RARE = 0.01  # if a smaller share violates, the violations are what the scale is for
_COMMON = 0.25  # if a larger share does, the least get pale colours, or they would drown the rest
_OVERSHOOT = 0.1  # of the range of pixel values; resampling rings about this far beyond it
_LOG_INPUTS = 1e4  # positive inputs that span more than this factor may get a logarithmic axis


@dataclass(frozen=True)
class InputAxis:
    """The range of the finite inputs."""

    low: float
    high: float
    log: bool
    left_out: int  # elements whose input is not finite

    def position_of(self, inputs: FloatArray) -> FloatArray:
        """Return where inputs lie among the ``INPUT_POSITIONS``; NaN if they are not finite."""
        along = np.floor(share(inputs, self.low, self.high, self.log) * INPUT_POSITIONS)
        return np.where(np.isfinite(inputs), np.minimum(along, INPUT_POSITIONS - 1), np.nan)


def side_values(block: EvaluatedBlock, side: int) -> FloatArray:
    """Return one side's values as they are drawn: moduli if complex, and NaN unless finite."""
    stored = block.values.expected if side else block.values.actual
    values = modulus(stored) if block.pair.kind == "complex" else stored.astype(float, copy=False)
    if block.values.all_finite:
        return values
    return np.where(np.isfinite(values) & ~block.values.masks[side], values, np.nan)


def input_values(block: EvaluatedBlock) -> FloatArray:
    return widen(block.read(block.pair.inputs)).astype(np.float64, copy=False)


class Scales:
    """Each is found when it is first read."""

    def __init__(self, scan: Scan) -> None:
        self._scan = scan

    @lazy
    def _value_range(self) -> tuple[float, float]:
        """The range of both sides, without outliers that would leave the rest one colour."""

        def finite(block: EvaluatedBlock) -> Array:
            both = np.concatenate([side_values(block, 0), side_values(block, 1)])
            return both if block.values.all_finite else np.asarray(both[~np.isnan(both)])

        if not len(values := self._scan.sample(finite)):
            return 0, 1
        least, most = float(values.min()), float(values.max())
        values = self._scan.sample(finite, roughly=True)
        low, high = metrics.trimmed_range(values, round(_OUTLIERS * (len(values) - 1)))
        has_outliers = 0 < _STRETCH * (high / 2 - low / 2) < most / 2 - least / 2
        return (low, high) if has_outliers else (least, most)

    @lazy
    def values(self) -> Band:
        """The colour scale that the two sides share."""
        low, high = self._value_range
        if low / 2 == high / 2:
            low, high = (
                (0, max(high, 1e-300) if high else 1) if high >= 0 else (min(low, -1e-300), 0)
            )
        # Three digits of the range, however far from 0 it lies.
        spare = np.log10(max(-low, high) / 2 / (high / 2 - low / 2))
        digits = min(3 + max(int(spare), 0), 17)
        ends = (text.roughly(x, digits) for x in (low, low / 2 + high / 2, high))
        return Band("", "values", low, high, False, tuple(map(str.__add__, ("≤ ", "", "≥ "), ends)))

    @lazy
    def usual_levels(self) -> tuple[float, float] | None:
        """The values of black and white, if the data fills a range that images usually have."""
        low, high = self._value_range
        for white in (1, 255):
            if -_OVERSHOOT <= low / white < 0.5 and 0.25 < high / white <= 1 + _OVERSHOOT:
                return 0, white
        # Scaled to ±1, as for a network. Other data seldom comes so close to both ends.
        return (-1, 1) if -1 - _OVERSHOOT <= low < -0.8 < 0.8 < high <= 1 + _OVERSHOOT else None

    @lazy
    def levels(self) -> tuple[float, float]:
        """The values of black and white."""
        if format_of(self._scan.pair.expected.values.dtype).name == "uint8":
            return 0, 255 if self._value_range[1] > 1 else 1
        return self.usual_levels or (self.values.low, self.values.high)

    @lazy
    def differences(self) -> tuple[Band, Band]:
        """The colour scale of the signed difference: where it passes, and where it violates."""
        scan = self._scan
        limit = scan.summary.max_abs_error
        if scan.summary.violations > _RARE * scan.pair.size:
            limit = (metrics.central_range(scan, "absolute") or (0, limit))[1]
        limit = float(f"{min(max(limit, 1e-300), 1e308) if limit else 1:.2g}")
        ticks = (f"≤ {-limit:g}", "0", f"≥ {limit:g}")
        is_common = scan.summary.violations > _COMMON * scan.pair.size
        violating = "common_difference" if is_common else "violating_difference"
        return (
            Band("passes", "passing_difference", -limit, limit, False, ticks),
            Band("violates", violating, -limit, limit, False, ticks),
        )

    @lazy
    def inputs(self) -> InputAxis | None:
        """None unless there are real inputs that differ from one another."""
        inputs = self._scan.pair.inputs
        if inputs is None or format_of(inputs.dtype).kind == "complex" or not self._scan.pair.size:
            return None

        def summarize(block: EvaluatedBlock) -> tuple[float, ...]:
            finite = (values := input_values(block))[np.isfinite(values)]
            logs = np.log10(finite[finite > 0]).sum()
            return finite.min(initial=np.inf), finite.max(initial=-np.inf), len(finite), logs

        found = np.array(list(self._scan.map(summarize, reads_classes=False, reads_inputs=True)))
        low, high, count = float(found[:, 0].min()), float(found[:, 1].max()), found[:, 2].sum()
        if not low / 2 < high / 2:
            return None
        # Uniform inputs that happen to start near 0 span decades too, but lie in the last one.
        log = 0 < low < high / _LOG_INPUTS and found[:, 3].sum() / count < np.log10(high) - 1.5
        return InputAxis(low, high, bool(log), self._scan.pair.size - int(count))
