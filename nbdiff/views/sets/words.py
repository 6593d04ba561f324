"""The verdict and the text summary of a set of comparisons."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Sequence

from nbdiff.analysis.set_summary import Compared, SetSummary
from nbdiff.core.escaping import printable, shortened
from nbdiff.diagnosis.looseness import TIGHTEN, USE_LIKE_SIZES
from nbdiff.engine.watch import CHANGED
from nbdiff.sources.attributes import differing_units
from nbdiff.sources.matching import remedy_for_names
from nbdiff.sources.reading import not_compared
from nbdiff.views.preparation import as_code
from nbdiff.views.sets import layers
from nbdiff.views.text import exactly, ratio_text, roughly

_LISTED = 8  # entries of each kind; the table has the rest


def verdict(set_summary: SetSummary) -> str:
    """The counts, to follow PASS or FAIL."""
    total = len(set_summary.compared)
    failing = sum(not member.passed for member in set_summary.compared)
    noun, verb = "pair" if total == 1 else "pairs", "fails" if failing == 1 else "fail"
    parts = [f"{failing:,} of {total:,} {noun} {verb}"]
    for kind, words in (("missing", "missing"), ("extra", "extra"), ("error", "not comparable")):
        if count := len(set_summary.unmatched(kind)):
            parts.append(f"{count:,} {words}")
    if ignored := sum(member.summary.ignored for member in set_summary.compared):
        parts.append(f"with {ignored:,} {'element' if ignored == 1 else 'elements'} ignored")
    return ", ".join(parts)


def divergence(set_summary: SetSummary) -> str:
    equality = _equality(set_summary)
    if set_summary.isolation:
        return layers.divergence(set_summary, set_summary.isolation, equality)
    jump, member = set_summary.jump, set_summary.divergence
    if jump is None or member is None:
        if equality:
            return equality
        largest = max(x.error_size.relative_error for x in set_summary.compared)
        if not set_summary.is_sequence:
            return f"the relative error is at most {roughly(largest, 2)}"
        return f"no divergence: the relative error reaches {roughly(largest, 2)}, with no jump"
    if not set_summary.is_sequence:
        what = "it is the first that fails"
    elif jump.is_by_diagnosis:
        what = "the relative error does not jump, but it is the first diagnosed as a defect"
    elif math.isinf(jump.error):
        what = "its relative error is infinite"
    elif jump.before > jump.explained:
        what = (
            f"the relative error jumps from {roughly(jump.before, 2)} to {roughly(jump.error, 2)}"
        )
    else:
        what = (
            f"the relative error is {roughly(jump.error, 2)}, "
            f"where precision explains {roughly(jump.explained, 2)}"
        )
    return f"first divergence at {printable(member.name)}: {what}"


def _equality(set_summary: SetSummary) -> str:
    """What to say if no values that were compared differ; else nothing."""
    compared = set_summary.compared
    if not compared:
        return "nothing could be compared"
    if any(x.error_size.relative_error or x.summary.max_abs_error for x in compared):
        return ""
    if untested := [x.name for x in compared if 0 < x.summary.ignored == math.prod(x.shape)]:
        return f"every element of {some(untested)} is ignored, so nothing was tested there"
    but = " but for ignored elements" if any(x.summary.ignored for x in compared) else ""
    if any(x.summary.violations for x in compared):
        return f"no numbers differ{but}; NaN on both sides counts as a violation"
    return f"no pair {'that was compared ' if set_summary.unmatched('error') else ''}differs{but}"


def details(set_summary: SetSummary) -> list[str]:
    """The partner and the diagnosis of the first divergence, and the notes on any layer."""
    isolation, pairing, first = set_summary.isolation, set_summary.pairing, set_summary.divergence
    if first is None:
        return []
    lines = []
    if pairing and (partner := pairing.partners[first.name]) != first.name:
        doubt = ", which is a guess: neither their names nor their values match"
        lines.append(f"paired with {partner}{doubt if first.name in pairing.guessed else ''}")
    kind, cause, evidence = set_summary.outcome_of(first)
    if cause or isolation:
        lines.append(f"{kind}{f' ({cause})' if cause else ''}: {evidence}")
    if isolation:
        lines += isolation.layers[first.name].notes
        for member in set_summary.compared:
            if member is not first and not member.passed:
                lines += [f"{member.name}: {x}" for x in isolation.layers[member.name].notes]
    return [*map(printable, lines)]


def caveat(set_summary: SetSummary, among: Collection[Compared]) -> str:
    """Return a warning if an entry's error could have come from an earlier one."""
    if set_summary.isolation or all(set_summary.outcome_of(x).cause != "inherited" for x in among):
        return ""
    return (
        "Error that a layer inherits, even from rounding, can hide or mimic a defect of its own. "
        "compare_models tells the two apart."
    )


def remarks(set_summary: SetSummary) -> list[str]:
    """What a PASS or a FAIL does not cover."""
    prepared = Counter(", ".join(as_code(x.preparing_options)) for x in set_summary.compared)
    lines = [
        f"{count:,} {'pair was' if count == 1 else 'pairs were'} compared with {options}"
        for options, count in prepared.items()
        if options
    ]
    lines.append(_ignored(set_summary))
    lines += set_summary.isolation.remarks if set_summary.isolation else ()
    if pairing := set_summary.pairing:
        lines += pairing.remarks
        if pairing.transposed:
            lines.append(f"compared with a transposed partner: {some(pairing.transposed)}")
    alone = [set_summary.unpaired(kind) for kind in ("extra", "missing")]
    matched = len(set_summary.members) - sum(map(len, alone))
    if not set_summary.pairing and min(map(len, alone)) > matched:
        lines.append(printable(remedy_for_names(alone[0], alone[1], matched)))
    units = [f"{x.name} ({y})" for x in set_summary.compared if (y := differing_units(x.skipped))]
    lines += [f"units differ: {some(units)}" if units else "", not_compared(set_summary.skipped)]
    return list(filter(None, lines))


