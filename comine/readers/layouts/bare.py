"""Baskets from bare rows of items, which have no header."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from operator import itemgetter
from types import NoneType
from typing import Any

import numpy as np

from comine.base.labels import numbering
from comine.base.ragged import Array, Ragged
from comine.mining.itemsets.transactions import Transactions
from comine.readers.cells.text import as_text
from comine.readers.layouts.items import items_of_cells
from comine.readers.source import Source
from comine.readers.table import cleaned_cells

_BLOCK_ROWS = 256
# Equal values of these types have equal text. That fails for True and 1, and for one moment in two time zones.
_PLAIN_TYPES = {str, int, NoneType, np.str_, np.int64, np.int32}
_TITLE_ROWS = 3  # at most
_BODY_ROWS = 3  # at least


def from_rows(source: Source, rows: Iterator[tuple[int, Sequence[Any]]], *, typed: bool) -> Transactions:
    """Each row comes with its line. If the rows are `typed`, items need not be text, and a missing value is none."""
    numbers: dict[Any, int] = numbering()
    parts: list[Ragged] = []
    lines: list[int] = []
    while block := list(islice(rows, _BLOCK_ROWS)):
        baskets = list(map(itemgetter(1), block))
        items: Iterable[Any] = list(chain.from_iterable(baskets))
        if typed and not _PLAIN_TYPES.issuperset(map(type, items)):
            items = map(_item_text, items)
        codes = np.fromiter(map(numbers.__getitem__, items), np.int32)
        parts.append(Ragged.from_lengths(codes, list(map(len, baskets))))
        lines += map(itemgetter(0), block)
    cells = cleaned_cells(source, list(map(as_text, numbers)))
    return Transactions(*items_of_cells(source, cells, Ragged.joined(parts)), np.array(lines, np.int64))


def _item_text(item: Any) -> str:
    """A tuple such as ("age", 40) is one item."""
    return str(item) if isinstance(item, tuple) else as_text(item)


def without_title(source: Source, baskets: Transactions, comments: Array | None = None) -> Transactions:
    """A few first rows that share no item with the rest, above the file's only gap, look like a title.

    `comments` are the lines that hold no record and yet are no gap.
    """
    lines = np.asarray(baskets.ids)
    closed_up = lines if comments is None else lines - np.searchsorted(comments, lines)
    gaps = np.flatnonzero(np.diff(closed_up) > 1) + 1
    if source.options.title_lines is not None or len(gaps) != 1:
        return baskets
    height = int(gaps[0])
    if height > _TITLE_ROWS or len(lines) < height + _BODY_ROWS:
        return baskets
    above, below = np.split(baskets.rows.values, [baskets.rows.offsets[height]])
    if any(baskets.labels[item] for item in above[np.isin(above, below)]):
        return baskets

    option = f"--title-lines {lines[height - 1]}"
    source.bad_record(f"this looks like a title; give {option} if it is, or else --title-lines 0", lines[0], height)
    source.notes.settled_by_records(option)
    return replace(baskets, rows=baskets.rows.where(lines >= lines[height]), ids=lines[height:])


def remark_on_header(source: Source, baskets: Transactions) -> None:
    """A first row that is the longest, and whose several items occur nowhere else, is most likely a header."""
    rows = baskets.rows
    if source.options.title_lines is not None or rows.height <= _BODY_ROWS:
        return
    first, rest = np.split(rows.values, [rows.offsets[1]])
    names = [item for item in first.tolist() if baskets.labels[item]]
    if len(names) > 1 and len(first) == rows.lengths.max() and not np.isin(rest, names).any():
        source.remark("the first row shares no item with the others; if it is a header, give --layout wide.")
