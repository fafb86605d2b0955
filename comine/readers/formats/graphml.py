"""GraphML, also as yEd writes it: with the labels inside its drawings, and with groups of vertices."""

from collections.abc import Iterator
from itertools import count

from comine.errors import InputError
from comine.mining.graphs.collection import Graphs
from comine.readers.cells.numbers import by_value
from comine.readers.formats.graph_builder import GraphBuilder
from comine.readers.formats.xml import Element, elements
from comine.readers.source import Source

_DRAWN_LABELS = ("NodeLabel", "EdgeLabel", "Label", "Label.Text")  # the last two are from yEd Live
_TRUE = ("true", "1")


class _Keys:
    """The attributes that the file declares."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._fractional: set[str] = set()
        self._drawings: set[str] = set()
        self._defaults: dict[str, dict[str, str]] = {"graph": {}, "node": {}, "edge": {}}

    def declare(self, element: Element) -> None:
        attributes = element.attributes
        key = attributes.get("id", "")
        self._names[key] = attributes.get("attr.name", key)
        if attributes.get("attr.type") in ("float", "double"):
            self._fractional.add(key)
        if "yfiles.type" in attributes:
            self._drawings.add(key)
        for default in element.all("default"):
            for tag, defaults in self._defaults.items():
                if attributes.get("for", "all") in (tag, "all"):
                    defaults[self._names[key]] = self._value(key, default)

    def data(self, element: Element) -> dict[str, str]:
        """Of a graph, a vertex or an edge. What yEd draws on it is its `label`, unless it has another."""
        given: dict[str, str] = {}
        for each in element.all("data"):
            key = each.attributes.get("key", "")
            if not each.children and key not in self._drawings:
                given[self._names.get(key, key)] = self._value(key, each)
            elif drawn := _drawn_label(each):
                given.setdefault("label", drawn)
        return self._defaults[element.tag] | given

    def _value(self, key: str, element: Element) -> str:
        text = "".join(element.text)
        return by_value(text.strip()) if key in self._fractional else text


def _drawn_label(drawing: Element) -> str:
    labels = (each for each in drawing.descendants() if each.tag in _DRAWN_LABELS)
    texts = (label.attributes.get("Text") or "".join(label.text).strip() for label in labels)
    return next(filter(None, texts), "")


def read_graphml(source: Source) -> Graphs:
    builder, keys, positions = GraphBuilder(source), _Keys(), count()
    for element in elements(source, source.chunks(), "graphml"):
        if element.tag == "key":
            keys.declare(element)
        elif element.tag == "graph":
            position = next(positions)
            with builder.record(element.line):
                _add_graph(builder, keys, element, element.attributes.get("id") or str(position))
    return builder.graphs()


def _add_graph(builder: GraphBuilder, keys: _Keys, graph: Element, name: str) -> None:
    members = list(_members(graph))
    nodes = [each for each in members if each.tag == "node"]
    edges = [each for each in members if each.tag == "edge"]
    usual = "true" if graph.attributes.get("edgedefault") == "directed" else "false"
    spelled = {edge.attributes.get("directed", usual) for edge in edges} or {usual}
    directions = {text.lower() in _TRUE for text in spelled}
    if len(directions) > 1:
        raise InputError("directed and undirected edges are mixed")
    builder.add_named(
        name,
        directions.pop(),
        [(node.attributes.get("id"), keys.data(node)) for node in nodes],
        [(edge.attributes.get("source"), edge.attributes.get("target"), keys.data(edge)) for edge in edges],
    )
    builder.classify(graph.line, keys.data(graph).items())


def _members(graph: Element) -> Iterator[Element]:
    """A graph's children, and those of the groups that yEd draws around some of them."""
    for child in graph.children:
        inner = child.all("graph") if child.children else []
        if child.tag == "hyperedge" or (inner and "yfiles.foldertype" not in child.attributes):
            raise InputError("hyperedges and nested graphs are not supported")
        yield child
        for group in inner:
            yield from _members(group)
