"""Choosing elements of an array, as a box or by position, and reading them once."""

from __future__ import annotations

import math
import mmap
from typing import Any, cast

import numpy as np

from nbdiff.core.arithmetic import Array, BoolArray
from nbdiff.core.errors import InputError
from nbdiff.core.indexing import Shape, at_positions, position_of
from nbdiff.engine import chunked, cluster
from nbdiff.engine.blocks import Box, Order, ends, lengths

_CACHE_LINE = 64  # bytes


class Selected:
    """Some elements, in an order.

    A *place* is an element's number among these, and a *position* its number in the whole array.
    """

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self._known: dict[int, tuple[Any, Array]] = {}

    def read(self, array: Any) -> Array:
        """Return these elements of an array of that shape, flat."""
        if id(array) not in self._known:
            self._known[id(array)] = array, self._fetch(array)
        return self._known[id(array)][1]

    def positions(self, places: Array) -> Array:
        raise NotImplementedError

    def are_among(self, positions: Array, size: int) -> BoolArray:
        """Mark which of these ``size`` elements have one of some sorted positions."""
        own = self.positions(np.arange(size))
        return np.asarray(np.append(positions, -1)[np.searchsorted(positions, own)] == own)

    def _fetch(self, array: Any) -> Array:
        raise NotImplementedError


class Block(Selected):
    """The elements of a box, in C order or with its axes in another order."""

    def __init__(self, shape: Shape, box: Box, order: Order | None = None) -> None:
        super().__init__(shape)
        self.box, self._order = box, order or tuple(range(len(shape)))
        self.is_in_c_order = self._order == tuple(range(len(shape)))
        self.start, self._last = ends(box, shape)

    @property
    def _is_a_run(self) -> bool:
        """Whether the positions are consecutive."""
        return self.is_in_c_order and self._last - self.start + 1 == math.prod(lengths(self.box))

    def are_among(self, positions: Array, size: int) -> BoolArray:
        first, end = np.searchsorted(positions, (self.start, self._last + 1))
        if not self._is_a_run:
            return super().are_among(positions[first:end], size)
        found = np.zeros(size, bool)
        found[positions[first:end] - self.start] = True
        return found

    def positions(self, places: Array) -> Array:
        if self._is_a_run:
            return self.start + places
        own = lengths(self.box)
        along = at_positions(places, tuple(own[axis] for axis in self._order))
        index = [along[self._order.index(axis)] for axis in range(len(own))]
        return np.asarray(self.start + position_of(index, self.shape))

    def _fetch(self, array: Any) -> Array:
        _require_whole_file(array)
        values = np.asarray(array[self.box] if self.box else array).transpose(self._order)
        if values.ndim > 1 and abs(values.strides[-1]) > _CACHE_LINE and values.shape[-1] > 1:
            # Turning it round is several times quicker once it lies together, in the cache.
            values = values.copy("K")
        return values.reshape(-1)


class Scattered(Selected):
    """The elements at some flat positions."""

    def __init__(self, shape: Shape, positions: Array) -> None:
        super().__init__(shape)
        self._positions = positions

    def positions(self, places: Array) -> Array:
        return np.asarray(self._positions[places])

    def _fetch(self, array: Any) -> Array:
        if isinstance(array, chunked.Chunked):
            return chunked.gather(array, self._positions)
        if cluster.is_dask(array):
            return cluster.gather(array, self._positions)
        _require_whole_file(array)
        if isinstance(array, np.ndarray) and array.flags.c_contiguous:
            return np.asarray(array).reshape(-1)[self._positions]  # ``take`` may copy it all
        found: Array = array[at_positions(self._positions, self.shape)] if self.shape else array
        return found.reshape(-1)


class Part(Selected):
    """Some of the elements of another selection."""

    def __init__(self, of: Selected, places: Array | slice) -> None:
        super().__init__(of.shape)
        self._of, self._places = of, places

    def positions(self, places: Array) -> Array:
        own = self._places
        return self._of.positions(own.start + places if isinstance(own, slice) else own[places])

    def _fetch(self, array: Any) -> Array:
        return self._of.read(array)[self._places]


def memory_map_of(array: Any) -> np.memmap[Any, Any] | None:
    """Return the mapped file that an array is a view of, if it is one."""
    while isinstance(array, np.ndarray):
        if isinstance(array, np.memmap) and isinstance(array.base, mmap.mmap):
            return array
        array = array.base
    return None


def _require_whole_file(array: Any) -> None:
    """Reading a memory map past the end of its file would kill the process."""
    if (mapped := memory_map_of(array)) is not None:
        mapping = cast("mmap.mmap", mapped.base)
        if mapping.size() < mapped.offset + mapped.nbytes:
            raise InputError(f"{mapped.filename} has shrunk since it was opened. Compare it again.")
