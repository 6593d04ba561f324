"""Telling the title, the header and the labels of a table from its numbers."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

from nbdiff.core.errors import InputError
from nbdiff.sources.files.common import Hints
from nbdiff.sources.files.text import cells
from nbdiff.sources.files.text.rows import Row

INDEX_NAMES = ("", "index", "idx", "row", "unnamed: 0")
_SAMPLE = 200  # rows that decide what a column holds
_DIGIT = re.compile(r"\d")
_UNIT = re.compile(r"\[.*\]|\(.*\)|-+|")


@dataclass(frozen=True)
class Table:
    title: Row | None  # the last line above the header or the numbers
    header: list[str] | None
    body: list[Row]
    label_columns: list[int]
    number_columns: list[int]


def arrange(rows: list[Row], hints: Hints) -> Table:
    numeric = [row for row in rows[-_SAMPLE:] if any(map(cells.is_number, row.cells))]
    if not numeric:
        _refuse_as_numberless(rows)
    # Of two widths that are as common, the later is the table's, since titles come first.
    width = Counter(len(row.cells) for row in reversed(numeric)).most_common(1)[0][0]
    sample = [row for row in numeric if len(row.cells) == width]
    labels = [k for k in range(width) if _holds_labels([row.cells[k] for row in sample])]
    if hints.index is not None:
        labels = sorted({0, *labels}) if hints.index else []
    numbers = [k for k in range(width) if k not in labels]
    start = _first_of_body(rows, width, numbers)
    above, body = [row for row in rows[:start] if any(row.cells)], _even(rows[start:], width)
    header, title = _header(above, body, numbers, hints)
    if header and body and header is body[0]:
        body = body[1:]
    names = header and [""] * (width - len(header.cells)) + header.cells[:width]
    # Delimiters at the ends of lines leave columns with neither a name nor a value.
    while numbers and _is_blank(numbers[-1], names, body):
        numbers.pop()
    if names and numbers[:1] == [0] and _is_blank(0, names, body):
        numbers.pop(0)
    may_be_index = hints.index is None and len(numbers) > 1 and numbers[0] == 0
    if names and may_be_index and names[0].lower() in INDEX_NAMES:
        labels.insert(0, numbers.pop(0))
    if not (body and numbers):
        _refuse_as_numberless(rows)
    # A later column of remarks names no row. One with digits is kept, so that a difference shows.
    labels = [
        k
        for rank, k in enumerate(labels)
        if not rank or k < numbers[0] or any(_DIGIT.search(row.cells[k]) for row in body)
    ]
    return Table(title, names, _without_blank_rows(body, numbers), labels, numbers)


def _refuse_as_numberless(rows: Sequence[Row]) -> NoReturn:
    last = f" Line {rows[-1].line} has {rows[-1].cells[0]!r:.60}." if rows else ""
    raise InputError(
        f"there is no row of numbers.{last} If the file is not empty or cut off, "
        f"name what is between its cells, as in {cells.option('delimiter', ';')}."
    )


def _holds_labels(column: Sequence[str]) -> bool:
    words = [cell for cell in column if cells.is_text(cell)]
    mostly_words = len(words) > sum(map(cells.is_number, column))
    return mostly_words and not any(map(cells.is_decorated_number, words))


def _first_of_body(rows: Sequence[Row], width: int, numbers: Sequence[int]) -> int:
    """The first row that cannot be a title or a header. What is wrong with it is found later."""
    for at, (_, found) in enumerate(rows):
        if len(found) != width:
            # A line of numbers alone, such as a shape, is not dropped unseen.
            if any(found) and not any(map(cells.is_text, found)):
                return at
            continue
        values = [found[k] for k in numbers if found[k]]
        if values and not any(map(cells.is_text, values)):
            return at
        has_number = any(cells.is_number(x) or cells.is_decorated_number(x) for x in values)
        if has_number and not (_starts_as_title(found) and _has_header_below(rows, at, numbers)):
            return at
    return len(rows)


def _starts_as_title(found: Sequence[str]) -> bool:
    return cells.is_text(found[0]) and not cells.is_decorated_number(found[0])


def _has_header_below(rows: Sequence[Row], at: int, numbers: Sequence[int]) -> bool:
    """As under a line like "seed,42", which may as well be a row with a mistake in it."""
    width = len(rows[at].cells)
    for _, found in rows[at + 1 : at + _SAMPLE]:
        if len(found) == width and any(found):
            if all(cells.is_text(found[k]) for k in numbers if found[k]) and all(found[1:]):
                return True
            if not _starts_as_title(found):
                return False
    return not all(rows[at].cells)  # or a title that a spreadsheet has padded


def _even(rows: list[Row], width: int) -> list[Row]:
    even = []
    for row in rows:
        if len(row.cells) >= width and not any(row.cells[width:]):
            even.append(row if len(row.cells) == width else Row(row.line, row.cells[:width]))
        elif any(row.cells):
            raise InputError(
                f"line {row.line} has {len(row.cells)} cells where others have {width}, so it is "
                "cut off or no part of the table. Mend it, start it with #, or name what is "
                f"between the cells, as in {cells.option('delimiter', ';')}."
            )
    return even


def _header(
    above: list[Row], body: list[Row], numbers: Sequence[int], hints: Hints
) -> tuple[Row | None, Row | None]:
    """Return the header, which may be the body's first row, and the last line of the title."""
    if not body:
        return None, None
    width = len(body[0].cells)
    used = [k for k in numbers if any(row.cells[k] for row in body[-_SAMPLE:])]

    def names_columns(row: Row) -> bool:
        found = row.cells
        if len(found) == width - 1 and len(found) > 1 and _has_row_names(body, numbers):
            found = ["", *found]  # as R writes it
        return len(found) >= width and not any(found[width:]) and all(found[k] for k in used if k)

    candidates = [row for row in above if names_columns(row) and (width > 1 or row is above[-1])]
    header = None
    if candidates and hints.header is not False:
        # Below the names there may be a row of units.
        header = next((row for row in candidates[::-1] if not _is_units(row)), candidates[-1])
    if not (header and hints.header is None and _is_plainly_numbers(body[0], numbers)):
        wanted = (hints.header and not header) or (
            hints.header is None and _reads_as_header(body, used or numbers, bool(header))
        )
        header = body[0] if wanted else header
    titles = [row for row in above if not header or row.line < header.line]
    return header, titles[-1] if titles else None


