"""Transactions from rows of items, and from the long, table and one-hot layouts."""

from array import array
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from comine.base.labels import fold, numbering
from comine.base.ragged import Ragged
from comine.errors import InputError
from comine.mining.itemsets.transactions import Transactions
from comine.readers.dates import with_plain_dates
from comine.readers.source import Source
from comine.readers.table import Column, Table, cell_cleaner, excerpt
from comine.readers.tokens import read_words
from comine.readers.typed import as_text

_SEPARATORS = {"-1", "-2"}
_TRUTHS = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False, "": False}


def from_rows(source: Source, rows: Iterable[tuple[int, Iterable[Any]]]) -> Transactions:
    """Items need not be text. None and NaN are no items."""
    numbers: dict[Any, int] = numbering()
    values, offsets, lines = array("i"), array("q", [0]), array("q")
    number = numbers.__getitem__
    for line, items in rows:
        values.extend(map(number, map(as_text, items)))  # True and 1 are equal, but two items
        offsets.append(len(values))
        lines.append(line)
    cleaner = cell_cleaner(source)
    labels = [cleaner(as_text(item)) for item in numbers]
    return Transactions(labels, Ragged(np.array(values, np.int32), np.array(offsets)), np.array(lines))


def read_dat(source: Source) -> Transactions:
    """Space-separated baskets. SPMF's `@` lines are no records, and its -1 and -2 separators are no items."""
    words, rows, lines = read_words(source, {})
    column = Column(words, rows.values[rows.offsets[:-1]])
    if (headers := column.test(lambda word: word.startswith(("@CONVERTED_FROM_", "@ITEM=")))).any():
        rows, lines = rows.where(~headers), lines[~headers]
    separated = column.test(lambda word: "," in word or ";" in word)[~headers]
    if source.options.delimiter is None and separated.sum() > (rows.lengths[~separated] > 1).sum():
        problem = "the items seem to be separated by commas or semicolons; give --delimiter, or --delimiter ' ' if not"
        raise source.error(problem, lines[separated.argmax()])
    if _SEPARATORS & set(words):
        source.notes.remarks.append(f"{source.path}: -1 and -2 are taken as SPMF's separators, and not as items.")
    labels = ["" if label in _SEPARATORS else label for label in map(cell_cleaner(source), words)]
    return without_title(source, Transactions(labels, rows, lines))


def without_title(source: Source, baskets: Transactions) -> Transactions:
    """A few first rows that share no item with the rest, above the file's only gap, look like a title."""
    lines = np.asarray(baskets.ids)
    gaps = np.flatnonzero(np.diff(lines) > 1) + 1
    if source.options.title_lines is not None or len(gaps) != 1 or gaps[0] > 3 or len(lines) < gaps[0] + 3:
        return baskets
    above, below = np.split(baskets.rows.values, [baskets.rows.offsets[gaps[0]]])
    if any(baskets.labels[item] for item in above[np.isin(above, below)]):
        return baskets
    option = f"--title-lines {lines[gaps[0]] - 1}"
    problem = f"this looks like a title; give {option} if it is, or else --title-lines 0"
    source.bad_record(problem, lines[0], int(gaps[0]))
    source.notes.settled_by_records(option)
    return Transactions(baskets.labels, baskets.rows.where(lines >= lines[gaps[0]]), lines[gaps[0] :])


def from_long(table: Table) -> Transactions:
    options = table.source.options
    table = table.filled(options.id_column)
    owners, ids = table.groups(options.id_column)
    items = table[options.item_column or ""]
    return Transactions(items.values, Ragged.grouped(owners, items.codes, len(ids)), ids, people=table.people(owners))


def from_cells(table: Table) -> Transactions:
    names = _item_columns(table)
    labels: list[str] = []
    matrix = np.empty((len(table.lines), len(names)), np.int32)
    for position, name in enumerate(names):
        column = with_plain_dates(table, name)
        matrix[:, position] = column.codes + len(labels)
        labels += [value and f"{name}={value}" for value in column.values]
    return _one_per_row(table, labels, Ragged.from_matrix(matrix), tuple(names))


def from_onehot(table: Table) -> Transactions:
    names = _item_columns(table)
    truths = []
    for name in names:
        table, parsed = table.parse(name, _truth)
        truths.append(np.array(parsed, bool))
    rows = [np.flatnonzero(truth[table.columns[name].codes]) for name, truth in zip(names, truths, strict=True)]
    items = np.repeat(np.arange(len(names)), [len(holders) for holders in rows])
    return _one_per_row(table, names, Ragged.grouped(np.concatenate(rows), items, len(table.lines)), ())


def _truth(cell: str) -> bool:
    if fold(cell) not in _TRUTHS:
        raise InputError(f"{excerpt(cell)!r} is not 0, 1, true or false")
    return _TRUTHS[fold(cell)]


def _item_columns(table: Table) -> list[str]:
    options = table.source.options
    others = {table.name(name) for name in (*options.id_column, options.person_column) if name}
    names = list(dict.fromkeys(map(table.name, options.columns))) or [n for n in table.columns if n not in others]
    if not names:
        raise table.source.error("no column is left to give items")
    return names


def _one_per_row(table: Table, labels: Sequence[str], rows: Ragged, columns: tuple[str, ...]) -> Transactions:
    return Transactions(labels, rows, table.row_ids(), columns, table.people(np.arange(rows.height)))
