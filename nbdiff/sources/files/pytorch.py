"""What ``torch.save`` writes, read with ``weights_only``."""

from __future__ import annotations

import pickle
import re
import warnings
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from nbdiff.core.arithmetic import Array
from nbdiff.core.errors import InputError
from nbdiff.sources.containers import flatten
from nbdiff.sources.files.common import (
    Archive,
    Hints,
    check_unpacked,
    guard_against_change,
    library,
)
from nbdiff.sources.memory import as_loaded, from_memory

_SAFE_SINCE = "2.6"  # before it, weights_only could be made to run code: CVE-2025-32434


def read(file: Path, _hints: Hints) -> Array | Archive:
    torch = library("torch", file)
    if torch.__version__ < _SAFE_SINCE:  # which PyTorch compares as versions
        raise InputError(
            f"reading {file} safely needs PyTorch {_SAFE_SINCE}. Install it: pip install -U torch"
        )
    size, require_unchanged = file.stat().st_size, guard_against_change(file.absolute())
    try:
        with warnings.catch_warnings(), torch.sparse.check_sparse_tensor_invariants():
            warnings.simplefilter("ignore")
            content = torch.load(file, "cpu", weights_only=True, mmap=_can_be_mapped(file))
    except pickle.UnpicklingError as error:
        if "not in the zipfile format" in str(error):
            raise InputError(
                f"{file} is not in PyTorch's zip format, and PyTorch {torch.__version__} reads no "
                "other safely. If you trust it, load it with weights_only=False and save it again."
            ) from None
        found = re.search(r"GLOBAL (\S+)", str(error))
        raise InputError(
            f"{file} is damaged, or holds more than tensors{f' ({found[1]})' if found else ''}, "
            "and unpickling that could run code. Save the state_dict() or the tensors alone."
        ) from None

    def array(name: str, get: Callable[[], Any]) -> Array:
        require_unchanged()
        value, label = get(), f"{file}:{name}".removesuffix(":")
        if isinstance(value, torch.Tensor) and not value.is_nested:
            check_unpacked(label, value.numel() * value.element_size(), size)
            # A map of a file that shrinks would crash the process. Dequantizing copies anyway.
            value = value if value.is_quantized else value.detach().clone()
        operand = from_memory(value, label)
        return operand.values if operand.quantization is None else as_loaded(operand)

    entries = flatten(content, str(file), keep=lambda leaf: not _is_setting(leaf))
    readers = {name: partial(array, name, entry.get) for name, entry in entries.items()}
    return readers[""]() if list(readers) == [""] else Archive(file, readers, keeps_order=True)


def _is_setting(leaf: object) -> bool:
    return not (isinstance(leaf, int | float | complex | list | tuple) or hasattr(leaf, "dtype"))


def _can_be_mapped(file: Path) -> bool:
    if not zipfile.is_zipfile(file):
        return False
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
    if any(member.filename.endswith("/constants.pkl") for member in members):
        raise InputError(f"{file} is a TorchScript program. Save its state_dict() instead.")
    check_unpacked(str(file), sum(member.file_size for member in members), file.stat().st_size)
    return all(member.compress_type == zipfile.ZIP_STORED for member in members)
