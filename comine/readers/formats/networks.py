"""NetworkX graphs, and the node-link JSON that NetworkX writes."""

import json
from collections.abc import Iterable
from typing import Any

from comine.errors import InputError
from comine.mining.graphs.collection import Graphs
from comine.readers.cells.text import as_text
from comine.readers.formats.graph_builder import GraphBuilder
from comine.readers.source import Source

_SHAPE = 'a graph needs "nodes", each with an "id", and "edges", each with a "source" and a "target"'


def is_graph(value: Any) -> bool:
    return hasattr(value, "is_directed")


def from_networkx(source: Source, graphs: Iterable[Any]) -> Graphs:
    builder = GraphBuilder(source)
    for position, graph in enumerate(graphs):
        if not is_graph(graph):
            raise source.error("graphs and baskets are mixed", position)
        with builder.record(position):
            vertices, edges = list(graph.nodes(data=True)), list(graph.edges(data=True))
            builder.add_named(str(graph.name or position), graph.is_directed(), vertices, edges)
            builder.classify(position, graph.graph.items())
    return builder.graphs()


def read_node_link(source: Source) -> Graphs:
    """A graph a line, as `networkx.node_link_data` gives it."""
    builder = GraphBuilder(source)
    for line, text in enumerate(source.lines(), 1):
        if not text.isspace():
            with builder.record(line):
                _add_node_link(builder, _parse(text), line)
    return builder.graphs()


def _parse(text: str) -> Any:
    try:
        graph = json.loads(text)
        if "\\ud" in text.lower():
            json.dumps(graph, ensure_ascii=False).encode()  # refuses half of a surrogate pair
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", "too deep or damaged")
        raise InputError(
            f"the line is not one whole JSON object ({reason}); each graph must be on a line of its own"
        ) from error
    return graph


def _add_node_link(builder: GraphBuilder, graph: Any, line: int) -> None:
    try:
        vertices = [(str(node["id"]), dict(node)) for node in graph["nodes"]]
        links = graph["links" if "links" in graph else "edges"]
        edges = [(str(edge["source"]), str(edge["target"]), edge) for edge in links]
        about = dict(graph.get("graph") or {})
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(_SHAPE) from error
    name = as_text(about.get("name") or about.get("id")) or str(line)
    builder.add_named(name, graph.get("directed") is True, vertices, edges)
    builder.classify(line, about.items())
