"""The verdict on some elements whose errors stand out from the others'."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nbdiff.core.arithmetic import BoolArray, FloatArray, count
from nbdiff.diagnosis import formats, thresholds
from nbdiff.diagnosis.findings import Verdict
from nbdiff.diagnosis.noise.baseline import times_baseline
from nbdiff.diagnosis.noise.sizes import any_error, by_size, roundoff_for
from nbdiff.diagnosis.numerics import energy, quantile, rms
from nbdiff.diagnosis.records import Explanation, Noise
from nbdiff.diagnosis.remainder import Remainder


@dataclass(frozen=True)
class _Outliers:
    """Errors in roundings: of the elements that stand out, and of the others."""

    own: FloatArray
    others: FloatArray
    is_region: bool

    @property
    def gap(self) -> float:
        """Over 1 if the others do not lead up to these, as they would in one long tail."""
        low = quantile(self.own[self.own > 0], 0.25)
        if not self.is_region:
            return float(low / (thresholds.TAIL_GAP * self.others.max(initial=0)))
        is_a_slope = self.own.max() > thresholds.REGION_RANGE * low
        return 0.0 if is_a_slope else float(np.divide(low, quantile(self.others, 0.99)))


def judge_local(
    explanation: Explanation, before: Remainder, taken: BoolArray, rest: Remainder, noise: Noise
) -> Verdict:
    residuals, size = rest.residuals, before.size[taken]
    if residuals.integer:
        return _integers(explanation, size * residuals.unit, rest)
    times = times_baseline(before, taken)
    if times is not None and times < thresholds.BASELINE_HARMLESS:
        return "noise"  # the place is merely hard
    if noise.verdict == "defect" and energy(size) < energy(rest.size):
        return "noise"  # it is wrong everywhere, and to name a place would mislead

    contrast = rms(size / rest.deviation[taken])
    is_region = explanation.leeway is thresholds.REGION and contrast >= thresholds.REGION_CONTRAST
    roundoff = roundoff_for(noise.format, rest)
    rounding = roundoff * rest.terms(roundoff)
    outliers = _Outliers(
        size / rounding[taken], (rest.size / rounding)[rest.among & ~taken], is_region
    )
    leeway = thresholds.REGION if is_region else any_error(rest)
    verdict, is_lone = (
        by_size(outliers.own.max(), leeway, noise.format),
        _is_lone(before, taken, rest),
    )
    is_coarse = formats.is_coarse(noise.format)
    least_gap = thresholds.CLEAR_GAP_COARSE if is_coarse else thresholds.CLEAR_GAP_FINE
    is_isolated = len(size) <= thresholds.HANDFUL and outliers.gap > least_gap
    if verdict == "noise":
        is_odd = is_lone or (is_isolated and not is_coarse and residuals.violates[taken].any())
        return "unsure" if is_odd else "noise"
    if is_region and times is not None:
        return "defect"
    # A coarse format's error is its last rounding, which makes no regions.
    if is_region and is_coarse and noise.verdict == "noise" and len(size) <= rest.count:
        # But its inputs were rounded too, so where terms cancel, small values have the same error
        # as the others.
        may_have_cancelled = (
            rms(size) < thresholds.REGION_CONTRAST * rms(rest.size[rest.among & ~taken])
            and by_size(outliers.own.max(), any_error(rest), noise.format) != "defect"
        )
        return "unsure" if may_have_cancelled else verdict
    if size.max() <= thresholds.TAIL_GAP * rest.size.max() and not is_lone:
        return "unsure"  # they are large only beside their own values, as after cancellation
    if is_isolated:
        return "defect"
    gross = max(thresholds.NARROW_AT_MOST, thresholds.ANY_ERROR.coarse[1] * roundoff)
    # In a fine format, the last rows of a factorisation are a region that the others lead up to.
    is_apart = outliers.gap > (thresholds.TAIL_GAP if is_region and not is_coarse else 1)
    is_apart |= len(outliers.others) >= len(size) and not outliers.others.any()
    return verdict if is_apart or size.max() > gross * residuals.magnitude.max() else "unsure"


def _is_lone(before: Remainder, taken: BoolArray, rest: Remainder) -> bool:
    """Whether a violation or two need a cancellation of which no other element shows a trace."""
    residuals = before.residuals
    if count(taken) > 2 or not residuals.violates[taken].any():
        return False
    largest = float((before.size / residuals.rounding)[taken].max())
    is_large = by_size(largest, thresholds.ANY_ERROR, residuals.format) != "noise"
    return is_large and bool((rest.size <= 2 * residuals.rounding)[~taken].all())


def _integers(explanation: Explanation, units: FloatArray, rest: Remainder) -> Verdict:
    """Integers have no rounding error, but for one unit at a tie."""
    residuals = rest.residuals
    if explanation.name == "elements" and units.max() <= 1:
        return "noise"  # scattered ones are left to the judgement of the ties
    others = rest.size[rest.among] * residuals.unit
    if others.max(initial=0) > 1 and rms(units) < thresholds.OUTLIER * rms(others):
        return "noise"  # it is wrong everywhere
    is_dense = np.mean(units > 0) > 3 * thresholds.MOST_TIES
    return "defect" if residuals.ties_known or units.max() > 1 or is_dense else "unsure"
