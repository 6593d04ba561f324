"""Converting any array-like Python object to an operand."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from nbdiff.core.arithmetic import EXACT_INTEGERS, Array
from nbdiff.core.errors import InputError, listing
from nbdiff.core.formats import NumberFormat, format_of
from nbdiff.core.operand import Operand
from nbdiff.engine.watch import COPY_LIMIT
from nbdiff.sources import attributes, cf, tensors
from nbdiff.sources.loaded import loaded_operand
from nbdiff.sources.streams import streamed
from nbdiff.sources.tensors import is_columnar, is_instance, is_mapping, is_table

SEQUENCES = (list, tuple, range, deque)
_MAX_RANK = 64  # NumPy's
_PLAIN = (int, float, complex, np.ndarray, np.generic)


def from_memory(value: Any, name: str) -> Operand:
    """Return ``value`` as a read-only array that keeps every value exactly."""
    if loaded := loaded_operand(value):
        may_change = isinstance(value, np.ndarray) and value.flags.writeable
        return loaded.moved(_snapshot) if may_change else loaded
    if is_mapping(value):
        raise InputError(
            f"{name} is a mapping, not an array. Use compare_all, or pick one of its entries: "
            f"{listing(value)}."
        )
    return _operand(value, name).moved(_snapshot)


def _operand(value: Any, name: str) -> Operand:
    if isinstance(value, (*SEQUENCES, int, float, complex)):
        values = _from_python(value, name)
        # A list of NumPy values is as good as an array of them.
        borrows = not hasattr(next(leaves(value, name), None), "dtype")
        return Operand(values, _format(values, value, name), borrows_format=borrows)
    if "pandas" in sys.modules and not isinstance(value, np.ndarray):
        from nbdiff.sources import frames

        if frames.is_pandas(value):
            return frames.from_pandas(value, name)
        if frames.is_xarray(value):
            operand = _operand(value.data, name)
            if {"scale_factor", "add_offset"} & value.attrs.keys():  # opened without decoding
                operand = _decoded(operand, value, name)
            else:
                operand = replace(operand, skipped=attributes.of_array(value.attrs, (), name))
            skipped = frames.other_coordinates(value, name) + operand.skipped
            return replace(operand, labels=frames.labels_of(value), skipped=skipped)
    if is_columnar(value):
        from nbdiff.sources import columnar

        if is_table(value):
            return columnar.from_table(columnar.table_of(value), name)
        return columnar.from_column(value, name)
    if is_instance(value, "polars", "LazyFrame"):
        raise InputError(f"{name} is a LazyFrame, which has no values yet. Call its .collect().")
    operand = _as_stored(value, name)
    has_attributes = is_instance(value, "zarr", "Array") or is_instance(value, "h5py", "Dataset")
    return _decoded(operand, value, name) if has_attributes else operand


def _decoded(operand: Operand, owner: Any, name: str) -> Operand:
    """Decode the values by their owner's CF attributes, such as ``scale_factor``. Name the rest."""
    used = cf.meaningful(cf.of_zarr(owner) if is_instance(owner, "zarr", "Array") else owner.attrs)
    if cf.changes_values(used, operand.values.dtype):
        operand = cf.decoded(operand.values, used, name)
    # Only a file's reader decodes times.
    applied = used.keys() - {"units", "calendar"}
    return replace(operand, skipped=attributes.of_array(owner.attrs, applied, name))


def _as_stored(value: Any, name: str) -> Operand:
    if stream := streamed(value, name):
        return Operand(stream[0], _format(stream[0], value, name), mask=stream[1])
    array = _as_array(value, name)
    mask = np.ma.getmask(array) if isinstance(array, np.ma.MaskedArray) else np.ma.nomask
    values = np.asarray(array)
    return Operand(
        values,
        _format(values, value, name),
        mask=np.asarray(mask) if np.any(mask) else None,
        quantization=tensors.quantization(value),
    )


def _as_array(value: object, name: str) -> Array:
    try:
        return tensors.to_numpy(value, name)
    except InputError:
        raise
    except Exception as error:
        if "inhomogeneous" in str(error):
            raise InputError(
                f"{name} is ragged: its rows differ in length. Pad them, or compare row by row."
            ) from None
        raise InputError(
            f"{name} ({type(value).__name__}) cannot be read as an array: {error}. "
            "Convert it to a NumPy array first."
        ) from error


