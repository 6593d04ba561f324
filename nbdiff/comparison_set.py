"""Comparing two collections by name: ``compare_all``, and the ``ComparisonSet`` it returns."""

from __future__ import annotations

import dataclasses
import os
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NoReturn, Unpack

from nbdiff.analysis.set_summary import Compared, Member, Outcome, SetSummary, Unmatched
from nbdiff.comparison import (
    Comparison,
    arguments_of,
    compare_written,
    live_pair,
    scan_of,
    with_provenance,
)
from nbdiff.core.errors import InputError
from nbdiff.core.immutable import Immutable
from nbdiff.core.operand import Operand
from nbdiff.core.provenance import Expressions
from nbdiff.core.skipped import Skipped
from nbdiff.engine.progress import progress
from nbdiff.engine.scan import Scan
from nbdiff.options.checking import checked, side_names
from nbdiff.options.preparing import NEEDS_BASELINE
from nbdiff.options.signatures import takes_options
from nbdiff.options.table import ARRAY_OPTIONS, Options
from nbdiff.options.validators import as_operand
from nbdiff.sources import calls, matching
from nbdiff.sources.containers import Entry, is_container
from nbdiff.sources.times import as_entry
from nbdiff.views import DEFAULT_MB
from nbdiff.views.sets import layers, table, words

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from nbdiff.diagnosis.advice import Suggestion
    from nbdiff.views.sets.widget import SetExplorer

TOLERANCES = {"rtol", "atol", "ulp", "preset", "within"}  # the options that set one
_ARCHIVES = (".npz", ".safetensors", ".pt", ".pth", ".h5", ".hdf5", ".gguf")
_KEPT_BYTES = 2**24  # of in-memory arrays are copied, so that later changes do not reach them


@takes_options
def compare_all(
    actual: object,
    expected: object,
    *,
    order: Iterable[str] | None = None,
    rename: matching.Rename | None = None,
    match: Literal["names", "values"] = "names",
    **options: Unpack[Options],
) -> ComparisonSet:
    """Compare two collections of arrays by name, one pair at a time.

    Each side is a mapping, a nested container, a PyTorch module, a folder, or a file that can
    hold several arrays. A name on one side only, or a pair that cannot be compared, fails the set
    and does not stop the rest. Text and other things that hold no numbers are listed.

    Args:
        order: The names in the order of computation. By default a mapping's own order, and
            natural order for files that keep none.
        rename: A mapping or a function from the names of ``actual`` to those of ``expected``.
        match: "values" pairs entries by order, shape and value, whatever their names. They keep
            the names of ``actual``, and one without a partner is listed but fails nothing. The
            outputs of two recordings pair up as in ``compare_models``.
        options: As for ``compare``. One that takes an array may be a collection, by name.

    Raises:
        InputError: If a side cannot be opened, or an option cannot be used.

    Examples:
        >>> result = nbdiff.compare_all({"w": [1.0, 2.0]}, {"w": [1.0, 2.0], "b": [0.5]})
        >>> result["w"].passed, result.missing, result.passed
        (True, ['b'], False)
    """
    arguments = {"actual": actual, "expected": expected, **options}
    written = loading(arguments, calls.of_caller(compare_all, arguments))
    return compare_all_written((actual, expected), order, rename, match, options, written)


def compare_all_written(
    sides: tuple[object, object],
    order: Iterable[str] | None,
    rename: matching.Rename | None,
    match: str,
    options: Mapping[str, Any],
    written: Expressions,
) -> ComparisonSet:
    """Like ``compare_all``, for a caller that knows the user's code for the arguments."""
    if not isinstance(match, str) or match not in ("names", "values"):
        raise InputError(f'match must be "names" or "values"; got {match!r}.')
    if match == "names":
        return collect(*plan(*sides, order, rename, options, written), is_sequence=True)
    from nbdiff.analysis.by_values import match_by_values

    names = side_names(per_name(options)[0])
    entries, skipped = matching.in_order(sides, names, order)
    matches, pairing = match_by_values(entries, names, rename, as_operand)
    matches += [matching.Match(x.name, None, None, x.error) for x in skipped if x.error]
    tasks = _tasks(matches, names, *per_name(options), written)
    result = collect(tasks, names, [x for x in skipped if not x.error], is_sequence=True)
    return with_summary(result, pairing=pairing)


