"""For each line: what is wrong with it, how large a bug passes, and what to write instead."""

from __future__ import annotations

import math
from decimal import Decimal
from typing import TYPE_CHECKING

import numpy as np

from nbdiff.frontends.assertions.claims import widened
from nbdiff.frontends.assertions.table import ASSERTIONS
from nbdiff.frontends.audit.lines import FEW_ULPS, Line

if TYPE_CHECKING:
    from nbdiff.diagnosis.findings import Diagnosis

_SPELLINGS = {assertion.name: assertion.spelling for assertion in ASSERTIONS}
_TIGHTER_MARGIN = 10  # over the error seen, for other machines and other inputs
_WIDER_MARGIN = 4
_TIGHTER = 0.9  # of the bug that passes now; a smaller gain is not worth a change
_WIDEST = 0.05  # as for a sweep: a tolerance that passes a larger bug is never advised
_LEAST_ULPS = 10  # an error of 0 on this machine is no promise for another
# In 16 bits or fewer, that many would be 1% or more. PyTorch allows bfloat16 this many.
_NARROW_ULPS = 2
_NARROW_EPSILON = 2.0**-10  # of float16
_LEAST_RTOL = 1e-7  # NumPy's default, which is still far under any loose tolerance
_MOST_DECIMALS = 12  # with more, float64 is itself the limit
_VACUITIES = {
    "empty": (
        "No element was compared.",
        "Give it values, or assert on the shape if that is meant.",
    ),
    "nan": (
        "Both sides were NaN everywhere.",
        "Give it inputs that have a result, or assert np.isnan(x).all() if that is meant.",
    ),
    "itself": (
        "Both sides were the same memory, so a change to one would change the other.",
        "Compare with a copy made beforehand, or assert np.shares_memory if that is meant.",
    ),
}
_CAVEATS = {
    "zero": "Check that this is small beside the terms that should cancel.",
    "gaps": "Give it inputs that have a finite result, unless these gaps are meant.",
}
_NOT_ROUNDING = (
    "Rounding does not explain this error. Unless it is the method's own, as in sampling,"
)
_IF_MEANT = "If the method is meant to be this far off, "


def percent(share: float) -> str:
    if 0.995 <= share < 1:  # "100%" would say that no room is left
        return f"{math.floor(1000 * share) / 10}%"
    if 0.0995 <= share < 1e4:
        return f"{100 * share:,.0f}%"
    digits = f"{100 * share:.2g}"
    return f"{Decimal(digits):f}%" if 1e-7 <= share < 1 else f"{digits}%"


def evidence(line: Line) -> str:
    """Say what earned the line its status, how large a bug passes, and what it did not test."""
    sentences = [_finding(line)]
    if line.status in ("fragile", "loose", "sound"):
        sentences += passing_bug(line), _gaps(line)
    return " ".join(filter(None, sentences))


def _finding(line: Line) -> str:
    figures, status = line.figures, line.status
    if line.lacks_assert:
        violation = f" {_violation(figures.ratio)}" if figures.ratio > 1 else ""
        return f"The result is not asserted, so it cannot fail the test.{violation}"
    if status == "vacuous":
        zeros = f"Zeros would pass: the largest expected value is {figures.largest:.2g}."
        found = [_VACUITIES[x][0] if x in _VACUITIES else zeros for x in sorted(line.vacuities)]
        return found[0] if len(found) == 1 else f"In each call, one of these: {' '.join(found)}"
    if status == "loose" or line.caveat == "wide":
        seen = f"at most {figures.error:.2g} of the values" if figures.error else "0"
        return f"The error seen is {seen}."
    if line.caveat == "zero":
        return f"The largest error seen is {figures.largest_error:.2g}."
    if line.failures:
        return _violation(figures.ratio)
    return (
        f"Its worst error uses {percent(figures.ratio)} of the allowance." if figures.ratio else ""
    )


