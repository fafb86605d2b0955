"""Patterns in other terms than the types of their own space: under other keys, or in labels."""

import numpy as np

from comine.base.kernel import kernel
from comine.base.ragged import Array, Ragged
from comine.mining.graphs.canonical import NO_ROWS, canonical
from comine.mining.graphs.patterns import edge_at, order_of, packed, pattern_at, write_vertex_labels
from comine.mining.graphs.store import COLUMNS, TYPE, TYPES_A_KEY, Types, put


@kernel
def retyped(patterns: Ragged, new_keys: Array, new_types: Types) -> Ragged:
    """The canonical forms in a space where key k has the number new_keys[k]."""
    copies = [pattern_at(patterns, row).copy() for row in range(len(patterns.offsets) - 1)]
    for pattern in copies:
        for row in range(len(pattern)):
            key, end = divmod(pattern[row, TYPE], TYPES_A_KEY)
            pattern[row, TYPE] = TYPES_A_KEY * new_keys[key] + end
    return packed([canonical(pattern, new_types, NO_ROWS) for pattern in copies])


@kernel
def in_labels(patterns: Ragged, types: Types, edge_labels: Array) -> Ragged:
    """Each row is the number of vertices, their labels, and then source, target and label for each edge."""
    height = len(patterns.offsets) - 1
    most_vertices = len(patterns.values) // COLUMNS + height  # a connected graph has at most one more than edges
    values = np.empty(height + most_vertices + len(patterns.values), np.int32)
    offsets = np.zeros(height + 1, np.int64)
    for row in range(height):
        form = pattern_at(patterns, row)
        order = order_of(form)
        first_label = offsets[row] + 1
        first_edge = first_label + order
        offsets[row + 1] = first_edge + form.size

        values[offsets[row]] = order
        write_vertex_labels(form, types, values[first_label:first_edge])
        edges = values[first_edge : offsets[row + 1]].reshape(-1, COLUMNS)
        for index in range(len(form)):
            u, v, kind = edge_at(form, index)
            key, is_backward = divmod(kind, TYPES_A_KEY)
            if is_backward:
                u, v = v, u
            put(edges, index, u, v, edge_labels[key])
    return Ragged(values[: offsets[-1]], offsets)
