"""The flags that the command line and the magic share."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Callable
from pathlib import PurePath
from typing import Any, NoReturn

from nbdiff.comparison import Comparison, compare
from nbdiff.core.errors import InputError
from nbdiff.core.presets import PRESETS
from nbdiff.sources.files import load_one, names_a_file

_FOLDER_OR_ARCHIVE = re.compile(r".*([/\\]|\.npz:)")
_NUMBERS = {
    "rtol": "relative tolerance",
    "atol": "absolute tolerance",
    "ulp": "steps allowed in the coarser format; alone, it sets rtol and atol to 0",
    "etol": "share of the judged elements that may violate",
    "near_zero": "largest value that is near zero (default: a tenth of the median)",
    "boundary": "largest distance from a tie, in steps (default: 0.01)",
}
_ARRAYS = {
    "unrounded": "the values before rounding",
    "where": "boolean mask of the elements to judge",
    "uncertainty": "extra allowance per element",
    "inputs": "the operator's input",
    "baseline": "a trusted result in the same precision",
}
_WORDS = {
    "preset": f"whose default tolerances: {', '.join(PRESETS)} (default: torch)",
    "precision": "format that the values really have, such as bfloat16 or tf32",
}
_SWITCHES = {
    "equal_nan": "let NaN match NaN (default: as the preset does)",
    "broadcast": "allow shapes that differ but broadcast",
    "finite_difference": "ACTUAL is a finite-difference estimate",
}


class Parser(argparse.ArgumentParser):
    """Raises ``InputError`` where argparse would exit."""

    def __init__(self, prog: str, operand_help: str, help_command: str, **settings: Any) -> None:
        super().__init__(
            prog, usage="%(prog)s ACTUAL EXPECTED [options]", allow_abbrev=False, **settings
        )
        self._help_command = help_command
        # Before Python 3.14, argparse takes -1e-3 for a flag.
        self._negative_number_matcher = re.compile(r"-\.?\d")
        self.add_argument("actual", metavar="ACTUAL", help=operand_help)
        self.add_argument("expected", metavar="EXPECTED", help="the reference, likewise")
        for group, metavar in ((_NUMBERS, "X"), (_WORDS, "NAME"), (_ARRAYS, "ARRAY")):
            for name, meaning in group.items():
                self.add_argument(*_spellings(name), metavar=metavar, help=meaning)
        for name, meaning in _SWITCHES.items():
            self.add_argument(
                *_spellings(name), action=argparse.BooleanOptionalAction, help=meaning
            )
        self.add_argument(
            "--ignore",
            action="append",
            metavar="CLASS",
            help="nan, near_zero or boundary; several with commas",
        )
        self.add_argument("--names", nargs=2, metavar="NAME", help="labels of the two sides")
        self.add_argument("--dtype", metavar="NAME", help="type of values saved as anonymous bytes")
        self.add_argument("--html", metavar="FILE", help="write the report to this file")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self._help_command}")


def run(
    arguments: argparse.Namespace,
    number: Callable[[str], object],
    array: Callable[[str], object],
    word: Callable[[str], str] = str,
) -> Comparison:
    """Compare as the flags say. The callables read a flag's text as a number, array or word."""
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    if given.get("ulp") == "off":
        del given["ulp"]
    dtype = word(given["dtype"]) if "dtype" in given else None

    def loaded(source: str) -> Any:
        found = array(source)
        return load_one(found, dtype) if isinstance(found, str | PurePath) else found

    options: dict[str, Any] = {name: given[name] for name in _SWITCHES if name in given}
    options |= {name: number(given[name]) for name in _NUMBERS if name in given}
    options |= {name: word(given[name]) for name in _WORDS if name in given}
    options |= {name: loaded(given[name]) for name in _ARRAYS if name in given}
    options["ignore"] = [
        name.strip().replace("-", "_")
        for names in given.get("ignore", ())
        for name in word(names).split(",")
    ]
    sides = given["actual"], given["expected"]
    options["names"] = (
        tuple(map(word, given["names"])) if "names" in given else _labels(*map(word, sides))
    )
    return compare(*map(loaded, sides), **options)


def _labels(actual: str, expected: str) -> tuple[str, str]:
    """Name the sides as they were typed, less the folder or archive that two paths share."""
    shared = _FOLDER_OR_ARCHIVE.match(os.path.commonprefix([actual, expected]))  # noqa: RUF071
    start = shared.end() if shared and all(map(names_a_file, (actual, expected))) else 0
    return actual[start:], expected[start:]


def _spellings(name: str) -> list[str]:
    return list(dict.fromkeys([f"--{name.replace('_', '-')}", f"--{name}"]))
