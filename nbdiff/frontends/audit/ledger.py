"""Collecting the calls of assertions into lines."""

from __future__ import annotations

import threading
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from types import FrameType

from nbdiff.core.errors import describe_error
from nbdiff.frontends.assertions.claims import Variables
from nbdiff.frontends.assertions.failures import Place, passes_through
from nbdiff.frontends.assertions.statements import is_discarded
from nbdiff.frontends.assertions.table import Assertion
from nbdiff.frontends.audit.figures import Figures, measure
from nbdiff.frontends.audit.lines import Call, Line, Seeds, is_reversed
from nbdiff.frontends.audit.places import Places, new_line, place_of
from nbdiff.frontends.audit.samples import Sample, samples

_BATCH = 2**15  # elements that wait to be measured
_COST_OF_A_SAMPLE = 64  # in elements
_KEPT_BYTES = 2**26  # of the worst calls' arrays, in one process
# A library that computes in a narrow format may pass a ratio a little over 1, but not this one.
_MISREAD = 2.0
_MISREAD_WORDS = "it passed values that, as nbdiff reads them, are far outside its tolerance."


@dataclass
class Results:
    """All that one process has found. Those of xdist's workers are merged."""

    lines: dict[Place, Line] = field(default_factory=dict)
    # Under seeds, the tests that failed elsewhere than in a line that was measured.
    other_failures: dict[str, Seeds] = field(default_factory=dict)
    # The tests that compared the same values under every seed, each with its code that fixes one.
    unvarying: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    def merge(self, other: Results) -> None:
        for place, line in other.lines.items():
            if self.lines.setdefault(place, line) is not line:
                self.lines[place].merge(line)
        self.other_failures |= other.other_failures
        self.unvarying |= other.unvarying
        self.problems = list(dict.fromkeys(self.problems + other.problems))


@dataclass
class Attempt:
    """One run of one test."""

    test: str = ""
    seed: int | None = None
    is_counted: bool = True  # false if it only repeats a seed
    checksums: dict[Place, int] = field(default_factory=dict)  # of each line's values, under a seed
    failed_at: set[Place] = field(default_factory=set)
    failed_elsewhere: bool = False


class Ledger:
    """Listens to a ``Watcher``. Its memory grows with the lines, and not with their calls."""

    def __init__(self, places: Places) -> None:
        self.results, self.attempt = Results(), Attempt()
        self._places = places
        self._lock = threading.RLock()
        self._waiting: list[tuple[Line, Sample, Call]] = []
        self._waiting_size = self._kept_bytes = 0
        # Each line's last failed call. It counts only if the test fails by it, as a test may
        # expect a failure.
        self._failed: dict[Place, Line] = {}

    def on_call(
        self, assertion: Assertion, given: Variables, caller: FrameType, passed: bool
    ) -> None:
        lacks_assert = bool(assertion.predicate) and is_discarded(
            caller.f_code.co_filename, caller.f_lineno, assertion.predicate
        )
        frame = caller if lacks_assert else self._places.test_frame(caller)
        place, attempt, passed = place_of(frame), self.attempt, passed or lacks_assert
        with self._lock:
            if (line := self.results.lines.get(place)) is None:
                line = self.results.lines[place] = new_line(frame, caller)
            line.lacks_assert |= lacks_assert
            if not (passed and attempt.is_counted):
                line = line.emptied()
            call = Call(assertion.name, attempt.test, attempt.seed, not passed)
            is_measured = False
            try:
                for claim in assertion.read(given):
                    for sample in samples(claim):
                        is_measured = True
                        self._enqueue(line, sample, call, place)
            except Exception as error:  # each library raises its own
                line.unmeasured += 1
                line.why_unmeasured = describe_error(error)
                if not is_measured:
                    return
            line.calls += is_measured
            if not is_measured and frame is caller:  # as on integers, which may well test something
                line.vacuities.add("")
            if is_measured and not passed:
                line.failures = 1
                self._failed[place] = line

    def _enqueue(self, line: Line, sample: Sample, call: Call, place: Place) -> None:
        if is_reversed(sample, line.intents) and not sample.rule.rtol:  # which is symmetric
            sample.actual, sample.expected = sample.expected, sample.actual
        if call.seed is not None:
            checksum = zlib.crc32(sample.actual.tobytes(), self.attempt.checksums.get(place, 0))
            self.attempt.checksums[place] = zlib.crc32(sample.expected.tobytes(), checksum)
        self._waiting.append((line, sample, call))
        self._waiting_size += sample.actual.size + _COST_OF_A_SAMPLE
        if self._waiting_size > _BATCH:
            self.flush()

    def flush(self) -> None:
        """Measure the samples that wait."""
        with self._lock:
            waiting, self._waiting, self._waiting_size = self._waiting, [], 0
            try:
                found: list[Figures | str] = [*measure([sample for _, sample, _ in waiting])]
            except Exception:  # one odd sample must not cost the others
                found = [_measure_alone(sample) for _, sample, _ in waiting]
            for (line, sample, call), figures in zip(waiting, found, strict=True):
                may_violate = call.failed or line.lacks_assert
                if not isinstance(figures, str) and (may_violate or figures.ratio <= _MISREAD):
                    has_room = self._kept_bytes < _KEPT_BYTES
                    more = line.add(sample, figures, call, has_room)
                    self._kept_bytes += 0 if call.failed else more
                else:
                    line.unmeasured += 1
                    line.why_unmeasured = figures if isinstance(figures, str) else _MISREAD_WORDS

    def on_failure(self, failures: Iterable[BaseException]) -> None:
        """Count the failed calls that these exceptions came from, which have failed the test."""
        with self._lock:
            places = {x for error in failures for x in self._failed if passes_through(error, x)}
            self.attempt.failed_at |= places
            self.attempt.failed_elsewhere |= not places
            if places and self.attempt.is_counted:
                self.flush()
                for place in places:
                    line = self.results.lines[place]
                    self._kept_bytes -= line.kept_bytes
                    line.merge(self._failed.pop(place))
                    self._kept_bytes += line.kept_bytes

    def forget_failed_calls(self) -> None:
        with self._lock:
            self._failed.clear()


def _measure_alone(sample: Sample) -> Figures | str:
    """Return a sample's figures, or why there are none."""
    try:
        return measure([sample])[0]
    except Exception as error:
        return describe_error(error)
