"""Describing how the files of a comparison were read, and which parts were not compared."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from nbdiff.core.escaping import printable
from nbdiff.core.operand import Operand
from nbdiff.core.skipped import Skipped, in_words
from nbdiff.sources.attributes import UNITS, differing_units


def reading_lines(actual: Operand, expected: Operand) -> list[str]:
    """Return the summary's lines on how each side was read and what was left out."""
    found = dict.fromkeys(side.read_as for side in (actual, expected) if side.read_as)
    lines = [_shown(f"read  {words}") for words in found]
    skipped = actual.skipped + expected.skipped
    if units := differing_units(skipped):
        lines.append(f"units differ: {units}")
    return lines + list(filter(None, [not_compared(skipped)]))


def not_compared(skipped: Iterable[Skipped]) -> str:
    """Return the line that lists what was left out, or "" if nothing was."""
    words = _shown(in_words(_listed(skipped)))
    return words and f"not compared: {words}"


def as_records(skipped: Iterable[Skipped]) -> list[dict[str, str]]:
    return [{"name": x.name, "reason": x.reason, "source": x.source} for x in _listed(skipped)]


def _listed(skipped: Iterable[Skipped]) -> list[Skipped]:
    return [item for item in dict.fromkeys(skipped) if item.reason != UNITS]


def _shown(words: str) -> str:
    """Make text printable, with the absolute paths within the current folder made relative."""
    with suppress(OSError):  # the folder may be gone
        words = words.replace(f" {Path.cwd()}{os.sep}", " ")
    return printable(words)