def loading(arguments: Mapping[str, object], written: Expressions) -> Expressions:
    """Turn the code for a path into code for its collection, if ``load`` gives that."""
    found = dict(written)
    for name, value in arguments.items():
        if isinstance(value, str | os.PathLike) and (path := found.pop(name, None)):
            is_archive = Path(value).suffix in _ARCHIVES
            found[name] = path.wrapped("nbdiff.load(", ")") if is_archive else None
    return found


def plan(
    actual: object,
    expected: object,
    order: Iterable[str] | None,
    rename: matching.Rename | None,
    options: Mapping[str, Any],
    written: Expressions,
) -> tuple[list[Task], tuple[str, str], list[Skipped]]:
    """Return a task for each name, the names of the two sides, and what else they hold.

    ``written`` is the user's code for the two collections and the options, as far as it is known.
    """
    shared, own = per_name(options)
    names = side_names(shared)
    matches, skipped = matching.match((actual, expected), names, order, rename)
    return _tasks(matches, names, shared, own, written), names, skipped


def _tasks(
    matches: Iterable[matching.Match],
    names: tuple[str, str],
    shared: Mapping[str, Any],
    own: Mapping[str, Mapping[str, Entry]],
    written: Expressions,
) -> list[Task]:
    if "within" in shared and "baseline" not in shared.keys() | own.keys():
        raise InputError(NEEDS_BASELINE)
    tasks = []
    for name, left, right, error in matches:
        if error:
            tasks.append(Task(name, Outcome("error", None, error)))
        elif left is None or right is None:
            lack = ("missing", names[0]) if left is None else ("extra", names[1])
            tasks.append(Task.lacking(name, *lack))
        else:
            arrays = {option: found[name] for option, found in own.items() if name in found}
            entries = {"actual": left, "expected": right, **arrays}
            code = {**written, **{k: x.code(written.get(k)) for k, x in entries.items()}}
            read = partial(_compare_entries, left, right, arrays, shared, code)
            tasks.append(Task(name, read, left.resident and right.resident))
    return tasks


def per_name(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, dict[str, Entry]]]:
    """Split the options into those for every pair, checked, and those with an array per name."""
    given, own = dict(options), {}
    for option in ARRAY_OPTIONS & given.keys():
        given[option] = matching.opened(given[option])
        if is_container(given[option]):
            own[option] = matching.contents(given.pop(option), option).entries
    return checked(given), own


class Task(NamedTuple):
    """One entry of a set: how to compare it, or why it cannot be."""

    name: str
    read: Callable[[], Comparison] | Outcome
    is_resident: bool = False

    @classmethod
    def lacking(cls, name: str, verdict: str, side: str) -> Task:
        return cls(name, Outcome(verdict, None, f"{side} has no such entry."))


def collect(
    tasks: Sequence[Task],
    names: tuple[str, str],
    skipped: Sequence[Skipped] = (),
    *,
    is_sequence: bool,
    room: float = _KEPT_BYTES,
) -> ComparisonSet:
    members: list[Member] = []
    sources: dict[str, _Source] = {}
    for name, read, is_resident in progress(tasks, "comparing"):
        if isinstance(read, Outcome):
            members.append(Unmatched(name, read))
            continue
        source = _Source(name, read)
        try:
            member, kept = source.measure(room if is_resident else 0)
        except InputError as error:
            members.append(Unmatched(name, Outcome("error", None, str(error))))
            continue
        members.append(member)
        sources[name], room = source, room - kept
    return ComparisonSet(SetSummary(members, names, is_sequence, skipped), sources)


def _compare_entries(
    actual: Entry,
    expected: Entry,
    own: Mapping[str, Entry],
    shared: Mapping[str, Any],
    written: Expressions,
) -> Comparison:
    arrays = {option: entry.get() for option, entry in own.items()}
    sides = as_entry(actual.get()), as_entry(expected.get())
    # Only a set takes times, so the code for them would not run.
    written = {} if any(isinstance(x, Operand) and x.times for x in sides) else written
    return compare_written(*sides, {**shared, **arrays}, written)


def _replaced(source: _Source, own: Mapping[str, Entry], shared: Mapping[str, Any]) -> Comparison:
    return source.get().replace(**shared, **{option: x.get() for option, x in own.items()})


