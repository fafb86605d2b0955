"""Frequent subgraphs by brute force, with NetworkX as the judge of isomorphism.

A graph here is (vertex labels, edges), and an edge is (source, target, label).
"""

from collections import defaultdict
from itertools import combinations

import networkx as nx
import numpy as np
import oracles
from hypothesis import strategies as st

from comine.base.ragged import Ragged
from comine.mining.graphs.collection import Graphs


@st.composite
def graphs(draw, max_vertices=5, max_edges=7):
    vertex_labels, edge_labels = draw(st.sampled_from([("A", "x"), ("AB", "x"), ("A", "xy"), ("AAB", "xxy")]))
    vertices = draw(st.lists(st.sampled_from(vertex_labels), min_size=1, max_size=max_vertices))
    end = st.integers(0, len(vertices) - 1)
    size = draw(st.integers(0, max_edges))
    return vertices, draw(st.lists(st.tuples(end, end, st.sampled_from(edge_labels)), min_size=size, max_size=size))


collections = st.lists(graphs(), min_size=1, max_size=4)


def records(collection, people=None):
    labels = sorted({label for vertices, edges in collection for label in (*vertices, *(edge[2] for edge in edges))})
    vertices = [[labels.index(label) for label in vertices] for vertices, _ in collection]
    edges = [[value for u, v, label in edges for value in (u, v, labels.index(label))] for _, edges in collection]
    ids, people = list(map(str, range(len(collection)))), None if people is None else np.array(people)
    return Graphs(labels, Ragged.from_lists(vertices), Ragged.from_lists(edges), ids, people=people)


def plain(graph):
    numbers = {vertex: number for number, vertex in enumerate(graph)}
    return ["A"] * len(numbers), [(numbers[u], numbers[v], "x") for u, v in graph.edges()]


class Classes:
    """Numbers graphs, so that isomorphic ones and only those get the same number."""

    def __init__(self, directed):
        self.directed, self._buckets, self._count = directed, defaultdict(list), 0

    def as_networkx(self, vertices, edges):
        graph = nx.DiGraph()
        for u, v, label in edges:
            for a, b in [(u, v)] if self.directed else {(u, v), (v, u)}:
                graph.add_edge(a, b, labels=tuple(sorted({label, *graph.get_edge_data(a, b, {}).get("labels", ())})))
        nx.set_node_attributes(graph, {vertex: vertices[vertex] for vertex in graph}, "label")
        return graph

    def number(self, vertices, edges):
        graph = self.as_networkx(vertices, edges)
        rough = tuple(sorted((vertices[v], graph.in_degree(v), graph.out_degree(v)) for v in graph))
        for number, other in self._buckets[rough]:
            if nx.is_isomorphic(graph, other, dict.__eq__, dict.__eq__):
                return number
        self._count += 1
        self._buckets[rough].append((self._count, graph))
        return self._count

    def holders(self, collection, max_size=None):
        """The records that contain each class, and the pairs of a class and one with an edge more."""
        holders, steps = defaultdict(set), set()
        for record, (vertices, written) in enumerate(collection):
            edges = {(u, v, label) if self.directed else (min(u, v), max(u, v), label) for u, v, label in written}
            numbers = {}
            for subset in oracles.subsets(edges, max_size):
                if nx.is_connected(nx.Graph([edge[:2] for edge in subset])):
                    number = numbers[subset] = self.number(vertices, subset)
                    holders[number].add(record)
                    steps |= {
                        (numbers[less], number) for less in combinations(subset, len(subset) - 1) if less in numbers
                    }
        return holders, steps

    def answer(self, collection, keep="all", max_size=None, **threshold):
        holders, steps = self.holders(collection, max_size)
        counts = oracles.frequent({number: len(each) for number, each in holders.items()}, len(collection), **threshold)
        return oracles.condensed(counts, keep, lambda small, large: (small, large) in steps)

    def answer_of(self, result):
        found = {self.number(pattern.vertices, pattern.edges): pattern.count for pattern in result.patterns}
        assert len(found) == len(result.patterns), "a pattern is repeated"
        return found


def gspan(collection):
    lines = []
    for number, (vertices, edges) in enumerate(collection):
        lines += [f"t # {number}", *(f"v {7 * v + 3} {label}" for v, label in enumerate(vertices))]
        lines += [f"e {7 * u + 3} {7 * v + 3} {label}" for u, v, label in edges]
    return "\n".join([*lines, "t # -1", ""])
