"""Judging error that has no pattern. It is noise only if some kind of rounding accounts for it."""

from __future__ import annotations

import math
from functools import partial

from nbdiff.core.arithmetic import count
from nbdiff.core.formats import NumberFormat
from nbdiff.diagnosis import formats, thresholds, wording
from nbdiff.diagnosis.findings import VIOLATIONS, Detection, Verdict, number
from nbdiff.diagnosis.formats import HIDDEN
from nbdiff.diagnosis.noise import ties
from nbdiff.diagnosis.noise.baseline import times_baseline
from nbdiff.diagnosis.noise.dependence import dependence
from nbdiff.diagnosis.noise.sizes import by_size, is_harmless, largest_roundings
from nbdiff.diagnosis.noise.unexplained import unexplained
from nbdiff.diagnosis.numerics import median
from nbdiff.diagnosis.records import Noise
from nbdiff.diagnosis.remainder import Remainder
from nbdiff.diagnosis.residuals import Residuals

_BFLOAT16_ABOVE = 2.0**-10.2  # midway between the errors that bfloat16 and TF32 leave
_LONG_SUM = 16  # roundings: those of 4,096 terms, added one by one


def judge_rest(rest: Remainder) -> Noise:
    """Return the first kind of noise that fits. Those that assume less are tried first."""
    if rest.residuals.integer:
        return Noise("noise", rest.residuals.format, ties.integers)
    kinds = _as_the_baseline, _own_format, _narrower_format
    return next((found for kind in kinds if (found := kind(rest))), None) or unexplained(rest)


def _own_format(rest: Remainder) -> Noise | None:
    """The rounding of the format, with the accumulation and cancellation that ordinary code has."""
    residuals = rest.residuals
    if not is_harmless(rest):
        return None
    is_large = rest.relative > thresholds.WELL_CONDITIONED * residuals.roundoff
    is_dependent = is_large and dependence(rest) > thresholds.LOW_RANK
    return Noise("noise", residuals.format, _describe_own_format, is_dependent)


def _describe_own_format(remainder: Remainder) -> Detection:
    residuals, name = remainder.residuals, remainder.residuals.format.name
    if found := ties.known_ties(residuals) or ties.likely_ties(remainder):
        return found
    if _is_lone_loss(remainder):
        evidence = f"only small values differ, but not one digit agrees. {wording.worst(remainder)}"
        advice = f"Cancellation can do that. {wording.SETTLE}"
        return Detection("unsure", "other", evidence, advice, VIOLATIONS)
    cause, shown = "low_precision", _shown(residuals)
    evidence = f"{wording.error_and_value(remainder)}, which {name} can leave."
    failing = median(residuals.magnitude[residuals.violates & remainder.among])
    if shown:
        evidence += f" One side's values all fit {name}."
    elif failing < min(residuals.rms / 4, 2 * residuals.typical):
        cause = "near_zero"
        evidence += (
            " It fails where values are small: the median |expected| of the violations is "
            f"{number(failing * residuals.unit, 2)}."
        )
    evidence += wording.scope(residuals)
    return Detection("noise", cause, evidence, element_filter=VIOLATIONS, precision=shown)


def _shown(residuals: Residuals) -> str | None:
    """The name of the format that the values show, if it is not the one declared."""
    return residuals.format.name if residuals.format != residuals.declared else None


def _is_lone_loss(remainder: Remainder) -> bool:
    """To lose every digit takes cancellation, which only other values' errors can bear out."""
    residuals, size = remainder.residuals, remainder.size
    if residuals.variety >= thresholds.ENOUGH_VALUES or not size.any():
        return False
    # An error that dwarfs its value is what is left of terms that cancel exactly.
    lost = (size > residuals.magnitude / 4) & (size < 64 * residuals.magnitude)
    return bool((lost & (residuals.magnitude > residuals.smallest_normal))[size > 0].all())


