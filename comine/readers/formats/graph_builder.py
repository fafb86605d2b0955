"""Collecting graphs from the readers that parse one at a time."""

from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np

from comine.base.labels import numbering
from comine.base.ragged import Ragged
from comine.base.text import fold
from comine.errors import InputError
from comine.mining.graphs.collection import Graphs
from comine.readers.cells.text import as_text, excerpt
from comine.readers.formats.classes import class_attribute, with_classes
from comine.readers.source import Source
from comine.readers.table import Column

Attributes = Mapping[Any, Any]

_USUAL_LABEL = "label"
_STRUCTURAL = {"id", "source", "target", "key"}
_FIRST_FAILURES = 20  # if so many fail before any is read, the fault is not with single records


class GraphBuilder:
    def __init__(self, source: Source, directed: bool | None = None) -> None:
        self._source = source
        self._directions = set() if directed is None else {directed}
        self._labels: dict[str, int] = numbering()
        self._vertices, self._edges = array("i"), array("i")
        self._sizes: list[tuple[int, int]] = []
        self._ids: list[str] = []
        self._vertex_attributes: set[Any] = set()
        self._edge_attributes: set[Any] = set()
        self._failures: list[tuple[str, int]] = []
        self._graph_attributes: set[str] = set()
        self._classes: list[str] = []
        self._class_lines: list[int] = []

    @contextmanager
    def record(self, line: int) -> Iterator[None]:
        """An InputError within the block makes this a bad record."""
        try:
            yield
        except InputError as error:
            self._failures.append((str(error), line))
        if self._ids or len(self._failures) == _FIRST_FAILURES:
            self._report_failures()
        if len(self._directions) > 1:  # fatal, or else the first graph would decide which of the others are bad
            raise self._source.error("directed and undirected graphs are mixed", line)

    def _report_failures(self) -> None:
        if self._failures:
            count = len(self._failures)
            self._source.bad_record(*self._failures[0], count, among=None if self._ids else count)
            self._failures.clear()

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
        options = self._source.options
        places = {vertex: place for place, (vertex, _) in enumerate(vertices)}
        if len(places) < len(vertices):
            raise InputError("two vertices have the same id")
        try:
            numbered = [(places[u], places[v], _label(data.get(options.edge_label))) for u, v, data in edges]
        except KeyError as error:
            raise InputError(f"an edge names the vertex {error}, which the graph does not have") from error
        labels = [_label(data.get(options.vertex_label)) or _label(vertex) for vertex, data in vertices]
        self.add(name, labels, numbered)
        self._directions.add(directed)
        self._vertex_attributes.update(*(data for _, data in vertices))
        self._edge_attributes.update(*(data for _, _, data in edges))

    def classify(self, line: int, attributes: Iterable[tuple[Any, Any]]) -> None:
        """Take the class of the graph that was added last from its own attributes, if a class is asked for."""
        if self._class_attribute is None:
            return
        values = {fold(str(name)): value for name, value in attributes}
        self._graph_attributes.update(values)
        self._classes.append(_label(values.get(fold(self._class_attribute))))
        self._class_lines.append(line)

    @cached_property
    def _class_attribute(self) -> str | None:
        return class_attribute(self._source)

    def graphs(self) -> Graphs:
        self._report_failures()
        self._check_attributes()
        orders, sizes = np.array(self._sizes, np.int64).reshape(-1, 2).T
        vertices, edges = Ragged.from_lengths(self._vertices, orders), Ragged.from_lengths(self._edges, sizes)
        graphs = Graphs(list(self._labels), vertices, edges, self._ids, directed=min(self._directions, default=None))
        return self._classified(graphs) if self._classes else graphs

    def _classified(self, graphs: Graphs) -> Graphs:
        name = self._class_attribute or ""
        if fold(name) not in self._graph_attributes and not self._source.is_part:
            choices = excerpt(", ".join(sorted(self._graph_attributes)), 300) or "none"
            raise self._source.error(f"no record has the --class-column {name!r}; their attributes are: {choices}")
        return with_classes(self._source, graphs, Column.of(self._classes), np.array(self._class_lines))

    def _check_attributes(self) -> None:
        """The labels are likely to be under another name, if no vertex or edge has the one that is looked for."""
        source, vertex_label, edge_label = (
            self._source,
            self._source.options.vertex_label,
            self._source.options.edge_label,
        )
        of_vertices = [*sorted(map(str, self._vertex_attributes - _STRUCTURAL)), "id"]
        of_edges = sorted(map(str, self._edge_attributes - _STRUCTURAL))
        is_whole = not source.is_part
        asked_for = vertex_label != _USUAL_LABEL and len(self._vertices) > 0 and is_whole
        if vertex_label not in of_vertices and (len(of_vertices) > 1 or asked_for):
            choices = ", ".join(of_vertices)
            raise source.error(f"no vertex has a {vertex_label!r}; choose a --vertex-label from: {choices}")
        if edge_label in map(str, self._edge_attributes):
            return
        if edge_label != _USUAL_LABEL and len(self._edges) > 0 and is_whole:
            choices = ", ".join(of_edges) or "none"
            raise source.error(f"no edge has the --edge-label {edge_label!r}; their attributes are: {choices}")
        if of_edges:
            source.notes.remarks.append(
                f"The edges are unlabelled; --edge-label could be one of: {', '.join(of_edges)}."
            )


def _label(value: Any) -> str:
    """A vertex such as (0, 1), of a grid, has one label."""
    if type(value) is str:
        return value
    if value is None:
        return ""
    return str(value) if isinstance(value, list | tuple | set | frozenset | np.ndarray) else as_text(value)
