"""A data set of graphs, and the way into each graph algorithm."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement, product
from typing import ClassVar, Self

import numpy as np

from comine import limits
from comine.base.kernel import kernel, with_room
from comine.base.labels import numbers_in
from comine.base.progress import Report, silent
from comine.base.ragged import Array, Ragged
from comine.base.text import clean
from comine.errors import InputError
from comine.mining.graphs import miner
from comine.mining.graphs.classes import Goal
from comine.mining.graphs.counting import EmbeddingCounter
from comine.mining.graphs.space import GraphSpace, edge_key
from comine.mining.graphs.store import Room, Store, arcs_of, put, vertices_by_label
from comine.mining.interfaces import Counter, Frequent, Space
from comine.mining.persons import knowing_persons, persons_by_records, within_quota
from comine.study.kinds import Kind
from comine.study.options import Keep, Options
from comine.study.schema import Schema

_EDGE_LABEL = "edge:"


@dataclass(frozen=True, eq=False, repr=False)
class Graphs:
    """Implements `mining.interfaces.StoredRecords`: graphs as they were written.

    A row of `vertices` has a graph's vertex labels, and a row of `edges` source, target and label for each edge.
    `directed` is None if the format leaves that to the study.
    """

    labels: Sequence[str]
    vertices: Ragged
    edges: Ragged
    ids: Sequence[str] | Array
    directed: bool | None = None
    people: Array | None = None
    molecules: bool = False
    unstated: Sequence[str] = ()

    @classmethod
    def empty(cls, columns: Sequence[str]) -> Self:
        return cls([], Ragged.from_lists([]), Ragged.from_lists([]), [])

    @classmethod
    def sample(cls) -> Self:
        triangle = [0, 1, 0, 1, 2, 0, 2, 0, 0]
        return cls(["a", "b", "c"], Ragged.from_lists([[0, 1, 2]]), Ragged.from_lists([triangle]), ["1"])

    def __len__(self) -> int:
        return self.vertices.height

    def __repr__(self) -> str:
        return f"<Graphs: {len(self):,} records, {len(self.labels):,} labels>"

    @property
    def schema(self) -> Schema:
        return Schema("graphs", (), self.directed, self.people is not None, self.molecules)

    def prepared(self, options: Options) -> "KeyedGraphs":
        return KeyedGraphs(self, options)


class KeyedGraphs:
    """Implements `mining.interfaces.Prepared`: graphs in which each edge is known by its key."""

    kind: ClassVar[Kind] = "graphs"
    columns: tuple[str, ...] = ()

    def __init__(self, graphs: Graphs, options: Options) -> None:
        if options.max_per_person and graphs.people is not None:
            kept = within_quota(graphs.people, options.max_per_person)
            graphs = replace(
                graphs, vertices=graphs.vertices.where(kept), edges=graphs.edges.where(kept), people=graphs.people[kept]
            )
        self._people = graphs.people
        self.ids, self._options, self._first_vertex = graphs.ids, options, graphs.vertices.offsets
        self._first_edge = graphs.edges.offsets // 3
        cleaned = list(map(clean, graphs.labels))
        table = sorted({"", *cleaned})
        numbers = numbers_in(table, cleaned)
        edge_numbers = numbers * (not options.ignore_edge_labels)
        self._edges, found = _keyed(graphs.vertices, graphs.edges, numbers, edge_numbers, options.directed)
        self._supports = {
            edge_key(*(table[label] for label in labels if label >= 0)): support for *labels, support in found.tolist()
        }
        self._keys = list(self._supports)
        if options.catalog is not None:
            self._supports = {key: self._supports[key] for key in self.catalog_keys() if key in self._supports}

    def __len__(self) -> int:
        return len(self._first_edge) - 1

    def persons_by_records(self) -> dict[int, int]:
        return persons_by_records(self._people, len(self))

    def vocabulary(self) -> dict[str, int]:
        return self._supports

    def catalog_keys(self) -> list[str]:
        """Lines that start with `edge:` list the edge labels. With none, any line may also be an edge label."""
        lines = list(map(clean, self._options.catalog or ()))
        vertices = sorted({line for line in lines if not line.startswith(_EDGE_LABEL)})
        edges = {clean(line.removeprefix(_EDGE_LABEL)) for line in lines if line.startswith(_EDGE_LABEL)}
        edges = {""} if self._options.ignore_edge_labels else {"", *(edges or vertices)}
        if len(vertices) * (len(vertices) + 3) // (1 if self._options.directed else 2) * len(edges) > limits.MAX_KEYS:
            raise InputError("--catalog allows too many labelled edges; list the edge labels as edge:LABEL")
        pairs = product(vertices, repeat=2) if self._options.directed else combinations_with_replacement(vertices, 2)
        loops = (edge_key(vertex, edge) for vertex in vertices for edge in edges)
        return sorted([*loops, *(edge_key(source, edge, target) for source, target in pairs for edge in edges)])

    def space(self, keys: Sequence[str]) -> GraphSpace:
        return GraphSpace(keys, self._options.directed)

    def counter(self, space: Space) -> Counter:
        return knowing_persons(EmbeddingCounter(self.store(space.keys)), self._people)

    def mine(self, min_count: int, max_size: int | None, keep: Keep, limit: int, report: Report = silent) -> Frequent:
        rising = sorted((support, key) for key, support in self._supports.items() if support >= min_count)
        space = self.space([key for _, key in rising])  # trees that start from a rare edge have fewer embeddings
        goal = Goal(min_count, max_size or limits.MAX_RECORDS, ("all", "closed", "maximal").index(keep), limit)
        forms, counts, _ = miner.mine(self.store(space.keys), goal)
        return Frequent(space, forms, counts)

    def as_patterns(self, keys: Sequence[str]) -> Ragged:
        """Each graph's edges as rows (source, target, type). The type is negative if the key is not listed."""
        edges = self._edges.copy()
        edges[:, 2] = (2 * numbers_in(keys, self._keys))[edges[:, 2]]
        return Ragged(edges.ravel(), 3 * self._first_edge)

    def store(self, keys: Sequence[str]) -> Store:
        """The graphs with only these labelled edges."""
        types = self.space(keys).types
        arcs = arcs_of(self.as_patterns(keys).values.reshape(-1, 3), self._first_edge, self._first_vertex, types)
        return Store(
            types,
            arcs,
            self._first_vertex,
            vertices_by_label(arcs, types),
            int(np.diff(self._first_vertex).max()),
            Room(),
        )


