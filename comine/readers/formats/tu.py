"""A folder in the format of the TU collection: NAME_A.txt, NAME_graph_indicator.txt and optional labels.

Vertices are numbered from 1 through all the graphs. Line i of the indicator and of NAME_node_labels.txt is about
vertex i, and line i of NAME_edge_labels.txt about the edge on line i of NAME_A.txt.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.mining.graphs.collection import Graphs
from comine.readers.formats.classes import class_attribute, with_classes
from comine.readers.formats.words import read_words
from comine.readers.layouts.edges import edge_rows
from comine.readers.source import Source
from comine.readers.table import Column

_EDGE_LIST = "*_A.txt*"
_LONGEST_NUMBER = 11


def is_tu_folder(path: Path) -> bool:
    return any(path.glob(_EDGE_LIST))


def read_tu(source: Source) -> Graphs:
    found = sorted(source.path.glob(_EDGE_LIST))
    if len(found) != 1:
        raise source.error("a folder of graphs must hold one NAME_A.txt, beside NAME_graph_indicator.txt")
    name, _, ending = found[0].name.rpartition("_A.")

    def part(role: str) -> Source:
        return replace(source, path=source.path / f"{name}_{role}.{ending}")

    graphs, _ = _cells(part("graph_indicator"), 1)
    owners, options = graphs.codes[:, 0], source.options
    ends = _edge_ends(part("A"), owners)
    vertex_labels = _labels(part("node_labels"), len(owners), options.vertex_label, "--vertex-label")
    edge_labels = _labels(part("edge_labels"), len(ends), options.edge_label, "--edge-label")

    members = Ragged.grouped(owners, np.arange(len(owners)), len(graphs.values))
    places = np.argsort(members.values) - members.offsets[owners]  # of each vertex within its graph
    edges = np.column_stack([places[ends], edge_labels.codes + len(vertex_labels.values)])
    records = Graphs(
        [*vertex_labels.values, *edge_labels.values],
        Ragged(vertex_labels.codes[members.values], members.offsets),
        edge_rows(owners[ends[:, 0]], edges, members.height),
        graphs.values,
    )
    return records if class_attribute(source) is None else _classified(part("graph_labels"), records)


def _classified(source: Source, graphs: Graphs) -> Graphs:
    """Line i of NAME_graph_labels.txt has the class of the graph whose id is i. The column may have any name."""
    cells, lines = _cells(source, 1)
    places = {str(place + 1): place for place in range(len(lines))}
    if unknown := next((name for name in graphs.ids if name not in places), None):
        raise source.error(f"it has no line for the graph {unknown}")
    rows = np.array([places[name] for name in graphs.ids], np.int64)
    return with_classes(source, graphs, Column(cells.values, cells.codes[rows, 0]), lines[rows])


def _edge_ends(source: Source, owners: Array) -> Array:
    """The two vertices of each edge, from 0."""
    cells, lines = _cells(source, 2)
    numbers = [int(word) if word.isdecimal() and len(word) <= _LONGEST_NUMBER else 0 for word in cells.values]
    ends: Array = np.array(numbers, np.int64)[cells.codes] - 1
    unknown = ((ends < 0) | (ends >= len(owners))).any(axis=1)
    if unknown.any():
        raise source.error(f"a vertex must be a number from 1 to {len(owners)}", lines[unknown.argmax()])
    apart = owners[ends[:, 0]] != owners[ends[:, 1]]
    if apart.any():
        raise source.error("the edge joins two different graphs", lines[apart.argmax()])
    return ends


def _cells(source: Source, width: int | None) -> tuple[Column, Array]:
    """A matrix of words, and its rows' lines. With no width given, every row must have that of the first."""
    words, rows, lines = read_words(source.blocks(), {}, also_splits=",")
    if width is None:
        width = int(rows.lengths[0]) if rows.height else 1
    wrong = rows.lengths != width
    if wrong.any():
        raise source.error(f"each line must have {width} {'value' if width == 1 else 'values'}", lines[wrong.argmax()])
    return Column(words, rows.values.reshape(-1, width)), lines


def _labels(source: Source, count: int, choice: str, option: str) -> Column:
    """Several columns are one label, such as `0,1`, unless the option has the number of one."""
    if not source.path.exists():
        return Column.blank(count)
    cells, _ = _cells(source, None)
    height, width = cells.codes.shape
    if height != count:
        raise source.error(f"it has {height:,} labels, but there should be {count:,}")
    if choice != "label":
        if choice not in map(str, range(1, width + 1)):
            raise source.error(f"{option} takes the number of a column, from 1 to {width}")
        return Column(cells.values, cells.codes[:, int(choice) - 1])
    if width == 1:
        return Column(cells.values, cells.codes[:, 0])
    distinct, codes = np.unique(cells.codes, axis=0, return_inverse=True)
    labels = [",".join(cells.values[code] for code in row) for row in distinct.tolist()]
    return Column(labels, codes.ravel().astype(np.int32))
