"""The failing test that a pair came from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Origin:
    assertion: str  # the function that failed, by its full name
    message: str
    test: str = ""
    item: str = ""  # of a collection
    time: str = ""
    seeds: Mapping[str, str] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # where that function and nbdiff disagree