@kernel
def _keyed(vertices: Ragged, edges: Ragged, numbers: Array, edge_numbers: Array, directed: bool) -> tuple[Array, Array]:
    """Each edge as source, target and key; and each key as its three labels (the last -1 in a loop) and support."""
    written = edges.values.reshape(-1, 3)
    keyed, keys, table = np.empty_like(written), np.empty(64, np.int64), {(0, 0): 0}
    table.clear()
    for graph in range(len(edges.offsets) - 1):
        labels = vertices.values[vertices.offsets[graph] :]
        for edge in range(edges.offsets[graph] // 3, edges.offsets[graph + 1] // 3):
            u, v, label = written[edge, 0], written[edge, 1], edge_numbers[written[edge, 2]]
            if not directed and numbers[labels[u]] > numbers[labels[v]]:
                u, v = v, u
            source, target = np.int64(numbers[labels[u]]), -1 if u == v else numbers[labels[v]]
            key = table.get((source << 32 | label, target), -1)
            if key < 0:
                key = table[source << 32 | label, target] = len(table)
                keys = with_room(keys, 5 * key + 5)
                for index, value in enumerate((source, np.int64(label), target, 0, -1)):
                    keys[5 * key + index] = value
            keys[5 * key + 3] += keys[5 * key + 4] != graph
            keys[5 * key + 4] = graph
            put(keyed, edge, u, v, key)
    return keyed, keys[: 5 * len(table)].reshape(-1, 5)[:, :4]
