"""Turning the lines into rows, and writing those as ``audit.json`` and as a page."""

from __future__ import annotations

import json
import math
import shlex
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbdiff.analysis.rates import rate_bound
from nbdiff.core.errors import describe_error
from nbdiff.core.escaping import encodable
from nbdiff.frontends.audit import advice, plot
from nbdiff.frontends.audit.ledger import Results
from nbdiff.frontends.audit.lines import STATUSES, Line, Seeds
from nbdiff.sources.files.writing import replacing
from nbdiff.views import assets

PAGE = "audit.html"
CONFIDENCE = 0.95
MOST_SHOWN = 10  # lines that the terminal prints, and whose worst calls get an explorer
_MOST_DIAGNOSED = 50  # at up to a tenth of a second each
Row = dict[str, Any]


@dataclass
class Audit:
    rows: list[Row]  # the most urgent first
    shown: list[tuple[Row, Line]]  # the few that matter
    unmeasured: list[Row]
    other_failures: list[Row]
    unvarying: dict[str, str]
    seeds: range | None
    problems: list[str]

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(row["status"] for row in self.rows)
        return {status: found[status] for status in STATUSES if found[status]}


def describe(results: Results, seeds: range | None, root: Path) -> Audit:
    """Judge every line. Files under ``root`` are named from there."""

    def relative(file: str) -> str:
        return Path(file).relative_to(root).as_posix() if Path(file).is_relative_to(root) else file

    lines = sorted((x for x in results.lines.values() if x.worst), key=lambda x: x.urgency)
    diagnosed = [x for x in lines if x.status in ("failed", "flaky", "fragile")]
    diagnosed += [x for x in lines if x.status in ("vacuous", "sound") and x.hides_error]
    chosen = {id(line) for line in diagnosed[:_MOST_DIAGNOSED]}
    rows = [_row(x, relative, id(x) in chosen) | _under_seeds(x.seeds) for x in lines]
    unmeasured = [
        {"file": relative(x.file), "line": x.line, "calls": x.unmeasured, "why": x.why_unmeasured}
        for _, x in sorted(results.lines.items())
        if x.unmeasured
    ]
    others = [
        {"test": x} | _under_seeds(found) for x, found in sorted(results.other_failures.items())
    ]
    unvarying = dict(sorted(results.unvarying.items()))
    shown = _few(list(zip(rows, lines, strict=True)))
    return Audit(rows, shown, unmeasured, others, unvarying, seeds, results.problems)


def _row(line: Line, relative: Callable[[str], str], is_diagnosed: bool) -> Row:
    assert line.worst is not None
    diagnosis = None
    if is_diagnosed and line.worst.sample:
        from nbdiff.frontends.audit.worst_calls import diagnose

        with suppress(Exception):  # as for long double; the advice then says what it depends on
            diagnosis = diagnose(line)
    found = (
        diagnosis and f"{diagnosis.verdict} ({diagnosis.cause}): {diagnosis.findings[0].evidence}"
    )
    if found and not line.failures:  # since it may speak of violations
        found = f"Under a tighter tolerance, {found}"
    is_blind = line.lacks_assert or (line.status == "vacuous" and "zeros" not in line.vacuities)
    return {
        "file": relative(line.file),
        "line": line.line,
        "status": line.status,
        "calls": line.calls,
        "max_ratio": line.figures.ratio,
        "passing_bug": math.inf if is_blind else line.figures.passing_bug,
        "assertion": line.worst.call.assertion,
        "source": line.source,
        "via": line.via and relative(line.via),
        "worst_test": line.worst.call.test,
        "evidence": advice.evidence(line),
        "diagnosis": found or "",
        "advice": advice.advice(line, diagnosis),
        "report": "",
    }


def _under_seeds(seeds: Seeds) -> Row:
    failed, reached = len(seeds.failing), len(seeds.reached)
    # Runs on the same values are one trial, however many they are.
    has_bound = seeds.varies or 0 < failed < reached
    command, repeats = "", None
    if seeds.example:
        seed, test, repeats = seeds.example
        command = shlex.join(["pytest", test, f"--nbdiff-seeds={seed}:{seed + 1}"])
    return {
        "seeds": reached,
        "failing_seeds": sorted(seeds.failing),
        "flake_rate": failed / reached if reached else None,
        "flake_rate_bound": rate_bound(failed, reached, CONFIDENCE) if has_bound else None,
        "command": command,
        "repeats": repeats,
    }


def _few(pairs: list[tuple[Row, Line]]) -> list[tuple[Row, Line]]:
    """Choose the most urgent line of each status in turn, so that none crowds out the rest.

    Sound lines with a caveat get the places that are left.
    """
    seen, turns = Counter[str](), []
    for k, (row, line) in enumerate(pairs):
        if line.caveat:
            turns.append((len(pairs), k))
        elif row["status"] != "sound":
            seen[row["status"]] += 1
            turns.append((0 if row["status"] == "flaky" else seen[row["status"]], k))
    return [pairs[k] for k in sorted(k for _, k in sorted(turns)[:MOST_SHOWN])]


def write(audit: Audit, folder: Path) -> None:
    """Write the audit, in place of any earlier one in the folder."""
    from nbdiff.frontends.audit import summary

    folder.mkdir(parents=True, exist_ok=True)
    for k in range(MOST_SHOWN):
        file = folder / f"audit-call-{k + 1}.html"
        file.unlink(missing_ok=True)
        file.with_suffix(".npz").unlink(missing_ok=True)
        if k < len(audit.shown):
            _write_worst_call(*audit.shown[k], file, audit.problems)
    content = {
        "assertions": [{name: _strict(x) for name, x in row.items()} for row in audit.rows],
        "unmeasured": audit.unmeasured,
        "other_failures": audit.other_failures,
        "unvarying_tests": audit.unvarying,
        "problems": audit.problems,
    }
    with replacing(folder / "audit.json") as stream:
        stream.write(json.dumps(content, indent=1, allow_nan=False).encode())
    page = assets.template("audit.html")(
        audit=audit,
        words=summary,
        percent=advice.percent,
        plot=plot.layout(audit.rows),
        style=assets.read("index.css") + assets.read("audit.css"),
        script=assets.read("hosts/audit.js"),
    )
    with replacing(folder / PAGE) as stream:
        stream.write(encodable(page).encode())


def _write_worst_call(row: Row, line: Line, file: Path, problems: list[str]) -> None:
    if line.worst and line.worst.sample:
        from nbdiff.frontends.audit import worst_calls

        place = f"{row['file']}:{row['line']}"
        try:
            worst_calls.write(line, place, file, (PAGE, "The audit"))
            row["report"] = file.name
        except Exception as error:
            problems.append(f"{place} has no explorer: {describe_error(error)}")


def _strict(value: object) -> object:
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
