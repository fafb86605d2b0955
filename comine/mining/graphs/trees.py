"""The search of the frequent trees, depth first and in their canonical forms only, and of each one's class."""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import inner, inner_leaf, kernel
from comine.base.ragged import Array, Ragged
from comine.mining.graphs.canonical import growing_path, keeps_its_tree
from comine.mining.graphs.classes import ALL, ITSELF, Goal, Harvest, search_class
from comine.mining.graphs.embeddings import grow, of_label
from comine.mining.graphs.lookup import hash_of
from comine.mining.graphs.nodes import Node, surveyed
from comine.mining.graphs.patterns import NEW, Edge, edge_at, packed, with_edge
from comine.mining.graphs.perfect import NO_STEP, worst_next_step
from comine.mining.graphs.store import COLUMNS, TYPE, Store, Types, far_label, lower_type, put, types_at
from comine.mining.graphs.walks import WORST, step_code
from comine.mining.watching import Gauge

_TURN = 200_000  # embeddings that `explore` handles before it hands back its work
_EMBEDDINGS_A_TREE = 100  # what a tree costs besides its embeddings

# A tree, and the index of the extension to visit it with, or ITSELF.
Branch = tuple[Node, int]


class Explored(NamedTuple):
    forms: Ragged
    counts: Array
    hashes: Array
    trees: int  # that were visited
    cyclic: int  # graphs with a cycle that were visited


@kernel
def root_of(store: Store, label: int, min_count: int) -> Node:
    """The tree of a single vertex."""
    kinds = types_at(store.types, label)
    candidates = np.empty((len(kinds), COLUMNS), np.int32)
    count = _add_own(store.types, 0, kinds, 0, candidates, 0)
    no_edges = candidates[:0]
    return surveyed(store, no_edges, of_label(store, label), candidates[:count], min_count)


@kernel
def explore(store: Store, start: Node, first: int, goal: Goal, gauge: Gauge) -> tuple[Explored, list[Branch]]:
    """Search a branch for one turn. Every tree in it is either done, or within one of the branches returned."""
    harvest = Harvest([start.pattern][:0], [0][:0], gauge)  # numba needs an example of what a list will hold
    stack = [(start, first)]
    spent = trees = cyclic = 0
    while stack and spent < _TURN and len(harvest.counts) <= goal.limit:
        tree, index = stack.pop()
        if index != ITSELF:
            tree = _child(store, tree, edge_at(tree.extensions.edges, index), goal)
        spent += _EMBEDDINGS_A_TREE + len(tree.found.rows)
        trees += 1
        worst_step = WORST
        if goal.keep != ALL and goal.perfect_extensions:
            worst_step = worst_next_step(store, tree)
        if worst_step == NO_STEP:
            continue
        cyclic += search_class(store, tree, goal, harvest)
        if len(tree.pattern) >= goal.max_size:
            continue
        path = growing_path(tree.pattern)
        for index in range(len(tree.extensions.edges)):
            edge = edge_at(tree.extensions.edges, index)
            may_follow = edge.v == NEW and path[edge.u] and step_code(edge.u, edge.kind) <= worst_step
            if may_follow and keeps_its_tree(tree.pattern, edge, store.types):
                stack.append((tree, index))
    return _explored(harvest, trees, cyclic), stack


@inner
def _explored(harvest: Harvest, trees: int, cyclic: int) -> Explored:
    """A harvest in arrays, which reach Python much sooner than lists do."""
    counts = np.empty(len(harvest.forms), np.int64)
    hashes = np.empty(len(harvest.forms), np.int64)
    for row, form in enumerate(harvest.forms):
        counts[row] = harvest.counts[row]
        hashes[row] = hash_of(form)
    return Explored(packed(harvest.forms), counts, hashes, trees, cyclic)


@inner
def _child(store: Store, parent: Node, extension: Edge, goal: Goal) -> Node:
    """Grow a tree by a leaf, and count its extensions."""
    tree = with_edge(parent.pattern, extension)
    found = grow(store, parent.pattern, parent.found, extension)
    candidates = _candidates(store.types, tree, parent.extensions.edges, goal)
    return surveyed(store, tree, found, candidates, goal.min_count)


@inner
def _candidates(types: Types, tree: Array, inherited: Array, goal: Goal) -> Array:
    """The extensions of a tree that may be frequent, from those that were before it gained its last leaf.

    One that does not start at that leaf must have been frequent before. So must one that joins the leaf to an older
    vertex, as an edge from there to a new vertex. When all patterns are wanted, extensions that no canonical
    descendant can have are left out.
    """
    if len(tree) >= goal.max_size:
        return tree[:0]
    stem = edge_at(tree, len(tree) - 1)
    leaf = stem.v
    leaf_label = far_label(types, stem.kind)
    leaf_kinds = types_at(types, leaf_label)
    only_canonical = goal.keep == ALL
    least = tree[0, TYPE] if only_canonical else 0
    path = growing_path(tree)

    candidates = np.empty((2 * len(inherited) + len(leaf_kinds), COLUMNS), np.int32)
    count = 0
    for index in range(len(inherited)):
        u, v, kind = edge_at(inherited, index)
        if only_canonical and v == NEW and (not path[u] or lower_type(types, kind) < least):
            continue
        count = put(candidates, count, u, v, kind)
        is_stem = u == stem.u and kind == stem.kind
        if v == NEW and far_label(types, kind) == leaf_label and not is_stem:
            count = put(candidates, count, leaf, u, types.reverse[kind])
    count = _add_own(types, leaf, leaf_kinds, least, candidates, count)
    return candidates[:count]


@inner_leaf
def _add_own(types: Types, vertex: int, kinds: Array, least: int, candidates: Array, count: int) -> int:
    """Add a vertex's loops, and its edges to a new vertex from type `least` on. Returns the new count."""
    for kind in kinds:
        if types.loop[kind]:
            count = put(candidates, count, vertex, vertex, kind)
        elif lower_type(types, kind) >= least:
            count = put(candidates, count, vertex, NEW, kind)
    return count
