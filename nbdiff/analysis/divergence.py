"""Finding the first entry of a sequence, such as a model's layers, at which the error jumps.

Later entries inherit the error of earlier ones, so the first jump is the place to look.
"""

from __future__ import annotations

import math
import statistics
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nbdiff.analysis.statistics import norms
from nbdiff.core.formats import NumberFormat
from nbdiff.diagnosis import masking
from nbdiff.diagnosis.formats import coarsest_format
from nbdiff.diagnosis.thresholds import NARROW_AT_MOST
from nbdiff.engine.scan import Scan

# A jump is an error this many times the largest so far. Healthy pretrained models rose by up to 2.5
# from one module to the next.
_JUMP = 4.0
_JUMP_OF_A_DEFECT = 3.0  # enough if the entry's own diagnosis is "defect"
# Narrow formats are summed in float32, so one rounding dominates. float32 and float64 are summed
# in themselves, and 65,536 terms are off by about this many roundings.
_WIDE_ROUNDINGS = 64
_MOST_EXPLAINED = 1 / 8  # a cap, so that a wrong entry is a jump even in a 4-bit format
_MOST_FOR_INTEGERS = 1 / 32  # a cap, or rounding would explain any error in a 0/1 mask
_EXACT = ("bool", "int32", "uint32", "int64", "uint64")  # indices and masks; the rest is quantized
# An error has spread if this share of the later entries has at least this part of it.
_SPREAD_SHARE, _LEAST_SPREAD = 3 / 4, 1e-3
_PROBES = 4096  # elements that show which format the values were rounded to
_NARROW_SHARE = 1 / 4  # under autocast, about half of the entries are in the narrow format


class ErrorSize(NamedTuple):
    """The size of one pair's error, and of what its precision explains."""

    relative_error: float  # L2; infinite if a NaN or an infinity is unmatched
    scale: float  # root mean square of the expected values, or of the error if that is larger
    explained: float  # the relative error that rounding to the declared format explains
    explained_by_coarser: float  # likewise, for the coarsest format that one side's values fit
    passed: bool


class Jump(NamedTuple):
    """The entry at which the error jumps. The errors are relative, as in ``ErrorSize``."""

    at: int
    error: float
    before: float  # the largest error of the entries before it
    explained: float
    is_by_diagnosis: bool = False  # its error does not jump, but it is the first defect


def error_size_of(scan: Scan) -> ErrorSize:
    """Measure a pair's relative error, leaving out the huge values of an attention mask."""
    pair, summary = scan.pair, scan.summary
    error, size = norms(scan)
    if size > masking.GAP:
        unmasked = norms(scan, without=masking.like_a_mask)
        error, size = unmasked if 0 < unmasked[1] < size / masking.GAP else (error, size)
    with np.errstate(all="ignore"):
        relative = float(np.float64(error) / size) if error else 0.0
    if (summary.nan or summary.infinite or summary.masked) and any(
        scan.map(
            lambda block: (block.violates & ~block.values.finite & ~block.values.both_nan).any()
        )
    ):
        relative = math.inf
    explained = explained_by_coarser = _explained(pair.real_format, size)
    for side in (pair.actual, pair.expected):
        if side.quantization and size:
            explained = max(explained, float(side.quantization.scales.mean()) / 2 / size)
    if error:
        probed = scan.gather(np.linspace(0, pair.size - 1, min(_PROBES, pair.size), dtype=np.int64))
        sides = [
            side.real[probed.values.finite].astype(np.float64)
            for side in (probed.values.actual, probed.values.expected)
        ]
        explained_by_coarser = _explained(coarsest_format(pair.real_format, sides), size)
    return ErrorSize(relative, max(size, error), explained, explained_by_coarser, scan.passed)


def _explained(number_format: NumberFormat, size: float) -> float:
    if number_format.kind == "integer":
        return (
            min(0.5 / size, _MOST_FOR_INTEGERS)
            if size and number_format.name not in _EXACT
            else 0.0
        )
    return 2.0**-number_format.significand_bits * (
        1 if number_format.significand_bits < 24 else _WIDE_ROUNDINGS
    )


def heirs(entries: Sequence[ErrorSize]) -> dict[int, int]:
    """Find the entries whose error may be inherited, each with the place of its likely source.

    Such an error is no jump from an earlier one, which spread to most of the entries after it. In
    a collection of independent arrays, an error does not spread.
    """
    errors = np.array([entry.relative_error for entry in entries])
    found, source, has_spread = {}, 0, False
    for at, error in enumerate(errors):
        if has_spread and error <= _JUMP * errors[source]:
            found[at] = source
        if not at or error > errors[source]:
            later = errors[at + 1 :] > min(error, 1) * _LEAST_SPREAD
            is_new = bool(error and len(later) and later.mean() >= _SPREAD_SHARE)
            source, has_spread = at, is_new
    return found


def first_jump(entries: Sequence[ErrorSize], is_defect: Callable[[int], bool]) -> Jump | None:
    """Find the first error that is far above both those before it and its own precision."""
    differing = [entry for entry in entries if entry.relative_error]
    # One entry in a narrower format is a stray cast, but many show what the run was computed in.
    narrow = sum(entry.explained_by_coarser > entry.explained for entry in differing)
    ran_narrow = narrow >= max(2, _NARROW_SHARE * len(differing))
    typical = statistics.median([entry.scale for entry in entries if entry.scale] or [0])
    before = 0.0
    for at, entry in enumerate(entries):
        error = entry.relative_error
        explained = min(
            max(entry.explained, entry.explained_by_coarser * ran_narrow), _MOST_EXPLAINED
        )
        # Values that should be 0, such as the gradient of a key's bias, are nothing but noise.
        if entry.passed and entry.scale <= max(before, explained) * typical:
            continue
        threshold = max(before, explained)
        # The first entry has no error before it, and may come from any depth of the model.
        is_clear = error > _JUMP * threshold and (at or error > NARROW_AT_MOST)
        if is_clear or (error > _JUMP_OF_A_DEFECT * threshold and is_defect(at)):
            return Jump(at, error, before, explained)
        before = max(before, error)
    return None
