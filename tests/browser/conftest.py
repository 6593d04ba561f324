import os

import pytest
from playwright.sync_api import expect

from tests.browser import harness

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def browser():
    try:
        with harness.chromium() as launched:
            yield launched
    except harness.NoBrowser as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1100, "height": 1100}) as context:
        yield context.new_page()


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    with harness.jupyterlab(tmp_path_factory.mktemp("lab")) as running:
        yield running
