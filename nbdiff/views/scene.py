"""What the browser paints from: a description of the scene, and columns of per-element data."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.core.estimate import REASONS
from nbdiff.core.formats import format_of
from nbdiff.core.pair import SIDES, Pair
from nbdiff.diagnosis.explanation import explain
from nbdiff.diagnosis.findings import filter_of
from nbdiff.engine.evaluated import EvaluatedBlock
from nbdiff.engine.highlights import as_bit, sent_as_data
from nbdiff.engine.scan import Scan, assembled
from nbdiff.sources.reading import reading_lines
from nbdiff.views import axes, bits, controls, metrics, palette, preparation, tables, text
from nbdiff.views.data.scales import input_values
from nbdiff.views.panels import Panels
from nbdiff.views.plane import Plane

BROWSER_LIMIT = 2**22  # elements; the browser keeps about 60 bytes for each

# The bits of the "flags" column, lowest first. JavaScript gets them as `Flag`.
FLAGS: dict[str, Callable[[EvaluatedBlock], Array]] = {
    "NONFINITE": lambda block: block.values.nan | block.values.infinite,
    "NAN": lambda block: block.values.nan,
    "BOTH_NAN": lambda block: block.values.both_nan,
    "EQUAL_INFINITIES": lambda block: block.values.equal_infinities,
    "ACTUAL_MASKED": lambda block: block.values.masks[0],
    "EXPECTED_MASKED": lambda block: block.values.masks[1],
    "EXCLUDED": lambda block: block.values.excluded,
    "ROUNDED": lambda block: block.values.error_is_rounded,
}


def describe(scan: Scan, panels: Panels) -> dict[str, Any]:
    """Return the scene as JSON: ``Scene`` in static/types.d.ts."""
    tabs = panels.tabs()
    pair, masked = scan.pair, scan.summary.masked
    highlights = palette.highlights(scan)
    return {
        "shape": pair.shape,
        "axes": axes.describe(pair),
        "size": pair.size,
        "kind": pair.kind,
        "names": text.names(pair),
        "subject": text.subject(pair) + (f", {masked:,} masked" if masked else ""),
        "reading": preparation.lines(scan) + reading_lines(pair.actual, pair.expected),
        "hasNan": scan.summary.nan > 0,
        "printsAsFloat32": text.prints_as_float32(pair),
        "hasUncertainty": pair.uncertainty is not None,
        "reasons": REASONS,
        "inconclusive": text.inconclusive(pair),
        "unrounded": _source_of_unrounded(pair),
        "layouts": [asdict(layout) for layout in bits.layouts(pair)],
        "diagnosis": diagnosis(scan),
        "tabs": [{"key": key, "title": x.title, "needs": x.needs} for key, x in tabs.items()],
        "panels": {key: panel.describe() for key, panel in tabs.items()},
        "etol": scan.settings.etol,
        "metrics": [asdict(metrics.metric(scan, key)) for key in metrics.labels(pair)],
        "highlights": [asdict(highlight) for highlight in highlights],
        "glyphCell": palette.GLYPH_CELL,
        "rare": palette.RARE,
        "themes": themes(),
        "view": {
            "panel": panels.first,
            "metric": metrics.first(scan),
            "plane": asdict(Plane.for_shape(pair.shape)),
            "window": None,
            "shown": [highlight.key for highlight in highlights if highlight.shown],
            "data": asdict(panels.data.views[0]) if "data" in tabs else None,
        },
    }


@cache
def themes() -> dict[str, Any]:
    return {"light": _theme(palette.LIGHT), "dark": _theme(palette.DARK)}


def diagnosis(scan: Scan) -> dict[str, Any]:
    """Return it as ``to_dict`` does, plus each finding's filter and the settings used."""
    described = tables.explanation(scan)
    findings = zip(described["diagnosis"]["findings"], explain(scan)[0].findings, strict=True)
    return {
        "settings": controls.values(scan),
        "findings": [
            fields | {"filter": asdict(filter_of(finding))} for fields, finding in findings
        ],
        "suggestion": None if scan.passed else described["suggestion"],
    }


