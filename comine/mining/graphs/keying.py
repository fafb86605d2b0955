"""Each edge of some graphs is given a key: the number of its triple of labels, in the order of first sight."""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import kernel, with_room
from comine.base.ragged import Array, Ragged
from comine.mining.graphs.patterns import edge_at
from comine.mining.graphs.store import COLUMNS, put

NO_TARGET = -1  # in the key of a loop

# The fields of a key's row. The last is needed only while its support is being counted.
_FIELDS = 5
_SOURCE, _EDGE, _TARGET, _SUPPORT, _LAST_GRAPH = range(_FIELDS)

_LABEL_BITS = 32
_FIRST_KEYS = 16
_UNSEEN = -1


class Keyed(NamedTuple):
    edges: Array  # a row (source, target, key) for each edge
    keys: Array  # a row (source's label, edge's label, target's label, support) for each key


@kernel
def keyed(vertices: Ragged, edges: Ragged, vertex_numbers: Array, edge_numbers: Array, directed: bool) -> Keyed:
    """The two arrays of numbers stand for the labels as written. An undirected edge starts at its lesser label."""
    written = edges.values.reshape(-1, COLUMNS)
    keyed_edges = np.empty((len(written), COLUMNS), np.int32)
    rows = np.empty(_FIRST_KEYS * _FIELDS, np.int64)
    keys = {(0, 0): 0}  # numba needs an example of what a dictionary will hold
    keys.clear()
    for graph in range(len(edges.offsets) - 1):
        base = vertices.offsets[graph]
        for edge in range(edges.offsets[graph] // COLUMNS, edges.offsets[graph + 1] // COLUMNS):
            u, v, written_label = edge_at(written, edge)
            source = vertex_numbers[vertices.values[base + u]]
            target = vertex_numbers[vertices.values[base + v]]
            label = edge_numbers[written_label]
            if not directed and source > target:
                u, v = v, u
                source, target = target, source
            if u == v:
                target = NO_TARGET

            triple = (source << _LABEL_BITS | label, target)  # a pair hashes sooner than three numbers
            key = keys.get(triple, _UNSEEN)
            if key == _UNSEEN:
                key = len(keys)
                keys[triple] = key
                rows = with_room(rows, (key + 1) * _FIELDS)
                rows[key * _FIELDS + _SOURCE] = source
                rows[key * _FIELDS + _EDGE] = label
                rows[key * _FIELDS + _TARGET] = target
                rows[key * _FIELDS + _SUPPORT] = 0
                rows[key * _FIELDS + _LAST_GRAPH] = _UNSEEN
            rows[key * _FIELDS + _SUPPORT] += rows[key * _FIELDS + _LAST_GRAPH] != graph
            rows[key * _FIELDS + _LAST_GRAPH] = graph
            put(keyed_edges, edge, u, v, key)
    return Keyed(keyed_edges, rows[: len(keys) * _FIELDS].reshape(-1, _FIELDS)[:, :_LAST_GRAPH])
