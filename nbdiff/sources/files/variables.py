"""What HDF5, NetCDF and Zarr share: arrays with attributes, named dimensions and coordinates."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, cast

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.core.formats import FORMATS, format_of
from nbdiff.core.indexing import Shape
from nbdiff.core.labels import Labels
from nbdiff.core.operand import Operand
from nbdiff.core.skipped import Skipped
from nbdiff.sources import cf
from nbdiff.sources.files.archive import Fields, Item, Stored, by_dtype, field_of, is_text
from nbdiff.sources.files.common import Hints, in_chunks
from nbdiff.sources.files.npy import named_dtype
from nbdiff.sources.loaded import as_loaded


@dataclass(frozen=True)
class Variable:
    """One array, described without reading it."""

    label: str  # for messages
    read: Callable[[Any, str | None], Array]  # by index, and by field if the dtype has any
    shape: Shape
    dtype: np.dtype[Any]
    chunks: Shape | None
    stored_bytes: int
    attributes: Mapping[str, Any]  # those that ``cf.meaningful`` picks
    dimensions: tuple[str | None, ...] = ()
    coordinates: Mapping[int, Callable[[], Variable]] = field(default_factory=dict)  # by axis
    other_coordinates: str = ""  # the names in its "coordinates" attribute, which label no axis
    mapped: Callable[[np.dtype[Any]], Array] | None = None  # if it is large, and lies in one piece
    unused: tuple[Skipped, ...] = ()  # its other attributes


def listed(
    name: str,
    dtype: np.dtype[Any],
    describe: Callable[[], Variable],
    hints: Hints,
    *,
    is_coordinate: bool,
) -> Iterator[Item]:
    """Yield the entries of one variable. ``describe`` is called whenever one of them is read."""
    for item in by_dtype(name, dtype, partial(_described_and_read, describe, hints)):
        if isinstance(item, Stored):
            yield replace(item, is_coordinate=is_coordinate)
        elif not is_coordinate:  # a coordinate's text is compared, as the labels of its axis
            yield item


def coordinates_in(attributes: Mapping[str, Any]) -> str:
    """Return the "coordinates" attribute as text."""
    names = attributes.get("coordinates", "")
    return names.decode(errors="replace") if isinstance(names, bytes) else str(names)


def values_of(variable: Variable, hints: Hints, fields: Fields = ()) -> Array:
    """Read a variable, decode it by its attributes, and attach its labels."""
    operand = _decoded(variable, hints, fields)
    if not isinstance(operand, Operand):
        return operand
    labels = _labels(variable, operand.values.ndim)
    others = variable.other_coordinates.split()
    skipped = tuple(Skipped(name, "coordinate", variable.label) for name in others)
    skipped += () if fields else variable.unused
    if not (labels or skipped or variable.attributes):
        return operand.values
    return as_loaded(replace(operand, labels=labels, skipped=skipped), writeable=True)


def stored_values(
    variable: Variable, hints: Hints, fields: Fields = (), *, may_map: bool = True
) -> Array:
    """The numbers as they lie in the file. An element that is itself an array adds its axes."""
    dtype, inner = variable.dtype.base, variable.dtype.shape
    for name in fields:
        dtype, inner = dtype[name].base, inner + dtype[name].shape
    dtype = named_dtype(dtype, hints, variable.label)
    if variable.mapped and may_map and not (fields or inner or dtype.hasobject):
        return variable.mapped(dtype)
    read = partial(_part, variable.read, len(variable.shape), len(inner), fields, dtype)
    chunks = (variable.chunks or (1,) * len(variable.shape)) + inner
    shape = variable.shape + inner
    return in_chunks(variable.label, read, shape, chunks, dtype, variable.stored_bytes)


def _described_and_read(describe: Callable[[], Variable], hints: Hints, fields: Fields) -> Array:
    return values_of(describe(), hints, fields)


def _decoded(variable: Variable, hints: Hints, fields: Fields = ()) -> Operand | Array:
    """An operand if it holds numbers that can be compared, and else the plain array."""
    attributes = variable.attributes
    is_encoded = cf.changes_values(attributes, variable.dtype.base)
    stored = stored_values(variable, hints, fields, may_map=not is_encoded)
    if is_encoded:
        operand = cf.decoded(stored, attributes, variable.label)
    elif stored.dtype.kind in "biufcV" and stored.dtype.name in FORMATS:
        operand = Operand(stored, format_of(stored.dtype))
    else:
        return stored
    return replace(operand, times=cf.times(operand.values, attributes, variable.label))


def _labels(variable: Variable, rank: int) -> Labels:
    if not any(variable.dimensions):
        return ()
    from nbdiff.sources.frames import dimension_labels

    dimensions = (*variable.dimensions, *[None] * (rank - len(variable.dimensions)))
    indexes: list[Any] = [None] * rank
    for axis, describe in variable.coordinates.items():
        index = _index(describe(), length := variable.shape[axis])
        # NetCDF 4 stores only the records of a variable that were written.
        indexes[axis] = None if index is None else index[:length]
    return dimension_labels(dimensions, indexes)


def _index(coordinate: Variable, length: int) -> Any:
    """Return the labels of an axis; None unless the coordinate has one for each index."""
    import pandas as pd

    is_spelled = coordinate.dtype == "S1" and len(coordinate.shape) == 2  # as NetCDF 3 has text
    if len(coordinate.shape) != 1 + is_spelled or coordinate.shape[0] < length:
        return None
    if is_text(coordinate.dtype):
        items = np.asarray(stored_values(coordinate, Hints())).tolist()
        words = (b"".join(item) if is_spelled else item for item in items)
        return pd.Index(
            [x.decode(errors="backslashreplace") if isinstance(x, bytes) else x for x in words]
        )
    if coordinate.dtype.kind not in "biufmM":
        return None
    found = _decoded(coordinate, Hints())
    if not isinstance(found, Operand):
        return pd.Index(np.asarray(found))
    if found.times and found.times.moments is not None:
        return pd.Index(found.times.moments)
    values = np.asarray(as_loaded(found))
    # pandas has no index of float16, nor of the other byte order.
    return pd.Index(
        values.astype("float32" if values.dtype.name == "float16" else values.dtype.name)
    )


def _part(
    read: Callable[[Any, str | None], Array],
    rank: int,
    inner_rank: int,
    fields: Fields,
    dtype: np.dtype[Any],
    index: Any,
) -> Array:
    """Read by an index over the variable's ``rank`` axes, and then those of its elements."""
    within: tuple[Any, ...] = ()
    if inner_rank:
        parts = list(index) if isinstance(index, tuple) else [index]
        gap = next((k for k, part in enumerate(parts) if part is ...), len(parts))
        given = sum(part is not ... for part in parts)
        parts[gap : gap + 1] = [slice(None)] * (rank + inner_rank - given)
        index, within = tuple(parts[:rank]), tuple(parts[rank:])
    values = field_of(np.asarray(read(index, fields[0] if fields else None)), fields[1:])
    values = values[(..., *within)]
    is_anonymous = values.dtype.type is np.void and not values.dtype.names
    return cast(Array, values.view(dtype) if is_anonymous else values)
