"""Pairing the final outputs of two models, as their callers take them: by key or by position.

Layers pair up by value, but that would pass a model that returns the right arrays in the wrong
places.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from nbdiff.analysis.links import Link, Piece
from nbdiff.analysis.pairing import pair_up
from nbdiff.analysis.similarity import UNRELATED, Distances, Item, Slot
from nbdiff.core.escaping import printable

OUTPUT = "(output)"
# The caches of keys and values, by the names that Hugging Face's models and their exports use.
_CACHE = re.compile(r"past_key_values|\bcache(_params)?\b|^present\.|\blayers\.\d+\.(keys|values)$")
_ALIKE = 0.05  # a distance that rounding to bfloat16 stays below, even over many layers


class PairedOutputs(NamedTuple):
    links: dict[str, Link]
    errors: dict[str, str]  # why an output of ``actual`` cannot be compared with its partner
    missing: list[str]  # the outputs of ``expected`` that ``actual`` should have too
    unused: list[str]  # the parts of its cache that have no partner, which fail nothing
    remarks: list[str]


def output_name(at: int, key: str) -> str:
    return f"{OUTPUT}[{key}]" if at else OUTPUT


def is_output(name: str) -> bool:
    return name == OUTPUT or (name.startswith(f"{OUTPUT}[") and name.endswith("]"))


def pair_outputs(
    actual: Sequence[Item], expected: Sequence[Item], sides: tuple[str, str]
) -> PairedOutputs:
    """Pair by key, then by position. Caches, and keys that say nothing of each other, go by value.

    An output's key is its first alias, or else is read from its name.
    """
    distances = Distances([Slot(x) for x in actual], [Slot(x) for x in expected])
    places = _by_key_or_position(actual, expected)
    links, errors, remarks = {}, {}, []
    for row, column in places.items():
        own, other, apart = actual[row], expected[column], distances.matrix[row]
        if apart[column] == float("inf"):
            errors[own.name] = (
                f"its shape is {own.shape}, and that of {_label(other)} in {sides[1]} is "
                f"{other.shape}."
            )
            continue
        piece = Piece(other.name, distances.layout(row, column))
        links[own.name] = Link(own.shape, (piece,), True, float(apart[column]))
        if apart.min() < _ALIKE and apart[column] > UNRELATED:
            remarks.append(
                f"{_label(own)} looks like {_label(expected[apart.argmin()])} of {sides[1]}, and "
                "not like its partner. Check the order and the keys of the outputs"
            )
    left = [x for at, x in enumerate(expected) if at not in places.values()]
    links |= pair_up([x for at, x in enumerate(actual) if at not in places], left)
    links = {x.name: links[x.name] for x in actual if x.name in links}
    taken = {piece.name for link in links.values() for piece in link.pieces}
    alone, own_names = [x for x in left if x.name not in taken], {x.name for x in actual}
    missing = [_label(x) for x in alone if not _is_cache(x)]
    return PairedOutputs(
        links,
        errors,
        [f"{name} of {sides[1]}" if name in own_names else name for name in missing],
        [x.name for x in alone if _is_cache(x)],
        [*map(printable, [*remarks, *_rearrangements(links, actual, expected)])],
    )


def _by_key_or_position(actual: Sequence[Item], expected: Sequence[Item]) -> dict[int, int]:
    columns = {_key(x): at for at, x in enumerate(expected) if _is_named(x)}
    places = {at: columns[_key(x)] for at, x in enumerate(actual) if _key(x) in columns}
    own = {at: x for at, x in enumerate(actual) if at not in places and not _is_cache(x)}
    other = {at: x for at, x in enumerate(expected) if not (at in places.values() or _is_cache(x))}
    # The order of two mappings means nothing: JAX, for one, sorts their keys.
    are_mappings = all(any(map(_is_named, side.values())) for side in (own, other))
    if len(own) == len(other) == 1 or not are_mappings:
        places |= zip(own, other, strict=False)
    return places


def _rearrangements(
    links: Mapping[str, Link], actual: Sequence[Item], expected: Sequence[Item]
) -> Iterator[str]:
    """Say how each output differs from its partner, other than in its values."""
    columns = {x.name: at for at, x in enumerate(expected)}
    for row, own in enumerate(actual):
        if not (link := links.get(own.name)):
            continue
        other = expected[column := columns[link.pieces[0].name]]
        if _is_cache(own) or _is_cache(other):
            continue
        start = f"{_label(own)} was compared with"
        if not link.is_whole:
            yield f"{start} {link}"
            continue
        if _is_named(own) and _is_named(other) and _key(own) != _key(other):
            yield f"{start} {_label(other)}, though their keys differ"
        elif row != column:
            yield f"{start} {_label(other)}, though their positions differ"
        if own.shape != other.shape:
            how = "transposed" if link.transposes else "reshaped"
            yield f"shapes differ: {start} its partner {how} from {other.shape} to {own.shape}"


def _key(item: Item) -> str:
    return item.aliases[0] if item.aliases else item.name.removeprefix(OUTPUT)[1:-1]


def _is_named(item: Item) -> bool:
    """Whether its key is more than its place in a tuple, or the number of an ONNX tensor."""
    return bool(_key(item).strip("0123456789."))


def _is_cache(item: Item) -> bool:
    return bool(_CACHE.search(_key(item)))


def _label(item: Item) -> str:
    """Its name, with its key even if it is the first."""
    return f"{OUTPUT}[{_key(item)}]" if _is_named(item) else item.name
