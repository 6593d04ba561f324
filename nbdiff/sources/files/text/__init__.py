"""Tables of numbers as people and spreadsheets save them."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from nbdiff.core.arithmetic import Array
from nbdiff.core.errors import InputError
from nbdiff.core.labels import AxisLabels
from nbdiff.sources import columns
from nbdiff.sources.files.common import Hints
from nbdiff.sources.files.text import cells, layout, rows
from nbdiff.sources.files.text.header import INDEX_NAMES
from nbdiff.sources.files.text.rounding import rounded_to
from nbdiff.sources.frames import axis_of
from nbdiff.sources.memory import as_loaded

TEXT_LIMIT = 2**27  # bytes; reading takes some twenty times as much memory


def read(file: Path, hints: Hints) -> Array:
    if (size := file.stat().st_size) > TEXT_LIMIT:
        raise InputError(
            f"{file} has {size:,} bytes of text, past the limit of {TEXT_LIMIT >> 20} MiB. "
            "Save it with np.save, or read it with pandas and pass the table."
        )
    content = file.read_bytes()
    try:
        text = content.decode(json.detect_encoding(content))  # UTF-8, -16 or -32, with any BOM
    except UnicodeDecodeError:  # Excel's own; a guessing library misreads text of mostly digits
        text = content.decode("cp1252", "replace")
    if "\0" in text:
        raise InputError(
            f"{file} is binary, cut off, or in an encoding that nbdiff does not read. Save text "
            "as UTF-8; rename a raw dump to end in .bin, and give dtype= and shape=."
        )
    try:
        return _parse(text, hints, is_csv=file.suffix.lower() == ".csv")
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def _parse(text: str, hints: Hints, *, is_csv: bool) -> Array:
    lines, comments, delimiter = rows.split(text, hints)
    table = layout.arrange(lines, comments, hints)
    named_columns = len(table.header or ()) > 1
    may_be_either = (delimiter == "," or len(table.body[0].cells) == 1) and '"' not in text
    if hints.delimiter is None and hints.decimal is None and may_be_either and not named_columns:
        rows.require_clear_commas(table.body, has_title=bool(table.title), is_csv=is_csv)
    texts = [[row.cells[k] for row in table.body] for k in table.number_columns]
    numbers = [row.line for row in table.body]
    decimal = hints.decimal or cells.decimal_mark(texts, numbers, delimiter)
    values = [cells.numbers(column, numbers, decimal) for column in texts]
    if (dtype := hints.numpy_dtype) is not None:
        parts = [rounded_to(dtype, *x, decimal) for x in zip(values, texts, strict=True)]
    else:
        parts = [columns.from_numbers(column, "it") for column in values]
    operand = columns.join(parts, len(table.body), "it")
    names = table.header and [table.header[k] for k in table.number_columns]
    labels = _row_labels(table), axis_of(_typed(names)) if names else AxisLabels()
    operand = replace(operand, labels=labels, from_text=True)
    if len(parts) == 1:
        operand = replace(operand.moved(lambda array: array[:, 0]), labels=labels[:1])
    elif len(table.body) == 1 and not (table.header or table.label_columns):
        operand = replace(operand.moved(lambda array: array[0]), labels=())
    return as_loaded(operand)


def _row_labels(table: layout.Table) -> AxisLabels:
    levels = [
        _typed([row.cells[k] for row in table.body], table.header[k] if table.header else None)
        for k in table.label_columns
    ]
    if not levels:
        return AxisLabels()
    return axis_of(levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels))


def _typed(labels: list[str], name: str | None = None) -> pd.Index[Any]:
    """Whole numbers as such, if that keeps their spelling."""
    name = None if not name or name.lower() in INDEX_NAMES else name
    with suppress(ValueError):
        if all(str(int(label)) == label for label in labels):
            return pd.Index(list(map(int, labels)), name=name)
    return pd.Index(labels, name=name)
