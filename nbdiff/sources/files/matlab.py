"""MATLAB's .mat files: SciPy reads those up to version 7, and version 7.3 is HDF5."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.sources.files import hdf5, matlab5
from nbdiff.sources.files.common import (
    Archive,
    Hints,
    check_unpacked,
    guard_against_change,
    library,
)
from nbdiff.sources.files.kinds import MATLAB_AS_HDF5
from nbdiff.sources.tensors import to_numpy

_CLASSES = {"double": "float64", "single": "float32", "logical": "bool"}
_CLASSES |= {f"{u}int{bits}": f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)}


def read(file: Path, hints: Hints) -> Archive:
    with file.open("rb") as stream:
        is_hdf5 = MATLAB_AS_HDF5.match(stream.read(128))
    readers = (_version_7_3 if is_hdf5 else _older)(file.absolute(), hints)
    return Archive(file, dict(readers), keeps_order=not is_hdf5)


def _older(file: Path, _hints: Hints) -> Iterator[tuple[str, Callable[[], Array]]]:
    io, require_unchanged = library("scipy.io", file), guard_against_change(file)
    with file.open("rb") as stream:
        is_version_4 = 0 in stream.read(4)
    # Listed first, since that also finds a file that is cut off.
    framed = None if is_version_4 else list(matlab5.variables(file))

    def variable(name: str, at: int) -> Any:
        require_unchanged()
        with warnings.catch_warnings():
            # Either sparse type will do, and old SciPy offers no choice.
            warnings.filterwarnings("ignore", ".*spmatrix", DeprecationWarning)
            source = file if framed is None else framed[at]()
            return io.loadmat(source, variable_names=[name])[name]

    def array(name: str, at: int, kind: str) -> Array:
        values = _dense(variable(name, at), f"{file}:{name}")
        # MATLAB stores whole numbers in the smallest type that holds them.
        dtype = np.dtype(_CLASSES.get(kind, "float64"))
        is_complex = values.dtype.kind == "c"
        return values.astype(np.result_type(dtype, 1j) if is_complex else dtype, copy=False)

    for at, (name, shape, kind) in enumerate(io.whosmat(file)):
        if kind in (*_CLASSES, "sparse") and not name.startswith("__"):
            yield name, partial(array, name, at, kind)
        elif kind in ("struct", "cell"):  # which have to be read to be listed
            check_unpacked(f"{file}:{name}", 8 * math.prod(shape), file.stat().st_size)
            yield from _parts(variable(name, at), name)


def _dense(values: Any, label: str) -> Array:
    if hasattr(values, "check_format"):  # or SciPy would write wherever its indices point
        values.check_format()
        if (np.diff(values.indptr) < 0).any():
            raise ValueError("a sparse matrix whose columns overlap")
    return to_numpy(values, label)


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
        yield name, partial(_dense, value, name)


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
