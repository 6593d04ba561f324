"""Turning measured values into the entries of a set."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from nbdiff.analysis.layers import Isolation, Layer, Pairing
from nbdiff.analysis.set_summary import Outcome
from nbdiff.checks.models.isolation import Isolated
from nbdiff.checks.models.noise import Measurement, unmasked
from nbdiff.comparison import Comparison, compare
from nbdiff.comparison_set import (
    TOLERANCES,
    ComparisonSet,
    Task,
    collect,
    per_name,
    summary_of,
    with_summary,
)
from nbdiff.core.arithmetic import Array
from nbdiff.options.checking import side_names


@dataclass
class Entries:
    """The entries so far, in order, and what must be said about them."""

    options: Mapping[str, Any]
    tasks: list[Task] = field(default_factory=list)
    layers: dict[str, Layer] = field(default_factory=dict)
    partners: dict[str, str] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    extra: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    guessed: list[str] = field(default_factory=list)
    transposed: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.shared, self._own = per_name(self.options)
        self.names = side_names(self.shared)
        self.is_by_noise = not TOLERANCES & self.shared.keys()

    def add(
        self,
        name: str,
        key: str,
        found: Isolated,
        measured: Measurement,
        inherited: float,
        module: str | None = None,
        partner: str | None = None,
    ) -> None:
        """Add the value ``key`` of ``found`` under ``name``."""
        module = found.own.values[key].module if module is None else module
        name = f"{name} [{key}]" if name in self.layers else name
        is_measured = measured.count or measured.is_finite  # it is taken over finite elements
        noise = measured.relative(measured.noise) if is_measured else math.nan
        self.layers[name] = Layer(
            measured.relative_error, noise, inherited, module, measured.is_final
        )
        self.partners[name] = partner or str(found.links[key])
        options = self.shared | {k: x[name].get() for k, x in self._own.items() if name in x}
        options |= measured.tolerance if self.is_by_noise else {}
        has_baseline = "within" in options or not measured.is_rounding
        self.tasks.append(
            Task(name, partial(_compare, partial(found.arrays, key), options, has_baseline))
        )

    def add_error(self, name: str, problem: str) -> None:
        self.tasks.append(Task(name, Outcome("error", None, problem)))

    def collected(
        self,
        notes_on: Callable[[Sequence[str]], Mapping[str, Sequence[str]]],
        effects: Callable[[], Mapping[str, float]],
    ) -> ComparisonSet:
        """Compare the entries. ``notes_on`` takes the names of those that fail."""
        result = collect(self.tasks, self.names, is_sequence=False)
        notes = notes_on([x.name for x in summary_of(result).compared if not x.passed])
        layers = {k: replace(x, notes=tuple(notes.get(k, ()))) for k, x in self.layers.items()}
        return with_summary(
            result,
            pairing=Pairing(
                self.partners, self.extra, self.missing, self.aliases, self.guessed, self.transposed
            ),
            isolation=Isolation(layers, self.remarks, self.is_by_noise, effects),
        )


def _compare(
    arrays: Callable[[], tuple[Array, Array, Array | None]],
    options: Mapping[str, Any],
    has_baseline: bool,
) -> Comparison:
    own, partner, rounded = arrays()
    found: dict[str, Any] = {"where": unmasked(own, partner)}
    if has_baseline:
        found["baseline"] = rounded
    return compare(own, partner, **found | dict(options))
