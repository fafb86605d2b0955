"""The search of one class: the frequent graphs whose canonical spanning tree is a given tree.

The tree's frequent closing edges are its tail, and the class is searched like itemsets over the tail. An
embedding list only ever loses rows here, so edges count as together only if they share an embedding.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import inner, inner_leaf
from comine.base.ragged import Array
from comine.mining.graphs.canonical import WHOLE_TREE, canonical
from comine.mining.graphs.embeddings import Occurrences, grow
from comine.mining.graphs.lookup import add_form, empty_table
from comine.mining.graphs.nodes import Extensions, Node, by_rising_support, only, reaching
from comine.mining.graphs.patterns import NEW, edge_at, has_edge, with_edge
from comine.mining.graphs.store import Store
from comine.mining.graphs.supports import always_extends, ask
from comine.mining.watching import Gauge

ALL, CLOSED, MAXIMAL = range(3)

# In a search's stack, in place of the index of an extension: the node itself is yet to be visited.
ITSELF = -1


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
    perfect_extensions: bool = True


class Harvest(NamedTuple):
    forms: list[Array]
    counts: list[int]
    gauge: Gauge


@inner
def search_class(store: Store, tree: Node, goal: Goal, harvest: Harvest) -> int:
    """Harvest the class, the tree included. Returns how many graphs with a cycle were visited.

    Unless all patterns are wanted, `tree` must come with every frequent extension that it has.
    """
    if goal.keep != ALL and goal.external_edges and _has_external_edge(store, tree.found, tree.extensions):
        return 0
    start = Node(tree.pattern, tree.found, _tail(store, tree, goal))
    if not len(start.extensions.edges):
        if not _is_outdone(store, tree, start, goal):
            _reap(start, tree.pattern, harvest)
        return 0

    visited = empty_table(tree.pattern)
    stack = [(start, ITSELF)]  # a graph, and the next edge of its tail to add
    while stack and len(harvest.counts) <= goal.limit and not harvest.gauge.stop[0]:
        node, index = stack.pop()
        tail = node.extensions
        if index == ITSELF:
            form = canonical(node.pattern, store.types, WHOLE_TREE)
            in_this_class = len(form) == len(node.pattern)
            if not in_this_class or not add_form(visited, form):
                continue
            leap = node  # with the tail edges that every wanted graph in its branch has
            if goal.keep == MAXIMAL and goal.bottom_up:
                leap = _with_whole_tail(store, node, goal.min_count)
            if goal.keep != ALL and goal.tail_shrinking:
                leap = _with_certain_edges(store, leap)
            if len(leap.pattern) > len(node.pattern):
                stack.append((leap, ITSELF))
                continue
            if not _is_outdone(store, tree, node, goal):
                _reap(node, form, harvest)
            if goal.reordering:
                tail = by_rising_support(tail)
            stack.append((Node(node.pattern, node.found, tail), 0))
        elif index < len(tail.edges) and len(node.pattern) < goal.max_size:
            stack.append((node, index + 1))
            edge = edge_at(tail.edges, index)
            found = grow(store, node.pattern, node.found, edge)
            if len(found.graphs) >= goal.min_count:
                least = goal.min_count if goal.reordering else 0  # reordering also drops the edges that became rare
                pattern = with_edge(node.pattern, edge)
                later = tail.edges[index + 1 :]
                supports, found = ask(store, pattern, found, later, least)
                child = Node(pattern, found, reaching(Extensions(later, supports), least))
                stack.append((child, ITSELF))
    return len(visited.forms) - 1


@inner_leaf
def _has_external_edge(store: Store, found: Occurrences, extensions: Extensions) -> bool:
    """If every embedding of the tree extends by one edge to a new vertex, so does every graph of the class."""
    for index in range(len(extensions.edges)):
        edge = edge_at(extensions.edges, index)
        in_every_record = extensions.supports[index] == len(found.graphs)
        if edge.v == NEW and in_every_record and always_extends(store, found, edge):
            return True
    return False


@inner
def _tail(store: Store, tree: Node, goal: Goal) -> Extensions:
    """Those closing edges under which the tree stays the canonical one."""
    edges = tree.extensions.edges
    in_tail = np.zeros(len(edges), np.bool_)
    if len(tree.pattern) < goal.max_size:
        for index in range(len(edges)):
            edge = edge_at(edges, index)
            if edge.v != NEW:
                form = canonical(with_edge(tree.pattern, edge), store.types, WHOLE_TREE)
                in_tail[index] = len(form) > 0
    return only(tree.extensions, in_tail)


@inner
def _with_whole_tail(store: Store, node: Node, min_count: int) -> Node:
    """Bottom-up pruning: if the whole tail is frequent, nothing short of it is maximal. If not, the node as it is."""
    pattern, found, tail = node
    for index in range(len(tail.edges)):
        edge = edge_at(tail.edges, index)
        found = grow(store, pattern, found, edge)
        if len(found.graphs) < min_count:
            return node
        pattern = with_edge(pattern, edge)
    return Node(pattern, found, Extensions(tail.edges[:0], tail.supports[:0]))


@inner
def _with_certain_edges(store: Store, node: Node) -> Node:
    """Tail shrinking: a graph without an edge that is in every embedding is neither closed nor maximal."""
    pattern, found, tail = node
    uncertain = np.zeros(len(tail.edges), np.bool_)
    for index in range(len(tail.edges)):
        edge = edge_at(tail.edges, index)
        if tail.supports[index] == len(found.graphs) and always_extends(store, found, edge):
            pattern = with_edge(pattern, edge)
        else:
            uncertain[index] = True
    return Node(pattern, found, only(tail, uncertain))


@inner
def _reap(node: Node, form: Array, harvest: Harvest) -> None:
    if len(form):  # a single vertex is no pattern
        harvest.forms.append(form)
        harvest.counts.append(len(node.found.graphs))
        harvest.gauge.patterns[0] += 1


@inner
def _is_outdone(store: Store, tree: Node, node: Node, goal: Goal) -> bool:
    """Whether an extension of a graph has the same support, if closed ones are wanted, or is frequent, if maximal.

    First those in its tail are tried (locally), then any at all (globally). Such an extension has that support on
    the tree too, so only those need counting.
    """
    if goal.keep == ALL:
        return False
    bar = len(node.found.graphs) if goal.keep == CLOSED else goal.min_count
    for support in node.extensions.supports:
        if support >= bar:
            return True
    edges, supports = tree.extensions
    is_tree = len(node.pattern) == len(tree.pattern)
    is_rival = np.zeros(len(edges), np.bool_)
    for index in range(len(edges)):
        if supports[index] >= bar and not has_edge(node.pattern, edge_at(edges, index), store.types):
            if is_tree:
                return True
            is_rival[index] = True
    if is_tree:
        return False
    rivals = only(tree.extensions, is_rival).edges
    supports, _ = ask(store, node.pattern, node.found, rivals, bar)
    return len(reaching(Extensions(rivals, supports), bar).edges) > 0
