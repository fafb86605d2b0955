"""The search of the frequent trees, depth first and in their canonical forms only, and of each one's class.

numba compiles `grow`, `ask` and `canonical` anew into every function that leads to them, at most of a second each
time. So they are called from few functions, and those are longer than they would otherwise be.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import inner, kernel
from comine.base.ragged import Array, Ragged
from comine.mining.graphs.canonical import WHOLE_TREE, canonical, growing_path
from comine.mining.graphs.classes import ALL, ITSELF, Goal, Harvest, search_class
from comine.mining.graphs.embeddings import grow, of_label
from comine.mining.graphs.lookup import hash_of
from comine.mining.graphs.nodes import Extensions, Node, reaching
from comine.mining.graphs.patterns import NEW, edge_at, packed, with_edge
from comine.mining.graphs.perfect import NO_STEP, worst_next_step
from comine.mining.graphs.store import COLUMNS, FAR, TYPE, Store, Types, far_label, lower_type, put, types_at
from comine.mining.graphs.supports import ask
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


def root_of(store: Store, label: int, min_count: int) -> Node:
    """The tree of a single vertex."""
    kinds = store.types.leaving.row(label)
    candidates = np.zeros((len(kinds), COLUMNS), np.int32)
    candidates[:, FAR] = np.where(store.types.loop[kinds], 0, NEW)
    candidates[:, TYPE] = kinds
    no_edges = candidates[:0]
    supports, found = ask(store, no_edges, of_label(store, label), candidates, min_count)
    frequent = supports >= min_count
    return Node(no_edges, found, Extensions(candidates[frequent], supports[frequent]))


@kernel
def explore(store: Store, start: Node, first: int, goal: Goal, gauge: Gauge) -> tuple[Explored, list[Branch]]:
    """Search a branch for one turn. Every tree in it is either done, or within one of the branches returned."""
    harvest = Harvest([start.pattern][:0], [0][:0], gauge)  # numba needs an example of what a list will hold
    stack = [(start, first)]
    spent = trees = cyclic = 0
    while stack and spent < _TURN and len(harvest.counts) <= goal.limit:
        tree, index = stack.pop()
        if index != ITSELF:
            stem = edge_at(tree.extensions.edges, index)
            pattern = with_edge(tree.pattern, stem)
            found = grow(store, tree.pattern, tree.found, stem)
            candidates = _candidates(store.types, pattern, tree.extensions.edges, goal)
            supports, found = ask(store, pattern, found, candidates, goal.min_count)
            tree = Node(pattern, found, reaching(Extensions(candidates, supports), goal.min_count))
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
            if may_follow and len(canonical(with_edge(tree.pattern, edge), store.types, WHOLE_TREE)):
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
        passed_over = not path[u] or (u == stem.u and kind < stem.kind)  # it would be a better step than the stem
        if only_canonical and v == NEW and (passed_over or lower_type(types, kind) < least):
            continue
        count = put(candidates, count, u, v, kind)
        is_stem = u == stem.u and kind == stem.kind
        if v == NEW and far_label(types, kind) == leaf_label and not is_stem:
            count = put(candidates, count, leaf, u, types.reverse[kind])
    for kind in leaf_kinds:
        if types.loop[kind]:
            count = put(candidates, count, leaf, leaf, kind)
        elif lower_type(types, kind) >= least:
            count = put(candidates, count, leaf, NEW, kind)
    return candidates[:count]
