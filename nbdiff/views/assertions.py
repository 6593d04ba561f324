"""The parts of "copy as code" that no slider changes. ``static/code.js`` adds the rest."""

from __future__ import annotations

import keyword
from typing import Any

from nbdiff.core.arithmetic import EXACT_INTEGERS
from nbdiff.core.formats import format_of
from nbdiff.core.pair import Pair
from nbdiff.core.scan import Scan

_TAKEN = {"nbdiff", "np", "torch", "result"}
# NumPy and PyTorch judge in the arrays' own type. In any but these, that would change verdicts.
_WIDE_ENOUGH = {"float32", "float64", "complex64", "complex128"}


def describe(scan: Scan) -> dict[str, Any]:
    pair, etol = scan.pair, scan.settings.etol
    sides = pair.actual, pair.expected
    stored = [format_of(side.values.dtype) for side in sides]
    beyond_peers = {
        "etol": repr(etol) if etol else None,
        "where": None if pair.where is None else "where",
        "uncertainty": None if pair.uncertainty is None else "uncertainty",
    }
    options = beyond_peers | {
        "precision": pair.precision and f'"{pair.precision.name}"',
        "broadcast": "True" if pair.broadcast else None,
    }
    lacks = [name for name, value in beyond_peers.items() if value]
    if any(side.mask is not None for side in sides):
        lacks.append("masked elements")
    plain_floats = (
        stored[0] == stored[1] == pair.grid and stored[0].name.removeprefix("float").isdigit()
    )
    return {
        "variables": _variables(pair),
        "options": [f"{name}={value}" for name, value in options.items() if value],
        "unrounded": pair.unrounded is not None,
        "peersLack": lacks,
        "broadcast": pair.broadcast,
        "widen": [side.name not in _WIDE_ENOUGH for side in stored],
        "mixedTypes": len({x.name if x.name in _WIDE_ENOUGH else "float64" for x in stored}) > 1,
        "hugeIntegers": pair.kind == "integer" and _has_huge_values(scan),
        "numpyCountsSteps": plain_floats and not (scan.summary.nan or scan.summary.infinite),
    }


def _variables(pair: Pair) -> tuple[str, str]:
    usable = all(name.isidentifier() and not keyword.iskeyword(name) for name in pair.names)
    return pair.names if usable and len(set(pair.names) - _TAKEN) == 2 else ("actual", "expected")


def _has_huge_values(scan: Scan) -> bool:
    if max(side.values.itemsize for side in (scan.pair.actual, scan.pair.expected)) < 8:
        return False
    return any(scan.map(lambda _, block: (block.larger_magnitude >= EXACT_INTEGERS).any()))
