"""Arrays that stay where they are: those of Dask, h5py and Zarr."""

from __future__ import annotations

import math
import sys
from functools import partial
from typing import Any

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.core.chunked import Chunked
from nbdiff.core.cluster import is_dask
from nbdiff.core.errors import InputError, describe_error
from nbdiff.sources.tensors import is_instance, to_numpy

COPY_LIMIT = 8 * 2**20  # bytes; a larger array is only referred to


def streamed(value: Any, name: str) -> tuple[Any, Any] | None:
    """Return the values and the mask of a large array that is not in memory; else None."""
    if is_dask(value):
        return _from_dask(value, name)
    if isinstance(value, Chunked):
        return value, None
    is_open_dataset = is_instance(value, "h5py", "Dataset") and bool(value)
    if not (is_open_dataset or is_instance(value, "zarr", "Array")) or value.nbytes <= COPY_LIMIT:
        return None
    chunks = value.chunks or (1,) * value.ndim
    return Chunked(partial(_read, value, name), value.shape, value.dtype, chunks), None


def _read(stored: Any, name: str, index: Any) -> Array:
    try:
        return np.asarray(stored[index])
    except Exception as error:  # each library raises its own
        raise InputError(
            f"{name} cannot be read ({describe_error(error)}). Keep its file open and in place "
            "while the comparison is in use."
        ) from error


def _from_dask(array: Any, name: str) -> tuple[Any, Any] | None:
    if math.isnan(array.size):
        raise InputError(f"{name} has chunks of unknown size. Call its .compute_chunk_sizes().")
    if array.nbytes <= COPY_LIMIT:
        return None
    if isinstance(array._meta, np.ma.MaskedArray):
        masked = sys.modules["dask.array"].ma
        return masked.getdata(array), masked.getmaskarray(array)
    if type(array._meta) is not np.ndarray:
        array = array.map_blocks(
            partial(to_numpy, name=name), meta=np.empty((0,) * array.ndim, array.dtype)
        )
    return array, None
