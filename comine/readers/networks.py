"""Graphs one at a time: from NetworkX objects and node-link JSON, and for the readers that parse a graph at once."""

import json
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from comine.base.labels import numbering
from comine.base.ragged import Ragged
from comine.errors import InputError
from comine.limits import MAX_VERTICES
from comine.mining.graphs.collection import Graphs
from comine.readers.source import Source
from comine.readers.typed import as_text

Attributes = Mapping[Any, Any]


def check_orders(source: Source, graphs: Graphs) -> Graphs:
    if (large := graphs.vertices.lengths > MAX_VERTICES).any():
        raise source.error(f"the graph {graphs.ids[int(large.argmax())]} has more than {MAX_VERTICES:,} vertices")
    return graphs


class GraphBuilder:
    def __init__(self, source: Source, directed: bool | None = None) -> None:
        self._source = source
        self._directions = set() if directed is None else {directed}
        self._labels: dict[str, int] = numbering()
        self._vertices, self._edges = array("i"), array("i")
        self._sizes: list[tuple[int, int]] = []
        self._ids: list[str] = []
        self._attributes: tuple[set[Any], set[Any]] = set(), set()

    @contextmanager
    def record(self, line: int) -> Iterator[None]:
        """An InputError within the block makes this a bad record."""
        try:
            yield
        except InputError as error:
            self._source.bad_record(str(error), line)
        if len(self._directions) > 1:  # fatal, or else the first graph would decide which of the others are bad
            raise self._source.error("directed and undirected graphs are mixed", line)

    def add(self, name: str, vertices: Sequence[str], edges: Sequence[tuple[int, int, str]]) -> None:
        self._vertices.extend(map(self._labels.__getitem__, vertices))
        for u, v, label in edges:
            self._edges.extend((u, v, self._labels[label]))
        self._sizes.append((len(vertices), 3 * len(edges)))
        self._ids.append(name)

    def add_named(
        self,
        name: str,
        directed: bool,
        vertices: Sequence[tuple[Any, Attributes]],
        edges: Sequence[tuple[Any, Any, Attributes]],
    ) -> None:
        """Add a graph whose vertices have names. One without a label is labelled with its name."""
        options, places = self._source.options, {vertex: place for place, (vertex, _) in enumerate(vertices)}
        if len(places) < len(vertices):
            raise InputError("two vertices have the same id")
        try:
            numbered = [(places[u], places[v], as_text(data.get(options.edge_label))) for u, v, data in edges]
        except KeyError as error:
            raise InputError(f"an edge names the vertex {error}, which the graph does not have") from error
        self.add(
            name, [as_text(data.get(options.vertex_label)) or as_text(vertex) for vertex, data in vertices], numbered
        )
        self._directions.add(directed)
        self._attributes[0].update(*(data for _, data in vertices))
        self._attributes[1].update(*(data for *_, data in edges))

    def graphs(self) -> Graphs:
        source, options = self._source, self._source.options
        of_vertices, of_edges = (
            sorted(map(str, names - {"id", "source", "target", "key"})) for names in self._attributes
        )
        if of_vertices and options.vertex_label not in (*of_vertices, "id"):
            choices = ", ".join([*of_vertices, "id"])
            raise source.error(f"no vertex has a {options.vertex_label!r}; choose a --vertex-label from: {choices}")
        if of_edges and options.edge_label not in of_edges:
            source.notes.remarks.append(
                f"The edges are unlabelled; --edge-label could be one of: {', '.join(of_edges)}."
            )
        orders, sizes = np.array(self._sizes, np.int64).reshape(-1, 2).T
        vertices, edges = Ragged.from_lengths(self._vertices, orders), Ragged.from_lengths(self._edges, sizes)
        return check_orders(
            source, Graphs(list(self._labels), vertices, edges, self._ids, min(self._directions, default=None))
        )


def from_networkx(source: Source, graphs: Iterable[Any]) -> Graphs:
    builder = GraphBuilder(source)
    for position, graph in enumerate(graphs):
        if not hasattr(graph, "is_directed"):
            raise source.error("graphs and baskets are mixed", position)
        with builder.record(position):
            vertices, edges = list(graph.nodes(data=True)), list(graph.edges(data=True))
            builder.add_named(str(graph.name or position), graph.is_directed(), vertices, edges)
    return builder.graphs()


def read_node_link(source: Source) -> Graphs:
    """A graph a line, as `networkx.node_link_data` gives it."""
    builder = GraphBuilder(source)
    for line, text in enumerate(source.lines(), 1):
        if not text.isspace():
            with builder.record(line):
                builder.add_named(*_node_link(text, str(line)))
    return builder.graphs()


def _node_link(text: str, default_name: str) -> tuple[str, bool, list[Any], list[Any]]:
    try:
        graph = json.loads(text)
        if "\\ud" in text.lower():
            json.dumps(graph, ensure_ascii=False).encode()  # refuses half of a surrogate pair
        vertices = [(str(node["id"]), dict(node)) for node in graph["nodes"]]
        edges = [
            (str(edge["source"]), str(edge["target"]), edge) for edge in graph["links" if "links" in graph else "edges"]
        ]
        about = dict(graph.get("graph") or {})
        return (
            as_text(about.get("name") or about.get("id")) or default_name,
            graph.get("directed") is True,
            vertices,
            edges,
        )
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"the line is not one whole JSON object ({getattr(error, 'msg', 'too deep or damaged')})"
        ) from error
    except (LookupError, TypeError) as error:
        raise InputError(
            'a graph needs "nodes", each with an "id", and "edges", each with a "source" and a "target"'
        ) from error