def _violation(ratio: float) -> str:
    if ratio == math.inf:
        return "An element differs where nothing is allowed, or is NaN or infinite."
    if ratio < 1:
        return "The values are within the tolerance in float64, so it failed on something else."
    return f"Its worst error is {ratio:.3g} times the allowance."


def passing_bug(line: Line) -> str:
    """Say how far off every element of a passing line could be, in every call."""
    bug = line.figures.passing_bug
    if line.expects_zero and line.least_atol:
        return f"It expects 0, and values of up to {line.least_atol:g} would pass."
    if line.unmeasured or not 0 < bug < math.inf:
        return ""
    return f"An error of {percent(bug)} everywhere would pass."


def _gaps(line: Line) -> str:
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in line.gaps.items() if count)
    size = line.finite + line.gaps.total()
    return kinds and f"The tolerance applied to {line.finite:,} of {size:,} elements ({kinds})."


def advice(line: Line, diagnosis: Diagnosis | None) -> str:
    """Say what to write instead. ``diagnosis`` is of the worst call's error, if there is one."""
    status = line.status
    if status in ("failed", "flaky", "fragile"):
        return _wider(line, diagnosis)
    if line.lacks_assert:
        return "Assert it, unless the test is only that the call runs."
    if status == "vacuous" and "zeros" not in line.vacuities:
        return " ".join(_VACUITIES[reason][1] for reason in sorted(line.vacuities))
    if status == "sound" and line.caveat != "wide":
        return _CAVEATS.get(line.caveat, "")
    if status == "loose" and not line.is_wide:
        return (
            f"That is under {FEW_ULPS} ULPs of its format. For a stricter test, assert equality "
            "or compare in a wider format."
        )
    return _tighter(line, diagnosis)


def _tighter(line: Line, diagnosis: Diagnosis | None) -> str:
    figures, verdict = line.figures, diagnosis.verdict if diagnosis else ""
    if line.hides_error and (words := _more_digits(line)):
        return f"{words} Then tighten the tolerance."
    if verdict == "defect":
        words = f"{_NOT_ROUNDING} find its cause, and then tighten the tolerance."
    elif found := _tighter_tolerance(
        line, _WIDER_MARGIN if verdict == "noise" else _TIGHTER_MARGIN
    ):
        change, bug = found
        write = f"{_IF_MEANT}write" if line.hides_error and verdict != "noise" else "Write"
        return f"{write} {change}. Then an error of over {percent(bug)} fails."
    else:
        words = (
            f"The two sides differ by up to {figures.largest_error:.2g}, and the largest expected "
            f"value is {figures.largest:.2g}. Find the cause, or make the result more precise, and "
            "then tighten the tolerance."
        )
    if line.status == "vacuous":  # both sides may be what rounding has left of 0
        return f"If both sides should be 0, compare with 0. If not, {words[0].lower()}{words[1:]}"
    return words


def _tighter_tolerance(line: Line, margin: float) -> tuple[str, float] | None:
    """Return a tolerance with this margin and the bug that then passes, unless that is large."""
    mostly_absolute = _least_rtol(line), margin * line.figures.largest_error
    for rtol, atol in _fitting(line, margin), map(_rounded_up, mostly_absolute):
        bug = _passing_bug(line, rtol, atol)
        if bug < _TIGHTER * line.figures.passing_bug and bug <= max(
            _WIDEST, FEW_ULPS * line.epsilon
        ):
            return _spelled(line, rtol, atol), bug
    return None


