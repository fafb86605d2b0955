"""Directed subgraphs in the order in which people read them: from where the arrows start to where they end."""

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.results.forms.graphs import GraphParts
from comine.results.rows import Subgraph


def in_flow_order(parts: GraphParts) -> GraphParts:
    """The same graphs, with their vertices renumbered along the arrows, and their edges sorted by those numbers."""
    edge_labels = parts.edge_labels
    graph_of_edge = edge_labels.owners
    ends = parts.ends + parts.vertices.offsets[graph_of_edge, None]
    numbers = _flow_numbers(parts.vertices, ends[ends[:, 0] != ends[:, 1]])

    labels = np.empty_like(parts.vertices.values)
    labels[parts.vertices.offsets[parts.vertices.owners] + numbers] = parts.vertices.values

    sources, targets = numbers[ends].T
    # A vertex's loops and its arrows back come before those that lead on.
    order = np.lexsort((targets, sources, graph_of_edge))
    edges = np.column_stack([sources, targets, edge_labels.values])[order]
    return GraphParts(Ragged(labels, parts.vertices.offsets), Ragged.from_lengths(edges.ravel(), parts.edges.lengths))


def flowing(graph: Subgraph) -> Subgraph:
    """`in_flow_order` for one row."""
    vertices = Ragged.from_lists([range(len(graph.vertices))])
    numbered = [(source, target, place) for place, (source, target, _) in enumerate(graph.edges)]
    ordered = in_flow_order(GraphParts(vertices, Ragged.from_matrix(np.array(numbered).reshape(1, -1))))
    edges = zip(ordered.ends.tolist(), ordered.edge_labels.values.tolist(), strict=True)
    return graph._replace(
        vertices=tuple(graph.vertices[place] for place in ordered.vertices.values.tolist()),
        edges=tuple((source, target, graph.edges[place][2]) for (source, target), place in edges),
    )


def _flow_numbers(vertices: Ragged, arrows: Array) -> Array:
    """Each vertex's place in its graph. All the graphs take their next vertex at once.

    That is one that no remaining arrow leads to. Where a cycle leaves none, it is one that a placed vertex leads to,
    and then the one with the most arrows out and the fewest in (after Eades, Lin and Smyth, 1993).
    """
    total = len(vertices.values)
    graph_of = vertices.owners
    sources, targets = arrows.T
    leaving = np.bincount(sources, minlength=total)
    arriving = np.bincount(targets, minlength=total)
    tier = 2 * len(arrows) + 1  # outweighs any difference in the numbers of arrows

    numbers = np.full(total, -1)
    waiting = arriving.copy()
    left = np.arange(total)
    for place in range(vertices.lengths.max(initial=0)):
        is_free = waiting[left] == 0
        is_reached = waiting[left] < arriving[left]
        merits = tier * (2 * is_free + is_reached) + leaving[left] - waiting[left]
        numbers[left[_first_highest(merits, graph_of[left])]] = place
        left = left[numbers[left] < 0]

        is_spent = numbers[sources] == place
        np.subtract.at(waiting, targets[is_spent], 1)
        sources, targets = sources[~is_spent], targets[~is_spent]
    return numbers


def _first_highest(merits: Array, groups: Array) -> Array:
    """For each run of equal `groups`, the first position that has its highest merit."""
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    highest = np.repeat(np.maximum.reduceat(merits, starts), np.diff(starts, append=len(groups)))
    winners = np.flatnonzero(merits == highest)
    firsts: Array = winners[np.searchsorted(winners, starts)]
    return firsts
