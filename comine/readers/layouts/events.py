"""Graphs from a log that has an event in each row."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.mining.graphs.collection import Graphs
from comine.readers.cells.dates import time_of_day
from comine.readers.cells.text import excerpt
from comine.readers.date_columns import date_parser
from comine.readers.layouts import ids
from comine.readers.layouts.baskets import check_not_empty
from comine.readers.layouts.edges import edge_rows, number_vertices
from comine.readers.table import Column, Table

_DECIMALS = 30
_NUMBER = re.compile(rf"-?\d{{1,30}}(\.\d{{1,{_DECIMALS}}})?", re.ASCII)
_MICROSECOND = timedelta(microseconds=1)
_EPOCH, _ZONED_EPOCH = datetime(1970, 1, 1), datetime(1970, 1, 1, tzinfo=UTC)
_TIME_OF_DAY = "a time of day"

# A time's kind, as a message names it, and a number by which times of that kind are in order.
_Moment = tuple[str, int]


class _Times(NamedTuple):
    name: str
    kind: str
    ranks: Array  # of each of the column's values


def from_events(table: Table) -> Graphs:
    """A vertex for each activity, and an edge where one directly follows another. Ties keep the file's order."""
    options = table.source.options
    table = table.filled(options.id_column)
    for name in options.item_column:
        check_not_empty(table, [name])
    table, ranks = _ranks_in_time(table)
    grouping = ids.by_key(table)
    activities = _activities(table)

    rows = np.lexsort((*reversed(ranks), grouping.owners))  # stable, and by its last key first
    rows = rows[activities.test(bool)[rows]]
    owners = grouping.owners[rows]
    vertices = number_vertices(owners, activities.codes[rows], grouping.records)
    steps = vertices.mentioned - vertices.firsts[owners]
    followed = np.flatnonzero(owners[1:] == owners[:-1])
    no_label = np.full(len(followed), len(activities.values))
    edges = np.stack([steps[followed], steps[followed + 1], no_label], axis=1)
    return Graphs(
        [*activities.values, ""],
        Ragged(vertices.names, vertices.firsts),
        edge_rows(owners[followed], edges, grouping.records),
        directed=True,
        **grouping.fields,
    )


def _activities(table: Table) -> Column:
    """Several columns are joined with `+`, as an XES classifier's attributes are."""
    columns = [table[name] for name in table.source.options.item_column]
    if len(columns) == 1:
        return columns[0]
    rows = zip(*(column.texts() for column in columns), strict=True)
    return Column.of("+".join(cells) if any(cells) else "" for cells in rows)


def _ranks_in_time(table: Table) -> tuple[Table, list[Array]]:
    """For each time column, the date's first, the rank of each row. Rows whose time is bad are left out."""
    columns = []
    for name in table.source.options.time_column:
        table, times = _parse_times(table, name)
        columns.append(times)
    if columns and all(times.kind == _TIME_OF_DAY for times in columns):
        raise table.source.error(
            f"column {columns[0].name!r} has times but no dates; give the dates as another --time-column, "
            "or give --layout events with no --time-column if the rows are in order"
        )
    columns.sort(key=lambda times: times.kind == _TIME_OF_DAY)
    return table, [times.ranks[table[times.name].codes] for times in columns]


def _parse_times(table: Table, name: str) -> tuple[Table, _Times]:
    table, moments = table.parse(name, _moment_parser(table, name), _needs_time(table, name))
    examples: dict[str, str] = {}
    for cell, moment in zip(table[name].values, moments, strict=True):
        if moment is not None and moment[0] not in examples:
            examples[moment[0]] = cell
    if len(examples) > 1:  # fatal, or else the first row would decide which of the others are bad
        (kind, cell), (other_kind, other), *_ = examples.items()
        problem = f"column {name!r}: {excerpt(other)!r} is {other_kind}, but {excerpt(cell)!r} is {kind}"
        raise table.source.error(problem, table.line_of(name, other))
    values = [moment[1] if moment else 0 for moment in moments]
    ranks = {value: rank for rank, value in enumerate(sorted(set(values)))}
    return table, _Times(name, next(iter(examples), ""), np.array([ranks[value] for value in values], np.int64))


def _needs_time(table: Table, name: str) -> Array:
    """The rows that have an activity. In XES, whose events are in order, a trace may do without times altogether."""
    options = table.source.options
    needs: Array = np.any([table[column].test(bool) for column in options.item_column], axis=0)
    if table.source.file_type == "xes" and (timed := needs & table[name].test(bool)).sum() < needs.sum():
        owners = ids.number_rows(table).owners
        needs &= np.isin(owners, owners[timed])
    return needs


def _moment_parser(table: Table, name: str) -> Callable[[str], _Moment]:
    date = date_parser(table, name)

    def moment(cell: str) -> _Moment:
        if _NUMBER.fullmatch(cell):
            return "a number", int(Fraction(cell) * 10**_DECIMALS)
        if ":" in cell[:3] and (elapsed := time_of_day(cell)) is not None:
            return _TIME_OF_DAY, elapsed // _MICROSECOND
        when = date(cell)
        if when.tzinfo:
            return "a date with a time zone", (when - _ZONED_EPOCH) // _MICROSECOND
        return "a date with no time zone", (when - _EPOCH) // _MICROSECOND

    return moment