def _wider(line: Line, diagnosis: Diagnosis | None) -> str:
    figures = line.figures
    verdict = diagnosis.verdict if diagnosis else ""
    if figures.ratio < 1 and line.failures:
        return "See the test's own message."
    if words := _more_digits(line):
        return words
    if verdict == "defect":
        return f"{_NOT_ROUNDING} find its cause before you widen the tolerance."
    if line.status == "failed" and verdict != "noise":
        return (
            "Find the cause before you widen the tolerance. check_function can measure the noise."
        )
    if figures.ratio == math.inf and figures.not_finite:
        return "No tolerance passes a NaN or an infinity on one side only. Look for its cause."
    change, bug = _wider_tolerance(line)
    if bug > _WIDEST:
        return (
            f"A tolerance with room to spare would pass an error of {percent(bug)}. Make the "
            "result or the expected values more precise instead."
        )
    condition = "" if verdict == "noise" else _IF_MEANT
    cost = f" An error of {percent(bug)} would then pass." if bug else ""
    check = " Check that on other seeds." if line.status == "flaky" else ""
    return f"{condition}{change if condition else change[0].upper() + change[1:]}.{cost}{check}"


def _wider_tolerance(line: Line) -> tuple[str, float]:
    """Return the change that leaves room to spare, and the bug that then passes."""
    assert line.worst is not None
    figures, rule = line.figures, line.worst.rule
    factor = _WIDER_MARGIN * figures.ratio
    choices = [_fitting(line, _WIDER_MARGIN, least_rtol=0)]
    if factor < math.inf:
        if rule.counts_ulps or not line.has_one_rule:  # as when it depends on the dtype
            factor = math.ceil(factor)
            bug = factor * figures.passing_bug if figures.largest else 0
            return f"multiply the tolerance by {factor:,}", bug
        choices.insert(0, (_rounded_up(factor * rule.rtol), _rounded_up(factor * rule.atol)))
    rtol, atol = min(choices, key=lambda choice: _passing_bug(line, *choice))
    return f"write {_spelled(line, rtol, atol)}", _passing_bug(line, rtol, atol)


def _more_digits(line: Line) -> str:
    if not (decimals := _decimals(line)):
        return ""
    return (
        f"In the worst call the expected values have {decimals} decimals, and the error is "
        "under one unit of the last. Write them with more digits."
    )


@np.errstate(all="ignore")
def _decimals(line: Line) -> int:
    """Return the expected values' number of decimals, if having so few explains the error."""
    if not (line.worst and (sample := line.worst.sample)) or sample.expected.dtype.char not in "dD":
        return 0
    error = np.abs(widened(sample.actual) - sample.expected).max()
    for decimals in range(_MOST_DECIMALS + 1):
        if np.array_equal(np.round(sample.expected, decimals), sample.expected):
            # With one decimal or none, the value is more likely to be meant exactly.
            return decimals if decimals > 1 and 0.1 < error * 10**decimals < 1 else 0
    return 0


def _passing_bug(line: Line, rtol: float, atol: float) -> float:
    """Return the share by which every element could be off, under this tolerance."""
    return rtol + atol / line.figures.largest if line.figures.largest else 0


def _least_rtol(line: Line, floor: float = _LEAST_RTOL) -> float:
    ulps = _NARROW_ULPS if line.epsilon >= _NARROW_EPSILON else _LEAST_ULPS
    return max(ulps * line.epsilon, floor)


def _fitting(line: Line, margin: float, least_rtol: float = _LEAST_RTOL) -> tuple[float, float]:
    """Return an rtol and an atol that pass every call by this margin."""
    figures = line.figures
    rtol = max(margin * figures.rtol_needed, _least_rtol(line, least_rtol))
    least_atol = rtol * line.least_near_zero if figures.near_zero else 0
    return _rounded_up(rtol), _rounded_up(max(margin * figures.atol_needed, least_atol))


def _rounded_up(number: float) -> float:
    """Round up to one digit."""
    if not 0 < number < math.inf:
        return number
    digits, exponent = f"{number:.6e}".split("e")
    return float(f"{math.ceil(float(digits))}e{exponent}")


def _spelled(line: Line, rtol: float, atol: float) -> str:
    assert line.worst is not None
    return _SPELLINGS[line.worst.call.assertion].format(rtol=f"{rtol:g}", atol=f"{atol:g}")
