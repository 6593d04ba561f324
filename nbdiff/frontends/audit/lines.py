"""What is known of one line of a test, in a fixed amount of memory, and the status it earns."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from nbdiff.core.formats import format_of
from nbdiff.frontends.assertions.claims import Rule
from nbdiff.frontends.audit.figures import Figures
from nbdiff.frontends.audit.samples import Sample

STATUSES = "failed", "flaky", "vacuous", "fragile", "loose", "sound"
FRAGILE = 0.5  # of the allowance
_LOOSE = 0.01  # a bug of this size should fail
_LOOSE_ERROR = _LOOSE / 100  # unless the error seen comes near it
FEW_ULPS = 4  # a tolerance of so few can hardly be tightened, though in bfloat16 it is 3%
# Values that should be 0 have no scale. Against a scale of 1, this would be a loose tolerance.
_WIDE_ATOL = _LOOSE


class Call(NamedTuple):
    """One call of a line's assertion."""

    assertion: str
    test: str
    seed: int | None
    failed: bool


class Worst(NamedTuple):
    severity: tuple[bool, float]
    call: Call
    rule: Rule
    sample: Sample | None  # kept only if it shows a fault, and there is room


@dataclass
class Seeds:
    """How a line or a test fared under the seeds."""

    reached: set[int] = field(default_factory=set)
    failing: set[int] = field(default_factory=set)
    varies: bool = False  # some test gave it other values under another seed
    # A failing seed, its test as an argument of pytest, and whether a second run went the same way.
    example: tuple[int, str, bool] | None = None

    def merge(self, other: Seeds) -> None:
        self.reached |= other.reached
        self.failing |= other.failing
        self.varies |= other.varies
        self.example = min(filter(None, [self.example, other.example]), default=None)


