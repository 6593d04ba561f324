"""What a set knows beyond its pairs, if they were not matched by name or were run in isolation."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Pairing:
    """Who was paired with whom. ``extra`` and ``missing`` do not fail the set."""

    partners: Mapping[str, str]  # in words, by the names of ``actual``
    extra: Sequence[str]
    missing: Sequence[str]
    aliases: Mapping[str, str] = field(default_factory=dict)  # other names of the entries
    guessed: Collection[str] = ()  # paired by order and shape alone
    transposed: Sequence[str] = ()  # compared with their partners transposed
    remarks: Sequence[str] = ()  # on the outputs


@dataclass(frozen=True)
class Layer:
    """The relative L2 errors of one entry of two models."""

    own: float
    noise: float
    inherited: float  # in a plain run, where it includes the errors of the layers before it
    module: str  # of ``actual``, under which the entry is shown
    is_final: bool = False  # an output of a plain run, so its error is not only its own
    notes: tuple[str, ...] = ()  # on its weights, on a NaN, or on its neighbours without partners


@dataclass(frozen=True)
class Isolation:
    """The findings of ``compare_models``."""

    layers: Mapping[str, Layer]
    remarks: Sequence[str]
    is_by_noise: bool  # no tolerance was given, so each entry's follows from its noise
    # Runs the models again, and returns each layer's effect on the outputs.
    effects: Callable[[], Mapping[str, float]] | None

    def __getstate__(self) -> dict[str, Any]:
        """The models stay behind."""
        return vars(replace(self, effects=None))
