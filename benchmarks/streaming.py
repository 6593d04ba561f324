"""Files larger than a cap on allocated memory, on Linux: python -m benchmarks.streaming

Each format runs in a process of its own, which may allocate 256 MiB beyond what it has once its
libraries are loaded. With --test, it is one smaller pair.
"""

import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import h5py
import numpy as np
import zarr

import nbdiff
from nbdiff.views.plane import Grid, Plane

CAP = 256 * 2**20
WIDTH, CHUNK = 16384, 1024
FORMATS = (".npy", ".safetensors", ".h5", ".zarr")


def slabs(rows: int, is_actual: bool) -> Iterator[tuple[slice, np.ndarray]]:
    """Noise throughout, and a fault in 512 rows."""
    for top in range(0, rows, CHUNK):
        values = np.random.default_rng(top).standard_normal((CHUNK, WIDTH), np.float32)
        if is_actual:
            values *= 1 + 1e-7 * np.random.default_rng(top + 1).random(values.shape, np.float32)
            values[: 512 * (top == CHUNK)] += 0.01
        yield slice(top, top + CHUNK), values


def write(path: Path, rows: int) -> None:
    shape, chunks = (rows, WIDTH), (CHUNK, CHUNK)
    if path.suffix == ".safetensors":
        tensor = {"dtype": "F32", "shape": shape, "data_offsets": [0, 4 * rows * WIDTH]}
        header = json.dumps({"x": tensor}).ljust(120).encode()
        path.write_bytes(len(header).to_bytes(8, "little") + header)
        target = np.memmap(path, np.float32, "r+", 8 + len(header), shape)
    elif path.suffix == ".npy":
        target = np.lib.format.open_memmap(path, "w+", np.float32, shape)
    elif path.suffix == ".h5":
        target = h5py.File(path, "w").create_dataset("x", shape, np.float32, chunks=chunks)
    else:
        target = zarr.create_array(path, shape=shape, dtype=np.float32, chunks=chunks)
    for place, values in slabs(rows, path.stem == "actual"):
        target[place] = values


def explore(result: nbdiff.Comparison) -> None:
    """What the widget asks of the kernel until its first picture."""
    server, plane = result.explore()._server, Plane.for_shape(result._scan.pair.shape)
    server.answer({"type": "load"})
    layout = asdict(Grid.for_plane(plane, (340, 460)))
    server.answer({"type": "excerpt", "layout": layout, "metric": "ratio", "settings": {}})


def measure(actual: str, expected: str) -> None:
    report = Path(actual).with_name("report.html")
    warm = nbdiff.compare(np.ones((1024, 2048), np.float32), 1.5)  # libraries and threads
    explore(warm)
    warm.to_html(report)
    del warm
    held = int(re.findall(r"VmData:\s+(\d+)", Path("/proc/self/status").read_text())[0]) * 1024
    resource.setrlimit(resource.RLIMIT_DATA, (held + CAP, held + CAP))
    stages = {
        "summary": lambda _: nbdiff.compare(actual, expected),
        "diagnosis": nbdiff.Comparison.diagnose,
        "explorer": explore,
        "report": lambda result: result.to_html(report),
    }
    cells, found = [Path(actual).suffix], {}
    for name, stage in stages.items():
        start = time.perf_counter()
        found[name] = stage(found.get("summary"))
        cells.append(f"{time.perf_counter() - start:.1f} s")
    print(f"| {' | '.join(cells)} | {found['diagnosis'].verdict} ({found['diagnosis'].cause}) |")


def main() -> None:
    is_test = "--test" in sys.argv
    rows, suffixes = (
        (3072, [(".npy", ".h5")]) if is_test else (16384, zip(FORMATS, FORMATS, strict=True))
    )
    print(f"Two files of {4 * rows * WIDTH / 2**20:,.0f} MiB\n")
    print(
        "| Format | Summary | Diagnosis | Explorer | Report | Verdict |\n" + "|---" * 6 + "|",
        flush=True,
    )
    for both in suffixes:
        with tempfile.TemporaryDirectory() as folder:
            paths = [
                Path(folder, name + x) for name, x in zip(("actual", "expected"), both, strict=True)
            ]
            for path in paths:
                write(path, rows)
            subprocess.run([sys.executable, "-m", "benchmarks.streaming", *paths], check=True)


if __name__ == "__main__":
    measure(*sys.argv[1:]) if len(sys.argv) == 3 else main()