def _narrower_format(rest: Remainder) -> Noise | None:
    """Inputs or intermediate results that were rounded to a format which nothing declares."""
    residuals = rest.residuals
    assumed = _format_by_size(rest)
    if assumed is None or not _has_enough_values(rest):
        return None
    roundings = largest_roundings(rest, formats.roundoff(assumed))
    exact = count(rest.among & (rest.size <= 4 * residuals.floor))
    fits = (
        by_size(roundings, thresholds.ANY_ERROR, assumed) != "defect"
        and exact <= thresholds.MOST_EXACT * rest.count
        and (rest.size <= thresholds.LONGEST_TAIL * rest.deviation).all()
        and dependence(rest) <= thresholds.DEPENDENT
    )
    return Noise("noise", assumed, partial(_describe_narrower, assumed)) if fits else None


def _has_enough_values(rest: Remainder) -> bool:
    """Where values repeat, so do their errors, and a pattern among the copies cannot show."""
    variety, enough = rest.residuals.variety, thresholds.ENOUGH_VALUES
    return min(variety, rest.count) >= 4 * enough and variety >= min(rest.count / 8, 8 * enough)


def _format_by_size(rest: Remainder) -> NumberFormat | None:
    own, size, (least, most) = rest.residuals.format, rest.relative, thresholds.NARROW_RANGE
    if formats.is_coarse(own):
        return None
    if size >= least * formats.roundoff(HIDDEN["tf32"]):
        found = HIDDEN["bfloat16" if size > _BFLOAT16_ABOVE else "tf32"]
        return found if size <= most * formats.roundoff(HIDDEN["bfloat16"]) else None
    is_float32 = own != HIDDEN["float32"] and size >= least * formats.roundoff(HIDDEN["float32"])
    return HIDDEN["float32"] if is_float32 else None


def _describe_narrower(assumed: NumberFormat, remainder: Remainder) -> Detection:
    name = "TF32 or float16" if assumed.name == "tf32" else assumed.name
    evidence = (
        f"{_bits(remainder)}, and the errors are scattered as rounding leaves them. That is noise "
        f"on the assumption that something is computed in {name}. If nothing is, and no values "
        "were stored with fewer digits, it is a bug; baseline= or check_function would settle it."
        f"{wording.scope(remainder.residuals)}"
    )
    return Detection("noise", "low_precision", evidence, "", VIOLATIONS, assumed.name)


def _bits(remainder: Remainder) -> str:
    return f"about {-math.log2(max(remainder.relative, 2.0**-60)):.0f} bits agree"


def _as_the_baseline(rest: Remainder) -> Noise | None:
    """Whatever a trusted result in the same precision has too."""
    residuals, times = rest.residuals, times_baseline(rest, rest.among)
    if times is None:
        return None
    if times <= thresholds.BASELINE_HARMLESS:
        assumed = None if _own_format(rest) else _format_by_size(rest)
        precision = assumed.name if assumed else _shown(residuals)
        return Noise(
            "noise", assumed or residuals.format, partial(_describe_as_baseline, precision)
        )
    ordinary = 2 if formats.is_coarse(residuals.format) else _LONG_SUM
    if largest_roundings(rest, residuals.roundoff) <= ordinary:
        return None  # the baseline was lucky
    verdict: Verdict = "defect" if times > thresholds.BASELINE_DEFECT else "unsure"
    return Noise(verdict, residuals.format, partial(_describe_beyond_baseline, verdict))


def _describe_as_baseline(precision: str | None, remainder: Remainder) -> Detection:
    evidence = f"{_bits(remainder)}, and {_beside_the_baseline(remainder)}"
    return Detection("noise", "low_precision", evidence, "", VIOLATIONS, precision)


def _describe_beyond_baseline(verdict: Verdict, remainder: Remainder) -> Detection:
    advice = "Look for an operation that is wrong, missing, or less precise than the baseline's."
    return Detection(verdict, "other", _beside_the_baseline(remainder), advice)


def _beside_the_baseline(remainder: Remainder) -> str:
    times, scope = (
        times_baseline(remainder, remainder.among) or 0,
        wording.scope(remainder.residuals),
    )
    if times > 1e100:
        return f"the baseline has no error.{scope}"
    return f"the RMS error is {number(times, 2)} times the baseline's.{scope}"
