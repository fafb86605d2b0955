import shutil

import pytest
from playwright.sync_api import sync_playwright

from comine.writers.report import render_report

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a result's report, offline. Any error, dialog or refused request fails the test."""
    context = browser.new_context(offline=True)
    page, troubles = context.new_page(), []
    for event in ("dialog", "pageerror", "console", "requestfailed"):
        page.on(event, lambda trouble: troubles.append(trouble))

    def show(result):
        path = tmp_path / "report.html"
        path.write_text(render_report(result, {"rules": "rules.csv", "patterns": "patterns.csv"}), encoding="utf-8")
        page.goto(path.as_uri())
        page.wait_for_selector("[aria-busy=true]", state="detached")
        return page

    yield show
    context.close()
    assert not troubles
