"""The public lattice of connected graphs over some labelled edges. A row is a canonical form, flattened."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from comine.base.labels import numbers_in
from comine.base.ragged import Array, Ragged
from comine.errors import ProtocolError
from comine.mining.graphs.lattice import candidates_from, parent_rows
from comine.mining.graphs.spelling import in_labels, retyped
from comine.mining.graphs.store import COLUMNS, FAR, TYPE, TYPES_A_KEY, UNUSED, Types
from comine.mining.witnesses import Witness

EDGE_MARK = "edge:"  # starts a line of a catalog that has an edge label

_LOOP_LABELS = 2
_EDGE_LABELS = 3
_DIAMOND_CORNERS = 4


def edge_key(*labels: str) -> str:
    """Of source, edge and target, or of vertex and loop. An undirected edge starts at its lesser label."""
    return json.dumps(labels, ensure_ascii=False, separators=(",", ":"))


def _parse(key: str) -> list[str]:
    """A key may come from the peer, so only the one spelling that `edge_key` gives is accepted."""
    try:
        labels = json.loads(key)
        if len(labels) in (_LOOP_LABELS, _EDGE_LABELS) and edge_key(*map(str, labels)) == key:
            return list(labels)
    except (ValueError, TypeError, RecursionError):
        pass
    raise ProtocolError("a name that is not a labelled edge")


class _LabelledEdges(NamedTuple):
    """By key: the numbers of its labels, and whether it is a loop."""

    sources: Array
    edge_labels: Array
    targets: Array
    loops: Array


def _numbered(keys: list[list[str]], labels: list[str]) -> _LabelledEdges:
    numbers = {label: number for number, label in enumerate(labels)}
    rows = []
    for source, edge, *rest in keys:
        target = rest[0] if rest else source
        rows.append((numbers[source], numbers[edge], numbers[target]))
    sources, edge_labels, targets = np.array(rows, np.int32).reshape(-1, _EDGE_LABELS).T.copy()
    loops = np.array([len(key) == _LOOP_LABELS for key in keys], bool)
    return _LabelledEdges(sources, edge_labels, targets, loops)


def _types_of(edges: _LabelledEdges, labels: int, directed: bool) -> Types:
    """A key's first type is seen from its source. It has a second, from its target, only if that looks different."""
    has_two_types = ~edges.loops
    if not directed:
        has_two_types &= edges.sources != edges.targets
    second_sources = np.where(has_two_types, edges.targets, UNUSED)
    source = np.stack([edges.sources, second_sources], axis=1).ravel()
    kinds = np.arange(len(source), dtype=np.int32)
    reverse = np.where(has_two_types.repeat(TYPES_A_KEY), kinds ^ 1, kinds)
    used = source != UNUSED
    leaving = Ragged.grouped(source[used], kinds[used], labels)
    return Types(source, reverse, edges.loops.repeat(TYPES_A_KEY), leaving)


class GraphSpace:
    """Implements `mining.interfaces.Space`.

    Canonical forms depend on the order of the keys, and not on which other keys there are.
    """

    def __init__(self, keys: Sequence[str], directed: bool) -> None:
        self.keys = keys
        self._directed = directed
        parsed = list(map(_parse, keys))
        self.labels = sorted({label for labels in parsed for label in labels})
        self._edges = _numbered(parsed, self.labels)
        self.types = _types_of(self._edges, len(self.labels), directed)

    def labels_of(self, key: str) -> set[str]:
        return set(_parse(key)) - {""}

    def catalog_lines(self) -> set[str]:
        lines = set()
        for source, edge, *target in map(_parse, self.keys):
            lines.update([source, EDGE_MARK + edge, *target])
        return lines

    def names(self, patterns: Ragged) -> list[bytes]:
        """The canonical form under sorted keys, a line for each edge, with its type spelled as its end and its key."""
        ordered = GraphSpace(sorted(self.keys), self._directed)
        forms = retyped(patterns, numbers_in(ordered.keys, self.keys), ordered.types)
        type_names = [f"{end}{key}" for key in ordered.keys for end in range(TYPES_A_KEY)]
        lines = [f"{u} {v} {type_names[kind]}" for u, v, kind in forms.values.reshape(-1, COLUMNS).tolist()]
        lines_by_form = Ragged(forms.values, forms.offsets // COLUMNS).split(lines)
        return ["\n".join(own_lines).encode() for own_lines in lines_by_form]

    def canonical(self, graphs: Ragged) -> Ragged:
        """Connected graphs, whose edges have their keys' first types and may repeat, as patterns."""
        distinct = []
        for values in graphs.split(graphs.values):
            edges = values.reshape(-1, COLUMNS).copy()
            symmetric = self.types.reverse[edges[:, TYPE]] == edges[:, TYPE]
            edges[symmetric, :TYPE] = np.sort(edges[symmetric, :TYPE], axis=1)
            distinct.append(np.unique(edges, axis=0).ravel().tolist())
        return retyped(Ragged.from_lists(distinct), numbers_in(self.keys, self.keys), self.types)

    def seeds(self) -> Ragged:
        """Each key's first type, from vertex 0: to itself if it is a loop, or else to vertex 1."""
        edges = np.zeros((len(self.keys), COLUMNS), np.int32)
        edges[:, FAR] = np.where(self._edges.loops, 0, 1)
        edges[:, TYPE] = TYPES_A_KEY * np.arange(len(self.keys))
        return Ragged.from_matrix(edges)

    def extend(self, level: Ragged) -> Iterator[Ragged]:
        start = 0
        while start < level.height:
            candidates, start = candidates_from(level, start, self.types)
            if candidates.height:
                yield candidates

    def parents(self, patterns: Ragged) -> Ragged:
        rows, lengths = parent_rows(patterns, self.types)
        return Ragged.from_lengths(rows, lengths)

    def diamonds(self, parents: Ragged) -> Array:
        """None: a record can hold two parents without holding their child."""
        return np.empty((0, _DIAMOND_CORNERS), np.int64)

    def witnesses(self, level: Ragged, max_size: int | None, limit: int) -> list[Witness]:
        return []

    def spelled(self, patterns: Ragged) -> Ragged:
        return in_labels(patterns, self.types, self._edges.edge_labels)
