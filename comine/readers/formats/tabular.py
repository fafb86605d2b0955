"""What every source of cells offers, and the step from its raw columns to a table."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

from comine.base.ragged import Array
from comine.limits import MAX_COLUMNS
from comine.mining.itemsets.transactions import Transactions
from comine.readers.source import Source
from comine.readers.table import Column, Table, cell_cleaner, find_column

_NO_NAME = re.compile(r"(Unnamed: \d+)?")  # the second is what pandas makes of the first


class Wanted(NamedTuple):
    """The columns that a header must have, and a test of a name for all that are read."""

    named: Sequence[str]
    includes: Callable[[str], bool]


class Tabular(Protocol):
    """Delimited text, a sheet, a Parquet file or a DataFrame."""

    def table(self, wanted: Wanted) -> Table:
        """The wanted columns. An empty file gives no columns."""

    def baskets(self) -> Transactions:
        """Each row as a basket, with no header."""

    def preview(self) -> Iterator[str]:
        """Its rows, to show to the user."""


def choose_columns(source: Source, names: list[str], wanted: Wanted) -> list[int]:
    if len(names) > MAX_COLUMNS:
        raise source.error(f"it has more than {MAX_COLUMNS:,} columns")
    for name in wanted.named:
        find_column(source, names, name)
    return [position for position, name in enumerate(names) if wanted.includes(name)]


def assemble(source: Source, names: list[str], columns: dict[int, Column], lines: Array) -> Table:
    """A table of cleaned cells from raw columns, by position.

    Columns before the first that has a name hold row labels, as pandas and R write them. Other columns with no name
    are padding if they are empty. In the wide layout names carry no meaning, so they may be missing or repeat.
    """
    options, cleaner = source.options, cell_cleaner(source)
    margin = next((position for position, name in enumerate(names) if not _NO_NAME.fullmatch(name)), 0)
    table: dict[str, Column] = {}
    for position, raw in columns.items():
        name, column = names[position], raw.map(cleaner)
        if options.reads_every_column and position < margin and name not in options.named_columns:
            if any(column.values):
                source.notes.remarks.append(f"Column {position + 1} has no name, and is left out as an index of rows.")
        elif options.layout == "wide" and (not name or name in table):
            table[f"{name} (column {position + 1})"] = column
        elif name in table:
            raise source.error(f"more than one column is named {name!r}")
        elif name:
            table[name] = column
        elif any(column.values):
            raise source.error(f"column {position + 1} has no name; choose the --columns to read")
    return Table(source, table, lines)