def _ignored(set_summary: SetSummary) -> str:
    """Count each pair's ignored elements, from the largest share down."""
    found = [(x.summary.ignored, math.prod(x.shape), x.name) for x in set_summary.compared]
    found = sorted((x for x in found if x[0]), key=lambda x: -x[0] / x[1])
    counts = [f"{ignored:,} of {size:,} in {name}" for ignored, size, name in found]
    return f"elements ignored: {some(counts)}" if counts else ""


def without_partners(set_summary: SetSummary) -> list[tuple[str, Sequence[str]]]:
    """Each side's entries that were not compared, where that does not fail the set."""
    if not (pairing := set_summary.pairing):
        return []
    sides = zip(set_summary.names, (pairing.extra, pairing.missing), strict=True)
    return [(side, names) for side, names in sides if names]


def looseness(set_summary: SetSummary) -> str:
    """Return a warning of the passes that prove little, if there are any."""
    loose = [x for x in set_summary.compared if x.zeros_would_pass]
    if not loose or (set_summary.isolation and set_summary.isolation.is_by_noise):
        return ""
    tolerances = (x.settings.tolerance for x in loose)
    is_by_noise = not any(x.atol or x.rtol >= 1 for x in tolerances)
    return (
        "warning (loose_tolerance): an array of zeros would pass in most elements of "
        f"{some([x.name for x in loose])}. {USE_LIKE_SIZES if is_by_noise else TIGHTEN}"
    )


def further(member: Compared) -> str:
    """What else a pair is judged by, to follow its rtol, atol and ulp."""
    settings = member.settings
    parts = [
        ", equal_nan=True" if settings.equal_nan and member.summary.nan else "",
        " plus uncertainty" if member.has_uncertainty else "",
        f" (etol={exactly(settings.etol)})" if settings.etol else "",
        f", ignoring {' and '.join(settings.ignore)}" if settings.ignore else "",
    ]
    return "".join(parts)


def summary(set_summary: SetSummary) -> str:
    word = "PASS" if set_summary.passed else "FAIL"
    lines = [
        f"{word}  {verdict(set_summary)}   {' against '.join(set_summary.names)}",
        divergence(set_summary),
        *(f"    {line}" for line in details(set_summary)),
    ]
    urgent = [x for x in set_summary.by_urgency if not x.passed or x is set_summary.divergence]
    listed = urgent[:_LISTED]
    lines += _aligned([_cells(set_summary, x) for x in set_summary.compared if x in listed])
    if len(urgent) > len(listed):
        lines.append(f"  and {len(urgent) - len(listed):,} more that fail")
    lines += [_on_shared_nan(set_summary, listed), caveat(set_summary, listed)]
    for kind in ("missing", "extra"):
        if names := [member.name for member in set_summary.unmatched(kind)]:
            lines.append(f"{kind}: {some(names)}")
    lines += [*_errors(set_summary), looseness(set_summary), *remarks(set_summary)]
    lines += [
        f"only in {x}, so not compared: {some(names)}" for x, names in without_partners(set_summary)
    ]
    return "\n".join(filter(None, lines))


def _on_shared_nan(set_summary: SetSummary, among: Sequence[Compared]) -> str:
    names = [x.name for x in among if set_summary.outcome_of(x)[:2] == ("unsure", "nonfinite")]
    if not names:
        return ""
    return (
        f"Both sides have NaN at the same places in {some(names)}. "
        "If that is right, give equal_nan=True or --equal-nan."
    )


def _errors(set_summary: SetSummary) -> list[str]:
    """Say why entries are not comparable. Those with one reason share a line."""
    by_reason: dict[str, list[str]] = {}
    for member in set_summary.unmatched("error"):
        by_reason.setdefault(member.outcome.evidence.replace("\n", " "), []).append(member.name)
    groups = list(by_reason.items())
    lines = [f"{some(names)}: {printable(reason)}" for reason, names in groups[:_LISTED]]
    if unlisted := [name for _, names in groups[_LISTED:] for name in names]:
        lines.append(f"also not comparable: {some(unlisted)}")
    return lines


def some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(map(printable, names[:_LISTED])) + more


def _cells(set_summary: SetSummary, member: Compared) -> list[str]:
    kind, cause, evidence = set_summary.outcome_of(member)
    ratio = member.summary.worst.ratio
    if CHANGED in evidence or not (cause or member.passed):  # why there is no diagnosis
        cause = printable(evidence.removesuffix("."))
    figures = [
        f"{member.summary.violations:,} of {math.prod(member.shape):,}",
        f"worst {ratio_text(ratio)}x" if math.isfinite(ratio) else "worst ratio inf",
        f"SQNR {member.sqnr_db:.1f} dB",
    ]
    if set_summary.isolation:
        figures = layers.cells(set_summary.isolation.layers[member.name])
    name = shortened(printable(member.name), 60)
    return [name, *figures, f"{kind} ({cause})" if cause else kind]


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
