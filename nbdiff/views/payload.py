"""Packs one pair for a report: compresses it, and leaves out elements until it fits."""

from __future__ import annotations

import base64
import json
import math
import zlib
from dataclasses import replace
from typing import Any

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.core.indexing import index_of
from nbdiff.diagnosis.sampling import WHOLE_UP_TO
from nbdiff.engine.frontier import Frontier, hull_vertices
from nbdiff.engine.questions import classes_of_violations, largest_errors
from nbdiff.engine.scan import Scan, class_counts
from nbdiff.views import controls, metrics, scene
from nbdiff.views.charts import extremes
from nbdiff.views.data.elements import surroundings
from nbdiff.views.data.view import DataView
from nbdiff.views.excerpt import ViewportSampler
from nbdiff.views.panels import Panels
from nbdiff.views.panels.base import CountingPanel
from nbdiff.views.plane import Grid, Plane, Region

_OVERVIEW = (170, 230)  # cells; what the map has room for
_MOST_WORST = 250_000
_CLOSE_UPS, _CLOSE_UP = 10, (21, 33)  # of the worst elements; rows and columns around each
_FULL_EXCERPT = 7e6  # bytes, about, before it is shrunk
_MOST_SHRINK = 2**13
_UNOPENED = 4  # times fewer cells for the Data tab, if the report does not open on it
_EFFORT = 2  # zlib's level; a higher one takes much longer, and saves little on numbers
_CHART_ERROR = 1e-6  # relative, of a stored mean or largest error; a chart shows three digits
_PER_COLUMN = 80  # bytes of JSON
_SAMPLE = (16, 2048)  # the number and length of the runs that estimate how well a pair compresses
_SURELY_FEW = 2**14  # elements; up to so many, trying is as quick as estimating
_DOUBT = 1.5  # a sample may compress this much worse than the whole


def ask_ahead(scan: Scan) -> None:
    """Let the next pass find whatever a report needs to know before it can choose elements."""
    if scan.pair.size > WHOLE_UP_TO:
        scan.ask(class_counts, classes_of_violations, extremes, hull_vertices, largest_errors)


def for_pair(scan: Scan, view: dict[str, Any] | None, room: float) -> dict[str, Any] | None:
    """Return at most ``room`` bytes of JSON, or None. ``view`` is what an explorer has on show."""
    with scan.holding():
        return _fitted(scan, view, room)


def size_of(pair: dict[str, Any]) -> int:
    """Return the most bytes of JSON that a result of ``for_pair`` takes."""
    columns = sum(len(x["data"]) + _PER_COLUMN for x in pair["columns"])
    return len(pair["head"]) + len(pair.get("excerpt", "")) + columns


def _fitted(scan: Scan, view: dict[str, Any] | None, room: float) -> dict[str, Any] | None:
    panels, spec = Panels(scan), controls.describe(scan)
    described = scene.describe(scan, panels)
    del described["themes"]  # a page stores these once, for all its pairs
    view = described["view"] = view or described["view"]
    head = deflated_json({"scene": described, "state": {"controls": spec, **controls.state(spec)}})
    room -= len(head)
    if _may_fit(scan, room) and (packed := pack(scene.columns(scan), room)) is not None:
        return {"head": head, "columns": packed}
    counting = {key: x for key, x in panels.tabs().items() if isinstance(x, CountingPanel)}
    frontier = Frontier.from_scan(scan).positions
    scan.ask(*(panel.tally for panel in counting.values()))  # in the pass of the first excerpt
    # Halve what is kept until it fits. The least is a few cells, a few elements and the frontier.
    shrink, counts = max(1, math.ceil(_FULL_EXCERPT / max(room, 1000))), None
    while shrink <= _MOST_SHRINK:
        kept, columns = _excerpt(scan, panels, view, frontier, shrink)
        named, counted = counts = counts or _panel_counts(scan, counting)
        excerpt = deflated_json(kept | {"panelCounts": named})
        if (packed := pack(columns | counted, room - len(excerpt))) is not None:
            return {"head": head, "excerpt": excerpt, "columns": packed}
        shrink *= 2
    return None


def _panel_counts(
    scan: Scan, panels: dict[str, CountingPanel]
) -> tuple[dict[str, Any], dict[str, Array]]:
    """Return the charts' counts with the name of a column for each list, and those columns."""
    columns: dict[str, Array] = {}

    def as_column(values: Array) -> str:
        is_whole = values.dtype.kind == "i"
        with np.errstate(all="ignore"):
            narrow = values.astype("<u4" if is_whole else "<f4")
        is_close = np.abs(narrow - values) <= (0 if is_whole else _CHART_ERROR * values)
        name = f"counts{len(columns)}"
        columns[name] = narrow if is_close.all() else values.astype("<f8")
        return name

    return {key: x.counts_as_json(scan, as_column) for key, x in panels.items()}, columns


