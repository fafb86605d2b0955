"""Graphs as the kernels see them.

An edge is an arc from each of its ends. An arc's type says all that matching needs: the labels of the edge and
of both ends, and which way it points as seen from here. So one set of kernels serves graphs and digraphs.
Key k, a labelled edge, has the types 2k and 2k + 1. A loop is a single arc.

A pattern is an int32 matrix with a row (vertex, vertex, type) for each edge.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import kernel, leaf, sort_span
from comine.base.ragged import Array, Ragged

# The second vertex of an extension that leads out of a pattern.
NEW = -1


class Types(NamedTuple):
    source: Array  # the label at the near end, or -1 if the type is not in use
    reverse: Array  # the same edge from its other end
    loop: Array
    leaving: Ragged  # the types at each vertex label


class Arcs(NamedTuple):
    """Vertex v has the arcs from starts[v] to starts[v + 1]. A target is a number within its own graph."""

    starts: Array
    targets: Array
    types: Array


class Room(NamedTuple):
    """Bounds on lists of embeddings.

    A record may always keep `sample` of them. While a list holds fewer than `short_list` vertex numbers, a record
    of n vertices may keep 2 * (n + 64) times as many.
    """

    sample: int = 32
    short_list: int = 2**25


class Store(NamedTuple):
    types: Types
    arcs: Arcs
    first_vertex: Array  # of each graph, and one past the last
    labelled: Ragged  # for each label, the vertices that have it and have an arc
    largest: int  # the most vertices in one graph
    room: Room


@kernel
def arcs_of(edges: Array, first_edge: Array, first_vertex: Array, types: Types) -> Arcs:
    """The arcs of graphs whose edges are rows of `edges`. Repeats, and edges of a negative type, are dropped."""
    ends = np.zeros(first_vertex[-1] + 2, np.int64)
    pairs = np.empty(2 * len(edges), np.int64)
    for counting in (True, False):
        for graph in range(len(first_edge) - 1):
            base = first_vertex[graph] + 1 + counting
            for edge in range(first_edge[graph], first_edge[graph + 1]):
                u, v, kind = edges[edge, 0], edges[edge, 1], edges[edge, 2]
                for _ in range((kind >= 0) * (1 + (u != v))):
                    if not counting:
                        pairs[ends[base + u]] = kind << 16 | v
                    ends[base + u] += 1
                    u, v, kind = v, u, types.reverse[kind]
        for vertex in range(2, len(ends) * counting):
            ends[vertex] += ends[vertex - 1]
    starts, targets, kinds = (
        np.zeros(len(ends) - 1, np.uint32),
        np.empty(ends[-1], np.uint16),
        np.empty(ends[-1], np.uint32),
    )
    count = 0
    for vertex in range(len(starts) - 1):
        sort_span(pairs, ends[vertex], ends[vertex + 1])
        for arc in range(ends[vertex], ends[vertex + 1]):
            if arc == ends[vertex] or pairs[arc] != pairs[arc - 1]:
                targets[count], kinds[count] = pairs[arc] & 0xFFFF, pairs[arc] >> 16
                count += 1
        starts[vertex + 1] = count
    return Arcs(starts, targets, kinds)


@kernel
def pattern_arcs(pattern: Array, types: Types) -> Arcs:
    bounds = np.zeros((2, 2), np.int64)
    bounds[0, 1], bounds[1, 1] = len(pattern), order_of(pattern)
    return arcs_of(pattern, bounds[0], bounds[1], types)


@kernel
def vertices_by_label(arcs: Arcs, types: Types) -> Ragged:
    offsets = np.zeros(len(types.leaving.offsets) + 1, np.int64)
    vertices = np.empty(len(arcs.starts), np.int32)
    for counting in (True, False):
        for vertex in range(len(arcs.starts) - 1):
            if arcs.starts[vertex] < arcs.starts[vertex + 1]:
                at = types.source[arcs.types[arcs.starts[vertex]]] + 1 + counting
                vertices[offsets[at]] = vertex
                offsets[at] += 1
        for label in range(2, len(offsets) * counting):
            offsets[label] += offsets[label - 1]
    return Ragged(vertices, offsets[:-1])


@leaf
def order_of(pattern: Array) -> int:
    """The number of vertices. A pattern with no edge is a single vertex."""
    order = 1
    for edge in range(len(pattern)):
        order = max(order, pattern[edge, 0] + 1, pattern[edge, 1] + 1)
    return order


@kernel
def with_edge(pattern: Array, extension: Array) -> Array:
    larger = np.empty((len(pattern) + 1, 3), np.int32)
    for edge in range(len(pattern)):
        put(larger, edge, pattern[edge, 0], pattern[edge, 1], pattern[edge, 2])
    put(larger, len(pattern), extension[0], order_of(pattern) if extension[1] == NEW else extension[1], extension[2])
    return larger


@leaf
def put(edges: Array, row: int, u: int, v: int, kind: int) -> int:
    """Write a row, and return the number of the next."""
    edges[row, 0], edges[row, 1], edges[row, 2] = u, v, kind
    return row + 1


@leaf
def has_edge(pattern: Array, extension: Array, types: Types) -> bool:
    u, v, kind = extension[0], extension[1], extension[2]
    for edge in range(len(pattern)):
        if pattern[edge, 0] == u and pattern[edge, 1] == v and pattern[edge, 2] == kind:
            return True
        if pattern[edge, 0] == v and pattern[edge, 1] == u and pattern[edge, 2] == types.reverse[kind]:
            return True
    return False


@kernel
def pattern_at(patterns: Ragged, row: int) -> Array:
    return patterns.values[patterns.offsets[row] : patterns.offsets[row + 1]].reshape(-1, 3)


@kernel
def packed(patterns: list[Array]) -> Ragged:
    offsets = np.zeros(len(patterns) + 1, np.int64)
    for row, pattern in enumerate(patterns):
        offsets[row + 1] = offsets[row] + pattern.size
    values = np.empty(offsets[-1], np.int32)
    for row, pattern in enumerate(patterns):
        for index, value in enumerate(pattern.ravel()):
            values[offsets[row] + index] = value
    return Ragged(values, offsets)
