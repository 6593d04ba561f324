"""Number formats as data."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import ml_dtypes
import numpy as np

from nbdiff.core.errors import InputError


@dataclass(frozen=True)
class NumberFormat:
    """A grid of values. A float grid has subnormals, and goes on past its largest value."""

    name: str
    kind: Literal["integer", "float", "complex"]
    significand_bits: int = 0  # counting the implicit one
    min_exponent: int = 0  # of the smallest normal number
    stand_in: str | None = None  # the format whose default tolerances it borrows

    @property
    def real(self) -> NumberFormat:
        """The format of a complex number's parts; any other format is its own."""
        return FORMATS[self.stand_in] if self.kind == "complex" and self.stand_in else self


def _describe(dtype: np.dtype[Any]) -> NumberFormat:
    if dtype.name.startswith(("bool", "int", "uint")):
        return NumberFormat(dtype.name, "integer")
    info = ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]
    if "complex" in dtype.name:
        return NumberFormat(dtype.name, "complex", stand_in=info.dtype.name)
    return NumberFormat(dtype.name, "float", int(info.nmant) + 1, int(info.minexp))


def _supported_dtypes() -> list[np.dtype[Any]]:
    extensions = (getattr(ml_dtypes, name) for name in ml_dtypes.__all__)
    scalars = [item for item in extensions if isinstance(item, type) and np.generic in item.__mro__]
    return [np.dtype(item) for item in (*"?bhiqBHIQefdFD", *scalars)]


DTYPES = {dtype.name: dtype for dtype in _supported_dtypes()}
FORMATS = {name: _describe(dtype) for name, dtype in DTYPES.items()}
FORMATS["tf32"] = NumberFormat("tf32", "float", 11, -126, stand_in="float16")


def format_named(name: object, option: str) -> NumberFormat:
    """Look up a name, a NumPy or ml_dtypes type, or another library's dtype that prints as one."""
    key = str(name).rpartition(".")[2].lower()
    if not isinstance(name, str):  # as a string, NumPy would take "f8" for float64
        with suppress(TypeError, ValueError):
            key = np.dtype(name).name  # type: ignore[call-overload]
    if name is None or key not in FORMATS:
        raise InputError(
            f"{option}: {name!r} is not a number format. Choose from {', '.join(FORMATS)}."
        )
    return FORMATS[key]


def ulp_grid(
    actual: NumberFormat, expected: NumberFormat, precision: NumberFormat | None
) -> NumberFormat | None:
    """Choose the format in which steps are counted; None for complex values."""
    if "complex" in (actual.kind, expected.kind):
        return None
    if precision:
        return precision.real
    # Integers have no significand bits, so they win; so does the first of two equals.
    return min(actual, expected, key=lambda side: side.significand_bits)
