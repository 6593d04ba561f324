"""The hooks of ``--nbdiff-seeds``, which run each test under each seed and report it once."""

from __future__ import annotations

import inspect
import re
import zlib
from collections.abc import Generator
from contextlib import suppress
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from nbdiff.checks.seeding import restored, seed_all
from nbdiff.frontends.assertions.failures import Place
from nbdiff.frontends.audit.ledger import Attempt
from nbdiff.frontends.audit.lines import Seeds
from nbdiff.frontends.ci.auditor import Auditor
from nbdiff.frontends.ci.context import HAS_FAILED, SEED

# Added to the seed for a test's fixtures, so that they and the test do not draw the same numbers.
_FIXTURES_OFFSET = 2**31
_FIXED_SEED = re.compile(
    r"[\w.]*(?:seed|default_rng|RandomState|Random|PRNGKey|random\.key)\([\w=]+\)"
    r"|\b(?:random_state|seed|rng)=\d+"
)


class SeedRunner:
    def __init__(self, config: pytest.Config, seeds: range, auditor: Auditor) -> None:
        self._seeds, self._ledger = seeds, auditor.ledger
        if hasattr(config.option, "randomly_reset_seed"):  # pytest-randomly would undo the seeding
            config.option.randomly_reset_seed = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        with restored():
            reports = self._run_every_seed(item, nextitem)
        for report in reports:
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    def _run_every_seed(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> list[pytest.TestReport]:
        """Return the reports of the first seed that failed, or else of the last that passed."""
        results, shown = self._ledger.results, list[pytest.TestReport]()
        checksums: dict[Place, int] = {}
        varies, whole_test = False, Seeds()
        for seed in self._seeds:
            # Between seeds, the fixtures of the test's class and module stay.
            following = nextitem if seed == self._seeds[-1] else item.parent
            attempt = Attempt(item.nodeid, seed)
            reports = self._run(item, following, attempt)
            if not item.stash.get(HAS_FAILED, False) and not (shown and _is_skipped(reports)):
                shown = reports
            failing = [results.lines[place].seeds for place in attempt.failed_at]
            failing += [whole_test] if attempt.failed_elsewhere else []
            if failing and not item.stash.get(HAS_FAILED, False):
                item.stash[HAS_FAILED] = True
                for report in reports:
                    report.sections.append(("Captured by nbdiff", f"This is seed {seed}."))
            if first_failures := [seeds for seeds in failing if not seeds.example]:
                example = seed, _as_argument(item), self._repeats(item, following, attempt)
                for seeds in first_failures:
                    seeds.example = example
            for seeds in failing:
                seeds.failing.add(seed)
            whole_test.reached.add(seed)
            for place, checksum in attempt.checksums.items():
                results.lines[place].seeds.reached.add(seed)
                if checksums.setdefault(place, checksum) != checksum:
                    varies = results.lines[place].seeds.varies = True
        if whole_test.failing:
            whole_test.varies = varies
            results.other_failures[item.nodeid] = whole_test
        if checksums and not varies and len(self._seeds) > 1:
            results.unvarying[item.nodeid] = _code_that_seeds(item)
        return shown

    def _repeats(self, item: pytest.Item, following: Any, first: Attempt) -> bool:
        """Whether a seed gives the same again. It may not, if the test has its own generator."""
        if len(self._seeds) == 1:
            return True
        again = Attempt(first.test, first.seed, is_counted=False)
        self._run(item, following, again)
        again.is_counted = True
        return again == first

    def _run(self, item: pytest.Item, following: Any, attempt: Attempt) -> list[pytest.TestReport]:
        assert attempt.seed is not None
        self._ledger.attempt, item.stash[SEED] = attempt, attempt.seed
        # What pytest keeps of an earlier run: its output, and the instance of the test's class.
        item._report_sections.clear()  # noqa: SLF001
        if isinstance(item, pytest.Function) and item.cls is not None:
            vars(item).pop("_instance", None)  # pytest 8.0 has it only in the bound method
            item._obj = None  # noqa: SLF001
        seed_all(attempt.seed + _FIXTURES_OFFSET)
        return runtestprotocol(item, log=False, nextitem=following)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, object, object]:
        if fixturedef.scope == "function":
            return (yield)
        # It serves many seeds, so what it draws must not depend on which of them comes first.
        with restored():
            seed_all(zlib.crc32(fixturedef.argname.encode()))
            return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self) -> None:
        if (seed := self._ledger.attempt.seed) is not None:
            seed_all(seed)


def _as_argument(item: pytest.Item) -> str:
    """Return what selects this test, from the folder in which pytest was started."""
    here = item.config.invocation_params.dir
    file = item.path.relative_to(here) if item.path.is_relative_to(here) else item.path
    return "".join([file.as_posix(), *item.nodeid.partition("::")[1:]])


def _is_skipped(reports: list[pytest.TestReport]) -> bool:
    return any(report.skipped for report in reports) and not any(x.failed for x in reports)


def _code_that_seeds(item: pytest.Item) -> str:
    with suppress(OSError, TypeError, AttributeError):
        if found := _FIXED_SEED.search(inspect.getsource(item.function)):  # type: ignore[attr-defined]
            return found[0]
    return ""
