"""``python -m nbdiff``."""

from __future__ import annotations

import contextlib
import json
import sys
from collections.abc import Sequence

from nbdiff.core.errors import InputError
from nbdiff.frontends.arguments import Parser, run


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(
        "python -m nbdiff",
        "a .npy file, or FILE.npz:KEY",
        "python -m nbdiff --help",
        description="Compare two arrays. Exits with 0 on a pass, 1 on a fail and 2 on bad input.",
    )
    parser.add_argument("--json", action="store_true", help="print JSON instead of the summary")
    try:
        arguments = parser.parse_args(argv)
        result = run(arguments, _number, _number_or_path)
        _print(json.dumps(result.to_dict(), indent=2) if arguments.json else str(result))
        if arguments.html is not None:
            print(f"wrote {result.to_html(arguments.html)}", file=sys.stderr)
    except InputError as error:
        print(f"nbdiff: {error}", file=sys.stderr)
        return 2
    return 0 if result.passed else 1


def _print(words: str) -> None:
    """Print, even a name that the terminal's encoding lacks: a crash would read as a fail."""
    encoding = sys.stdout.encoding or "utf-8"
    print(words.encode(encoding, "backslashreplace").decode(encoding))


def _number_or_path(source: str) -> object:
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(source)
    return source


def _number(source: str, name: str) -> object:
    # What is not a number is refused by compare, with the option's name.
    return None if (name, source) == ("ulp", "off") else _number_or_path(source)
