"""From cells to items. A cell may be a list, or hold several items with a separator between them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from comine.base.labels import numbering
from comine.base.ragged import Ragged
from comine.readers.cells.lists import LIST_MARK, split_items
from comine.readers.source import Source
from comine.readers.table import Column, cell_cleaner


class Items(NamedTuple):
    """The items of each row, as positions in `labels`. The label "" is no item."""

    labels: list[str]
    rows: Ragged


def items_of_columns(source: Source, columns: Iterable[tuple[str, Column]], height: int) -> Items:
    """Each column, whose cells are clean, comes with the prefix that its items get."""
    columns = list(columns)
    cells: list[str] = []
    prefixes: list[str] = []
    matrix = np.empty((height, len(columns)), np.int32)
    for position, (prefix, column) in enumerate(columns):
        matrix[:, position] = column.codes + len(cells)
        cells += column.values
        prefixes += [prefix] * len(column.values)
    return items_of_cells(source, cells, Ragged.from_matrix(matrix), prefixes)


def items_of_cells(source: Source, cells: Sequence[str], rows: Ragged, prefixes: Sequence[str] = ()) -> Items:
    """`rows` are positions in `cells`, which are clean."""
    separator = source.options.item_separator
    has_lists = separator is not None or LIST_MARK in "".join(cells)
    if not has_lists and not prefixes:
        return Items(list(cells), rows)
    prefixed = zip(prefixes or [""] * len(cells), cells, strict=True)
    if not has_lists:
        return Items([prefix + cell if cell else "" for prefix, cell in prefixed], rows)

    cleaner = cell_cleaner(source)
    numbers: dict[str, int] = numbering()
    lists = [
        [numbers[prefix + item] for item in map(cleaner, split_items(cell, separator)) if item]
        for prefix, cell in prefixed
    ]
    of_each_cell = Ragged.from_lists(lists).take(rows.values)
    return Items(list(numbers), Ragged(of_each_cell.values, of_each_cell.offsets[rows.offsets]))