@dataclass
class Line:
    file: str
    line: int
    source: str
    via: str = ""  # where the assertion is, if this line only calls a function that has it
    intents: frozenset[str] = frozenset()  # the kinds of vacuity that its test is about
    lacks_assert: bool = False  # it calls a predicate, and discards the result
    calls: int = 0
    failures: int = 0
    # Over the calls: the least passing bug, and the largest of each other figure.
    figures: Figures = field(default_factory=Figures)
    least_near_zero: float = math.inf
    least_atol: float = math.inf
    finite: int = 0  # elements, in all calls
    gaps: Counter[str] = field(default_factory=Counter)  # the other elements, by what they were
    has_one_rule: bool = True
    epsilon: float = 0.0  # of the coarsest format seen
    # For each piece that was measured, why it tests nothing; "" if it does test something.
    vacuities: set[str] = field(default_factory=set)
    worst: Worst | None = None
    seeds: Seeds = field(default_factory=Seeds)
    unmeasured: int = 0  # calls
    why_unmeasured: str = ""

    @property
    def status(self) -> str:
        if self.failures:
            return (
                "flaky"
                if self.seeds.failing and self.seeds.reached - self.seeds.failing
                else "failed"
            )
        if self.lacks_assert:
            return "vacuous"
        # These two speak of every call, so a call that was not measured rules them out.
        if "" not in self.vacuities and not self.unmeasured:
            return "vacuous"
        if self.figures.ratio > FRAGILE:
            return "fragile"
        is_loose = _is_wide(self.figures, 0) and self.figures.error < _LOOSE_ERROR
        return "loose" if is_loose and not self.unmeasured else "sound"

    @property
    def is_wide(self) -> bool:
        """Whether every call would pass a bug that a test should catch."""
        return _is_wide(self.figures, self.epsilon) and not self.unmeasured

    @property
    def hides_error(self) -> bool:
        """Whether a wide tolerance passes an error that is itself large enough to be a bug."""
        return self.is_wide and self.figures.error >= _LOOSE_ERROR and not self.lacks_assert

    @property
    def expects_zero(self) -> bool:
        return bool(self.finite) and not self.figures.largest and not self.unmeasured

    @property
    def caveat(self) -> str:
        """Why a sound line tests less than it seems to: "wide", "zero" or "gaps". Otherwise ""."""
        if self.status != "sound":
            return ""
        if self.is_wide:
            return "wide"
        if self.expects_zero and self.least_atol >= _WIDE_ATOL and self.figures.ratio < _LOOSE:
            return "zero"
        return "gaps" if self.gaps.total() > self.finite and "gaps" not in self.intents else ""

    @property
    def urgency(self) -> tuple[int, bool, float, str, int]:
        """A sort key that puts first the line that matters most."""
        status, figures = self.status, self.figures
        is_too_wide = status in ("vacuous", "loose") or self.caveat
        size = figures.passing_bug if is_too_wide else figures.ratio
        size = size if size < math.inf else 0
        return STATUSES.index(status), not self.caveat, -size, self.file, self.line

    def emptied(self) -> Line:
        """Return the same line, without any calls."""
        return Line(self.file, self.line, self.source, self.via, self.intents, self.lacks_assert)

    def add(self, sample: Sample, figures: Figures, call: Call, has_room: bool) -> int:
        """Count a sample in. Return the number of bytes more that the line now keeps."""
        if is_reversed(sample, self.intents):  # so no share of the "expected" side means anything
            error = figures.largest_error
            figures = Figures(
                figures.ratio, largest_error=error, atol_needed=error, not_finite=figures.not_finite
            )
        self.vacuities.add(why := vacuity(sample, figures, self.intents))
        self._include(figures)
        self._count_elements(sample, figures)
        self.least_atol = min(self.least_atol, sample.rule.atol)
        if 0 < figures.near_zero < self.least_near_zero:
            self.least_near_zero = figures.near_zero
        self.epsilon = max(self.epsilon, _epsilon(sample.actual.dtype, sample.expected.dtype))
        worst, severity = self.worst, (call.failed, figures.ratio)
        if sample.extra is not None or (worst and worst.rule != sample.rule):
            self.has_one_rule = False
        if worst and severity <= worst.severity:
            return 0
        is_wide = _is_wide(figures, self.epsilon)
        shows_fault = call.failed or why or figures.ratio > FRAGILE or is_wide
        before = self.kept_bytes
        kept = sample if shows_fault and (has_room or before) and sample.actual.size else None
        self.worst = Worst(severity, call, sample.rule, kept)
        return self.kept_bytes - before

    @property
    def kept_bytes(self) -> int:
        sample = self.worst and self.worst.sample
        return sample.actual.nbytes + sample.expected.nbytes if sample else 0

    def merge(self, other: Line) -> None:
        self.lacks_assert |= other.lacks_assert
        self.calls += other.calls
        self.finite += other.finite
        self.gaps += other.gaps
        self.least_atol = min(self.least_atol, other.least_atol)
        self.failures += other.failures
        self.unmeasured += other.unmeasured
        self.why_unmeasured = self.why_unmeasured or other.why_unmeasured
        self.vacuities |= other.vacuities
        self._include(other.figures)
        self.least_near_zero = min(self.least_near_zero, other.least_near_zero)
        self.epsilon = max(self.epsilon, other.epsilon)
        self.seeds.merge(other.seeds)
        both = [worst for worst in (self.worst, other.worst) if worst]
        self.has_one_rule &= other.has_one_rule and len({worst.rule for worst in both}) < 2
        self.worst = max(both, key=lambda worst: worst.severity, default=None)

    def _count_elements(self, sample: Sample, figures: Figures) -> None:
        self.finite += sample.actual.size - int(figures.not_finite)
        if figures.not_finite or sample.masked:
            self.gaps["NaN on both sides"] += int(figures.both_nan)
            self.gaps["infinite"] += int(figures.not_finite - figures.both_nan)
            self.gaps["masked"] += sample.masked

    def _include(self, new: Figures) -> None:
        least = min(self.figures.passing_bug, new.passing_bug)
        ratio, _, *rest = map(max, self.figures, new)
        self.figures = Figures(ratio, least, *rest)


def _is_wide(figures: Figures, epsilon: float) -> bool:
    return max(_LOOSE * (1 - 1e-9), FEW_ULPS * epsilon) <= figures.passing_bug < math.inf


def vacuity(sample: Sample, figures: Figures, intents: frozenset[str]) -> str:
    """Return why a sample tests nothing: "empty", "nan", "itself" or "zeros". Otherwise ""."""
    if not sample.actual.size:
        is_meant = "empty" in intents or ("empty, if exact" in intents and sample.rule.is_exact)
        return "" if is_meant and sample.checks_shape else "empty"
    if sample.is_itself and "itself" not in intents:
        return "itself"
    if figures.not_finite:
        return "nan" if figures.both_nan == sample.actual.size and "nan" not in intents else ""
    return "zeros" if figures.largest and figures.passing_bug >= 1 else ""


def is_reversed(sample: Sample, intents: frozenset[str]) -> bool:
    """Whether the test expects 0, and has written that first."""
    return "zeros" in intents and not sample.actual.any()


@cache
def _epsilon(*dtypes: np.dtype[Any]) -> float:
    """Return the spacing at 1 of the coarser float format."""
    formats = (format_of(x).real for x in dtypes if x.kind not in "biu" and x.char not in "gG")
    return 2.0 ** (1 - min((x.significand_bits for x in formats), default=53))
