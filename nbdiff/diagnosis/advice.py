"""Turning a diagnosis into a suggestion: options that would pass, or what to do instead."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, Context
from typing import Any, NamedTuple

import numpy as np

from nbdiff.core.settings import IGNORABLE
from nbdiff.diagnosis.findings import Detection, number, percent
from nbdiff.diagnosis.formats import HIDDEN
from nbdiff.diagnosis.residuals import Residuals
from nbdiff.engine.frontier import Frontier
from nbdiff.engine.highlights import Mark
from nbdiff.engine.least import least
from nbdiff.engine.scan import Scan

# A suggested tolerance is this many times the error seen, since the largest of n normal errors
# varies by a few tenths from run to run.
HEADROOM = 2
_HIGHEST_RTOL = 0.05
_ROUND_NUMBERS = (1, 1.5, 2, 3, 5, 7, 10)


@dataclass(frozen=True)
class Suggestion:
    """A remedy for a failed comparison, and the reason for it.

    Attributes:
        options: Keywords for ``Comparison.replace``, or None where no tolerance is the remedy.
        code: The options as keyword arguments to paste; a comment if there are none.
        reason: Why, and how large a bug could still get through.
    """

    options: dict[str, Any] | None
    code: str
    reason: str

    def __str__(self) -> str:
        return self.reason if self.options is None else f"{self.code}. {self.reason}"

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))


class LoosenFor(NamedTuple):
    """The remedy is a tolerance for this noise. Finding it takes a pass: see ``tolerances``."""

    noise: Detection
    typical: float  # the median of the non-zero |expected|
    largest: float
    roundoff: float


@np.errstate(all="ignore")
def choose_remedy(
    most_severe: Detection | None, passed: bool, residuals: Residuals | None
) -> Suggestion | LoosenFor:
    """Choose the remedy for the most severe detection, which is None only after a pass."""
    if passed or most_severe is None:
        return no_tolerance(
            f"It passes as it is. {most_severe.advice if most_severe else ''}".strip()
        )
    if residuals is None or most_severe.verdict == "unsure":
        return no_tolerance(most_severe.advice)
    if most_severe.verdict == "defect":
        return no_tolerance(f"No tolerance is the remedy. {most_severe.advice}")
    if most_severe.cause == "finite_difference":
        return no_tolerance(f"Fix the check, not the tolerance. {most_severe.advice}")
    if most_severe.cause == "rounding_boundary":
        # Ignoring every element would fail, since nothing would be tested.
        can_ignore = (
            residuals.ties_known and residuals.scan.count(Mark.BOUNDARY) < residuals.scan.judged
        )
        return _ignore_ties(residuals) if can_ignore else _one_ulp(residuals)
    if most_severe.half_level:
        return _half_level(residuals, most_severe)
    typical, largest = residuals.typical, float(residuals.magnitude.max(initial=0))
    unit = residuals.unit
    return LoosenFor(most_severe, typical * unit, largest * unit, residuals.roundoff)


def _ignore_ties(residuals: Residuals) -> Suggestion:
    settings = residuals.scan.settings
    ignore = tuple(x for x in IGNORABLE if x in (*settings.ignore, "boundary"))
    reason = (
        f"It excuses only one ULP, within {number(settings.boundary)} ULPs of a tie, and still "
        f"fails any other off-by-one; {'atol=1' if residuals.integer else 'ulp=1'} would not."
    )
    return with_options({"ignore": ignore if len(ignore) > 1 else ignore[0]}, reason)


def _one_ulp(residuals: Residuals) -> Suggestion:
    tolerance = residuals.scan.settings.tolerance
    size = "" if residuals.integer else f" (up to {percent(2 * residuals.roundoff)})"
    reason = f"A bug of one ULP{size} would get through."
    if not residuals.ties_known:
        reason += ' With unrounded=, ignore="boundary" is tighter.'
    options = {"rtol": tolerance.rtol, "atol": tolerance.atol, "ulp": max(tolerance.ulp or 0, 1)}
    # ULPs are tiny next to 0, so a few values there may be several ULPs apart.
    needed = least(
        Scan(residuals.pair, replace(residuals.scan.with_tolerance(**options).settings, etol=0)),
        "atol",
    )
    if needed > tolerance.atol:
        options["atol"] = round_up(HEADROOM * needed)
        reason += f" The atol is at least {HEADROOM} times what values near zero need."
    return with_options(options, reason)


def _half_level(residuals: Residuals, most_severe: Detection) -> Suggestion:
    """Suggest an atol of half the spacing of the quantization levels.

    The bound is exact, so it gets no headroom and keeps two digits. A rounder number could let the
    wrong level through.
    """
    bound = max(most_severe.half_level, residuals.scan.summary.max_abs_error)
    atol = float(Context(2, ROUND_CEILING).create_decimal(bound))
    reason = (
        "That is half of the widest gap between levels, so the nearest level passes. A bug could "
        f"still get through if it leaves each value that close. {most_severe.advice}"
    )
    return with_options({"rtol": 0.0, "atol": atol}, reason.strip())


@np.errstate(all="ignore")
def tolerances(scan: Scan, remedy: LoosenFor) -> Suggestion:
    """Suggest the rtol and atol that pass with headroom and are tightest for a typical value."""
    noise, typical, largest, roundoff = remedy
    current = scan.settings.tolerance
    frontier = Frontier.from_scan(scan if current.ulp is None else scan.with_tolerance(ulp=None))
    if frontier.obstacle is not None:
        return no_tolerance("The errors overflow float64. Compare smaller values.")
    corners = frontier.corners() * HEADROOM
    if not typical:
        options: dict[str, Any] = {"rtol": current.rtol, "atol": round_up(float(corners[0, 1]))}
        reason = f"That is at least {HEADROOM} times the error seen. Every expected value is 0."
        return with_options(options, reason)

    def atol_for(rtol: float) -> float:
        return round_up(float(np.interp(rtol, corners[:, 0], corners[:, 1])))

    def allowance(rtol: float) -> float:
        return rtol + atol_for(rtol) / typical

    # Another precision would move the rounding ties, and widen the ULP that is excused at each.
    name = None if "boundary" in scan.settings.ignore else noise.precision
    keep_rtol = noise.cause == "near_zero"
    # Below the format's own rounding, an rtol would not survive larger values in another run.
    lowest = round_up(HEADROOM * (2.0 ** -HIDDEN[name].significand_bits if name else roundoff))
    # A large rtol would let a wrong factor through, however well it suits the typical value.
    rtols = {min(max(lowest, round_up(x)), max(lowest, _HIGHEST_RTOL)) for x in corners[:, 0]}
    rtol = min(rtols, key=lambda x: (allowance(x), x))
    if (
        keep_rtol
        and current.rtol >= lowest
        and allowance(current.rtol) <= max(1e-3, 2 * allowance(rtol))
    ):
        rtol = current.rtol
    options = {"rtol": rtol, "atol": atol_for(rtol)}
    if not all(map(math.isfinite, options.values())):
        return no_tolerance("The errors overflow float64. Compare smaller values.")
    if name:
        options = {"precision": name} | options | ({} if current.ulp is None else {"ulp": None})
    everywhere = rtol + options["atol"] / largest
    reason = (
        f"That is at least {HEADROOM} times the error seen. A bug could still get through if it "
        f"scales every value by under {percent(everywhere)}, or moves one typical value "
        f"({number(typical, 2)}) by under {percent(allowance(rtol))}."
    )
    return with_options(options, reason)


def round_up(value: float) -> float:
    """Round up to 1, 1.5, 2, 3, 5 or 7 times a power of ten."""
    if not 0 < value < math.inf:
        return value
    power = math.floor(math.log10(value))
    return next(x for digit in (*_ROUND_NUMBERS, 20) if (x := float(f"{digit}e{power}")) >= value)


def with_options(options: dict[str, Any], reason: str) -> Suggestion:
    """Return a suggestion to use these options."""
    written = (
        f"{name}={value!r}".replace("'", '"').removesuffix(".0") for name, value in options.items()
    )
    return Suggestion(options, ", ".join(written), reason)


def no_tolerance(reason: str) -> Suggestion:
    """Return a suggestion that has no options, only the reason."""
    return Suggestion(None, f"# {reason}", reason)
