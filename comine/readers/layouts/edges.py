"""Graphs from a table that has an edge in each row."""

from typing import NamedTuple

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.mining.graphs.collection import Graphs
from comine.readers.layouts import ids
from comine.readers.table import Column, Table

EDGE_COLUMNS = ("graph", "source", "target")
OPTIONAL_EDGE_COLUMNS = ("label", "source_label", "target_label")

_NAME_BITS = 32


class Vertices(NamedTuple):
    """A vertex for each name that a graph mentions, numbered through all the graphs."""

    mentioned: Array  # the vertex of each mention
    names: Array
    firsts: Array  # each graph's first vertex, and then the number of vertices


def number_vertices(owners: Array, names: Array, graphs: int) -> Vertices:
    """Each mention has its graph in `owners`, and the code of its name in `names`."""
    keys, mentioned = np.unique(owners.astype(np.int64) << _NAME_BITS | names, return_inverse=True)
    firsts = np.searchsorted(keys, np.arange(graphs + 1) << _NAME_BITS)
    return Vertices(mentioned, (keys % (1 << _NAME_BITS)).astype(np.int32), firsts)


def edge_rows(owners: Array, edges: Array, graphs: int) -> Ragged:
    """A row for each graph, from a matrix of source, target and label and the graph of each of its rows."""
    in_order = edges[np.argsort(owners, kind="stable")]
    return Ragged.from_lengths(in_order.ravel(), edges.shape[1] * np.bincount(owners, minlength=graphs))


def from_edges(table: Table) -> Graphs:
    """A row with no source or no target makes no edge, but its graph is a record."""
    table = table.filled(["graph"])
    grouping = ids.by_key(table)
    linked = table["source"].test(bool) & table["target"].test(bool)
    table, owners = table.where(linked), grouping.owners[linked]

    names = ("source", "target", "source_label", "target_label", "label")
    cells = Column.joined(table[name] if table.has(name) else Column.blank(len(table)) for name in names)
    ends, end_labels, edge_labels = np.split(cells.codes, [2 * len(table), 4 * len(table)])
    vertices = number_vertices(np.tile(owners, 2), ends, grouping.records)
    labels = _vertex_labels(table, vertices, Column(cells.values, end_labels))

    sources, targets = vertices.mentioned.reshape(2, -1) - vertices.firsts[owners]
    edges = edge_rows(owners, np.stack([sources, targets, edge_labels], axis=1), grouping.records)
    return Graphs(cells.values, Ragged(labels, vertices.firsts), edges, **grouping.fields)


def _vertex_labels(table: Table, vertices: Vertices, given: Column) -> Array:
    """The label that a vertex's mentions give it, or else its name. `given` has the sources, and then the targets."""
    labels = vertices.names.copy()
    mentions = np.flatnonzero(given.test(bool))
    last_first = mentions[::-1]  # so that the first mention is written last
    labels[vertices.mentioned[last_first]] = given.codes[last_first]
    clashes = mentions[labels[vertices.mentioned[mentions]] != given.codes[mentions]]
    if len(clashes):
        row = (clashes % len(table)).min()
        raise table.source.error("a vertex has another label elsewhere in its graph", int(table.lines[row]))
    return labels
