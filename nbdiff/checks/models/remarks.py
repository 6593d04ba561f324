"""What ``compare_models`` says beside its figures."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from nbdiff.analysis.logits import logit_statistics
from nbdiff.analysis.outputs import OUTPUT
from nbdiff.analysis.pairing import is_guess
from nbdiff.checks.models.isolation import Isolated, fits, unpaired_after
from nbdiff.checks.models.noise import Measurement, measure
from nbdiff.checks.models.runs import Model, Rounding, Run
from nbdiff.comparison import compare, scan_of
from nbdiff.core.errors import InputError, describe_error
from nbdiff.core.escaping import printable
from nbdiff.core.formats import format_of
from nbdiff.views.sets.words import some
from nbdiff.views.text import roughly

_PROJECTIONS = {"Linear", "Gemm", "MatMul"}  # a model that ends in one is taken to give logits


def randomness(model: Model, side: str, values: Run, outputs: Run) -> list[str]:
    """Warn of a model whose values change from run to run by more than rounding does."""
    first = outputs.array(OUTPUT)
    repeats = any(
        x.array.shape == first.shape and np.array_equal(x.array, first)
        for x in reversed(values.values.values())
    )
    if repeats and not model.may_be_random():
        return []
    again = model.trace(reseeded=True)
    for name, value in values.values.items():
        if fits(again, name, value.array.shape):
            measured = measure(again.array(name), value.array)
            if not (measured.is_too_large and measured.relative(measured.error) > 1e-4):
                continue
        return [
            f"warning (random): {side} is random: two runs of it first differ at "
            f"{printable(name)}. If dropout was left on, call .eval()."
        ]
    return []


def modes(found: Isolated, sides: tuple[str, str]) -> Iterator[str]:
    """Name the layers that are in training mode on one side only."""
    for trains, evaluates, wanted in (*sides, (True, False)), (*sides[::-1], (False, True)):
        if names := [
            name
            for name, link in found.links.items()
            for other in [found.reference.values[link.pieces[0].name]]
            if (found.own.values[name].is_training, other.is_training) == wanted
        ]:
            yield (
                f"modes differ: {trains} is in training mode and {evaluates} in evaluation mode, "
                f"at {some(names)}. If that is not meant, call .eval()"
            )


def no_cast(rounding: Rounding, names: tuple[str, str], error: InputError) -> str:
    assert rounding.format
    return (
        f"{names[1]} does not run in {rounding.format.name} "
        f"({describe_error(error.__cause__ or error)}), so the noise leaves out the rounding "
        "inside its layers, and right layers may fail"
    )


def quantized(side: str) -> str:
    return (
        f"{side} is quantized, and the noise leaves that out, so a layer may fail without a bug. "
        "culprits() ranks the layers by their effect on the outputs"
    )


def undone(names: Sequence[str]) -> str:
    return (
        f"left unpaired, since they differ from their likeliest partners but the layers after them "
        f"agree: {some(names)}"
    )


def on_output(
    name: str, found: Isolated, measured: Measurement, last: Collection[str]
) -> list[str]:
    """Say what the error of logits does to the predictions, and warn of a weak check."""
    own, partner, _ = found.arrays(name)
    pieces = found.links[name].pieces
    keys = [*found.own.values[name].aliases, *found.reference.values[pieces[0].name].aliases]
    is_only = len(found.own.values) == 1 and not _PROJECTIONS.isdisjoint(last)
    lines = []
    if name == OUTPUT and measured.size and measured.largest_error >= measured.size:
        lines.append(
            f"rounding alone changes {name} by {roughly(measured.relative(measured.noise), 2)}, "
            "so only the layers say much"
        )
    is_real = format_of(own.dtype).kind == "float" and own.ndim and own.shape[-1] > 1
    if is_real and (is_only or any("logits" in key for key in keys)):
        figures = logit_statistics(scan_of(compare(own, partner)))
        if rows := int(figures["logit_rows"]):
            differing = round(rows * (1 - figures["top1_agreement"]))
            lines.append(
                f"{printable(name)} as logits: the top one differs at {differing:,} of {rows:,} "
                f"{'position' if rows == 1 else 'positions'}, and the mean KL divergence is "
                f"{roughly(figures['kl_divergence'], 2)}"
            )
    return lines


def unpaired_beside(
    name: str, order: Sequence[str], found: Isolated, sides: tuple[str, str]
) -> Iterator[str]:
    """Name the values just before a layer that have no partner, since it may carry their error.

    If its partner is a guess, that may belong to a value after it, so those are named too.
    """
    link = found.links[name]
    runs = (
        (order, name, found.links),
        (list(found.reference.values), link.pieces[0].name, found.taken),
    )
    for where, step in [("before", -1), ("after", 1)] if is_guess(link) else [("before", -1)]:
        if parts := [
            f"{some(alone[::step])} in {side}"
            for side, (names, own, paired) in zip(sides, runs, strict=True)
            if (alone := unpaired_after(own, names[::step], paired))
        ]:
            listed = "; ".join(parts)
            yield f"the cause may also lie just {where} it, in what has no partner: {listed}"
