"""Walking an array of any shape in cache-sized blocks."""

from __future__ import annotations

import math
import mmap
import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice, product
from typing import Any, TypeVar

import numpy as np

from nbdiff.core.arithmetic import Array
from nbdiff.core.errors import InputError

T = TypeVar("T")
Shape = tuple[int, ...]
Index = tuple[int, ...]
Selection = tuple[Any, ...]  # a NumPy index: one slice, or one array of positions, per axis

BLOCK_SIZE = 2**17  # smaller blocks leave threads waiting for the GIL; larger ones leave the cache
_SAMPLED_ABOVE = 2**20  # medians and quantiles are exact up to here
_SAMPLE_SHAPE = (4, 2**16)
_ENOUGH_FOR_QUANTILES = 1000
_MAX_THREADS = 4  # each holds its own temporaries
_BLOCKS_PER_TASK = 4  # handing work to a thread costs about as much as a block


def blocks(shape: Shape, wide: bool = False) -> Iterator[tuple[int, Selection]]:
    """Yield runs of consecutive elements in C order: each one's flat start and its slices.

    ``wide`` ones are for work of many small steps, and take more memory.
    """
    most = BLOCK_SIZE * (_BLOCKS_PER_TASK if wide else 1)
    if 0 in shape:
        return
    if math.prod(shape) <= most:
        yield 0, (slice(None),) * len(shape)
        return
    axis = next(k for k in range(len(shape)) if math.prod(shape[k + 1 :]) <= most)
    inner = math.prod(shape[axis + 1 :])
    step = most // inner
    whole = (slice(None),) * (len(shape) - axis - 1)
    for count, outer in enumerate(product(*map(range, shape[:axis]))):
        leading = tuple(slice(i, i + 1) for i in outer)
        for low in range(0, shape[axis], step):
            yield (count * shape[axis] + low) * inner, (*leading, slice(low, low + step), *whole)


def map_blocks(
    shape: Shape, work: Callable[[int, Selection], T], wide: bool = False
) -> Iterator[T]:
    """Run ``work`` on every block, on threads if that pays, and yield the results in order."""
    pending = blocks(shape, wide)
    if math.prod(shape) <= _BLOCKS_PER_TASK * BLOCK_SIZE:
        yield from (work(*block) for block in pending)
        return
    # The first block runs here, so that whatever it computes for all is computed once.
    yield work(*next(pending))
    # Once it has freed one allocation of this size, glibc keeps each block's temporaries for the
    # next. Otherwise half of the scan's time goes into page faults.
    np.empty((30 if wide else 16) * BLOCK_SIZE)
    threads = min(_MAX_THREADS, os.cpu_count() or 1)
    tasks = iter(lambda: list(islice(pending, 1 if wide else _BLOCKS_PER_TASK)), [])
    with ThreadPoolExecutor(threads) as pool:
        # A short queue bounds the results held, and lets an interrupt end the scan.
        running: deque[Future[list[T]]] = deque()
        for task in tasks:
            running.append(pool.submit(lambda task: [work(*block) for block in task], task))
            if len(running) > 2 * threads:
                yield from running.popleft().result()
        for future in running:
            yield from future.result()


def sample(shape: Shape, pick: Callable[[Selection], Array]) -> Array:
    """Join what ``pick`` finds in a small array, or in a fixed sample of a large one."""
    size = math.prod(shape)
    if size > _SAMPLED_ABOVE:
        positions = np.sort(np.random.default_rng(0).integers(size, size=_SAMPLE_SHAPE))
        found = np.concatenate([pick(at_positions(part, shape)) for part in positions])
        if len(found) >= _ENOUGH_FOR_QUANTILES:
            return found
    # Either the array is small, or there is so little to find that all of it can be kept.
    return np.concatenate([[], *map_blocks(shape, lambda _, selection: pick(selection))])


def at_positions(flat: Array, shape: Shape) -> Selection:
    """Select elements by their flat positions."""
    # NumPy takes fewer index arrays than axes, and an axis of length 1 needs none.
    return tuple(
        0 if k and length == 1 else flat // math.prod(shape[k + 1 :]) % length
        for k, length in enumerate(shape)
    )


def spans(selection: Selection, shape: Shape) -> list[range]:
    """Return the indices that a block covers along each axis."""
    return [range(length)[part] for part, length in zip(selection, shape, strict=True)]


def index_of(flat: int, shape: Shape) -> Index:
    return tuple(map(int, at_positions(np.asarray(flat), shape)))


def read(array: Array, selection: Selection) -> Array:
    """Return the selected elements as a flat array."""
    _require_whole_file(array)
    return array[selection].reshape(-1) if selection else array.reshape(-1)


def _require_whole_file(array: Any) -> None:
    """Reading a memory map past the end of its file would kill the process."""
    while isinstance(array, np.ndarray):
        mapping = array.base
        if isinstance(array, np.memmap) and isinstance(mapping, mmap.mmap):
            if mapping.size() < array.offset + array.nbytes:
                raise InputError(
                    f"{array.filename} has shrunk since it was opened. Compare it again."
                )
            return
        array = mapping
