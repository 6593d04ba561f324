"""Counting in ULPs. A value's ordinal is its signed distance from zero, in ULPs of a format."""

from __future__ import annotations

from typing import Any

import numpy as np

from nbdiff.core.arithmetic import Array, BoolArray, FloatArray, split, subtract
from nbdiff.core.formats import NumberFormat, format_of

_BIAS = 1023  # of float64's exponent
_IEEE = ("float64", "float32", "float16", "bfloat16")


def ordinal(values: Array, number_format: NumberFormat) -> Array:
    """Round widened values once, to nearest even, and return their exact whole ordinals.

    The ordinal of NaN or infinity is arbitrary.
    """
    if number_format.kind == "integer":
        return np.rint(values) if values.dtype.kind == "f" else values
    binade, within = _locate(values, number_format)
    return np.asarray(binade + np.rint(within).astype(np.int64))


def counts_in_bits(dtype: np.dtype[Any]) -> bool:
    """Whether a value's bits, after the sign, are the size of its ordinal."""
    return dtype.isnative and format_of(dtype).name in _IEEE


def rounds_in_bits(dtype: np.dtype[Any], number_format: NumberFormat) -> bool:
    """Whether values are rounded to a narrower float format by dropping some of their bits."""
    own = format_of(dtype)
    return (
        dtype.isnative
        and own.name in ("float64", "float32")
        and 1 < number_format.significand_bits < own.significand_bits
        and number_format.min_exponent >= own.min_exponent
    )


def ordinal_from_bits(stored: Array, number_format: NumberFormat) -> Array:
    """Return the same as ``ordinal``, in integers that are as wide as the values.

    The values are IEEE ones of this format, or ``rounds_in_bits`` holds.
    """
    bits = stored.view(f"i{stored.itemsize}")
    size = bits & np.iinfo(bits.dtype).max
    if number_format != format_of(stored.dtype):
        size = _rounded_ordinal(size, stored.dtype, number_format)
    negative = bits >> (8 * stored.itemsize - 1)  # 0 or -1
    size ^= negative
    size -= negative
    return np.asarray(size)


def _rounded_ordinal(size: Array, dtype: np.dtype[Any], number_format: NumberFormat) -> Array:
    """Turn the bits of absolute values, which it writes over, into a narrower format's ordinals."""
    own = format_of(dtype)
    dropped, subnormal = own.significand_bits - number_format.significand_bits, None
    if number_format.min_exponent > own.min_exponent:
        least_normal = dtype.type(2.0**number_format.min_exponent).view(size.dtype)
        # The ULP of this number is that of the format's subnormals, so adding it rounds them.
        anchor = dtype.type(2.0 ** (number_format.min_exponent + dropped))
        below = np.minimum(size, least_normal)
        size -= below
        subnormal = np.add(below.view(dtype), anchor, out=below.view(dtype)).view(size.dtype)
        subnormal -= anchor.view(size.dtype)
    size = _carried(size, dropped)
    size >>= dropped
    if subnormal is not None:
        size += subnormal
    return size


def _carried(bits: Array, dropped: int) -> Array:
    """Return bits that are rounded to nearest even, once the lowest ``dropped`` are cut off."""
    found = bits >> dropped
    found &= 1  # so a tie goes to even
    found += bits
    found += (1 << (dropped - 1)) - 1
    return np.asarray(found)


def rounded_distance(left: Array, right: Array, number_format: NumberFormat) -> Array:
    """Count the ULPs of a format between values for which ``ordinal_from_bits`` works."""
    own = format_of(left.dtype)
    if left.dtype != right.dtype or own.min_exponent != number_format.min_exponent:
        # A bit or more is dropped from the wider side, so this does not overflow.
        gap = ordinal_from_bits(left, number_format) - ordinal_from_bits(right, number_format)
        return np.asarray(np.abs(gap, out=gap))
    # The format only has fewer digits, so the sign bit can stay where it is.
    dropped = own.significand_bits - number_format.significand_bits
    left, right = (_carried(side.view(f"i{side.itemsize}"), dropped) for side in (left, right))
    left &= -1 << dropped
    right &= -1 << dropped
    gap = distance_from_bits(left, right)
    gap >>= dropped
    return gap


