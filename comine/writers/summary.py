"""A short account of a result for a terminal."""

import numpy as np
from rich.console import Console
from rich.table import Table
from rich.text import Text

from comine.errors import printable
from comine.results.result import Result
from comine.writers.phrases import figure, phrase
from comine.writers.remarks import remarks

_SHOWN = 5


def print_summary(result: Result) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    console.print(result.question, style="bold", soft_wrap=True)
    for line in remarks(result):
        console.print(printable(line), soft_wrap=True)
    for part in result.parts:
        rows = result.rows(part)[:_SHOWN]
        if not rows:
            continue
        measures = result.measures(part, np.arange(len(rows)))
        table = Table(box=None, padding=(0, 0, 0, 2))
        table.add_column(f"first {part}" if result.size(part) > _SHOWN else part, overflow="fold")
        for name in measures:
            table.add_column(name, justify="right", no_wrap=True)
        for index, row in enumerate(rows):
            figures = (figure(name, column[index]) for name, column in measures.items())
            table.add_row(Text(printable(phrase(row, result.options.directed))), *figures)
        console.print()
        console.print(table)
