"""Baskets from the long, wide, table and one-hot layouts."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from comine.base.ragged import Ragged
from comine.base.text import fold
from comine.errors import InputError
from comine.mining.itemsets.transactions import Transactions
from comine.readers.cells.numbers import by_value
from comine.readers.cells.text import excerpt
from comine.readers.date_columns import with_plain_dates
from comine.readers.layouts import ids
from comine.readers.layouts.items import Items, items_of_columns
from comine.readers.source import FILE_SHIFT
from comine.readers.table import Column, Table

_YES = ("true", "t", "yes", "y", "x")
_NO = ("false", "f", "no", "n", "")
_COUNT = re.compile(r"\d+([.,]\d+)?", re.ASCII)
_ROWS_TO_TELL = 3


def from_long(table: Table) -> Transactions:
    """With several item columns, an item says from which it came."""
    options = table.source.options
    table = table.filled(options.id_column)
    names = _item_columns(table)
    for name in names:
        check_not_empty(table, [name])
    public = tuple(names) if len(names) > 1 else ()
    items = _named_items(table, names) if public else _bare_items(table, names)
    if options.label_by_file:
        items = _labelled_by_file(table, items)
    grouping = ids.by_key(table)
    rows = Ragged.grouped(np.repeat(grouping.owners, items.rows.lengths), items.rows.values, grouping.records)
    return Transactions(items.labels, rows, columns=public, **grouping.fields)


def from_wide(table: Table) -> Transactions:
    names = _item_columns(table)
    check_not_empty(table, names)
    if table.source.options.reads_every_column and _differs_in_every_row(table[names[0]]):
        _suggest_id_column(table, names[0])
    return _one_per_row(table, _bare_items(table, names))


def from_cells(table: Table) -> Transactions:
    names = _item_columns(table)
    check_not_empty(table, names)
    if not table.source.is_part:
        for name in table.source.options.columns:
            if not any(table[name].values):
                table.source.remark(f"column {name!r} is empty.")
        _remark_on_second_header(table, names)
    return _one_per_row(table, _named_items(table, names), tuple(names))


def _remark_on_second_header(table: Table, names: Sequence[str]) -> None:
    """A first row whose cells occur nowhere else, and are words above numbers, may hold more names or units."""
    if len(table) < _ROWS_TO_TELL or table.source.options.title_lines is not None:
        return
    words_above_numbers = False
    for name in names:
        values, codes = table[name]
        first = values[codes[0]]
        if _COUNT.fullmatch(first) or (first and (codes[1:] == codes[0]).any()):
            return
        others = [value for value in values if value and value != first]
        if first and others and all(map(_COUNT.fullmatch, others)):
            words_above_numbers = True
    if words_above_numbers:
        advice = "if it holds names or units, pass over what is no record with --title-lines, and perhaps give --names"
        table.source.remark(f"the first record has words where the others have numbers; {advice}.")


def from_onehot(table: Table) -> Transactions:
    """A record has the items whose cells say yes, or hold a count above 0."""
    names = _item_columns(table)
    truths = {}
    for name in names:
        table, parsed = table.parse(name, _is_present)
        truths[name] = np.array(parsed, bool)
    holders = [np.flatnonzero(truths[name][table[name].codes]) for name in names]
    for name, rows in zip(names, holders, strict=True):
        if _differs_in_every_row(table[name]):
            _suggest_id_column(table, name)
        elif len(rows) == len(table) and len(table[name].values) > 1 and "2" in table[name].values:
            table.source.remark(f"every record has the item {name!r}, since any number above 0 counts as yes.")
    items = np.repeat(np.arange(len(names)), [len(rows) for rows in holders])
    return _one_per_row(table, Items(names, Ragged.grouped(np.concatenate(holders), items, len(table))))


def _is_present(cell: str) -> bool:
    if _COUNT.fullmatch(count := by_value(cell)):
        return bool(count.strip("0.,"))
    if fold(cell) not in (*_YES, *_NO):
        advice = "if the column holds no item, give it as --id-column, or choose the --columns to read"
        raise InputError(f"{excerpt(cell)!r} is not a count, yes or no; {advice}")
    return fold(cell) in _YES


def _differs_in_every_row(column: Column) -> bool:
    height = len(column.codes)
    return len(column.values) >= height >= _ROWS_TO_TELL and len(column.used_codes()) == height


def _suggest_id_column(table: Table, name: str) -> None:
    if not table.source.options.id_column:
        table.source.remark(f"column {name!r} differs in every row; if it names the records, give it as --id-column.")


def _item_columns(table: Table) -> list[str]:
    """The columns that the options list, or else all that have no other use."""
    options = table.source.options
    names = list(dict.fromkeys(map(table.name, (*options.item_column, *options.columns))))
    if not names:
        others = set(map(table.name, options.named_columns))
        names = [name for name in table.columns if name not in others]
    if not names:
        raise table.source.error("no column is left to give items")
    return names


def check_not_empty(table: Table, names: Sequence[str]) -> None:
    """Some cell of these columns must hold something."""
    source = table.source
    if len(table) and not source.is_part and not any(any(table[name].values) for name in names):
        cause = " once the recipe is applied" if source.options.recipe else ""
        raise source.error(f"there is nothing to mine: no row has a value in {excerpt(', '.join(names), 200)!r}{cause}")


def _bare_items(table: Table, names: Sequence[str]) -> Items:
    return items_of_columns(table.source, (("", table[name]) for name in names), len(table))


def _named_items(table: Table, names: Sequence[str]) -> Items:
    columns = ((f"{name}=", with_plain_dates(table, name)) for name in names)
    return items_of_columns(table.source, columns, len(table))


def _labelled_by_file(table: Table, items: Items) -> Items:
    """The item `flu` of conditions.csv becomes `conditions:flu`."""
    files = table.source.files or [table.source.path]
    stems = [Path(file.name.removesuffix(".gz")).stem for file in files]
    places, width = np.repeat(table.lines >> FILE_SHIFT, items.rows.lengths), max(len(items.labels), 1)
    pairs, codes = np.unique(places * width + items.rows.values, return_inverse=True)
    labels = []
    for pair in pairs.tolist():
        place, code = divmod(pair, width)
        labels.append(f"{stems[place]}:{items.labels[code]}" if items.labels[code] else "")
    return Items(labels, Ragged(codes.astype(np.int32), items.rows.offsets))


def _one_per_row(table: Table, items: Items, columns: tuple[str, ...] = ()) -> Transactions:
    return Transactions(items.labels, items.rows, columns=columns, **ids.row_by_row(table).fields)
