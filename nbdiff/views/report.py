"""The explorer as one HTML file."""

from __future__ import annotations

import base64
import numbers
import os
import secrets
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure

from nbdiff.core.errors import InputError
from nbdiff.core.scan import Scan
from nbdiff.sources.files import is_array_file
from nbdiff.views import assets, figure, payload, scene, text
from nbdiff.views.plane import Plane

DEFAULT_MB = 15
_LEAST_MB = 2


def render(scan: Scan, max_mb: float = DEFAULT_MB, view: dict[str, Any] | None = None) -> str:
    """Return the page. ``view`` is what an explorer has on show; by default, its first view."""
    picture = figure.draw(scan, *(view["metric"], Plane.from_json(view["plane"])) if view else ())
    page = template("report.js", text.names(scan.pair), text.summary(scan), picture, figure.MAP)
    live = {"themes": scene.themes(), "pair": {"head": "", "columns": []}}
    if (pair := payload.of(scan, view, max_mb * 1e6 - len(page(live=live).encode()))) is None:
        raise InputError(f"the report does not fit in {max_mb} MB. Raise max_mb.")
    return page(live=live | {"pair": pair})


def template(
    script: str, names: tuple[str, str], summary: str, picture: Figure, description: str
) -> Callable[..., str]:
    """A page that lacks only ``live``, the JSON for the script's ``startReport``."""
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    return partial(
        environment.from_string(assets.read("report.html")).render,
        names=names,
        summary=summary,
        picture=base64.b64encode(figure.png(picture)).decode(),
        description=description,
        style=assets.style() + assets.read("report.css"),
        script=assets.script(script),
    )


def write(page: Callable[[float], str], path: str | os.PathLike[str], max_mb: float) -> Path:
    """Write ``page(max_mb)`` whole or not at all."""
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
        _replace(target.resolve(), page(max_mb).encode())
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
