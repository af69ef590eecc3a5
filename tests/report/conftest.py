import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not on PATH")
    api = pytest.importorskip("playwright.sync_api")
    quiet = ("background-networking", "component-update", "sync", "quic", "gpu")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium,
            args=["--no-first-run", *(f"--disable-{feature}" for feature in quiet)],
        )


@pytest.fixture
def visit(browser):
    """Opens a report. The test fails on any console message, error, dialog or other request."""
    page, faults = browser.new_page(offline=True, viewport={"width": 1280, "height": 900}), []
    page.set_default_timeout(10_000)
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    requests, opened = [], []
    page.on("request", lambda request: requests.append(request.url))

    def visit(report, address=""):
        opened.append(report.as_uri())
        page.goto(opened[-1] + address)
        return page

    yield visit
    page.close()
    assert faults == []
    assert {url.partition("#")[0] for url in requests if not url.startswith("data:")} == set(opened)
