"""How many ULPs apart the two values of some elements are, and how near they were to a tie."""

from __future__ import annotations

from functools import partial

import numpy as np

from nbdiff.core import ulps
from nbdiff.core.arithmetic import Array, BoolArray, FloatArray, modulus, subtract, widen
from nbdiff.core.lazy import lazy
from nbdiff.core.values import Values


class Distances:
    """Flat arrays in the ULPs of the pair's ``ulp_format``, each computed when it is first read."""

    def __init__(self, values: Values) -> None:
        self._values, self._pair = values, values.pair

    @lazy
    def ordinals(self) -> tuple[Array, Array]:
        """Of both sides, once they are rounded to the format."""
        return self._ordinal(self._values.stored[0]), self._ordinal(self._values.stored[1])

    def _ordinal(self, stored: Array) -> Array:
        assert self._pair.ulp_format is not None
        if self._pair.bits_give_ordinals(stored.dtype):
            return ulps.ordinal_from_bits(stored, self._pair.ulp_format).astype(
                np.int64, copy=False
            )
        return ulps.ordinal(widen(stored), self._pair.ulp_format)

    @lazy
    def raw_ulps(self) -> Array:
        """The ULP distance in whatever dtype is quickest; arbitrary unless both are finite."""
        pair = self._pair
        if pair.bits_count_ulps:
            return ulps.distance_from_bits(*self._values.stored)
        if pair.ulp_format and pair.has_quick_ulps and not pair.errors_are_ulps:
            return ulps.rounded_distance(*self._values.stored, pair.ulp_format)
        if pair.has_remainders and pair.ulp_format and pair.ulp_format.kind == "integer":
            return np.abs(self._values.subtract(*self.ordinals))
        return ulps.distance(*self.ordinals)

    @lazy
    def ulps(self) -> FloatArray:
        """The ULP distance; NaN for complex values, and unless both are finite."""
        values = self._values
        if self._pair.ulp_format is None:
            return np.full(values.size, np.nan)
        distance = self.raw_ulps.astype(np.float64, copy=False)
        return distance if values.all_finite else np.where(values.finite, distance, np.nan)

    @lazy
    def is_one_ulp(self) -> BoolArray:
        values = self._values
        if self._pair.ulp_format is None:
            return np.zeros(values.size, bool)
        found = np.asarray(self.raw_ulps == 1)
        return found if values.all_finite else found & values.finite

    @lazy
    def tie_distance(self) -> FloatArray | None:
        """ULPs from the value before rounding to the tie; None if that value is unknown.

        That is the tie between two values that are one ULP apart, or next to two that agree.
        For others it is the nearest one.
        """
        values, pair, number_format = self._values, self._pair, self._pair.ulp_format
        if (source := pair.before_rounding) is None or number_format is None:
            return None
        is_a_side = source is pair.actual.values or source is pair.expected.values
        if not (is_a_side and ulps.rounds_in_bits(source.dtype, number_format)):
            assert values.before_rounding is not None
            return self._to_tie(slice(None), values.before_rounding, *self.ordinals)
        stored = values.stored[source is pair.expected.values]
        found = ulps.nearest_tie_from_bits(stored, number_format)
        is_subnormal = np.abs(stored) < 2.0**number_format.min_exponent
        if len(others := np.flatnonzero(self.is_one_ulp | is_subnormal | ~values.finite)):
            actual, expected = (self._ordinal(side[others]) for side in values.stored)
            found[others] = self._to_tie(others, widen(stored[others]), actual, expected)
        return found

    def _to_tie(
        self, places: Array | slice, before_rounding: Array, actual: Array, expected: Array
    ) -> FloatArray:
        """Return ``tie_distance`` at some places, given the values and the ordinals there."""
        assert self._pair.ulp_format is not None
        # Measured from the value nearer zero, the offset is not rounded.
        from_actual = modulus(actual) <= modulus(expected)
        away_from = partial(ulps.offset, before_rounding, number_format=self._pair.ulp_format)
        if actual.dtype == expected.dtype:
            offset = away_from(np.where(from_actual, actual, expected))
        else:  # joining them would round 64-bit integers
            offset = np.where(from_actual, away_from(actual), away_from(expected))
        apart = self.ulps[places]
        toward_other = np.where(from_actual, 1, -1) * subtract(expected, actual)
        toward_tie = np.where(apart == 1, offset * toward_other, np.abs(offset))
        toward_tie = np.where(apart > 1, toward_tie - np.floor(toward_tie), toward_tie)
        return np.where(self._values.finite[places], np.abs(toward_tie - 0.5), np.nan)
