"""Observing the calls of the known assertions, in whichever libraries get imported."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from types import CodeType, FrameType, ModuleType
from typing import Any

import numpy as np

from nbdiff.core.errors import describe_error
from nbdiff.frontends.assertions import patching
from nbdiff.frontends.assertions.claims import Variables
from nbdiff.frontends.assertions.statements import is_asserted, is_discarded
from nbdiff.frontends.assertions.table import Assertion

# Takes the assertion, its arguments, the frame that called it, and whether it passed.
Listener = Callable[[Assertion, Variables, FrameType, bool], None]


class Watcher:
    """Tells its listeners of each call of an assertion, until it is closed.

    It leaves out an assertion that another one calls, and a predicate whose result has another use
    than to be asserted.
    """

    def __init__(self, assertions: Iterable[Assertion]) -> None:
        self.listeners: list[Listener] = []
        self.problems: list[str] = []  # the assertions that could not be watched, and why
        self.busy: set[int] = set()  # the threads that are inside an assertion
        self._undo = ExitStack()
        self._homes: dict[str, list[tuple[str, Assertion]]] = {}
        for assertion in assertions:
            for home in assertion.homes:
                module, _, path = home.partition(":")
                self._homes.setdefault(module, []).append((path, assertion))
        for name in self._homes.keys() & sys.modules.keys():
            self._patch(sys.modules[name])
        self._finder = patching.ImportWatcher(set(self._homes), self._patch)
        sys.meta_path.insert(0, self._finder)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Tell nobody of the calls that this thread makes meanwhile."""
        self.busy.add(threading.get_ident())
        try:
            yield
        finally:
            self.busy.discard(threading.get_ident())

    def close(self) -> None:
        with suppress(ValueError):  # a test may have replaced the list
            sys.meta_path.remove(self._finder)
        self._undo.close()

    def _patch(self, module: ModuleType) -> None:
        for path, assertion in self._homes.get(getattr(module, "__name__", ""), ()):
            kind, _, name = path.rpartition(".")
            owner = getattr(module, kind, None) if kind else module
            if owner is None or not hasattr(owner, name):
                continue
            hook = partial(self._enter, assertion, patching.decorator_codes(getattr(owner, name)))
            try:
                if assertion.parameters:
                    parameters = dict(assertion.parameters)
                    patching.patch_compiled(owner, name, hook, parameters, self._undo)
                else:
                    is_predicate = bool(assertion.predicate)
                    patching.patch_source(getattr(owner, name), hook, is_predicate, self._undo)
            except Exception as error:  # the import that led here must not fail
                self.problems.append(f"{assertion.name} was not watched: {describe_error(error)}")

    def _enter(
        self, assertion: Assertion, decorators: tuple[CodeType, ...], given: Variables
    ) -> _Unwatched:
        if threading.get_ident() in self.busy:
            return _UNWATCHED
        caller = sys._getframe(1).f_back  # noqa: SLF001
        while caller is not None and caller.f_code in decorators:
            caller = caller.f_back
        if caller is None or (
            assertion.predicate
            and not assertion.raisers
            and not is_asserted(assertion.predicate, caller)
            and not is_discarded(caller.f_code.co_filename, caller.f_lineno, assertion.predicate)
        ):
            return _UNWATCHED
        return _Watched(self, assertion, given, caller)


class _Unwatched:
    """The context of a call that no listener hears of."""

    __slots__ = ()

    def __enter__(self) -> _Unwatched:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, traceback: object) -> None:
        pass

    def returned(self, result: Any) -> Any:
        return result


_UNWATCHED = _Unwatched()


class _Watched(_Unwatched):
    __slots__ = ("_assertion", "_caller", "_given", "_result", "_watcher")

    def __init__(
        self, watcher: Watcher, assertion: Assertion, given: Variables, caller: FrameType
    ) -> None:
        self._watcher, self._assertion = watcher, assertion
        self._given, self._caller = given, caller
        self._result: Any = True

    def __enter__(self) -> _Watched:
        self._watcher.busy.add(threading.get_ident())
        return self

    def returned(self, result: Any) -> Any:
        self._result = result
        return result

    def __exit__(self, kind: type[BaseException] | None, error: object, traceback: object) -> None:
        try:
            if kind is None or issubclass(kind, AssertionError):
                passed = kind is None and (self._result is True or bool(np.all(self._result)))
                for listener in self._watcher.listeners:
                    listener(self._assertion, self._given, self._caller, passed)
        except Exception:  # as for a result that JAX is tracing; it must not reach the test
            pass
        finally:
            self._watcher.busy.discard(threading.get_ident())
