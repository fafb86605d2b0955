"""A data set of graphs, and the way into each graph algorithm."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from comine import limits
from comine.base.labels import numbering, numbers_in
from comine.base.progress import Report, silent
from comine.base.ragged import Array, Ragged
from comine.base.text import clean
from comine.mining.graphs import miner
from comine.mining.graphs.catalog import allowed_keys
from comine.mining.graphs.classes import ALL, CLOSED, MAXIMAL, Goal
from comine.mining.graphs.counting import EmbeddingCounter
from comine.mining.graphs.keying import NO_TARGET, keyed
from comine.mining.graphs.space import GraphSpace, edge_key
from comine.mining.graphs.store import COLUMNS, TYPE, TYPES_A_KEY, Room, Store, arcs_of, vertices_by_label
from comine.mining.interfaces import Counter, Frequent, Space
from comine.mining.persons import knowing_persons, persons_by_records
from comine.mining.subsets import per_record_fields, taking_part
from comine.study.kinds import Kind
from comine.study.named import Shape
from comine.study.options import Keep, Options
from comine.study.schema import Schema

_KEEPS = {"all": ALL, "closed": CLOSED, "maximal": MAXIMAL}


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
    classes: Array | None = None  # for each record, a place in `class_names`
    class_names: Sequence[str] = ()

    @classmethod
    def empty(cls, columns: Sequence[str]) -> Self:
        return cls([], Ragged.from_lists([]), Ragged.from_lists([]), [])

    @classmethod
    def sample(cls) -> Self:
        triangle = [0, 1, 0, 1, 2, 0, 2, 0, 0]
        return cls(["a", "b", "c"], Ragged.from_lists([[0, 1, 2]]), Ragged.from_lists([triangle]), ["1"])

    @classmethod
    def as_patterns(cls, shapes: Sequence[Shape], options: Options) -> tuple[Space, Ragged]:
        numbers: dict[str, int] = numbering()
        vertices = [[numbers[label] for label in shape["vertices"]] for shape in shapes]
        edges = [[each for u, v, label in shape["edges"] for each in (u, v, numbers[label])] for shape in shapes]
        written = cls(list(numbers), Ragged.from_lists(vertices), Ragged.from_lists(edges), ids=())
        graphs = KeyedGraphs(written, options)
        space = graphs.space(sorted(graphs.vocabulary()))
        return space, space.canonical(graphs.as_patterns(space.keys))

    def __len__(self) -> int:
        return self.vertices.height

    def __repr__(self) -> str:
        return f"<Graphs: {len(self):,} records, {len(self.labels):,} labels>"

    @property
    def schema(self) -> Schema:
        return Schema("graphs", (), self.directed, self.people is not None, self.molecules, self.classes is not None)

    def where(self, wanted: Array) -> Self:
        vertices = self.vertices.where(wanted)
        return replace(self, vertices=vertices, edges=self.edges.where(wanted), **per_record_fields(self, wanted))

    def prepared(self, options: Options, others: bool = False) -> "KeyedGraphs":
        return KeyedGraphs(taking_part(self, options, others), options)


class KeyedGraphs:
    """Implements `mining.interfaces.Prepared`: graphs in which each edge is known by its key."""

    kind: ClassVar[Kind] = "graphs"
    columns: tuple[str, ...] = ()

    def __init__(self, graphs: Graphs, options: Options) -> None:
        self.ids = graphs.ids
        self._options = options
        self._people = graphs.people
        self._first_vertex = graphs.vertices.offsets
        self._first_edge = graphs.edges.offsets // COLUMNS

        self._edges, supports = _keyed_edges(graphs, options)
        self._keys = list(supports)
        if options.catalog is not None:
            supports = {key: supports[key] for key in self.catalog_keys() if key in supports}
        self._supports = supports

    def __len__(self) -> int:
        return len(self._first_edge) - 1

    def persons_by_records(self) -> dict[int, int]:
        return persons_by_records(self._people, len(self))

    def vocabulary(self) -> dict[str, int]:
        return self._supports

    def catalog_keys(self) -> list[str]:
        options = self._options
        return allowed_keys(options.catalog or (), options.directed, options.ignore_edge_labels)

    def space(self, keys: Sequence[str]) -> GraphSpace:
        return GraphSpace(keys, self._options.directed)

    def counter(self, space: Space) -> Counter:
        return knowing_persons(EmbeddingCounter(self.store(space.keys)), self._people)

    def mine(self, min_count: int, max_size: int | None, keep: Keep, limit: int, report: Report = silent) -> Frequent:
        rising = sorted((support, key) for key, support in self._supports.items() if support >= min_count)
        space = self.space([key for _, key in rising])  # trees that start from a rare edge have fewer embeddings
        goal = Goal(min_count, max_size or limits.MAX_RECORDS, _KEEPS[keep], limit)
        mined = miner.mine(self.store(space.keys), goal, report)
        return Frequent(space, mined.forms, mined.counts)

    def as_patterns(self, keys: Sequence[str]) -> Ragged:
        """Each graph's edges as rows (source, target, type). The type is negative if the key is not listed."""
        first_types = TYPES_A_KEY * numbers_in(keys, self._keys)
        edges = self._edges.copy()
        edges[:, TYPE] = first_types[edges[:, TYPE]]
        return Ragged(edges.ravel(), COLUMNS * self._first_edge)

    def store(self, keys: Sequence[str]) -> Store:
        """The graphs with only these labelled edges."""
        types = self.space(keys).types
        edges = self.as_patterns(keys).values.reshape(-1, COLUMNS)
        arcs = arcs_of(edges, self._first_edge, self._first_vertex, types)
        largest = int(np.diff(self._first_vertex).max(initial=0))
        return Store(types, arcs, self._first_vertex, vertices_by_label(arcs, types), largest, Room())


def _keyed_edges(graphs: Graphs, options: Options) -> tuple[Array, dict[str, int]]:
    """Each edge as source, target and the number of its key; and the keys in that order, with their supports."""
    cleaned = list(map(clean, graphs.labels))
    labels = sorted({"", *cleaned})
    vertex_numbers = numbers_in(labels, cleaned)
    edge_numbers = vertex_numbers
    if options.ignore_edge_labels:
        edge_numbers = np.full_like(vertex_numbers, labels.index(""))
    found = keyed(graphs.vertices, graphs.edges, vertex_numbers, edge_numbers, options.directed)

    supports = {}
    for source, edge, target, support in found.keys.tolist():
        numbers = (source, edge) if target == NO_TARGET else (source, edge, target)
        supports[edge_key(*(labels[number] for number in numbers))] = support
    return found.edges, supports
