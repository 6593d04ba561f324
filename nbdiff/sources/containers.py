"""Nested mappings, lists and dataclasses as a flat list of named entries."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nbdiff.core.errors import InputError
from nbdiff.sources.files.common import MOST_ENTRIES, Archive
from nbdiff.sources.tensors import is_instance, is_mapping

_DEEPEST = 64
_MOST_LISTED, _COST_OF_A_LIST = 10**8, 100  # lists that share their rows can be endless


class Entry(NamedTuple):
    get: Callable[[], Any]
    resident: bool  # in memory anyway, as against read on request


def is_container(value: Any) -> bool:
    """A list of plain numbers is an array, and a list of arrays is a container."""
    if isinstance(value, list | tuple):
        return hasattr(value, "_fields") or not _is_numbers(value)
    return (
        is_mapping(value)
        or (dataclasses.is_dataclass(value) and not _is_array(value))
        or is_instance(value, "torch.nn", "Module")
        or is_instance(value, "zarr", "Group")
    )


def flatten(root: object, label: str, keep: Callable[[object], bool]) -> dict[str, Entry]:
    """Name each leaf by its keys, joined with dots. What a lazy mapping gives is not held."""
    entries: dict[str, Entry] = {}
    visited = 0

    def visit(get: Callable[[], Any], keys: tuple[str, ...], resident: bool) -> None:
        nonlocal visited
        if (visited := visited + 1) > MOST_ENTRIES or len(keys) > _DEEPEST:
            raise InputError(
                f"{label} has more than {MOST_ENTRIES:,} entries, or is nested more than "
                f"{_DEEPEST} deep, as when it holds itself. Compare a part of it."
            )
        value = get()
        if isinstance(value, Archive):  # flat, so nothing need be read to list it
            for name in value:
                add((*keys, name), Entry(partial(value.__getitem__, name), resident=False))
        elif is_container(value):
            members = _members(value)
            plain = resident and isinstance(members, dict)
            for key in members:
                fetch = (
                    partial(_itself, members[key]) if plain else partial(members.__getitem__, key)
                )
                visit(fetch, (*keys, str(key)), plain)
        elif keep(value):
            add(keys, Entry(get, resident))

    def add(keys: tuple[str, ...], entry: Entry) -> None:
        if (name := ".".join(keys)) in entries:
            raise InputError(f"two entries of {label} are both called {name!r}. Rename one.")
        entries[name] = entry

    visit(lambda: root, (), resident=True)
    return entries


def _members(container: Any) -> Any:
    if is_instance(container, "torch.nn", "Module"):
        return container.state_dict()
    if isinstance(container, list | tuple):
        return dict(
            zip(getattr(container, "_fields", range(len(container))), container, strict=True)
        )
    if dataclasses.is_dataclass(container) and not isinstance(container, Mapping):
        return {x.name: getattr(container, x.name) for x in dataclasses.fields(container)}
    if is_instance(container, "zarr", "Group"):
        return dict(sorted(container.members()))
    if is_instance(container, "xarray", "Dataset"):
        return dict(container)
    return container


def _is_numbers(items: list[Any] | tuple[Any, ...]) -> bool:
    pending, seen = [items], 0
    while pending:
        row = pending.pop()
        if (seen := seen + len(row) + _COST_OF_A_LIST) > _MOST_LISTED:
            raise InputError("a nested list is too long to walk, or holds itself. Give an array.")
        types = set(map(type, row))
        nested = {found for found in types if issubclass(found, list | tuple)}
        if not all(issubclass(x, int | float | complex | np.generic) for x in types - nested):
            return False
        pending += [item for item in row if type(item) in nested] if nested else []
    return True


def _is_array(value: object) -> bool:
    return hasattr(value, "__array__") or hasattr(value, "__dlpack__")


def _itself(value: object) -> object:
    return value
