"""Reading Zarr arrays and groups from folders."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import partial
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.core.errors import InputError
from nbdiff.core.skipped import Skipped
from nbdiff.sources import cf
from nbdiff.sources.attributes import of_array, unused_attributes
from nbdiff.sources.files.archive import Archive, Item, is_text
from nbdiff.sources.files.common import Hints, check_visited, first_line, reading
from nbdiff.sources.files.variables import (
    Variable,
    coordinates_in,
    listed,
    values_of,
)
from nbdiff.sources.libraries import library

_MARKERS = ("zarr.json", ".zarray", ".zgroup")
_METADATA = (*_MARKERS, ".zattrs", ".zmetadata")


def is_store(folder: Path) -> bool:
    return folder.suffix.lower() == ".zarr" or _is_described(folder)


def read(folder: Path, hints: Hints) -> Array | Archive:
    folder = folder.absolute()
    root = _opened(folder)
    if not hasattr(root, "dtype"):
        return Archive(folder, _items(folder, folder, hints, count(1)), keeps_order=False)
    whole = partial(values_of, _variable(folder), hints)
    if not root.dtype.names:
        return whole()
    fields = listed("", root.dtype, partial(_variable, folder), hints, is_coordinate=False)
    return Archive(folder, fields, keeps_order=True, whole=whole)


def _items(folder: Path, root: Path, hints: Hints, visited: Iterator[int]) -> Iterator[Item]:
    """List a group by walking its folders. Zarr's listing stops at an array it cannot open."""
    check_visited(str(root), next(visited))
    name = "/".join(folder.relative_to(root).parts)
    try:
        with reading(folder):
            found = _opened(folder) if _is_described(folder) else None
    except InputError as error:
        yield Skipped(name, "unreadable", error=str(error))
        return
    if found is not None and hasattr(found, "dtype"):
        is_coordinate = _dimensions(found) == (folder.name,)
        describe = partial(_variable, folder)
        yield from listed(name, _dtype(found), describe, hints, is_coordinate=is_coordinate)
        yield from unused_attributes(name, found.attrs, cf.meaningful(cf.of_zarr(found)))
        return
    yield from unused_attributes(name, () if found is None else found.attrs)
    for path in sorted(folder.iterdir()):
        if path.is_dir():
            yield from _items(path, root, hints, visited)
        elif path.name not in _METADATA:
            inner = path.relative_to(root).as_posix()
            # A chunk's name is numbers, so this folder was an array.
            is_chunk = path.name.replace(".", "").isdigit()
            lost = f"{folder} has chunks, but no description of their array. Copy it again."
            yield Skipped(inner, "unknown format", error=lost if is_chunk else None)


def _is_described(folder: Path) -> bool:
    return any((folder / name).is_file() for name in _MARKERS)


def _opened(folder: Path) -> Any:
    zarr = library("zarr", folder)
    try:
        return zarr.open(folder, mode="r")
    except (KeyError, TypeError, ValueError) as error:
        if isinstance(error, json.JSONDecodeError | UnicodeError) or not _is_described(folder):
            raise
        raise InputError(
            f"{folder} is described in terms that zarr {zarr.__version__} does not know "
            f"({first_line(error)}). Install the package of its codec or dtype, or a newer zarr."
        ) from error


def _variable(folder: Path) -> Variable:
    array = _opened(folder)
    if (array.dtype.hasobject and not is_text(_dtype(array))) or "pickle" in _codecs(array):
        raise InputError(
            f"{folder} holds pickles or objects, and reading them could run code. "
            "Save it again with a number type and the default codecs."
        )
    dimensions = _dimensions(array)
    found = {axis: _coordinate(folder, name) for axis, name in enumerate(dimensions)}
    attributes = cf.meaningful(cf.of_zarr(array))
    return Variable(
        str(folder),
        partial(_part, array, folder),
        array.shape,
        _dtype(array),
        array.chunks,
        sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()),
        attributes,
        dimensions,
        {axis: partial(_variable, path) for axis, path in found.items() if path},
        coordinates_in(array.attrs),
        unused=of_array(array.attrs, attributes, str(folder)),
    )


def _coordinate(folder: Path, dimension: str | None) -> Path | None:
    """The array of that name in the folder's group, or in the nearest group above."""
    if not dimension or dimension == ".." or Path(dimension).name != dimension:
        return None  # the name comes from the file, and must not lead out of the store
    for group in takewhile(_is_described, folder.parents):
        found = _opened(path) if _is_described(path := group / dimension) else None
        if hasattr(found, "dtype") and _dimensions(found) == (dimension,):
            return path
    return None


def _dimensions(array: Any) -> tuple[str | None, ...]:
    own = getattr(array.metadata, "dimension_names", None)  # of format 3
    names = tuple(own or array.attrs.get("_ARRAY_DIMENSIONS", ()))
    return names if len(names) == array.ndim else ()


def _dtype(array: Any) -> np.dtype[Any]:
    """Return the dtype, marked as text where older releases of zarr give strings as objects."""
    is_strings = (
        array.dtype.kind == "O" and "vlen" in _codecs(array) and "array" not in _codecs(array)
    )
    return np.dtype(object, metadata={"vlen": str}) if is_strings else np.dtype(array.dtype)


def _codecs(array: Any) -> str:
    described = array.metadata.to_dict()
    return repr([described.get(key) for key in ("codecs", "filters", "compressor")]).lower()


def _part(array: Any, folder: Path, index: Any, field: str | None) -> Array:
    with reading(folder):
        folder.stat()  # Zarr would read a store that is gone as its fill value
        values = np.asarray(array[index])
        return values if field is None else values[field]
