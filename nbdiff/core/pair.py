"""The data of a comparison: everything that no control of the explorer changes."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from nbdiff.core import steps
from nbdiff.core.arithmetic import Array, BoolArray, FloatArray, modulus, widen
from nbdiff.core.blocks import Selection, Shape, blocks, read, sample
from nbdiff.core.estimate import Estimate
from nbdiff.core.formats import FORMATS, NumberFormat, ulp_grid
from nbdiff.core.labels import Labels
from nbdiff.core.lazy import lazy
from nbdiff.core.origin import Origin


@dataclass(frozen=True, eq=False)
class Quantization:
    """The integers behind dequantized values."""

    integers: Array
    scales: FloatArray  # like the zero points, shaped to broadcast
    zero_points: Array

    def agrees_with(self, other: Quantization) -> bool:
        return np.array_equal(self.scales, other.scales) and np.array_equal(
            self.zero_points, other.zero_points
        )


@dataclass(frozen=True, eq=False)
class Operand:
    """One array, read-only, with the format that its values count as."""

    values: Array
    format: NumberFormat
    mask: BoolArray | None = None  # True where an element is masked out
    borrows_format: bool = False  # a Python number or list
    # What float64 leaves out of integers above 2**53 that share an array with floats or NaN.
    remainder: Array | None = None
    labels: Labels = ()
    from_text: bool = False  # which keeps neither axes of length 1 nor the types of labels
    quantization: Quantization | None = None
    estimate: Estimate | None = None  # if the values are finite differences

    def moved(self, move: Callable[[Array], Array]) -> Operand:
        """Rearrange the elements, and all that is kept for each."""
        mask, remainder = (None if x is None else move(x) for x in (self.mask, self.remainder))
        return replace(self, values=move(self.values), mask=mask, remainder=remainder)


@dataclass(frozen=True, eq=False)
class Pair:
    """Two operands and what is known per element, all of one shape."""

    actual: Operand
    expected: Operand
    names: tuple[str, str]
    precision: NumberFormat | None = None
    unrounded: Array | None = None
    where: BoolArray | None = None
    uncertainty: Array | None = None
    inputs: Array | None = None  # left out unless it has one value per element
    baseline: Array | None = None
    finite_difference: bool = False
    broadcast: bool = False  # whether the two came in different shapes
    labels: Labels = ()
    origin: Origin | None = None

    @property
    def shape(self) -> Shape:
        return self.actual.values.shape

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def formats(self) -> tuple[NumberFormat, ...]:
        """The formats that choose default tolerances."""
        return (self.precision,) if self.precision else (self.actual.format, self.expected.format)

    @property
    def estimate(self) -> Estimate | None:
        return self.actual.estimate

    @property
    def has_remainders(self) -> bool:
        return self.actual.remainder is not None or self.expected.remainder is not None

    @lazy
    def kind(self) -> str:
        """How errors are computed: complex or integer if either side is stored so, else float."""
        kinds = {FORMATS[side.values.dtype.name].kind for side in (self.actual, self.expected)}
        if self.has_remainders:
            kinds.add("integer")
        return next(kind for kind in ("complex", "integer", "float") if kind in kinds)

    @lazy
    def grid(self) -> NumberFormat | None:
        if self.kind == "complex":
            return None
        return ulp_grid(self.actual.format, self.expected.format, self.precision)

    @lazy
    def before_rounding(self) -> Array | None:
        """``unrounded``, or else the only side that holds values off the grid."""
        if self.grid is None:
            return None
        if self.unrounded is not None or self.estimate:
            return self.unrounded
        finer = [side for side in (self.actual, self.expected) if _leaves_grid(side, self.grid)]
        return finer[0].values if len(finer) == 1 else None

    def near_zero(self, given: float | None) -> float:
        return self._default_near_zero if given is None else given

    @lazy
    def _default_near_zero(self) -> float:
        """A tenth of the median of the finite, non-zero ``|expected|``."""
        found = sample(self.shape, self._nonzero_magnitudes)
        if not len(found):
            return 0.0
        median = float(np.median(found))
        return median / 10 if math.isfinite(median) else float(np.median(found / 10))

    def _nonzero_magnitudes(self, selection: Selection) -> FloatArray:
        with np.errstate(all="ignore"):
            magnitudes = modulus(_read_unmasked(self.expected, selection))
        return magnitudes[np.isfinite(magnitudes) & (magnitudes > 0)]


def _read_unmasked(side: Operand, selection: Selection) -> Array:
    values = widen(read(side.values, selection))
    return values if side.mask is None else values[~read(side.mask, selection)]


def _leaves_grid(side: Operand, grid: NumberFormat) -> bool:
    stored = FORMATS[side.values.dtype.name]
    if stored == grid or stored.kind == grid.kind == "integer":
        return False
    return any(
        steps.off_grid(_read_unmasked(side, block), grid).any()
        for _, block in blocks(side.values.shape)
    )
