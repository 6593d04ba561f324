"""Reading .npy and .npz files. Nothing is ever unpickled."""

from __future__ import annotations

import math
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from nbdiff.core.arithmetic import Array
from nbdiff.core.errors import InputError
from nbdiff.core.formats import format_named

FilePath = str | os.PathLike[str]
_ZIP_MAGIC = b"PK"


def load(
    path: FilePath, key: str | None = None, *, dtype: object = None
) -> Array | Mapping[str, Array]:
    """Read a ``.npy`` file, memory-mapped, or a ``.npz`` file.

    A ``.npz`` file gives a lazy mapping of its arrays, unless ``key`` or ``"file.npz:key"`` names
    one. ``dtype`` is the type of values that were saved as anonymous bytes, such as bfloat16.
    """
    file, key_in_path = _split_key(path)
    key = key_in_path if key is None else key
    with _reading(file), file.open("rb") as stream:
        if not stream.seekable():
            raise InputError(f"{file} is a pipe or a device. Save its content to a file first.")
        magic = stream.read(len(npy.MAGIC_PREFIX))
    if magic and _ZIP_MAGIC.startswith(magic[:2]):
        archive = _Archive(file, dtype)
        if key is not None and key not in archive:
            raise InputError(f"{file} has no array {key!r}. It holds: {_listing(archive)}.")
        return archive if key is None else archive[key]
    if not npy.MAGIC_PREFIX.startswith(magic):
        raise InputError(f"{file} is not a .npy or .npz file. Save the array with np.save.")
    if key is not None:
        raise InputError(f"{file} holds one array, with no name. Leave out the key {key!r}.")
    with _reading(file), file.open("rb") as stream:
        _check_header(stream, file.stat().st_size, str(file))
        return _with_dtype(np.load(file, mmap_mode="r"), dtype, str(file))


def load_one(path: FilePath, dtype: object = None) -> Array:
    """Read the array that a path names, or the only one in its file."""
    found = load(path, dtype=dtype)
    if not isinstance(found, Mapping):
        return found
    if not found:
        raise InputError(f"{path} holds no arrays. Save them with np.savez.")
    first = next(iter(found))
    if len(found) > 1:
        raise InputError(
            f"{path} holds {len(found)} arrays: {_listing(found)}. Name one, as in {path}:{first}"
        )
    return found[first]


def names_a_file(path: str) -> bool:
    return os.path.isfile(_split_key(path)[0])  # noqa: PTH113


def is_array_file(path: Path) -> bool:
    """By its name or, if it exists, by its first bytes."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                return stream.read(len(npy.MAGIC_PREFIX)).startswith((npy.MAGIC_PREFIX, _ZIP_MAGIC))
    return path.suffix.lower() in (".npy", ".npz")


def _split_key(path: FilePath) -> tuple[Path, str | None]:
    """Separate ``file:key``. Both may hold colons, so what exists decides."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a path must be a string or a Path, not a {type(path).__name__}.")
    text = os.path.expanduser(path)  # noqa: PTH111 - Path's version raises for an unknown user
    if not os.path.exists(text):  # noqa: PTH110 - Path's version raises for an overlong name
        for at in reversed(range(len(text))):
            if text[at] == ":" and os.path.isfile(text[:at]):  # noqa: PTH113
                return Path(text[:at]), text[at + 1 :]
    return Path(text), None


class _Archive(Mapping[str, Array]):
    """The arrays of a .npz file. The file is open only while one is read."""

    def __init__(self, file: Path, dtype: object) -> None:
        self._file, self._dtype = file.absolute(), dtype
        with _reading(file), zipfile.ZipFile(file) as archive:
            self._keys = [name[:-4] for name in archive.namelist() if name.endswith(".npy")]

    def __getitem__(self, key: str) -> Array:
        if key not in self:
            raise KeyError(key)
        member, label = f"{key}.npy", f"{self._file}:{key}"
        with _reading(self._file), zipfile.ZipFile(self._file) as archive:
            with archive.open(member) as stream:
                _check_header(stream, archive.getinfo(member).file_size, label)
            with archive.open(member) as stream:
                return _with_dtype(npy.read_array(stream, allow_pickle=False), self._dtype, label)

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __repr__(self) -> str:
        return f"<arrays of {self._file.name}: {_listing(self)}>"


def _check_header(stream: IO[bytes], size: int, label: str) -> None:
    """Refuse pickles, and promises that the file cannot keep, before anything is allocated."""
    is_version_1 = npy.read_magic(stream) == (1, 0)
    try:
        header = (npy.read_array_header_1_0 if is_version_1 else npy.read_array_header_2_0)(stream)
    except ValueError as error:
        if "'<f1'" not in str(error):
            raise
        raise InputError(
            f"{label} holds float8_e5m2, which NumPy can save but not read. "
            "Save array.view('V1') instead, and load that with dtype='float8_e5m2'."
        ) from None
    shape, _, dtype = header
    if dtype.hasobject:
        raise InputError(
            f"{label} holds an object array, and unpickling it could run code. "
            "Save it again with a number type, as with .astype(float)."
        )
    needed, present = math.prod(shape) * dtype.itemsize, size - stream.tell()
    if present < needed:
        raise InputError(
            f"{label} is cut off: {dtype.name} {shape} takes {needed:,} bytes, "
            f"but only {present:,} are there. Save or copy it again."
        )


def _with_dtype(array: Array, dtype: object, label: str) -> Array:
    if dtype is None:
        return array
    wanted = format_named(dtype, "dtype").dtype
    if array.dtype.kind != "V" or array.dtype.names:
        return array
    if wanted is None or wanted.itemsize != array.itemsize:
        raise InputError(
            f"{label} holds {array.itemsize}-byte values, which cannot be {dtype}. "
            "Give the dtype that it was saved from."
        )
    return array.view(wanted)


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except FileNotFoundError:
        raise InputError(
            f"no such file: {file}. A string is read as a path, here from {Path.cwd()}."
        ) from None
    except IsADirectoryError:
        raise InputError(f"{file} is a folder. Name a .npy or .npz file in it.") from None
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror or error}.") from error
    except Exception as error:  # zipfile, zlib and NumPy's header parser each raise their own
        raise InputError(
            f"{file} is empty, cut off or damaged ({error}). Save or copy it again."
        ) from error


def _listing(arrays: Mapping[str, Any], most: int = 12) -> str:
    keys = list(arrays)
    return ", ".join(map(repr, keys[:most])) + (", ..." if len(keys) > most else "")
