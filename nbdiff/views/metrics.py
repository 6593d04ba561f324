"""What the heatmap can show, and the colour scale of each."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from nbdiff.analysis.distributions import MEASURES, share
from nbdiff.core.arithmetic import Array, FloatArray, modulus
from nbdiff.core.errors import InputError
from nbdiff.core.pair import SIDES, Pair
from nbdiff.engine.evaluated import EvaluatedBlock
from nbdiff.engine.prefilter import as_floats
from nbdiff.engine.scan import Scan
from nbdiff.views import text

_RATIO_RANGE = 100.0  # either side of 1; fixed, so that colours keep their meaning under a slider
_CLIP = 0.01  # the share of elements left beyond each end of a scale
_RANGES: WeakKeyDictionary[Scan, dict[str, tuple[float, float] | None]] = WeakKeyDictionary()


def _plain(values: Array) -> FloatArray:
    return modulus(values) if values.dtype.kind == "c" else values.astype(np.float64)


_MEASURES: dict[str, Callable[[EvaluatedBlock], Array]] = {
    **MEASURES,
    "ratio": lambda block: block.ratio,
    "signed": lambda block: np.where(block.values.finite, block.values.difference, np.nan),
    "relative": lambda block: block.values.relative_error,
    "violations": lambda block: block.ratio,
    "actual": lambda block: np.where(block.values.masks[0], np.nan, _plain(block.values.actual)),
    "expected": lambda block: np.where(
        block.values.masks[1], np.nan, _plain(block.values.expected)
    ),
}


@dataclass(frozen=True)
class Band:
    """A range of values on one colour ramp."""

    label: str
    ramp: str
    low: float
    high: float
    log: bool
    ticks: tuple[str, ...]  # evenly spaced

    def share_of(self, values: Array) -> FloatArray:
        """Place values on the ramp, from 0 to 1."""
        return share(np.clip(values, self.low, self.high), self.low, self.high, self.log)


@dataclass(frozen=True)
class Metric:
    key: str
    label: str
    bands: tuple[Band, ...]  # one for all, or one for passing cells and one for violating ones
    pools_by_ratio: bool

    def values(self, block: EvaluatedBlock) -> FloatArray:
        """Where there is no number, a violation gets the top of the scale and the rest get 0."""
        values = _MEASURES[self.key](block)
        if block.values.all_finite:
            return values
        return np.where(np.isnan(values), np.where(block.violates, np.inf, 0), values)

    def severity(self, block: EvaluatedBlock) -> Array:
        """Return the values whose maximum picks a cell's worst element."""
        if self.pools_by_ratio:
            return block.approximate_ratio
        if self.key in ("absolute", "signed"):
            return block.approximate_error
        # Pooling is quicker in float32, where a pair is judged in that anyway.
        if (error := block.approximate_error).itemsize != 4:
            return self.values(block)
        if self.key == "ulp":
            return block.distances.raw_ulps.astype(np.float32)
        size = np.abs(as_floats(*block.values.stored)[1])
        relative = np.divide(error, size, out=size)
        # A NaN or an infinity comes of an expected 0, or of a ratio that float32 cannot hold.
        return relative if relative.max() < np.inf else self.values(block)


def labels(pair: Pair) -> dict[str, str]:
    """The metrics that exist for this pair."""
    actual, expected = text.names(pair)
    found = {
        "ratio": "error / allowance",
        "absolute": "absolute error",
        "signed": "signed error",
        "relative": "relative error",
        "ulp": f"ULP distance ({pair.ulp_format.name})" if pair.ulp_format else "",
        "violations": "violations",
        "actual": actual,
        "expected": expected,
    }
    if pair.ulp_format is None:
        del found["signed"], found["ulp"]
        found |= {"actual": f"|{actual}|", "expected": f"|{expected}|"}
    return found


def first(scan: Scan) -> str:
    """Choose the metric to open with: the ratio, unless most of it is beyond its colour scale."""
    tolerance = scan.settings.tolerance
    if tolerance.rtol or tolerance.atol or tolerance.ulp or scan.pair.uncertainty is not None:
        if scan.summary.violations <= scan.pair.size / 2:
            return "ratio"
        is_off = scan.sample(lambda block: block.ratio > _RATIO_RANGE, roughly=True)
        return "absolute" if is_off.mean() > 1 / 2 else "ratio"
    return "ulp" if tolerance.ulp == 0 and scan.pair.ulp_format else "absolute"


