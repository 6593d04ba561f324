"""The tolerance test for one pair in exact fractions, for calls too close for float64."""

from __future__ import annotations

from fractions import Fraction


def within_allowance(
    actual: complex, expected: complex, rtol: float, atol: float, uncertainty: float, *, kind: str
) -> bool:
    """Test two finite values. ``kind`` is that of the pair: float, integer or complex."""
    real_error = abs(Fraction(actual.real) - Fraction(expected.real))
    if kind == "complex":
        error = real_error**2 + (Fraction(actual.imag) - Fraction(expected.imag)) ** 2
        relative = Fraction(rtol) ** 2 * (
            Fraction(expected.real) ** 2 + Fraction(expected.imag) ** 2
        )
        absolute = (Fraction(atol) + Fraction(uncertainty)) ** 2
        # All three are squares. Squaring once more removes the last square root.
        excess = error - absolute - relative
        return excess <= 0 or excess**2 <= 4 * absolute * relative
    relative = _rounded(Fraction(rtol) * abs(Fraction(expected.real)))
    allowance = _rounded(_rounded(Fraction(atol) + relative) + Fraction(uncertainty))
    return (_rounded(real_error) if kind == "float" else real_error) <= allowance


def _rounded(value: Fraction) -> Fraction:
    """Round to float64, unless that would overflow."""
    try:
        return Fraction(float(value))
    except OverflowError:
        return value
