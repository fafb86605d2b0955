"""A subgraph is a row with its number of vertices, their labels, and then source, target and label for each edge."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from comine.base.ragged import Array, Ragged, ranges
from comine.results.forms import Spell, all_below
from comine.results.rows import Subgraph

_EDGE_FIELDS = 3


class GraphParts(NamedTuple):
    """For each subgraph, the labels of its vertices, and its edges end to end."""

    vertices: Ragged
    edges: Ragged

    @staticmethod
    def of(table: Ragged) -> "GraphParts":
        starts = table.offsets[:-1]
        orders = _orders(table)
        edge_lengths = table.lengths - 1 - orders
        vertices = Ragged.from_lengths(table.values[ranges(starts + 1, orders)], orders)
        edges = Ragged.from_lengths(table.values[ranges(starts + 1 + orders, edge_lengths)], edge_lengths)
        return GraphParts(vertices, edges)

    @property
    def ends(self) -> Array:
        """A row of source and target for each edge."""
        return self.edges.values.reshape(-1, _EDGE_FIELDS)[:, :2]

    @property
    def edge_labels(self) -> Ragged:
        labels = self.edges.values.reshape(-1, _EDGE_FIELDS)[:, 2]
        return Ragged.from_lengths(labels, self.edges.lengths // _EDGE_FIELDS)


def _orders(table: Ragged) -> Array:
    return table.values[table.offsets[:-1]].astype(np.int64)


class GraphForm:
    """Implements `Form`."""

    row_type: ClassVar[type] = Subgraph

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = labels

    def is_valid(self, table: Ragged) -> bool:
        orders = _orders(table)
        sizes = self.sizes(table)
        if (orders < 1).any() or (sizes < 1).any() or (1 + orders + _EDGE_FIELDS * sizes != table.lengths).any():
            return False
        ends_exist = all_below(GraphParts.of(table).ends, np.repeat(orders, sizes)[:, None])
        return ends_exist and all(all_below(labels.values, len(self._labels)) for labels in self.labels_in(table))

    def sizes(self, table: Ragged) -> Array:
        sizes: Array = (table.lengths - 1 - _orders(table)) // _EDGE_FIELDS
        return sizes

    def labels_in(self, table: Ragged) -> list[Ragged]:
        parts = GraphParts.of(table)
        return [parts.vertices, parts.edge_labels]

    def shapes(self, table: Ragged, spell: Spell) -> dict[str, list[Any]]:
        parts = GraphParts.of(table)
        edge_labels = parts.edge_labels
        spelled = np.array([spell(label) for label in self._labels], object)
        vertices = tuple(spelled[parts.vertices.values].tolist())
        sources, targets = parts.ends.T.tolist()
        edges = tuple(zip(sources, targets, spelled[edge_labels.values].tolist(), strict=True))
        return {"vertices": parts.vertices.split(vertices), "edges": edge_labels.split(edges)}