class _Source:
    """Gives one entry's comparison: the one that was kept, or one from a new reading."""

    def __init__(self, name: str, read: Callable[[], Comparison]) -> None:
        self._name, self._read = name, read
        self._kept: Comparison | None = None

    def measure(self, room: float) -> tuple[Compared, int]:
        """Return the figures, and how much of ``room`` bytes was taken to keep the arrays."""
        result = self._read_titled()
        self._summary = scan_of(result).summary
        size = sum(side.values.nbytes for side in arguments_of(result)[:2])
        self._kept = result if size < room else None
        member = Compared.from_scan(self._name, scan_of(result), self._scan)
        return member, size if size < room else 0

    @property
    def is_kept(self) -> bool:
        return self._kept is not None

    def _read_titled(self) -> Comparison:
        return with_provenance(self._read(), title=self._name)

    def _scan(self) -> Scan:
        return scan_of(self.get())

    def get(self) -> Comparison:
        if self._kept is not None:
            return self._kept
        try:
            result = self._read_titled()
        except KeyError:
            result = None
        if result is None or scan_of(result).summary != self._summary:
            raise InputError(
                f"{self._name!r} has changed since it was compared. Compare again, or give copies."
            )
        return result

    def __getstate__(self) -> dict[str, Any]:
        """An open file or a user's function cannot be pickled, so the arrays go in its place."""
        if self._kept is None and _can_be_pickled(self._read):
            return vars(self)
        kept = None
        with suppress(Exception):  # as when its file is closed; the figures are still worth having
            kept = self.get()
        return vars(self) | {"_kept": kept, "_read": partial(_refuse_as_lost, self._name)}


def _can_be_pickled(value: object) -> bool:
    try:
        with Path(os.devnull).open("wb") as nowhere:
            pickle.dump(value, nowhere, pickle.HIGHEST_PROTOCOL)
    except Exception:  # each type raises its own
        return False
    return True


def _refuse_as_lost(name: str) -> NoReturn:
    raise InputError(
        f"{name!r} could no longer be read when this result was pickled. Compare it again."
    )


