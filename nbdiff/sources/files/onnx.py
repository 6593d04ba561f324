"""One TensorProto, as ONNX's test data has them."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.core.errors import InputError
from nbdiff.sources.files.common import Hints, library


def read(file: Path, _hints: Hints) -> Array:
    onnx = library("onnx", file)
    tensor = onnx.load_tensor_from_string(file.read_bytes())
    if not tensor.data_type or any(length < 0 for length in tensor.dims):
        raise InputError(
            f"{file} is cut off, or is not an ONNX tensor. Save one with onnx.save_tensor."
        )
    if tensor.data_location == onnx.TensorProto.EXTERNAL:
        raise InputError(f"{file} keeps its values in another file. Load that as a raw dump.")
    return np.asarray(onnx.numpy_helper.to_array(tensor))
