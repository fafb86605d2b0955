"""Which branches of the search of trees can hold a closed graph, and so a maximal one.

An extension of a tree is perfect if every embedding has it (Yan and Han, 2003; Borgelt, Meinl and Berthold, 2004).
Let G be a closed graph in the tree's branch: one whose canonical form begins with the tree.

- G has each perfect closing edge, or else it could gain that edge and keep its support.
- A perfect edge to a new vertex need not be in G: round a ring, G may come to that vertex from another side, in some
  embeddings only. But some embedding of G must take the vertex, or else G could again gain the edge. Without the
  tree's vertices, that record falls into regions, and G enters the vertex's region by an edge from the tree.
- That edge is an entrance: a frequent extension under which the canonical form still begins with the tree.
- A canonical form always takes the best step that it can. So G's next step is no worse than that entrance.

Beyond a bridge, the only way in is the bridge itself. Each embedding is judged by itself, so symmetry needs no care.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import inner, inner_leaf
from comine.base.ragged import Array
from comine.mining.graphs.canonical import canonical, growing_path
from comine.mining.graphs.embeddings import Occurrences
from comine.mining.graphs.nodes import Node
from comine.mining.graphs.patterns import NEW, Edge, edge_at, with_edge
from comine.mining.graphs.store import Store
from comine.mining.graphs.supports import always_extends
from comine.mining.graphs.walks import WORST, step_code

NO_STEP = -WORST  # a code that is lower than any other

_LARGEST_REGION = 256  # vertices; a larger one is taken to have every entrance

# The marks of a record's vertices. One of the embedding has 1 + its number in the tree.
_UNSEEN = 0
_IN_REGION = -1


class _Survey(NamedTuple):
    """Working space for finding the entrances to regions."""

    entrances: Array  # by the tree's vertex and type: whether that extension is one
    marks: Array  # by the record's vertex; all _UNSEEN between embeddings
    region: Array  # its vertices, in the order of finding


@inner
def worst_next_step(store: Store, tree: Node) -> int:
    """The highest code that the step after a tree can have in a closed graph. NO_STEP if its branch has none.

    The tree must come with every frequent extension that it has.
    """
    pattern, found, (edges, supports) = tree
    certain = pattern  # with the closing edges that every closed graph of the branch has
    leads_out = np.zeros(len(edges), np.bool_)  # whether an extension is perfect, and to a new vertex
    any_leads_out = False
    for index in range(len(edges)):
        edge = edge_at(edges, index)
        if supports[index] < len(found.graphs) or not always_extends(store, found, edge):
            continue
        if edge.v == NEW:
            leads_out[index] = any_leads_out = True
        else:
            certain = with_edge(certain, edge)
    if len(certain) > len(pattern) and not len(canonical(certain, store.types, len(pattern))):
        return NO_STEP
    if not any_leads_out:
        return WORST

    entrances = np.zeros((len(pattern) + 1, len(store.types.source)), np.bool_)
    path = growing_path(pattern)
    worst = NO_STEP
    for index in range(len(edges)):
        edge = edge_at(edges, index)
        if edge.v == NEW and path[edge.u] and len(canonical(with_edge(certain, edge), store.types, len(pattern))):
            entrances[edge.u, edge.kind] = True
            worst = max(worst, step_code(edge.u, edge.kind))

    survey = _Survey(entrances, np.zeros(store.largest, np.int64), np.empty(_LARGEST_REGION, np.int64))
    for index in range(len(edges)):
        if leads_out[index]:
            worst = min(worst, _worst_entrance(store, found, edge_at(edges, index), survey, worst))
    return worst


@inner_leaf
def _worst_entrance(store: Store, found: Occurrences, extension: Edge, survey: _Survey, enough: int) -> int:
    """The highest code of an entrance to where a perfect extension leads, in any embedding. Stops at `enough`.

    Where it leads to several vertices, a closed graph must take them all, so the one with the lowest code counts.
    """
    starts, targets, types = store.arcs
    rows = found.rows
    marks = survey.marks
    worst = NO_STEP
    if survey.entrances[extension.u, extension.kind]:
        worst = step_code(extension.u, extension.kind)
    for entry in range(len(found.graphs)):
        base = store.first_vertex[found.graphs[entry]]
        for row in range(found.ends[entry], found.ends[entry + 1]):
            if worst >= enough:
                return worst
            for column in range(rows.shape[1]):
                marks[rows[row, column]] = 1 + column
            lowest = WORST
            vertex = base + rows[row, extension.u]
            for arc in range(starts[vertex], starts[vertex + 1]):
                if types[arc] == extension.kind and marks[targets[arc]] == _UNSEEN:
                    lowest = min(lowest, _flood(store, base, targets[arc], survey))
            worst = max(worst, lowest)
            for column in range(rows.shape[1]):
                marks[rows[row, column]] = _UNSEEN
    return worst


@inner_leaf
def _flood(store: Store, base: int, first: int, survey: _Survey) -> int:
    """The highest code of an entrance to the region of the vertex `first`, or NO_STEP. Restores the marks."""
    starts, targets, types = store.arcs
    entrances, marks, region = survey
    region[0] = first
    marks[first] = _IN_REGION
    size = 1
    done = 0
    worst = NO_STEP
    while done < size and worst < WORST:
        vertex = base + region[done]
        done += 1
        for arc in range(starts[vertex], starts[vertex + 1]):
            target = targets[arc]
            if marks[target] > _UNSEEN:
                u = marks[target] - 1
                inward = store.types.reverse[types[arc]]
                if entrances[u, inward]:
                    worst = max(worst, step_code(u, inward))
            elif marks[target] == _UNSEEN and size == len(region):
                worst = WORST
            elif marks[target] == _UNSEEN:
                marks[target] = _IN_REGION
                region[size] = target
                size += 1
    for index in range(size):
        marks[region[index]] = _UNSEEN
    return worst
