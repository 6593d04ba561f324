"""Warnings that apply whatever the verdict: failures at small inputs, and a loose tolerance."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nbdiff.core.arithmetic import count
from nbdiff.diagnosis import wording
from nbdiff.diagnosis.findings import VIOLATIONS, Detection, ElementFilter, number, percent
from nbdiff.diagnosis.looseness import MOST, TIGHTEN, USE_LIKE_SIZES
from nbdiff.diagnosis.numerics import median
from nbdiff.diagnosis.remainder import Remainder
from nbdiff.diagnosis.residuals import Residuals
from nbdiff.diagnosis.thresholds import GROSS


def small_input(residuals: Residuals) -> Detection | None:
    """Small inputs go with the violations, and small outputs do not."""
    if residuals.inputs is None or not residuals.violates.any() or not residuals.typical:
        return None
    sizes = np.abs(residuals.inputs)
    failing, usual = median(sizes[residuals.violates]), median(sizes)
    if (
        failing > usual / 8
        or median(residuals.magnitude[residuals.violates]) < residuals.typical / 2
    ):
        return None
    evidence = (
        f"it is the input that is small where it fails, not the output: its median size is "
        f"{number(failing, 2)} there, against {number(usual, 2)} overall. Look for a pole or an "
        f"underflow on the way.{wording.scope(residuals)}"
    )
    advice = "If the operator is not meant for such inputs, keep them away from 0."
    return Detection("warning", "small_input", evidence, advice, VIOLATIONS)


def near_a_pole(detection: Detection, remainder: Remainder) -> Detection:
    """Make a small defect "unsure" if it lies at small inputs, where rounding is amplified."""
    is_vague = detection.verdict == "defect" and detection.cause in ("localized", "other")
    if not is_vague or detection.element_filter.boxes or remainder.relative > GROSS:
        return detection
    if not (warning := small_input(remainder.residuals)):
        return detection
    advice = f"{wording.SETTLE} {warning.advice}"
    return replace(detection, verdict="unsure", cause="low_precision", advice=advice)


def loose_tolerance(residuals: Residuals) -> Detection | None:
    tolerance, values = (
        residuals.scan.settings.tolerance,
        residuals.magnitude[residuals.magnitude > 0],
    )
    allowance = tolerance.atol / residuals.unit + tolerance.rtol * values
    if not len(values) or (share := float(np.mean(values <= allowance))) <= MOST:
        return _lost_in_noise(residuals)
    evidence = (
        f"an array of zeros would pass for {percent(share)} of the expected values that are not 0, "
        f"whose median size is {number(median(values) * residuals.unit, 2)}."
        f"{wording.scope(residuals)}"
    )
    limit = tolerance.atol / (1 - tolerance.rtol) if tolerance.rtol < 1 else None
    element_filter = ElementFilter(magnitudes=(0.0, limit if limit and limit < np.inf else None))
    return Detection("warning", "loose_tolerance", evidence, TIGHTEN, element_filter)


def _lost_in_noise(residuals: Residuals) -> Detection | None:
    """A pass of ``check_function`` says little about values that are smaller than their noise."""
    estimate, noise = residuals.pair.estimate, residuals.block.values.uncertainty
    if not (estimate and estimate.of_function and residuals.scan.passed) or noise is None:
        return None
    values = residuals.magnitude * residuals.unit
    lost = values[(values > 0) & (values <= residuals.pick(noise))]
    if len(lost) <= MOST * count(values):
        return None
    evidence = (
        f"{percent(len(lost) / count(values))} of the expected values that are not 0 are smaller "
        "than the noise that they are allowed, so none of their digits is checked. The largest of "
        f"them is {number(lost.max(), 2)} in size.{wording.scope(residuals)}"
    )
    element_filter = ElementFilter(magnitudes=(0.0, float(lost.max())))
    return Detection("warning", "loose_tolerance", evidence, USE_LIKE_SIZES, element_filter)
