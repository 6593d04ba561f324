"""Running ``actual`` with each layer's output replaced by its partner's, so that no error is
inherited, and ``expected`` likewise with other roundings, which gives each layer's noise."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, pairwise, takewhile

from nbdiff.analysis.links import Link
from nbdiff.analysis.pairing import is_guess, pair_up
from nbdiff.analysis.similarity import Item
from nbdiff.checks.models.noise import Measurement, measure
from nbdiff.checks.models.runs import Given, Model, Rounding, Run
from nbdiff.core.arithmetic import Array
from nbdiff.core.formats import FORMATS, NumberFormat, format_of

_SURE = 0.05  # pairs that are all this near in plain runs need no second look
_REPAIRINGS = 2  # each shows the partners of the layers after one more gross error
_GROSS = 0.1  # a pair with a larger error of its own may be no pair at all
_READERS = 4  # of the entries after a value, one is taken to depend on it
_WORSE = 1.5  # the factor by which a reader's error must grow for the value to matter
_MENDED = 4  # the factor by which it must fall to confirm a pair that was guessed
_NARROW_SHARE = 1 / 5  # of the values; under autocast about half are narrow


@dataclass(frozen=True)
class Isolated:
    """Three runs in which every layer had the same inputs, and how their values pair up."""

    links: Mapping[str, Link]
    own: Run  # of ``actual``
    reference: Run
    rounded: Run  # ``expected`` again, with other roundings
    precision: NumberFormat | None
    undone: tuple[str, ...] = ()  # unpaired, since later layers undo their difference

    @property
    def taken(self) -> set[str]:
        """The names of the reference's values that have a partner."""
        return {piece.name for link in self.links.values() for piece in link.pieces}

    def arrays(self, name: str) -> tuple[Array, Array, Array | None]:
        """Return an entry's own values, its partner's, and its partner's with other roundings."""
        link = self.links[name]
        has_noise = all(
            x.name in self.rounded.values
            and self.rounded.array(x.name).shape == self.reference.array(x.name).shape
            for x in link.pieces
        )
        rounded = link.partner(self.rounded.array) if has_noise else None
        return self.own.array(name), link.partner(self.reference.array), rounded

    def measure(self, name: str) -> Measurement:
        return measure(*self.arrays(name), self.precision)

    def given(self, without: Collection[str] = ()) -> Given:
        return partners_of(
            {k: x for k, x in self.links.items() if k not in without}, self.reference
        )

    def given_to_expected(self) -> Given:
        """The reference's own values, as ``actual`` got them: rounded to its format."""

        def rounded(name: str, like: Array) -> Array:
            array = self.reference.array(name)
            is_narrower = like.itemsize < array.itemsize and _is_float(like) and _is_float(array)
            if is_narrower and like.dtype.name != "float16":  # which may overflow
                return array.astype(like.dtype).astype(array.dtype)
            return array

        return {
            piece.name: partial(rounded, piece.name, self.own.array(name))
            for name, link in self.links.items()
            for piece in link.pieces
        }


def items_of(run: Run, *others: Run) -> list[Item]:
    return [
        Item(
            name,
            value.array.shape,
            [partial(x.array, name) for x in (run, *others) if fits(x, name, value.array.shape)],
            value.aliases,
            value.kind,
        )
        for name, value in run.values.items()
    ]


def fits(run: Run, name: str, shape: tuple[int, ...]) -> bool:
    """A model that branches on its values may take other steps in another run."""
    return name in run.values and run.array(name).shape == shape


def partners_of(links: Mapping[str, Link], reference: Run) -> Given:
    return {name: partial(link.partner, reference.array) for name, link in links.items()}


def isolate(
    actual: Model,
    plain: Run,
    reference: Run,
    renamed: Mapping[str, str],
    precision: NumberFormat | None,
) -> Isolated:
    """Pair the values of two plain runs, and run ``actual`` in isolation. It has no noise yet."""

    def paired(*runs: Run) -> dict[str, Link]:
        found = pair_up(items_of(plain, *runs), items_of(reference), renamed)
        return {
            name: link
            for name, link in found.items()
            if _is_float(plain.array(name)) == _is_float(reference.array(link.pieces[0].name))
        }

    def run(links: Mapping[str, Link]) -> Run:
        return actual.isolated(plain.values, partners_of(links, reference))

    links = paired()
    own = run(links)
    for _ in range(_REPAIRINGS):
        if all(x.distance < _SURE for x in links.values()) or (better := paired(own)) == links:
            break
        links = better
        own = run(links)
    if confirmed := _better_guesses(links, own, reference, run):
        renamed = {**renamed, **confirmed}
        links = paired(run(paired(own)))
        own = run(links)
    links = {name: link for name, link in links.items() if fits(own, name, link.shape)}
    own = Run({name: replace(plain.values[name], array=own.array(name)) for name in links})
    return Isolated(links, own, reference, Run(), precision)


def _better_guesses(
    links: Mapping[str, Link], own: Run, reference: Run, run: Callable[[Mapping[str, Link]], Run]
) -> dict[str, str]:
    """Try each guessed pair at the end of the unpaired values that follow it.

    Where one model takes several steps for one of the other's, only the last gives the same value.
    Return the new pairs that mend the entry after them.
    """
    taken = {piece.name for link in links.values() for piece in link.pieces}
    trial, moves = dict(links), []
    for (name, link), (reader, wanted) in pairwise(links.items()):
        if not (is_guess(link) and link.is_whole and fits(own, name, link.shape)):
            continue
        piece = link.pieces[0]
        last, partner = _last_like(name, own, links), _last_like(piece.name, reference, taken)
        if (last, partner) != (name, piece.name):
            del trial[name]
            trial[last] = replace(link, pieces=(replace(piece, name=partner),))
            moves.append((last, partner, reader, wanted))
    runs = (own, run(trial)) if moves else ()

    def is_mended(reader: str, link: Link) -> bool:
        if not all(fits(x, reader, link.shape) for x in runs):
            return False
        partner = link.partner(reference.array)
        before, after = (measure(x.array(reader), partner).relative_error for x in runs)
        return after < before / _MENDED

    return {last: partner for last, partner, reader, link in moves if is_mended(reader, link)}


