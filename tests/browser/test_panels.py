"""The tabs beside the map, the inspector and the keyboard, in an offline report."""

import re

import ml_dtypes
import numpy as np
import pytest
from playwright.sync_api import expect

import nbdiff
from nbdiff import compare
from tests.browser.actions import (
    box,
    colour_at,
    enter,
    expect_selected,
    expect_violations,
    hover,
    open_tab,
    point,
)
from tests.conftest import DATA


@pytest.fixture
def attention():
    case = nbdiff.load(DATA / "attention_last_tile.npz")
    return compare(case["actual"], case["expected"], precision="bfloat16")


def test_the_first_view_is_calm_and_shows_the_bad_tile(page, show, attention):
    show(attention)
    expect(page.locator(".nbdiff-chart, details[open]")).to_have_count(0)

    def warm_share(rows):
        colours = [
            colour_at(page, x, row / 500) for row in rows for x in np.linspace(0.05, 0.95, 9)
        ]
        return np.mean([red - blue > 100 for red, _, blue, _ in colours])

    assert warm_share(range(455, 500, 10)) > 0.9
    assert warm_share(range(5, 440, 50)) < 0.4


def test_clicking_the_pass_region_moves_the_sliders(page, show, noisy):
    show(noisy)
    panel = open_tab(page, "Pass region")
    area, passes = panel.locator(".nbdiff-area"), panel.locator("path.nbdiff-passes")
    verdicts = set()
    for across, down in (0.3, 0.04), (0.5, 0.6), (0.02, 0.7), (0.9, 0.45), (0.95, 0.1):
        page.mouse.click(*point(area, across, down))
        rtol, atol = (float(box(page, name).input_value()) for name in ("rtol", "atol"))
        assert (rtol == 0) == (across == 0.02)
        wanted = noisy.replace(rtol=rtol, atol=atol)
        expect_violations(page, wanted.violations)
        inside = "(path, [x, y]) => path.isPointInFill({x, y})"
        assert passes.evaluate(inside, [across, 1 - down]) == wanted.passed
        verdicts.add(wanted.passed)
    assert verdicts == {True, False}

    panel.get_by_role("button", name="mxnet").click()
    expect(page.get_by_role("status")).to_contain_text("rtol=0.0001, atol=0.001")
    enter(page, "atol", "0")
    panel.get_by_role("button", name=re.compile("^atol=")).click()
    expect_violations(page, 0)
    least = noisy.replace(rtol=1e-4).min_atol()
    assert least <= float(box(page, "atol").input_value()) < 1.01 * least


def test_the_pass_region_follows_ulp_and_ignore(page, show):
    show(compare([1, 12, np.nan], [1, 10, 3], precision="int8", rtol=0, atol=0))
    expect(open_tab(page, "Pass region")).to_contain_text("There is no frontier")
    open_tab(page, "Map").get_by_label("Ignore NaN").check()
    expect(open_tab(page, "Pass region")).to_contain_text(re.compile(r"atol=2.*rtol=0\.2"))
    enter(page, "ulp", "2")
    expect(page.get_by_role("tabpanel")).to_contain_text(re.compile(r"atol=0At.*rtol=0Elements"))


def test_a_lone_outlier_shows_in_the_density_and_the_histograms(page, show, rng):
    expected = rng.lognormal(size=200_000).astype(np.float32)
    actual = np.nextafter(expected, np.float32(9))
    actual[77] += 5
    show(compare(actual, expected))
    panel = open_tab(page, "Error by magnitude")
    lone, ring = panel.locator("path.nbdiff-warm:not([d=''])"), panel.locator(".nbdiff-ring")
    assert min(lone.bounding_box()["width"], lone.bounding_box()["height"]) > 4
    assert point(lone, 0.5) == pytest.approx(point(ring, 0.5), abs=5)
    assert lone.bounding_box()["y"] < panel.locator("path.nbdiff-allowance").bounding_box()["y"]

    signed = open_tab(page, "Histograms").locator(".nbdiff-chart").nth(1)
    signed.locator(".nbdiff-area").press("End")
    expect(signed).to_contain_text(": 1, of which 1 violate")


