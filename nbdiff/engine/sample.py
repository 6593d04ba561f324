"""The fixed sample from which the medians and quantiles of a large array are taken."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import lru_cache

import numpy as np

from nbdiff.core.arithmetic import Array, distinct
from nbdiff.core.indexing import Shape
from nbdiff.core.lazy import lazy
from nbdiff.engine.blocks import lengths
from nbdiff.engine.selection import Block, Part, Scattered, Selected

_WHOLE_UP_TO = 2**20
_SIZE, _AT_A_TIME = 2**18, 2**16
ENOUGH_FOR_QUANTILES = 1000
_FEW = _PATCH = 2**12
_INWARDS = 0.38  # where the patch begins: off the edges and the middle, which are often special


@lru_cache(4)  # the layers of a model and the cases of a test often share a size
def _drawn(size: int, count: int) -> Array:
    drawn = np.random.default_rng(0).integers(size, size=count)
    positions = np.sort(drawn.astype(np.min_scalar_type(size))).astype(np.int64)
    positions.flags.writeable = False
    return positions


class Sample:
    """All of a small array. Of a large one, fixed elements, which are read once for every use."""

    def __init__(self, shape: Shape) -> None:
        self._shape, self._size = shape, math.prod(shape)
        self._kept: tuple[Array, Selected] | None = None

    @lazy
    def _positions(self) -> Array:
        if self._size <= _WHOLE_UP_TO:
            return np.arange(self._size)
        return _drawn(self._size, _SIZE)

    @lazy
    def _selected(self) -> Selected:
        return self.at(self._positions)

    @lazy
    def few(self) -> Selected | None:
        """Some thousand random elements, unless the array has not many more."""
        if self._size <= 4 * _FEW:
            return None
        if self._size > _WHOLE_UP_TO:
            return Part(self._selected, np.arange(0, _SIZE, _SIZE // _FEW))
        return self.at(_drawn(self._size, _FEW))

    @lazy
    def patch(self) -> Selected:
        """A cube of some thousand elements, if the array has room for one."""
        shape = self._shape
        side = math.ceil(_PATCH ** (1 / max(sum(n > 1 for n in shape), 1)))
        starts = [int(max(n - side, 0) * _INWARDS) for n in shape]
        box = tuple(slice(k, min(k + side, n)) for k, n in zip(starts, shape, strict=True))
        places = np.arange(math.prod(lengths(box)))
        return Scattered(shape, Block(shape, box).positions(places))

    def keep(self, positions: Array) -> None:
        """Read these elements together with the sample's, and only once.

        This is for arrays of which one element costs as much as its whole chunk.
        """
        if self._kept is None or not np.isin(positions, self._kept[0]).all():
            joined = distinct(positions, self._positions)
            self._kept = joined, Scattered(self._shape, joined)

    def at(self, positions: Array) -> Selected:
        """Select elements, without reading them again if they are kept."""
        if self._kept is not None and len(self._kept[0]):
            kept, selected = self._kept
            places = np.searchsorted(kept, positions).clip(max=len(kept) - 1)
            if np.array_equal(kept[places], positions):
                return Part(selected, places)
        return Scattered(self._shape, positions)

    def parts(self) -> list[Selected]:
        """The sample, in parts. There are none if a pass over the whole array is as cheap."""
        if self._size <= _WHOLE_UP_TO and self._kept is None:
            return []
        starts = range(0, len(self._positions), _AT_A_TIME)
        return [Part(self._selected, slice(k, k + _AT_A_TIME)) for k in starts]

    def distinct(self) -> Selected:
        """Return the random elements, each once."""
        positions = self._selected.positions(np.arange(_SIZE))
        return Part(self._selected, np.flatnonzero(np.diff(positions, prepend=-1)))

    def collect(
        self, pick: Callable[[Selected], Array], everywhere: Callable[[int], Iterable[Array]]
    ) -> Array:
        """Join what ``pick`` finds. ``everywhere(n)`` gives every n-th of that in each block."""
        parts = list(map(pick, self.parts()))
        if parts and (self._size <= _WHOLE_UP_TO or sum(map(len, parts)) >= ENOUGH_FOR_QUANTILES):
            return np.concatenate(parts)
        # Either the array is small, or there is so little to find that most of it can be kept.
        expected = self._size * ENOUGH_FOR_QUANTILES / _SIZE
        parts = list(everywhere(math.ceil(expected / _WHOLE_UP_TO) or 1))
        return np.concatenate(parts) if parts else np.empty(0)

    def __reduce__(self) -> tuple[type[Sample], tuple[Shape]]:
        # What was read is cached by id(), which does not survive pickling.
        return Sample, (self._shape,)
