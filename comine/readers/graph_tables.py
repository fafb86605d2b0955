"""Graphs from tables: an edge a row, or an event a row."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from fractions import Fraction

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.mining.graphs.collection import Graphs
from comine.readers.dates import date_parser
from comine.readers.networks import check_orders
from comine.readers.table import Column, Table, excerpt

EDGE_COLUMNS = ("graph", "source", "target")
OPTIONAL_EDGE_COLUMNS = ("label", "source_label", "target_label")

_NUMBER = re.compile(r"-?\d{1,30}(\.\d{1,30})?", re.ASCII)


def _numbered(owners: Array, names: Array, graphs: int) -> tuple[Array, Array, Array]:
    """A vertex for each name in each graph: each mention's vertex, each vertex's name, each graph's first vertex."""
    keys, vertices = np.unique(owners.astype(np.int64) << 32 | names, return_inverse=True)
    return vertices, keys & 0xFFFFFFFF, np.searchsorted(keys, np.arange(graphs + 1) << 32)


def _edge_rows(owners: Array, edges: Array, graphs: int) -> Ragged:
    return Ragged.from_lengths(
        edges[np.argsort(owners, kind="stable")].ravel(), 3 * np.bincount(owners, minlength=graphs)
    )


def from_edges(table: Table) -> Graphs:
    """A row with no source or no target makes no edge, but its graph is a record."""
    table = table.filled(["graph"])
    owners, ids = table.groups(["graph"])
    people, linked = table.people(owners), table["source"].test(bool) & table["target"].test(bool)
    table, owners = table.where(linked), owners[linked]
    blank = Column([""], np.zeros(len(owners), np.int32))
    names = [*EDGE_COLUMNS[1:], *OPTIONAL_EDGE_COLUMNS]
    values, codes = Column.joined([table[name] if table.has(name) else blank for name in names])
    codes = codes.reshape(len(names), -1)
    vertices, labels, firsts = _numbered(np.tile(owners, 2), codes[:2].ravel(), len(ids))

    given = codes[3:].ravel()
    labelled = np.flatnonzero(Column(values, given).test(bool))
    labels[vertices[labelled[::-1]]] = given[labelled[::-1]]
    if len(clashes := labelled[labels[vertices[labelled]] != given[labelled]] % max(len(owners), 1)):
        raise table.source.error("a vertex has another label elsewhere in its graph", int(table.lines[clashes.min()]))
    edges = np.stack([*(vertices.reshape(2, -1) - firsts[owners]), codes[2]], axis=1)
    graphs = Graphs(
        values, Ragged(labels.astype(np.int32), firsts), _edge_rows(owners, edges, len(ids)), ids, None, people
    )
    return check_orders(table.source, graphs)


def from_events(table: Table) -> Graphs:
    """A vertex for each activity, and an edge where one directly follows another. Ties keep the file's order."""
    options = table.source.options
    activity, time = options.item_column or "", options.time_column or ""
    table, moments = _moments(table.filled(options.id_column), time, activity)
    owners, ids = table.groups(options.id_column)
    people, acted = table.people(owners), np.flatnonzero(table[activity].test(bool))
    rows = acted[np.lexsort((moments[acted], owners[acted]))]
    owners, activities = owners[rows], table[activity]
    vertices, labels, firsts = _numbered(owners, activities.codes[rows], len(ids))
    vertices, follows = vertices - firsts[owners], np.flatnonzero(owners[1:] == owners[:-1])
    edges = np.stack([vertices[follows], vertices[follows + 1], np.full(len(follows), len(activities.values))], axis=1)
    rows_of_edges = _edge_rows(owners[follows], edges, len(ids))
    graphs = Graphs([*activities.values, ""], Ragged(labels.astype(np.int32), firsts), rows_of_edges, ids, True, people)
    return check_orders(table.source, graphs)


def _moments(table: Table, name: str, activity: str) -> tuple[Table, Array]:
    """The rank in time of each row. Times are all plain numbers, all dates with a zone, or all dates without."""
    date, kinds = date_parser(table, name, None), dict[str, str]()

    def moment(cell: str) -> int:
        if _NUMBER.fullmatch(cell):
            kind, value = "a number", int(Fraction(cell) * 10**30)
        else:
            when = date(cell)
            kind = "a date with a time zone" if when.tzinfo else "a date with no time zone"
            value = (when.replace(tzinfo=when.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(
                microseconds=1
            )
        kinds.setdefault(kind, cell)
        return value

    column, idle = table[name], ~table[activity].test(bool)  # a row with no activity needs no time
    if idle.any() and (timed := np.flatnonzero(~idle)).size:
        codes = np.where(idle, column.codes[timed[0]], column.codes)
        table = replace(table, columns=table.columns | {table.name(name): Column(column.values, codes)})
    table, parsed = table.parse(name, moment) if not idle.all() else (table, [None] * len(column.values))
    if len(kinds) > 1:  # fatal, or else the first row would decide which of the others are bad
        (kind, cell), (other_kind, other) = list(kinds.items())[:2]
        line = int(table.lines[table[name].test(other.__eq__).argmax()])
        raise table.source.error(f"{excerpt(other)!r} is {other_kind}, but {excerpt(cell)!r} is {kind}", line)
    values = [value or 0 for value in parsed]
    ranks = {value: rank for rank, value in enumerate(sorted(set(values)))}
    return table, np.array([ranks[value] for value in values], np.int64)[table[name].codes]
