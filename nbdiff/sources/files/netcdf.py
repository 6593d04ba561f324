"""Reading classic NetCDF, whose header SciPy parses. NetCDF 4 is HDF5, and ``hdf5`` reads it."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.core.indexing import Shape
from nbdiff.sources import cf
from nbdiff.sources.attributes import of_array, unused_attributes
from nbdiff.sources.files.archive import Archive, Item
from nbdiff.sources.files.common import Hints, guard_against_change, reading
from nbdiff.sources.files.variables import Variable, coordinates_in, listed
from nbdiff.sources.libraries import library

_MARK = "@"  # before the name of an attribute


class _Layout(NamedTuple):
    """Where a variable lies. With this, the file need not stay open."""

    shape: Shape
    dtype: np.dtype[Any]
    offset: int
    strides: tuple[int, ...]


def read(file: Path, hints: Hints) -> Archive:
    class Reader(library("scipy.io", file).netcdf_file):  # type: ignore[misc]
        """Prefixes attribute names, since "mode" or "data" would overwrite SciPy's own members."""

        def _read_att_array(self) -> dict[str, Any]:
            return {_MARK + name: value for name, value in super()._read_att_array().items()}

    with file.open("rb") as stream, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Cannot close a netcdf_file")  # its map is freed later
        with Reader(stream, mmap=True) as opened:
            return Archive(file, _items(opened, file.absolute(), hints), keeps_order=True)


def _items(opened: Any, file: Path, hints: Hints) -> Iterator[Item]:
    require_unchanged = guard_against_change(file)
    coordinates = {name for name, x in opened.variables.items() if x.dimensions[:1] == (name,)}
    described: dict[str, Variable] = {}
    yield from unused_attributes("", _attributes(opened))
    for name, found in opened.variables.items():
        layout, attributes = _layout(found.data), cf.meaningful(_attributes(found))
        described[name] = Variable(
            f"{file}:{name}",
            partial(_part, file, layout, require_unchanged),
            layout.shape,
            layout.dtype.newbyteorder("="),
            None,
            found.data.nbytes,
            attributes,
            tuple(map(_as_utf_8, found.dimensions)),
            {
                axis: partial(described.__getitem__, dimension)
                for axis, dimension in enumerate(found.dimensions)
                if dimension in coordinates
            },
            coordinates_in(_attributes(found)),
            unused=of_array(_attributes(found), attributes, f"{file}:{name}"),
        )
        describe, shown = partial(described.__getitem__, name), _as_utf_8(name)
        yield from listed(shown, layout.dtype, describe, hints, is_coordinate=name in coordinates)
        yield from unused_attributes(shown, _attributes(found), attributes)


def _attributes(owner: Any) -> dict[str, Any]:
    return {name[1:]: value for name, value in vars(owner).items() if name.startswith(_MARK)}


def _as_utf_8(name: str) -> str:
    """The format's names are UTF-8, and SciPy reads and writes them as Latin-1."""
    return name.encode("latin-1").decode(errors="backslashreplace")


def _layout(mapped: Array) -> _Layout:
    start = mapped
    while isinstance(start.base, np.ndarray):
        start = start.base
    offset = mapped.ctypes.data - start.ctypes.data if mapped.size else 0
    return _Layout(mapped.shape, mapped.dtype, offset, mapped.strides)


def _part(
    file: Path, layout: _Layout, require_unchanged: Callable[[], None], index: Any, _field: None
) -> Array:
    with reading(file):
        require_unchanged()
        shape, dtype, offset, strides = layout
        values: Array = np.ndarray(shape, dtype, np.memmap(file, mode="r"), offset, strides)
        return np.array(values[index], dtype.newbyteorder("="))