def _last_like(name: str, run: Run, paired: Collection[str]) -> str:
    """Of a value and the unpaired ones that follow it, return the last with its shape."""
    names = [name, *unpaired_after(name, list(run.values), paired)]
    return [x for x in names if fits(run, x, run.array(name).shape)][-1]


def unpaired_after(name: str, order: Sequence[str], paired: Collection[str]) -> list[str]:
    """Return the names that follow one, up to the next that has a partner."""
    return list(takewhile(lambda x: x not in paired, order[order.index(name) + 1 :]))


def rounding_for(actual: Model, expected: Model, found: Isolated) -> Rounding:
    """Choose how to run ``expected`` for its noise: in the format of ``actual``, if narrower."""
    weights = actual.weight_formats()
    stored, wanted = _narrowest(weights), _narrowest(expected.weight_formats())
    own, other = _computed_in(found.own), _computed_in(found.reference)
    if found.precision and (named := found.precision.stand_in or found.precision.name) in _CASTS:
        own = min(own or FORMATS[named], FORMATS[named], key=_bits)
    if own and other and _bits(own) < _bits(other):
        is_autocast = _bits(own) < 24 and stored != own and wanted is not None
        return Rounding(own, is_autocast, {name: x for name, (x, _) in weights.items()})
    return Rounding(FORMATS["float32"] if other and _bits(other) < 24 else None)


def allow_for_other_attention(
    found: Isolated,
    measured: dict[str, Measurement],
    rounding: Rounding,
    run: Callable[[Collection[str], Rounding], Run],
) -> Rounding:
    """Measure the noise of doubtful entries with the other kind of attention, and keep the larger.

    Attention that is written out rounds its scores, where a fused kernel does not. ``run`` gives
    the named values of ``expected``. This updates ``measured`` and the rounded values of ``found``,
    and returns the other rounding if it was the noisier.
    """
    doubtful = [name for name, x in measured.items() if not (x.is_rounding or x.has_factor)]
    if not doubtful or not rounding.format or _bits(rounding.format) >= 24:
        return rounding
    wanted = {piece.name for name in doubtful for piece in found.links[name].pieces}
    switched = rounding._replace(is_unfused=not rounding.is_unfused)
    other = replace(found, rounded=run(wanted, switched))
    for name in doubtful:
        if (again := other.measure(name)).noise > measured[name].noise:
            measured[name], rounding = again, switched
            found.rounded.values |= {
                x.name: other.rounded.values[x.name] for x in found.links[name].pieces
            }
    return rounding


def without_undone(
    found: Isolated,
    measured: Mapping[str, Measurement],
    run: Callable[[Collection[str]], Run],
    chosen: Collection[str],
) -> tuple[str, ...]:
    """Find the grossly different pairs that are two ways to the same end, and no fault.

    Examples are queries whose columns are permuted as the keys' are, and a scale that is moved from
    one layer to the next. Left as it is, such a value does the entries after it no harm. ``run``
    runs ``actual`` in isolation, but for the named values. The pairs in ``chosen`` always stay.
    """
    failing = [name for name, x in measured.items() if not x.is_rounding]
    suspects = [x for x in failing if measured[x].is_finite and measured[x].relative_error > _GROSS]
    suspects = [x for x in suspects if x not in chosen]
    if not suspects:
        return ()
    loose = replace(found, own=run(suspects))
    names = list(measured)
    undone = []
    for at, name in ((names.index(x), x) for x in suspects):
        if not fits(loose.own, name, found.links[name].shape) or loose.measure(name).is_rounding:
            continue  # it was wrong only because of a value that should not have been replaced
        later = (x for x in names[at + 1 :] if fits(loose.own, x, found.links[x].shape))
        now = ((x, loose.measure(x)) for x in later)
        readers = list(
            islice(((x, m) for x, m in now if x not in suspects or m.is_rounding), _READERS)
        )
        is_harmless = all(
            m.is_finite and m.error <= _WORSE * max(measured[x].error, m.noise)
            if x not in failing
            else m.error <= _WORSE * measured[x].error
            for x, m in readers
        )
        mends = any(x in failing and m.is_rounding for x, m in readers)
        if readers and is_harmless and (mends or not found.links[name].is_named):
            undone.append(name)
    return tuple(undone)


_CASTS = ("bfloat16", "float16", "float32")


def _bits(number_format: NumberFormat) -> int:
    return number_format.significand_bits


def _is_float(array: Array) -> bool:
    return format_of(array.dtype).kind != "integer"


def _computed_in(run: Run) -> NumberFormat | None:
    counts = Counter(format_of(x.array.dtype).real for x in run.values.values())
    return _narrowest({x.name: (x, n) for x, n in counts.items() if x.name in (*_CASTS, "float64")})


def _narrowest(sizes: Mapping[str, tuple[NumberFormat, int]]) -> NumberFormat | None:
    """Return the narrowest format that is no exception."""
    totals: Counter[NumberFormat] = Counter()
    for number_format, size in sizes.values():
        totals[number_format] += size
    common = (x for x, size in totals.items() if size >= _NARROW_SHARE * totals.total())
    return min(common, key=_bits, default=None)
