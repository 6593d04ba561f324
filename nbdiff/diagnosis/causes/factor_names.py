"""Naming a fitted factor that bugs are often off by, such as sqrt(2) or n/(n-1)."""

from __future__ import annotations

import math

from nbdiff.core.indexing import Shape

_BY_CHANCE = 1 / 3  # the largest share of all factors that may fit some whole number, or some root
_MOST_NAMES = 2  # sqrt(63/64) and 127/128 differ by less than 16 bits can show
_AS_GOOD_AS_EQUAL = 1e-3  # of the factor's distance from 1 or from 0


def name_of(factor: float, slack: float, shape: Shape) -> str:
    """Name a factor that is one of the usual suspects, if ``slack`` is small enough to tell."""
    size, inverted = abs(factor), abs(factor) < 1
    if not 1e-9 < size < 1e9 or size == 1:
        return ""
    above, play = max(size, 1 / size), slack / size
    whole, square = round(above), round(above**2)
    # Numerators and denominators of factors above 1, with their values.
    known = [("1", "ln(2)", 1 / math.log(2))]
    if 2 * play * whole <= _BY_CHANCE:
        known.append((str(whole), "1", whole))
    if 4 * play * square <= _BY_CHANCE and square != whole**2:
        known.append((f"sqrt({square})", "1", square**0.5))
    names = {f"{b}/{a}" if inverted else f"{a}/{b}": value for a, b, value in known}
    # Many n fit a factor this close to 1. A likely one will do, and another if it fits very well.
    nearest = (round(above**power / (above**power - 1)) for power in (1, 2))
    for n in (*shape, *(2**k for k in range(2, 17)), *(n for n in nearest if slack * n * n < 0.02)):
        if n > 2:
            ratio = f"{n - 1}/{n}" if inverted else f"{n}/{n - 1}"
            names |= {ratio: n / (n - 1), f"sqrt({ratio})": math.sqrt(n / (n - 1))}
    fitting = [x.removesuffix("/1") for x, value in names.items() if abs(value / above - 1) <= play]
    if not 0 < len(fitting) <= _MOST_NAMES or any(map(str.isdigit, fitting)):
        return ""
    about = "" if slack <= _AS_GOOD_AS_EQUAL * min(size, abs(size - 1)) else "about "
    return about + " or ".join("-" * (factor < 0) + name for name in fitting)