def metric(scan: Scan, key: str) -> Metric:
    known = labels(scan.pair)
    if not isinstance(key, str) or key not in known:
        raise InputError(f"there is no metric {key!r} here. Choose from {', '.join(known)}.")
    by_ratio = key in ("ratio", "violations", "actual", "expected")
    return Metric(key, known[key], _bands(scan, key), by_ratio)


def _bands(scan: Scan, key: str) -> tuple[Band, ...]:
    if key == "ratio":
        return (
            Band("passes", "calm", 1 / _RATIO_RANGE, 1, True, ("≤ 0.01", "0.1", "1")),
            Band("violates", "hot", 1, _RATIO_RANGE, True, ("1", "10", "≥ 100")),
        )
    if key == "violations":
        return Band("passes", "blank", 0, 1, False, ()), Band("violates", "solid", 0, 1, False, ())
    if key in SIDES:
        # One scale for both, so that switching between them shows what differs.
        low, high = central_range(scan, "expected") or central_range(scan, "actual") or (0, 1)
        return (_diverging(max(-low, high)) if low < 0 < high else _sequential(low, high),)
    low, high = central_range(scan, "absolute" if key == "signed" else key) or (1, 1)
    if key == "signed":
        return (_diverging(high),)
    # Whole decades, and an even number of them, so that the middle tick is round too.
    top = min(max(math.ceil(math.log10(high)), -300), 308)
    bottom = top - 2 * min(3, max(1, math.ceil((top - math.log10(low)) / 2)))
    is_whole = key == "ulp" or (key == "absolute" and scan.pair.kind == "integer" and low >= 1)
    if is_whole and bottom < 0:
        bottom, top = 0, top + top % 2 or 2
    low, middle, high = (float(f"1e{power}") for power in (bottom, (bottom + top) // 2, top))
    ticks = (f"≤ {low:g}", f"{middle:g}", f"≥ {high:g}")
    return (
        Band("passes", "neutral", low, high, True, ticks),
        Band("violates", "hot", low, high, True, ticks),
    )


def _diverging(limit: float) -> Band:
    limit = float(f"{min(max(limit, 1e-300), 1e308):.2g}")
    return Band("", "diverging", -limit, limit, False, (f"≤ {-limit:g}", "0", f"≥ {limit:g}"))


def _sequential(low: float, high: float) -> Band:
    """For values of one sign. It starts at 0, unless that would leave them all one colour."""
    if low / 2 == high / 2 or min(abs(low), abs(high)) < high - low:
        low, high = (0, max(high, 1e-300)) if high > 0 else (min(low, -1e-300), 0)
    ticks = (f"≤ {low:g}", f"{low / 2 + high / 2:g}", f"≥ {high:g}")
    return Band("", "neutral", low, high, False, ticks)


def central_range(scan: Scan, key: str) -> tuple[float, float] | None:
    """The range of the finite, non-zero values, without the outliers at either end."""
    known = _RANGES.setdefault(scan, {})
    if key not in known:
        known[key] = _central_range(scan, key)
    return known[key]


def _central_range(scan: Scan, key: str) -> tuple[float, float] | None:
    def usable(block: EvaluatedBlock) -> Array:
        values = _MEASURES[key](block)
        kept = np.isfinite(values) & (values != 0) & ~block.values.excluded
        return values if kept.all() else np.asarray(values[kept])

    values = scan.sample(usable, roughly=True)
    return trimmed_range(values, int(len(values) * _CLIP)) if len(values) else None


def trimmed_range(values: Array, cut: int) -> tuple[float, float]:
    """Return the least and the greatest but for ``cut`` at each end. It reorders the values."""
    values.partition(cut)  # one at a time, which NumPy does many times quicker
    low = float(values[cut])
    values.partition(-1 - cut)
    return low, float(values[-1 - cut])
