"""Zarr arrays and groups, in folders."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.core.errors import InputError
from nbdiff.sources.files.common import Archive, Hints, in_chunks, library, reading
from nbdiff.sources.files.npy import named_dtype

_MARKERS = ("zarr.json", ".zarray", ".zgroup")


def is_store(folder: Path) -> bool:
    return folder.suffix.lower() == ".zarr" or any((folder / name).is_file() for name in _MARKERS)


def read(folder: Path, hints: Hints) -> Array | Archive:
    zarr = library("zarr", folder)
    root = zarr.open(folder.absolute(), mode="r")
    if isinstance(root, zarr.Array):
        return _values(root, folder.absolute(), hints)
    readers = {
        name: partial(_values, member, folder.absolute() / name, hints)
        for name, member in root.members(max_depth=None)
        if isinstance(member, zarr.Array) and member.dtype.kind in "biufcV"
    }
    return Archive(folder, readers, keeps_order=False)


def _values(array: Any, folder: Path, hints: Hints) -> Array:
    described = array.metadata.to_dict()
    codecs = [described.get(key) for key in ("codecs", "filters", "compressor")]
    if array.dtype.hasobject or "pickle" in repr(codecs).lower():
        raise InputError(
            f"{folder} holds pickles or objects, and reading them could run code. "
            "Save it again with a number type and the default codecs."
        )
    dtype = named_dtype(array.dtype, hints, str(folder))
    stored = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    return in_chunks(str(folder), partial(_part, array, folder, dtype), array, dtype, stored)


def _part(array: Any, folder: Path, dtype: np.dtype[Any], index: Any) -> Array:
    with reading(folder):
        folder.stat()  # Zarr would read a store that is gone as its fill value
        return np.asarray(array[index]).view(dtype)
