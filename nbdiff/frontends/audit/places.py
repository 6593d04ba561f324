"""Finding the line of a test that an assertion belongs to."""

from __future__ import annotations

import linecache
import textwrap
from collections.abc import Callable
from functools import cache
from types import FrameType

from nbdiff.core.escaping import clipped
from nbdiff.frontends.assertions.failures import Place
from nbdiff.frontends.assertions.statements import first_line, statement_at
from nbdiff.frontends.audit.intents import intents
from nbdiff.frontends.audit.lines import Line

_LONGEST_SOURCE = 400


class Places:
    def __init__(self, is_test_file: Callable[[str], bool]) -> None:
        self._is_test_file = cache(is_test_file)

    def test_frame(self, caller: FrameType) -> FrameType:
        """Return the innermost frame in a test file, passing over the suite's own assertions."""
        frame: FrameType | None = caller
        fallback = None
        while frame is not None:
            code = frame.f_code
            if self._is_test_file(code.co_filename):
                is_assertion = code.co_name.startswith(("assert", "_assert"))
                if not (is_assertion or "__tracebackhide__" in code.co_varnames):
                    return frame
                fallback = fallback or frame
            frame = frame.f_back
        return fallback or caller


def place_of(frame: FrameType) -> Place:
    file = frame.f_code.co_filename
    return file, first_line(file, frame.f_lineno)


def new_line(frame: FrameType, caller: FrameType) -> Line:
    """Describe the statement that a test's frame is in. ``caller`` called the assertion."""
    file, line = place_of(frame)
    statement, lines = statement_at(file, line), linecache.getlines(file)
    last = (statement and statement.end_lineno) or line
    source = textwrap.dedent("".join(lines[line - 1 : last])).strip()
    return Line(
        file,
        line,
        clipped(source, _LONGEST_SOURCE),
        via="" if frame is caller else "{}:{}".format(*place_of(caller)),
        intents=intents("".join(lines[frame.f_code.co_firstlineno - 1 : last]), statement),
    )
