"""The verdict on a pattern that runs through the whole array, such as a factor."""

from __future__ import annotations

from nbdiff.diagnosis import thresholds
from nbdiff.diagnosis.findings import Verdict
from nbdiff.diagnosis.formats import is_coarse
from nbdiff.diagnosis.noise import baseline
from nbdiff.diagnosis.noise.sizes import by_size, roundoff_for
from nbdiff.diagnosis.numerics import rms
from nbdiff.diagnosis.records import Explanation, Noise
from nbdiff.diagnosis.remainder import Remainder


def judge_overall(
    explanation: Explanation, before: Remainder, rest: Remainder, noise: Noise
) -> Verdict:
    assert explanation.predicted is not None
    assert explanation.leeway is not None
    residuals, predicted = rest.residuals, explanation.predicted * before.among
    share = before.share_of(predicted)
    # Ill-conditioning makes patterns of any size, and a gross error makes small ones by chance.
    rest_is_plain = noise.verdict == "noise" and not noise.is_dependent
    if share < (thresholds.MINOR_SHARE if rest_is_plain else thresholds.MAJOR_SHARE):
        return "noise"
    if residuals.integer:
        return "defect"
    if baseline.has_pattern(before, predicted):
        return "noise"

    is_no_rounding = explanation.refutes_narrow_format and share >= 2 * thresholds.MINOR_SHARE
    number_format = residuals.format if is_no_rounding else noise.format
    roundoff = roundoff_for(number_format, rest)
    size = explanation.size or rms((predicted / rest.terms(roundoff))[before.among])
    verdict = by_size(size / roundoff, explanation.leeway, number_format)
    if verdict == "noise":
        # A format that is only assumed must itself account for most of the error.
        is_assumed = number_format != residuals.format
        return "unsure" if is_assumed and share >= thresholds.MAJOR_SHARE else "noise"
    # Beside a remainder of many roundings, a small solve's error may be this near to a multiple.
    is_amplified = (
        not is_coarse(number_format)
        and rest.relative > thresholds.WELL_CONDITIONED * roundoff
        and size < thresholds.ANY_ERROR.fine[1] * roundoff
    )
    is_certain = (
        (not is_amplified and (rest_is_plain or (is_no_rounding and not noise.is_dependent)))
        or rms(predicted) >= thresholds.CLEAN_CONTRAST * rms(rest.error)
        # A check has measured the noise, and this is about what exceeds it.
        or (bool(residuals.pair.estimate) and rms(predicted) >= thresholds.PROOF * rms(rest.error))
        or before.relative > thresholds.GROSS
    )
    return verdict if is_certain else "unsure"
