"""A failing summary of 2**24 pairs, beside NumPy's assertion: python -m benchmarks.scan"""

import contextlib
import statistics
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np

import nbdiff

SIZE = 2**24
ROUNDS = 5


def milliseconds(*calls: Callable[[], object]) -> list[float]:
    """Time the calls in turn, so that a drift in the machine's speed touches all alike."""
    samples: list[list[float]] = [[] for _ in calls]
    for _ in range(ROUNDS):
        for call, times in zip(calls, samples, strict=True):
            start = time.perf_counter()
            with contextlib.suppress(AssertionError):
                call()
            times.append(1000 * (time.perf_counter() - start))
    return [statistics.median(times) for times in samples]


def main() -> None:
    rng = np.random.default_rng(0)
    reference = rng.standard_normal(SIZE)
    noisy = reference + 1e-6 * rng.standard_normal(SIZE)
    print("| dtype | ulp | `compare` | `assert_allclose` | Ratio | Extra memory |")
    print("|---|---|---|---|---|---|")
    for dtype, ulp in [("float64", None), ("float32", None), ("float32", 4), ("float16", None)]:
        arrays = noisy.astype(dtype), reference.astype(dtype)
        ours = partial(nbdiff.compare, *arrays, rtol=1e-4, atol=1e-6, ulp=ulp)
        numpy = partial(np.testing.assert_allclose, *arrays, rtol=1e-4, atol=1e-6)
        our_time, numpy_time = milliseconds(ours, numpy)
        tracemalloc.start()
        ours()
        peak = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        print(
            f"| {dtype} | {ulp or 'off'} | {our_time:.0f} ms | {numpy_time:.0f} ms "
            f"| {numpy_time / our_time:.1f}x | {peak:.0f} MiB |"
        )


if __name__ == "__main__":
    main()
