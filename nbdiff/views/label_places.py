"""Placing the names of a chart's points so that none covers another name or a point."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

# All are shares of the plot at its smallest: 270 by 350 pixels, on a phone.
_LETTER, _GAP, _LINE, _POINT = 0.03, 0.035, 0.05, 0.014
_LIFTS = (0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5)  # in lines, the nearest first
_Box = tuple[float, float, float, float]  # left, right, bottom, top


class Place(NamedTuple):
    side: int  # 1 if the name is to the right of its point, and -1 if to the left
    lift: float  # how far its middle is above the point


_CHOICES = [Place(side, lines * _LINE) for lines, side in product(_LIFTS, (1, -1))]


def label_places(labels: Sequence[str], points: Sequence[tuple[float, float]]) -> list[Place]:
    """Return a place for each label. Points and distances are shares of the plot, from 0 to 1."""
    taken: list[_Box] = [(x - _POINT, x + _POINT, y - _POINT, y + _POINT) for x, y in points]
    places = {}
    # From the right, so that the line from a point to a lifted name crosses no other name.
    for at in sorted(range(len(labels)), key=lambda at: -points[at][0]):
        box_at = partial(_box, labels[at], points[at])
        places[at] = next((x for x in _CHOICES if _is_free(box_at(x), taken)), _CHOICES[0])
        taken.append(box_at(places[at]))
    return [places[at] for at in range(len(labels))]


def _box(label: str, point: tuple[float, float], place: Place) -> _Box:
    left, right = sorted(point[0] + place.side * x for x in (_GAP, _GAP + _LETTER * len(label)))
    middle = point[1] + place.lift
    return left, right, middle - 0.49 * _LINE, middle + 0.49 * _LINE


def _is_free(box: _Box, taken: Sequence[_Box]) -> bool:
    left, right, bottom, top = box
    is_inside = left >= 0 and right <= 1 and bottom >= -_POINT and top <= 1 + _POINT
    return is_inside and not any(
        left < x[1] and x[0] < right and bottom < x[3] and x[2] < top for x in taken
    )
