"""The search of one class: the frequent graphs whose canonical spanning tree is a given tree.

The tree's frequent closing edges are its tail, and the class is searched like itemsets over the tail. An
embedding list only ever loses rows here, so edges count as together only if they share an embedding.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import kernel, sort_span
from comine.base.ragged import Array
from comine.mining.graphs.canonical import canonical, key_for
from comine.mining.graphs.embeddings import Occurrences, always_extends, ask, grow
from comine.mining.graphs.store import NEW, Store, has_edge, put, with_edge

ALL, CLOSED, MAXIMAL = range(3)


class Goal(NamedTuple):
    """What to mine. The prunings never change the answer; the benchmark switches them off to measure each."""

    min_count: int
    max_size: int
    keep: int
    limit: int
    bottom_up: bool = True
    reordering: bool = True
    tail_shrinking: bool = True
    external_edges: bool = True


class Node(NamedTuple):
    """A frequent pattern, with its frequent extensions of some sort and their supports."""

    pattern: Array
    found: Occurrences
    extensions: Array
    supports: Array


class Harvest(NamedTuple):
    forms: list[Array]
    counts: list[int]


@kernel
def surveyed(store: Store, pattern: Array, found: Occurrences, candidates: Array, min_count: int) -> Node:
    supports, found = ask(store, pattern, found, candidates, min_count)
    extensions, count = np.empty_like(candidates), 0
    for index in range(len(candidates)):
        if supports[index] >= min_count:
            supports[count] = supports[index]
            count = put(extensions, count, candidates[index, 0], candidates[index, 1], candidates[index, 2])
    return Node(pattern, found, extensions[:count], supports[:count])


@kernel
def search_class(store: Store, tree: Node, goal: Goal, harvest: Harvest) -> int:
    """Harvest the class, the tree included. Returns how many graphs with a cycle were visited.

    Unless all patterns are wanted, `tree` must come with every frequent extension that it has.
    """
    if goal.keep != ALL and goal.external_edges and _has_external_edge(store, tree):
        return 0
    tail = _tail(store, tree, goal)
    if not len(tail.extensions):
        _reap(store, tree, tail, tree.pattern, goal, harvest)
        return 0
    table, visited = {0: 0}, [tree.pattern][:0]  # numba needs an example of each to know their types
    table.clear()
    stack = [(tail, -1)]  # a graph, and the next edge of its tail to add; -1 if it is yet to be looked at
    while stack and len(harvest.counts) <= goal.limit:
        node, index = stack.pop()
        if index < 0:
            form = canonical(node.pattern, store.types, True)
            key = key_for(table, visited, form)
            if len(form) < len(node.pattern) or key in table:  # another class has it, or its like is done
                continue
            table[key] = len(visited)
            visited.append(form)
            leap = _leap(store, node, goal)
            if len(leap.pattern) > len(node.pattern):
                stack.append((leap, -1))
                continue
            _reap(store, tree, node, form, goal, harvest)
            stack.append((_by_rising_support(node) if goal.reordering else node, 0))
        elif index < len(node.extensions) and len(node.pattern) < goal.max_size:
            stack.append((node, index + 1))
            edge = node.extensions[index]
            found = grow(store, node.pattern, node.found, edge)
            if len(found.graphs) >= goal.min_count:
                least = goal.min_count * goal.reordering  # reordering also drops the edges that have become rare
                stack.append(
                    (surveyed(store, with_edge(node.pattern, edge), found, node.extensions[index + 1 :], least), -1)
                )
    return len(visited) - 1


@kernel
def _has_external_edge(store: Store, tree: Node) -> bool:
    """If every embedding extends by one edge to a new vertex, so does every graph of the class."""
    for index in range(len(tree.extensions)):
        edge = tree.extensions[index]
        if (
            edge[1] == NEW
            and tree.supports[index] == len(tree.found.graphs)
            and always_extends(store, tree.found, edge)
        ):
            return True
    return False


@kernel
def _tail(store: Store, tree: Node, goal: Goal) -> Node:
    """The tree with those closing edges under which it stays the canonical tree."""
    edges, supports, count = np.empty_like(tree.extensions), np.empty_like(tree.supports), 0
    for index in range(len(edges) * (len(tree.pattern) < goal.max_size)):
        edge = tree.extensions[index]
        if edge[1] != NEW and len(canonical(with_edge(tree.pattern, edge), store.types, True)):
            supports[count] = tree.supports[index]
            count = put(edges, count, edge[0], edge[1], edge[2])
    return Node(tree.pattern, tree.found, edges[:count], supports[:count])


@kernel
def _leap(store: Store, node: Node, goal: Goal) -> Node:
    """The node with the tail edges that every wanted graph in its branch has.

    Bottom-up pruning: if the whole tail is frequent, nothing short of it is maximal.
    Tail shrinking: a graph without an edge that is in every embedding is neither closed nor maximal.
    """
    for whole in (True, False):
        if not (goal.keep == MAXIMAL and goal.bottom_up if whole else goal.keep != ALL and goal.tail_shrinking):
            continue
        pattern, found = node.pattern, node.found
        rest, supports, count = np.empty_like(node.extensions), np.empty_like(node.supports), 0
        for index in range(len(rest)):
            edge = node.extensions[index]
            if len(found.graphs) < goal.min_count:
                break
            if whole:
                pattern, found = with_edge(pattern, edge), grow(store, pattern, found, edge)
            elif node.supports[index] == len(found.graphs) and always_extends(store, found, edge):
                pattern = with_edge(pattern, edge)
            else:
                supports[count] = node.supports[index]
                count = put(rest, count, edge[0], edge[1], edge[2])
        if len(found.graphs) >= goal.min_count:
            return Node(pattern, found, rest[:count], supports[:count])
    return node


@kernel
def _by_rising_support(node: Node) -> Node:
    keys, edges = np.empty_like(node.supports), np.empty_like(node.extensions)
    for index in range(len(keys)):
        keys[index] = node.supports[index] << 32 | index
    sort_span(keys, 0, len(keys))
    for index in range(len(keys)):
        edge = node.extensions[keys[index] & 0xFFFFFFFF]
        put(edges, index, edge[0], edge[1], edge[2])
        keys[index] >>= 32
    return Node(node.pattern, node.found, edges, keys)


@kernel
def _reap(store: Store, tree: Node, node: Node, form: Array, goal: Goal, harvest: Harvest) -> None:
    """Keep a graph that no extension outdoes: first none in its tail (locally), then none at all (globally)."""
    support = len(node.found.graphs)
    if goal.keep != ALL:
        bar = support if goal.keep == CLOSED else goal.min_count
        for rival in node.supports:
            if rival >= bar:
                return
        others, count = np.empty_like(tree.extensions), 0
        for index in range(len(others)):
            edge = tree.extensions[index]
            if tree.supports[index] >= bar and not has_edge(node.pattern, edge, store.types):
                count = put(others, count, edge[0], edge[1], edge[2])
        is_tree = len(node.pattern) == len(tree.pattern)
        if count and (is_tree or len(surveyed(store, node.pattern, node.found, others[:count], bar).supports)):
            return
    if len(form):
        harvest.forms.append(form)
        harvest.counts.append(support)
