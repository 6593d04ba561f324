"""The sliders and the preset menu, as data for the widget and the report.

To give an option a slider, mark it ``is_live`` in options/table.py and add it to ``SLIDERS``.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Any

from nbdiff.analysis.set_summary import Compared
from nbdiff.core.pair import Pair
from nbdiff.core.presets import PRESETS
from nbdiff.engine.scan import Scan
from nbdiff.options.table import LIVE_OPTIONS

# Ten round numbers per decade, about evenly spaced in the logarithm.
_MANTISSAS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)


def values(scan: Scan) -> dict[str, Any]:
    """Return the value in force of each option that the controls change."""
    settings = scan.settings
    found = vars(settings) | vars(settings.tolerance) | {"near_zero": scan.near_zero}
    return {name: found[name] for name in LIVE_OPTIONS}


def presets(pair: Pair) -> dict[str, dict[str, Any]]:
    """Return, for each preset, the values that choosing it sets."""
    return {
        name: {key: preset.loosest(key, pair.formats, {}) for key in ("rtol", "atol")}
        | {"ulp": None, "equal_nan": preset.equal_nan}
        for name, preset in PRESETS.items()
    }


def tolerance_stops(scan: Scan) -> dict[str, list[float]]:
    """Return the stops of the rtol and atol sliders."""
    digits = math.ceil(max(_significand_bits(scan.pair), 24) * math.log10(2))
    start = scan.settings.tolerance.atol
    # atol runs from below the data's own rounding to past every error, and around its start.
    coarsest = _decade(max(scan.summary.max_abs_error or scan.near_zero, start)) + 1
    finest = min(coarsest - 6, _decade(scan.near_zero) - digits, _decade(start) - 2)
    return {"rtol": _decades(-digits - 1, 1), "atol": _decades(finest, coarsest)}


def _ulp_stops(scan: Scan) -> list[float]:
    return _ulps_up_to(min(max(_significand_bits(scan.pair), 8), 32))


def _ulps_up_to(bits: int) -> list[float]:
    return [5, 7, 10, *(m << power for power in range(bits + 1) for m in (1, 3))]


def _near_zero_stops(scan: Scan) -> list[float]:
    decade = _decade(scan.near_zero)
    return _decades(decade - 4, decade + 3)


@dataclass(frozen=True)
class Slider:
    """A slider and its text box. It moves over a list of stops, so that it can reach exactly 0."""

    key: str  # the option that it sets
    title: str
    stops: Callable[[Scan], list[float]]  # 0 and the starting value are added to these
    enabled: Callable[[Pair], bool] = lambda _pair: True
    is_whole: bool = False  # it takes whole numbers only
    can_be_off: bool = False  # it has a first stop for None

    def describe(self, scan: Scan) -> dict[str, Any]:
        """Return it as JSON: ``Slider`` in static/types.d.ts."""
        # The starting value is a stop, so that a drag can return to it.
        numbers = sorted({0, *self.stops(scan), values(scan)[self.key] or 0})
        return {
            "key": self.key,
            "title": self.title,
            "stops": [None, *numbers] if self.can_be_off else numbers,
            "enabled": self.enabled(scan.pair),
            "isWhole": self.is_whole,
            "unset": "off",
        }


SLIDERS = (
    Slider(
        "rtol",
        "Relative tolerance: the error allowed, as a share of the expected value",
        lambda scan: tolerance_stops(scan)["rtol"],
    ),
    Slider(
        "atol",
        "Absolute tolerance: the error allowed whatever the value",
        lambda scan: tolerance_stops(scan)["atol"],
    ),
    Slider(
        "ulp",
        "ULPs allowed. A ULP is the gap between two neighbouring values of the number format",
        _ulp_stops,
        enabled=lambda pair: pair.ulp_format is not None,
        is_whole=True,
        can_be_off=True,
    ),
    Slider("near_zero", "Largest value that is near zero", _near_zero_stops),
    Slider(
        "boundary",
        "Largest distance from a tie, in ULPs",
        lambda _scan: [stop for stop in _decades(-7, 0) if stop <= 0.5],
        enabled=lambda pair: pair.before_rounding is not None,
    ),
)


def describe(scan: Scan) -> dict[str, Any]:
    """Return the controls as JSON: ``Controls`` in static/types.d.ts."""
    return {
        "sliders": [slider.describe(scan) for slider in SLIDERS],
        "presets": [{"name": "custom", "values": {}}]
        + [{"name": name, "values": chosen} for name, chosen in presets(scan.pair).items()],
        "initial": values(scan),
    }


def for_set(pairs: Sequence[Compared]) -> dict[str, Any]:
    """Return the controls for all pairs at once. A value that differs between them starts unset."""
    errors = [x.summary.max_abs_error for x in pairs if 0 < x.summary.max_abs_error < math.inf]
    starts = [x.settings.tolerance.atol for x in pairs if x.settings.tolerance.atol]
    decades = [_decade(value) for value in errors + starts] or [0]
    is_double = any(name in ("float64", "complex128") for x in pairs for name in x.dtypes)
    stops = {
        "rtol": _decades(-17 if is_double else -9, 1),
        "atol": _decades(min(min(decades) - 3, max(decades) - 6), max(decades) + 1),
        "ulp": _ulps_up_to(32 if is_double else 24),
    }
    sliders, initial = [], {}
    for slider in (x for x in SLIDERS if x.key in stops):
        first = {getattr(x.settings.tolerance, slider.key) for x in pairs} or {None}
        initial[slider.key] = None if len(first) > 1 else next(iter(first))
        numbers = sorted({0, *stops[slider.key], initial[slider.key] or 0})
        can_be_unset = slider.can_be_off or len(first) > 1
        sliders.append(
            {
                "key": slider.key,
                "title": f"For all pairs. {slider.title}",
                "stops": [None, *numbers] if can_be_unset else numbers,
                "enabled": True,
                "isWhole": slider.is_whole,
                "unset": "mixed" if len(first) > 1 else "off",
            }
        )
    presets = [{"name": "custom", "values": {}}]
    return {"sliders": sliders if pairs else [], "presets": presets, "initial": initial}


def state_names(options: tuple[str, ...]) -> list[str]:
    """Return the keys that ``state`` has for these options."""
    keys = [slider.key for slider in SLIDERS if slider.key in options]
    return [*options, "preset_index", *(f"{key}_{x}" for key in keys for x in ("stop", "text"))]


def state(spec: dict[str, Any]) -> dict[str, Any]:
    """Return the controls' first state. From then on, static/explorer/settings.js updates it."""
    found = {**spec["initial"], "preset_index": 0}
    for slider in spec["sliders"]:
        key = slider["key"]
        found[f"{key}_stop"] = slider["stops"].index(found[key])
        found[f"{key}_text"] = ""
    return found


def _significand_bits(pair: Pair) -> int:
    return pair.ulp_format.significand_bits if pair.ulp_format else 53


def _decade(value: float) -> int:
    return math.floor(math.log10(min(value, 1e307))) if value else 0


def _decades(low: int, high: int) -> list[float]:
    """Stops from 10**low to 10**high, over no more decades than a slider can resolve."""
    high = min(high, 308)
    powers = range(max(low, high - 24), high)
    return [*chain.from_iterable(map(_stops_of_decade, powers)), float(f"1e{high}")]


@cache
def _stops_of_decade(power: int) -> tuple[float, ...]:
    return tuple(float(f"{mantissa}e{power}") for mantissa in _MANTISSAS)
