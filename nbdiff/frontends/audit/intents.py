"""Reading from a test's source whether it means to compare NaN, nothing, 0 or the same memory.

Such a line looks vacuous in its values, yet it tests an edge case, and can fail.
"""

from __future__ import annotations

import ast
import re

from nbdiff.frontends.assertions.statements import called

_WORDS = {
    "nan": re.compile(r"nan(?!o)|missing", re.IGNORECASE),
    "gaps": re.compile(r"nan(?!o)|missing|inf(?![eol])|mask|where ?=", re.IGNORECASE),
    "itself": re.compile(r"\bout ?=[^= ]"),  # the result is to be found in the array given for it
    "empty, if exact": re.compile(r"_empty|empty(?!\(|_like)|(?:0|zero)_size|size_(?:0|zero)"),
}
_MAKERS = "zeros", "ones", "empty"
_CONVERTERS = "array", "asarray", "tensor"


def intents(test_source: str, statement: ast.stmt | None) -> frozenset[str]:
    """Return the kinds of vacuity that are meant. ``test_source`` ends with the statement."""
    found = {kind for kind, words in _WORDS.items() if words.search(test_source)}
    match statement:
        case ast.Expr(ast.Call(args=[first, second, *_])):
            if _is_empty(first) != _is_empty(second):
                found.add("empty")
            if _is_empty_slice(first) != _is_empty_slice(second):
                found.add("empty, if exact")
            if _is_zero(first):  # the sides are in the other order, and the result is to be zero
                found.add("zeros")
    return frozenset(found)


def _is_empty(node: ast.expr) -> bool:
    """Whether this is an array without elements, written out as such."""
    match node:
        case ast.List(elts=rows) | ast.Tuple(elts=rows):
            return all(map(_is_empty, rows))
        case ast.Call(args=[values, *_]) if called(node) in _CONVERTERS:
            return _is_empty(values)
        case ast.Call(args=[shape, *_]) if called(node) in _MAKERS:
            lengths = getattr(shape, "elts", [shape])
            return any(map(_is_zero, lengths))
    return False


def _is_empty_slice(node: ast.expr) -> bool:
    indices = getattr(node.slice, "elts", [node.slice]) if isinstance(node, ast.Subscript) else []
    return any(isinstance(x, ast.Slice) and _is_zero(x.upper) and not x.step for x in indices)


def _is_zero(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Constant) and node.value == 0
