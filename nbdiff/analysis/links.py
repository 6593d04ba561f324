"""How an array of one run is made from those of another: cut, joined, transposed or reshaped."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import permutations

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.core.indexing import Shape

_MOST_AXES = 5  # beyond this there are too many orders of the axes to try


@dataclass(frozen=True)
class Part:
    """A part of a fused array, such as the queries of a qkv projection.

    The axis is cut into ``groups`` equal groups, and the part is ``start:stop`` of each. There are
    several groups where the parts are interleaved head by head.
    """

    start: int
    stop: int
    groups: int = 1
    axis: int = -1

    def indices(self, shape: Shape) -> Array:
        starts = np.arange(self.groups)[:, None] * (shape[self.axis] // self.groups)
        return np.ravel(starts + np.arange(self.start, self.stop))

    def index(self, shape: Shape) -> tuple[slice | Array, ...]:
        along = slice(self.start, self.stop) if self.groups == 1 else self.indices(shape)
        return *(slice(None),) * (self.axis % len(shape)), along

    def shape_in(self, shape: Shape) -> Shape:
        lengths = list(shape)
        lengths[self.axis] = self.groups * (self.stop - self.start)
        return tuple(lengths)

    def __str__(self) -> str:
        each = f" of each of {self.groups} groups" if self.groups > 1 else ""
        return f"[..., {self.start}:{self.stop}{each}]"


@dataclass(frozen=True)
class Layout:
    """Reshape to ``first``, put the axes in ``order``, and reshape to ``shape``."""

    first: Shape
    order: tuple[int, ...]
    shape: Shape

    @property
    def transposes(self) -> bool:
        return self.order != tuple(sorted(self.order))

    def apply(self, array: Array) -> Array:
        return array.reshape(self.first).transpose(self.order).reshape(self.shape)

    def undo(self, array: Array, shape: Shape) -> Array:
        transposed = array.reshape([self.first[axis] for axis in self.order])
        return transposed.transpose(np.argsort(self.order).tolist()).reshape(shape)

    def sources(self, positions: Array) -> Array:
        """Return the flat positions that ``apply`` moves to these."""
        if not self.transposes:
            return positions
        index = np.unravel_index(positions, [self.first[axis] for axis in self.order])
        return np.asarray(
            np.ravel_multi_index([index[k] for k in np.argsort(self.order)], self.first)
        )


def squeezed(shape: Shape) -> Shape:
    return tuple(length for length in shape if length != 1)


def layouts(source: Shape, target: Shape, *, even_if_equal: bool = False) -> list[Layout]:
    """List the ways to bring an array into another shape, the likeliest first.

    Equal shapes are left as they are, since a transposition there is more often a bug.
    """
    if math.prod(source) != math.prod(target):
        return []
    before, after = squeezed(source), squeezed(target)
    found = [Layout(before, tuple(range(len(before))), target)]
    if (before == after and not even_if_equal) or max(len(before), len(after)) > _MOST_AXES:
        return found
    found += [Layout(before, order, target) for order in permutations(range(len(before)))][1:]
    if sorted(before) == sorted(after):
        exact = [x for x in found if tuple(before[axis] for axis in x.order) == after]
        return list(dict.fromkeys([*exact, found[0]]))
    for order in list(permutations(range(len(after))))[1:]:  # as from (T, H * D) to (H, T, D)
        first = tuple(after[axis] for axis in np.argsort(order))
        found.append(Layout(first, order, target))
    return found


@dataclass(frozen=True)
class Piece:
    """One array of ``expected``, or a part of it, and where it goes in an array of ``actual``."""

    name: str
    layout: Layout
    taken: Part | None = None
    placed: Part | None = None

    def __str__(self) -> str:
        return f"{self.name}{self.taken or ''}{', transposed' if self.layout.transposes else ''}"


@dataclass(frozen=True)
class Link:
    """The partner of one array of ``actual``."""

    shape: Shape
    pieces: tuple[Piece, ...]
    is_named: bool = False  # the names say so, and not only the order and the values
    distance: float = field(default=0.0, compare=False)  # relative, in a sample

    @property
    def is_whole(self) -> bool:
        return len(self.pieces) == 1 and self.pieces[0].taken is None

    @property
    def transposes(self) -> bool:
        return any(piece.layout.transposes for piece in self.pieces)

    def partner(self, read: Callable[[str], Array]) -> Array:
        """Assemble the partner, in the layout of ``actual``. ``read`` gives an array by name."""
        parts = []
        for piece in self.pieces:
            array = read(piece.name)
            taken = array[piece.taken.index(array.shape)] if piece.taken else array
            parts.append(piece.layout.apply(taken))
        if len(parts) == 1:
            return parts[0]
        joined = np.empty(self.shape, parts[0].dtype)
        for piece, part in zip(self.pieces, parts, strict=True):
            assert piece.placed
            joined[piece.placed.index(self.shape)] = part
        return joined

    def spread(self, array: Array, shape_of: Callable[[str], Shape]) -> dict[str, Array]:
        """Undo ``partner``. What the link does not cover of an array of ``expected`` is 0."""
        found: dict[str, Array] = {}
        for piece in self.pieces:
            whole = found.setdefault(piece.name, np.zeros(shape_of(piece.name), array.dtype))
            part = array[piece.placed.index(self.shape)] if piece.placed else array
            index = piece.taken.index(whole.shape) if piece.taken else (...,)
            whole[index] = piece.layout.undo(part, whole[index].shape)
        return found

    def __str__(self) -> str:
        return " + ".join(map(str, self.pieces))
