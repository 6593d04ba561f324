"""What the rule needs to know of the whole arrays, although it sees one block at a time."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from nbdiff.core import ulps
from nbdiff.core.arithmetic import Array, modulus, widen
from nbdiff.core.formats import NumberFormat, format_of
from nbdiff.core.lazy import lazy
from nbdiff.core.operand import Operand
from nbdiff.core.pair import Pair
from nbdiff.engine.cluster import is_dask
from nbdiff.engine.sample import Sample
from nbdiff.engine.selection import Part, Selected
from nbdiff.engine.walk import Job, walk

_FIRST = 256  # elements


@dataclass(frozen=True)
class KnownFacts:
    """Those that have been found, without the arrays, so that a task can carry them."""

    near_zero: float | None
    finer_sides: dict[NumberFormat, int | None]

    def default_near_zero(self) -> float:
        assert self.near_zero is not None
        return self.near_zero

    def finer_side(self, number_format: NumberFormat) -> int | None:
        return self.finer_sides[number_format]


class WholeArrays:
    """Finds each of ``core.pair.WholeFacts`` by a pass of its own, when it is first asked for."""

    def __init__(self, actual: Operand, expected: Operand) -> None:
        self._sides = actual, expected
        self._near_zero: float | None = None
        self._finer_sides: dict[NumberFormat, int | None] = {}

    @lazy
    def sample(self) -> Sample:
        return Sample(self._sides[0].values.shape)

    def known(self) -> KnownFacts:
        return KnownFacts(self._near_zero, dict(self._finer_sides))

    def default_near_zero(self) -> float:
        if self._near_zero is None:
            self._near_zero = self._tenth_of_median()
        return self._near_zero

    def finer_side(self, number_format: NumberFormat) -> int | None:
        if number_format not in self._finer_sides:
            finer = [
                k for k, x in enumerate(self._sides) if self._has_finer_values(x, number_format)
            ]
            self._finer_sides[number_format] = finer[0] if len(finer) == 1 else None
        return self._finer_sides[number_format]

    @np.errstate(all="ignore")
    def _has_finer_values(self, side: Operand, number_format: NumberFormat) -> bool:
        stored = format_of(side.values.dtype)
        if stored == number_format or stored.kind == number_format.kind == "integer":
            return False

        def has_any(arrays: Sequence[Array], selected: Selected) -> bool:
            parts = Part(selected, slice(0, _FIRST)), selected  # most often the first few show it
            return any(ulps.is_not_held(_unmasked(arrays, x), number_format).any() for x in parts)

        arrays = _values_and_mask(side)
        if is_dask(side.values) and any(has_any(arrays, part) for part in self.sample.parts()):
            return True  # a pass over a Dask array cannot stop early
        return any(walk(arrays, Job(has_any, operator.or_)))

    @np.errstate(all="ignore")
    def _tenth_of_median(self) -> float:
        arrays = _values_and_mask(self._sides[1])

        def everywhere(stride: int) -> Iterator[Array]:
            job = Job(lambda *x: [_nonzero_magnitudes(*x)[::stride]], operator.add)
            return (found for part in walk(arrays, job) for found in part)

        found = self.sample.collect(partial(_nonzero_magnitudes, arrays), everywhere)
        if not len(found):
            return 0.0
        half = len(found) // 2
        found.partition(half)
        high = float(found[half])
        low = high if len(found) % 2 else float(found[:half].max())
        median = (low + high) / 2
        return median / 10 if math.isfinite(median) else (low / 10 + high / 10) / 2


def whole_of(pair: Pair) -> WholeArrays:
    """Of a pair that has its own arrays, and not stand-ins."""
    assert isinstance(pair.whole, WholeArrays)
    return pair.whole


def _values_and_mask(side: Operand) -> list[Array]:
    return [side.values] if side.mask is None else [side.values, side.mask]


def _unmasked(arrays: Sequence[Array], selected: Selected) -> Array:
    values, *masks = map(selected.read, arrays)
    return widen(values[~masks[0]] if masks else values)


@np.errstate(all="ignore")
def _nonzero_magnitudes(arrays: Sequence[Array], selected: Selected) -> Array:
    if len(arrays) == 1 and arrays[0].dtype == np.float32:  # half the bytes to partition
        magnitudes = np.abs(selected.read(arrays[0]))
    else:
        magnitudes = modulus(_unmasked(arrays, selected))
    usable = np.isfinite(magnitudes) & (magnitudes > 0)
    return magnitudes if usable.all() else magnitudes[usable]
