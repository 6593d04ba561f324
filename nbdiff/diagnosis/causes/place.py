"""A place with an error of its own: some slices, a border, a tile or a diagonal."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from nbdiff.core.arithmetic import BoolArray, FloatArray, count
from nbdiff.diagnosis import thresholds, wording
from nbdiff.diagnosis.causes.extent import best_slices, exact_box, hit_gains
from nbdiff.diagnosis.findings import Box, Detection, ElementFilter, number
from nbdiff.diagnosis.measuring import LISTED, Measured, measure
from nbdiff.diagnosis.noise.baseline import times_baseline
from nbdiff.diagnosis.numerics import energy, rms, sums
from nbdiff.diagnosis.records import Explanation
from nbdiff.diagnosis.remainder import Remainder
from nbdiff.diagnosis.residuals import Residuals

_HIT = 2.5  # deviations, which one normal error in 80 goes beyond
_LEAST_HITS = 3
_MOST_BOXES = 4  # enough for the border of a volume
_MOST = 0.8  # of the elements; beyond that, it is the rest that is a place
_SWEEPS = 2


class _Found(NamedTuple):
    """A box, as the slices chosen along some axes of the residuals."""

    slices: dict[int, BoolArray]
    inside: BoolArray
    gain: float
    price: float


def region(remainder: Remainder) -> Iterator[Explanation]:
    residuals = remainder.residuals
    if not residuals.axes:
        return
    score = remainder.size / np.maximum(remainder.spread.even, residuals.floor)
    far = math.sqrt(_HIT * score.max())
    choices = [score > _HIT, *([score > far] if far > 4 * _HIT else [])]
    if count(remainder.beyond_rounding) > max(count(choices[0]) * 2, remainder.count / 4):
        choices.append(remainder.beyond_rounding)  # so many are wrong that the deviation is theirs
    for hits in {count(x): x for x in choices}.values():
        boxes: list[_Found] = []
        taken = np.zeros(residuals.count, bool)
        while len(boxes) < _MOST_BOXES and (
            box := _best_box(residuals, hits, remainder.among & ~taken, score)
        ):
            boxes, taken = [*boxes, box], taken | box.inside
            if count(taken) > _MOST * remainder.count:
                break
            # Several tiles can be drawn around any errors. One, or a border, cannot.
            is_simple = len(boxes) == 1 or all(len(x.slices) == 1 for x in boxes)
            is_region = is_simple and count(taken) >= thresholds.ENOUGH_VALUES
            yield Explanation(
                name="place",
                describe=partial(_describe, remainder, [x.slices for x in boxes], taken),
                takes=taken,
                price=sum(x.price for x in boxes),
                leeway=thresholds.REGION if is_region else thresholds.ANY_ERROR,
            )


def _best_box(
    residuals: Residuals, hits: BoolArray, among: BoolArray, score: FloatArray
) -> _Found | None:
    """Grow a box from the worst element, shrink one from the whole array, and take the better."""
    hits = hits & among
    if not _LEAST_HITS <= count(hits) <= _MOST * count(among):
        return None
    rate = count(hits) / count(among)
    worst = int(np.argmax(score * hits))
    around_worst = {
        k: np.arange(n) == residuals.along[k][worst] for k, n in enumerate(residuals.shape)
    }
    found = [
        _climb(residuals, hit_gains(hits, inner, rate / 2) * among, among, start)
        for inner, start in (
            (max(0.6, (1 + rate) / 2), around_worst),
            (min(6 * rate, (1 + rate) / 2), {}),
        )
    ]
    usable = [
        x
        for x in found
        if x.slices
        and x.gain > x.price
        and count(hits & x.inside) >= _LEAST_HITS
        and 2 * count(x.inside) >= count(_members(residuals, x.slices))  # no repeat of another box
    ]
    return max(usable, key=lambda x: _evidence(hits, among, x.inside) - x.price, default=None)


def _climb(
    residuals: Residuals, gains: FloatArray, among: BoolArray, start: dict[int, BoolArray]
) -> _Found:
    """Choose the best slices along each axis in turn, with the other axes held as they are."""
    slices, prices = dict(start), {}
    axes = range(len(residuals.shape))
    for _ in range(_SWEEPS if len(axes) > 1 else 1):
        for k in reversed(axes):
            slices.pop(k, None)
            held = _members(residuals, slices)
            totals = sums(residuals.along[k], gains * held, residuals.shape[k])
            chosen, prices[k] = best_slices(totals, may_scatter=len(axes) > 1)
            if not chosen.all():
                slices[k] = chosen
        if not slices:
            break
    inside = _members(residuals, slices) & among
    return _Found(
        dict(sorted(slices.items())), inside, float(gains[inside].sum()), sum(prices.values()) + 1
    )


def _members(residuals: Residuals, slices: dict[int, BoolArray]) -> BoolArray:
    inside = np.ones(residuals.count, bool)
    for k, chosen in slices.items():
        inside &= chosen[residuals.along[k]]
    return inside


def _evidence(hits: BoolArray, among: BoolArray, inside: BoolArray) -> float:
    """The log-likelihood of the hits, at one rate inside and another outside."""
    total = 0.0
    for part in (inside, among & ~inside):
        size, hit = count(part), count(hits & part)
        total += sum(n * math.log(n / size) for n in (hit, size - hit) if n)
    return total


def _describe(
    remainder: Remainder, found: list[dict[int, BoolArray]], taken: BoolArray
) -> Detection:
    residuals = remainder.residuals
    boxes: list[Box] = [
        tuple(
            (residuals.axes[k], wording.spans_of(residuals.indices[k], x)) for k, x in box.items()
        )
        for box in found
    ]
    if residuals.sampled and remainder.is_raw:
        boxes = [exact_box(remainder, box, taken) for box in boxes]
    element_filter = ElementFilter(boxes=tuple(boxes))
    where = wording.place(residuals.pair, boxes)
    pattern = _pattern_inside(remainder, taken)
    evidence = _in_words(residuals, measure(residuals, element_filter), where, pattern)
    if (
        (times := times_baseline(remainder, taken)) is not None
        and times < 1e9
        and not residuals.sampled
    ):
        evidence += f" The RMS error in that region is {number(times, 2)} times the baseline's."
    return Detection("defect", "localized", evidence, f"Look {where}.", element_filter)


def _pattern_inside(remainder: Remainder, taken: BoolArray) -> str:
    """Say, after a space, by what factor or constant the place is off, if one accounts for it."""
    residuals = remainder.residuals
    error, values = remainder.error[taken], residuals.expected[taken]
    if not remainder.is_raw or residuals.integer or len(np.unique(values)) <= LISTED:
        return ""
    if not residuals.sampled and not residuals.actual[taken].any():
        return " In that region, actual is 0."
    slope, shift = (values.conj() * error).sum() / energy(values), error.mean()
    left_by_factor, left_by_constant = rms(error - slope * values), rms(error - shift)
    left = min(left_by_factor, left_by_constant)
    if left * thresholds.PROOF > min(rms(error), rms(residuals.actual[taken]) or math.inf):
        return ""
    if left_by_constant < left_by_factor:
        word, sign = ("minus", -1) if shift.real < 0 and not shift.imag else ("plus", 1)
        claim = f"expected {word} {wording.value(complex(sign * shift * residuals.unit))}"
    else:
        digits = min(max(4, 2 - math.floor(math.log10(abs(slope)))), 17)
        claim = f"{wording.value(complex(np.round(1 + slope, digits)), digits)} times expected"
    return f" In {'a sample of ' if residuals.sampled else ''}that region, actual is {claim}."


def _in_words(residuals: Residuals, found: Measured, where: str, pattern: str = "") -> str:
    inside, outside = found.inside, found.outside
    differ, others = wording.differ(inside.number), wording.the_others(residuals, found)
    examples = wording.examples(residuals, found, with_indices=False) + pattern
    if inside.number <= LISTED:
        # Along one axis, the place would only repeat their indices.
        return f"{differ}{f' {where}' if len(residuals.axes) > 1 else ''}: {examples}{others}"
    size = f", with an RMS error of {number(inside.rms, 2)}"
    if outside.largest:
        return (
            f"{differ} {where}{size}, against {number(outside.rms, 2)} for the others. {examples}"
        )
    is_off_by_one = residuals.integer and inside.largest == 1
    return f"{differ} {where}{'' if is_off_by_one else size}. {examples}{others}"


def diagonal(remainder: Remainder) -> Iterator[Explanation]:
    """A triangular mask that is off by one is wrong along one diagonal of the last two axes."""
    residuals = remainder.residuals
    hits = remainder.size > _HIT * remainder.deviation
    if len(residuals.axes) < 2 or count(hits) < _LEAST_HITS:
        return
    rows, columns = (residuals.indices[k][residuals.along[k]] for k in (-2, -1))
    offsets = columns - rows
    offset = int(offsets[np.argmax(remainder.size * hits)])
    taken = (offsets == offset) & remainder.among
    if count(hits & taken) >= max(_LEAST_HITS, count(hits) / 2):
        yield Explanation(
            name="place",
            describe=partial(_describe_diagonal, remainder, offset),
            takes=taken,
            price=math.log(2 + 4 * abs(offset) ** 2),
            leeway=thresholds.ANY_ERROR,
        )


def _describe_diagonal(remainder: Remainder, offset: int) -> Detection:
    residuals = remainder.residuals
    element_filter = ElementFilter(diagonal=(*residuals.axes[-2:], offset))
    which = f"diagonal {offset:+}" if offset else "the main diagonal"
    names = " and ".join(wording.axis_name(residuals.pair, k) for k in residuals.axes[-2:])
    evidence = _in_words(residuals, measure(residuals, element_filter), f"on {which} of {names}")
    advice = f"Look at {which}: for < in place of <=, or another k in np.tril or np.triu."
    return Detection("defect", "localized", evidence, advice, element_filter)
