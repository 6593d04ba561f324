"""``load``: reading arrays from files and folders. No file can run code."""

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
from nbdiff.core.errors import InputError, listing
from nbdiff.core.indexing import Shape
from nbdiff.core.operand import Operand
from nbdiff.core.skipped import Skipped, in_words
from nbdiff.sources.attributes import is_own
from nbdiff.sources.files import folders, kinds
from nbdiff.sources.files.archive import (
    Archive,
    Stored,
    as_whole,
    items_of,
    keeps_order,
    skipped_in,
)
from nbdiff.sources.files.common import Hints, fitted_shape, reading
from nbdiff.sources.loaded import as_loaded, loaded_operand
from nbdiff.sources.memory import from_memory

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
    skip_empty_rows: bool | None = None,
) -> Array | Archive:
    """Read an array, or a lazy mapping from a folder or a format that can hold several.

    It reads .npy, .npz, safetensors, PyTorch, GGUF, ONNX, HDF5, NetCDF, Zarr, MATLAB, Parquet,
    Feather, Excel, PNG, JPEG, TIFF, JSON, raw dumps and text.

    Args:
        key: One array of several, or a group of them. ``"file.npz:key"`` says the same.
        dtype: The type of a raw dump, of text, or of values saved as anonymous bytes.
        shape: The shape of a raw dump or of text. One length may be -1.
        delimiter: In text, what is between cells; " " stands for any spaces.
        decimal: In text, the decimal mark: "." or ",".
        header: Whether the first row of text is labels.
        index: Whether the first column of text is labels.
        skip_empty_rows: Leave out a row of bare delimiters, which is otherwise missing values.

    Raises:
        InputError: If the file is damaged or ambiguous, or its library is not installed.

    Examples:
        >>> np.savez("run.npz", loss=[0.5, 0.25], step=[1, 2])
        >>> list(nbdiff.load("run.npz")), nbdiff.load("run.npz:loss").tolist()
        (['loss', 'step'], [0.5, 0.25])
    """
    hints = Hints(dtype, _as_shape(shape), delimiter, decimal, header, index, skip_empty_rows)
    found = as_whole(load_parts(path, key, _checked(hints)))
    return found if hints.shape is None else _with_shape(found, hints.shape, _split_key(path)[0])


def load_parts(
    path: FilePath, key: str | None = None, hints: Hints | None = None
) -> Array | Archive:
    """Like ``load``, but return a table with a dtype for each column as a mapping of columns."""
    file, key_in_path = _split_key(path)
    key = key_in_path if key is None else key
    found = _open(file, hints or Hints())
    if key is None:
        return found
    if not isinstance(found, Archive):
        raise InputError(f"{file} holds one array, with no name. Leave out the key {key!r}.")
    return _select(found, str(key), file)


def only_array(found: Array | Archive, path: FilePath) -> Array | Operand:
    """Return the one array that was loaded from a path, not counting coordinates.

    Raises ``InputError`` if the file holds none, or several.
    """
    if not isinstance(found, Archive):
        return found
    stored = [x for x in items_of(found) if isinstance(x, Stored) and x.is_listed]
    names = [x.name for x in stored if not x.is_coordinate] or list(found)
    skipped = skipped_in(found)
    unread = [item for item in skipped if item.error]
    if not names:
        has = f", only {in_words(skipped)}" if skipped else ""
        raise InputError(
            unread[0].error if unread else f"{path} holds no arrays of numbers{has}. Save it again."
        )
    if len(every := names + [item.name for item in unread]) > 1:
        raise InputError(
            f"{path} holds {len(every):,} arrays: {listing(every)}. "
            f"Name one, as in {path}:{names[0]}, or give compare_all two such collections."
        )
    array = found[names[0]]
    operand = loaded_operand(array)
    axes = {axis.name for axis in operand.labels if axis.values is not None} if operand else set()
    others = (
        x.name for x in stored if x.name != names[0] and x.name.rpartition("/")[2] not in axes
    )
    if not (skipped := [*skipped, *(Skipped(name, "coordinate") for name in others)]):
        return array
    operand = from_memory(array, f"{path}:{names[0]}")
    own = (x for x in operand.skipped if not is_own(x))  # the file's list has those too
    return replace(operand, skipped=(*own, *(replace(x, source=str(path)) for x in skipped)))


def names_a_file(path: str) -> bool:
    """Whether the path, less any ``:key``, is an existing file or folder."""
    return os.path.exists(_split_key(path)[0])  # noqa: PTH110


def looks_like_a_file(path: str) -> bool:
    """Whether the path has the suffix of a known format. The file need not exist."""
    return bool(_LOOKS_LIKE_A_FILE.search(path))


def is_meant_as_a_file(words: str) -> bool:
    """Whether a string in a collection is a path, and not just text.

    A name such as "cat.png" is often only a label, so a file of such a kind must also exist.
    """
    if not (found := _LOOKS_LIKE_A_FILE.search(words)):
        return False
    kind = kinds.BY_SUFFIX.get(found[1].lower())
    return not (kind and kind.is_incidental) or names_a_file(words)


def is_text_file(path: str) -> bool:
    """Whether the name is that of a format that is parsed as text, which includes Excel."""
    return kinds.named_as(Path(path)) in (kinds.TEXT, kinds.GZIPPED, kinds.EXCEL)


def is_array_file(path: Path) -> bool:
    """Whether a file is in a known format, by its name or, if it exists, by its first bytes."""
    with suppress(OSError):
        return bool(kinds.named_as(path)) or (path.is_file() and kinds.is_signed(path))
    return False


def _open(path: Path, hints: Hints) -> Array | Archive:
    with reading(path):
        if path.is_dir():
            return folders.read(path, hints, _open)
        return kinds.identify(path, hints).read(path, hints)


def _with_shape(found: Array | Archive, shape: Shape, path: Path) -> Array | Archive:
    if not isinstance(found, Archive):
        return _reshaped(found, shape, str(path))

    def member(name: str) -> Array:
        return _reshaped(found[name], shape, f"{path}:{name}")

    items = (
        replace(item, read=partial(member, item.name)) if isinstance(item, Stored) else item
        for item in items_of(found)
    )
    return Archive(path, items, keeps_order=keeps_order(found))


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
    group = [
        replace(item, name=item.name[len(bare) + (item.name[len(bare)] != "@") :])
        for item in items_of(arrays)
        if item.name.startswith((f"{bare}.", f"{bare}/", f"{bare}@"))
    ]
    if any(isinstance(item, Stored) or item.error for item in group):
        return Archive(file, group, keeps_order=keeps_order(arrays))
    for item in skipped_in(arrays):
        if item.name == bare:
            raise InputError(item.error or f"{file}:{bare} holds no numbers ({item.reason}).")
    raise InputError(f"{file} has no array {key!r}. It holds: {listing(arrays)}.")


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
    for name in ("header", "index", "skip_empty_rows"):
        if not isinstance(flag := getattr(hints, name), bool | None):
            raise InputError(f"{name} must be True or False; got {flag!r}.")
    return hints
