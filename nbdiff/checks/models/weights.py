"""Pairing the weights of two paired modules, and saying whether they differ."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product

import numpy as np

from nbdiff.analysis.links import Link, Part, Piece, layouts
from nbdiff.analysis.similarity import distance_matrix, positions_in, sample
from nbdiff.checks.models.isolation import Isolated
from nbdiff.checks.models.noise import measure
from nbdiff.checks.models.runs import Model
from nbdiff.core.arithmetic import Array
from nbdiff.core.escaping import printable
from nbdiff.core.formats import format_of
from nbdiff.core.indexing import Shape
from nbdiff.views.sets.words import some
from nbdiff.views.text import roughly

_NON_FINITE = "holds NaN or an infinity"


def weight_link(
    key: str, array: Array, link: Link, partners: Mapping[str, Mapping[str, Array]], width: int
) -> Link | None:
    """Find one weight's partner among the weights of the modules that its module is paired with.

    ``partners`` has those by the name of each piece of ``link``. One of the same name comes before
    any that is nearer. A fused weight is cut as its module's output is, whose last axis in
    ``expected`` is ``width`` long.
    """
    pieces, largest = [], 0.0
    for piece in link.pieces:
        found = []
        for (name, other), placed in product(
            partners[piece.name].items(), _parts(piece.placed, array.shape, link.shape[-1:])
        ):
            own = array[placed.index(array.shape)] if placed else array
            positions = positions_in(own.size)
            values = sample(own, positions)[None]
            for taken in _parts(piece.taken, other.shape, (width,)):
                part = other[taken.index(other.shape)] if taken else other
                for way in layouts(part.shape, own.shape, even_if_equal=own.ndim == 2):
                    distance = distance_matrix(values, sample(part, way.sources(positions))[None])
                    score = not _are_namesakes(name, key), distance.item()
                    found.append((score, distance.item(), Piece(name, way, taken, placed)))
        if not found:
            return None
        _, nearest, best = min(found, key=lambda x: x[0])
        pieces.append(best)
        largest = max(largest, nearest)
    axes = {piece.placed.axis for piece in pieces if piece.placed}
    is_named = all(_are_namesakes(piece.name, key) for piece in pieces)
    return Link(array.shape, tuple(pieces), is_named, largest) if len(axes) <= 1 else None


def _are_namesakes(first: str, second: str) -> bool:
    return first.rpartition(".")[2] == second.rpartition(".")[2]


def _weight_links(
    own: Mapping[str, Array], link: Link, partners: Mapping[str, Mapping[str, Array]], width: int
) -> dict[str, Link]:
    """Pair the weights one to one, the surest first. Else all zeros would share one partner."""
    first = {key: x for key in own if (x := weight_link(key, own[key], link, partners, width))}
    links: dict[str, Link] = {}
    used: set[str] = set()
    for key in sorted(first, key=lambda key: (not first[key].is_named, first[key].distance)):
        pair: Link | None = first[key]
        if any(piece.name in used for piece in first[key].pieces):
            free = {k: {n: x[n] for n in x if n not in used} for k, x in partners.items()}
            pair = weight_link(key, own[key], link, free, width)
        if pair:
            links[key] = pair
            used |= {piece.name for piece in pair.pieces}
    return {key: links[key] for key in own if key in links}


def _parts(part: Part | None, shape: Shape, width: Shape) -> Iterator[Part | None]:
    if part is None:
        yield None
    else:
        yield from (replace(part, axis=k) for k, length in enumerate(shape) if (length,) == width)


def weights_note(actual: Model, expected: Model, name: str, found: Isolated) -> str:
    """Say whether the weights of the module that computed a value are those of its partner."""
    value, link, reference = found.own.values[name], found.links[name], found.reference
    own = actual.weights(value, found.links)
    partners = {
        piece.name: {
            f"{at}.{key}": x
            for key, x in expected.weights(reference.values[piece.name], found.taken).items()
        }
        for at, piece in enumerate(link.pieces)
    }
    others = {name: x for weights in partners.values() for name, x in weights.items()}
    if not own and not others:
        return "" if value.is_input else "neither it nor its partner has weights of its own"
    width = reference.array(link.pieces[0].name).shape[-1:] or (1,)
    pairs = _weight_links(own, link, partners, width[0])
    same, differing = [], []
    for key, pair in pairs.items():
        array, turned = own[key], pair.transposes
        floats = format_of(array.dtype).kind != "integer"
        partner = pair.partner(others.__getitem__)
        with np.errstate(all="ignore"):
            narrow = min(array.dtype, partner.dtype, key=lambda x: x.itemsize) if floats else float
            is_finite = np.isfinite(array).all()
            if np.array_equal(array.astype(narrow), partner.astype(narrow), equal_nan=True):
                kinds = value.kind, reference.values[link.pieces[0].name].kind
                if turned and _is_square(array) and kinds[0] == kinds[1]:
                    differing.append(f"{key} is transposed")
                else:
                    way = _orientation(array, turned, kinds)
                    same.append(key + way + ("" if is_finite else f" (it {_NON_FINITE})"))
            elif not is_finite:
                differing.append(f"{key} {_NON_FINITE}")
            else:
                error = roughly(measure(array, partner).relative_error, 2)
                against = "" if pair.is_named else f" against {_shown(pair.pieces[0].name)}"
                differing.append(f"{key} has a relative error of {error}{against}")
    used = {piece.name for pair in pairs.values() for piece in pair.pieces}
    alone = {
        "its": [key for key in own if key not in pairs],
        "its partner's": [_shown(name) for name in others if name not in used],
    }
    unmatched = [f"no counterpart was found for {k} {some(x)}" for k, x in alone.items() if x]
    if differing:
        findings = [f"its weights differ from its partner's: {'; '.join(differing)}"]
    else:
        which = "these" if unmatched else "its"
        equal = f"{which} weights equal its partner's, up to their format: {', '.join(same)}"
        findings = [equal] if same else []
    return printable("; ".join(findings + unmatched))


def _shown(name: str) -> str:
    """A partner's weight, without the number of its piece."""
    return name.partition(".")[2]


def _is_square(array: Array) -> bool:
    return array.ndim == 2 and array.shape[0] == array.shape[1] > 1


def _orientation(array: Array, is_transposed: bool, kinds: tuple[str, str]) -> str:
    """A square weight fits either way round, so its equality may be the very fault."""
    if is_transposed:
        return " (once transposed)"
    if _is_square(array) and kinds[0] != kinds[1]:
        return f" (square and not transposed; check that {kinds[0]} reads it as {kinds[1]} does)"
    return ""