def nearest_tie_from_bits(stored: Array, number_format: NumberFormat) -> FloatArray:
    """Return the ULPs to the nearest tie, of the values that are normal numbers of the format.

    ``rounds_in_bits`` holds for them.
    """
    dropped = format_of(stored.dtype).significand_bits - number_format.significand_bits
    beyond = stored.view(f"i{stored.itemsize}") & ((1 << dropped) - 1)
    beyond -= 1 << (dropped - 1)
    return np.asarray(np.abs(beyond, out=beyond) * 2.0**-dropped)


def distance_from_bits(left: Array, right: Array) -> Array:
    """Count the ULPs between IEEE values of one type, in unsigned integers of its width."""
    signed, unsigned = f"i{left.itemsize}", f"u{left.itemsize}"
    left, right = left.view(signed), right.view(signed)
    gap = left ^ right
    across_zero = np.flatnonzero(gap < 0)
    np.abs(np.subtract(left, right, out=gap), out=gap)
    if len(across_zero):
        size = np.iinfo(left.dtype).max
        gap[across_zero] = (left[across_zero] & size) + (right[across_zero] & size)
    return np.asarray(gap.view(unsigned))


def offset(values: Array, origin: Array, number_format: NumberFormat) -> FloatArray:
    """Return the signed, fractional number of ULPs from the ordinals ``origin`` to ``values``."""
    if number_format.kind == "integer":
        return subtract(values, origin)
    binade, within = _locate(values, number_format)
    return np.where(np.isfinite(values), subtract(binade, origin) + within, np.nan)


def distance(left: Array, right: Array) -> FloatArray:
    """Count the ULPs between two arrays of ordinals."""
    if left.dtype == right.dtype == np.int64:
        # The gap may wrap in int64, but its bits are right as uint64.
        gap = np.maximum(left, right) - np.minimum(left, right)
        return np.asarray(gap.view(np.uint64).astype(np.float64))
    return np.abs(subtract(left, right))


def is_not_held(values: Array, number_format: NumberFormat) -> BoolArray:
    """Mark the finite values that the format does not hold."""
    return np.asarray(
        np.isfinite(values) & (offset(values, ordinal(values, number_format), number_format) != 0)
    )


def _locate(values: Array, number_format: NumberFormat) -> tuple[Array, FloatArray]:
    """Split each ordinal into a whole part, set by the exponent, and the scaled significand."""
    if values.dtype.kind != "f":
        values = (
            values.astype(np.float64) if number_format.name == "float64" else _round_to_odd(values)
        )
    fraction_bits = number_format.significand_bits - 1
    bits = np.ascontiguousarray(values).view(np.int64)
    lowest = number_format.min_exponent + _BIAS
    exponent = np.maximum((bits >> 52) & 0x7FF, lowest)
    binade, negative = (exponent - lowest) << fraction_bits, bits >> 63
    shift = fraction_bits + _BIAS - exponent
    # A product is several times quicker, where the power of two is a normal number.
    is_normal = 0 < fraction_bits < 52
    within = (
        values * ((shift + _BIAS) << 52).view(np.float64) if is_normal else np.ldexp(values, shift)
    )
    return (binade ^ negative) - negative, within


def _round_to_odd(integers: Array) -> FloatArray:
    """Convert to float64 in such a way that rounding again is as good as rounding once."""
    nearest, rest = split(integers)
    nudge = (rest != 0) & (nearest.view(np.int64) & 1 == 0)
    return np.where(nudge, np.nextafter(nearest, np.copysign(np.inf, rest)), nearest)
