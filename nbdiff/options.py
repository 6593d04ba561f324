"""Checking the arguments of ``compare``, and turning them into a pair and its settings."""

from __future__ import annotations

import difflib
import math
import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from nbdiff.core.arithmetic import Array
from nbdiff.core.blocks import Shape
from nbdiff.core.errors import InputError
from nbdiff.core.formats import FORMATS, NumberFormat, format_named
from nbdiff.core.origin import Origin
from nbdiff.core.pair import Operand, Pair
from nbdiff.core.presets import PRESETS, Preset
from nbdiff.core.selected import Selected
from nbdiff.core.settings import IGNORABLE, Settings, Tolerance
from nbdiff.core.walk import Job, walk
from nbdiff.sources import alignment, shapes
from nbdiff.sources.files import load, only_array
from nbdiff.sources.memory import from_memory
from nbdiff.views.names import printable

Source = ArrayLike | os.PathLike[str]
_DEFAULT_NAMES = ("actual", "expected")
_DEFAULT_BOUNDARY = 0.01
ARRAY_OPTIONS = {"unrounded", "where", "uncertainty", "inputs", "baseline"}
PAIR_OPTIONS = {"names", "broadcast", "precision", "finite_difference", *ARRAY_OPTIONS}


class Options(TypedDict, total=False):
    """The keywords of ``compare``. None stands for the default."""

    rtol: float | Mapping[Any, float] | None
    atol: float | Mapping[Any, float] | None
    ulp: int | None
    etol: float | None
    preset: str | None
    precision: object
    equal_nan: bool | None
    broadcast: bool | None
    near_zero: float | None
    unrounded: Source | None
    boundary: float | None
    ignore: str | Iterable[str] | None
    where: Source | None
    uncertainty: Source | None
    names: tuple[str, str] | None
    inputs: Source | None
    baseline: Source | None
    finite_difference: bool | None


def as_operand(value: object, name: str) -> Operand:
    if isinstance(value, Operand):
        return value
    if isinstance(value, str | os.PathLike):
        value = only_array(load(value), value)
    return from_memory(value, name)


def checked(options: Mapping[str, object]) -> dict[str, Any]:
    """Check each option alone, in a form that later changes to the caller's objects leave alone."""
    if unknown := options.keys() - _CHECKS.keys():
        name = min(unknown)
        guess = difflib.get_close_matches(name, _CHECKS, n=1)
        remedy = f"Did you mean {guess[0]!r}?" if guess else f"Choose from {', '.join(_CHECKS)}."
        raise InputError(f"there is no option {name!r}. {remedy}")
    return {
        name: _CHECKS[name](value, name) for name, value in options.items() if value is not None
    }


def side_names(options: Mapping[str, Any]) -> tuple[str, str]:
    """What error messages call the two sides."""
    actual, expected = options.get("names", _DEFAULT_NAMES)
    return printable(actual), printable(expected)


def make_pair(
    actual: Operand, expected: Operand, options: Mapping[str, Any], origin: Origin | None = None
) -> Pair:
    broadcast = options.get("broadcast", False)
    names = side_names(options)
    actual, expected = alignment.align(actual, expected, names, broadcast)
    shape = shapes.common_shape(actual.values.shape, expected.values.shape, names, broadcast)
    labels = alignment.joint_labels(actual, expected, shape)
    model = replace(shapes.stretch(actual, shape), labels=labels)
    model = replace(model, from_text=actual.from_text or expected.from_text)
    actual_format, expected_format = _formats(actual, expected)

    def per_element(name: str, may_broadcast: bool) -> Array | None:
        if (given := options.get(name)) is None:
            return None
        given = alignment.follow(given, model, (name, names[0]), may_broadcast)
        return _fitted(given, shape, name, may_broadcast)

    inputs = None
    if "inputs" in options and (options["inputs"].values.ndim or not shape):
        with suppress(InputError):  # an operator's input need not have one value per element
            inputs = per_element("inputs", may_broadcast=False)
    pair = Pair(
        actual=replace(shapes.stretch(actual, shape), format=actual_format),
        expected=replace(shapes.stretch(expected, shape), format=expected_format),
        names=options.get("names", _DEFAULT_NAMES),
        precision=options.get("precision"),
        unrounded=per_element("unrounded", broadcast),
        where=per_element("where", may_broadcast=True),
        uncertainty=per_element("uncertainty", may_broadcast=True),
        inputs=inputs,
        baseline=per_element("baseline", broadcast),
        finite_difference=options.get("finite_difference", False),
        broadcast=actual.values.shape != expected.values.shape,
        labels=labels,
        origin=origin,
    )
    _check_uncertainty(pair)
    return pair


def make_settings(pair: Pair, options: Mapping[str, Any]) -> Settings:
    ignore = options.get("ignore", ())
    if "boundary" in ignore and pair.before_rounding is None:
        raise InputError(
            "ignore='boundary' needs real values: complex ones have no rounding boundary."
            if pair.grid is None
            else "ignore='boundary' needs the values before rounding, or it would excuse every "
            "off-by-one. Give them as unrounded=, on the scale of the output."
        )
    return Settings(
        tolerance=tolerance_for(pair.formats, options),
        etol=options.get("etol", 0.0),
        equal_nan=options.get("equal_nan", _preset_of(options).equal_nan),
        near_zero=options.get("near_zero"),
        boundary=options.get("boundary", _DEFAULT_BOUNDARY),
        ignore=ignore,
    )


