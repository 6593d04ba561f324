"""MATLAB's .mat files: SciPy reads those up to version 7, and version 7.3 is HDF5."""

from __future__ import annotations

import math
import struct
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.sources.files import hdf5
from nbdiff.sources.files.common import Archive, Hints, check_present, check_unpacked, library
from nbdiff.sources.files.kinds import MATLAB_AS_HDF5
from nbdiff.sources.tensors import to_numpy

_COMPRESSED = 15  # miCOMPRESSED
_CLASSES = {"double": "float64", "single": "float32", "logical": "bool"}
_CLASSES |= {f"{u}int{bits}": f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)}


def read(file: Path, hints: Hints) -> Archive:
    with file.open("rb") as stream:
        is_hdf5 = stream.read(len(MATLAB_AS_HDF5)) == MATLAB_AS_HDF5
    readers = (_version_7_3 if is_hdf5 else _older)(file.absolute(), hints)
    return Archive(file, dict(readers), keeps_order=not is_hdf5)


def _older(file: Path, _hints: Hints) -> Iterator[tuple[str, Callable[[], Array]]]:
    io = library("scipy.io", file)

    _check_sizes(file)

    def variable(name: str) -> Any:
        return io.loadmat(file, variable_names=[name])[name]

    def array(name: str, kind: str) -> Array:
        values = to_numpy(variable(name), f"{file}:{name}")
        # MATLAB stores whole numbers in the smallest type that holds them.
        dtype = np.dtype(_CLASSES.get(kind, "float64"))
        is_complex = values.dtype.kind == "c"
        return values.astype(np.result_type(dtype, 1j) if is_complex else dtype, copy=False)

    for name, shape, kind in io.whosmat(file):
        if kind in (*_CLASSES, "sparse") and not name.startswith("__"):
            yield name, partial(array, name, kind)
        elif kind in ("struct", "cell"):  # which have to be read to be listed
            check_unpacked(f"{file}:{name}", 8 * math.prod(shape), file.stat().st_size)
            yield from _parts(variable(name), name)


def _check_sizes(file: Path) -> None:
    """Each variable starts with its type and its size, and so does what a compressed one holds."""
    size = file.stat().st_size
    with file.open("rb") as stream:
        header = stream.read(128)
        tag = struct.Struct("<II" if header.endswith(b"IM") else ">II")
        while header.startswith(b"MATLAB") and (start := stream.read(tag.size)):
            kind, stored = tag.unpack(start)
            end = stream.tell() + stored
            check_present(str(file), "a variable", stored, size - stream.tell())
            if kind == _COMPRESSED:
                inner = zlib.decompressobj().decompress(stream.read(min(stored, 4096)), tag.size)
                check_unpacked(str(file), tag.unpack(inner)[1], stored)
            stream.seek(end)


def _parts(value: Any, name: str) -> Iterator[tuple[str, Callable[[], Array]]]:
    if value.dtype.names:
        for k, item in enumerate(value.flat):
            for field in value.dtype.names:
                yield from _parts(item[field], f"{name}{f'.{k}' * (value.size > 1)}.{field}")
    elif value.dtype.kind == "O":
        for k, item in enumerate(value.flat):
            if item is not None:
                yield from _parts(item, f"{name}.{k}")
    elif value.dtype.kind in "biufc":
        yield name, partial(to_numpy, value, name)


def _version_7_3(file: Path, hints: Hints) -> Iterator[tuple[str, Callable[[], Array]]]:
    def array(name: str, kind: str, is_empty: bool) -> Array:
        values = hdf5.dataset(file, name, hints).T  # MATLAB writes column by column
        if is_empty:  # then its shape is stored
            return np.empty(0, _CLASSES[kind]).reshape(values.ravel().tolist())
        if values.dtype.names:
            joined = np.empty(values.shape, np.result_type(_CLASSES[kind], 1j))
            joined.real, joined.imag = values["real"], values["imag"]
            return joined
        return values.astype(_CLASSES[kind], copy=False)

    for name, (found, is_empty) in hdf5.datasets(file, ("MATLAB_class", "MATLAB_empty"))[0].items():
        kind = found.decode() if isinstance(found, bytes) else found
        if kind in _CLASSES and not name.startswith("#"):
            yield name.replace("/", "."), partial(array, name, kind, bool(is_empty))
