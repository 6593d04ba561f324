"""From the flags as they were typed to a comparison."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Callable, KeysView, Mapping
from contextlib import suppress
from functools import partial
from itertools import takewhile
from pathlib import Path, PurePath
from typing import Any

from nbdiff.comparison import Comparison, compare, open_case
from nbdiff.comparison_set import ComparisonSet, compare_all
from nbdiff.core.errors import InputError
from nbdiff.core.pair import SIDES
from nbdiff.frontends import caught
from nbdiff.frontends.flags import ARRAYS, HINTS, NUMBERS, SWITCHES, TEXT_SWITCHES, WORDS
from nbdiff.sources.containers import is_container
from nbdiff.sources.files import is_text_file, load, names_a_file, only_array
from nbdiff.sources.files.common import reading

_FOLDER_OR_ARCHIVE = re.compile(r".*([/\\]|\.\w+:)")
_REPLACEMENT = re.compile(r"([^=\s()\[\]{}]*)=([^=\s]*)")


def run(
    arguments: argparse.Namespace,
    number: Callable[[str], object],
    array: Callable[[str], object],
    word: Callable[[str], str] = str,
    fixed: Mapping[str, Any] | None = None,
) -> Comparison | ComparisonSet:
    """Compare as the flags say. The callables read a flag's text as a number, array or word.

    ``fixed`` are options that do not come from flags.
    """
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    options: dict[str, Any] = {name: given[name] for name in SWITCHES if name in given}
    if given.get("ulp") == "off":
        del given["ulp"]
        options["ulp"] = None
    options |= {name: number(given[name]) for name in NUMBERS if name in given}
    options |= {name: word(given[name]) for name in WORDS if name in given}
    if "ignore" in given:
        classes = (name for names in given["ignore"] for name in word(names).split(","))
        options["ignore"] = [name.strip().replace("-", "_") for name in classes]
    if "names" in given:
        options["names"] = tuple(map(word, given["names"]))
    elif "expected" in given:
        options["names"] = _labels(word(given["actual"]), word(given["expected"]))
    options |= fixed or {}
    sources: dict[str, Any] = {
        name: array(given[name]) for name in ("actual", "expected", *ARRAYS) if name in given
    }
    earlier = None if "expected" in given else _earlier(sources.pop("actual", None), given)
    paths = {name: str(x) for name, x in sources.items() if isinstance(x, str | PurePath)}
    hints: dict[str, Any] = {name: word(given[name]) for name in HINTS if name in given}
    hints |= {name: given[name] for name in TEXT_SWITCHES if name in given}
    sources |= _loaded(paths, hints)
    if isinstance(earlier, ComparisonSet):
        if options or sources:
            raise InputError("options cannot be laid over a set. Give compare_all its two sides.")
        return earlier
    if earlier is None and is_container(sources["actual"]) and is_container(sources["expected"]):
        order = _order(word(given["order"]), number) if "order" in given else None
        rename = _rename(list(map(word, given["rename"])), number) if "rename" in given else None
        return compare_all(order=order, rename=rename, **sources, **options)
    if unused := given.keys() & {"order", "rename"}:
        raise InputError(f"--{min(unused)} needs two sides that hold several arrays. Leave it out.")
    single: dict[str, Any] = {
        name: only_array(x, paths[name]) if name in paths else x for name, x in sources.items()
    }
    if isinstance(earlier, str | PurePath):
        return open_case(earlier, **single, **options)
    return (compare if earlier is None else earlier.replace)(**single, **options)


def _earlier(
    source: object, given: Mapping[str, Any]
) -> Comparison | ComparisonSet | str | PurePath:
    """A comparison or a case file that stands in for the two sides."""
    if source is None and given.get("last"):
        return caught.last()
    if not isinstance(source, Comparison | ComparisonSet | str | PurePath):
        raise InputError(f"{given['actual']} needs a partner. Give EXPECTED too, or a case file.")
    return source


def _loaded(paths: dict[str, str], hints: dict[str, Any]) -> dict[str, Any]:
    if "shape" in hints:
        lengths = re.split(r"[\s,x×]+", hints["shape"].strip("()[], "))
        if not all(re.fullmatch(r"-1|[0-9]{1,18}", length) for length in lengths):
            raise InputError(f"--shape takes lengths such as 2,3; got {hints['shape']!r}.")
        hints["shape"] = tuple(map(int, lengths))
    if hints.get("delimiter") == r"\t":
        hints["delimiter"] = "\t"
    first, comma, second = hints.pop("dtype", "").partition(",")
    # One dtype beside a binary file is meant for that, and must not round a reference in text.
    texts = [is_text_file(paths[side]) for side in SIDES if side in paths]

    def dtype(name: str) -> str | None:
        if is_text_file(paths[name]) and not (name in SIDES and (comma or all(texts))):
            return None
        return (second if comma and name == "expected" else first).strip() or None

    return {name: load(path, dtype=dtype(name), **hints) for name, path in paths.items()}


def _order(source: str, evaluate: Callable[[str], object]) -> Any:
    if os.path.isfile(source):  # noqa: PTH113 - Path's version raises for an overlong name
        with reading(Path(source)):
            return [
                line.strip()
                for line in Path(source).read_text("utf-8-sig").splitlines()
                if line.strip()
            ]
    with suppress(InputError):
        if isinstance(found := evaluate(source), list | Mapping | KeysView) or (
            isinstance(found, tuple) and "," not in source
        ):
            return found
    return [name.strip() for name in source.split(",")]


def _rename(sources: list[str], evaluate: Callable[[str], object]) -> Any:
    """Replacements or, in the magic, one expression for a mapping or a function."""
    found = [_REPLACEMENT.fullmatch(source) for source in sources]
    if all(found):
        return partial(_replace_parts, [x.groups() for x in found if x])
    if len(sources) > 1 or not (
        callable(rename := evaluate(sources[0])) or isinstance(rename, Mapping)
    ):
        raise InputError(f"--rename takes OLD=NEW, as in --rename module.=; got {sources[-1]!r}.")
    return rename


def _replace_parts(replacements: list[tuple[str, ...]], name: str) -> str:
    for old, new in replacements:
        name = name.replace(old, new, 1)  # an empty OLD puts NEW in front
    return name


def _labels(actual: str, expected: str) -> tuple[str, str]:
    """Name the sides as they were typed, less the folder or archive that two paths share."""
    same = takewhile(lambda both: both[0] == both[1], zip(actual, expected, strict=False))
    shared = _FOLDER_OR_ARCHIVE.match(actual[: len(list(same))])
    start = shared.end() if shared and all(map(names_a_file, (actual, expected))) else 0
    return actual[start:], expected[start:]
