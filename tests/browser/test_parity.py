"""What exists in both Python and JavaScript is held equal, element by element."""

import itertools
import json
from dataclasses import asdict

import numpy as np
import pytest

from nbdiff import compare
from nbdiff.views import assets, controls, figure, metrics, palette, report, scene, text
from nbdiff.views.plane import Plane, pool
from tests.hard_pairs import COMMON, DTYPES, hard_pair, hard_tolerance

# Numbers return as text, because JSON has no infinity.
JUDGE = """
window.inBrowser = async (json) => {
  const { scene, columns, settings, view } = JSON.parse(json);
  const data = completeData(scene.kind, await unpack(columns));
  const judgement = emptyJudgement(data.size);
  classify(data, settings, judgement);
  weigh(data, { ...settings, rtol: 0, atol: 0, ulp: null }, judgement); // as if before a drag
  weigh(data, settings, judgement);
  const worst = worstPositions(judgement, 10);
  const found = {
    ratio: Array.from(judgement.ratio, String),
    marks: [...judgement.marks],
    worst,
    verdict: verdict(scene, data, settings, judgement),
    worstText: worstText(scene, data, judgement, worst[0]),
    values: Array.from(data.flags, (_, at) => valueTexts(scene, data, at)),
  };
  if (view) {
    const { metric, plane, most } = view;
    const grid = makeGrid(plane, wholePlane(plane), ...most);
    const cells = pool(grid, judgement, severities(data, judgement, metric));
    const value = measure(data, judgement, metric.key);
    const { themes, highlights } = scene;
    const picture = { theme: themes.light, highlights, metric, grid, cells, value };
    found.cells = { position: [...cells.position], marks: [...cells.marks] };
    found.colours = [...cellImage(picture, most[0] > 10).data];
  }
  return JSON.stringify(found);
};
"""


@pytest.fixture(scope="module")
def in_browser(browser):
    with browser.new_context() as context:
        page = context.new_page()
        page.add_script_tag(content=assets.script("report.js") + JUDGE)

        def run(scan, view=None):
            request = {
                "scene": scene.describe(scan),
                "columns": report._pack(scene.columns(scan)),
                "settings": controls.values(scan),
                "view": view,
            }
            return json.loads(page.evaluate("(json) => inBrowser(json)", json.dumps(request)))

        yield run


def hard_comparison(rng, names, shape):
    size = int(np.prod(shape))
    actual, expected = hard_pair(rng, *names, size)
    options = hard_tolerance(rng, actual, expected)
    actual, expected = actual.reshape(shape), expected.reshape(shape)
    extras = {
        "where": rng.random(shape) < 0.9,
        "uncertainty": rng.choice([0, 0, 0.25, 1e308, np.inf], shape),
        "near_zero": 1.0,
        "etol": 0.5,
    }
    options |= {name: value for name, value in extras.items() if rng.random() < 0.3}
    ignorable = ["nan", "near_zero"]
    if "complex" not in "".join(names) and rng.random() < 0.4:
        with np.errstate(all="ignore"):
            middle = actual.astype(float) / 2 + expected.astype(float) / 2
        options["unrounded"] = middle + rng.choice([0, 0, 0.01, 0.5], shape)
        ignorable.append("boundary")
    if rng.random() < 0.2:
        actual, expected = (
            np.ma.array(x, mask=rng.random(shape) < 0.2) for x in (actual, expected)
        )
    return compare(actual, expected, ignore=[x for x in ignorable if rng.random() < 0.3], **options)


@pytest.mark.parametrize(
    "names",
    [*itertools.product(COMMON, COMMON), *((n, n) for n in DTYPES if n not in COMMON)],
    ids="-".join,
)
def test_the_rule_and_its_wording(in_browser, names):
    rng = np.random.default_rng(list("".join(names).encode()))
    for _ in range(10 if set(names) <= set(COMMON) else 2):
        scan = hard_comparison(rng, names, (60,))._scan
        found, block = in_browser(scan), scan.gather(np.arange(60))
        assert found["marks"] == block.marks.tolist()
        # Only an overflowed complex modulus is taken twice, by two libraries' hypot.
        slack = 1e-15 if scan.pair.kind == "complex" else 0
        np.testing.assert_allclose(list(map(float, found["ratio"])), block.ratio, rtol=slack)
        assert found["worst"] == scan.worst_positions(10).tolist()
        assert found["verdict"] == {"passed": scan.passed, "words": text.verdict(scan)}
        assert found["values"] == [list(text.value_texts(block, at)) for at in range(60)]
        assert found["worstText"] == (text.worst_element(scan) or "")


@pytest.mark.parametrize(
    ("shape", "axes", "at"),
    [
        ((), None, None),
        ((333,), None, None),
        ((1, 41, 1), None, None),
        ((13, 17), None, None),
        ((3, 9, 2, 11), None, None),
        ((3, 9, 2, 11), (3, 0), {1: 4}),
    ],
)
@pytest.mark.parametrize("names", [("float16", "float32"), ("int64", "int8")], ids="-".join)
def test_pooling_and_colours(in_browser, tiny_blocks, rng, shape, axes, at, names):
    plane = Plane.of(shape, axes, at)
    for most in (4, 5), (50, 50):
        scan = hard_comparison(rng, names, shape)._scan
        for key in metrics.labels(scan.pair):
            metric = metrics.metric(scan, key)
            found = in_browser(
                scan, {"metric": asdict(metric), "plane": asdict(plane), "most": most}
            )
            cells = pool(scan, plane, metric, most)
            assert found["cells"]["position"] == cells.position.ravel().tolist()
            assert found["cells"]["marks"] == cells.marks.ravel().tolist()
            colours = figure._colours(scan, cells, metric, palette.highlights(scan), most[0] > 10)
            # A value halfway between two steps of a ramp may take either.
            np.testing.assert_allclose(found["colours"], colours.ravel(), atol=6)
