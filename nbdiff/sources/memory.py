"""Arrays, Python numbers and lists as operands."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np

from nbdiff.core.arithmetic import EXACT_INTEGERS, Array
from nbdiff.core.errors import InputError
from nbdiff.core.formats import FORMATS
from nbdiff.core.pair import Operand

COPY_LIMIT = 8 * 2**20  # bytes; a larger array is only referred to
_SEQUENCES = (list, tuple, range, deque)
_MAX_RANK = 64  # NumPy's


def from_memory(value: object, name: str) -> Operand:
    """Return ``value`` as a read-only array that keeps every value exactly."""
    if isinstance(value, Mapping):
        keys = ", ".join(repr(key) for key, _ in zip(value, range(10), strict=False))
        raise InputError(f"{name} is a mapping, not an array. Pick one of its entries: {keys}.")
    is_python = isinstance(value, (*_SEQUENCES, int, float, complex))
    values = _from_python(value, name) if is_python else _as_array(value, name)
    _require_numbers(values, value, name)
    _require_whole_integers(value, values, name)
    mask = np.ma.getmask(value) if isinstance(value, np.ma.MaskedArray) else np.ma.nomask
    return Operand(
        values=_snapshot(values),
        format=FORMATS[values.dtype.name],
        mask=_snapshot(np.asarray(mask)) if np.any(mask) else None,
        # A list of NumPy values is as good as an array of them.
        borrows_format=is_python and not hasattr(next(_leaves(value, name), None), "dtype"),
    )


def require_same_labels(arguments: Mapping[str, Any]) -> None:
    """Refuse pandas objects of one shape that position alone would pair up wrongly."""
    labelled = [
        item for item in arguments.items() if isinstance(getattr(item[1], "axes", None), list)
    ]
    for (first, left), (second, right) in combinations(labelled, 2):
        same = (a.equals(b) for a, b in zip(left.axes, right.axes, strict=True))
        if left.shape == right.shape and not all(same):
            raise InputError(
                f"{first} and {second} have different labels, or the same ones in another order. "
                f"Align them with {second}.reindex_like({first}), or pass their .to_numpy()."
            )


def _as_array(value: object, name: str) -> Array:
    try:
        return np.asarray(value)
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
    types = set(map(type, _leaves(value, name)))
    if any(issubclass(found, np.ma.MaskedArray) for found in types):
        raise InputError(f"{name} is a list that holds masked values. Join them with np.ma.stack.")
    values = _as_array(value, name)
    if types <= {float, complex, bool}:
        return values
    if _may_have_rounded(values) and any(map(_is_rounded_as_float, _leaves(value, name))):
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


def _require_whole_integers(table: Any, values: Array, name: str) -> None:
    """Beside a float or a missing value, pandas turns integers into floats."""
    dtypes = getattr(table, "dtypes", ())
    kinds = {getattr(dtype, "kind", "") for dtype in (dtypes if np.iterable(dtypes) else [dtypes])}
    if kinds & {"i", "u"} and _may_have_rounded(values):
        raise InputError(
            f"{name} mixes large integers with floats or missing values, which would round them. "
            "Compare its integer columns apart, without missing values."
        )


def _is_rounded_as_float(leaf: Any) -> bool:
    if isinstance(leaf, np.ndarray | np.generic) and leaf.dtype.kind in "iu":
        large = np.asarray(leaf)[np.abs(np.asarray(leaf, np.float64)) >= EXACT_INTEGERS]
        return any(map(_is_rounded_as_float, large.tolist()))
    return isinstance(leaf, int) and (leaf.bit_length() > 1023 or float(leaf) != leaf)


def _leaves(value: object, name: str, depth: int = 0) -> Iterator[Any]:
    if not isinstance(value, _SEQUENCES):
        yield value
    elif depth >= _MAX_RANK:
        raise InputError(f"{name} is nested more than {_MAX_RANK} deep. Flatten it.")
    elif not any(issubclass(found, _SEQUENCES) for found in set(map(type, value))):
        yield from value
    else:
        for item in value:
            yield from _leaves(item, name, depth + 1)


def _require_numbers(values: Array, original: object, name: str) -> None:
    dtype = values.dtype
    if dtype.name in FORMATS:
        return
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
        problem = f"is a structured array. Compare one field at a time: {', '.join(dtype.names)}"
    elif dtype.kind == "V":
        problem = (
            f"holds anonymous {dtype.itemsize}-byte values, as NumPy saves bfloat16 and float8. "
            "Name their type: .view(ml_dtypes.bfloat16), load(path, dtype='bfloat16') or --dtype"
        )
    elif values.ndim == 0 and not isinstance(original, np.ndarray):
        problem = f"is a {type(original).__name__}. Give an array, a number, a list or a path"
    else:
        problem = "is an object array. Convert it to a number type, as with .astype(float)"
    raise InputError(f"{name} {problem}.")


def _snapshot(values: Array) -> Array:
    kept = values.copy() if values.nbytes <= COPY_LIMIT else values.view()
    kept.flags.writeable = False
    return kept
