"""The data behind a ``ComparisonSet``: a summary of each entry, and the first divergence.

Each entry also has a function that gives its scan, so its arrays need not stay in memory.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from nbdiff.analysis.divergence import ErrorSize, Jump, error_size_of, first_jump, heirs
from nbdiff.analysis.layers import Isolation, Pairing
from nbdiff.core.indexing import Shape
from nbdiff.core.lazy import lazy
from nbdiff.core.pair import SIDES
from nbdiff.core.settings import Settings
from nbdiff.core.skipped import Skipped
from nbdiff.diagnosis.explanation import Detected, detect, no_diagnosis, recall
from nbdiff.diagnosis.findings import percent
from nbdiff.diagnosis.looseness import share_that_zeros_pass
from nbdiff.engine.scan import Scan
from nbdiff.engine.summary import Summary
from nbdiff.sources.attributes import is_own


class Outcome(NamedTuple):
    """An entry's verdict, with the cause and the evidence of its first finding."""

    verdict: str
    cause: str | None = None
    evidence: str = ""


@dataclass(frozen=True, eq=False)
class Unmatched:
    """An entry that could not be compared: "missing", "extra" or an "error"."""

    name: str
    outcome: Outcome


@dataclass(frozen=True, eq=False)
class Compared:
    """The figures of an entry that both sides have and that could be compared."""

    name: str
    shape: Shape
    dtypes: tuple[str, str]
    summary: Summary
    error_size: ErrorSize  # the size of its error
    scan: Callable[[], Scan]
    skipped: tuple[Skipped, ...]  # the parts of its two files that were not compared
    # The share of the elements in which an array of zeros would pass too. It is 0 unless the entry
    # passed and the share is over half.
    zeros_would_pass: float
    preparing_options: Mapping[str, object]  # up_to, axis, period and within, if in force
    settings: Settings
    has_uncertainty: bool

    @classmethod
    def from_scan(cls, name: str, scan: Scan, rescan: Callable[[], Scan]) -> Compared:
        dtypes = scan.pair.actual.format.name, scan.pair.expected.format.name
        share = share_that_zeros_pass(scan) if scan.passed else 0.0
        return cls(
            name,
            scan.pair.shape,
            dtypes,
            scan.summary,
            error_size_of(scan),
            rescan,
            scan.pair.skipped,
            share,
            scan.preparing_options,
            scan.settings,
            scan.pair.uncertainty is not None,
        )

    @property
    def passed(self) -> bool:
        return self.error_size.passed

    @property
    def sqnr_db(self) -> float:
        """The signal-to-quantization-noise ratio, in decibels."""
        error = self.error_size.relative_error
        return -20 * math.log10(error) if error else math.inf

    def explained_scan(self) -> Scan:
        """Return its scan, with the diagnosis that ``outcome`` has found, if it has."""
        scan = self.scan()
        for detected in self._detected:
            recall(scan, detected)
        return scan

    @lazy
    def _detected(self) -> list[Detected]:
        return []

    @lazy
    def outcome(self) -> Outcome:
        """The entry's diagnosis, which is computed on request because it is the slowest part."""
        if self.passed and self.zeros_would_pass:
            share = percent(self.zeros_would_pass)
            return Outcome(
                "pass", None, f"an array of zeros would pass in {share} of the elements."
            )
        if self.passed:
            return Outcome("pass")
        try:
            with (scan := self.scan()).holding():
                self._detected.append(detected := detect(scan))
        except Exception as error:  # the other pairs are still worth showing
            return Outcome("unsure", None, no_diagnosis(error))
        first = detected.detections[0]
        return Outcome(first.verdict, first.cause, first.evidence)


Member = Compared | Unmatched


