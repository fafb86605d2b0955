"""A search for one embedding, for the records in which a pattern has too many to list.

Each pattern vertex keeps the set of vertices that it may take. One stays in the set only while the pattern
vertex's arcs can be matched one to one with its own (LAD; Solnon, 2010), and the sets must always admit distinct
choices. That settles at once the pigeonhole cases, such as stars, on which plain backtracking takes n! steps.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import inner, inner_leaf, kernel
from comine.base.ragged import Array
from comine.mining.graphs.bipartite import Matching, can_match, matching_for
from comine.mining.graphs.patterns import pattern_arcs
from comine.mining.graphs.store import Arcs, Store

_EVERY_VERTEX = -1
_NO_VERTEX = -1


class _Search(NamedTuple):
    """The two graphs, and working space. A matrix of `domains` flags, for each pattern vertex, those it may take."""

    wanted: Arcs
    host: Arcs
    stale: Array  # by pattern vertex: whether a neighbour's set has shrunk since its own was checked
    fits: Array  # by arc of a pattern vertex, and arc of a host vertex
    matching: Matching


@kernel
def find_embedding(store: Store, graph: int, pattern: Array) -> Array:
    """The vertex that each of the pattern's takes, or nothing."""
    search = _new_search(store, graph, pattern)
    order = len(search.wanted.starts) - 1
    host_order = len(search.host.starts) - 1
    anywhere = np.empty((order, host_order), np.bool_)
    anywhere[:] = True
    stack = [(anywhere, _EVERY_VERTEX)]  # the sets, and the pattern vertex whose set was just cut
    while stack:
        domains, changed = stack.pop()
        if not _narrow(search, domains, changed) or not can_match(domains, order, host_order, search.matching):
            continue
        vertex, choice = _smallest_open(domains)
        if vertex == _NO_VERTEX:
            embedding = np.empty(order, np.uint16)
            for vertex in range(order):
                embedding[vertex] = search.matching.column_of[vertex]
            return embedding
        taken = domains.copy()
        taken[vertex, :] = False
        taken[:, choice] = False
        taken[vertex, choice] = True
        domains[vertex, choice] = False
        stack.append((domains, vertex))
        stack.append((taken, _EVERY_VERTEX))
    return np.empty(0, np.uint16)


@inner
def _new_search(store: Store, graph: int, pattern: Array) -> _Search:
    wanted = pattern_arcs(pattern, store.types)
    starts = store.arcs.starts[store.first_vertex[graph] : store.first_vertex[graph + 1] + 1]
    host = Arcs(starts, store.arcs.targets, store.arcs.types)
    order = len(wanted.starts) - 1
    wanted_degree = _greatest_degree(wanted)
    host_degree = _greatest_degree(host)
    fits = np.empty((wanted_degree, host_degree), np.bool_)
    matching = matching_for(max(order, len(starts), wanted_degree, host_degree))
    return _Search(wanted, host, np.zeros(order, np.bool_), fits, matching)


@inner_leaf
def _greatest_degree(arcs: Arcs) -> int:
    greatest = 0
    for vertex in range(len(arcs.starts) - 1):
        greatest = max(greatest, len(arcs.types[arcs.starts[vertex] : arcs.starts[vertex + 1]]))
    return greatest


@inner_leaf
def _smallest_open(domains: Array) -> tuple[int, int]:
    """The pattern vertex with the fewest choices above one, if there is any, and its first choice."""
    best = best_choice = _NO_VERTEX
    fewest = domains.shape[1] + 1
    for vertex in range(len(domains)):
        choices = 0
        first = _NO_VERTEX
        for candidate in range(domains.shape[1] - 1, -1, -1):
            if domains[vertex, candidate]:
                choices += 1
                first = candidate
        if 1 < choices < fewest:
            best = vertex
            best_choice = first
            fewest = choices
    return best, best_choice


@inner_leaf
def _narrow(search: _Search, domains: Array, changed: int) -> bool:
    """Strike out choices until every one left has room for its neighbours. False if a set runs empty."""
    stale = search.stale
    stale[:] = changed == _EVERY_VERTEX
    if changed != _EVERY_VERTEX:
        _mark_neighbours(search.wanted, changed, stale)
    again = True
    while again:
        again = False
        for vertex in range(len(domains)):
            if not stale[vertex]:
                continue
            stale[vertex] = False
            any_left = False
            for candidate in range(domains.shape[1]):
                if not domains[vertex, candidate]:
                    continue
                if _has_room(search, domains, vertex, candidate):
                    any_left = True
                else:
                    domains[vertex, candidate] = False
                    _mark_neighbours(search.wanted, vertex, stale)
                    again = True
            if not any_left:
                return False
    return True


@inner_leaf
def _mark_neighbours(wanted: Arcs, vertex: int, stale: Array) -> None:
    for arc in range(wanted.starts[vertex], wanted.starts[vertex + 1]):
        stale[wanted.targets[arc]] = True


@inner_leaf
def _has_room(search: _Search, domains: Array, vertex: int, candidate: int) -> bool:
    """Whether each arc of a pattern vertex can have its own arc of the candidate, of its type and into its set."""
    wanted, host, _, fits, matching = search
    first_wanted = np.int64(wanted.starts[vertex])
    first_offered = np.int64(host.starts[candidate])
    rows = wanted.starts[vertex + 1] - first_wanted
    columns = host.starts[candidate + 1] - first_offered
    for row in range(rows):
        kind = wanted.types[first_wanted + row]
        neighbour = wanted.targets[first_wanted + row]
        any_fits = False
        for column in range(columns):
            arc = first_offered + column
            fits[row, column] = host.types[arc] == kind and domains[neighbour, host.targets[arc]]
            any_fits |= fits[row, column]
        if not any_fits:
            return False
    return rows <= 1 or can_match(fits, rows, columns, matching)
