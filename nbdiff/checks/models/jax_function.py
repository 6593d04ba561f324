"""Recording a JAX function: the result of each primitive that depends on the arguments."""

from __future__ import annotations

import importlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from nbdiff.analysis.outputs import output_name
from nbdiff.checks.models.runs import cotangent_for
from nbdiff.core.arithmetic import Array
from nbdiff.core.errors import InputError, describe_error
from nbdiff.sources.tensors import is_instance, to_numpy

# This module is imported only if JAX is loaded already.
jax: Any = importlib.import_module("jax")
_core: Any = importlib.import_module("jax.extend.core")


def values_of(
    function: Callable[..., Any], x: object, backward: bool
) -> Iterator[tuple[str, Array]]:
    """Yield the intermediate values, the outputs and, if asked, the gradients of the arguments."""
    with_paths, tree = jax.tree_util.tree_flatten_with_path(
        dict(x) if isinstance(x, Mapping) else x
    )
    given = [to_numpy(v, "x") if is_instance(v, "torch", "Tensor") else v for _, v in with_paths]
    places = [at for at, v in enumerate(given) if isinstance(v, np.ndarray | jax.Array)]
    arrays = [jax.numpy.asarray(given[at]) for at in places]

    def call(*traced: Any) -> Any:
        changed = dict(zip(places, traced, strict=True))
        whole = tree.unflatten(changed.get(at, v) for at, v in enumerate(given))
        if isinstance(x, Mapping):
            return function(**whole)
        return function(*whole) if isinstance(x, tuple) else function(whole)

    try:
        with jax.disable_jit():  # which opens up the calls of jit, and unrolls those of scan
            traced = jax.make_jaxpr(call)(*arrays)
        names = dict(_named_results(traced.jaxpr))
        inner = _core.ClosedJaxpr(traced.jaxpr.replace(outvars=list(names.values())), traced.consts)
        values = dict(zip(names, _core.jaxpr_as_fun(inner)(*arrays), strict=True))
        outputs = jax.tree_util.tree_flatten_with_path(call(*arrays))[0]
        values |= {output_name(at, _key(path)): y for at, (path, y) in enumerate(outputs)}
        if backward:
            for at, gradient in _gradients(call, arrays).items():
                key = _key(with_paths[places[at]][0])
                values[f"x[{key}] (gradient)" if key else "x (gradient)"] = gradient
    except Exception as error:
        raise InputError(
            f"tracing the function with JAX raised {describe_error(error)}. It must work under "
            "jax.jit, called as f(x), as f(*x) for a tuple, and as f(**x) for a mapping."
        ) from error
    return ((name, np.asarray(value)) for name, value in values.items())


def _named_results(jaxpr: Any) -> Iterator[tuple[str, Any]]:
    """Name each by its ``jax.named_scope`` and its primitive, as in ``block.mlp.dot_general#2``."""
    varying, counts = set(jaxpr.invars), Counter[str]()
    for equation in jaxpr.eqns:
        if any(isinstance(x, _core.Var) and x in varying for x in equation.invars):
            varying.update(equation.outvars)
            scope = str(equation.source_info.name_stack).replace("/", ".")
            name = f"{scope}.{equation.primitive.name}".lstrip(".")
            for result in equation.outvars:
                if type(result).__name__ != "DropVar" and _is_float(result.aval):
                    counts[name] += 1
                    yield name + (f"#{counts[name]}" if counts[name] > 1 else ""), result


def _gradients(call: Callable[..., Any], arrays: list[Any]) -> dict[int, Any]:
    def total(*arguments: Any) -> Any:
        outputs = filter(_is_float, jax.tree_util.tree_leaves(call(*arguments)))
        return sum((y * cotangent_for(y.shape)).sum() for y in outputs)

    floats = [at for at, array in enumerate(arrays) if _is_float(array)]
    return dict(zip(floats, jax.grad(total, floats)(*arrays), strict=True)) if floats else {}


def _is_float(value: Any) -> bool:
    return hasattr(value, "dtype") and bool(jax.numpy.issubdtype(value.dtype, jax.numpy.floating))


def _key(path: Any) -> str:
    return str(jax.tree_util.keystr(path, simple=True, separator="."))
