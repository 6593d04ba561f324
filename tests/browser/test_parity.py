"""What exists in both Python and JavaScript is held equal, element by element."""

import itertools
import json
from dataclasses import asdict

import numpy as np
import pytest
from playwright.sync_api import Error as BrowserError

from nbdiff import compare
from nbdiff.engine.highlights import MARK_DTYPE, Mark
from nbdiff.views import assets, bits, controls, metrics, palette, payload, scene, text
from nbdiff.views.drawing import heatmap
from nbdiff.views.panels import Panels
from nbdiff.views.plane import Grid, Plane
from nbdiff.views.pooling import Cells, pool
from tests.support.hard_pairs import COMMON, DTYPES, hard_pair, hard_tolerance
from tests.support.planted import FAULTS, plant
from tests.support.synthetic import failing_cases

# Numbers return as text, because JSON has no infinity.
JUDGE = """
window.inBrowser = async (json) => {
  const { scene, columns, settings, view } = JSON.parse(json);
  const data = completeData(scene.kind, await unpack(columns));
  const judgement = emptyJudgement(data.size);
  classify(data, settings, judgement);
  weigh(data, { ...settings, rtol: 0, atol: 0, ulp: null }, judgement); // as if before a drag
  weigh(data, settings, judgement);
  const worst = worstElements(judgement, 10);
  const source = wholeSource(scene, data);
  const totals = source.totals(settings, judgement);
  const { hull } = source.frontier("pass_region", settings, judgement);
  const found = {
    ratio: Array.from(judgement.ratio, String),
    marks: [...judgement.marks],
    worst,
    verdict: verdict(scene, totals),
    worstText: worstText(scene, data, judgement, totals, worst[0]),
    values: Array.from(data.flags, (_, at) => valueTexts(scene, data, at)),
    bits: Array.from(data.flags, (_, at) => bitRows(scene, data, at)),
    panelCounts: Object.fromEntries(scene.tabs.filter(({ needs }) => needs === "counts")
      .map(({ key }) => [key, countForPanel(scene, key, data, judgement)])),
    covered: scene.diagnosis.findings.map(({ filter }) =>
      [...data.flags.keys()].map(coveredBy(filter, scene.shape, data, judgement))),
    least: hull && ["rtol", "atol"].map((key) => leastRound(hull, key, settings)),
  };
  if (view) {
    const { metric, plane, most } = view;
    const grid = makeGrid(layoutOf(plane, null, most), data);
    const cells = pool(grid, judgement, severities(data, judgement, metric));
    const value = measure(data, judgement, metric.key);
    const { themes, highlights } = scene;
    const picture = { theme: themes.light, highlights, metric, grid, cells, value };
    found.cells = [cells.worst, cells.marks, cells.striped].map((x) => [...x]);
    found.colours = [...cellImage(picture, most[0] > 10).data];
  }
  return JSON.stringify(found);
};
"""


@pytest.fixture(scope="module")
def in_browser(browser):
    with browser.new_context() as context:
        page = context.new_page()
        page.add_script_tag(content=assets.script("hosts/report.js") + JUDGE)

        def run(scan, view=None):
            request = {
                "scene": scene.describe(scan, Panels(scan)),
                "columns": payload.pack(scene.columns(scan)),
                "settings": controls.values(scan),
                "view": view,
            }
            return json.loads(page.evaluate("(json) => inBrowser(json)", json.dumps(request)))

        yield run


