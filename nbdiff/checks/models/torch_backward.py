"""One backward pass of a PyTorch module, with its gradients recorded and replaced."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from nbdiff.analysis.outputs import output_name
from nbdiff.checks.models.nudging import nudged
from nbdiff.checks.models.runs import Given, Rounding, Run, Value
from nbdiff.checks.models.torch_hooks import ROOT, Hooks, Sighting
from nbdiff.checks.models.torch_model import TorchModel, replace
from nbdiff.checks.models.torch_tensors import leaves, like, torch
from nbdiff.core.arithmetic import Array
from nbdiff.core.errors import InputError, describe_error

_Edge = tuple[Any, int]  # a node of autograd's graph, and the number of one of its results


@dataclass
class Gradients:
    """The gradients of one run. Those of values and inputs are in the order of the forward pass."""

    run: Run = field(default_factory=Run)  # by the name of the value, the input or the weight
    inputs: list[str] = field(default_factory=list)
    weights: dict[str, dict[str, str]] = field(default_factory=dict)  # by module and short name
    # For each value, the calls whose own code reads it, and those whose first argument it is.
    readers: dict[str, list[str]] = field(default_factory=dict)
    takers: dict[str, list[str]] = field(default_factory=dict)
    shares: dict[str, dict[str, Array]] = field(default_factory=dict)  # by value and reader


def backward(
    model: TorchModel,
    wanted: Collection[str],
    cotangents: Mapping[str, Array],
    *,
    values: Given | None = None,
    gradients: Given | None = None,
    rounding: Rounding | None = None,
    shares_of: Collection[str] = (),
) -> Gradients:
    """Keep the gradients of the wanted values, the inputs and the weights.

    The forward pass goes on with ``values`` in the place of its own, and the backward pass with
    ``gradients``. For the values in ``shares_of``, each reader's term of the sum is kept too.
    """
    run = _Pass(model, wanted, values or {}, gradients or {}, rounding)
    with model.running(run.hooks, rounding, with_gradients=True) as (x, call):
        try:
            run.watch_inputs(x)
            result = call()
            run.hooks.is_active = False
            run.find_readers(shares_of)
            run.differentiate(result, cotangents)
            return run.found
        finally:
            vars(run).clear()  # the graph's hooks refer to it, in a cycle that is never collected


class _Hooks(Hooks):
    def left(self, result: Any) -> Any:
        """If a view is written to, as by an in-place ReLU, autograd drops its hooks."""
        is_view = isinstance(result, torch.Tensor) and result.requires_grad and result._is_view()  # noqa: SLF001 - no public name
        return result.clone() if is_view else result


class _Pass:
    def __init__(
        self,
        model: TorchModel,
        wanted: Collection[str],
        values: Given,
        gradients: Given,
        rounding: Rounding | None,
    ) -> None:
        self._model, self._wanted, self._rounding = model, wanted, rounding
        self._values, self._gradients = values, gradients
        self.hooks, self.found = _Hooks(model.modules, self._see), Gradients()
        self._edges: dict[str, _Edge] = {}
        self._roots: list[tuple[Any, Any]] = []
        self._owners: dict[Any, str] = {}  # the call whose own code made each node
        self._takers: dict[_Edge, list[str]] = defaultdict(list)
        self._kept: dict[str, Value] = {}
        self._sources: list[Any] = []  # the leaves from which the inputs were copied

    def watch_inputs(self, x: Any) -> None:
        for key, tensor in leaves(x):
            if tensor.grad_fn:
                self.found.inputs.append(name := f"x[{key}]" if key else "x")
                self._sources.append(tensor.grad_fn.next_functions[0][0].variable)
                self._owners[tensor.grad_fn] = ROOT
                self._watch(name, tensor, "")

    def _see(self, sighting: Sighting) -> None:
        tensor = sighting.tensor
        replace(self.hooks, sighting, self._values, self._rounding)
        if tensor.grad_fn is None:
            return
        pending = [tensor.grad_fn]
        while pending:
            if (node := pending.pop()) is not None and node not in self._owners:
                self._owners[node] = self.hooks.call
                pending += [earlier for earlier, _ in node.next_functions]
        if sighting.taker:
            self._takers[tensor.grad_fn, tensor.output_nr].append(sighting.taker)
        if sighting.name in self._wanted:
            self._watch(sighting.name, tensor, sighting.module)

    def _watch(self, name: str, tensor: Any, module: str) -> None:
        self._edges[name] = tensor.grad_fn, tensor.output_nr
        # Zeros are sent into each value, so that one whose gradient was cut off is seen too.
        zeros = tensor.new_zeros(()).expand(tensor.shape)
        self._roots.append((torch.autograd.graph.get_gradient_edge(tensor), zeros))
        tensor.register_hook(partial(self._on_gradient, name, module))

    def _on_gradient(self, name: str, module: str, gradient: Any) -> Any:
        self._kept[name] = Value(self._model.keep(gradient), module)
        if name not in self._gradients:
            return None
        array = self._gradients[name]()
        is_nudged = self._rounding and not self._rounding.format
        return like(gradient, nudged(array) if is_nudged else array)

    def find_readers(self, shares_of: Collection[str]) -> None:
        names = {edge: name for name, edge in self._edges.items()}
        readers: dict[str, dict[str, None]] = {name: {} for name in self._edges}
        for node, owner in self._owners.items():
            for at, edge in enumerate(node.next_functions):
                if (name := names.get(edge)) is not None:
                    readers[name][owner] = None
                    if name in shares_of:
                        node.register_hook(partial(self._on_share, name, owner, at))
        self.found.readers = {name: list(calls) for name, calls in readers.items()}
        self.found.takers = {name: self._takers[edge] for name, edge in self._edges.items()}

    def _on_share(self, name: str, owner: str, at: int, results: Any, _arguments: Any) -> None:
        if results[at] is not None:
            shares = self.found.shares.setdefault(name, {})
            share = self._model.keep(results[at])
            shares[owner] = shares[owner] + share if owner in shares else share

    def differentiate(self, result: Any, cotangents: Mapping[str, Array]) -> None:
        outputs = {output_name(at, key): x for at, (key, x) in enumerate(leaves(result))}
        roots = [
            (tensor, like(tensor, cotangents[name]))
            for name, tensor in outputs.items()
            if name in cotangents and tensor.requires_grad
        ]
        if not roots:
            raise InputError(
                f"no output of {self._model.side} has a gradient. Leave out backward=True, or "
                "remove the no_grad or detach from its forward."
            )
        weights = [
            (name, key, weight)
            for name, module in self._model.modules.items()
            for key, weight in module.named_parameters(recurse=False)
            if weight.requires_grad
        ]
        starts, sent = zip(*roots, *self._roots, strict=True)
        ends = [weight for _, _, weight in weights] + self._sources
        try:
            found = torch.autograd.grad(starts, ends, sent, allow_unused=True)
        except Exception as error:
            raise InputError(
                f"the backward pass of {self._model.side} raised {describe_error(error)}."
            ) from error
        values = self.found.run.values
        values |= {name: self._kept[name] for name in self._edges if name in self._kept}
        for (module, key, weight), gradient in zip(weights, found, strict=False):
            name = f"{module}.{key}".lstrip(".")
            gradient = torch.zeros_like(weight) if gradient is None else gradient
            values[name] = Value(self._model.keep(gradient), module)
            self.found.weights.setdefault(module, {})[key] = name
