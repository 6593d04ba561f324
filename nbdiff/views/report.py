"""The explorer as one HTML file."""

from __future__ import annotations

import base64
import math
import numbers
import os
import secrets
import shutil
import zlib
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.core.blocks import index_of
from nbdiff.core.errors import InputError
from nbdiff.core.frontier import Frontier
from nbdiff.core.scan import Scan
from nbdiff.sources.files import is_array_file
from nbdiff.views import assets, controls, figure, metrics, scene, text
from nbdiff.views.charts import TALLIED, Charts
from nbdiff.views.excerpt import Surveyor
from nbdiff.views.plane import Grid, Plane, Region

DEFAULT_MB = 15
_LEAST_MB = 2
_OVERVIEW = (170, 230)  # cells; what the map has room for
_MOST_WORST = 250_000
_CLOSE_UPS, _CLOSE_UP = 10, (21, 33)  # what the table of the worst elements leads to


def render(scan: Scan, view: dict[str, Any] | None = None, max_mb: float = DEFAULT_MB) -> str:
    """Return the page. ``view`` is what an explorer has on show; by default, its first view."""
    charts, spec = Charts(scan), controls.describe(scan)
    described = scene.describe(scan, charts)
    view = described["view"] = view or described["view"]
    live = {"scene": described, "state": {"controls": spec, **controls.state(spec)}}
    picture = figure.png(figure.draw(scan, view["metric"], Plane.from_json(view["plane"])))
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    page = partial(
        environment.from_string(assets.read("report.html")).render,
        names=text.names(scan.pair),
        summary=text.summary(scan),
        picture=base64.b64encode(picture).decode(),
        style=assets.style() + assets.read("report.css"),
        script=assets.script("report.js"),
    )

    def room() -> float:
        """Bytes left for columns; each also has a few for its name."""
        return max_mb * 1e6 - len(page(live=live).encode()) - 5000

    if scan.pair.size <= scene.BROWSER_LIMIT and (whole := _pack(scene.columns(scan), room())):
        return page(live=live | {"columns": whole})
    live["tallies"] = {panel: scene.chart_counts(charts, scan, panel) for panel in TALLIED}
    frontier = Frontier.of(scan).positions
    # Halving what is kept ends: at last it is a few cells, a few elements and the frontier.
    for shrink in (2**k for k in range(8)):
        live["excerpt"], columns = _excerpt(scan, view, frontier, shrink)
        if packed := _pack(columns, room()):
            return page(live=live | {"columns": packed})
    raise InputError(f"the report does not fit in {max_mb} MB. Raise max_mb.")


def _excerpt(
    scan: Scan, view: dict[str, Any], frontier: Array, shrink: int
) -> tuple[dict[str, Any], dict[str, Array]]:
    """Keep the worst of each cell, the worst of all with their surroundings, and the frontier."""
    shape, most = scan.pair.shape, [math.ceil(cells / shrink**0.5) for cells in _OVERVIEW]
    plane, window = Plane.from_json(view["plane"]), view["window"] and Region(**view["window"])
    grids = dict.fromkeys([Grid.of(plane, most, window), Grid.of(Plane.of(shape), most)])
    keys = [
        key for key in ("ratio", "absolute", "relative", "ulp") if key in metrics.labels(scan.pair)
    ]
    pictures = [(grid, metrics.metric(scan, key)) for grid in grids for key in keys]
    excerpt = Surveyor(_MOST_WORST // shrink).survey(scan, pictures)
    chosen = np.array([view["chosen"]] if "chosen" in view else [], np.int64)
    centres = [*excerpt.wanted[0][: _CLOSE_UPS // shrink], *chosen]
    excerpt.wanted += [plane.around(index_of(centre, shape), *_CLOSE_UP) for centre in centres]
    excerpt.wanted += [chosen, frontier]
    if scan.settings.ignore:  # for when that is switched off
        heeding = Scan(scan.pair, replace(scan.settings, ignore=()))
        excerpt.wanted.append(heeding.worst_positions(_MOST_WORST // shrink // 10))
    described, columns = excerpt.message()
    # Where all that is left out passes, the count among those kept is the exact one.
    rest = Frontier.of(scan, without=excerpt.positions)
    corners = rest.corners().tolist() if rest.obstacle is None else []
    return described | {"rest": corners, "most": most}, columns


def write(scan: Scan, path: str | os.PathLike[str], max_mb: float) -> Path:
    """Write the page whole or not at all."""
    if not isinstance(max_mb, numbers.Real) or not max_mb >= _LEAST_MB:
        raise InputError(
            f"max_mb must be a number of megabytes, {_LEAST_MB} or more; got {max_mb!r}."
        )
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"the report's path must be a string or a Path; got {path!r}.")
    target = Path(os.path.expanduser(path))  # noqa: PTH111 - Path's version raises for "~name"
    if "\0" in str(target) or is_array_file(target):
        raise InputError(
            f"{str(target)!r} is an array file, or no file name. End the name in .html."
        )
    try:
        _replace(target.resolve(), render(scan, max_mb=max_mb).encode())
    except OSError as error:
        raise InputError(
            f"cannot write {target}: {error.strerror}. Name a file in a folder that exists "
            "and can be written to."
        ) from error
    return target


def _replace(target: Path, content: bytes) -> None:
    if target.exists() and not target.is_file():  # renaming would destroy a device or a pipe
        target.write_bytes(content)
        return
    draft = target.with_name(f".nbdiff-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _pack(columns: dict[str, Array], room: float = math.inf) -> list[dict[str, Any]] | None:
    """Compress without loss, if that fits. ``unpack`` in static/report.js undoes it."""
    packed = []
    for name, column in columns.items():
        raw = column.view(np.uint8)
        # Close values share their high bytes, which XOR turns into runs of zeros.
        xor = name == "expected" and column.dtype == columns["actual"].dtype
        if xor:
            raw = raw ^ columns["actual"].view(np.uint8)
        by_significance = raw.reshape(-1, column.itemsize).T.tobytes()
        data = base64.b64encode(zlib.compress(by_significance, 4)).decode()
        if (room := room - len(data)) < 0:
            return None
        packed.append({"name": name, "dtype": column.dtype.name, "xor": xor, "data": data})
    return packed
