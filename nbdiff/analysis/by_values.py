"""Pairing the entries of two collections by their values, for ``compare_all(match="values")``."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nbdiff.analysis.layers import Pairing
from nbdiff.analysis.links import Link
from nbdiff.analysis.outputs import PairedOutputs, is_output, pair_outputs
from nbdiff.analysis.pairing import is_guess, pair_up, without_strangers
from nbdiff.analysis.similarity import Item
from nbdiff.core.arithmetic import Array
from nbdiff.core.errors import InputError
from nbdiff.core.operand import Operand
from nbdiff.sources.containers import Entry
from nbdiff.sources.matching import Match, Rename, chosen_pairs

ToOperand = Callable[[Any, str], Operand]


class Matched(NamedTuple):
    matches: list[Match]
    pairing: Pairing


def match_by_values(
    sides: tuple[Mapping[str, Entry], Mapping[str, Entry]],
    names: tuple[str, str],
    rename: Rename | None,
    to_operand: ToOperand,
) -> Matched:
    """Pair the entries, under the names of the first side. One that cannot be read is an error."""
    errors: list[Match] = []
    items: tuple[list[Item], list[Item]] = [], []
    for entries, found in zip(sides, items, strict=True):
        for name, entry in entries.items():
            read = partial(_array, entry, name, to_operand)
            try:
                found.append(Item(name, read().shape, [read]))
            except InputError as error:
                errors.append(Match(name, None, None, str(error)))
    actual, expected = ([x for x in found if 0 not in x.shape] for found in items)
    renamed = chosen_pairs(rename, sides[0], sides[1], names)
    links, outputs, settled = _paired(actual, expected, renamed, names)
    errors += [Match(name, None, None, problem) for name, problem in outputs.errors.items()]
    if not links and not errors:
        raise InputError(
            f"no array of {names[0]} has the size of one of {names[1]}, so nothing would be "
            "tested. Record both on the same input."
        )
    readers = {item.name: item.versions[0] for item in expected}
    matches = [
        Match(name, sides[0][name], _partner(link, sides[1], readers))
        for name, link in links.items()
    ]
    matches += [Match(name, None, None) for name in outputs.missing]  # fails as "missing"
    taken = settled | {piece.name for link in links.values() for piece in link.pieces}
    pairing = Pairing(
        {name: str(link) for name, link in links.items()},
        [x.name for x in items[0] if x.name not in links and x.name not in outputs.errors],
        [x.name for x in items[1] if x.name not in taken],
        guessed=[name for name, link in links.items() if is_guess(link)],
        transposed=[k for k, link in links.items() if link.transposes and k not in outputs.links],
        remarks=outputs.remarks,
    )
    return Matched(matches + errors, pairing)


def _paired(
    actual: list[Item], expected: list[Item], renamed: Mapping[str, str], names: tuple[str, str]
) -> tuple[dict[str, Link], PairedOutputs, set[str]]:
    """Pair by value, but for the outputs of two recordings.

    The set has those outputs of ``expected`` that are accounted for, by a pair or by a failure.
    """
    own = [x for x in actual if is_output(x.name) and x.name not in renamed]
    other = [x for x in expected if is_output(x.name) and x.name not in renamed.values()]
    if not (own and other):
        own = other = []
    outputs = pair_outputs(own, other, names)
    rest = [x for x in actual if x not in own], [x for x in expected if x not in other]
    found = pair_up(*rest, renamed) | outputs.links
    links = {x.name: found[x.name] for x in actual if x.name in found}
    settled = {x.name for x in other}.difference(outputs.unused)
    return without_strangers(links, actual, expected), outputs, settled


def _array(entry: Entry, name: str, to_operand: ToOperand) -> Array:
    return np.asarray(to_operand(entry.get(), name).values)


def _partner(
    link: Link, entries: Mapping[str, Entry], readers: Mapping[str, Callable[[], Array]]
) -> Entry:
    own = [entries[piece.name] for piece in link.pieces]
    needed = {piece.name: readers[piece.name] for piece in link.pieces}
    return Entry(partial(_assembled, link, own[0], needed), all(x.resident for x in own))


def _assembled(link: Link, first: Entry, readers: Mapping[str, Callable[[], Array]]) -> Any:
    is_plain = link.is_whole and not link.transposes
    if is_plain and np.shape(value := first.get()) == link.shape:
        return value  # with its mask and its labels
    return link.partner(lambda name: readers[name]())
