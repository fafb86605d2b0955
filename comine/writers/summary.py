"""A short account of a result for a terminal."""

from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from comine.errors import printable
from comine.results.listing import Listing
from comine.results.result import Result
from comine.writers.phrases import cell, heading, interval, is_from_pooling, phrase, shown_figures
from comine.writers.remarks import remarks

_SHOWN = 5
_SHOWN_IF_RANKED = 20
_ONLY_IN_FILES = ("odds_ratio", "p_value")  # a terminal has no room for these


def print_summary(result: Result) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    if result.options.title:
        console.print(result.options.title, style="bold", soft_wrap=True)
    console.print(result.question, style="bold", soft_wrap=True)
    for line in remarks(result):
        console.print(printable(line), soft_wrap=True)
    for part, listing in result.listings.items():
        if len(listing):
            console.print()
            console.print(_first_rows(part, listing, result.options.directed))


def _first_rows(part: str, listing: Listing, directed: bool) -> Table:
    names = [name for name in shown_figures(listing) if name not in _ONLY_IN_FILES]
    shown = _SHOWN_IF_RANKED if listing.findings.ranked else _SHOWN
    table = Table(box=None, padding=(0, 0, 0, 2))
    table.add_column(f"first {part}" if len(listing) > shown else part, overflow="fold")
    for name in names:
        table.add_column(heading(name), justify="right", no_wrap=True)
    for row in listing.rows[:shown]:
        figures = [_with_interval(row, name) for name in names]
        mark = " (from pooling)" if is_from_pooling(row) else ""
        if row.borderline:
            mark += " (borderline)"
        table.add_row(Text(printable(phrase(row, directed)) + mark), *figures)
    return table


def _with_interval(row: Any, name: str) -> str:
    """An interval goes under its figure, so that a release's rules fit a terminal."""
    if around := interval(row, name):
        separator = "\n" if hasattr(row, "antecedent") else " "
        return f"{cell(row, name)}{separator}({around})"
    return cell(row, name)
