"""Pairing the entries of two collections by name."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from nbdiff.core.errors import InputError, listing
from nbdiff.sources.containers import Entry, flatten, is_container
from nbdiff.sources.files import load, looks_like_a_file
from nbdiff.sources.files.common import keeps_order
from nbdiff.sources.tensors import is_instance

Rename = Mapping[str, str] | Callable[[str], str | None]


class Match(NamedTuple):
    name: str
    actual: Entry | None
    expected: Entry | None


def match(
    sides: tuple[object, object],
    names: tuple[str, str],
    order: Iterable[str] | None,
    rename: Rename | None,
) -> list[Match]:
    """List every name of either side, in order. ``rename`` applies to the first side's."""
    actual, expected = map(opened, sides)
    own, wanted = entries(actual, names[0]), entries(expected, names[1])
    new_names = _renamed(own, rename, names[0])
    # Files and folders join their keys with slashes, and containers with dots.
    unpaired = {name.replace("/", "."): name for name in wanted.keys() - new_names.values()}
    for old, new in new_names.items():
        new_names[old] = new if new in wanted else unpaired.pop(new.replace("/", "."), new)
    own = {new_names[name]: entry for name, entry in own.items()}
    listed = [] if order is None else _checked_order(order, new_names, {*own, *wanted})
    first, second = (own, wanted) if keeps_order(actual) >= keeps_order(expected) else (wanted, own)
    found = (Match(x, own.get(x), wanted.get(x)) for x in dict.fromkeys([*listed, *first, *second]))
    if not (matches := [pair for pair in found if not _is_same_text(pair)]):
        raise InputError(f"{names[0]} and {names[1]} hold no arrays, so nothing would be tested.")
    return matches


def opened(value: object) -> object:
    return load(value) if isinstance(value, str | os.PathLike) else value


def entries(collection: Any, name: str) -> dict[str, Entry]:
    if is_instance(collection, "pandas", "DataFrame") and collection.columns.is_unique:
        collection = dict(collection.items())
    elif isinstance(collection, list | tuple) and not is_container(collection):
        collection = dict(enumerate(collection))
    if not is_container(collection):
        raise InputError(
            f"{name} is one {type(collection).__name__}, not a collection of arrays. Give a "
            "mapping, a list, a folder or a file that holds several; or use compare."
        )
    return flatten(collection, name, keep=_is_entry)


def _is_entry(leaf: object) -> bool:
    """None, as for a gradient that was not computed, is not; nor is a string but for a path."""
    return looks_like_a_file(leaf) if isinstance(leaf, str) else leaf is not None


def _renamed(names: Iterable[str], rename: Any, side: str) -> dict[str, str]:
    if isinstance(rename, Mapping):
        table = {str(old): str(new) for old, new in rename.items()}
        if table and table.keys().isdisjoint(names):
            raise InputError(
                f"rename maps {listing(table, 4)}, but {side} has {listing(names, 4)}. "
                f"Map the names of {side} to those of the other side."
            )
        rename = table.get
    elif not (rename is None or callable(rename)):
        raise InputError(f"rename must be a mapping or a function of a name; got {rename!r}.")
    old_names: dict[str, str] = {}
    for old in names:
        new = rename(old) if rename else None
        new = old if new is None else str(new)
        if old_names.setdefault(new, old) != old:
            raise InputError(
                f"rename calls both {old_names[new]!r} and {old!r} {new!r}. Keep them apart."
            )
    return {old: new for new, old in old_names.items()}


def _checked_order(order: object, new_names: Mapping[str, str], known: set[str]) -> list[str]:
    if isinstance(order, str | bytes) or not isinstance(order, Iterable):
        raise InputError(f"order must be a list of names; got {order!r}.")
    listed = [name if name in known else new_names.get(name, name) for name in map(str, order)]
    if unknown := [name for name in listed if name not in known]:
        raise InputError(
            f"order lists {listing(unknown, 4)}, which neither side has. "
            f"They have {listing(sorted(known), 4)}."
        )
    return listed


def _is_same_text(pair: Match) -> bool:
    """Equal columns of words or dates, which hold nothing to measure."""
    if not (pair.actual and pair.expected and pair.actual.resident and pair.expected.resident):
        return False
    actual, expected = pair.actual.get(), pair.expected.get()
    if not all(is_instance(side, "pandas", "Series") for side in (actual, expected)):
        return False
    is_text = actual.dtype.kind in "mM" or any(isinstance(item, str) for item in actual.iloc[:99])
    return is_text and bool(actual.equals(expected))
