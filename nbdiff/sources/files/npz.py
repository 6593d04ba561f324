"""NumPy's .npz archives. The file is open only while an array is read."""

from __future__ import annotations

import zipfile
from functools import partial
from pathlib import Path

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.core.errors import InputError, listing
from nbdiff.sources.files.common import Archive, Hints, check_present, check_unpacked
from nbdiff.sources.files.npy import read_header

_CHUNK = 2**20  # bytes unpacked at a time, so that the array is not held twice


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
        content = np.empty(header.nbytes, np.uint8)
        filled = 0
        while chunk := stream.read(min(_CHUNK, header.nbytes - filled)):
            content[filled : filled + len(chunk)] = np.frombuffer(chunk, np.uint8)
            filled += len(chunk)
    check_present(label, f"{header.dtype.name} {header.shape}", header.nbytes, filled)
    return np.ndarray(header.shape, header.dtype, content, order=header.order)
