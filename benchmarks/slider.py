"""Slider to paint in real JupyterLab, beside a matplotlib redraw: python -m benchmarks.slider"""

import statistics
import tempfile
from pathlib import Path

from tests.browser import harness

MOVES = 41
CASES = [
    *((side, "float32", None) for side in (512, 1000, 2048, 4096, 10_000)),
    *((side, "float32", 4) for side in (1000, 4096)),
    (4096, "bfloat16", None),
]
DRAG = f"({(Path(__file__).parent / 'drag.js').read_text().replace('export default', '')})"
EXPLORER = """
import ml_dtypes, nbdiff, numpy as np
rng = np.random.default_rng(0)
expected = rng.standard_normal(({side}, {side}), np.float32)
actual = expected + 1e-4 * rng.standard_normal(expected.shape, np.float32)
actual = actual.astype("{dtype}")
nbdiff.explore(actual, expected, rtol=1e-5, atol=1e-4, ulp={ulp})
"""
# Only the kernel's share of a redraw, so the comparison flatters matplotlib.
REDRAW = """
import io, timeit
from matplotlib.figure import Figure
def redraw():
    figure = Figure()
    figure.subplots().imshow(~np.isclose(actual, expected, rtol=1e-5, atol=1e-4))
    figure.savefig(io.BytesIO(), format="png")
print(1000 * np.median(timeit.repeat(redraw, number=1, repeat=3)))
"""


def main() -> None:
    print("| Elements | actual | ulp | Median | 90th percentile | matplotlib redraw | Ratio |")
    print("|---|---|---|---|---|---|---|")
    with (
        tempfile.TemporaryDirectory() as home,
        harness.chromium() as browser,
        harness.jupyterlab(Path(home)) as lab,
    ):
        for side, dtype, ulp in CASES:
            page = browser.new_page(viewport={"width": 1100, "height": 1100})
            lab.open(page, EXPLORER.format(side=side, dtype=dtype, ulp=ulp))
            redraw = float(harness.in_kernel(page, REDRAW))
            times = page.locator(".nbdiff-control-atol .noUi-handle").evaluate(DRAG, MOVES)
            median, slow = statistics.median(times), statistics.quantiles(times, n=10)[-1]
            print(
                f"| {side**2:,} | {dtype} | {ulp or 'off'} | {median:.0f} ms | {slow:.0f} ms "
                f"| {redraw:.0f} ms | {redraw / median:.1f}x |"
            )
            harness.end_kernel(page)
            page.close()


if __name__ == "__main__":
    main()
