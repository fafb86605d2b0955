"""How long the report takes to write, and to open, filter and sort in Chromium."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, sync_playwright

import comine
from benchmarks.harness import Bench, publish
from comine.results.result import Result
from comine.writers.report import render_report
from comine.writers.report.tables import MOST_ROWS

_REPEATS = 3
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

# Each gives the seconds from an action to the frame after the one that shows its outcome.
_TIMED = """async (element, text) => {
  const started = performance.now();
  %s
  await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
  return (performance.now() - started) / 1000;
}"""
_TYPING = _TIMED % 'element.value = text; element.dispatchEvent(new Event("input", {bubbles: true}));'
_CLICKING = _TIMED % "element.click();"


def _results(bench: Bench) -> Iterator[tuple[str, Result, str]]:
    """A title, a result, and words to search it for."""
    groceries = comine.read(bench.plain("itemsets/groceries.csv"), layout="baskets")
    yield "Groceries, rules", comine.mine(groceries, min_support="0.002", min_confidence="0.3"), "whole milk"
    yield "Groceries, many rules", comine.mine(groceries, min_count=6, min_confidence="0.1"), "whole milk"
    yield "Chess, itemsets", comine.mine(comine.read(bench.plain("itemsets/chess.dat")), min_support="0.5"), "5 29"
    compounds = comine.read(bench.plain("graphs/compound422.gspan"))
    yield "Compounds, subgraphs", comine.mine(compounds, min_support="0.06"), "1 2"


def _in_browser(browser: Browser, path: Path, words: str) -> list[float]:
    """The seconds to open the page, to filter its first table, and to sort that by its last column."""
    page = browser.new_context(offline=True).new_page()
    started = time.perf_counter()
    page.goto(path.as_uri())
    page.wait_for_selector("[aria-busy=true]", state="detached")
    opening = time.perf_counter() - started
    table = page.locator(".listing").first
    filtering = table.locator("[name=words]").evaluate(_TYPING, words)
    if not table.locator("tbody tr").count():
        raise RuntimeError(f"no row matches {words!r}")
    sorting = table.locator("th button").last.evaluate(_CLICKING)
    page.context.close()
    return [opening, filtering, sorting]


def report(bench: Bench) -> None:
    def rows(browser: Browser) -> Iterator[list[Any]]:
        path = bench.scratch / "report.html"
        for title, result, words in _results(bench):
            started = time.perf_counter()
            path.write_text(render_report(result, {}), encoding="utf-8")
            writing = time.perf_counter() - started
            runs = [_in_browser(browser, path, words) for _ in range(_REPEATS)]
            found = len(result.rules) or len(result.patterns)
            slowest = map(max, zip(*runs, strict=True))
            yield [title, found, min(found, MOST_ROWS), path.stat().st_size / 1e6, writing, *slowest]

    program = shutil.which("chromium") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        header = ["Result", "Rows", "In the page", "MB", "Write, s", "Open, s", "Filter, s", "Sort, s"]
        publish("report", header, rows(browser))
