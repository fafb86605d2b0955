"""Which rows make a record, what it is called, whom it is about, and its class."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from comine.base.ragged import Array
from comine.base.text import fold
from comine.errors import InputError
from comine.readers.cells.numbers import first_rounded, twins
from comine.readers.options import ReadOptions
from comine.readers.source import FILE_SHIFT
from comine.readers.table import Column, Table

_CODE_BITS = 32
_LAST_NUMBER = re.compile(r"\d{1,18}(?=\D*$)", re.ASCII)
_OPENING_IDS = 1000
_COUNTING_SHARE = 0.95  # of the steps from one id to the next; a till skips the numbers of cancelled sales
_SCOPE_ADVICE = "give --ids per-file if each file numbers its own records, or else --ids across-files"


class Grouping(NamedTuple):
    owners: Array  # the record of each row
    fields: dict[str, Any]  # those that every kind of record has: its id, and perhaps its person and its class

    @property
    def records(self) -> int:
        return len(self.fields["ids"])


def row_by_row(table: Table) -> Grouping:
    """Each row is a record, which is called by its --id-column, or else by its line."""
    source, owners = table.source, np.arange(len(table))
    ids: Sequence[str] | Array = table.lines
    if source.options.id_column:
        ids = _joined_cells(table, source.options.id_column, owners)
    elif source.files:
        ids = source.places(table.lines)
    return _grouping(table, owners, ids)


def by_key(table: Table) -> Grouping:
    """The rows that agree in the layout's key are a record."""
    source, key = table.source, table.source.options.record_key
    for name in key:
        _check_identifiers(table, name)
    owners, firsts = number_rows(table)
    ids = _joined_cells(table, key, firsts)
    if source.files:
        files = table.lines >> FILE_SHIFT
        if source.options.ids == "per-file":
            prefixes = [f"{file.name}:" for file in source.files]
            ids = [prefixes[file] + name for file, name in zip(files[firsts].tolist(), ids, strict=True)]
        elif scope_is_unstated(source.options) and (files[firsts][owners] != files).any():
            source.notes.remarks.append(f"Rows of different files that share an id are one record; {_SCOPE_ADVICE}.")
    if len(ids) == 1 and len(table) > 1 and not source.is_part:
        source.remark(f"all rows have the same {key[0]!r}, so they are one record.")
    return _grouping(table, owners, ids)


class Numbering(NamedTuple):
    owners: Array  # the record of each row
    firsts: Array  # the first row of each record


def number_rows(table: Table) -> Numbering:
    """Number the records as they first appear."""
    options = table.source.options
    numbers = np.zeros(len(table), np.int64)
    if options.ids == "per-file":
        numbers = table.lines >> FILE_SHIFT
    for name in options.record_key:
        pairs = numbers << _CODE_BITS | table[name].codes
        _, firsts, numbers = np.unique(pairs, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return Numbering(np.argsort(order)[numbers], firsts[order])


def _joined_cells(table: Table, names: Sequence[str], rows: Array) -> list[str]:
    cells = [Column(table[name].values, table[name].codes[rows]).texts() for name in names]
    return cells[0] if len(cells) == 1 else list(map("/".join, zip(*cells, strict=True)))


def _grouping(table: Table, owners: Array, ids: Sequence[str] | Array) -> Grouping:
    options = table.source.options
    fields: dict[str, Any] = {"ids": ids}
    if options.person_column:
        _check_identifiers(table, options.person_column)
        fields["people"] = per_record(table, options.person_column, owners).map(fold).codes
    if options.class_column:
        fields["class_names"], fields["classes"] = per_record(table, options.class_column, owners).trimmed()
    return Grouping(owners, fields)


def per_record(table: Table, name: str, owners: Array) -> Column:
    """A column with a cell for each record, given the record of each row. All its rows must agree."""
    column = table[name]
    codes = np.zeros(owners.max(initial=-1) + 1, np.int32)
    codes[owners] = column.codes
    folded = Column(column.values, np.arange(len(column.values))).map(fold).codes
    mixed = folded[codes[owners]] != folded[column.codes]
    if mixed.any():
        raise table.source.error(f"this record has more than one {name!r}", int(table.lines[mixed.argmax()]))
    return Column(column.values, codes)


def _check_identifiers(table: Table, name: str) -> None:
    """Two ids must not have become one, nor one two."""
    source, values = table.source, table[name].values
    if rounded := first_rounded(values):
        problem = (
            f"column {name!r} has {rounded!r}: a spreadsheet has rounded these ids, so that different ones look "
            "the same; export them again, as text"
        )
        raise source.error(problem, table.line_of(name, rounded))
    if source.options.numbers is None and (pair := twins(values)):
        problem = (
            f"column {name!r} has both {pair[0]!r} and {pair[1]!r}; "
            "give --numbers by-value if they are the same, or else --numbers as-written"
        )
        raise source.error(problem, table.line_of(name, pair[1]))


def scope_is_unstated(options: ReadOptions) -> bool:
    """Whether it is open if an id means the same record in every file. --label-by-file says that it does."""
    return bool(options.record_key) and options.ids is None and not options.label_by_file


class Opening(NamedTuple):
    """The ids with which a file begins."""

    file: Path
    ids: list[str]


def openings(table: Table) -> list[Opening]:
    """Of each file in a table whose rows are still in their order."""
    if not len(table):
        return []
    files, key = table.lines >> FILE_SHIFT, table.source.options.record_key
    is_new = np.diff(files, prepend=-1) != 0
    for name in key:
        is_new[1:] |= np.diff(table[name].codes) != 0
    starts = np.flatnonzero(is_new)
    found = []
    for rows in np.split(starts, np.flatnonzero(np.diff(files[starts])) + 1):
        cells = [map(table[name].values.__getitem__, table[name].codes[rows[:_OPENING_IDS]].tolist()) for name in key]
        found.append(Opening(table.source.files[files[rows[0]]], list(map("/".join, zip(*cells, strict=True)))))
    return found


def check_no_restart(found: Iterable[Opening]) -> None:
    """Two files that count up from the same id may number their records afresh, or tell of the same ones."""
    by_first_id: dict[str, list[Opening]] = {}
    for opening in found:
        by_first_id.setdefault(opening.ids[0], []).append(opening)
    for first_id, alike in by_first_id.items():
        counting = (opening.file for opening in alike if len(alike) > 1 and _counts_up(opening.ids))
        file, other = next(counting, None), next(counting, None)
        if other is not None:
            raise InputError(f"{file} and {other} both count their ids up from {first_id!r}; {_SCOPE_ADVICE}")


def _counts_up(ids: list[str]) -> bool:
    matches = [_LAST_NUMBER.search(name) for name in ids]
    numbers = [int(match[0]) for match in matches if match]
    steps = sum(later == earlier + 1 for earlier, later in pairwise(numbers))
    return len(numbers) == len(ids) and steps >= _COUNTING_SHARE * (len(ids) - 1)
