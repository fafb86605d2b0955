"""The report in a real browser."""

import shutil

import pytest
from awkward import AWKWARD, awkward_graphs, awkward_itemsets
from playwright.sync_api import sync_playwright

import comine
from comine.writers.folder import write_folder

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
    page, troubles = browser.new_context(offline=True).new_page(), []
    for event in ("dialog", "pageerror", "console", "requestfailed"):
        page.on(event, lambda trouble: troubles.append(trouble))

    def show(result):
        write_folder(result, tmp_path, "csv")
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield show
    assert not troubles


def test_rules_sort_and_filter(show):
    rows = [["bread", "milk"]] * 12 + [["tea", "lemon"]] * 3 + [["bread"]] * 2
    page = show(comine.mine(rows, min_count=1, min_confidence="0.5"))

    def counts():
        return page.locator("#rules tbody tr:visible td:nth-child(2)").all_inner_texts()

    for expected in (["12", "12", "3", "3"], ["3", "3", "12", "12"]):
        page.locator("#rules th", has_text="count").click()
        assert counts() == expected
    page.get_by_label("Filter the rules").fill("LEMON tea")
    assert (counts(), page.locator("#rules output").inner_text()) == (["3", "3"], "2 of 4 match")
    assert page.locator("#plot circle").count() == 4


def test_awkward_labels_show_as_text(show):
    assert AWKWARD[0] in show(awkward_itemsets()).locator("#maximal .label").all_inner_texts()
    page = show(awkward_graphs())
    assert AWKWARD[0] in page.locator("#maximal svg text").all_text_contents()
    assert page.locator("#maximal path").first.evaluate("path => getComputedStyle(path).markerEnd") == 'url("#arrow")'


def test_a_million_patterns_make_a_small_page(show, tmp_path):
    page = show(comine.mine([[f"item {index}" for index in range(20)]], min_count=1))
    assert "first 500 of 1,048,575" in page.locator("#patterns").inner_text()
    assert (tmp_path / "report.html").stat().st_size < 1_000_000


def test_a_release_shows_intervals(show):
    page = show(comine.mine([["a", "b"]] * 3000, min_support="0.5", epsilon=1))
    assert " to " in page.locator("#patterns td:nth-child(2)").first.inner_text()