def columns(scan: Scan) -> dict[str, Array]:
    """Return the per-element data that no slider changes, as flat arrays that lose no digit."""
    measured = scan.map(lambda block: (block.extent.box, _measure(block)), reads_inputs=True)
    if not (parts := list(measured)):
        return columns_of(scan.select())

    def column(name: str) -> Array:
        dtype = np.result_type(*{part[name].dtype for _, part in parts})
        return assembled(scan.pair.shape, ((box, x[name]) for box, x in parts), dtype).ravel()

    return {name: _portable(column(name)) for name in parts[0][1]}


def columns_of(elements: EvaluatedBlock) -> dict[str, Array]:
    return {name: _portable(values) for name, values in _measure(elements).items()}


@np.errstate(all="ignore")
def _measure(block: EvaluatedBlock) -> dict[str, Any]:
    pair = block.pair
    found: dict[str, Any] = {"flags": _flags(block)}
    for name, stored in zip(SIDES, block.values.stored, strict=True):
        if format_of(stored.dtype).kind == "complex":
            wide = stored.astype(np.complex128)
            found |= {name: wide.real, f"{name}Imaginary": wide.imag}
        else:
            found[name] = stored
    if pair.has_remainders:
        found["actualRemainder"], found["expectedRemainder"] = block.values.remainders
    if pair.kind != "float":  # for two floats, the browser's own subtraction is the rule's
        found["difference"] = block.values.difference
    if pair.kind == "complex":
        found |= {
            "magnitude": block.values.magnitude,
            "largerMagnitude": block.values.larger_magnitude,
        }
    else:
        found["ulps"] = block.distances.ulps
    if sent := sent_as_data(pair):
        found["sentMarks"] = sum(as_bit(mark, mark.highlight.members(block)) for mark in sent)
    if pair.estimate is not None:
        found["reasons"] = block.values.reasons
    if pair.uncertainty is not None:
        found["uncertainty"] = block.values.uncertainty
    if pair.before_rounding is not None:
        found["tieDistance"] = block.distances.tie_distance
    if _source_of_unrounded(pair) == "unrounded":
        found["unrounded"] = block.values.before_rounding
    if pair.inputs is not None and format_of(pair.inputs.dtype).kind != "complex":
        found["inputs"] = input_values(block)
    return found


def _portable(values: Array) -> Array:
    compact = _compact(values)
    return np.ascontiguousarray(compact, compact.dtype.newbyteorder("<"))


def _source_of_unrounded(pair: Pair) -> str | None:
    """The column that holds the values before rounding."""
    if pair.before_rounding is None:
        return None
    if pair.unrounded is not None:
        return "unrounded"
    return "actual" if pair.before_rounding is pair.actual.values else "expected"


def _theme(theme: palette.Theme) -> dict[str, Any]:
    return {
        "paper": palette.rgb(theme.paper),
        "colours": {key: palette.rgb(colour) for key, colour in theme.colours.items()},
        "ramps": {name: theme.ramp(name).tolist() for name in theme.ramps},
    }


def _flags(block: EvaluatedBlock) -> Array:
    each = (flag(block) * np.uint8(1 << bit) for bit, flag in enumerate(FLAGS.values()))
    return np.asarray(sum(each))


@np.errstate(all="ignore")
def _compact(values: Array) -> Array:
    """Return values in a small type that JavaScript has, and that holds them all exactly."""
    if values.dtype.name in ("uint8", "int8", "int16", "float32", "int64", "uint64"):
        return values
    values = values.astype(np.float64, copy=False)

    def fits(dtype: type, some: Array) -> bool:
        back = some.astype(dtype).astype(np.float64)
        differs = back.view(np.int64) != some.view(np.int64)  # in bits, so that -0 stays
        return not differs.any() or bool(np.isnan(back[differs]).all())

    for dtype in (np.uint8, np.int8, np.int16, np.float32, np.uint32):
        if fits(dtype, values[:64]) and fits(dtype, values):
            return values.astype(dtype)
    return values