def assert_equally_bad(scan, metric, ours, theirs):
    """Of elements that tie to within float32's rounding, either may stand for a cell."""
    assert ((ours.position < 0) == (theirs.position < 0)).all()
    assert (ours.striped == theirs.striped).all()
    decided = (ours.position == theirs.position) | (ours.marks & Mark.VIOLATION != 0)
    assert ((ours.marks ^ theirs.marks)[decided] & ~MARK_DTYPE.type(Mark.NONFINITE) == 0).all()
    left, right = (scan.gather(cells.position.clip(0).ravel()) for cells in (ours, theirs))
    assert (left.classes.ignored == right.classes.ignored).all()
    sizes = [x.ratio if metric.pools_by_ratio else abs(metric.values(x)) for x in (left, right)]
    np.testing.assert_allclose(*(size[~left.classes.ignored] for size in sizes), rtol=1e-6)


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
    for _ in range(2):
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
        rows = [[row._asdict() for row in bits.rows(block.part(np.r_[at]))] for at in range(60)]
        assert found["bits"] == json.loads(json.dumps(rows))


def test_the_elements_of_a_finding(in_browser):
    planted = (plant(fault, (12, 20), seed=0).compare() for fault in FAULTS)
    for result in [*planted, *(result for _, _, result in failing_cases(range(30)))]:
        if result.size < 3000:
            masks = [finding.mask().ravel().tolist() for finding in result.diagnose().findings]
            assert in_browser(result._scan)["covered"] == masks


@pytest.mark.parametrize("shape", [(), (333,), (3, 1, 150, 2)], ids=str)
@pytest.mark.parametrize("name", COMMON)
def test_the_charts(in_browser, tiny_blocks, rng, name, shape):
    scan = hard_comparison(rng, (name, "float32"), shape)._scan
    panels, found_counts = Panels(scan), in_browser(scan)["panelCounts"]
    counted = [key for key, panel in panels.tabs().items() if panel.needs == "counts"]
    counts = {key: panels.with_counts(key).counts_as_json(scan) for key in counted}
    profiles, found_profiles = counts.pop("profiles"), found_counts.pop("profiles")
    assert found_counts == counts
    for found, profile in zip(found_profiles, profiles, strict=True):
        assert found == {key: pytest.approx(row, rel=1e-12) for key, row in profile.items()}


@pytest.mark.parametrize(
    "options", [{}, {"ulp": 300}, {"ignore": "near_zero"}, {"uncertainty": 1e-5}], ids=str
)
def test_the_least_tolerances_on_offer(in_browser, rng, options):
    expected = rng.lognormal(0, 3, 500).astype(np.float32)
    actual = expected + np.float32(1e-4 * np.sqrt(expected) * rng.normal(size=500))
    result = compare(actual, expected, rtol=1e-5, atol=1e-5, **options)
    for offered, least in zip(
        in_browser(result._scan)["least"], (result.min_rtol(), result.min_atol()), strict=True
    ):
        assert least <= offered < 1.01 * least
    assert in_browser(compare([np.nan], [1], **options)._scan)["least"] is None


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
    plane = Plane.for_shape(shape, axes, at)
    for turn, most in enumerate([(4, 5), (50, 50)], len(shape)):
        scan = hard_comparison(rng, names, shape)._scan
        for key in list(metrics.labels(scan.pair))[turn % 2 :: 2]:  # each on one of the grids
            metric = metrics.metric(scan, key)
            found = in_browser(
                scan, {"metric": asdict(metric), "plane": asdict(plane), "most": most}
            )
            cells = pool(scan, Grid.for_plane(plane, most), metric)
            theirs = Cells(cells.grid, *(np.reshape(x, cells.grid.shape) for x in found["cells"]))
            assert_equally_bad(scan, metric, cells, theirs)
            colours = heatmap._colours(scan, theirs, metric, palette.highlights(scan), most[0] > 10)
            # A value halfway between two colours of a ramp may take either.
            np.testing.assert_allclose(found["colours"], colours.ravel(), atol=6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ('panelModule("nonesuch")', 'there is no panel "nonesuch"'),
        ('countForPanel({}, "nonesuch")', 'there is no panel "nonesuch"'),
        ('countForPanel({}, "map")', "counts no elements"),
    ],
)
def test_the_browser_refuses_an_unknown_panel(page, call, message):
    page.add_script_tag(content=assets.script("hosts/report.js"))
    with pytest.raises(BrowserError, match=message):
        page.evaluate(call)