def _is_plainly_numbers(row: Row, numbers: Sequence[int]) -> bool:
    return all(row.cells) and not _counts_up([row.cells[k] for k in numbers])


def _reads_as_header(body: Sequence[Row], numbers: Sequence[int], has_header: bool) -> bool:
    """Whether a first row with numbers in it is a header, as pandas writes for unnamed columns."""
    first, below = body[0], body[1:_SAMPLE]
    if not below:
        return False
    names = [first.cells[k] for k in numbers]
    index = [row.cells[0] for row in below]
    if first.cells[0].lower() in INDEX_NAMES and all(first.cells[k] for k in numbers if k):
        if first.cells[0] or (not has_header and (0 not in numbers or _is_numbering(index))):
            return True
        if not has_header and len(set(index)) == len(index) > 1 and all(map(str.isdigit, index)):
            return _is_numbering(names[1:]) or _refuse_as_header_or_values(first)
    if has_header:
        return False
    values = [row.cells[k] for row in below for k in numbers if not cells.is_missing(row.cells[k])]
    if _counts_up(names) and values and not any(x.lstrip("+-").isdigit() for x in values):
        # A program that writes 2.0 would not have written 0.
        if len(names) > 2 or any(x.endswith((".0", ",0")) for x in values):
            return True
    elif not any(cells.is_text(x) and not cells.is_decorated_number(x) for x in names):
        return False
    return _refuse_as_header_or_values(first)


def _refuse_as_header_or_values(row: Row) -> NoReturn:
    raise InputError(
        f"line {row.line} ({', '.join(row.cells):.60}) is a header or a row of values. Correct "
        f"it, or say which: {cells.option('header', True)}, or {cells.option('header', False)}."
    )


def _is_numbering(labels: Sequence[str]) -> bool:
    """0, 1, 2 and so on, in any order."""
    return _counts_up(sorted(labels, key=lambda label: (len(label), label)))


def _counts_up(labels: Sequence[str]) -> bool:
    return list(labels) == [str(k) for k in range(len(labels))]


def _has_row_names(body: Sequence[Row], numbers: Sequence[int]) -> bool:
    first = [row.cells[0] for row in body[:_SAMPLE]]
    return 0 not in numbers or (len(first) > 1 and (_counts_up(first) or _counts_up(["0", *first])))


def _is_units(row: Row) -> bool:
    names = [cell for cell in row.cells if cell]
    return len(set(names)) < len(names) or all(map(_UNIT.fullmatch, names))


def _is_blank(column: int, names: Sequence[str] | None, body: Sequence[Row]) -> bool:
    return not (names and names[column]) and not any(row.cells[column] for row in body)


def _without_blank_rows(body: list[Row], numbers: Sequence[int]) -> list[Row]:
    """Bare delimiters are a blank row, but in a table with gaps they are a row of gaps."""
    filled = [row for row in body if any(row.cells)]
    if len(filled) == len(body) or len(body[0].cells) == 1:  # where a gap is written ""
        return body
    if any(not row.cells[k] for row in filled for k in numbers):
        return [row for row in body if row.line <= filled[-1].line]
    return filled
