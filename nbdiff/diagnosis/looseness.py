"""Whether a tolerance is so loose, beside the values, that an array of zeros would pass too."""

from __future__ import annotations

import operator

import numpy as np

from nbdiff.core.arithmetic import Array, count, distinct
from nbdiff.core.pair import Pair
from nbdiff.engine.evaluated import EvaluatedBlock
from nbdiff.engine.scan import Scan

MOST = 0.5  # of the values that are not zero; beyond this share, a pass proves little
TIGHTEN = "Tighten the tolerance."
USE_LIKE_SIZES = "To check them, use inputs that give values of like size."
_PROBES = 1024


def share_that_zeros_pass(scan: Scan) -> float:
    """Return the share of non-zero expected values against which an actual value of 0 would pass.

    The result is 0 unless the share is over ``MOST``. A small sample rules out most pairs, and only
    the others need a pass over every element.
    """
    size, tolerance = scan.pair.size, scan.settings.tolerance
    if not size or not (tolerance.atol or tolerance.rtol >= 1 or _is_function_check(scan.pair)):
        return 0.0
    if size > _PROBES:
        probes = distinct(np.random.default_rng(0).integers(size, size=_PROBES))
        passing, values = _counts(scan.gather(probes))
        if values > _PROBES / 10 and passing < values * MOST / 2:
            return 0.0
    passing, values = scan.fold(_counts, operator.add, np.zeros(2, np.int64), reads_classes=False)
    return float(passing / values) if passing > MOST * values else 0.0


def _is_function_check(pair: Pair) -> bool:
    return pair.estimate is not None and pair.estimate.of_function


@np.errstate(all="ignore")
def _counts(block: EvaluatedBlock) -> Array:
    tolerance, values = block.settings.tolerance, block.values
    counted = values.finite & ~block.classes.ignored & (values.magnitude > 0)
    allowance = tolerance.atol + tolerance.rtol * values.magnitude
    if values.uncertainty is not None and _is_function_check(block.pair):
        allowance += values.uncertainty
    return np.array([count(counted & (values.magnitude <= allowance)), count(counted)])
