"""``compare_models``: the runs that it makes, in order, and what it says about them."""

from __future__ import annotations

import statistics
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from nbdiff.analysis.outputs import pair_outputs
from nbdiff.analysis.pairing import is_guess
from nbdiff.checks.models import remarks
from nbdiff.checks.models.culprits import Effects
from nbdiff.checks.models.entries import Entries
from nbdiff.checks.models.isolation import (
    Isolated,
    allow_for_other_attention,
    isolate,
    items_of,
    rounding_for,
    without_undone,
)
from nbdiff.checks.models.loading import check_backward, open_model
from nbdiff.checks.models.noise import measure
from nbdiff.checks.models.runs import Model, Rounding, Run
from nbdiff.checks.models.store import Store
from nbdiff.checks.models.weights import weights_note
from nbdiff.comparison_set import ComparisonSet, Task
from nbdiff.core.errors import InputError
from nbdiff.core.formats import format_of
from nbdiff.engine.progress import progress
from nbdiff.options.signatures import takes_options
from nbdiff.options.table import Options
from nbdiff.sources.matching import Rename, chosen_pairs


@takes_options
def compare_models(
    actual: object,
    expected: object,
    x: object,
    *,
    backward: bool = False,
    rename: Rename | None = None,
    **options: Unpack[Options],
) -> ComparisonSet:
    """Run two models on one input, and compare them layer by layer, by the names of ``actual``.

    Layers pair up by order, shape and value. Each gets its partner's inputs, so its error is its
    own. With no tolerance given, the set passes if no layer adds more than rounding explains, and
    the outputs of a plain run agree too, by key or by position. The models are left as they were.

    Args:
        actual: A PyTorch module, or an ONNX model or its path.
        expected: The reference, likewise.
        x: An array, a tuple of arguments or a mapping of keywords. Floats are cast to each model's
            format.
        backward: Also compare the gradients, from the outputs back. Both must be PyTorch's.
        rename: A mapping or a function from names of ``actual`` to those of ``expected``, for the
            pairs that are not found without it.
        options: As for ``compare``. A tolerance takes the place of the measured noise.

    Raises:
        InputError: If a model cannot be opened or run, or an option cannot be used.

    Examples:
        >>> import copy, torch
        >>> reference = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.GELU())
        >>> port = copy.deepcopy(reference)
        >>> port[1].approximate = "tanh"
        >>> nbdiff.compare_models(port, reference, torch.randn(4, 8)).first_divergence
        '1'
    """
    entries, store = Entries(options), Store()
    sides = zip((actual, expected), entries.names, strict=True)
    models = [open_model(model, x, side, store) for model, side in sides]
    check_backward(backward, actual, expected)
    check = _Check(models[0], models[1], entries, rename)
    steps = [check.trace, check.isolate, check.measure_noise, check.add_layers, check.add_outputs]
    for step in progress([*steps, check.add_gradients] if backward else steps, "running", "step"):
        step()
    return entries.collected(check.notes_on, check.effects())


