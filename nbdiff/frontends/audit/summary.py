"""The audit in words, for the terminal and the page."""

from __future__ import annotations

from typing import TYPE_CHECKING

from nbdiff.core.escaping import clipped, printable
from nbdiff.frontends.audit.advice import percent

if TYPE_CHECKING:
    from nbdiff.frontends.audit.output import Audit, Row

_MOST_SEEDS = 8  # listed for one line
_MOST_TESTS = 5  # named in the terminal, of each kind
_LONGEST_SOURCE = 110


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def heading(audit: Audit) -> str:
    if not audit.rows:
        return "No assertion that nbdiff knows was measured on floats."
    calls = counted(sum(row["calls"] for row in audit.rows), "call")
    seeds = f" under {counted(len(audit.seeds), 'seed')}" if audit.seeds else ""
    return f"{counted(len(audit.rows), 'line')} compared floats, in {calls}{seeds}."


def has_caveat(row: Row) -> bool:
    return row["status"] == "sound" and bool(row["advice"])


def seeds_text(row: Row) -> str:
    """Say how a line or a test fared under the seeds."""
    failing, bound = row["failing_seeds"], row["flake_rate_bound"]
    seeds = counted(row["seeds"], "seed")
    rate = f"the rate is under {percent(bound)} at 95% confidence" if bound else ""
    if not failing:
        if row["seeds"] < 2:
            return ""
        return f"None of {seeds} fails; {rate}." if bound else "No seed changes its values."
    if len(failing) == row["seeds"]:
        return f"It fails under seed {failing[0]}." if len(failing) == 1 else f"All {seeds} fail."
    listed = ", ".join(map(str, failing[:_MOST_SEEDS]))
    listed += " and more" if failing[_MOST_SEEDS:] else ""
    share = percent(row["flake_rate"])
    return f"It fails under {len(failing):,} of {seeds} ({share}; {rate}): {listed}."


def command_text(row: Row) -> str:
    if row["repeats"] is False:
        return (
            "A second run of a failing seed went differently, so no command repeats it. Look for "
            "an unseeded generator, such as default_rng(), or for state that outlives the test."
        )
    return row["command"] and f"repeat: {row['command']}"


def unvarying_text(test: str, code: str) -> str:
    return f"{test} " + (
        f"fixes its own seed: {code}" if code else "draws nothing, or has its seed fixed elsewhere"
    )


def terminal_lines(audit: Audit, with_statuses: bool) -> list[str]:
    """Return the summary. Without statuses, it has only what the seeds have shown."""
    shown = [row for row, _ in audit.shown if with_statuses or row["failing_seeds"]]
    lines = []
    for row in shown:
        via = f", by way of {row['via']}" if row["via"] else ""
        source = clipped(" ".join(row["source"].split()), _LONGEST_SOURCE)
        seeds = [seeds_text(row), command_text(row)] if row["failing_seeds"] else []
        details = source, row["evidence"], row["diagnosis"], row["advice"], *seeds
        status = "sound, with a caveat" if has_caveat(row) else row["status"]
        lines += [f"{status}  {row['file']}:{row['line']}{via}", *_indented(*details)]
    flagged = [x for x in audit.rows if x["advice" if with_statuses else "failing_seeds"]]
    if more := len(flagged) - len(shown):
        where = "the page" if with_statuses else "--nbdiff-audit=DIR"
        lines.append(f"and {counted(more, 'more line')}, which {where} lists")
    for row in audit.other_failures[:_MOST_TESTS]:
        lines.append(f"{row['test']} failed outside the assertions that were measured")
        lines += _indented(seeds_text(row), command_text(row))
    if more := len(audit.other_failures[_MOST_TESTS:]):
        lines.append(f"and {counted(more, 'more test')} that failed so")
    lines += _seeds_lines(audit)
    counts = ", ".join(f"{count:,} {status}" for status, count in audit.counts.items())
    if caveats := sum(map(has_caveat, audit.rows)):
        counts += f" ({caveats:,} with a caveat)"
    lines.append(heading(audit) + (f" Of those: {counts}." if with_statuses and counts else ""))
    if audit.unmeasured:
        first = audit.unmeasured[0]
        lines.append(
            f"Not measured: calls at {counted(len(audit.unmeasured), 'line')}. At "
            f"{first['file']}:{first['line']}, {first['why']}"
        )
    return [printable(line) for line in lines + audit.problems]


def _seeds_lines(audit: Audit) -> list[str]:
    lines = []
    if bounds := [
        x["flake_rate_bound"]
        for x in audit.rows
        if x["flake_rate_bound"] and not x["failing_seeds"]
    ]:
        lines.append(
            f"{counted(len(bounds), 'line')} saw other values under other seeds, and never failed. "
            f"The flake rate of each is under {percent(max(bounds))} at 95% confidence."
        )
    if tests := sorted(audit.unvarying.items(), key=lambda pair: not pair[1]):
        lines.append(
            f"{counted(len(tests), 'test')} compared the same values under every seed, which says "
            "nothing of a flake rate:"
        )
        lines += _indented(*(unvarying_text(*pair) for pair in tests[:_MOST_TESTS]))
        lines += _indented(f"and {len(tests) - _MOST_TESTS:,} more" if tests[_MOST_TESTS:] else "")
    return lines


def _indented(*details: str) -> list[str]:
    return [f"    {words}" for words in details if words]
