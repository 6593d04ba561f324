"""Take the manual's screenshots of the notebooks: python -m docs.screenshot"""

import shutil
import tempfile
from pathlib import Path

from tests.browser import harness

DOCS = Path(__file__).parent

with (
    tempfile.TemporaryDirectory() as home,
    harness.chromium() as browser,
    harness.jupyterlab(Path(home)) as lab,
):
    shutil.copytree(DOCS.parent / "notebooks", lab.folder, dirs_exist_ok=True)
    page = browser.new_page(viewport={"width": 1100, "height": 1400}, device_scale_factor=1.5)
    lab.visit(page, lab.folder / "tour.ipynb")
    harness.command(page, "notebook:run-cell-and-select-next")
    harness.command(page, "notebook:run-cell-and-select-next")
    page.wait_for_selector(harness.PAINTED)
    page.get_by_label("columns", exact=True).select_option("2")
    page.mouse.move(0, 0)
    page.locator(".jp-CodeCell").first.screenshot(path=DOCS / "explorer.png")
    harness.end_kernel(page)

    page = browser.new_page(viewport={"width": 1100, "height": 3400}, device_scale_factor=1.5)
    lab.visit(page, lab.folder / "faulty_layer.ipynb")
    harness.command(page, "notebook:run-all-cells")
    page.wait_for_selector(harness.LISTED, timeout=90_000)
    page.get_by_role("button", name="Open it").click()
    page.wait_for_selector(harness.PAINTED)
    page.mouse.move(0, 0)
    page.locator(harness.LISTED).screenshot(path=DOCS / "models.png")