@dataclass(frozen=True, eq=False)
class SetSummary:
    """The entries of a set, in order, and what follows from them together."""

    members: Sequence[Member]
    names: tuple[str, str]  # of the two sides
    is_sequence: bool  # whether each entry may inherit the error of those before it
    skipped_entries: Sequence[Skipped] = ()
    pairing: Pairing | None = None  # None if the entries were matched by name
    isolation: Isolation | None = None  # if they are the layers of two models

    @property
    def skipped(self) -> list[Skipped]:
        """All that was left out without failing the set: entries, and parts of the pairs' files."""
        # A coordinate that one pair leaves out is often an entry of its own.
        entries = {re.split("[./]", member.name)[-1] for member in self.members}
        entries |= {item.name for item in self.skipped_entries}
        sides = {*SIDES, *self.names}
        found = list(self.skipped_entries)
        for member in self.compared:
            for item in member.skipped:
                named = replace(item, name=member.name + item.name) if is_own(item) else item
                # A file lists its arrays' attributes itself, but a collection in memory does not.
                may_repeat = item.reason == "coordinate" or (
                    is_own(item) and item.source not in sides
                )
                if not (may_repeat and named.name in entries):
                    found.append(named)
        return found

    @lazy
    def compared(self) -> list[Compared]:
        return [member for member in self.members if isinstance(member, Compared)]

    @property
    def passed(self) -> bool:
        return all(isinstance(member, Compared) and member.passed for member in self.members)

    def unmatched(self, verdict: str) -> list[Unmatched]:
        found = (member for member in self.members if isinstance(member, Unmatched))
        return [member for member in found if member.outcome.verdict == verdict]

    def unpaired(self, kind: str) -> list[str]:
        """Return the names that are "missing" or "extra", whether or not they fail the set."""
        listed = getattr(self.pairing, kind, ())
        return [*(member.name for member in self.unmatched(kind)), *listed]

    def outcome_of(self, member: Member) -> Outcome:
        """Return an entry's diagnosis in the light of the other entries."""
        if isinstance(member, Unmatched):
            return member.outcome
        isolation = self.isolation
        if isolation and isolation.is_by_noise and member.passed:
            return Outcome("pass")  # its mean error was tested too, so zeros would not pass
        if member.passed or member is self.divergence:
            source = None
        elif isolation:
            source = self.divergence if isolation.layers[member.name].is_final else None
        else:
            source = self._sources.get(member) if member.outcome.verdict != "noise" else None
        if source:
            return Outcome(
                "unsure",
                "inherited",
                f"it comes after {source.name}, whose error it may only have inherited.",
            )
        verdict, cause, evidence = member.outcome
        if isolation and isolation.is_by_noise and verdict == "noise" and cause != "quantization":
            return Outcome(
                "unsure",
                "above_noise",
                "the error has no pattern that names a cause, but exceeds this layer's noise.",
            )
        if isolation:  # the user gave no baseline: it is the reference, run with other roundings
            evidence = evidence.replace(
                "the baseline has no error", "the run that measured the noise has no error here"
            )
            return Outcome(verdict, cause, evidence.replace("the baseline's", "the noise"))
        return member.outcome

    @lazy
    def _sources(self) -> dict[Compared, Compared]:
        """For each entry whose error may be inherited, the earlier one with the largest error."""
        sizes = [member.error_size for member in self.compared] if self.is_sequence else []
        return {self.compared[at]: self.compared[source] for at, source in heirs(sizes).items()}

    @lazy
    def jump(self) -> Jump | None:
        """Where the error first jumps; or, if the entries are independent, the first that fails."""
        sizes = [member.error_size for member in self.compared]
        if not self.is_sequence:
            at = next((at for at, size in enumerate(sizes) if not size.passed), None)
            return None if at is None else Jump(at, sizes[at].relative_error, 0, 0)
        if found := first_jump(sizes, lambda at: self.compared[at].outcome.verdict == "defect"):
            return found
        for at, member in enumerate(self.compared):  # a defect may be too small to be a jump
            if (
                not (member.passed or member in self._sources)
                and member.outcome.verdict == "defect"
            ):
                return Jump(at, sizes[at].relative_error, 0, 0, is_by_diagnosis=True)
        return None

    @property
    def divergence(self) -> Compared | None:
        """The entry at ``jump``."""
        return None if self.jump is None else self.compared[self.jump.at]

    @property
    def by_urgency(self) -> list[Compared]:
        """The first divergence, then the failing entries, then the rest; larger errors first."""
        return sorted(
            self.compared,
            key=lambda x: (x is not self.divergence, x.passed, -x.error_size.relative_error),
        )
