"""Pairing the arrays of two runs whose names differ, by order, shape and value.

Nearest values alone would leave a grossly wrong array without a partner. So the two sequences are
aligned, as two texts are, and a wrong array between two right ones still gets its partner.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

import numpy as np

from nbdiff.analysis.links import Link, Part, Piece, squeezed
from nbdiff.analysis.similarity import UNRELATED, Distances, Item, Slot
from nbdiff.core.arithmetic import Array, FloatArray
from nbdiff.core.indexing import Shape

# A pair scores one point for each decimal digit in which its values agree, and these besides.
_SAME_SHAPE, _SAME_SIZE, _SAME_KIND = 0.3, 0.05, 0.3
_SAME_NAME = 1.5  # less than the 2.4 digits of bfloat16, so that equal values outweigh it
_SAME_NUMBER = 0.5  # a name that ends in a number shifts when a layer is inserted
_RENAMED = 1000.0
_MOST_DIGITS = 6  # the distances come from dot products, which resolve no more
_NEAR = 0.3  # unrelated arrays are at a distance of about 1
_MUCH_NEARER = 4  # the factor by which a pair out of order must beat those that it breaks up
_REORDERED = 3  # places by which a wrong array may be out of order
_AROUND = 5  # pairs on either side of one, which show whether it left an error behind
_HEAD_SIZES = (4, 8, 16, 32, 64, 80, 96, 128, 256)


def pair_up(
    actual: Sequence[Item], expected: Sequence[Item], renamed: Mapping[str, str] | None = None
) -> dict[str, Link]:
    """Return the partner of each item of ``actual`` that has one, by name and in order.

    ``renamed`` has the pairs that the user has chosen. Either name may be an alias.
    """
    whole = [Slot(x) for x in actual], [Slot(x) for x in expected]
    distances = Distances(*whole)
    left = _split(whole[0], whole[1], distances.matrix.min(1, initial=np.inf))
    right = _split(whole[1], whole[0], distances.matrix.min(0, initial=np.inf))
    if (left, right) != whole:
        distances = Distances(left, right)
    names = _name_scores(left, right, renamed or {})
    scores = _scores(left, right, distances.matrix) + names
    pairs = _aligned(scores)
    _pair_out_of_order(pairs, distances.matrix, names, scores)

    slots_of: dict[Item, list[int]] = defaultdict(list)
    for row, slot in enumerate(left):
        slots_of[slot.item].append(row)
    links = {}
    for item, rows in slots_of.items():
        if all(row in pairs for row in rows):
            pieces = tuple(
                Piece(right[j].item.name, distances.layout(i, j), right[j].part, left[i].part)
                for i, j in ((row, pairs[row]) for row in rows)
            )
            is_named = bool(names[rows[0], pairs[rows[0]]])
            distance = max(float(distances.matrix[row, pairs[row]]) for row in rows)
            links[item.name] = Link(item.shape, pieces, is_named, distance)
    return links


def is_guess(link: Link) -> bool:
    """Whether only order and shape speak for a pair."""
    return not link.is_named and link.distance > UNRELATED


def without_strangers(
    links: Mapping[str, Link], actual: Sequence[Item], expected: Sequence[Item]
) -> dict[str, Link]:
    """Drop the pairs that only fill a gap where the two runs take different steps.

    Such a pair is far apart, has neighbours without partners, and leaves no error in the pairs
    after it. Runs that can be repeated have a better test, in ``checks/models``.
    """
    taken = {piece.name for link in links.values() for piece in link.pieces}
    beside_a_gap = [
        {
            item.name
            for at, item in enumerate(items)
            if any(x.name not in paired for x in items[max(at - 1, 0) : at + 2])
        }
        for items, paired in ((actual, links.keys()), (expected, taken))
    ]
    distances = [link.distance for link in links.values()]

    def is_stranger(at: int, name: str, link: Link) -> bool:
        before, after = distances[max(at - _AROUND, 0) : at], distances[at + 1 : at + 1 + _AROUND]
        usual = max(min(before, default=0), 10.0**-_MOST_DIGITS)
        return (
            not link.is_named
            and link.distance > _NEAR
            and (name in beside_a_gap[0] or link.pieces[0].name in beside_a_gap[1])
            and bool(after)
            and float(np.median(after)) < min(_NEAR, 10 * usual)
        )

    return {name: x for at, (name, x) in enumerate(links.items()) if not is_stranger(at, name, x)}


def _split(slots: list[Slot], others: list[Slot], nearest: FloatArray) -> list[Slot]:
    """Cut up each array that the other side computes in parts, such as a fused qkv."""
    widths = defaultdict(set)
    for other in others:
        if math.prod(other.shape) > 1:
            widths[math.prod(other.shape[:-1])].add(other.shape[-1])
    same = {(other.item.name, other.shape) for other in others}
    options = [
        (at, cut)
        for at, slot in enumerate(slots)
        if slot.shape and nearest[at] > 1e-4 and (slot.item.name, slot.shape) not in same
        for cut in _cuts(slot.shape[-1], widths[math.prod(slot.shape[:-1])])
    ]
    parts = [Slot(slots[at].item, part) for at, cut in options for part in cut]
    shapes = {squeezed(part.shape) for part in parts}
    found = Distances(parts, [x for x in others if squeezed(x.shape) in shapes]).matrix
    of_parts = iter(found.min(1, initial=np.inf))
    best: dict[int, tuple[float, tuple[Part, ...]]] = {}
    for at, cut in options:
        own = [next(of_parts) for _ in cut]
        is_shown = min(own) < min(_NEAR, nearest[at] / _MUCH_NEARER)
        if is_shown and sum(own) / len(own) < best.get(at, (np.inf,))[0]:
            best[at] = sum(own) / len(own), cut
    # After a gross error no values agree, so an array is cut as the others of its shape were.
    usual: dict[Shape, tuple[Part, ...]] = {slots[at].shape: cut for at, (_, cut) in best.items()}
    result = []
    for at, slot in enumerate(slots):
        fallback = usual.get(slot.shape, ()) if np.isinf(nearest[at]) else ()
        result += [Slot(slot.item, x) for x in (best[at][1] if at in best else fallback)] or [slot]
    return result


def _cuts(width: int, widths: set[int]) -> Iterator[tuple[Part, ...]]:
    """Yield the ways to cut an axis into parts of the given widths."""

    def in_a_row(lengths: list[int], groups: int = 1) -> tuple[Part, ...]:
        ends = accumulate(lengths)
        return tuple(Part(end - n, end, groups) for n, end in zip(lengths, ends, strict=True))

    for part in sorted(widths):
        if width in (2 * part, 3 * part):
            yield in_a_row([part] * (width // part))
        if width == 3 * part:
            heads = [size for size in _HEAD_SIZES if size < part and not part % size]
            yield from (in_a_row([size] * 3, part // size) for size in heads)
        if (queries := width - 2 * part) > part and queries in widths:  # grouped-query attention
            yield in_a_row([queries, part, part])


def _name_scores(left: list[Slot], right: list[Slot], renamed: Mapping[str, str]) -> FloatArray:
    columns = defaultdict(list)
    for column, slot in enumerate(right):
        for name in (slot.item.name, *slot.item.aliases):
            columns[name].append(column)
    scores = np.zeros((len(left), len(right)))
    for row, slot in enumerate(left):
        for name in (slot.item.name, *slot.item.aliases):
            at = columns.get(renamed.get(name, name), [])
            hint = _SAME_NUMBER if name.rpartition(".")[2].isdigit() else _SAME_NAME
            scores[row, at] = np.maximum(scores[row, at], _RENAMED if name in renamed else hint)
    return scores


def _scores(left: list[Slot], right: list[Slot], distances: FloatArray) -> FloatArray:
    def equal(own: Sequence[object], other: Sequence[object]) -> Array:
        numbers = {key: at for at, key in enumerate([*own, *other])}
        return np.equal.outer([numbers[x] for x in own], [numbers[x] for x in other])

    same_shape = equal([squeezed(x.shape) for x in left], [squeezed(x.shape) for x in right])
    same_kind = equal([x.item.kind or 0 for x in left], [x.item.kind or 1 for x in right])
    digits = -np.log10(distances.clip(10.0**-_MOST_DIGITS, 1))
    scores = digits + np.where(same_shape, _SAME_SHAPE, _SAME_SIZE) + _SAME_KIND * same_kind
    return np.where(np.isinf(distances), -np.inf, scores)


def _aligned(scores: FloatArray) -> dict[int, int]:
    """Return the pairs with the highest total score that keep the order of both sides."""
    totals = np.zeros(np.add(scores.shape, 1))
    for row, own in enumerate(scores):
        best = np.maximum(totals[row, 1:], totals[row, :-1] + own)
        np.maximum.accumulate(best, out=totals[row + 1, 1:])
    pairs, (row, column) = {}, scores.shape
    while row and column:
        if totals[row, column] == totals[row - 1, column]:
            row -= 1
        elif totals[row, column] == totals[row, column - 1]:
            column -= 1
        else:
            row, column = row - 1, column - 1
            pairs[row] = column
    return pairs


def _pair_out_of_order(
    pairs: dict[int, int], distances: FloatArray, names: FloatArray, scores: FloatArray
) -> None:
    """Add the pairs that cross others, as where one model computes k before q."""
    rows = {column: row for row, column in pairs.items()}

    def join(row: int, column: int) -> None:
        rows.pop(pairs.pop(row, -1), None)
        pairs.pop(rows.pop(column, -1), None)
        pairs[row], rows[column] = column, row

    def best_first(is_wanted: Array) -> list[list[int]]:
        order = np.argsort(-scores[is_wanted], kind="stable")
        return np.argwhere(is_wanted)[order].tolist()  # type: ignore[no-any-return]

    def broken_by(row: int, column: int) -> set[tuple[int, int]]:
        both = (row, pairs.get(row, -1)), (rows.get(column, -1), column)
        return {pair for pair in both if -1 not in pair}

    for row, column in best_first((names >= _SAME_NAME) & np.isfinite(distances)):
        if all(names[pair] < min(names[row, column], _RENAMED) for pair in broken_by(row, column)):
            has_nearer = any(distances[x] < distances[row, column] for x in broken_by(row, column))
            if names[row, column] == _RENAMED or not has_nearer:
                join(row, column)
    least = np.minimum.outer(distances.min(1, initial=np.inf), distances.min(0, initial=np.inf))
    for row, column in best_first((distances < _NEAR) & (distances <= _MUCH_NEARER * least + 1e-5)):
        broken = broken_by(row, column)
        # Two arrays that have each other's values, against their names, are a mix-up to report.
        is_held = sum(names[pair] for pair in broken) >= 2 * _SAME_NAME
        limit = _MUCH_NEARER * distances[row, column] + 10.0**-_MOST_DIGITS
        if not is_held and all(distances[pair] > limit for pair in broken):
            join(row, column)
    column = -1
    for row in range(len(scores)):
        if row not in pairs:
            around = range(
                max(column - _REORDERED, 0), min(column + _REORDERED + 1, scores.shape[1])
            )
            free = [
                x for x in around if x not in rows and scores[row, x] >= _SAME_SHAPE + _SAME_KIND
            ]
            if free:
                join(row, free[scores[row, free].argmax()])
        column = pairs.get(row, column)
