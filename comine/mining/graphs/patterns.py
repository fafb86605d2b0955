"""A pattern is a matrix of edges, whose vertices are numbered from 0. One with no edge is a single vertex.

An extension is an edge that a pattern may gain. It joins two of the pattern's vertices, or leads out to a new one.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import inner, inner_leaf
from comine.base.ragged import Array, Ragged
from comine.mining.graphs.store import (
    COLUMNS,
    FAR,
    NEAR,
    TYPE,
    VERTEX_BITS,
    VERTEX_MASK,
    Arcs,
    Types,
    arcs_of,
    put,
)

# The second vertex of an extension that leads out of a pattern.
NEW = -1

# An edge's code has, from the highest bits down: its near vertex, its far vertex and its type.
_TYPE_BITS = 31
_TYPE_MASK = 2**_TYPE_BITS - 1


class Edge(NamedTuple):
    """A row of a matrix of edges."""

    u: int
    v: int
    kind: int


@inner_leaf
def edge_at(edges: Array, row: int) -> Edge:
    return Edge(edges[row, NEAR], edges[row, FAR], edges[row, TYPE])


@inner_leaf
def edge_code(u: int, v: int, kind: int) -> int:
    """An edge as one number. Codes sort as rows do."""
    return (u << VERTEX_BITS | v) << _TYPE_BITS | kind


@inner_leaf
def put_code(edges: Array, row: int, code: int) -> None:
    ends = code >> _TYPE_BITS
    put(edges, row, ends >> VERTEX_BITS, ends & VERTEX_MASK, code & _TYPE_MASK)


@inner_leaf
def order_of(pattern: Array) -> int:
    """The number of vertices."""
    order = 1
    for edge in range(len(pattern)):
        order = max(order, pattern[edge, NEAR] + 1, pattern[edge, FAR] + 1)
    return order


@inner
def with_edge(pattern: Array, extension: Edge) -> Array:
    """A copy, with one more row. A new vertex takes the next number."""
    larger = np.empty((len(pattern) + 1, COLUMNS), np.int32)
    for row in range(len(pattern)):
        put(larger, row, pattern[row, NEAR], pattern[row, FAR], pattern[row, TYPE])
    v = order_of(pattern) if extension.v == NEW else extension.v
    put(larger, len(pattern), extension.u, v, extension.kind)
    return larger


@inner_leaf
def has_edge(pattern: Array, extension: Edge, types: Types) -> bool:
    """Whichever end the pattern writes it from."""
    for row in range(len(pattern)):
        u, v, kind = edge_at(pattern, row)
        if u == extension.u and v == extension.v and kind == extension.kind:
            return True
        if u == extension.v and v == extension.u and kind == types.reverse[extension.kind]:
            return True
    return False


@inner_leaf
def write_vertex_labels(pattern: Array, types: Types, labels: Array) -> None:
    for row in range(len(pattern)):
        u, v, kind = edge_at(pattern, row)
        labels[u] = types.source[kind]
        labels[v] = types.source[types.reverse[kind]]


@inner
def pattern_arcs(pattern: Array, types: Types) -> Arcs:
    """The arcs of a pattern, as those of a collection of one graph."""
    bounds = np.zeros(4, np.int64)  # one allocation, since every canonical form starts here
    first_edge = bounds[:2]
    first_vertex = bounds[2:]
    first_edge[1] = len(pattern)
    first_vertex[1] = order_of(pattern)
    return arcs_of(pattern, first_edge, first_vertex, types)


@inner
def pattern_at(patterns: Ragged, row: int) -> Array:
    return patterns.values[patterns.offsets[row] : patterns.offsets[row + 1]].reshape(-1, COLUMNS)


@inner
def packed(patterns: list[Array]) -> Ragged:
    """A row for each pattern, flattened."""
    offsets = np.zeros(len(patterns) + 1, np.int64)
    for row, pattern in enumerate(patterns):
        offsets[row + 1] = offsets[row] + pattern.size
    values = np.empty(offsets[-1], np.int32)
    for row, pattern in enumerate(patterns):
        for index, value in enumerate(pattern.ravel()):
            values[offsets[row] + index] = value
    return Ragged(values, offsets)
