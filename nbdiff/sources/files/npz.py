"""NumPy's .npz archives. The file is open only while an array is read."""

from __future__ import annotations

import struct
import zipfile
from functools import partial
from pathlib import Path

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.core.errors import InputError, listing
from nbdiff.sources.files.common import Archive, Hints, check_present, check_unpacked
from nbdiff.sources.files.npy import read_header

_CHUNK = 2**20  # bytes unpacked at a time, so that the array is not held twice
_MAPPED_ABOVE = 2**26  # bytes; a smaller array is read, which also checks its CRC


def read(file: Path, hints: Hints) -> Archive:
    with zipfile.ZipFile(file) as archive:
        members = archive.namelist()
    names = [name.removesuffix(".npy") for name in members if name.endswith(".npy")]
    if members and not names:
        raise InputError(
            f"{file} is a zip archive with no .npy file in it: {listing(members, 4)}. Unpack it, "
            "or save the values in another format, such as CSV."
        )
    readers = {name: partial(member, file.absolute(), name, hints) for name in names}
    return Archive(file, readers, keeps_order=True)


def member(file: Path, name: str, hints: Hints) -> Array:
    label = f"{file}:{name}"
    with zipfile.ZipFile(file) as archive, archive.open(f"{name}.npy") as stream:
        entry = archive.getinfo(f"{name}.npy")
        header = read_header(stream, entry.file_size, hints, label)
        check_unpacked(label, entry.file_size, min(entry.compress_size, file.stat().st_size))
        if entry.compress_type == zipfile.ZIP_STORED and header.nbytes > _MAPPED_ABOVE:
            start = _data_start(file, entry) + stream.tell()
            return np.memmap(file, header.dtype, "r", start, header.shape, header.order)
        content = np.empty(header.nbytes, np.uint8)
        filled = 0
        while chunk := stream.read(min(_CHUNK, header.nbytes - filled)):
            content[filled : filled + len(chunk)] = np.frombuffer(chunk, np.uint8)
            filled += len(chunk)
    check_present(label, f"{header.dtype.name} {header.shape}", header.nbytes, filled)
    return np.ndarray(header.shape, header.dtype, content, order=header.order)


def _data_start(file: Path, entry: zipfile.ZipInfo) -> int:
    """A local header is 30 bytes, and ends in the lengths of the two fields that follow it."""
    with file.open("rb") as stream:
        stream.seek(entry.header_offset + 26)
        return entry.header_offset + 30 + sum(struct.unpack("<2H", stream.read(4)))
