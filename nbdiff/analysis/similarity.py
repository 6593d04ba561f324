"""How near the arrays of two runs are to each other, from a fixed sample of each."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from nbdiff.analysis.links import Layout, Part, layouts
from nbdiff.core.arithmetic import Array, FloatArray
from nbdiff.core.indexing import Shape

MASK_BELOW = -9000.0  # BERT's mask is -10,000; others are -1e9 or their format's lowest value
_SAMPLE = 1024
UNRELATED = 0.7  # from this distance on, the values show neither the partner nor its layout
_BOTH_ZERO = 0.05  # two arrays of zeros are equal, but that is weak evidence


@dataclass(frozen=True, eq=False)
class Item:
    """An array that may get a partner."""

    name: str
    shape: Shape
    versions: Sequence[Callable[[], Array]]  # its values in each run; the nearest counts
    aliases: Sequence[str] = ()
    kind: str = ""  # what computed it; equal kinds are a weak hint


class Slot(NamedTuple):
    """An item, or a part of its last axis."""

    item: Item
    part: Part | None = None

    @property
    def shape(self) -> Shape:
        return self.part.shape_in(self.item.shape) if self.part else self.item.shape

    def sample(self, array: Array, positions: Array) -> FloatArray:
        if self.part:
            columns = self.part.indices(self.item.shape)
            rows, places = np.divmod(positions, len(columns))
            positions = rows * self.item.shape[-1] + columns[places]
        return sample(array, positions)


@lru_cache(256)
def positions_in(size: int) -> Array:
    if size <= _SAMPLE:
        return np.arange(size)
    return np.sort(np.random.default_rng(0).integers(size, size=_SAMPLE))


def sample(array: Array, positions: Array) -> FloatArray:
    """Read some elements, with 0 for those that would drown the rest: NaN, infinity and masks."""
    picked = np.asarray(array.flat[positions])
    values = (picked.real + picked.imag if picked.dtype.kind == "c" else picked).astype(np.float64)
    values[~(np.abs(values) < 1e150)] = 0
    low = values <= MASK_BELOW
    if np.count_nonzero(low) > 2 and values[low].min() == values[low].max():
        values[low] = 0
    return values


def distance_matrix(left: FloatArray, right: FloatArray) -> FloatArray:
    """Return the L2 distance of each row from each other row, over the larger of their norms."""
    own, other = np.square(left).sum(1)[:, None], np.square(right).sum(1)
    larger = np.maximum(own, other)
    with np.errstate(all="ignore"):
        found = np.sqrt(np.maximum(own + other - 2 * left @ right.T, 0) / larger)
    return np.where(larger > 0, found, _BOTH_ZERO)


class Distances:
    """The distance of each slot of ``actual`` from each of ``expected``, in the best layout.

    It is infinite where their sizes differ. Each array is read once, and not kept.
    """

    def __init__(self, actual: Sequence[Slot], expected: Sequence[Slot]) -> None:
        self._shapes = [slot.shape for slot in actual], [slot.shape for slot in expected]
        self.matrix = np.full((len(actual), len(expected)), np.inf)
        self._chosen = np.zeros(self.matrix.shape, np.int16)
        rows, columns = map(_by_shape, self._shapes)
        ways = {(x, y): found for x in rows for y in columns if (found := layouts(y, x))}
        wanted: dict[Shape, list[Array]] = defaultdict(list)
        starts = {}
        for (target, source), found in ways.items():
            starts[target, source] = len(wanted[source])
            wanted[source] += [way.sources(positions_in(math.prod(target))) for way in found]
        own = _samples(actual, {target: [positions_in(math.prod(target))] for target, _ in ways})
        other = _samples(expected, wanted)
        for (target, source), found in ways.items():
            left = np.stack([own[at][:, 0] for at in rows[target]], 1)
            start = starts[target, source]
            right = np.stack(
                [other[at][:, start : start + len(found)] for at in columns[source]], 2
            )
            by_layout = np.array(
                [
                    np.min([distance_matrix(x, y) for x in left for y in right[:, way]], axis=0)
                    for way in range(len(found))
                ]
            )
            least, chosen = by_layout.min(0), by_layout.argmin(0)
            is_clear = least < UNRELATED
            usual = np.bincount(chosen[is_clear], minlength=1).argmax()
            block = np.ix_(rows[target], columns[source])
            self.matrix[block], self._chosen[block] = least, np.where(is_clear, chosen, usual)

    def layout(self, row: int, column: int) -> Layout:
        return layouts(self._shapes[1][column], self._shapes[0][row])[
            int(self._chosen[row, column])
        ]


def _by_shape(shapes: Sequence[Shape]) -> dict[Shape, list[int]]:
    groups = defaultdict(list)
    for at, shape in enumerate(shapes):
        groups[shape].append(at)
    return groups


def _samples(slots: Sequence[Slot], wanted: dict[Shape, list[Array]]) -> dict[int, FloatArray]:
    """For each slot, an array with axes for its versions, the wanted samples and their elements."""
    found, item, arrays = {}, None, []
    for at, slot in enumerate(slots):
        if samples := wanted.get(slot.shape):
            if slot.item is not item:
                item, arrays = slot.item, [read() for read in slot.item.versions]
            found[at] = np.array([[slot.sample(x, where) for where in samples] for x in arrays])
    return found
