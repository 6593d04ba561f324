"""A shortcut: counting in bulk the elements that no tolerance decides.

Those are the ignored ones, and those with a NaN or an infinity. The prefilter can then skip them.
"""

from __future__ import annotations

import math
from enum import IntEnum

import numpy as np

from nbdiff.core.arithmetic import BoolArray, count
from nbdiff.engine.evaluated import EvaluatedBlock
from nbdiff.engine.prefilter import as_floats
from nbdiff.engine.summary import Rank, Summary


class Expected(IntEnum):
    """The worst that a piece is expected to hold. The prefilter refuses one that holds worse."""

    FINITE = 0
    NAN = 1
    INFINITY = 2


def set_aside(
    piece: EvaluatedBlock, at_worst: Expected, is_in_c_order: bool
) -> tuple[Summary, BoolArray | None]:
    """Return the summary of those elements alone, and their mask if there are any."""
    if at_worst == Expected.FINITE:
        piece.values.assume_finite()
        number = count(piece.classes.ignored)
        return Summary(ignored=number), piece.classes.ignored if number else None

    actual, expected = as_floats(*piece.values.stored)
    nan_in_actual, nan_in_expected = np.isnan(actual), np.isnan(expected)
    nonfinite = nan = nan_in_actual | nan_in_expected
    nans, infinities = count(nan), 0
    if at_worst == Expected.INFINITY or not piece.is_plain:  # an ignored one would go unseen
        nonfinite = nan | np.isinf(actual) | np.isinf(expected)
        infinities = count(nonfinite) - nans
    ignored = piece.classes.ignored_given(nan)

    judged = nonfinite if piece.is_plain else nonfinite & ~ignored
    failing = judged
    if piece.settings.equal_nan:
        one_nan = nan_in_actual ^ nan_in_expected
        failing = one_nan if judged is nan else judged & (one_nan | ~nan)
    if infinities:
        failing = failing & (actual != expected)
    worst, violations = Summary().worst, count(failing)
    tied, size = (failing, math.inf) if violations else (judged, 0.0)
    if tied[first := tied.argmax()]:
        places = np.array([first]) if is_in_c_order else np.flatnonzero(tied)
        worst = Rank(size, size, -int(piece.positions(places).min()))
    left_out = 0 if piece.is_plain else count(ignored)
    found = Summary(violations, left_out, nan=nans, infinite=infinities, worst=worst)
    return found, nonfinite if piece.is_plain else nonfinite | ignored
