"""What the browser paints from: a description of the scene, and columns of per-element data."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.core.pair import Operand
from nbdiff.core.rule import Judged
from nbdiff.core.scan import Scan
from nbdiff.views import metrics, palette, text
from nbdiff.views.plane import Plane

BROWSER_LIMIT = 2**22  # elements; the browser keeps about 60 bytes for each

# The bits of the "flags" column, lowest first. `Flag` in static/rule.js has the same order.
_FLAGS: tuple[Callable[[Judged], Array], ...] = (
    lambda block: block.nan | block.infinite,
    lambda block: block.nan,
    lambda block: block.both_nan,
    lambda block: block.equal_infinities,
    lambda block: block.masks[0],
    lambda block: block.masks[1],
    lambda block: block.excluded,
    lambda block: block.error_is_rounded,
)


def describe(scan: Scan) -> dict[str, Any]:
    pair, masked = scan.pair, scan.summary.masked
    highlights = palette.highlights(scan)
    return {
        "shape": pair.shape,
        "kind": pair.kind,
        "names": text.names(pair),
        "subject": text.subject(pair) + (f", {masked:,} masked" if masked else ""),
        "hasNan": scan.summary.nan > 0,
        "printsAsFloat32": text.prints_as_float32(pair),
        "etol": scan.settings.etol,
        "metrics": [asdict(metrics.metric(scan, key)) for key in metrics.labels(pair)],
        "highlights": [asdict(highlight) for highlight in highlights],
        "glyphCell": palette.GLYPH_CELL,
        "rare": palette.RARE,
        "themes": {"light": _theme(palette.LIGHT), "dark": _theme(palette.DARK)},
        "view": {
            "metric": metrics.first(scan),
            "plane": asdict(Plane.of(pair.shape)),
            "window": None,
            "shown": [highlight.key for highlight in highlights if highlight.shown],
        },
    }


def columns(scan: Scan) -> dict[str, Array]:
    """Everything per element that no slider changes: flat, and unrounded."""
    pair = scan.pair
    found = {
        "flags": scan.collect(_flags, np.uint8),
        **_value_columns("actual", pair.actual),
        **_value_columns("expected", pair.expected),
    }
    measures: dict[str, Callable[[Judged], Any]] = {}
    if pair.kind != "float":  # for two floats, the browser's own subtraction is the rule's
        measures["difference"] = lambda block: block.difference
    if pair.kind == "complex":
        measures["magnitude"] = lambda block: block.magnitude
        measures["largerMagnitude"] = lambda block: block.larger_magnitude
    else:
        measures["ulps"] = lambda block: block.ulps
    if pair.uncertainty is not None:
        measures["uncertainty"] = lambda block: block.uncertainty
    if pair.before_rounding is not None:
        measures["tieDistance"] = lambda block: block.tie_distance
    found |= {name: _compact(scan.collect(how, np.float64)) for name, how in measures.items()}
    return {
        name: np.ascontiguousarray(column.reshape(-1), column.dtype.newbyteorder("<"))
        for name, column in found.items()
    }


def _theme(theme: palette.Theme) -> dict[str, Any]:
    return {
        "paper": palette.rgb(theme.paper),
        "colours": {key: palette.rgb(colour) for key, colour in theme.colours.items()},
        "ramps": {name: theme.ramp(name).tolist() for name in theme.ramps},
    }


def _flags(block: Judged) -> Array:
    return np.asarray(sum(flag(block) * np.uint8(1 << bit) for bit, flag in enumerate(_FLAGS)))


@np.errstate(all="ignore")
def _value_columns(name: str, side: Operand) -> dict[str, Array]:
    values = side.values
    if values.dtype.name in ("int64", "uint64"):
        return {name: values}
    if "complex" in values.dtype.name:
        wide = values.astype(np.complex128)
        return {name: _compact(wide.real), f"{name}Imaginary": _compact(wide.imag)}
    return {name: _compact(values.astype(np.float64))}


@np.errstate(all="ignore")
def _compact(values: Array) -> Array:
    """Return float64 values in the smallest type that holds them all exactly."""
    for dtype in (np.uint8, np.int8, np.int16, np.float32):
        narrow = values.astype(dtype)
        keeps_signs = np.array_equal(np.signbit(narrow), np.signbit(values))
        if np.array_equal(narrow, values, equal_nan=True) and keeps_signs:
            return narrow
    return values
