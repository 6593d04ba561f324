"""``assert_close``."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Unpack

from nbdiff.comparison import Comparison, compare
from nbdiff.comparison_set import ComparisonSet, Task, collect, plan
from nbdiff.core.errors import InputError
from nbdiff.options import Options
from nbdiff.sources.containers import is_container
from nbdiff.sources.files import only_array
from nbdiff.sources.matching import Rename, opened
from nbdiff.views import text

_WORST_SHOWN = 3
_OF_ONE_PAIR = "order and rename need two collections of arrays. Leave them out."


def assert_close(
    actual: object,
    expected: object,
    *,
    order: Iterable[str] | None = None,
    rename: Rename | None = None,
    **options: Unpack[Options],
) -> None:
    """Fail unless two arrays pass ``compare``, or two collections pass ``compare_all``.

    Raises:
        AssertionError: With the count, the worst elements, the cause and the remedy. Its attribute
            ``comparison`` is the ``Comparison`` or the ``ComparisonSet``.
        InputError: If the arrays or options cannot be used, as when two shapes differ.
    """
    __tracebackhide__ = True
    first, second = opened(actual), opened(expected)
    result: Comparison | ComparisonSet
    if is_container(first) and is_container(second):
        tasks, names = plan(first, second, order, rename, options)
        if all(map(_passes, tasks)):  # a set's own figures would take further scans
            return
        result = collect(tasks, names, is_sequence=True)
    elif order is None and rename is None:
        result = compare(_one(first, actual), _one(second, expected), **options)
    else:
        raise InputError(_OF_ONE_PAIR)
    if not result.passed:
        error = AssertionError(_message(result))
        error.comparison = result  # type: ignore[attr-defined]
        raise error


def _one(found: Any, given: Any) -> Any:
    return given if found is given else only_array(found, given)


def _passes(task: Task) -> bool:
    try:
        return callable(task.read) and task.read().passed
    except InputError:
        return False


def _message(result: Comparison | ComparisonSet) -> str:
    if isinstance(result, Comparison):
        return text.summary(result._scan, _WORST_SHOWN)
    first = next((member for member in result._lineup.by_urgency if not member.passed), None)
    if first is None:
        return str(result)
    return f"{result}\n\n{first.name!r}:\n{text.summary(first.scan(), _WORST_SHOWN)}"
