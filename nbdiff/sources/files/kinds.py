"""Telling what a file is, by its first bytes and its name."""

from __future__ import annotations

import importlib
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path

from nbdiff.core.arithmetic import Array
from nbdiff.core.errors import InputError
from nbdiff.sources.files.common import Archive, Hints


@dataclass(frozen=True)
class Kind:
    title: str
    reader: str  # a module here, imported when it is needed
    suffixes: tuple[str, ...]
    signature: bytes | None = None  # a pattern for the first bytes

    def read(self, file: Path, hints: Hints) -> Array | Archive:
        module = importlib.import_module(f"{__package__}.{self.reader}")
        found: Array | Archive = module.read(file, hints)
        return found


_ZIP = rb"PK(\x03\x04|\x05\x06)"
NPY = Kind("a NumPy array", "npy", (".npy",), rb"\x93NUMPY")
NPZ = Kind("a NumPy archive", "npz", (".npz",), _ZIP)
# Its older format is a pickle that starts with one number.
PYTORCH = Kind(
    "a PyTorch file", "pytorch", (".pt", ".pth", ".ckpt"), rb"\x80.{1,10}\x8a\nl\xfc\x9c"
)
MATLAB = Kind("a MATLAB file", "matlab", (".mat",), rb"MATLAB \d")
HDF5 = Kind("an HDF5 file", "hdf5", (".h5", ".hdf5", ".hdf"), rb"\x89HDF\r\n\x1a\n")
SAFETENSORS = Kind("a safetensors file", "safetensors", (".safetensors",), rb'.{4}\0{4}\{ *["}]')
ONNX = Kind("an ONNX tensor", "onnx", (".pb",))
TEXT = Kind("a table as text", "text", (".csv", ".tsv", ".tab", ".txt"))
RAW = Kind("a raw dump", "raw", (".bin", ".raw", ".dat"))
_KINDS = (NPY, NPZ, PYTORCH, MATLAB, HDF5, SAFETENSORS, ONNX, TEXT, RAW)
BY_SUFFIX = {suffix: kind for kind in _KINDS for suffix in kind.suffixes}

MATLAB_AS_HDF5 = re.compile(rb"MATLAB.{118}(\x00\x02IM|\x02\x00MI)", re.DOTALL)  # version 2
_PICKLE = re.compile(rb"\x80[\x02-\x05]")
_COMPRESSED = re.compile(rb"\x1f\x8b\x08|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd")
_CONTROL_CHARACTER = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_BYTE_ORDER_MARKS = (b"\xff\xfe", b"\xfe\xff")
_GIT_LFS = b"version https://git-lfs"
_HEAD = 512


def identify(file: Path, hints: Hints) -> Kind:
    """The content decides, but it must not contradict a suffix that names a format."""
    if file.exists() and not file.is_file():
        raise InputError(f"{file} is a pipe or a device. Save its content to a file first.")
    with file.open("rb") as stream:
        head = stream.read(_HEAD)
    if not head:
        raise InputError(f"{file} is empty, or was cut off at its start. Save or copy it again.")
    named, found = BY_SUFFIX.get(file.suffix.lower(), RAW), _by_signature(file, head)
    if named is RAW and not found and hints.dtype is not None:
        is_text = file.suffix.lower() not in (".bin", ".raw") and b"\n" in head and _is_text(head)
        return TEXT if is_text else RAW
    if not found:
        _refuse_other_formats(file, head)
    if named is RAW:
        return found or (TEXT if _is_text(head) or head.startswith(_BYTE_ORDER_MARKS) else RAW)
    if found and found is not named and not (named is HDF5 and MATLAB_AS_HDF5.match(head)):
        raise InputError(
            f"{file} is named as {named.title}, but it is {found.title}. "
            f"Rename it to end in {found.suffixes[0]}."
        )
    # An HDF5 file may start with a block of anything, and old MATLAB files have no signature.
    if not found and named.signature and named not in (HDF5, MATLAB):
        raise InputError(
            f"{file} does not start as {named.title} does. It is cut off or damaged, or has the "
            "wrong extension. Save it again, or rename it."
        )
    return found or named


def is_signed(file: Path) -> bool:
    """Whether its first bytes are those of a format of arrays."""
    with file.open("rb") as stream:
        return _matching(stream.read(_HEAD)) is not None


def _matching(head: bytes) -> Kind | None:
    return next((x for x in _KINDS if x.signature and re.match(x.signature, head, re.DOTALL)), None)


def _by_signature(file: Path, head: bytes) -> Kind | None:
    if (found := _matching(head)) is not NPZ:
        return found
    with zipfile.ZipFile(file) as archive:
        return PYTORCH if any(name.endswith("/data.pkl") for name in archive.namelist()) else NPZ


def _is_text(head: bytes) -> bool:
    return not _CONTROL_CHARACTER.search(head)


def _refuse_other_formats(file: Path, head: bytes) -> None:
    if _PICKLE.match(head):
        raise InputError(
            f"{file} is a pickle, and reading it could run code. If you trust it, unpickle it "
            "yourself and pass the arrays."
        )
    if _COMPRESSED.match(head):
        raise InputError(f"{file} is compressed as a whole, as by gzip. Unpack it first.")
    if head.startswith(_GIT_LFS):
        raise InputError(f"{file} is a Git LFS pointer, not the data. Run git lfs pull.")
