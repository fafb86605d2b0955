"""The canonical form of a connected pattern: its greatest spanning tree, then the edges that close cycles.

A numbering of the vertices spells a spanning tree as steps (parent, type), one for each vertex after the first.
Of two spellings, the greater is the one that first takes a later parent, or else a lower type. So the greatest is
a depth-first one. Among the numberings that spell it, the canonical one gives the least sorted list of the other
edges, each written from its later vertex.

Every prefix of a canonical form is canonical. A graph's canonical tree is at least as great as that of any
spanning subgraph.
"""

import numpy as np

from comine.base.kernel import inner, inner_leaf, kernel, mix, sort_span, with_room
from comine.base.ragged import Array
from comine.mining.graphs.patterns import edge_code, pattern_arcs, put_code
from comine.mining.graphs.store import COLUMNS, NEAR, TYPE, Arcs, Types, put
from comine.mining.graphs.walks import (
    UNNUMBERED,
    WORST,
    Walk,
    choose,
    new_walk,
    next_step,
    step_code,
    step_parent,
    step_type,
)

# For `canonical`: how many of a pattern's rows must stay as they are
NO_ROWS = 0
WHOLE_TREE = 2**31

# The search remembers whole numberings, end to end in one array. An entry has a hash of the closing edges, their
# sorted codes, and then the vertices in the order of their numbers.
_HASH, _CLOSING = range(2)
_FIRST_ENTRIES = 4
_MOST_ENTRIES = 4096  # after which only a better one is kept


@kernel
def canonical(pattern: Array, types: Types, kept: int) -> Array:
    """The canonical form, or no rows at all if its tree does not agree with the pattern's first `kept` rows.

    The search tries every numbering whose tree ties with the best so far, and remembers only such numberings. Two
    that spell the same graph show a symmetry, and then the branch where they part needs no more visits.
    """
    arcs = pattern_arcs(pattern, types)
    order = len(arcs.starts) - 1
    closing = len(pattern) - (order - 1)
    walk = new_walk(order)
    for row in range(min(kept, order - 1)):
        walk.best[row + 1] = step_code(pattern[row, NEAR], pattern[row, TYPE])

    width = _CLOSING + closing + order
    entries = np.empty(_FIRST_ENTRIES * width, np.int64)
    latest = 0  # where the next entry goes
    winner = 0  # where the entry with the least closing edges starts
    depth = 0
    while depth >= 0:
        if not choose(arcs, walk, depth):
            depth -= 1
        elif depth + 1 < order:
            step = next_step(arcs, walk, depth + 1)
            if step < walk.best[depth + 1]:  # a greater tree, which outdoes all that was remembered
                if depth < kept:
                    return pattern[:0]
                walk.best[depth + 1 :] = WORST
                walk.best[depth + 1] = step
                latest = winner = 0
            if step == walk.best[depth + 1]:
                depth += 1
        else:
            entries = with_room(entries, latest + width)
            _write_entry(arcs, types, walk, entries, latest, closing)
            parting = _parting(entries, latest, closing, order)
            while depth > parting:
                walk.number[walk.vertex[depth]] = UNNUMBERED
                depth -= 1
            if parting == order:  # no symmetry: these closing edges are new
                if _closes_better(entries, latest, winner, closing):
                    winner = latest
                if winner == latest or latest < _MOST_ENTRIES * width:
                    latest += width

    form = np.empty((len(pattern), COLUMNS), np.int32)
    _write_form(walk, entries, winner, form)
    return form


@inner_leaf
def _write_entry(arcs: Arcs, types: Types, walk: Walk, entries: Array, start: int, closing: int) -> None:
    """Remember a whole numbering. Each edge outside its tree is written once, from its later vertex."""
    first_code = start + _CLOSING
    first_vertex = first_code + closing
    end = first_code
    for depth in range(len(arcs.starts) - 1):
        vertex = walk.vertex[depth]
        entries[first_vertex + depth] = vertex
        if end == first_vertex:  # all closing edges are written
            continue
        for arc in range(arcs.starts[vertex], arcs.starts[vertex + 1]):
            far = walk.number[arcs.targets[arc]]
            kind = arcs.types[arc]
            to_parent = depth > 0 and far == walk.parent[depth]
            in_tree = to_parent and types.reverse[kind] == step_type(walk.best[depth])
            if far <= depth and not in_tree:
                entries[end] = edge_code(depth, far, kind)
                end += 1
    sort_span(entries, first_code, first_vertex)
    total = 0
    for position in range(first_code, first_vertex):
        total = mix(total + entries[position])
    entries[start + _HASH] = total


@inner_leaf
def _parting(entries: Array, latest: int, closing: int, order: int) -> int:
    """The depth at which the latest numbering parts from an earlier one with the same closing edges, or `order`."""
    first_vertex = _CLOSING + closing
    width = first_vertex + order
    for earlier in range(0, latest, width):
        same = 0
        while same < width and entries[earlier + same] == entries[latest + same]:
            same += 1
        if same >= first_vertex:
            return same - first_vertex
    return order


@inner_leaf
def _closes_better(entries: Array, one: int, other: int, closing: int) -> bool:
    """Whether one entry's closing edges come before another's, in dictionary order."""
    for place in range(_CLOSING, _CLOSING + closing):
        if entries[one + place] != entries[other + place]:
            return bool(entries[one + place] < entries[other + place])
    return False


@inner_leaf
def _write_form(walk: Walk, entries: Array, winner: int, form: Array) -> None:
    """The best steps, and then the winner's closing edges."""
    tree_edges = len(walk.best) - 1
    for row in range(tree_edges):
        step = walk.best[row + 1]
        put(form, row, step_parent(step), row + 1, step_type(step))
    for index in range(len(form) - tree_edges):
        put_code(form, tree_edges + index, entries[winner + _CLOSING + index])


@inner
def growing_path(tree: Array) -> Array:
    """Marks the path from a canonical tree's root to its last vertex. It can stay canonical only by growing there."""
    marks = np.zeros(len(tree) + 1, np.bool_)
    marks[0] = True
    vertex = len(tree)
    while vertex:
        marks[vertex] = True
        vertex = tree[vertex - 1, NEAR]
    return marks
