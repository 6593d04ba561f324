"""Folders: a Zarr store, the shards of one model, or any files of arrays."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from nbdiff.core.arithmetic import Array
from nbdiff.core.errors import InputError, listing
from nbdiff.sources.files import kinds, zarr
from nbdiff.sources.files.common import MOST_ENTRIES, Archive, Hints

Open = Callable[[Path, Hints], Array | Archive]
_SHARD = re.compile(r"(.*-)(\d+)(-of-(\d+)\.safetensors)")
_NO_DATA = re.compile(r"\..*|(readme|licen[cs]e|notice|requirements)\.txt", re.IGNORECASE)
_NUMPY = (".npy", ".npz")
_SINGLE = (kinds.NPY, kinds.ONNX, kinds.TEXT)


def read(folder: Path, hints: Hints, open_path: Open) -> Array | Archive:
    if zarr.is_store(folder):
        return zarr.read(folder, hints)
    folder = folder.absolute()
    files = list(_array_files(folder))
    model = _model(folder, files, lambda shard: open_path(shard, hints))
    readers: dict[str, Callable[[], Array]] = model or {}
    if model is not None:  # beside its shards are a tokenizer's files and other copies of them
        files = [file for file in files if file.parent != folder or file.suffix in _NUMPY]
    stems = Counter(file.with_suffix("") for file in files)
    for file in files:
        stem = file.with_suffix("")
        name = (stem if stems[stem] == 1 else file).relative_to(folder).as_posix()
        members = _members(name, file, partial(open_path, file, hints))
        if repeated := readers.keys() & members.keys():
            raise InputError(f"two arrays in {folder} are called {listing(repeated)}. Rename one.")
        readers |= members
    if not readers:
        raise InputError(
            f"{folder} is a folder with no arrays. nbdiff reads {', '.join(kinds.BY_SUFFIX)} "
            "and Zarr stores."
        )
    return Archive(folder, readers, keeps_order=False)


def _array_files(folder: Path) -> Iterator[Path]:
    visited = 0
    for parent, folders, files in os.walk(folder):
        if (visited := visited + len(folders) + len(files)) > MOST_ENTRIES:
            raise InputError(f"{folder} holds more than {MOST_ENTRIES:,} files. Name a part of it.")
        stores = [name for name in folders if zarr.is_store(Path(parent, name))]
        folders[:] = [name for name in folders if name not in stores and not name.startswith(".")]
        known = [name for name in files if Path(name).suffix.lower() in kinds.BY_SUFFIX]
        for name in sorted(stores + known):
            if not _NO_DATA.fullmatch(name):
                yield Path(parent, name)


def _members(
    name: str, file: Path, open_file: Callable[[], Array | Archive]
) -> dict[str, Callable[[], Array]]:
    """A file that cannot be read is one entry, and raises its error when that is asked for."""
    try:
        is_single = kinds.BY_SUFFIX.get(file.suffix.lower()) in _SINGLE
        found = None if is_single else open_file()
    except InputError:
        found = None
    if not isinstance(found, Archive):
        return {name: open_file}  # type: ignore[dict-item]
    return {f"{name}/{key}".rstrip("/"): partial(found.__getitem__, key) for key in found}


def _model(
    folder: Path, files: list[Path], open_shard: Callable[[Path], Array | Archive]
) -> dict[str, Callable[[], Array]] | None:
    """The tensors of a model's shards under their own names; None if this is no such folder."""
    shards = [file for file in files if file.parent == folder and file.suffix == ".safetensors"]
    indexes = sorted(folder.glob("*.safetensors.index.json")) or sorted(folder.glob("*.index.json"))
    listed: dict[str, str] = json.loads(indexes[0].read_bytes())["weight_map"] if indexes else {}
    wanted = set(listed.values()) or {name for shard in shards for name in _siblings(shard.name)}
    if absent := sorted(wanted - {path.name for path in folder.iterdir()}):
        raise InputError(f"{folder} lacks the shards {listing(absent)}. Copy it again.")
    shards = [folder / name for name in sorted(wanted)] or shards
    if not (wanted or (shards and (shards == files or (folder / "config.json").exists()))):
        return None
    readers: dict[str, Callable[[], Array]] = {}
    for shard in shards:
        tensors = open_shard(shard)
        if not isinstance(tensors, Archive) or readers.keys() & tensors.keys():
            if wanted:
                raise InputError(f"{shard} is no shard, or repeats another's names. Copy it again.")
            return None
        readers |= {name: partial(tensors.__getitem__, name) for name in tensors}
    if absent := [name for name in listed if name not in readers]:
        raise InputError(
            f"{indexes[0]} lists {listing(absent)}, which no shard has. Copy it again."
        )
    return readers


def _siblings(shard: str) -> list[str]:
    """All the names that one like model-00001-of-00003.safetensors implies."""
    if not (found := _SHARD.fullmatch(shard)):
        return []
    prefix, number, suffix, total = found.groups()
    numbers = range(1, min(int(total), MOST_ENTRIES) + 1)
    return [shard, *(f"{prefix}{k:0{len(number)}}{suffix}" for k in numbers)]
