"""Reading HDF5, and NetCDF 4, which is HDF5. The file is open only while an array is read."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.core.errors import InputError
from nbdiff.core.skipped import Skipped
from nbdiff.engine.watch import COPY_LIMIT
from nbdiff.sources import cf
from nbdiff.sources.attributes import of_array, unused_attributes
from nbdiff.sources.files.archive import Archive, Item, is_text
from nbdiff.sources.files.common import (
    Hints,
    check_present,
    check_visited,
    guard_against_change,
    reading,
)
from nbdiff.sources.files.variables import Variable, coordinates_in, listed
from nbdiff.sources.libraries import library

_BARE_DIMENSION = b"This is a netCDF dimension but not a netCDF variable"
_NOT_A_COORDINATE = "_nc4_non_coord_"  # before a NetCDF variable that has a dimension's name


def read(file: Path, hints: Hints) -> Archive:
    with library("h5py", file).File(file, "r") as opened:
        root = opened["/"]
        keeps_order = bool(root.id.get_create_plist().get_link_creation_order())
        items = _Walk(file, hints).group(root, b"", (root,))
        return Archive(file, items, keeps_order=keeps_order)


class _Walk:
    """Lists a file. Paths are bytes, since HDF5 does not insist on UTF-8."""

    def __init__(self, file: Path, hints: Hints) -> None:
        self._file, self._hints, self._h5py = file, hints, library("h5py", file)
        self._visited = count(1)

    def group(self, group: Any, path: bytes, above: tuple[Any, ...]) -> Iterator[Item]:
        yield from unused_attributes(_name(path), group.attrs)
        for key in group:
            check_visited(str(self._file), next(self._visited))
            key = key if isinstance(key, bytes) else key.encode()
            try:
                yield from self._member(group, key, path + b"/" + key, above)
            except (OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
                if isinstance(error, InputError):
                    raise
                yield self._unread(
                    path + b"/" + key, "unreadable", f"cannot be read by h5py ({error})"
                )

    def _member(
        self, group: Any, key: bytes, path: bytes, above: tuple[Any, ...]
    ) -> Iterator[Item]:
        h5py, link = self._h5py, group.id.links.get_info(key).type
        item = None if link == h5py.h5l.TYPE_EXTERNAL else group.get(key)
        if link == h5py.h5l.TYPE_EXTERNAL or (item and item.id.fileno != group.id.fileno):
            problem = "is a link to another file, which is not followed"
            yield self._unread(path, "link", problem, "Compare those files.")
        elif item is None and link == h5py.h5l.TYPE_SOFT:
            yield Skipped(_name(path), "link to nothing")
        elif item in above:
            yield Skipped(_name(path), "link to its own group")
        elif isinstance(item := group[key] if item is None else item, h5py.Group):
            yield from self.group(item, path, (*above, item))
        elif isinstance(item, h5py.Dataset) and not _is_bare_dimension(item):
            yield from self._dataset(item, path)

    def _dataset(self, dataset: Any, path: bytes) -> Iterator[Item]:
        name, dtype, attributes = _name(path), dataset.dtype, dataset.attrs
        if dataset.shape is None:
            yield Skipped(name, "no values")
        elif self._h5py.check_ref_dtype(dtype):
            yield Skipped(name, "references")
        elif dtype.kind == "O" and not is_text(dtype):
            yield self._unread(path, "ragged", "is ragged: its rows may differ in length")
        else:
            describe = partial(variable, self._file.absolute(), path)
            yield from listed(name, dtype, describe, self._hints, is_coordinate=dataset.is_scale)
        yield from unused_attributes(
            name, attributes, () if dtype.names else cf.meaningful(attributes)
        )

    def _unread(
        self, path: bytes, reason: str, problem: str, remedy: str = "Save it as a plain array."
    ) -> Skipped:
        name = _name(path)
        return Skipped(name, reason, error=f"{self._file}:{name} {problem}. {remedy}")


def variable(file: Path, path: bytes) -> Variable:
    """Describe the dataset at ``path``, without reading its values."""
    label, h5py = f"{file}:{_name(path)}", library("h5py", file)
    with h5py.File(file, "r") as opened:
        found = opened[path]
        if found.external or found.is_virtual:
            raise InputError(f"{label} keeps its values in other files. Compare those.")
        _require_filters(h5py, found, label)
        size, stored = file.stat().st_size, found.id.get_storage_size()
        offset = found.id.get_offset()  # None unless its values lie in one piece
        mapped = None
        is_large = found.nbytes > COPY_LIMIT and offset and stored
        if is_large and found.id.get_type() == h5py.h5t.py_create(found.dtype):
            check_present(label, f"{found.dtype.name} {found.shape}", found.nbytes, size - offset)
            mapped = partial(np.memmap, file, mode="r", offset=offset, shape=found.shape)
        dimensions, scales = _dimensions(found)
        attributes = cf.meaningful(found.attrs)
        return Variable(
            label,
            partial(_part, file, path, guard_against_change(file)),
            found.shape,
            found.dtype,
            found.chunks,
            min(stored, size),
            attributes,
            dimensions,
            {axis: partial(variable, file, scale) for axis, scale in scales.items()},
            coordinates_in(found.attrs),
            mapped,
            of_array(found.attrs, attributes, label),
        )


def _dimensions(dataset: Any) -> tuple[tuple[str | None, ...], dict[int, bytes]]:
    """The name of each axis, and the path of its coordinate, from the dimension scales."""
    if not (dataset.is_scale or {"DIMENSION_LIST", "DIMENSION_LABELS"} & set(dataset.attrs)):
        return (), {}
    names, scales = [], {}
    for axis, dimension in enumerate(dataset.dims):
        scale = dataset if dataset.is_scale and not axis else next(iter(dimension.values()), None)
        names.append(dimension.label or (scale.name.rpartition("/")[2] if scale else None))
        if scale and not _is_bare_dimension(scale):
            scales[axis] = scale.name.encode()
    return tuple(names), scales


def _is_bare_dimension(dataset: Any) -> bool:
    title = dataset.attrs.get("NAME") if dataset.is_scale else None
    return isinstance(title, bytes) and title.startswith(_BARE_DIMENSION)


def _require_filters(h5py: Any, dataset: Any, label: str) -> None:
    settings = dataset.id.get_create_plist()
    for number, _, _, title in map(settings.get_filter, range(settings.get_nfilters())):
        if not h5py.h5z.filter_avail(number):
            with suppress(ImportError):
                importlib.import_module("hdf5plugin")  # which registers the common ones
        if not h5py.h5z.filter_avail(number):
            known_as = f" ({title.decode(errors='replace'):.40})" if title else ""
            raise InputError(
                f"{label} is HDF5 that needs the plugin for filter {number}{known_as}. "
                "Set HDF5_PLUGIN_PATH, or install the common ones: pip install hdf5plugin"
            )


def _part(
    file: Path, path: bytes, require_unchanged: Callable[[], None], index: Any, field: str | None
) -> Array:
    with reading(file):
        require_unchanged()
        with library("h5py", file).File(file, "r") as opened:
            dataset = opened[path]
            return np.asarray((dataset if field is None else dataset.fields(field))[index])


def _name(path: bytes) -> str:
    return path.decode(errors="backslashreplace").removeprefix("/").replace(_NOT_A_COORDINATE, "")
