"""A model of 500 tensors on disk: time, memory, and the size of its report."""

import tempfile
import time
import tracemalloc
from pathlib import Path

import ml_dtypes
import numpy as np
from safetensors.numpy import save_file

import nbdiff

COUNT, SHAPE = 500, (256, 256)


def main() -> None:
    rng = np.random.default_rng(0)
    expected = {f"layers.{k}": rng.standard_normal(SHAPE, np.float32) for k in range(COUNT)}
    noisy = ((name, x + rng.normal(0, 0.004, SHAPE)) for name, x in expected.items())
    with tempfile.TemporaryDirectory() as name:
        paths = Path(name, "actual.safetensors"), Path(name, "expected.safetensors")
        save_file({name: x.astype(ml_dtypes.bfloat16) for name, x in noisy}, paths[0])
        save_file(expected, paths[1])
        started = time.perf_counter()
        result = nbdiff.compare_all(*paths)
        compared = time.perf_counter()
        result.table()
        diagnosed = time.perf_counter()
        size = result.to_html(Path(name, "report.html")).stat().st_size
        written = time.perf_counter()
        tracemalloc.start()
        nbdiff.compare_all(*paths)
        peak = tracemalloc.get_traced_memory()[1]
        on_disk = sum(path.stat().st_size for path in paths)
    once = compared - started
    print(
        f"compare_all: {once:.1f} s, {peak / 2**20:.0f} MiB for {on_disk / 2**20:.0f} MiB of files"
    )
    print(f"table: {diagnosed - compared:.1f} s ({(diagnosed - compared) / once:.0f}x)")
    writing = written - diagnosed
    print(f"to_html: {writing:.1f} s ({writing / once:.0f}x), {size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
