"""Error that follows a formula: a factor, an offset, or some function of the value.

Each is a least-squares fit to the error, in units of its noise, with one coefficient per group.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nbdiff.analysis.findings import Clue, Verdict, number, percent
from nbdiff.analysis.study import OUTLIER, Study, count, median, per_slice, rms, thinned
from nbdiff.core.arithmetic import Array, BoolArray, FloatArray
from nbdiff.core.blocks import Shape

_VALUE_BINS, _PER_BIN = 48, 16
_WHOLE = 0.9  # a fit that explains this share of the error is the error
# Rounded weights times inputs with a mean shift each output channel, by up to a sixth of the
# variance after a ReLU. Less than this is no evidence.
_SUSPECT_SHARE, _CLEAR_SHARE = 0.08, 0.2
_SLICES_TO_AGREE = 8
_FEW_ROUNDINGS = 8  # of constants, which scale every element alike


@dataclass(frozen=True)
class _Fit:
    coefficients: FloatArray
    predicted: FloatArray  # error, per element
    share: float  # of the error's energy, less what so many coefficients explain by chance
    significant: bool


class _Candidate(NamedTuple):
    fit: _Fit
    clue: Clue


def systematic(study: Study, among: BoolArray) -> Clue | None:
    """Return the simplest formula that explains about as much as any."""
    fitter = _Fitter(study, among & study.active)
    if fitter.count < 3 or not fitter.energy:
        return None
    found = [x for detect in _DETECTORS for x in detect(study, fitter) if x.fit.significant]
    # What is left must look like rounding, or the formula is only a shadow of something else.
    found = [
        x
        for x in found
        if x.clue.cause == "other"
        or x.fit.share > _WHOLE
        or study.relative(study.error - x.fit.predicted, fitter.among) <= 2 * study.rounding_limit
    ]
    found = [x for x in found if x.clue.verdict == "defect"] or found
    unexplained = min((1 - x.fit.share for x in found), default=0)
    return next((x.clue for x in found if 1 - x.fit.share <= 1.1 * unexplained + 0.01), None)


class _Fitter:
    def __init__(self, study: Study, among: BoolArray) -> None:
        self.study, self.among, self.count = study, among, count(among)
        # Outliers are weighed down to the edge of the noise, so that none decides a fit alone.
        noise = (
            max(1 / study.unit, median(np.abs(study.error[among])))
            if study.integer
            else study.noise
        )
        self.weight = among / np.maximum(noise, np.abs(study.error) / OUTLIER)
        self.score = study.error * self.weight
        self.energy = float(np.sum(self.score**2))

    def overall(self, term: FloatArray | float) -> _Fit:
        """One coefficient. Errors in a row share roundings, so whole slices must agree on it."""
        term = term * self.weight
        products, norm = self.score * term, float(np.sum(term**2))
        coefficient = products.sum() / norm if norm else 0.0
        residual = products - coefficient * term**2
        variances = [np.sum(residual**2) * self.count / (self.count - 1)]
        variances += [
            np.sum(per_slice(residual, axis) ** 2) * length / (length - 1)
            for axis, length in enumerate(residual.shape)
            if _SLICES_TO_AGREE <= length < residual.size
        ]
        # Student's t has heavier tails when there are few elements.
        bar = OUTLIER * (1 + 16 / (self.count - 1) + 400 / (self.count - 1) ** 3)
        significant = products.sum() ** 2 > bar**2 * max(variances)
        predicted = np.divide(coefficient * term, self.weight, where=self.among, out=term * 0)
        share = coefficient**2 * norm / self.energy
        return _Fit(np.array([coefficient]), predicted, share, bool(significant))

    def grouped(self, term: FloatArray | float, group: Array, target: Array | None = None) -> _Fit:
        score = self.score if target is None else target * self.weight
        group = np.broadcast_to(group, score.shape)
        weighted = term * self.weight
        products, norms = (
            np.bincount(group.ravel(), (weighted * x).ravel()) for x in (score, weighted)
        )
        coefficients = np.divide(products, norms, where=norms > 0, out=norms * 0)
        groups, energy = count(norms), float(np.sum(score**2))
        explained = float(coefficients @ products)
        if not groups or self.count < 3 * groups or not energy:
            return _Fit(coefficients, score * 0, 0.0, False)
        variance = max(energy - explained, 0) / (self.count - groups)
        # Six deviations of a chi-square with this many degrees of freedom, tail included.
        bar = groups + OUTLIER * math.sqrt(2 * groups) + OUTLIER**2
        share = (explained - groups * variance) / energy
        return _Fit(coefficients, coefficients[group] * term, share, explained > bar * variance)

    def slices(self) -> Iterator[tuple[int, Array]]:
        """Each axis's number in the pair, and every element's slice along it."""
        shape = self.score.shape
        for k, axis in enumerate(self.study.axes):
            if self.count >= 3 * shape[k]:
                yield (
                    axis,
                    np.arange(shape[k]).reshape([-1 if j == k else 1 for j in range(len(shape))]),
                )

    def above_floor(self, fit: _Fit) -> float:
        """The size of the fitted error, in units of what the format loses anyway."""
        return rms((fit.predicted / self.study.floor)[self.among])

    def clue(self, fit: _Fit, verdict: Verdict, cause: str, evidence: str, step: str) -> _Candidate:
        size = rms(fit.predicted[self.among]) / (self.study.rms or 1e-150)
        if verdict == "unsure":
            step = "Rounding can do this too. Give baseline=, a trusted result in this precision."
        return _Candidate(fit, Clue(verdict, cause, evidence, step, size=size))


def _scale(study: Study, fitter: _Fitter) -> Iterator[_Candidate]:
    fit = fitter.overall(study.expected)
    slope, unit = float(fit.coefficients[0]), study.roundoff
    # One constant rounded to a coarse format is off by a third of its roundoff, on average.
    clear, suspect = (unit / 2, unit / 4) if study.coarse else (_FEW_ROUNDINGS * unit,) * 2
    if abs(slope) <= suspect or fit.share < 0.01:
        return
    spread = rms((study.error - fit.predicted)[fitter.among]) / study.rms / math.sqrt(fitter.count)
    name = _name_of(
        1 + slope, min(4 * spread + 2 * min(unit, 2.0**-22), abs(slope) / 4), study.pair.shape
    )
    name *= 4 * spread < abs(slope) / 8
    digits = max(4, 3 - math.floor(math.log10(abs(slope))))
    factor = number(1 + slope if abs(1 + slope) > 1e-12 else 0, min(digits, 17))
    evidence = (
        f"actual is {factor} times expected{name and f', which is {name}'}; "
        f"that explains {percent(fit.share)} of the error."
    )
    step = f"Look for a factor of {name or factor}."
    # One rounded input scales all that is made from it. Only many rows and columns rule that out.
    cross_checked = sum(length >= _SLICES_TO_AGREE for length in study.error.shape) > 1
    certain = abs(slope) > clear and (cross_checked or fit.share > 0.75 or abs(slope) > 2.0**-7)
    verdict: Verdict = "defect" if certain else "unsure"
    yield fitter.clue(fit, verdict, "scale", evidence, step)


def _name_of(factor: float, slack: float, shape: Shape) -> str:
    """Name a factor that is one of the usual suspects, to within ``slack``."""
    size, inverted = abs(factor), abs(factor) < 1
    if not 1e-9 < size < 1e9 or size == 1:
        return ""
    above = max(size, 1 / size)
    whole, square = round(above), round(above**2)
    # Numerators and denominators of factors above 1, with their values.
    known = [
        (str(whole), "1", whole),
        (f"sqrt({square})", "1", square**0.5),
        ("1", "ln(2)", 1 / math.log(2)),
    ]
    names = {f"{b}/{a}" if inverted else f"{a}/{b}": value for a, b, value in known}
    # Many n fit a factor this close to 1. A likely one will do, and another if it fits very well.
    nearest = (round(above**power / (above**power - 1)) for power in (1, 2))
    for n in (*shape, *(2**k for k in range(2, 17)), *(n for n in nearest if slack * n * n < 0.02)):
        if n > 2:
            ratio = f"{n - 1}/{n}" if inverted else f"{n}/{n - 1}"
            names |= {ratio: n / (n - 1), f"sqrt({ratio})": math.sqrt(n / (n - 1))}
    fitting = (name for name, value in names.items() if abs(value / above - 1) <= slack / size)
    name = next(fitting, "").removesuffix("/1")
    return "" if not name or name.isdigit() else "-" * (factor < 0) + name


def _offset(study: Study, fitter: _Fitter) -> Iterator[_Candidate]:
    fit = fitter.overall(1.0)
    shift = float(fit.coefficients[0]) * study.unit
    if _matters(fitter, fit, fit.share > 0.05):
        evidence = (
            f"actual is off by {shift:+.3g} on average; that explains "
            f"{percent(fit.share)} of the error."
        )
        hint = (
            "a wrong zero point, or rounding that always goes one way"
            if study.integer
            else "a missing bias"
        )
        yield fitter.clue(fit, "defect", "offset", evidence, f"Look for {hint}.")


def _truncation(study: Study, fitter: _Fitter) -> Iterator[_Candidate]:
    """Cutting digits off loses half a step on average, toward zero or downward."""
    if not study.coarse:
        return
    exponent = np.frexp(study.magnitude * study.unit)[1]
    step = (
        1.0
        if study.integer
        else np.ldexp(study.roundoff, np.maximum(exponent, study.format.min_exponent + 1))
    )
    step = step / study.unit
    if np.mean((np.abs(study.error) > 1.001 * step)[fitter.among]) > 0.01:
        return
    for direction, signs in (
        (("toward zero", "away from zero"), np.sign(study.expected)),
        (("downward", "upward"), 1),
    ):
        fit = fitter.overall(signs * step)
        steps = float(fit.coefficients[0])
        # A different rule for ties moves a quarter of a step at most, if every other value is one.
        if 0.3 < abs(steps) < 0.6:
            evidence = (
                f"no element is more than a step off, and the errors lean {direction[steps > 0]} "
                f"by {abs(steps):.2f} steps on average."
            )
            yield fitter.clue(
                fit, "defect", "offset", evidence, "Look for truncation in place of rounding."
            )


def _matters(fitter: _Fitter, fit: _Fit, large_share: bool) -> bool:
    """Above the format's own error; a coarse format's averages out, so half of it will do."""
    return large_share and fitter.above_floor(fit) > (0.6 if fitter.study.coarse else 1)


def _per_slice(study: Study, fitter: _Fitter) -> Iterator[_Candidate]:
    for axis, group in fitter.slices():
        fit = fitter.grouped(1.0, group)
        if fit.significant and _matters(fitter, fit, fit.share > _SUSPECT_SHARE):
            # Slices whose values share a mean also share the rounding of that mean.
            excuse = max(fitter.grouped(1.0, group, study.expected).share, 0)
            if study.baseline_error is not None:
                excuse = max(excuse, fitter.grouped(1.0, group, study.baseline_error).share)
            whole = fit.share > 0.99 and excuse < 0.9
            if whole or fit.share - excuse > _SUSPECT_SHARE:
                evidence = (
                    f"each slice along axis {axis} has its own constant error, of about "
                    f"{number(rms(fit.coefficients) * study.unit, 2)}; that explains "
                    f"{percent(fit.share)} of the error."
                )
                verdict: Verdict = (
                    "defect" if whole or fit.share - excuse > _CLEAR_SHARE else "unsure"
                )
                yield fitter.clue(
                    fit, verdict, "offset", evidence, f"Look for a missing bias along axis {axis}."
                )
    rows = np.arange(study.error.size // study.error.shape[-1]).reshape(*study.error.shape[:-1], 1)
    groups = [(f"slice along axis {axis}", group) for axis, group in fitter.slices()]
    for name, group in [*groups, *[("row", rows)] * (study.error.ndim > 2)]:
        fit = fitter.grouped(study.expected, group)
        # A normaliser's rounding scales its row too, but by no more than other roundings do.
        if fit.share > _WHOLE and fitter.above_floor(fit) > 2:
            if fitter.grouped(1.0, group, study.expected).share > 0.999:
                continue  # one value throughout a slice has one error, whatever its cause
            furthest = fit.coefficients[np.abs(fit.coefficients).argmax()]
            evidence = (
                f"each {name} is off by its own factor, by up to {percent(abs(furthest))}; "
                f"that explains {percent(fit.share)} of the error."
            )
            yield fitter.clue(
                fit,
                "defect",
                "scale",
                evidence,
                "Look at what normalises them, and at its epsilon.",
            )


def _by_value(study: Study, fitter: _Fitter) -> Iterator[_Candidate]:
    """The bins are wide, so that the sawtooth of rounding averages out in each."""
    for name, values in ("the input", study.inputs), ("the value", study.expected):
        if values is None:
            continue
        distinct = np.unique(thinned(values[fitter.among]))
        bins = min(_VALUE_BINS, len(distinct) // _PER_BIN)
        if bins < 2:  # equal values have equal errors, even from rounding
            continue
        edges = distinct[np.arange(1, bins) * len(distinct) // bins]
        fit = fitter.grouped(study.noise, np.searchsorted(edges, values, "right"))
        if _matters(fitter, fit, fit.share > _SUSPECT_SHARE):
            evidence = (
                f"the error is a smooth function of {name}, which explains {percent(fit.share)} "
                f"of it; it reaches {number(np.abs(study.error).max() * study.unit, 2)}."
            )
            verdict: Verdict = "defect" if fit.share > _CLEAR_SHARE else "unsure"
            yield fitter.clue(
                fit, verdict, "other", evidence, "Look for another formula or approximation."
            )


_DETECTORS = _truncation, _scale, _offset, _per_slice, _by_value  # the simplest first
