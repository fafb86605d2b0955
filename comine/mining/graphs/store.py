"""Graphs as the kernels see them.

An edge is an arc from each of its ends. An arc's type says all that matching needs: the labels of the edge and
of both ends, and which way it points as seen from here. So one set of kernels serves graphs and digraphs.
Key k, a labelled edge, has the types 2k and 2k + 1. A loop is a single arc.

Edges are listed in int32 matrices, with a row (vertex, vertex, type) for each.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import inner, inner_leaf, kernel, sort_span
from comine.base.ragged import Array, Ragged

# The columns of a matrix of edges
COLUMNS = 3
NEAR, FAR, TYPE = range(COLUMNS)

TYPES_A_KEY = 2
UNUSED = -1  # the source of the second type of a key whose edge looks the same from both ends

VERTEX_BITS = 16  # enough for `limits.MAX_VERTICES`
VERTEX_MASK = 2**VERTEX_BITS - 1

# See `Room`.
_SAMPLES_A_VERTEX = 2
_SPARE_VERTICES = 64


class Types(NamedTuple):
    """All but `leaving` go by type."""

    source: Array  # the label at the near end, or UNUSED
    reverse: Array  # the same edge from its other end
    loop: Array
    leaving: Ragged  # the types at each vertex label


class Arcs(NamedTuple):
    """Vertex v has the arcs from starts[v] to starts[v + 1], by rising type. A target is a number within its graph."""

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


@inner_leaf
def put(edges: Array, row: int, u: int, v: int, kind: int) -> int:
    """Write a row, and return the number of the next."""
    edges[row, NEAR] = u
    edges[row, FAR] = v
    edges[row, TYPE] = kind
    return row + 1


@inner_leaf
def far_label(types: Types, kind: int) -> int:
    label: int = types.source[types.reverse[kind]]
    return label


@inner_leaf
def lower_type(types: Types, kind: int) -> int:
    """The lower of the types of an edge's two arcs. No edge of a canonical form is lower than its first."""
    lower: int = min(kind, types.reverse[kind])
    return lower


@inner
def types_at(types: Types, label: int) -> Array:
    """The types of the arcs that can leave a vertex with this label."""
    values, offsets = types.leaving
    return values[offsets[label] : offsets[label + 1]]


@inner_leaf
def roomy_allowance(store: Store, graph: int) -> int:
    """How many embeddings a record may keep while their list is short."""
    vertices: int = store.first_vertex[graph + 1] - store.first_vertex[graph]
    return store.room.sample * _SAMPLES_A_VERTEX * (vertices + _SPARE_VERTICES)


@kernel
def arcs_of(edges: Array, first_edge: Array, first_vertex: Array, types: Types) -> Arcs:
    """The arcs of graphs whose edges are rows of `edges`. Repeats, and edges of a negative type, are dropped.

    A counting sort groups the arcs by vertex: `bounds` holds the ends of the groups, and then their starts.
    """
    vertices = first_vertex[-1]
    bounds = np.zeros(vertices + 1, np.int64)
    _count_arcs(edges, first_edge, first_vertex, bounds)
    _accumulate(bounds)
    total = bounds[vertices]
    codes = np.empty(total, np.int64)
    _place_arcs(edges, first_edge, first_vertex, types, bounds, codes)
    arcs = Arcs(np.empty(vertices + 1, np.uint32), np.empty(total, np.uint16), np.empty(total, np.uint32))
    _write_distinct(codes, bounds, arcs)
    return arcs


@inner_leaf
def _count_arcs(edges: Array, first_edge: Array, first_vertex: Array, degrees: Array) -> None:
    for graph in range(len(first_edge) - 1):
        base = first_vertex[graph]
        for edge in range(first_edge[graph], first_edge[graph + 1]):
            if edges[edge, TYPE] >= 0:
                degrees[base + edges[edge, NEAR]] += 1
                if edges[edge, FAR] != edges[edge, NEAR]:
                    degrees[base + edges[edge, FAR]] += 1


@inner_leaf
def _accumulate(counts: Array) -> None:
    for index in range(1, len(counts)):
        counts[index] += counts[index - 1]


@inner_leaf
def _place_arcs(
    edges: Array, first_edge: Array, first_vertex: Array, types: Types, bounds: Array, codes: Array
) -> None:
    """Fill each vertex's group from its end. An arc's code has its type above its target, and so sorts by type."""
    for graph in range(len(first_edge) - 1):
        base = first_vertex[graph]
        for edge in range(first_edge[graph + 1] - 1, first_edge[graph] - 1, -1):
            u = edges[edge, NEAR]
            v = edges[edge, FAR]
            kind = edges[edge, TYPE]
            if kind >= 0:
                bounds[base + u] -= 1
                codes[bounds[base + u]] = kind << VERTEX_BITS | v
                if v != u:
                    bounds[base + v] -= 1
                    codes[bounds[base + v]] = types.reverse[kind] << VERTEX_BITS | u


@inner_leaf
def _write_distinct(codes: Array, bounds: Array, arcs: Arcs) -> None:
    """Sort each vertex's codes, and write each arc once."""
    count = 0
    arcs.starts[0] = 0
    for vertex in range(len(bounds) - 1):
        start = bounds[vertex]
        stop = bounds[vertex + 1]
        sort_span(codes, start, stop)
        for index in range(start, stop):
            if index == start or codes[index] != codes[index - 1]:
                arcs.targets[count] = codes[index] & VERTEX_MASK
                arcs.types[count] = codes[index] >> VERTEX_BITS
                count += 1
        arcs.starts[vertex + 1] = count


@kernel
def vertices_by_label(arcs: Arcs, types: Types) -> Ragged:
    """A counting sort of the vertices that have an arc. The type of any of its arcs tells a vertex's label."""
    starts = arcs.starts
    bounds = np.zeros(len(types.leaving.offsets), np.int64)
    for vertex in range(len(starts) - 1):
        if starts[vertex] < starts[vertex + 1]:
            bounds[types.source[arcs.types[starts[vertex]]]] += 1
    _accumulate(bounds)
    vertices = np.empty(bounds[-1], np.int32)
    for vertex in range(len(starts) - 2, -1, -1):
        if starts[vertex] < starts[vertex + 1]:
            label = types.source[arcs.types[starts[vertex]]]
            bounds[label] -= 1
            vertices[bounds[label]] = vertex
    return Ragged(vertices, bounds)
