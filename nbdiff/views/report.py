"""The explorer as one HTML file."""

from __future__ import annotations

import base64
import os
import secrets
import shutil
import zlib
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.core.errors import InputError
from nbdiff.core.scan import Scan
from nbdiff.sources.files import is_array_file
from nbdiff.views import assets, controls, figure, scene, text
from nbdiff.views.plane import Plane


def render(scan: Scan, view: dict[str, Any] | None = None) -> str:
    """Return the page. ``view`` is what an explorer has on show; by default, its first view."""
    live = None
    if scan.pair.size <= scene.BROWSER_LIMIT:
        spec = controls.describe(scan)
        live = {
            "scene": scene.describe(scan) | ({"view": view} if view else {}),
            "state": {"controls": spec, **controls.state(spec)},
            "columns": _pack(scene.columns(scan)),
        }
    picture = (
        figure.draw(scan, view["metric"], Plane(**view["plane"])) if view else figure.draw(scan)
    )
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    return environment.from_string(assets.read("report.html")).render(
        names=text.names(scan.pair),
        summary=text.summary(scan),
        picture=base64.b64encode(figure.png(picture)).decode(),
        limit=f"{scene.BROWSER_LIMIT:,}",
        style=assets.read("explorer.css") + assets.read("report.css"),
        script=assets.script("report.js"),
        live=live,
    )


def write(scan: Scan, path: str | os.PathLike[str]) -> Path:
    """Write the page whole or not at all."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"the report's path must be a string or a Path; got {path!r}.")
    target = Path(os.path.expanduser(path))  # noqa: PTH111 - Path's version raises for "~name"
    if "\0" in str(target) or is_array_file(target):
        raise InputError(
            f"{str(target)!r} is an array file, or no file name. End the name in .html."
        )
    try:
        _replace(target.resolve(), render(scan).encode())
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


def _pack(columns: dict[str, Array]) -> list[dict[str, Any]]:
    """Compress without loss. ``unpack`` in static/report.js undoes it."""
    packed = []
    for name, column in columns.items():
        raw = column.view(np.uint8)
        # Close values share their high bytes, which XOR turns into runs of zeros.
        xor = name == "expected" and column.dtype == columns["actual"].dtype
        if xor:
            raw = raw ^ columns["actual"].view(np.uint8)
        by_significance = raw.reshape(-1, column.itemsize).T.tobytes()
        data = base64.b64encode(zlib.compress(by_significance, 4)).decode()
        packed.append({"name": name, "dtype": column.dtype.name, "xor": xor, "data": data})
    return packed