class ComparisonSet(Immutable, Mapping[str, Comparison]):
    """The immutable result of ``compare_all`` or ``compare_models``: a comparison for each name.

    It is true if it passed. It holds each pair's figures. Beyond 16 MiB of arrays, and for files,
    it reads a pair again when that is asked for.
    """

    __module__ = "nbdiff"
    _set_summary: SetSummary
    _sources: Mapping[str, _Source]

    def __init__(self, set_summary: SetSummary, sources: Mapping[str, _Source]) -> None:
        vars(self).update(_set_summary=set_summary, _sources=sources)

    @property
    def passed(self) -> bool:
        """Whether every pair passes, and no name is alone. A layer without a partner may be."""
        return self._set_summary.passed

    @property
    def missing(self) -> Sequence[str]:
        """The names that only ``expected`` has."""
        return self._set_summary.unpaired("missing")

    @property
    def extra(self) -> Sequence[str]:
        """The names that only ``actual`` has."""
        return self._set_summary.unpaired("extra")

    @property
    def errors(self) -> Mapping[str, str]:
        """Why a pair could not be compared, by name: unequal shapes, or a damaged file."""
        return {
            member.name: member.outcome.evidence for member in self._set_summary.unmatched("error")
        }

    @property
    def first_divergence(self) -> str | None:
        """The entry where the relative error jumps beyond what precision explains, if any.

        The entries of a check, and a model's isolated layers, do not follow from each other. There
        it is the first that fails.
        """
        found = self._set_summary.divergence
        return None if found is None else found.name

    def table(self) -> pd.DataFrame:
        """Tabulate every entry, in order and indexed by name."""
        return table.frame(self._set_summary)

    def culprits(self, n: int = 10) -> pd.DataFrame:
        """Tabulate the ``n`` layers whose own error changes the model's outputs most.

        It runs the reference once for each layer that has an error, with only that error added.

        Raises:
            InputError: If the set does not come from ``compare_models``.
        """
        if not isinstance(n, Integral) or n < 0:
            raise InputError(f"n must be a whole number, 0 or more; got {n!r}.")
        return layers.culprits(self._set_summary, int(n))

    def suggest(self) -> Suggestion:
        """Return one remedy for all pairs. It has ``options`` only if all that fails is noise."""
        from nbdiff.analysis.set_advice import suggest

        return suggest(self._set_summary, lambda options: summary_of(self.replace(**options)))

    @takes_options
    def replace(self, **options: Unpack[Options]) -> ComparisonSet:
        """Compare the same pairs again, with these options laid over the ones first given.

        No model is run again. What could not be compared stays as it is.

        Examples:
            >>> nbdiff.compare_all({"w": [1.0, 2.5]}, {"w": [1.0, 2.0]}).replace(atol=0.5).passed
            True
        """
        summary, isolation = self._set_summary, self._set_summary.isolation
        given: dict[str, Any] = dict(options)
        own = per_name({k: x for k, x in given.items() if k in ARRAY_OPTIONS})[1]
        shared = {name: value for name, value in given.items() if name not in own}
        known = checked({k: x for k, x in shared.items() if k != "axis"})
        if known.get("broadcast") and self.errors:
            raise InputError("some pairs were never compared. Give broadcast to compare_all.")
        if isolation and isolation.is_by_noise and TOLERANCES & known.keys():
            shared = {"rtol": None, "atol": None} | shared
            isolation = dataclasses.replace(isolation, is_by_noise=False)
        tasks = []
        for member in summary.members:
            if isinstance(member, Unmatched):
                tasks.append(Task(member.name, member.outcome))
                continue
            source = self._sources[member.name]
            arrays = {key: x[member.name] for key, x in own.items() if member.name in x}
            tasks.append(
                Task(member.name, partial(_replaced, source, arrays, shared), source.is_kept)
            )
        names = side_names(known) if "names" in known else summary.names
        result = collect(tasks, names, summary.skipped_entries, is_sequence=summary.is_sequence)
        return with_summary(result, pairing=summary.pairing, isolation=isolation)

    def plot(self) -> Figure:
        """Draw the error by entry with matplotlib; for two models, beside the noise."""
        from nbdiff.views.sets import figure

        return figure.draw(self._set_summary)

    def explore(self) -> SetExplorer:
        """Return the live widget: sliders for all pairs, the table, and one pair's explorer."""
        from nbdiff.views.sets.widget import SetExplorer

        return SetExplorer(self._set_summary, lambda name: live_pair(self[name]))

    def to_html(self, path: str | os.PathLike[str], *, max_mb: float = DEFAULT_MB) -> Path:
        """Write the widget as one file that works offline, and return its path.

        If the arrays do not fit in ``max_mb`` megabytes, it holds the elements that matter most.
        """
        from nbdiff.views import report
        from nbdiff.views.sets.report import render

        return report.write(partial(render, self._set_summary), path, max_mb)

    def to_dict(self) -> dict[str, Any]:
        """Return the verdict and the table as strict JSON."""
        return table.as_json(self._set_summary)

    def __getitem__(self, name: str) -> Comparison:
        if name in self:
            return self._sources[self._entry_of(name)].get()
        why = [x.outcome.evidence for x in self._set_summary.members if x.name == name]
        why += ["it has no partner."] if name in (*self.extra, *self.missing) else []
        raise KeyError(f"{name}: {why[0]}" if why else name)

    def __contains__(self, name: object) -> bool:
        return self._entry_of(name) in self._sources

    def _entry_of(self, name: object) -> str:
        """A module that only returns another's output shares that one's entry."""
        pairing, key = self._set_summary.pairing, str(name)
        return pairing.aliases.get(key, key) if pairing and key not in self._sources else key

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    def __len__(self) -> int:
        return len(self._sources)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return words.summary(self._set_summary)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        from nbdiff.views.sets import figure

        return figure.static_preview(self._set_summary)

    __eq__, __hash__ = object.__eq__, object.__hash__  # a mapping's would read every pair


def summary_of(result: ComparisonSet) -> SetSummary:
    """For the rest of the package. As a method, it would be public for good."""
    return result._set_summary  # noqa: SLF001


def with_summary(result: ComparisonSet, **fields: Any) -> ComparisonSet:
    """Return the same pairs with other fields of their ``SetSummary``."""
    summary = dataclasses.replace(summary_of(result), **fields)
    return ComparisonSet(summary, result._sources)  # noqa: SLF001
