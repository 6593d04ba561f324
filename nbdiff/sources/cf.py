"""Decoding by the CF conventions of NetCDF and xarray: packed values, fill values and times."""

from __future__ import annotations

import base64
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from nbdiff.core.arithmetic import Array, split, widen
from nbdiff.core.errors import InputError
from nbdiff.core.formats import format_of
from nbdiff.core.operand import Operand, Times
from nbdiff.engine.chunked import mapped_over
from nbdiff.sources.libraries import library

_PACKING = ("scale_factor", "add_offset")
_FILLS = ("_FillValue", "missing_value")
_FINER_THAN_SECONDS = ("milli", "micro", "nano")
Attributes = Mapping[str, Any]


def meaningful(attributes: Attributes) -> dict[str, Any]:
    """Pick the attributes that change what the values mean, without reading the others.

    The functions below that take ``attributes`` expect this selection.
    """
    names = {*_PACKING, *_FILLS, "_Unsigned", "dtype", "units", "calendar"} & set(attributes)
    found = {name: plain(attributes[name]) for name in sorted(names)}
    found = {k: x for k, x in found.items() if not (k in _FILLS and isinstance(x, str))}
    is_time = " since " in str(found.get("units")) or "timedelta" in str(found.get("dtype"))
    if not is_time:
        found = {name: value for name, value in found.items() if name not in ("units", "calendar")}
        if str(found.get("dtype")) != "bool":
            found.pop("dtype", None)
    return found


def of_zarr(array: Any) -> dict[str, Any]:
    """The attributes of a Zarr array, with its fill value where xarray would look for it."""
    attributes = dict(array.attrs)
    if "_ARRAY_DIMENSIONS" in attributes and array.fill_value is not None:  # format 2
        attributes.setdefault("_FillValue", array.fill_value)
    if isinstance(fill := attributes.get("_FillValue"), str) and array.dtype.kind == "f":
        with suppress(ValueError):  # JSON has no NaN, so format 3 holds the bytes of a float64
            attributes["_FillValue"] = np.frombuffer(base64.b64decode(fill), "<f8")[0]
    return attributes


def changes_values(attributes: Attributes, dtype: np.dtype[Any]) -> bool:
    """Whether these attributes call for decoding values of this dtype."""
    return dtype.kind in "iufc" and bool(_for_xarray(attributes) or len(_fills(attributes, dtype)))


def decoded(stored: Array, attributes: Attributes, label: str) -> Operand:
    """Unpack the values, with NaN for a fill value. A streamed array stays streamed."""
    for name in attributes.keys() & _PACKING:
        if not isinstance(attributes[name], np.number | int | float):
            raise InputError(
                f"{label} has the {name} {attributes[name]!r:.40}, where the CF conventions want "
                "one number. Unpack the values yourself, and pass the array."
            )
    unpack = partial(_unpacked, _for_xarray(attributes), label)
    fills, dtype = _fills(attributes, stored.dtype), unpack(np.zeros(1, stored.dtype)).dtype
    used = [f"{name} {attributes[name]}" for name in (*_PACKING, *_FILLS) if name in attributes]
    read_as = f"{label} with {', '.join(used)}" if used else ""
    if not len(fills) or (isinstance(stored, np.ndarray) and not np.isin(stored, fills).any()):
        return Operand(mapped_over(unpack, stored, dtype), format_of(dtype), read_as=read_as)
    # xarray would make floats of integers that have gaps, and round the large ones.
    wide = dtype if dtype.kind in "fc" else np.dtype(np.float64)
    values = mapped_over(partial(_with_gaps, unpack, fills, wide), stored, wide)
    remainder = None
    if dtype.kind in "iu" and dtype.itemsize == 8:
        remainder = mapped_over(partial(_remainder, unpack, fills), stored, np.dtype(np.int16))
        remainder = None if isinstance(remainder, np.ndarray) and not remainder.any() else remainder
    return Operand(values, format_of(dtype), remainder=remainder, read_as=read_as)


def times(values: Array, attributes: Attributes, label: str) -> Times | None:
    """Return decoded values as dates or durations, or None if they have no units of time."""
    if "units" not in attributes:
        return None
    given = {name: attributes[name] for name in ("units", "calendar") if name in attributes}
    units = ", ".join(map(str, given.values()))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of years that NumPy's times cannot hold
            found = _by_xarray(np.asarray(values), given, label, as_times=True)
    except InputError:
        raise
    except Exception:  # as for "months since", which has no fixed length
        if not units.startswith(("month", "year")):
            library("cftime", label)  # xarray leaves other calendars and far years to it
        return Times(None, units)
    # Nanoseconds that come from a fraction of a day or a second are only its rounding.
    is_fraction = values.dtype.kind == "f" and not units.startswith(_FINER_THAN_SECONDS)
    if is_fraction and found.dtype.kind in "mM":
        found = (found + np.timedelta64(500, "ns")).astype(f"{found.dtype.kind}8[us]")
    return Times(found, units)


def plain(value: Any) -> Any:
    """Unwrap an attribute, since NetCDF holds one number as an array of one, and text as bytes."""
    if isinstance(value, np.ndarray | list) and np.size(value) == 1:
        value = np.ravel(value)[0]
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _for_xarray(attributes: Attributes) -> dict[str, Any]:
    names = (*_PACKING, "_Unsigned", *(["dtype"] if "units" not in attributes else []))
    return {name: attributes[name] for name in names if name in attributes}


@np.errstate(all="ignore")
def _fills(attributes: Attributes, dtype: np.dtype[Any]) -> Array:
    """The fill values in the stored type. NaN needs no replacing, and is left out."""
    found = []
    for given in (np.ravel(attributes[name]) for name in _FILLS if name in attributes):
        if given.dtype.kind in "iuf":
            stored = given.astype(dtype)
            can_occur = dtype.kind in "fc" or "_Unsigned" in attributes or stored == given
            found += list(stored[can_occur & ~np.isnan(given)])
    return np.array(found, dtype)


def _unpacked(attributes: Attributes, label: str, stored: Array) -> Array:
    return _by_xarray(stored, attributes, label) if attributes else stored


def _by_xarray(stored: Array, attributes: Attributes, label: str, as_times: bool = False) -> Array:
    xarray = library("xarray", label)
    dataset = xarray.Dataset({"values": ("flat", stored.reshape(-1), dict(attributes))})
    found = xarray.decode_cf(dataset, decode_times=as_times, decode_timedelta=as_times)
    return np.asarray(found["values"]).reshape(stored.shape)


def _with_gaps(
    unpack: Callable[[Array], Array], fills: Array, dtype: np.dtype[Any], stored: Array
) -> Array:
    return np.where(np.isin(stored, fills), np.nan, unpack(stored).astype(dtype))


def _remainder(unpack: Callable[[Array], Array], fills: Array, stored: Array) -> Array:
    return np.where(np.isin(stored, fills), 0, split(widen(unpack(stored)))[1]).astype(np.int16)