class _Check:
    """The steps of ``compare_models``. Each leaves its results for those after it."""

    def __init__(self, actual: Model, expected: Model, entries: Entries, rename: Rename | None):
        self._actual, self._expected = actual, expected
        self._entries, self._rename = entries, rename
        self._precision = entries.shared.get("precision")

    def trace(self) -> None:
        runs = []
        for model, side in zip((self._actual, self._expected), self._entries.names, strict=True):
            outputs, values = model.outputs(), model.trace()
            self._entries.remarks += [
                *model.remarks,
                *remarks.randomness(model, side, values, outputs),
            ]
            runs.append((outputs, values))
        (self._outputs, self._plain), (self._wanted_outputs, self._reference) = runs
        if self._actual.is_quantized and not self._expected.is_quantized:
            self._entries.remarks.append(remarks.quantized(self._entries.names[0]))

    def isolate(self) -> None:
        sides = items_of(self._plain), items_of(self._reference)
        renamed = chosen_pairs(
            self._rename, _names(sides[0]), _names(sides[1]), self._entries.names
        )
        self._found = isolate(self._actual, self._plain, self._reference, renamed, self._precision)
        self._chosen = set()
        for name in renamed:
            first = next(x.name for x in sides[0] if name in (x.name, *x.aliases))
            self._chosen.add(first)
            if first not in self._found.links:
                problem = f"rename pairs it with {renamed[name]!r}, but their sizes differ."
                self._entries.add_error(first, problem)

    def measure_noise(self) -> None:
        self._rounding = rounding_for(self._actual, self._expected, self._found)
        try:
            self._measure_with(self._rounding)
        except InputError as error:
            if self._rounding.format is None:
                raise
            self._entries.remarks.append(
                remarks.no_cast(self._rounding, self._entries.names, error)
            )
            self._rounding = Rounding(None)
            self._measure_with(self._rounding)
        found = self._found

        def run(left: Collection[str]) -> Run:
            return self._actual.isolated(found.links, found.given(left))

        if undone := without_undone(found, self._measured, run, self._chosen):
            links = {name: link for name, link in found.links.items() if name not in undone}
            self._found = found = replace(found, links=links, undone=undone)
            own = self._actual.isolated(links, found.given()).values
            values = {k: replace(found.own.values[k], array=own[k].array) for k in links}
            self._found = replace(found, own=Run(values))
            self._measure_with(self._rounding)
            self._entries.remarks.append(remarks.undone(undone))
        given = self._found.given_to_expected()
        self._rounding = allow_for_other_attention(
            self._found,
            self._measured,
            self._rounding,
            lambda wanted, rounding: self._expected.isolated(wanted, given, rounding),
        )

    def _measure_with(self, rounding: Rounding) -> None:
        given = self._found.given_to_expected()
        rounded = self._expected.isolated(given, given, rounding)
        self._found = replace(self._found, rounded=rounded)
        self._measured = {name: self._found.measure(name) for name in self._found.links}

    def add_layers(self) -> None:
        found, entries = self._found, self._entries
        for name, link in found.links.items():
            plain = measure(self._plain.array(name), link.partner(self._reference.array))
            entries.add(name, name, found, self._measured[name], plain.relative_error)
            entries.aliases |= dict.fromkeys(self._plain.values[name].aliases, name)
        taken = found.taken
        entries.extra += [name for name in self._plain.values if name not in found.links]
        entries.missing += [name for name in found.reference.values if name not in taken]
        entries.guessed += [name for name, link in found.links.items() if is_guess(link)]
        entries.transposed += [name for name, link in found.links.items() if link.transposes]
        entries.remarks += remarks.modes(found, entries.names)
        self._order = list(self._plain.values)
        self._last_kinds = {
            x.kind for run in (self._plain, self._reference) for x in [*run.values.values()][-1:]
        }
        del self._plain

    def add_outputs(self) -> None:
        entries, outputs, wanted = self._entries, self._outputs, self._wanted_outputs
        paired = pair_outputs(items_of(outputs), items_of(wanted), entries.names)
        links = paired.links
        self._final = found = Isolated(links, outputs, wanted, Run(), self._precision)
        if any(not np.array_equal(*found.arrays(name)[:2]) for name in links):
            self._final = found = replace(found, rounded=self._expected.outputs(self._rounding))
        noises = [x.relative(x.noise) for x in self._measured.values() if x.size]
        usual = statistics.median(noises or [0.0])
        for name in links:
            measured = measure(*found.arrays(name), self._precision, noise_of_layers=usual)
            entries.add(name, name, found, measured, measured.relative_error)
            entries.remarks += remarks.on_output(name, found, measured, self._last_kinds)
        for name, problem in paired.errors.items():
            entries.add_error(name, problem)
        entries.tasks += [Task.lacking(x, "missing", entries.names[0]) for x in paired.missing]
        entries.extra += [x for x in outputs.values if x not in links and x not in paired.errors]
        entries.missing += paired.unused
        entries.remarks += paired.remarks

    def add_gradients(self) -> None:
        from nbdiff.checks.models.gradients import GradientCheck

        if not self._final.links:
            self._entries.remarks.append("no output has a partner, so no gradient was compared")
            return
        models: Any = self._actual, self._expected
        GradientCheck(models[0], models[1], self._found, self._final).add_to(
            self._entries, self._rounding
        )

    def notes_on(self, failing: Sequence[str]) -> Mapping[str, Sequence[str]]:
        """Say more about the first layer that fails, and about the first with a NaN."""
        found = self._found
        layers = [name for name in failing if name in found.links]
        notes: dict[str, list[str]] = {name: [] for name in layers}
        if first := next((x for x in layers if not self._measured[x].is_finite), None):
            notes[first].append(self._source_of_non_finite(first))
        for name in layers[:1]:
            notes[name].append(weights_note(self._actual, self._expected, name, found))
            notes[name] += remarks.unpaired_beside(name, self._order, found, self._entries.names)
        return {name: list(filter(None, lines)) for name, lines in notes.items()}

    def _source_of_non_finite(self, name: str) -> str:
        found = self._found
        if not np.isfinite(found.own.array(name)).all():
            return self._actual.first_non_finite(name, found.given())
        given = found.given_to_expected()
        notes = (self._expected.first_non_finite(x.name, given) for x in found.links[name].pieces)
        return next((f"in {self._entries.names[1]}, {note}" for note in notes if note), "")

    def effects(self) -> Effects:
        names = [
            name
            for name, x in self._measured.items()
            if (x.error or not x.is_finite)
            and format_of(self._found.own.array(name).dtype).kind == "float"
        ]
        return Effects(self._expected, self._found, self._wanted_outputs, names)


def _names(items: Sequence[Any]) -> Iterator[str]:
    return (name for item in items for name in (item.name, *item.aliases))
