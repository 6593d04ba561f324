"""Calling a user's function on NumPy, PyTorch or JAX inputs, and asking for its gradient."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from nbdiff.checks.calling import caller, copy_like, framework, leaves_of, map_leaves
from nbdiff.core.arithmetic import Array
from nbdiff.core.errors import InputError
from nbdiff.core.formats import format_of
from nbdiff.core.skipped import Skipped
from nbdiff.sources.containers import is_container
from nbdiff.sources.memory import from_memory
from nbdiff.sources.tensors import is_instance, to_numpy


class Function:
    """A user's function ``f`` and the point ``x`` at which its gradient is checked.

    ``inputs`` holds the float arrays of ``x`` by name, and ``output`` is ``f(x)``, all in NumPy.
    ``parameters`` names what else ``f`` has a gradient for, which is not checked.
    Each call gets copies of the inputs, so ``f`` may write to them.
    """

    def __init__(self, f: Callable[..., Any], x: Any) -> None:
        if not callable(f):
            raise InputError(f"f must be a function of x; got a {type(f).__name__}.")
        self._x, self._call = x, caller(f, x)
        self._originals = leaves_of(x)
        has_tensors = any(map(framework, self._originals.values()))
        self.inputs: dict[str, Array] = {}
        for name, leaf in self._originals.items():
            # Beside tensors, a Python number is a setting, such as an epsilon.
            if hasattr(leaf, "dtype") or (
                isinstance(leaf, float | list | tuple) and not has_tensors
            ):
                values = np.array(from_memory(leaf, name or "x").values)
                if (kind := format_of(values.dtype).kind) == "complex":
                    raise InputError(f"{name or 'x'} is complex. Give its two parts as two inputs.")
                if kind == "float":
                    self.inputs[name] = values
        if not self.inputs:
            raise InputError("x holds no floating-point array, so it has no gradient. Convert it.")
        self._result = self._call(self._arguments({}))
        self.output = _real_array(self._result)
        self.parameters = _parameters(f, self._result)

    def at(self, name: str, values: Array) -> Array:
        """Return the output with one input replaced."""
        return to_numpy(self._call(self._arguments({name: values})), "the result of f")

    def backward(self, given: Any, cotangent: Array) -> dict[str, Any]:
        """Return each input's gradient: as given, from a given function, or from autograd."""
        if given is None:
            return self._autograd(cotangent)
        if callable(given):
            given = given(self._arguments({}), copy_like(self._result, cotangent))
        if "" in self._originals:
            return {"": given}
        if len(self.inputs) == 1 and not is_container(given):
            return dict.fromkeys(self.inputs, given)
        found = leaves_of(tuple(given) if isinstance(given, list) else given)
        if not isinstance(given, Mapping) and len(found) == len(self.inputs):
            return dict(zip(self.inputs, found.values(), strict=True))
        return {
            name: x
            for name, x in found.items()
            if name in self.inputs or name not in self._originals
        }

    def _arguments(self, replaced: Mapping[str, Array]) -> Any:
        values = {**self.inputs, **replaced}
        if "" in values:
            return copy_like(self._x, values[""])
        return self._rebuilt(
            {name: copy_like(self._originals[name], x) for name, x in values.items()}
        )

    def _rebuilt(self, leaves: Mapping[str, Any]) -> Any:
        return map_leaves(lambda name, leaf: leaves.get(name, leaf), self._x)

    def _copies(self) -> dict[str, Any]:
        return {name: copy_like(self._originals[name], x) for name, x in self.inputs.items()}

    def _torch_autograd(self, cotangent: Array) -> dict[str, Any]:
        torch = sys.modules["torch"]
        with torch.inference_mode(False), torch.enable_grad():
            leaves = {name: x.requires_grad_() for name, x in self._copies().items()}
            try:
                output = self._call(self._rebuilt({name: x.clone() for name, x in leaves.items()}))
                if not getattr(output, "requires_grad", False):  # as after a stray detach()
                    return {name: torch.zeros_like(x) for name, x in leaves.items()}
                weights = copy_like(self._result, cotangent)
                found = torch.autograd.grad(
                    output, [*leaves.values()], weights, materialize_grads=True
                )
            except RuntimeError as error:
                raise InputError(
                    f"autograd cannot differentiate f ({error}). Every float array in x is "
                    "checked, so leave constants out of it, as with a lambda."
                ) from error
        return dict(zip(leaves, found, strict=True))

    def _autograd(self, cotangent: Array) -> dict[str, Any]:
        if all(framework(self._originals[name]) == "torch" for name in self.inputs):
            return self._torch_autograd(cotangent)
        if framework(self._result) == "jax":
            pullback = sys.modules["jax"].vjp(
                lambda x: self._call(self._rebuilt(x)), self._copies()
            )[1]
            return dict(pullback(copy_like(self._result, cotangent))[0])
        raise InputError(
            "backward is left out, but x is neither PyTorch's nor JAX's, so there is no autograd. "
            "Give the gradient, or a function of (x, cotangent)."
        )


def _parameters(f: Callable[..., Any], result: Any) -> tuple[Skipped, ...]:
    module: Any = getattr(f, "__self__", f)  # f may be a module's method
    names = []
    if is_instance(module, "torch.nn", "Module"):
        names = [name for name, x in module.named_parameters() if x.requires_grad]
    # The inputs were plain copies, so it is something else that requires a gradient.
    if not names and getattr(result, "requires_grad", False):
        names = ["the tensors that f holds"]
    return tuple(Skipped(name, "parameters: only the gradient of x is checked") for name in names)


def _real_array(result: Any) -> Array:
    if is_container(result):
        raise InputError("f returns several arrays. Return one, or join them into one.")
    values = np.array(from_memory(result, "the result of f").values)
    if format_of(values.dtype).kind != "float":
        raise InputError(f"f returns {values.dtype.name} values. Return real floating-point ones.")
    return values
