"""Choosing the elements that a diagnosis examines: all of a small array, or a sample."""

from __future__ import annotations

import math

import numpy as np

from nbdiff.core.arithmetic import Array, distinct
from nbdiff.core.indexing import at_positions
from nbdiff.engine.questions import largest_errors
from nbdiff.engine.scan import Scan

WHOLE_UP_TO = 2**15
_SAMPLE = 2**13
_RUN = 4  # indices are drawn in runs, so that the sample has neighbours


def choose(scan: Scan) -> tuple[Array, list[Array] | None]:
    """Return flat positions, laid out as an array, and the indices that they have along each axis.

    A large array gives a sample of slices, so that rows stay rows, and the sample includes its
    worst elements. If no such sample is small enough, there are no indices.
    """
    shape, size = scan.pair.shape, scan.pair.size
    if size <= WHOLE_UP_TO:
        return np.arange(size).reshape(shape), [np.arange(length) for length in shape]
    largest = [at for column in scan.answer(largest_errors) for _, at in column]
    worst = distinct([*largest, scan.worst_position or 0])
    needed = [
        distinct([0, length - 1], np.ravel(index))
        for length, index in zip(shape, at_positions(worst, shape), strict=True)
    ]
    lengths = list(shape)
    while math.prod(lengths) > _SAMPLE:
        # The longest gives way, but keeps as many ordinary slices as chosen ones.
        spare = [n * (n * 7 // 8 >= 2 * len(x)) for n, x in zip(lengths, needed, strict=True)]
        if not any(spare):
            break
        lengths[spare.index(max(spare))] = max(spare) * 7 // 8
    if math.prod(lengths) > 2 * WHOLE_UP_TO:
        return distinct(np.random.default_rng(0).integers(size, size=_SAMPLE), worst), None
    indices = list(map(_indices, shape, lengths, needed))
    positions = np.zeros((), np.int64)
    for length, index in zip(shape, indices, strict=True):
        positions = np.add.outer(positions * length, index)
    return positions, indices


def _indices(length: int, wanted: int, needed: Array) -> Array:
    """Take one run from each of some equal parts of an axis.

    Axes of one length get much the same indices, so that a diagonal is in the sample.
    """
    if wanted == length:
        return np.arange(length)
    runs = max((wanted - len(needed)) // _RUN, 1)
    part = length / runs
    within = np.random.default_rng(0).random(runs) * max(part - _RUN + 1, 0)
    starts = (np.arange(runs) * part + within).astype(np.int64)
    return distinct(np.add.outer(starts, np.arange(_RUN)).clip(max=length - 1), needed)
