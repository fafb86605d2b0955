"""A search for one embedding, for the records in which a pattern has too many to list.

Each pattern vertex keeps the set of vertices that it may take. One stays in the set only while the pattern
vertex's arcs can be matched one to one with its own (LAD; Solnon, 2010), and the sets must always admit distinct
choices. That settles at once the pigeonhole cases, such as stars, on which plain backtracking takes n! steps.
"""

import numpy as np

from comine.base.kernel import kernel, leaf
from comine.base.ragged import Array
from comine.mining.graphs.store import Arcs, Store, pattern_arcs


@kernel
def find_embedding(store: Store, graph: int, pattern: Array) -> Array:
    """The vertex that each of the pattern's takes, or nothing."""
    wanted = pattern_arcs(pattern, store.types)
    host = Arcs(store.arcs.starts[store.first_vertex[graph] : store.first_vertex[graph + 1] + 1], *store.arcs[1:])
    order, size = len(wanted.starts) - 1, len(host.starts) - 1
    span = max(size, len(pattern) * 2, order)
    for vertex in range(size):
        span = max(span, len(host.types[host.starts[vertex] : host.starts[vertex + 1]]))
    fits, work = np.empty((max(2 * len(pattern), order), span), np.bool_), np.empty((4, span + 1), np.int64)
    stack = [(np.ones((order, size), np.bool_), -1)]  # the sets, and the pattern vertex whose set was just cut
    while stack:
        domains, changed = stack.pop()
        if not (_narrow(wanted, host, domains, changed, fits, work) and _can_match(domains, order, size, work)):
            continue
        open_vertex, first = _smallest_open(domains)
        if open_vertex < 0:
            embedding = np.empty(order, np.uint16)
            for vertex in range(order):
                embedding[vertex] = work[1, vertex]
            return embedding
        taken = domains.copy()
        taken[open_vertex, :], taken[:, first] = False, False
        taken[open_vertex, first], domains[open_vertex, first] = True, False
        stack.append((domains, open_vertex))
        stack.append((taken, -1))
    return np.empty(0, np.uint16)


@leaf
def _smallest_open(domains: Array) -> tuple[int, int]:
    """The pattern vertex with the fewest choices above one, and its first choice."""
    best, fewest, choice = -1, domains.shape[1] + 1, -1
    for vertex in range(len(domains)):
        choices, first = 0, -1
        for candidate in range(domains.shape[1] - 1, -1, -1):
            if domains[vertex, candidate]:
                choices, first = choices + 1, candidate
        if 1 < choices < fewest:
            best, fewest, choice = vertex, choices, first
    return best, choice


@leaf
def _narrow(wanted: Arcs, host: Arcs, domains: Array, changed: int, fits: Array, work: Array) -> bool:
    """Strike out choices until every one left has room for its neighbours. False if a set runs empty."""
    stale, again = work[3], True
    for vertex in range(len(domains)):
        stale[vertex] = changed < 0
    if changed >= 0:
        _mark_neighbours(wanted, changed, stale)
    while again:
        again = False
        for vertex in range(len(domains)):
            if not stale[vertex]:
                continue
            stale[vertex], left = False, 0
            for candidate in range(domains.shape[1]):
                if domains[vertex, candidate] and not _has_room(wanted, vertex, host, candidate, domains, fits, work):
                    domains[vertex, candidate], again = False, True
                    _mark_neighbours(wanted, vertex, stale)
                left += domains[vertex, candidate]
            if not left:
                return False
    return True


@leaf
def _mark_neighbours(wanted: Arcs, vertex: int, stale: Array) -> None:
    for arc in range(wanted.starts[vertex], wanted.starts[vertex + 1]):
        stale[wanted.targets[arc]] = True


@leaf
def _has_room(wanted: Arcs, vertex: int, host: Arcs, candidate: int, domains: Array, fits: Array, work: Array) -> bool:
    first, offer = np.int64(wanted.starts[vertex]), np.int64(host.starts[candidate])
    rows, columns = wanted.starts[vertex + 1] - first, host.starts[candidate + 1] - offer
    for row in range(rows):
        kind, target, any_fits = wanted.types[first + row], wanted.targets[first + row], False
        for column in range(columns):
            fits[row, column] = host.types[offer + column] == kind and domains[target, host.targets[offer + column]]
            any_fits |= fits[row, column]
        if not any_fits:
            return False
    return rows <= 1 or _can_match(fits, rows, columns, work)


@leaf
def _can_match(fits: Array, rows: int, columns: int, work: Array) -> bool:
    """Whether every row can have a column of its own, by augmenting paths. Leaves the matching in work[1]."""
    row_of, column_of, reached_from = work[0], work[1], work[2]
    row_of[:columns] = -1
    for start in range(rows):
        reached_from[:columns] = -1
        row, free, column_of[start] = start, -1, -1
        while free < 0:
            following = -1
            for column in range(columns):
                if reached_from[column] == -1 and fits[row, column]:
                    reached_from[column] = row
                    if row_of[column] < 0:
                        free = column
                        break
                if reached_from[column] >= 0 and following < 0 and reached_from[column] < rows:
                    following = column
            if free < 0:
                if following < 0:
                    return False
                reached_from[following] += rows  # its row is being explored
                row = row_of[following]
        while free >= 0:
            row = reached_from[free] % rows
            row_of[free], column_of[row], free = row, free, column_of[row]
    return True
