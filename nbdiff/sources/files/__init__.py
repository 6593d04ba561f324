"""Reading files and folders. No file can run code."""

from __future__ import annotations

import operator
import os
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from nbdiff.core.arithmetic import Array
from nbdiff.core.blocks import Shape
from nbdiff.core.errors import InputError, listing
from nbdiff.sources.files import folders, kinds
from nbdiff.sources.files.common import Archive, Hints, fitted_shape, keeps_order, reading
from nbdiff.sources.memory import as_loaded, loaded_operand

FilePath = str | os.PathLike[str]
_SUFFIXES = "|".join(map(re.escape, [*kinds.BY_SUFFIX, ".zarr"]))
_LOOKS_LIKE_A_FILE = re.compile(rf"({_SUFFIXES})(:[^'\"]*|/)?$", re.IGNORECASE)


def load(
    path: FilePath,
    key: str | None = None,
    *,
    dtype: object = None,
    shape: int | Shape | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    index: bool | None = None,
) -> Array | Archive:
    """Read an array, or a lazy mapping from a folder or a format that can hold several.

    It reads .npy, .npz, safetensors, PyTorch, HDF5, Zarr, ONNX, MATLAB, raw dumps and text.

    Args:
        key: One array of several, or a group of them. ``"file.npz:key"`` says the same.
        dtype: The type of a raw dump, of text, or of values saved as anonymous bytes.
        shape: The shape of a raw dump or of text. One length may be -1.
        delimiter, decimal: In text, what is between cells (" " for any spaces), and "." or ",".
        header, index: Whether the first row and the first column of text are labels.

    Raises:
        InputError: If the file is damaged or ambiguous, or its library is not installed.
    """
    hints = _checked(Hints(dtype, _as_shape(shape), delimiter, decimal, header, index))
    file, key_in_path = _split_key(path)
    key = key_in_path if key is None else key
    found = _open(file, hints)
    if key is None:
        return found
    if not isinstance(found, Archive):
        raise InputError(f"{file} holds one array, with no name. Leave out the key {key!r}.")
    return _select(found, str(key), file)


def only_array(found: Array | Archive, path: FilePath) -> Array:
    """The array that was loaded from a path, or the only one in its file."""
    if not isinstance(found, Archive):
        return found
    if not found:
        raise InputError(f"{path} holds no arrays of numbers. Save it again.")
    first = next(iter(found))
    if len(found) > 1:
        raise InputError(
            f"{path} holds {len(found):,} arrays: {listing(found)}. "
            f"Name one, as in {path}:{first}, or give compare_all two such collections."
        )
    return found[first]


def names_a_file(path: str) -> bool:
    """Or a folder, or an array in either."""
    return os.path.exists(_split_key(path)[0])  # noqa: PTH110


def looks_like_a_file(path: str) -> bool:
    return bool(_LOOKS_LIKE_A_FILE.search(path))


def is_text_file(path: str) -> bool:
    return kinds.BY_SUFFIX.get(Path(path).suffix.lower()) is kinds.TEXT


def is_array_file(path: Path) -> bool:
    """By its name or, if it exists, by its first bytes."""
    with suppress(OSError):
        return path.suffix.lower() in kinds.BY_SUFFIX or (path.is_file() and kinds.is_signed(path))
    return False


def _open(path: Path, hints: Hints) -> Array | Archive:
    with reading(path):
        if path.is_dir():
            found = folders.read(path, replace(hints, shape=None), _open)
        else:
            found = kinds.identify(path, hints).read(path, hints)
    if hints.shape is None:
        return found
    if not isinstance(found, Archive):
        return _reshaped(found, hints.shape, str(path))
    shape, arrays = hints.shape, found

    def member(name: str) -> Array:
        return _reshaped(arrays[name], shape, f"{path}:{name}")

    readers = {name: partial(member, name) for name in arrays}
    return Archive(path, readers, keeps_order=keeps_order(arrays))


def _reshaped(array: Array, shape: Shape, label: str) -> Array:
    shape = fitted_shape(label, array.size, shape)
    if shape == array.shape:
        return array
    operand = loaded_operand(array)
    if operand and operand.from_text:
        moved = operand.moved(lambda values: values.reshape(shape))
        return as_loaded(replace(moved, labels=(), from_text=False))
    own, wanted = ([n for n in lengths if n != 1] for lengths in (array.shape, shape))
    if len(own) > 1 and own != wanted:  # it could be a transpose, which a reshape would scramble
        raise InputError(f"{label} has the shape {array.shape}, not {shape}. Leave out shape=.")
    return array.reshape(shape)


def _select(arrays: Archive, key: str, file: Path) -> Array | Archive:
    bare = key.strip("/")
    for name in (key, bare):
        if name in arrays:
            return arrays[name]
    group = {
        name[len(bare) + 1 :]: partial(arrays.__getitem__, name)
        for name in arrays
        if name.startswith((f"{bare}.", f"{bare}/"))
    }
    if not group:
        raise InputError(f"{file} has no array {key!r}. It holds: {listing(arrays)}.")
    return Archive(file, group, keeps_order=keeps_order(arrays))


def _split_key(path: FilePath) -> tuple[Path, str | None]:
    """Separate ``file:key``. Both may hold colons, so what exists decides."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a path must be a string or a Path, not a {type(path).__name__}.")
    text = os.path.expanduser(path)  # noqa: PTH111 - Path's version raises for an unknown user
    if not text:
        raise InputError("the path is empty. Name a file or a folder.")
    if not os.path.exists(text):  # noqa: PTH110 - Path's version raises for an overlong name
        for at in reversed(range(len(text))):
            if text[at] == ":" and os.path.exists(text[:at]):  # noqa: PTH110
                return Path(text[:at]), text[at + 1 :]
    return Path(text), None


def _as_shape(shape: Any) -> Shape | None:
    if shape is None:
        return None
    with suppress(TypeError):
        lengths = tuple(map(operator.index, shape if hasattr(shape, "__iter__") else [shape]))
        if min(lengths, default=0) >= -1 and lengths.count(-1) <= 1:
            return lengths
    raise InputError(f"shape must be whole numbers, such as (2, 3) or (-1, 3); got {shape!r}.")


def _checked(hints: Hints) -> Hints:
    _ = hints.numpy_dtype
    delimiter = hints.delimiter
    if delimiter is not None and not (isinstance(delimiter, str) and len(delimiter) == 1):
        raise InputError(f"delimiter must be one character, such as ';'; got {delimiter!r}.")
    if hints.decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ','; got {hints.decimal!r}.")
    for name, flag in (("header", hints.header), ("index", hints.index)):
        if not isinstance(flag, bool | None):
            raise InputError(f"{name} must be True or False; got {flag!r}.")
    return hints