@pytest.mark.parametrize("size", [1, 1e-60], ids=["ordinary", "beyond float32"])
def test_an_excerpt_has_the_charts_of_the_whole(page, show, rng, size):
    expected = size * rng.standard_normal((400, 500))
    result = compare(expected + 1e-4 * size * rng.standard_normal((400, 500)), expected, atol=0)

    def charts(max_mb):
        show(result, max_mb=max_mb)
        assert bool(page.locator(".nbdiff-coverage").inner_text()) == (max_mb == 2)
        found = []
        for title in ("Error by magnitude", "Histograms", "Profiles"):
            paths = open_tab(page, title).locator("path.nbdiff-warm:not([d=''])")
            expect(paths.first).to_be_attached()
            outlines = paths.evaluate_all("all => all.map(x => x.getAttribute('d'))")
            found += map(float, re.findall(r"-?[\d.]+(?:e-?\d+)?", " ".join(outlines)))
        return found

    assert charts(2) == pytest.approx(charts(15), rel=1e-4)


def test_the_tie_histogram_sets_violations_apart(page, show, requantize):
    show(compare(**requantize))
    ties = open_tab(page, "Histograms").locator(".nbdiff-chart", has_text="nearest tie")
    ties.locator(".nbdiff-area").press("Home")
    expect(ties).to_contain_text("0: 1, of which 1 violate")


def test_a_profile_leads_to_its_slice(page, show):
    actual = np.zeros((6, 300, 20))
    actual[4] += 0.1
    actual[:, 200] += 1
    show(compare(actual, 0.0))
    page.mouse.click(*point(open_tab(page, "Profiles").locator(".nbdiff-area").nth(0), 4.5 / 6))
    expect(page.get_by_label("index along axis 0")).to_have_value("4")

    rows = open_tab(page, "Profiles").locator(".nbdiff-chart").nth(1)
    rows.locator(".nbdiff-area").focus()
    expect(rows).to_contain_text("198 to 200: mean 0.35, largest 1.1, 160 violating")
    page.keyboard.press("Enter")
    expect(hover(page, 0.01, 0.01)).to_contain_text("(0, 200, 0)")


def test_clicking_an_element_shows_its_bits(page, show):
    actual = np.array([5, 1.0078125], ml_dtypes.bfloat16)
    show(compare(actual, np.float32([5, 1.00390625]), unrounded=[5, 1.00390625], ulp=0))
    page.mouse.click(*point(page.locator(".nbdiff-canvas"), 0.75))
    inspector = page.locator(".nbdiff-inspector")
    expect(inspector.locator(".nbdiff-bits").first.locator(".nbdiff-bit-field")).to_have_text(
        ["0", "01111111", "0000001"]
    )
    expect(inspector.locator("mark")).to_have_text(["1", "0"])
    for words in (
        "neighbours are 1 and 1.015625",
        "between 1 and 1.0078125",
        "rounding: 1.00390625",
    ):
        expect(inspector).to_contain_text(words)


def test_the_keyboard_reaches_everything(page, show):
    actual = np.zeros((2, 100, 100))
    actual[0, 5, 5], actual[0, 70, 20], actual[1, 3, 90] = 1, 3, 2
    show(compare(actual, 0.0, atol=0.5))
    keys = page.keyboard

    def tab_to(locator):
        for _ in range(60):
            if locator.evaluate("(x) => x === document.activeElement"):
                return
            keys.press("Tab")
        pytest.fail(f"Tab never reaches {locator}")

    tab_to(page.locator(".nbdiff-canvas"))
    for key, index in [("n", (1, 3, 90)), ("n", (0, 5, 5)), ("p", (1, 3, 90))]:
        keys.press(key)
        expect_selected(page, index)
    keys.press("Shift+ArrowDown")
    expect_selected(page, (1, 4, 90))
    expect(page.locator(".nbdiff-inspector")).to_contain_text("(1, 4, 90)")

    tab_to(page.get_by_role("tab", name="Map"))
    keys.press("ArrowRight")
    tab_to(page.locator(".nbdiff-picture").first)
    tab_to(page.get_by_role("tab", name="Data"))
    keys.press("ArrowRight")
    tab_to(page.locator(".nbdiff-area"))
    for _ in range(3):
        keys.press("ArrowUp")
    expect(box(page, "atol")).to_have_value("1")
    expect_violations(page, 2)
    keys.press("Shift+Tab")
    keys.press("End")
    tab_to(page.get_by_role("button", name="Copy").last)


@pytest.mark.parametrize(
    "actual",
    [np.float32(1), [1j, np.nan], [np.nan], [0.0], [5e-324], [1.7e308, -1.7e308], [True]],
    ids=str,
)
def test_every_tab_opens_on_odd_arrays(page, show, actual):
    show(compare(actual, np.flip(actual) * -1))
    page.get_by_text("Inspector").click()
    for tab in page.get_by_role("tab").all():
        tab.click()
        markup = re.sub("is NaN,|NaN, inf", "", page.get_by_role("tabpanel").inner_html())
        assert not re.search("NaN[,%LHV]|undefined", markup)
