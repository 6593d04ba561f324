"""A set of comparisons as rows: for pandas, for JSON and for the browser."""

from __future__ import annotations

import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from nbdiff.analysis.set_summary import Compared, Member, SetSummary
from nbdiff.core.escaping import encodable, printable
from nbdiff.engine.progress import progress
from nbdiff.sources.reading import as_records
from nbdiff.views import controls
from nbdiff.views.sets import layers, words
from nbdiff.views.tables import strict_json

if TYPE_CHECKING:
    import pandas as pd

_FIGURES = (
    "violations",
    "size",
    "max_ratio",
    "relative_l2",
    "sqnr_db",
    "shape",
    "dtypes",
    "ignored",
)
_UNDIAGNOSED = {"verdict": "fail", "isUndiagnosed": True}


def frame(set_summary: SetSummary) -> pd.DataFrame:
    import pandas as pd

    floats = dict.fromkeys(("max_ratio", "relative_l2", "sqnr_db"), "float64")
    types = floats | dict.fromkeys(("violations", "size", "ignored"), "Int64")
    return pd.DataFrame(_rows(set_summary)).set_index("name").astype(types)


def as_json(set_summary: SetSummary) -> dict[str, Any]:
    found = {
        "passed": set_summary.passed,
        "names": set_summary.names,
        "first_divergence": set_summary.divergence and set_summary.divergence.name,
        "missing": set_summary.unpaired("missing"),
        "extra": set_summary.unpaired("extra"),
        "errors": {
            member.name: member.outcome.evidence for member in set_summary.unmatched("error")
        },
        "skipped": as_records(set_summary.skipped),
        "prepared": {
            x.name: dict(x.preparing_options) for x in set_summary.compared if x.preparing_options
        },
        "entries": _rows(set_summary),
    }
    if set_summary.pairing:
        found["remarks"] = _remarks(set_summary)
    return {key: strict_json(value) for key, value in found.items()}


def overview(
    set_summary: SetSummary, first: SetSummary | None = None, *, is_diagnosed: bool = True
) -> dict[str, Any]:
    """What static/sets/overview.js paints. Entries are known by their place among the members.

    ``first`` is the set as it was compared, if sliders have moved since. Unless ``is_diagnosed``, a
    failing row says just that, and the browser asks for its ``diagnosis`` later.
    """
    from nbdiff.views.scene import themes

    first = first or set_summary
    rows = _rows(set_summary, is_diagnosed=is_diagnosed)
    rows = [strict_json(row | {"name": printable(row["name"])}) for row in rows]
    for row, member in zip(rows, first.members, strict=True):
        if isinstance(member, Compared):
            row |= {"first": asdict(member.settings.tolerance), "further": words.further(member)}
    return {
        "themes": themes(),
        "controls": controls.for_set(first.compared),
        "divergenceText": words.divergence(set_summary),
        "looseness": words.looseness(set_summary),
        "remarks": _remarks(set_summary),
        "isByNoise": bool(set_summary.isolation and set_summary.isolation.is_by_noise),
        "unpaired": [
            (f"{len(names):,} only in {side}, so not compared", [*map(printable, names)])
            for side, names in words.without_partners(set_summary)
        ],
        "caveat": words.caveat(set_summary, set(set_summary.compared) if is_diagnosed else ()),
        "divergence": set_summary.divergence and set_summary.members.index(set_summary.divergence),
        "rows": rows,
    }


def diagnosis(set_summary: SetSummary, member: Member) -> dict[str, Any]:
    """Return the part of a row that is slow to find."""
    verdict, cause, evidence = set_summary.outcome_of(member)
    return {"verdict": verdict, "cause": cause, "evidence": encodable(evidence)}


def _remarks(set_summary: SetSummary) -> list[str]:
    """Pairs that were matched by name need no details, since their rows have them all."""
    details = words.details(set_summary) if set_summary.pairing else []
    return [*details, *words.remarks(set_summary)]


def _rows(set_summary: SetSummary, *, is_diagnosed: bool = True) -> list[dict[str, Any]]:
    rows = []
    for member in progress(set_summary.members, "diagnosing"):
        is_put_off = not is_diagnosed and isinstance(member, Compared) and not member.passed
        outcome = _UNDIAGNOSED if is_put_off else diagnosis(set_summary, member)
        rows.append(_row(set_summary, member) | outcome)
    return rows


def _row(set_summary: SetSummary, member: Member) -> dict[str, Any]:
    """Return the columns in their order. Those of the diagnosis are still empty."""
    figures: dict[str, Any] = dict.fromkeys(_FIGURES)
    if isinstance(member, Compared):
        figures |= {
            "violations": member.summary.violations,
            "size": math.prod(member.shape),
            "max_ratio": member.summary.worst.ratio,
            "relative_l2": member.error_size.relative_error,
            "sqnr_db": member.sqnr_db,
            "shape": member.shape,
            "dtypes": member.dtypes,
            "ignored": member.summary.ignored,
        }
    return {
        "name": encodable(member.name),
        "verdict": None,
        "cause": None,
        **figures,
        **layers.columns(set_summary, member.name),
        "evidence": "",
    }
