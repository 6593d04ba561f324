"""The diagnosis in the explorer."""

from playwright.sync_api import expect

import nbdiff
from nbdiff import compare
from tests.browser import harness
from tests.browser.actions import colour_at, enter, expect_violations, open_tab
from tests.conftest import DATA


def test_choosing_a_finding_highlights_its_elements(page, show):
    case = nbdiff.load(DATA / "attention_last_tile.npz")
    show(compare(**case, rtol=1e-2, atol=1e-2, precision="bfloat16"))
    finding = page.get_by_role("button", name="448 to 499 of axis 2")
    before = [colour_at(page, 0.5, down) for down in (0.5, 0.95)]
    open_tab(page, "Profiles")
    finding.press("Enter")
    expect(finding).to_have_attribute("aria-pressed", "true")
    (red, green, _, _), outside = colour_at(page, 0.5, 0.95), colour_at(page, 0.5, 0.5)
    assert green - red > 40
    assert min(outside) > 235
    finding.click()
    assert [colour_at(page, 0.5, down) for down in (0.5, 0.95)] == before


def test_a_remedy_can_be_tried_and_a_report_says_when_its_diagnosis_is_old(page, show, requantize):
    show(compare(**requantize))
    expect(page.get_by_text("As diagnosed at")).to_be_hidden()
    page.get_by_role("button", name="try", exact=True).click()
    expect_violations(page, 0)
    expect(page.get_by_label("Ignore rounding boundary")).to_be_checked()
    expect(page.get_by_text("As diagnosed at rtol=1e-05")).to_be_visible()


def test_in_a_notebook_the_diagnosis_follows_the_sliders(page, lab):
    lab.open(page, "import nbdiff, numpy as np\nx = np.arange(99.0)\nnbdiff.explore(1.001 * x, x)")
    findings = page.locator(".nbdiff-finding")
    expect(findings).to_contain_text(["defectscale: actual is 1.001 times"])
    enter(page, "atol", "80")
    expect(findings).to_contain_text(["warningscale", "warningloose tolerance"])
    expect(page.get_by_text("As diagnosed at")).to_be_hidden()
    harness.end_kernel(page)
