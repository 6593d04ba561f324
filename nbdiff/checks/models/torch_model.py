"""Running a PyTorch module: plainly, with its values recorded, or with each layer isolated."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

from nbdiff.analysis.outputs import output_name
from nbdiff.checks import seeding
from nbdiff.checks.models.nudging import nudged
from nbdiff.checks.models.runs import Given, Rounding, Run, Value
from nbdiff.checks.models.store import Store
from nbdiff.checks.models.torch_hooks import Hooks, Seen, Sighting
from nbdiff.checks.models.torch_state import borrowed, computing, dtype_of, modules_of
from nbdiff.checks.models.torch_tensors import leaves, like, mapped, torch
from nbdiff.core.arithmetic import Array
from nbdiff.core.errors import InputError, describe_error
from nbdiff.core.formats import FORMATS, NumberFormat
from nbdiff.sources.tensors import to_numpy

_OTHER_SEED = 0x5EED


class TorchModel:
    """A module with its inputs; see ``Model``. Every run starts from the same random state."""

    def __init__(self, model: Any, x: object, side: str, store: Store) -> None:
        self._model, self.side, self._store = model, side, store
        self.modules = modules_of(model)
        self._x = mapped(x, lambda tensor: tensor.detach().clone())
        weights = [*model.parameters(), *model.buffers()]
        if any(torch.nn.parameter.is_lazy(x) or x.is_meta for x in weights):
            raise InputError(f"{side} has weights without values. Load them, or run it once first.")
        self._device = weights[0].device if weights else torch.device("cpu")
        sizes: Counter[Any] = Counter()
        for weight in list(model.parameters()) or weights:
            if weight.is_floating_point() and weight.element_size() > 1:
                sizes[weight.dtype] += weight.numel()
        self._dtype = max(sizes, key=sizes.__getitem__, default=None)
        self._has_drawn = False
        self._called: set[str] = set()
        self.is_quantized = any(".quantized." in type(x).__module__ for x in model.modules())
        self.remarks = []
        if any(map(_is_compiled, model.modules())):
            self.remarks.append(
                f"{side} is compiled: its layers ran eagerly, and its outputs come from the "
                "compiled code"
            )

    @contextmanager
    def running(
        self,
        hooks: Hooks | None,
        rounding: Rounding | None = None,
        *,
        with_gradients: bool = False,
        reseeded: bool = False,
    ) -> Iterator[tuple[Any, Callable[[], Any]]]:
        """Yield a copy of the inputs, and a function that calls the model on it."""
        is_eager = bool(hooks or rounding)
        with (
            seeding.restored(),
            borrowed(self._model, rounding, with_gradients=with_gradients),
            computing(rounding, self._device, is_eager=is_eager),
        ):
            if reseeded:
                seeding.seed_all(_OTHER_SEED)
            x = mapped(self._x, partial(self._as_input, rounding, with_gradients))
            before = seeding.fingerprint(with_torch=True)
            try:
                if hooks:
                    hooks.attach()
                yield x, partial(self._call, x)
            finally:
                if hooks:
                    hooks.restore()
            self._has_drawn = before != seeding.fingerprint(with_torch=True)

    def keep(self, tensor: Any) -> Array:
        return self._store.keep(to_numpy(tensor, f"a value of {self.side}"))

    def outputs(self, rounding: Rounding | None = None) -> Run:
        def nudge(sighting: Sighting) -> None:
            if seen.name_of(sighting.tensor) is None and sighting.tensor.is_floating_point():
                hooks.replace(sighting.tensor, nudged(to_numpy(sighting.tensor, sighting.name)))
                seen.add(sighting.tensor, sighting.name)

        hooks, seen = Hooks(self.modules, nudge), Seen()
        with self.running(hooks if rounding and not rounding.format else None, rounding) as (
            _,
            call,
        ):
            return self._as_outputs(call())

    def trace(self, *, reseeded: bool = False) -> Run:
        run, seen = Run(), Seen()

        def see(sighting: Sighting) -> None:
            name, tensor, module, is_input, _ = sighting
            self._called.add(module)
            if (first := seen.name_of(tensor)) is not None:
                if first and not is_input:
                    run.values[first].aliases.append(name)
            elif not (is_input and isinstance(tensor, torch.nn.Parameter)):
                kind = "" if is_input else type(self.modules[module]).__name__
                mode = None if is_input else self.modules[module].training
                run.values[name] = Value(self.keep(tensor), module, kind, is_input, [], mode)
                seen.add(tensor, name)

        with self.running(Hooks(self.modules, see), reseeded=reseeded) as (x, call):
            for _, tensor in leaves(x):
                seen.add(tensor, "")
            call()
        return run

    def isolated(
        self, wanted: Collection[str], given: Given, rounding: Rounding | None = None
    ) -> Run:
        run = Run()

        def see(sighting: Sighting) -> None:
            if sighting.name in wanted:
                run.values[sighting.name] = Value(self.keep(sighting.tensor), sighting.module)
            replace(hooks, sighting, given, rounding)

        hooks = Hooks(self.modules, see)
        with self.running(hooks, rounding) as (_, call):
            call()
        return run

    def with_errors(self, names: Collection[str]) -> Callable[[Mapping[str, Array]], Run]:
        def run(errors: Mapping[str, Array]) -> Run:
            def see(sighting: Sighting) -> None:
                if (error := errors.get(sighting.name)) is not None:
                    own = to_numpy(sighting.tensor, sighting.name)
                    hooks.replace(sighting.tensor, own.astype(error.dtype) + error)

            hooks = Hooks(self.modules, see)
            with self.running(hooks) as (_, call):
                return self._as_outputs(call(), in_caches=False)

        return run

    def weights(self, value: Value, paired: Collection[str] = ()) -> dict[str, Array]:
        """A child that is never called counts too, as ``MultiheadAttention.out_proj`` does."""
        module = self.modules[value.module]
        own = _own_weights(module)
        for name, child in module.named_children():
            if f"{value.module}.{name}".lstrip(".") not in self._called:
                own[name] = _own_weights(child)
        return {key: to_numpy(tensor, key) for key, tensor in leaves(own)}

    def weight_formats(self) -> dict[str, tuple[NumberFormat, int]]:
        return {
            f"{name}.{key}".lstrip("."): (FORMATS[str(x.dtype).removeprefix("torch.")], x.numel())
            for name, module in self.modules.items()
            for key, x in (
                *module.named_parameters(recurse=False),
                *module.named_buffers(recurse=False),
            )
            if x.is_floating_point() and x.element_size() > 1
        }

    def first_non_finite(self, name: str, given: Given) -> str:
        from nbdiff.checks.models.torch_operators import OperatorWatch

        watch, found = OperatorWatch(), []

        def see(sighting: Sighting) -> None:
            if sighting.name == name:
                found.append(watch.first)
            with watch.paused() if sighting.name in given else nullcontext():
                replace(hooks, sighting, given, None)
            if sighting.name in given:
                watch.first = ""

        hooks = Hooks(self.modules, see)
        with self.running(hooks) as (_, call), watch:
            call()
        return found[0] if found else ""

    def may_be_random(self) -> bool:
        return self._has_drawn

    def _as_input(self, rounding: Rounding | None, with_gradients: bool, tensor: Any) -> Any:
        dtype = self._dtype
        if rounding and rounding.format and not rounding.is_autocast:
            dtype = dtype_of(rounding.format)
        if not tensor.is_floating_point():
            return tensor.to(self._device, copy=True)
        tensor = tensor.to(self._device, dtype or tensor.dtype, copy=True)
        if rounding and not rounding.format:
            tensor = like(tensor, nudged(to_numpy(tensor, "x")))
        # The clone is no leaf, so the model may write to it.
        return tensor.requires_grad_().clone() if with_gradients else tensor

    def _call(self, x: Any) -> Any:
        try:
            if isinstance(x, Mapping):
                return self._model(**x)
            return self._model(*x) if isinstance(x, tuple) else self._model(x)
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"{self.side} raised {describe_error(error)}. It is called as model(x), as "
                "model(*x) for a tuple, and as model(**x) for a mapping."
            ) from error

    def _as_outputs(self, result: Any, *, in_caches: bool = True) -> Run:
        found = list(leaves(result, in_caches=in_caches))
        if not found:
            raise InputError(
                f"{self.side} returned a {type(result).__name__} with no tensor in it. Return "
                "tensors, or tuples, mappings or dataclasses of them."
            )
        return Run(
            {
                output_name(at, key): Value(self.keep(tensor), aliases=[key] if key else [])
                for at, (key, tensor) in enumerate(found)
            }
        )


def replace(hooks: Hooks, sighting: Sighting, given: Given, rounding: Rounding | None) -> None:
    """Put the given value in a tensor's place, if there is one and the shape is as it was."""
    if sighting.name in given and (array := given[sighting.name]()).shape == sighting.tensor.shape:
        hooks.replace(sighting.tensor, nudged(array) if rounding and not rounding.format else array)


def _own_weights(module: Any) -> dict[str, Any]:
    own = dict(module.named_parameters(recurse=False)) | dict(module.named_buffers(recurse=False))
    own.pop("num_batches_tracked", None)
    if not own and callable(getattr(module, "weight", None)):  # a quantized module packs them
        return {key: getattr(module, key)() for key in ("weight", "bias") if hasattr(module, key)}
    return own


def _is_compiled(module: Any) -> bool:
    return "_orig_mod" in vars(module).get("_modules", ()) or bool(
        getattr(module, "_compiled_call_impl", None)
    )
