"""Reading a test's source, to tell ``assert np.allclose(a, b)`` from other uses of a predicate."""

from __future__ import annotations

import ast
import linecache
import warnings
from collections.abc import Iterator
from functools import cache, lru_cache
from types import FrameType

_ASSERTING_CALLS = ("assert_", "assertTrue")
_CONJUNCTIONS = ("all", "bool", "item")  # true only if all of their argument is


def statement_at(file: str, line: int) -> ast.stmt | None:
    """Return the simple statement that covers a line, or None if there is none or no source."""
    return _statements(file).get(line)


def expects_failure(frame: FrameType | None) -> bool:
    """Whether this frame or a caller is inside ``with pytest.raises(...)``, or the like."""
    while frame is not None:
        lines = linecache.getlines(frame.f_code.co_filename)
        if "raises" in "".join(lines[frame.f_code.co_firstlineno - 1 : frame.f_lineno]).lower():
            for node in ast.walk(_parsed(frame.f_code.co_filename)):
                if (
                    isinstance(node, ast.With)
                    and node.lineno <= frame.f_lineno <= (node.end_lineno or 0)
                    and any("raises" in called(x.context_expr).lower() for x in node.items)
                ):
                    return True
        frame = frame.f_back
    return False


@cache
def first_line(file: str, line: int) -> int:
    """Return the line on which the statement starts that covers this one."""
    statement = statement_at(file, line)
    return statement.lineno if statement else line


def is_asserted(word: str, frame: FrameType | None) -> bool:
    """Whether the test fails if the predicate that ``frame`` has called by this word is false.

    It is so in an assert statement, and in a return statement whose own caller asserts it.
    """
    while frame is not None:
        use = _use(frame.f_code.co_filename, frame.f_lineno, word)
        if use != "returned":
            return use == "asserted"
        if not frame.f_code.co_name.startswith("<"):  # a comprehension is part of its statement
            word = frame.f_code.co_name
        frame = frame.f_back
    return False


@cache
def is_discarded(file: str, line: int, word: str) -> bool:
    """Whether a statement only calls the predicate of this word, as when its assert is missing."""
    statement = statement_at(file, line)
    # A doctest has a file name in angle brackets, and checks what an expression prints.
    if not isinstance(statement, ast.Expr) or file.startswith("<"):
        return False
    test = statement.value
    if isinstance(test, ast.Tuple) and test.elts:  # the message of the missing assert follows
        test = test.elts[0]
    part, *others = _conjuncts(test)
    return not others and (is_equality(part) if word == "==" else called(part) == word)


def required(statement: ast.stmt | None) -> list[ast.expr]:
    """Return the expressions that must all be true for a statement to pass, or to return true."""
    match statement:
        case ast.Assert(test=test) | ast.Return(value=ast.expr() as test):
            return list(_conjuncts(test))
        case ast.Expr(ast.Call(args=[test, *_]) as call) if called(call) in _ASSERTING_CALLS:
            return list(_conjuncts(test))
    return []


def called(node: ast.AST) -> str:
    """Return the last name of the function that a node calls, or "" if it is no such call."""
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return ""


def is_equality(node: ast.AST) -> bool:
    return isinstance(node, ast.Compare) and all(isinstance(x, ast.Eq) for x in node.ops)


@cache
def _use(file: str, line: int, word: str) -> str:
    statement = statement_at(file, line)
    if statement is None or not (parts := required(statement)):
        return ""
    if word == "==":
        is_mixed = any(isinstance(part, ast.BoolOp | ast.UnaryOp) for part in parts)
        is_required = any(map(is_equality, parts)) and not is_mixed
    elif calls := [node for node in ast.walk(statement) if called(node) == word]:
        is_required = all(call in parts for call in calls)
    else:  # it was imported under another name
        is_required = all(map(called, parts))
    if not is_required:
        return ""
    return "returned" if isinstance(statement, ast.Return) else "asserted"


def _conjuncts(test: ast.expr) -> Iterator[ast.expr]:
    match test:
        case ast.BoolOp(op=ast.And(), values=values):
            for value in values:
                yield from _conjuncts(value)
        case (
            ast.GeneratorExp(elt=inner)
            | ast.ListComp(elt=inner)
            | ast.Compare(left=inner, ops=[ast.Is() | ast.Eq()], comparators=[ast.Constant(True)])
        ):
            yield from _conjuncts(inner)
        case ast.Call(args=[inner]) | ast.Call(func=ast.Attribute(value=inner), args=[]) if (
            called(test) in _CONJUNCTIONS
        ):
            yield from _conjuncts(inner)
        case _:
            yield test


def _parsed(file: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):  # of bad escapes, which import has given
            return ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError):
        return ast.Module([], [])


@lru_cache(maxsize=8)
def _statements(file: str) -> dict[int, ast.stmt]:
    pending: list[ast.AST] = [_parsed(file)]
    found: dict[int, ast.stmt] = {}
    while pending:
        node = pending.pop()
        parts = ("body", "orelse", "handlers", "finalbody", "cases")
        if inner := [child for part in parts for child in getattr(node, part, ())]:
            pending += inner
        elif isinstance(node, ast.stmt):
            for line in range(node.lineno, (node.end_lineno or 0) + 1):
                if not required(found.get(line)):  # of those with a ; between, one that asserts
                    found[line] = node
    return found
