"""A short account of a result for a terminal."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from comine.errors import printable
from comine.results.listing import Listing
from comine.results.result import Result
from comine.writers.phrases import figure
from comine.writers.remarks import remarks

_SHOWN = 5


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
    names = listing.measure_names
    table = Table(box=None, padding=(0, 0, 0, 2))
    table.add_column(f"first {part}" if len(listing) > _SHOWN else part, overflow="fold")
    for name in names:
        table.add_column(name, justify="right", no_wrap=True)
    for row in listing.rows[:_SHOWN]:
        figures = [figure(name, getattr(row, name)) for name in names]
        table.add_row(Text(printable(row.phrase(directed))), *figures)
    return table
