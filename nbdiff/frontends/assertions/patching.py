"""Making a library's function report its calls, with as little else changed as can be.

A wrapper would miss the names that were imported before it, break the identity on which
``__array_function__`` dispatches, and add a frame that warnings are then blamed on. So a Python
function stays the same object, and gets its own source compiled again inside a ``with`` statement.
Only a compiled function is replaced.
"""

from __future__ import annotations
import __future__

import ast
import inspect
import linecache
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

# Takes a call's arguments by name, and returns a context manager to run the call in. A predicate's
# result goes through that object's ``returned``.
Hook = Callable[[dict[str, Any]], Any]


def patch_source(function: Any, hook: Hook, reports_result: bool, undo: ExitStack) -> None:
    """Make a Python function, under any decorators, run inside ``hook(arguments)``."""
    function = inspect.unwrap(function)
    if not isinstance(function, FunctionType):
        raise TypeError("it is no Python function")
    code, hook_name = function.__code__, f"__nbdiff_{id(function):x}__"
    tree, definition = _definition(code)
    given = inspect.getargs(code)
    names = [*given.args, *filter(None, [given.varargs, given.varkw])]
    arguments = ", ".join(f"{name!r}: {name}" for name in names)
    block = ast.parse(f"with {hook_name}({{{arguments}}}) as __nbdiff__: pass").body[0]
    assert isinstance(block, ast.With)
    for node in ast.walk(block):
        ast.copy_location(node, definition.body[0])
    block.body = definition.body
    if reports_result:
        _ReturnReporter().visit(block)
    definition.body = [block]
    flags = code.co_flags & __future__.annotations.compiler_flag
    compiled = compile(ast.fix_missing_locations(tree), code.co_filename, "exec", flags, True)
    patched = _code_named(compiled, code.co_name).replace(co_qualname=code.co_qualname)
    function.__globals__[hook_name] = hook
    function.__code__ = patched
    undo.callback(function.__globals__.pop, hook_name)
    undo.callback(setattr, function, "__code__", code)


def decorator_codes(function: Any) -> tuple[CodeType, ...]:
    """Return the code of each wrapper that a decorator has put around a function."""
    if not hasattr(function, "__wrapped__"):
        return ()
    own = (function.__code__,) if isinstance(function, FunctionType) else ()
    return own + decorator_codes(function.__wrapped__)


def _definition(code: CodeType) -> tuple[ast.Module, ast.FunctionDef]:
    """Parse a function's source, with each node at its own line."""
    lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 :]
    if not lines:
        raise OSError("its source is not installed")
    last = max(line for _, line, _, _ in code.co_positions() if line) - code.co_firstlineno + 1
    while last < len(lines) and lines[last].strip():  # closing brackets have no instructions
        last += 1
    heading = "class Owner:\n" if lines[0][0].isspace() else "\n"  # a method may call super()
    tree = ast.parse("\n" * (code.co_firstlineno - 2) + heading + "".join(lines[:last]))
    return tree, next(node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))


def _code_named(code: CodeType, name: str) -> CodeType:
    inner = {x.co_name: x for x in code.co_consts if isinstance(x, CodeType)}
    return inner.get(name) or _code_named(inner["Owner"], name)


class _ReturnReporter(ast.NodeTransformer):
    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        return node  # an inner function's results are its own

    def visit_Return(self, node: ast.Return) -> ast.AST:
        method = ast.Attribute(ast.Name("__nbdiff__", ast.Load()), "returned", ast.Load())
        node.value = ast.Call(method, [node.value or ast.Constant(None)], [])
        return node


class StandIn:
    """Takes the place of a compiled function. It equals that function, for tables of overrides."""

    def __init__(self, function: Any, hook: Hook, parameters: Mapping[str, Any]) -> None:
        self.__wrapped__, self._hook, self._parameters = function, hook, parameters
        self.__doc__, self.__module__ = function.__doc__, getattr(function, "__module__", "")

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        if _is_compiling():
            return self.__wrapped__(*args, **kwargs)
        given = {**self._parameters, **dict(zip(self._parameters, args, strict=False)), **kwargs}
        with self._hook(given) as watch:
            return watch.returned(self.__wrapped__(*args, **kwargs))

    def __get__(self, instance: object, _owner: type | None = None) -> Any:
        is_bound = instance is not None and inspect.ismethoddescriptor(self.__wrapped__)
        return MethodType(self, instance) if is_bound else self

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.__wrapped__

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.__wrapped__.__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)


def _is_compiling() -> bool:
    """Whether ``torch.compile`` is tracing this call. It cannot trace a hook."""
    is_compiling = getattr(sys.modules.get("torch.compiler"), "is_dynamo_compiling", None)
    return is_compiling is not None and bool(is_compiling())


def patch_compiled(
    owner: Any, name: str, hook: Hook, parameters: Mapping[str, Any], undo: ExitStack
) -> None:
    """Replace a compiled function of a module or a class."""
    function = getattr(owner, name)
    stand_in = StandIn(function, hook, parameters)
    setattr(owner, name, stand_in)
    undo.callback(setattr, owner, name, function)
    if owner is sys.modules.get("torch"):  # TorchScript knows its operators by their identity
        sys.modules["torch.jit._builtins"]._register_builtin(stand_in, f"aten::{name}")  # noqa: SLF001


class ImportWatcher(MetaPathFinder):
    """Calls a function with each of some modules as soon as something else has imported it."""

    def __init__(self, names: set[str], on_import: Callable[[ModuleType], None]) -> None:
        self._names, self._on_import = names, on_import

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self._names:
            return None
        for finder in sys.meta_path:
            if not isinstance(finder, ImportWatcher) and (
                spec := finder.find_spec(name, path, target)
            ):
                if spec.loader is not None:
                    spec.loader = _ReportingLoader(spec.loader, self._on_import)
                return spec
        return None


class _ReportingLoader(Loader):
    def __init__(self, loader: Loader, on_import: Callable[[ModuleType], None]) -> None:
        self._loader, self._on_import = loader, on_import

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._on_import(module)
