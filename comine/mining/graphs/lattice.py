"""Steps up and down the lattice of canonical forms. A parent lacks one edge, and is still connected."""

import numpy as np

from comine.base.kernel import inner, inner_leaf, kernel
from comine.base.ragged import Array, Ragged
from comine.mining.graphs.canonical import NO_ROWS, WHOLE_TREE, canonical, growing_path
from comine.mining.graphs.lookup import ABSENT, FormTable, add_form, empty_table, place_of, same_rows
from comine.mining.graphs.patterns import (
    NEW,
    Edge,
    edge_at,
    has_edge,
    order_of,
    packed,
    pattern_at,
    with_edge,
    write_vertex_labels,
)
from comine.mining.graphs.sketches import Sketcher, may_have_parents, sketch_of, sketcher_for
from comine.mining.graphs.store import COLUMNS, NEAR, TYPE, Types, far_label, lower_type, put, types_at

_BATCH = 2**17
_UNNUMBERED = -1


@inner
def _table_of(patterns: Ragged) -> FormTable:
    """The patterns must be distinct. Then the place of each is its row."""
    table = empty_table(patterns.values[:0].reshape(-1, COLUMNS))
    for row in range(len(patterns.offsets) - 1):
        add_form(table, pattern_at(patterns, row))
    return table


@kernel
def candidates_from(level: Ragged, row: int, types: Types) -> tuple[Ragged, int]:
    """Extend the rows from `row` on until a batch is full. Returns the batch, and the next row."""
    table = _table_of(level)
    sketcher = sketcher_for(table.forms, types)
    found = table.forms[:0]
    while row < len(table.forms) and len(found) < _BATCH:
        _add_children(table.forms[row], types, table, sketcher, found)
        row += 1
    return packed(found), row


@inner
def _add_children(form: Array, types: Types, level: FormTable, sketcher: Sketcher, found: list[Array]) -> None:
    """Add the canonical forms that begin with `form`, and whose parents are all in `level`.

    A canonical form has only one prefix, so no candidate is found twice.
    """
    order = order_of(form)
    labels = np.empty(order, np.int32)
    write_vertex_labels(form, types, labels)
    path = growing_path(form[: order - 1])
    sketch = sketch_of(form, types, sketcher)
    edges = np.empty((order, COLUMNS), np.int32)
    for u in range(order):
        for kind in types_at(types, labels[u]):
            for index in range(_list_edges(form, u, kind, types, edges)):
                edge = edge_at(edges, index)
                if not _may_follow(form, edge, labels, path, types):
                    continue
                numbered = Edge(u, order if edge.v == NEW else edge.v, edge.kind)
                if not may_have_parents(form, order, sketch, numbered, types, sketcher):
                    continue
                larger = with_edge(form, edge)
                is_canonical = same_rows(canonical(larger, types, WHOLE_TREE), larger)
                if is_canonical and _has_parents(larger, types, level):
                    found.append(larger)


@inner_leaf
def _list_edges(form: Array, u: int, kind: int, types: Types, edges: Array) -> int:
    """List the edges of one type that a canonical form can write from `u`. Returns how many they are.

    Its tree is a depth-first one, so a closing edge leads to an ancestor.
    """
    if types.loop[kind]:
        return put(edges, 0, u, u, kind)
    count = 0
    ancestor = u
    while ancestor:
        ancestor = form[ancestor - 1, NEAR]
        count = put(edges, count, u, ancestor, kind)
    return put(edges, count, u, NEW, kind)


@inner_leaf
def _may_follow(form: Array, edge: Edge, labels: Array, path: Array, types: Types) -> bool:
    """The quick conditions for a canonical form to go on with an edge."""
    if not types.loop[edge.kind] and lower_type(types, edge.kind) < form[0, TYPE]:
        return False
    is_tree = len(form) < len(labels)
    if edge.v == NEW:
        return bool(is_tree and path[edge.u])
    last = edge_at(form, len(form) - 1)
    if not is_tree and (edge.u, edge.v) < (last.u, last.v):  # closing edges are sorted
        return False
    return bool(labels[edge.v] == far_label(types, edge.kind) and not has_edge(form, edge, types))


@inner
def _has_parents(form: Array, types: Types, level: FormTable) -> bool:
    """Whether the parents other than its prefix are all in `level`."""
    for dropped in range(len(form) - 2, -1, -1):
        parent = _without(form, dropped, types)
        if len(parent) and place_of(level, parent) == ABSENT:
            return False
    return True


@inner
def _without(form: Array, dropped: int, types: Types) -> Array:
    """The canonical form of a pattern without one edge and any vertex left bare; no rows if it falls apart."""
    rest = np.empty((len(form) - 1, COLUMNS), np.int32)
    numbers = np.empty(order_of(form), np.int32)
    numbers[:] = _UNNUMBERED
    done = np.zeros(len(form), np.bool_)
    done[dropped] = True
    copied = _copy_connected(form, done, numbers, rest)
    if not copied or copied < len(rest):
        return rest[:0]
    return canonical(rest, types, NO_ROWS)


@inner_leaf
def _copy_connected(form: Array, done: Array, numbers: Array, copy: Array) -> int:
    """Copy the first edge that is not `done`, and all that are connected to it. Returns how many they are.

    The vertices get new `numbers`, without gaps.
    """
    copied = order = 0
    moved = True
    while moved:
        moved = False
        for row in range(len(form)):
            u, v, kind = edge_at(form, row)
            is_apart = copied > 0 and numbers[u] == _UNNUMBERED and numbers[v] == _UNNUMBERED
            if done[row] or is_apart:
                continue
            for vertex in (u, v):
                if numbers[vertex] == _UNNUMBERED:
                    numbers[vertex] = order
                    order += 1
            copied = put(copy, copied, numbers[u], numbers[v], kind)
            done[row] = True
            moved = True
    return copied


@kernel
def parent_rows(patterns: Ragged, types: Types) -> tuple[Array, Array]:
    """The rows of each pattern's distinct parents, end to end, and how many each has. All must be present."""
    table = _table_of(patterns)
    rows = np.empty(len(patterns.values) // COLUMNS, np.int32)
    lengths = np.zeros(len(table.forms), np.int64)
    end = 0
    for child, form in enumerate(table.forms):
        start = end
        for dropped in range(len(form)):
            parent = _without(form, dropped, types)
            if not len(parent):
                continue
            row = place_of(table, parent)
            if row == ABSENT:
                raise KeyError("a pattern's parent is missing")
            is_repeat = False
            for earlier in range(start, end):
                is_repeat |= rows[earlier] == row
            if not is_repeat:
                rows[end] = row
                end += 1
        lengths[child] = end - start
    return rows[:end], lengths