def tolerance_for(formats: tuple[NumberFormat, ...], options: Mapping[str, Any]) -> Tolerance:
    only_ulp = options.keys() & {"rtol", "atol", "ulp", "preset"} == {"ulp"}

    def chosen(name: str) -> float:
        given = options.get(name, 0.0 if only_ulp else {})
        if isinstance(given, dict):
            return _preset_of(options).loosest(name, formats, given)
        return float(given)

    return Tolerance(chosen("rtol"), chosen("atol"), options.get("ulp"))


def _preset_of(options: Mapping[str, Any]) -> Preset:
    return PRESETS[options.get("preset", "torch")]


def _formats(actual: Operand, expected: Operand) -> tuple[NumberFormat, NumberFormat]:
    if actual.borrows_format and expected.borrows_format:
        joint = FORMATS[np.result_type(actual.values.dtype, expected.values.dtype).name]
        return joint, joint
    return (
        (expected if actual.borrows_format else actual).format,
        (actual if expected.borrows_format else expected).format,
    )


def _fitted(given: Operand, shape: Shape, name: str, may_broadcast: bool) -> Array:
    own = given.values.shape
    fits = own in (shape, ()) or (may_broadcast and shapes.broadcast_shape(own, shape) == shape)
    if not fits:
        raise InputError(
            f"{name} has shape {own}, but the arrays have {shape}. Give one value per element."
        )
    return shapes.stretch(given, shape).values


def _check_uncertainty(pair: Pair) -> None:
    def is_unusable(arrays: Sequence[Array], block: Selected) -> bool:
        values, *where = map(block.read, arrays)
        return not ((values[where[0]] if where else values).astype(np.float64) >= 0).all()

    if pair.uncertainty is not None:
        given = [array for array in (pair.uncertainty, pair.where) if array is not None]
        if any(walk(given, Job(is_unusable, operator.or_))):
            raise InputError(
                "uncertainty holds a negative value or NaN. Give 0 there, "
                "or leave those elements out with where=."
            )


def _scalar(value: object) -> Any:
    """Unwrap a NumPy scalar or a zero-dimensional array."""
    return value.item() if getattr(value, "ndim", None) == 0 and hasattr(value, "item") else value


def _number(value: object, name: str) -> float:
    number = _scalar(value)
    try:
        result = math.nan if isinstance(number, str | bytes | bool) else float(number)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not 0 <= result < math.inf:
        raise InputError(f"{name} must be a finite number, 0 or more; got {value!r}.")
    return abs(result)  # dividing by -0.0 would give a ratio of minus infinity


def _tolerance(value: object, name: str) -> float | dict[str, float]:
    if isinstance(value, Mapping):
        return {format_named(key, name).name: _number(item, name) for key, item in value.items()}
    return _number(value, name)


def _whole_number(value: object, name: str) -> int:
    if not _number(value, name).is_integer():
        raise InputError(f"{name} must be a whole number of steps, or None; got {value!r}.")
    return int(_scalar(value))


def _share(value: object, name: str) -> float:
    if (share := _number(value, name)) > 1:
        raise InputError(f"{name} is a share from 0 to 1, such as 0.01 for 1%; got {value!r}.")
    return share


def _flag(value: object, name: str) -> bool:
    flag = _scalar(value)
    if not isinstance(flag, int) or flag not in (0, 1):
        raise InputError(f"{name} must be True or False; got {value!r}.")
    return bool(flag)


def _preset(value: object, name: str) -> str:
    if not isinstance(value, str) or value not in PRESETS:
        raise InputError(f"unknown {name} {value!r}. Choose from {', '.join(PRESETS)}.")
    return value


def _precision(value: object, name: str) -> NumberFormat:
    return value if isinstance(value, NumberFormat) else format_named(value, name)


def _ignore(value: object, name: str) -> tuple[str, ...]:
    value = _scalar(value)
    items = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    for item in items:
        if not isinstance(item, str) or item not in IGNORABLE:
            raise InputError(f"cannot {name} {item!r}. Choose from {', '.join(IGNORABLE)}.")
    return tuple(item for item in IGNORABLE if item in items)


def _names(value: object, name: str) -> tuple[str, str]:
    match value:
        case (str(first), str(second)):
            return first, second
    raise InputError(f"{name} must be two strings, such as ('kernel', 'reference'); got {value!r}.")


def _real_array(value: object, name: str) -> Operand:
    operand = as_operand(value, name)
    if operand.mask is not None:
        raise InputError(f"{name} has masked elements. Give them values, with .filled().")
    if operand.format.kind == "complex":
        raise InputError(f"{name} is complex. Give real numbers.")
    return operand


def _mask(value: object, name: str) -> Operand:
    operand = _real_array(value, name)
    if operand.values.dtype != bool and operand.values.size:
        raise InputError(
            f"{name} must be a boolean mask, not {operand.format.name}. Convert it: mask != 0."
        )
    return operand


_CHECKS = {
    "rtol": _tolerance,
    "atol": _tolerance,
    "ulp": _whole_number,
    "etol": _share,
    "preset": _preset,
    "precision": _precision,
    "equal_nan": _flag,
    "broadcast": _flag,
    "near_zero": _number,
    "unrounded": _real_array,
    "boundary": _number,
    "ignore": _ignore,
    "where": _mask,
    "uncertainty": _real_array,
    "names": _names,
    "inputs": as_operand,
    "baseline": as_operand,
    "finite_difference": _flag,
}
