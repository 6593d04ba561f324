"""What an axis's labels say about drawing it: its coordinates, and which way is north."""

from __future__ import annotations

import math
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nbdiff.core.arithmetic import FloatArray
from nbdiff.core.pair import Pair
from nbdiff.views import axes

_LATITUDES = {"lat", "lats", "latitude", "rlat", "grid_latitude", "northing"}
_LONGITUDES = {"lon", "lons", "long", "longitude", "rlon", "grid_longitude", "easting"}
_MOST_LABELS = 2000  # that are sent for one axis; a longer one has every tenth, or hundredth
_MOST_KNOTS = 20_000
# Of a step: how far coordinates may be from evenly spaced, and still be sent as their two ends.
# The second is for an axis too long to send whole.
_EVEN = (0.001, 0.25)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_YEARS = (1, 9999)  # that both painters can write


@dataclass(frozen=True)
class Coordinates:
    """How to label one axis. With neither knots nor labels, its indices do."""

    # Indices, and the numbers at them, which rise or fall throughout and are linear in between.
    knots: tuple[list[float], list[float]] | None = None
    labels: list[str] | None = None  # of every ``stride``-th index
    stride: int = 1
    multiples: tuple[int, ...] = (1, 2, 5)  # of a power of ten, between two ticks
    is_time: bool = False  # the numbers are then milliseconds since 1970, by the clock on the wall
    points_up: bool = False  # as the rows of a picture, its last index is at the top


def geographic_axes(pair: Pair) -> tuple[int | None, int | None]:
    """Return the axes of latitude and longitude."""
    names = [(labels.name or "").lower() for labels in pair.labels]
    latitude, longitude = (
        next((k for k, name in enumerate(names) if name in known), None)
        for known in (_LATITUDES, _LONGITUDES)
    )
    return latitude, longitude


def coordinates_of(pair: Pair, axis: int) -> Coordinates:
    length = pair.shape[axis]
    if length < 2 or not axes.is_labelled(pair, axis):
        return Coordinates()
    shown = _ordering_labels(pair, axis)
    if (numbers := _monotonic_numbers(shown)) is not None:
        # A projected map's y grows northward too.
        is_north = axis == geographic_axes(pair)[0] or axes.title(pair, axis) == "y"
        points_up = is_north and bool(numbers[0] < numbers[-1])
        is_degrees = axis in geographic_axes(pair) and np.abs(numbers).max() <= 360
        found = Coordinates(
            multiples=(1, 2, 3, 6) if is_degrees else (1, 2, 5),
            is_time=_is_time(shown),
            points_up=points_up,
        )
        even, step = np.linspace(numbers[0], numbers[-1], length, retstep=True)
        if np.abs(numbers - even).max() <= abs(step) * _EVEN[length > _MOST_KNOTS]:
            return replace(found, knots=([0, length - 1], even[[0, -1]].tolist()))
        if length <= _MOST_KNOTS:
            return replace(found, knots=(list(range(length)), numbers.tolist()))
    stride = 10 ** max(math.ceil(math.log10(length / _MOST_LABELS)), 0)
    labels = [axes.tick(pair, axis, at) for at in range(0, length, stride)]
    return Coordinates(labels=labels, stride=stride)


def _ordering_labels(pair: Pair, axis: int) -> Any:
    """Return the labels that place an axis's indices, with a text file's dates as times."""
    shown: Any = pair.labels[axis].shown
    if getattr(shown, "nlevels", 1) > 1:  # of several columns of labels, the first
        shown = shown.get_level_values(0)
    if isinstance(shown[0], str) and _ISO_DATE.match(shown[0]):
        import pandas as pd

        with suppress(ValueError, TypeError):
            return pd.to_datetime(shown, format="ISO8601")
    return shown


def _is_time(shown: Any) -> bool:
    if not hasattr(shown, "tz_localize"):
        return False
    return bool(_YEARS[0] < shown.year.min() <= shown.year.max() < _YEARS[1])


def _monotonic_numbers(shown: Any) -> FloatArray | None:
    if _is_time(shown):
        times = shown.tz_localize(None).to_numpy().astype("datetime64[us]")
        shown = (times - np.datetime64(0, "us")) / np.timedelta64(1, "ms")
    labels = np.asarray(shown)
    # Larger labels, such as nanoseconds, would lose digits, or overflow when subtracted.
    if labels.dtype.kind not in "iuf" or not (np.abs(labels.astype(np.float64)) < 2**53).all():
        return None
    steps = np.diff(numbers := labels.astype(np.float64))
    return numbers if (steps > 0).all() or (steps < 0).all() else None
