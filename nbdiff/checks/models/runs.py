"""What a run of a model yields, and what each framework must provide to make one."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.core.formats import NumberFormat
from nbdiff.core.indexing import Shape

# By name, the values that take the place of a model's own. Each is made when it is needed.
Given = Mapping[str, Callable[[], Array]]


@dataclass(eq=False)
class Value:
    """One intermediate array."""

    array: Array
    module: str = ""  # whose code computed it
    kind: str = ""  # the module's class, or the node's operator
    is_input: bool = False  # computed between two modules, and seen as the input of the second
    aliases: list[str] = field(default_factory=list)  # as of a parent that only returns it
    is_training: bool | None = None  # the mode of its module, if the framework has modes


@dataclass
class Run:
    values: dict[str, Value] = field(default_factory=dict)  # in the order of computation

    def array(self, name: str) -> Array:
        return self.values[name].array


class Rounding(NamedTuple):
    """How to run a model so that it rounds in another way, which shows its noise."""

    format: NumberFormat | None  # None keeps its format, and moves values by one rounding instead
    is_autocast: bool = False  # the weights keep their format
    like: Mapping[str, NumberFormat] = {}  # the formats of the other model's weights, by name
    is_unfused: bool = False  # attention rounds its scores too, as it does when written out


class Model(Protocol):
    """A model with its inputs. No method leaves a trace in the user's objects."""

    remarks: list[str]  # what a result must say about the way that it is run
    is_quantized: bool

    def outputs(self, rounding: Rounding | None = None) -> Run:
        """Run it as its user does, and return the final outputs."""

    def trace(self, *, reseeded: bool = False) -> Run:
        """Run it, and return every intermediate value."""

    def isolated(
        self, wanted: Collection[str], given: Given, rounding: Rounding | None = None
    ) -> Run:
        """Run it, keep the wanted values, and go on with the given ones in their place."""

    def with_errors(self, names: Collection[str]) -> Callable[[Mapping[str, Array]], Run]:
        """Return a function that adds errors to some of these values, and gives the outputs."""

    def weights(self, value: Value, paired: Collection[str] = ()) -> dict[str, Array]:
        """Return the weights of a value's own module, or of its nodes since a paired value."""

    def weight_formats(self) -> dict[str, tuple[NumberFormat, int]]:
        """Return the format and the size of every floating-point weight."""

    def first_non_finite(self, name: str, given: Given) -> str:
        """Say which operator gave the NaN or the infinity in a value; nothing if unknown."""

    def may_be_random(self) -> bool:
        """Whether the last run drew random numbers."""


def cotangent_for(shape: Shape) -> Array:
    """Return the same random values for every output of a size. Each is exact in bfloat16."""
    return np.asarray(np.random.default_rng(0).integers(-127, 128, shape) / 64, np.float32)
