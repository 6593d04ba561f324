"""Converting pandas and xarray objects to operands, with their labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from nbdiff.core.errors import InputError
from nbdiff.core.formats import FORMATS
from nbdiff.core.labels import AxisLabels, Labels
from nbdiff.core.operand import Operand
from nbdiff.core.skipped import Skipped
from nbdiff.sources import columns
from nbdiff.sources.attributes import unused_attributes
from nbdiff.sources.tensors import is_instance


def is_pandas(value: object) -> bool:
    return isinstance(value, pd.DataFrame | pd.Series | pd.Index | pd.api.extensions.ExtensionArray)


def is_xarray(value: object) -> bool:
    return any(is_instance(value, "xarray", kind) for kind in ("DataArray", "Variable"))


def from_pandas(table: Any, name: str) -> Operand:
    if not isinstance(table, pd.DataFrame):
        joined = columns.join([_column(pd.Series(table), name)], len(table), name)
        labels = (axis_of(table.index),) if isinstance(table, pd.Series) else ()
        return replace(joined.moved(lambda array: array[:, 0]), labels=labels)
    dtypes = list(set(table.dtypes))
    if len(dtypes) == 1 and isinstance(dtypes[0], np.dtype) and dtypes[0].name in FORMATS:
        joined = Operand(table.to_numpy(), FORMATS[dtypes[0].name])
    else:
        parts = [_column(part, f"{name}, column {label!r},") for label, part in table.items()]
        joined = columns.join(parts, len(table), name)
    return replace(joined, labels=(axis_of(table.index), axis_of(table.columns)))


def other_coordinates(array: Any, name: str) -> tuple[Skipped, ...]:
    """Report the coordinates that label no axis, and the attributes of those that do."""
    found: list[Skipped] = []
    for key, coordinate in getattr(array, "coords", {}).items():
        if key in array.xindexes:
            found += unused_attributes(str(key), coordinate.attrs, source=name)
        else:
            found.append(Skipped(str(key), "coordinate", name))
    return tuple(found)


def labels_of(array: Any) -> Labels:
    indexes = getattr(array, "indexes", {})
    return dimension_labels(array.dims, [indexes.get(dim) for dim in array.dims])


def dimension_labels(dimensions: Sequence[Any], indexes: Sequence[pd.Index[Any] | None]) -> Labels:
    """Return the labels of named dimensions.

    A name identifies its axis unless it is missing, made up by xarray, or used twice.
    """
    names = [None if x in (None, f"dim_{k}") else str(x) for k, x in enumerate(dimensions)]
    return tuple(
        AxisLabels(name, index, is_dimension=name is not None and names.count(name) == 1)
        for name, index in zip(names, indexes, strict=True)
    )


def axis_of(index: pd.Index[Any]) -> AxisLabels:
    """Return the labels of an axis that has this pandas index."""
    names = [str(name) for name in index.names if name is not None]
    counts_up = index.dtype.kind in "iu" and index.equals(pd.RangeIndex(len(index)))
    return AxisLabels(", ".join(names) or None, index, is_default=counts_up and not names)


def _column(series: pd.Series[Any], name: str) -> columns.Column:
    dtype = series.dtype
    if isinstance(dtype, pd.SparseDtype):
        return _column(
            pd.Series(np.asarray(series), dtype=dtype.subtype if dtype.kind in "fc" else None), name
        )
    if isinstance(dtype, pd.CategoricalDtype) and len(dtype.categories):
        codes, known = series.cat.codes.to_numpy(), _column(pd.Series(dtype.categories), name)
        remainder = None if known.remainder is None else known.remainder[codes]
        return columns.Column(known.values[codes], codes < 0, remainder)
    if isinstance(dtype, np.dtype) and dtype.name in FORMATS:
        return columns.Column(series.to_numpy())
    missing = series.isna().to_numpy()
    plain = getattr(dtype, "numpy_dtype", None)  # of the nullable and the Arrow types
    if plain is not None and plain.name in FORMATS:
        return columns.Column(series.to_numpy(plain, na_value=plain.type(0).item()), missing)
    gaps = zip(series.tolist(), missing, strict=True)
    return from_items([None if gap else item for item, gap in gaps], name)


def from_items(items: Sequence[Any], name: str) -> columns.Column:
    """A column of Python objects, with None for a missing one."""
    return columns.from_numbers([_number(item, name) for item in items], name)


def _number(item: Any, name: str) -> complex | None:
    if isinstance(item, np.generic):
        item = item.item()
    if item is None or isinstance(item, int | float | complex):
        return item
    if not isinstance(item, Decimal):
        raise InputError(
            f"{name} holds {item!r:.40}, which is not a number. Convert the values, select the "
            "columns of numbers, or use compare_all, which goes column by column."
        )
    if item.is_finite() and item == int(item):
        return int(item)
    if item.is_finite() and Decimal(repr(float(item))) != item:
        raise InputError(
            f"{name} holds {item}, which has more digits than float64. Convert the column to "
            "floats if rounding is acceptable."
        )
    return float(item)
