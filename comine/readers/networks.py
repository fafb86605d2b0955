"""Graphs one at a time: from NetworkX objects, and for the readers that parse a graph at once."""

from array import array
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from comine.errors import InputError
from comine.graphs.collection import Graphs
from comine.labels import numbering
from comine.limits import MAX_VERTICES
from comine.ragged import Ragged
from comine.readers.source import Source


class GraphBuilder:
    def __init__(self, source: Source, directed: bool | None = None) -> None:
        self._source, self._directed = source, directed
        self._labels: dict[str, int] = numbering()
        self._vertices, self._edges = array("i"), array("i")
        self._sizes: list[tuple[int, int]] = []
        self._ids: list[str] = []

    def add(self, name: str, vertices: Sequence[str], edges: Sequence[tuple[int, int, str]]) -> None:
        """Raises InputError, and then adds nothing."""
        if len(vertices) > MAX_VERTICES:
            raise InputError(f"the graph has more than {MAX_VERTICES:,} vertices")
        self._vertices.extend(map(self._labels.__getitem__, vertices))
        for u, v, label in edges:
            self._edges.extend((u, v, self._labels[label]))
        self._sizes.append((len(vertices), 3 * len(edges)))
        self._ids.append(name)

    def add_named(
        self, name: str, directed: bool, vertices: dict[Any, Any], edges: Iterable[tuple[Any, Any, Any]]
    ) -> None:
        """Add a graph whose vertices have names. One whose label is None is labelled with its name."""
        if self._directed not in (None, directed):
            raise InputError("directed and undirected graphs are mixed")
        places = {vertex: place for place, vertex in enumerate(vertices)}
        try:
            numbered = [(places[u], places[v], "" if label is None else str(label)) for u, v, label in edges]
        except KeyError as error:
            raise InputError(f"an edge names the vertex {error}, which the graph does not have") from error
        self.add(name, [str(vertex if label is None else label) for vertex, label in vertices.items()], numbered)
        self._directed = directed

    def graphs(self) -> Graphs:
        orders, sizes = np.array(self._sizes, np.int64).reshape(-1, 2).T
        vertices, edges = Ragged.from_lengths(self._vertices, orders), Ragged.from_lengths(self._edges, sizes)
        return Graphs(list(self._labels), vertices, edges, self._ids, self._directed)


def from_networkx(source: Source, graphs: Iterable[Any]) -> Graphs:
    builder, options = GraphBuilder(source), source.options
    for position, graph in enumerate(graphs):
        try:
            vertices, edges = dict(graph.nodes(data=options.vertex_label)), graph.edges(data=options.edge_label)
            builder.add_named(str(graph.name or position), graph.is_directed(), vertices, edges)
        except InputError as error:
            source.bad_record(str(error), position)
    return builder.graphs()
