"""Tables that come as typed columns with names: Parquet files and DataFrames."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from comine.base.ragged import Array
from comine.base.text import clean
from comine.mining.itemsets.transactions import Transactions
from comine.readers.cells.lists import LIST_MARK
from comine.readers.formats.tabular import Wanted, assemble, choose_columns
from comine.readers.layouts.items import items_of_columns
from comine.readers.source import Source
from comine.readers.table import Column, Table, cell_cleaner


@dataclass(frozen=True)
class Columnar:
    """Implements `Tabular`."""

    source: Source
    names: list[str]
    column: Callable[[int], Column]  # the text of the column at a position, which is read only if it is wanted
    lines: Array

    def table(self, wanted: Wanted) -> Table:
        names = list(map(clean, self.source.options.names or self.names))
        if len(names) != len(self.names):
            raise self.source.error(f"there are {len(names)} --names for {len(self.names)} columns")
        columns = {position: self.column(position) for position in choose_columns(self.source, names, wanted)}
        return assemble(self.source, names, columns, self.lines)

    def baskets(self) -> Transactions:
        cleaner = cell_cleaner(self.source)
        columns = (("", self.column(position).map(cleaner)) for position in range(len(self.names)))
        return Transactions(*items_of_columns(self.source, columns, len(self.lines)), self.lines)

    def preview(self) -> Iterator[str]:
        if not self.names:
            return
        yield ", ".join(self.names)
        columns = list(map(self.column, range(len(self.names))))
        for row in range(len(self.lines)):
            yield ", ".join(column.values[column.codes[row]] for column in columns).replace(LIST_MARK, " | ")
