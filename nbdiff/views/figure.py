"""The static picture, painted with matplotlib."""

from __future__ import annotations

import base64
import html
import io
import textwrap
import warnings
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import FuncFormatter, MaxNLocator

from nbdiff.core.arithmetic import Array
from nbdiff.core.rule import Mark
from nbdiff.core.scan import Scan
from nbdiff.views import metrics, text
from nbdiff.views.palette import GLYPH_CELL, LIGHT, RAMP_LENGTH, RARE, Highlight, highlights, rgb
from nbdiff.views.plane import Grid, Plane
from nbdiff.views.pooling import Cells, pool

# The layout is in pixels at this resolution, and fixed, so that no cell falls between two pixels.
_DPI = 100
_SIZE = (880, 520)
_MAP = (72, 92, 560, 320)  # left, top, width, height
_BAR = (72, 474, 560, 10)
_MOST_CELLS = (_MAP[3] // 2, _MAP[2] // 2)
_LARGEST_CELL = (48, 96)
_LINE_LENGTH = 118
_INK, _MUTED, _STRIPE, _PASS, _FAIL = "#1f2328", "#636a73", "#aeb2b8", "#0a6b52", "#b5161b"
_MARKERS = {"square": "s", "ring": "o", "diamond": "D", "hollow_diamond": "D", "cross": "X"}
_NOTABLE = Mark.VIOLATION | Mark.IGNORED | Mark.NONFINITE
_OVERLAY: dict[str, Any] = {"scalex": False, "scaley": False, "clip_on": False, "zorder": 3}
_WORST: dict[str, Any] = {
    "ls": "none",
    "marker": "s",
    "ms": 14,
    "mfc": "none",
    "mec": _INK,
    "gid": "worst",
}
# Users' names are not TeX, and their own style must not move or hide anything.
_STYLE = ["default", {"text.parse_math": False, "font.size": 9, "hatch.linewidth": 0.6}]


class _NotebookFigure(Figure):
    """Shows in a notebook even if pyplot has never been imported."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return png(self), {"width": _SIZE[0]}


def draw(scan: Scan, metric_key: str | None = None, plane: Plane | None = None) -> Figure:
    plane = plane or Plane.of(scan.pair.shape)
    metric = metrics.metric(scan, metrics.first(scan) if metric_key is None else metric_key)
    with matplotlib.style.context(_STYLE):  # type: ignore[arg-type]
        figure = _NotebookFigure(figsize=(_SIZE[0] / _DPI, _SIZE[1] / _DPI), dpi=_DPI)
        _draw_heading(figure, scan)
        if scan.pair.size:
            classes = [highlight for highlight in highlights(scan) if highlight.shown]
            _draw_map(figure, scan, plane, metric, classes)
            _draw_colour_bar(figure, metric)
            _draw_legend(figure, scan, classes)
    return figure


def png(figure: Figure) -> bytes:
    stream = io.BytesIO()
    with warnings.catch_warnings(), matplotlib.style.context(_STYLE):  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script the font lacks
        figure.savefig(stream, format="png", dpi=1.5 * _DPI, metadata={"Software": None})
    return stream.getvalue()


def still(scan: Scan, css_class: str = "nbdiff-still") -> dict[str, str]:
    """The summary and the picture, as a notebook output that needs no kernel."""
    summary, picture = text.summary(scan), base64.b64encode(png(draw(scan))).decode()
    return {
        "text/plain": summary,
        "image/png": picture,
        "text/html": (
            f'<div class="{css_class}"><pre>{html.escape(summary)}</pre>'
            f'<img alt="Map of the violations" width="{_SIZE[0]}" style="max-width:100%" '
            f'src="data:image/png;base64,{picture}"></div>'
        ),
    }


def _axes(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    across, down = _SIZE
    axes = figure.add_axes(
        (left / across, 1 - (top + height) / down, width / across, height / down)
    )
    axes.tick_params(colors=_MUTED, length=2, labelsize=8)
    axes.spines[:].set_color(_STRIPE)
    return axes


def _write(figure: Figure, left: float, top: float, words: str, **style: Any) -> None:
    style.setdefault("color", _INK)
    figure.text(left / _SIZE[0], 1 - top / _SIZE[1], words, va="top", **style)


def _clipped(words: str, length: int) -> str:
    return words if len(words) <= length else words[: length - 1] + "…"


def _draw_heading(figure: Figure, scan: Scan) -> None:
    word, colour = ("PASS", _PASS) if scan.passed else ("FAIL", _FAIL)
    _write(figure, 14, 14, word, color=colour, weight="bold", size=11)
    verdict = text.verdict(scan)
    _write(figure, _MAP[0], 14, verdict, size=min(10.5, 8.2 * _LINE_LENGTH / len(verdict)))
    lines = textwrap.wrap(text.worst_element(scan) or "", _LINE_LENGTH, max_lines=2)
    subject = f"{' against '.join(text.names(scan.pair))}, {text.subject(scan.pair)}"
    lines.append(_clipped(subject, _LINE_LENGTH))
    _write(figure, _MAP[0], 37, "\n".join(lines), color=_MUTED, linespacing=1.4)


def _draw_map(
    figure: Figure, scan: Scan, plane: Plane, metric: metrics.Metric, classes: list[Highlight]
) -> None:
    cells = pool(scan, Grid.of(plane, _MOST_CELLS), metric)
    rows, columns = cells.position.shape
    height, width = min(_MAP[3], rows * _LARGEST_CELL[0]), min(_MAP[2], columns * _LARGEST_CELL[1])
    roomy = min(height / rows, width / columns) >= GLYPH_CELL
    axes = _axes(figure, _MAP[0], _MAP[1], width, height)
    stripes = Rectangle((0, 0), 1, 1, transform=axes.transAxes, zorder=-1, **_striped())
    axes.add_artist(stripes)
    extent = (-0.5, columns * cells.grid.bins[1] - 0.5, rows * cells.grid.bins[0] - 0.5, -0.5)
    image = _colours(scan, cells, metric, classes, roomy)
    axes.imshow(image, extent=extent, aspect="auto", interpolation="nearest")
    for highlight in classes:
        members = cells.marks & highlight.mark != 0
        if highlight.mark == Mark.VIOLATION and roomy:
            if len(metric.bands) == 1:  # with two, the colour already says it
                _outline(axes, cells, members)
        elif roomy:
            _draw_glyphs(axes, cells, members, highlight)
        elif np.count_nonzero(notable := members & (cells.marks & _NOTABLE != 0)) <= RARE:
            _draw_glyphs(axes, cells, notable, highlight)
    if scan.summary.worst.ratio and scan.worst_index is not None:
        worst = np.zeros(cells.grid.shape, bool)
        if cell := cells.grid.cell_of(scan.worst_index):
            worst[cell] = True
        axes.plot(*_centres(cells, worst), **_WORST, **_OVERLAY)
    _label_axes(axes, plane, cells)


def _colours(
    scan: Scan, cells: Cells, metric: metrics.Metric, classes: list[Highlight], roomy: bool
) -> Array:
    values = metric.values(scan.gather(cells.position.clip(0).ravel())).reshape(cells.marks.shape)
    violates = (cells.marks & Mark.VIOLATION != 0)[..., None]
    passing, failing = (
        LIGHT.ramp(band.ramp)[np.floor(band.position(values) * (RAMP_LENGTH - 1) + 0.5).astype(int)]
        for band in (metric.bands[0], metric.bands[-1])
    )
    colours = np.where(violates, failing, passing).astype(np.float64)
    for highlight in classes[1:]:
        if not roomy or highlight.mark == Mark.NONFINITE:
            members = (cells.marks & highlight.mark != 0)[..., None]
            tint = members * np.where(violates & (not roomy), 1, highlight.tint)
            colours += tint * (rgb(LIGHT.colours[highlight.key]) - colours)
    colours[cells.position < 0] = rgb(LIGHT.paper)
    opacity = np.where(cells.marks & Mark.IGNORED, 0, 255)
    return np.dstack([colours.round(), opacity]).astype(np.uint8)


def _centres(cells: Cells, members: Array) -> tuple[Array, Array]:
    row, column = np.nonzero(members)
    height, width = cells.grid.bins
    return (column + 0.5) * width - 0.5, (row + 0.5) * height - 0.5


def _outline(axes: Axes, cells: Cells, members: Array) -> None:
    boxes = [
        Rectangle((x - 0.5, y - 0.5), 1, 1) for x, y in zip(*_centres(cells, members), strict=True)
    ]
    colour = LIGHT.colours["violation"]
    axes.add_collection(PatchCollection(boxes, facecolor="none", edgecolor=colour, linewidth=1.5))


def _glyph_style(highlight: Highlight) -> dict[str, Any]:
    colour = LIGHT.colours[highlight.key]
    filled = highlight.glyph in ("diamond", "cross")
    return {
        "linestyle": "none",
        "marker": _MARKERS[highlight.glyph],
        "markersize": {"square": 10, "ring": 7, "cross": 7}.get(highlight.glyph, 5),
        "markerfacecolor": colour if filled else "none",
        "markeredgecolor": LIGHT.paper if filled else colour,
        "markeredgewidth": 0.6 if filled else 1.4,
        "alpha": 0.45 if highlight.mark == Mark.NEAR_TIE else 1,
    }


def _draw_glyphs(axes: Axes, cells: Cells, members: Array, highlight: Highlight) -> None:
    axes.plot(*_centres(cells, members), gid=highlight.key, **_glyph_style(highlight), **_OVERLAY)


def _label_axes(axes: Axes, plane: Plane, cells: Cells) -> None:
    wrapped = plane.rows is None and plane.height > 1
    row_step = plane.width if wrapped else 1
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5], min_n_ticks=1))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{'+' * wrapped}{int(x)}"))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: str(int(y) * row_step)))
    if plane.rows is not None:
        axes.set_ylabel(f"axis {plane.rows}", color=_MUTED)
    elif not wrapped:
        axes.set_yticks([])
    notes = [
        "" if plane.columns is None else f"axis {plane.columns}",
        f"in rows of {plane.width:,}" * wrapped,
        plane.describe_others(),
    ]
    if cells.grid.bins != (1, 1):
        notes.append("worst of each {} × {}".format(*cells.grid.bins))
    axes.set_xlabel("  ·  ".join(filter(None, notes)), color=_MUTED, loc="left")


def _draw_colour_bar(figure: Figure, metric: metrics.Metric) -> None:
    left, top, width, height = _BAR
    gap = 24
    each = (width - gap * (len(metric.bands) - 1)) / len(metric.bands)
    for number, band in enumerate(metric.bands):
        axes = _axes(figure, left + number * (each + gap), top, each, height)
        axes.imshow(LIGHT.ramp(band.ramp)[None], extent=(0, 1, 0, 1), aspect="auto")
        axes.set_xticks(np.linspace(0, 1, len(band.ticks)), band.ticks)
        for label, side in zip(axes.get_xticklabels(), ("left", "center", "right"), strict=False):
            label.set(ha=side)
        axes.set_yticks([])
        title = ": ".join(
            filter(None, (band.label, _clipped(metric.label, 60) if band.ticks else ""))
        )
        axes.set_title(title, loc="left", size=8, color=_MUTED, pad=3)


def _striped() -> dict[str, Any]:
    return {"facecolor": LIGHT.paper, "edgecolor": _STRIPE, "hatch": "/////", "linewidth": 0}


def _draw_legend(figure: Figure, scan: Scan, classes: list[Highlight]) -> None:
    handles: list[Line2D | Patch] = []
    for highlight in classes:
        label = f"{highlight.label}: {scan.count(highlight.mark):,}"
        failing = scan.count(highlight.mark | Mark.VIOLATION)
        if failing and highlight.mark != Mark.VIOLATION:
            label += f"\n{failing:,} violating"
        handles.append(Line2D([], [], label=label, **_glyph_style(highlight)))
    if scan.summary.worst.ratio:
        handles.append(Line2D([], [], label="worst element", **_WORST))
    if scan.summary.ignored:
        handles.append(Patch(label=f"ignored: {scan.summary.ignored:,}", **_striped()))
    corner = ((_MAP[0] + _MAP[2] + 14) / _SIZE[0], 1 - _MAP[1] / _SIZE[1])
    figure.legend(
        handles=handles,
        loc="upper left",
        bbox_to_anchor=corner,
        frameon=False,
        labelspacing=0.9,
        borderaxespad=0,
        labelcolor=_INK,
    )
    note = "Small cells take a glyph's colour:\nsolid where they fail."
    _write(figure, _MAP[0] + _MAP[2] + 20, _BAR[1] - 12, note, color=_MUTED, size=8)