def _may_fit(scan: Scan, room: float) -> bool:
    size, runs = scan.pair.size, _SAMPLE[0]
    if not _SURELY_FEW < size <= scene.BROWSER_LIMIT:
        return size <= scene.BROWSER_LIMIT
    length = min(_SAMPLE[1], size // runs // 16)
    starts, sampled = np.linspace(0, size - length, runs, dtype=np.int64), runs * length
    some = scan.gather(np.add.outer(starts, np.arange(length)).ravel())
    return pack(scene.columns_of(some), _DOUBT * room * sampled / size + 1000) is not None


def deflated_json(value: object) -> str:
    """Return compressed JSON in base64, for ``inflateJson`` in static/hosts/unpack.js."""
    content = json.dumps(value, separators=(",", ":")).encode()
    return base64.b64encode(zlib.compress(content, _EFFORT)).decode()


def _excerpt(
    scan: Scan, panels: Panels, view: dict[str, Any], frontier: Array, shrink: int
) -> tuple[dict[str, Any], dict[str, Array]]:
    """Keep the worst of each cell, the worst of all with their surroundings, and the frontier."""
    shape, most = scan.pair.shape, [math.ceil(cells / shrink**0.5) for cells in _OVERVIEW]
    plane, window = Plane.from_json(view["plane"]), view["window"] and Region(**view["window"])
    grids = dict.fromkeys(
        [Grid.for_plane(plane, most, window), Grid.for_plane(Plane.for_shape(shape), most)]
    )
    keys = [
        key for key in ("ratio", "absolute", "relative", "ulp") if key in metrics.labels(scan.pair)
    ]
    pictures = [(grid, metrics.metric(scan, key)) for grid in grids for key in keys]
    excerpt = ViewportSampler(_MOST_WORST // shrink, is_single_use=True).sample(scan, pictures)
    chosen = np.array([view["chosen"]] if "chosen" in view else [], np.int64)
    centres = [*excerpt.wanted[0][: _CLOSE_UPS // shrink], *chosen]
    excerpt.wanted += [plane.around(index_of(centre, shape), *_CLOSE_UP) for centre in centres]
    excerpt.wanted += [chosen, frontier]
    if view.get("data"):
        shown = DataView.from_json(view["data"])
        # On a tab that the reader may never open, a picture must not crowd out the worst elements.
        coarser = shrink * (1 if "data" in (view["panel"], panels.first) else _UNOPENED)
        for data_view in dict.fromkeys(
            [shown, replace(shown, window=None), *panels.data.views[:2]]
        ):
            excerpt.add_data_view(panels.data, data_view, coarser)
        excerpt.wanted += [surroundings(shown, shape, centre) for centre in centres]
    if scan.settings.ignore:  # the reader may switch that off, so keep the worst without it
        unignored = Scan(scan.pair, replace(scan.settings, ignore=()))
        excerpt.wanted.append(unignored.worst_positions(_MOST_WORST // shrink // 10))
    described, columns = excerpt.message()
    # At a tolerance that all omitted elements pass, counting the kept ones gives the exact count.
    rest = Frontier.from_scan(scan, without=columns["positions"].astype(np.int64))
    corners = rest.corners().tolist() if rest.obstacle is None else []
    return described | {"rest": corners, "most": most}, columns


def pack(columns: dict[str, Array], room: float = math.inf) -> list[dict[str, Any]] | None:
    """Compress without loss, if that fits. ``unpack`` in static/hosts/unpack.js undoes it."""
    packed = []
    for name, column in columns.items():
        raw = column.view(np.uint8)
        # Close values share their high bytes, which XOR turns into runs of zeros.
        xor = name == "expected" and column.dtype == columns["actual"].dtype
        if xor:
            raw = raw ^ columns["actual"].view(np.uint8)
        by_significance = raw.reshape(-1, column.itemsize).T.copy().data
        # Numbers repeat in runs or hardly at all, and searching for more takes twice as long.
        deflater = zlib.compressobj(_EFFORT, strategy=zlib.Z_RLE)
        data = base64.b64encode(deflater.compress(by_significance) + deflater.flush()).decode()
        if (room := room - len(data) - _PER_COLUMN) < 0:
            return None
        packed.append({"name": name, "dtype": column.dtype.name, "xor": xor, "data": data})
    return packed
