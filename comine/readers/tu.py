"""A folder in the format of the TU collection: NAME_A.txt, NAME_graph_indicator.txt and optional labels."""

from dataclasses import replace

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.mining.graphs.collection import Graphs
from comine.readers.networks import check_orders
from comine.readers.source import Source
from comine.readers.table import Column
from comine.readers.tokens import read_words


def read_tu(source: Source) -> Graphs:
    found = sorted(source.path.glob("*_A.txt*"))
    if len(found) != 1:
        raise source.error("a folder of graphs must hold one NAME_A.txt, beside NAME_graph_indicator.txt")
    name, _, ending = found[0].name.rpartition("_A.")

    def part(role: str) -> Source:
        return replace(source, path=source.path / f"{name}_{role}.{ending}")

    graphs, _ = _cells(part("graph_indicator"), 1)
    ends, lines = _cells(part("A"), 2)
    vertices = np.array(
        [int(word) - 1 if word.isdecimal() and len(word) < 12 else -1 for word in ends.values], np.int64
    )[ends.codes]
    if (unknown := ((vertices < 0) | (vertices >= len(graphs.codes))).any(axis=1)).any():
        raise part("A").error(f"a vertex must be a number from 1 to {len(graphs.codes)}", lines[unknown.argmax()])
    owners, edge_owners = graphs.codes[:, 0], graphs.codes[vertices, 0]
    if (apart := edge_owners[:, 0] != edge_owners[:, 1]).any():
        raise part("A").error("the edge joins two different graphs", lines[apart.argmax()])

    vertex_labels, edge_labels = _labels(part("node_labels"), len(owners)), _labels(part("edge_labels"), len(lines))
    members = Ragged.grouped(owners, np.arange(len(owners)), len(graphs.values))
    places = np.argsort(members.values) - members.offsets[owners]
    edges = np.column_stack([places[vertices], edge_labels.codes + len(vertex_labels.values)])
    rows = Ragged.grouped(np.repeat(edge_owners[:, 0], 3), edges.ravel(), members.height)
    labelled = Ragged(vertex_labels.codes[members.values], members.offsets)
    return check_orders(source, Graphs([*vertex_labels.values, *edge_labels.values], labelled, rows, graphs.values))


def _cells(source: Source, width: int) -> tuple[Column, Array]:
    words, rows, lines = read_words(source, {}, also_splits=",")
    if (wrong := rows.lengths != width).any():
        raise source.error(f"each line must have {width} value{'s' * (width > 1)}", lines[wrong.argmax()])
    return Column(words, rows.values.reshape(-1, width)), lines


def _labels(source: Source, count: int) -> Column:
    if not source.path.exists():
        return Column([""], np.zeros(count, np.int32))
    labels, _ = _cells(source, 1)
    if len(labels.codes) != count:
        raise source.error(f"it has {len(labels.codes):,} labels, but there should be {count:,}")
    return Column(labels.values, labels.codes[:, 0])
