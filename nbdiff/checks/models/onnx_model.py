"""Running an ONNX model in ONNX Runtime: plainly, with its values recorded, or node by node."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from nbdiff.analysis.outputs import output_name
from nbdiff.checks.models.nudging import nudged
from nbdiff.checks.models.onnx_editing import ERROR, OWN, Edited
from nbdiff.checks.models.onnx_graph import RANDOM, Graph, has_subgraph, onnx, source_of
from nbdiff.checks.models.runs import Given, Rounding, Run, Value
from nbdiff.checks.models.store import Store
from nbdiff.core.arithmetic import Array
from nbdiff.core.errors import InputError, describe_error, listing
from nbdiff.core.formats import NumberFormat, format_of
from nbdiff.sources.libraries import library
from nbdiff.sources.tensors import to_numpy
from nbdiff.views.sets.words import some

_runtime: Any = library("onnxruntime", "an ONNX model")
_QUANTIZED = ("QuantizeLinear", "DequantizeLinear", "MatMulNBits")


class OnnxModel:
    """A graph with its inputs; see ``Model``. Only a plain run is optimized by ONNX Runtime."""

    def __init__(self, model: Any, x: object, side: str, store: Store) -> None:
        self._graph, self._side, self._store = Graph(model, side), side, store
        self.remarks: list[str] = []
        self._feeds = self._as_feeds(x)
        self._dtypes: dict[str, np.dtype[Any]] = {}  # of the float tensors, once traced
        nodes = self._graph.model.graph.node
        self.is_quantized = any(x.op_type.endswith(_QUANTIZED) for x in nodes)
        if closed := [x.name or x.op_type for x in nodes if has_subgraph(x)]:
            self.remarks.append(f"in {side}, the nodes inside {some(closed)} were not compared")
        if integer := [x.name or x.op_type for x in nodes if x.op_type.startswith("QLinear")]:
            self.remarks.append(
                f"in {side}, the integers between {some(integer)} were not compared. To see "
                "each node, quantize in the QDQ format"
            )

    def outputs(self, rounding: Rounding | None = None) -> Run:
        if rounding is None:
            session = self._session(self._graph.model, is_optimized=True)
            return self._as_outputs(self._run(session, self._final, self._feeds))
        edited = self._edited(rounding)
        return self._as_outputs(
            self._run(self._session(edited.model), self._final, self._fed(rounding))
        )

    def trace(self, *, reseeded: bool = False) -> Run:
        outputs = self._graph.outputs
        edited = Edited(self._graph)
        tensors = edited.expose([x.tensor for x in outputs.values()])
        arrays = self._run(self._session(edited.model), tensors, self._feeds)
        run, last = Run(), {}
        for name, output in outputs.items():
            if _is_float(array := arrays.pop(output.tensor)) and array.size:
                self._dtypes[output.tensor] = array.dtype
                kind, kept = output.node.op_type, self._store.keep(array)
                run.values[name] = Value(kept, output.module, kind, aliases=[output.tensor])
                last[output.module] = name
        for module, name in last.items():
            if module and module not in run.values:
                run.values[name].aliases.append(module)
        return run

    def isolated(
        self, wanted: Collection[str], given: Given, rounding: Rounding | None = None
    ) -> Run:
        outputs = self._graph.outputs
        edited, feeds = self._cut(given, rounding)
        tensors = {x: outputs[x].tensor + (OWN if x in given else "") for x in wanted}
        if not tensors:
            return Run()
        exposed = edited.expose(tensors.values())
        arrays = self._run(self._session(edited.model), exposed, feeds)
        return Run(
            {
                name: Value(self._store.keep(arrays.pop(tensor)), outputs[name].module)
                for name, tensor in tensors.items()
            }
        )

    def with_errors(self, names: Collection[str]) -> Callable[[Mapping[str, Array]], Run]:
        tensors = {name: self._graph.outputs[name].tensor for name in names}
        edited = Edited(self._graph)
        edited.add_errors({x: self._dtypes[x] for x in tensors.values()})
        session = self._session(edited.model)

        def run(errors: Mapping[str, Array]) -> Run:
            feeds = {
                tensor + ERROR: np.asarray(errors.get(name, 0), self._dtypes[tensor])
                for name, tensor in tensors.items()
            }
            return self._as_outputs(self._run(session, self._final, self._feeds | feeds))

        return run

    def weights(self, value: Value, paired: Collection[str] = ()) -> dict[str, Array]:
        return self._graph.weights(
            value.aliases[0], {self._graph.outputs[x].tensor for x in paired}
        )

    def weight_formats(self) -> dict[str, tuple[NumberFormat, int]]:
        return {
            name: (format_of(dtype), int(np.prod(x.dims)))
            for name, x in self._graph.initializers.items()
            if (dtype := onnx.helper.tensor_dtype_to_np_dtype(x.data_type)).kind == "f"
        }

    def first_non_finite(self, name: str, given: Given) -> str:
        outputs = self._graph.outputs
        nodes = self._graph.behind(outputs[name].tensor, {outputs[x].tensor for x in given})
        tensors = {tensor for node in nodes for tensor in node.output if tensor in self._dtypes}
        wanted = [key for key, x in outputs.items() if x.tensor in tensors]
        values = self.isolated(wanted, given).values
        has_nan = np.isnan(values[name].array).any()
        for key, value in values.items():
            if (np.isnan if has_nan else np.isinf)(value.array).any():
                node, what = outputs[key].node, "NaN" if has_nan else "an infinity"
                return f"{node.op_type} first gives {what}, in the node {key}{source_of(node)}"
        return ""

    def may_be_random(self) -> bool:
        return any(x.op_type in (*RANDOM, "Dropout") for x in self._graph.model.graph.node)

    @property
    def _final(self) -> list[str]:
        return [x.name for x in self._graph.model.graph.output]

    def _edited(self, rounding: Rounding | None) -> Edited:
        edited = Edited(self._graph)
        if rounding and rounding.format:
            edited.round_to(rounding.format, self._dtypes)
        return edited

    def _fed(self, rounding: Rounding | None) -> dict[str, Array]:
        return {name: _rounded(x, rounding) for name, x in self._feeds.items()}

    def _cut(self, given: Given, rounding: Rounding | None) -> tuple[Edited, dict[str, Array]]:
        edited, feeds = self._edited(rounding), self._fed(rounding)
        tensors = {name: self._graph.outputs[name].tensor for name in given}
        edited.cut({x: self._dtypes[x] for x in tensors.values()})
        for name, tensor in tensors.items():
            feeds[tensor] = _rounded(_cast(given[name](), self._dtypes[tensor]), rounding)
        return edited, feeds

    def _as_feeds(self, x: object) -> dict[str, Array]:
        inputs = {each.name: each.type.tensor_type.elem_type for each in self._graph.inputs}
        if not isinstance(x, Mapping):
            arguments = x if isinstance(x, tuple) else (x,)
            x = dict(zip(inputs, arguments, strict=True)) if len(arguments) == len(inputs) else {}
        if lacking := [name for name in inputs if name not in x]:
            raise InputError(
                f"{self._side} has the inputs {listing(inputs)}, and x does not give "
                f"{listing(lacking)}. Give a mapping by name, or a tuple with one array for each."
            )
        if unused := [str(name) for name in x if name not in inputs]:
            self.remarks.append(f"{self._side} has no input for {some(unused)}")
        feeds = {}
        for name, code in inputs.items():
            array = np.array(to_numpy(x[name], name))
            if not code or array.dtype.kind == "O":
                raise InputError(f"{self._side} must take an array of numbers as {name!r}.")
            dtype = onnx.helper.tensor_dtype_to_np_dtype(code)
            feeds[name] = _cast(array, dtype) if _is_float(array) == (dtype.kind == "f") else array
        return feeds

    def _session(self, model: Any, *, is_optimized: bool = False) -> Any:
        options = _runtime.SessionOptions()
        options.log_severity_level = 4  # its errors are raised too
        options.enable_cpu_mem_arena = False  # or it would keep the memory of every value
        if not is_optimized:
            options.graph_optimization_level = _runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
        if folder := self._graph.folder:
            key = "session.model_external_initializers_file_folder_path"
            options.add_session_config_entry(key, folder)
        try:
            content = model.SerializeToString()
            return _runtime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        except Exception as error:
            raise InputError(
                f"ONNX Runtime cannot load {self._side}: {describe_error(error)}. Check it with "
                "onnx.checker, and give a path if its weights are in files of their own."
            ) from error

    def _run(
        self, session: Any, names: Sequence[str], feeds: Mapping[str, Array]
    ) -> dict[str, Any]:
        try:
            return dict(zip(names, session.run(names, feeds) if names else (), strict=True))
        except Exception as error:
            raise InputError(
                f"ONNX Runtime cannot run {self._side}: {describe_error(error)}. Check the shapes "
                "and the types in x."
            ) from error

    def _as_outputs(self, found: Mapping[str, Any]) -> Run:
        arrays = {
            k: x for k, x in found.items() if isinstance(x, np.ndarray) and x.dtype.kind != "O"
        }
        if others := [name for name in found if name not in arrays]:
            remark = f"outputs of {self._side} that hold no array of numbers: {some(others)}"
            self.remarks += [] if remark in self.remarks else [remark]
        if not (arrays := {key: x for key, x in arrays.items() if x.size}):
            raise InputError(f"{self._side} returns no numbers. Export it with a tensor as output.")
        return Run(
            {
                output_name(at, key): Value(self._store.keep(x), aliases=[key])
                for at, (key, x) in enumerate(arrays.items())
            }
        )


def _is_float(value: object) -> bool:
    is_numbers = isinstance(value, np.ndarray) and value.dtype.kind not in "OSU"
    return is_numbers and format_of(value.dtype).kind == "float"  # type: ignore[attr-defined]


@np.errstate(all="ignore")
def _cast(array: Array, dtype: np.dtype[Any]) -> Array:
    """The lowest value of a mask stays finite in a narrower format."""
    if dtype.kind == "f" and dtype.itemsize < array.itemsize:
        largest = float(np.finfo(dtype).max)
        array = np.where(np.isinf(array), array, array.clip(-largest, largest))
    return np.asarray(array, dtype, order="C")


@np.errstate(all="ignore")
def _rounded(array: Array, rounding: Rounding | None) -> Array:
    if not (rounding and _is_float(array)):
        return array
    if rounding.format is None:
        return nudged(array)
    assert rounding.format.dtype
    return _cast(array, rounding.format.dtype).astype(array.dtype)