def _from_python(value: object, name: str) -> Array:
    """Convert a number or nested list. NumPy alone would drop masks and round large integers."""
    types = set(map(type, leaves(value, name)))
    if any(issubclass(found, np.ma.MaskedArray) for found in types):
        raise InputError(f"{name} is a list that holds masked values. Join them with np.ma.stack.")
    if not all(issubclass(found, _PLAIN) for found in types):
        value = _with_numpy_leaves(value, name)
    values = _as_array(value, name)
    if types <= {float, complex, bool}:
        return values
    if _may_have_rounded(values) and any(map(_is_rounded_as_float, leaves(value, name))):
        raise InputError(
            f"{name} holds an integer that fits neither float64 nor, with the other values, "
            "one 64-bit integer type. Convert it to float if rounding is acceptable."
        )
    if values.dtype.kind == "O" and types <= {int, float, bool}:
        return values.astype(np.float64)
    return values


def _may_have_rounded(values: Array) -> bool:
    kind = values.dtype.kind
    return kind == "O" or (
        kind in "fc" and bool((np.abs(values) >= np.float64(EXACT_INTEGERS)).any())
    )


def _with_numpy_leaves(value: object, name: str) -> object:
    if isinstance(value, SEQUENCES):
        return [_with_numpy_leaves(item, name) for item in value]
    return value if isinstance(value, _PLAIN) else _as_array(value, name)


def _is_rounded_as_float(leaf: Any) -> bool:
    if isinstance(leaf, np.ndarray | np.generic) and leaf.dtype.kind in "iu":
        large = np.asarray(leaf)[np.abs(np.asarray(leaf, np.float64)) >= EXACT_INTEGERS]
        return any(map(_is_rounded_as_float, large.tolist()))
    return isinstance(leaf, int) and (leaf.bit_length() > 1023 or float(leaf) != leaf)


def leaves(value: object, name: str, depth: int = 0) -> Iterator[Any]:
    """Yield the items of nested sequences, in order."""
    if not isinstance(value, SEQUENCES):
        yield value
    elif depth >= _MAX_RANK:
        raise InputError(f"{name} is nested more than {_MAX_RANK} deep. Flatten it.")
    elif not any(issubclass(found, SEQUENCES) for found in set(map(type, value))):
        yield from value
    else:
        for item in value:
            yield from leaves(item, name, depth + 1)


def _format(values: Array, original: object, name: str) -> NumberFormat:
    dtype = values.dtype
    with suppress(KeyError):
        return format_of(dtype)
    if dtype.kind in "fc":
        problem = (
            f"is long double ({dtype.name}), which nbdiff cannot compare exactly. "
            "Convert it with .astype(float) or .astype(complex) if rounding is acceptable"
        )
    elif dtype.kind in "SUT":
        problem = "holds strings, not numbers. Parse them first, as with .astype(float)"
    elif dtype.kind in "mM":
        problem = f"holds times ({dtype.name}), not numbers. Convert them with .astype('int64')"
    elif dtype.names:
        problem = f"is a structured array. Use compare_all, or pick a field: {listing(dtype.names)}"
    elif dtype.kind == "V":
        problem = (
            f"holds anonymous {dtype.itemsize}-byte values, as NumPy saves bfloat16 and float8. "
            "Name their type: .view(ml_dtypes.bfloat16), or nbdiff.load(path, dtype='bfloat16')"
        )
    elif values.ndim == 0 and not isinstance(original, np.ndarray):
        problem = f"is a {type(original).__name__}. Give an array, a number, a list or a path"
    else:
        problem = "is an object array. Convert it to a number type, as with .astype(float)"
    raise InputError(f"{name} {problem}.")


def _snapshot(values: Any) -> Any:
    """Make a NumPy array read-only, and copy a small one so that later writes do not reach it."""
    if not isinstance(values, np.ndarray):
        return values
    kept = values.copy() if values.nbytes <= COPY_LIMIT else values.view()
    kept.flags.writeable = False
    return kept
