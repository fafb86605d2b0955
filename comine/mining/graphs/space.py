"""The public lattice of connected graphs over some labelled edges. A row is a canonical form, flattened."""

import json
from collections.abc import Iterator, Sequence

import numpy as np

from comine.base.kernel import kernel, leaf
from comine.base.labels import numbers_in
from comine.base.ragged import Array, Ragged
from comine.errors import ProtocolError
from comine.mining.graphs.canonical import canonical, growing_path, key_for, same_rows
from comine.mining.graphs.store import NEW, Types, has_edge, order_of, packed, pattern_at, put, with_edge

_BATCH = 2**17


def edge_key(*labels: str) -> str:
    """Of source, edge and target, or of vertex and loop. An undirected edge starts at its lesser label."""
    return json.dumps(labels, ensure_ascii=False, separators=(",", ":"))


def _parse(key: str) -> list[str]:
    try:
        labels = json.loads(key)
        if len(labels) in (2, 3) and edge_key(*map(str, labels)) == key:
            return list(labels)
    except (ValueError, TypeError, RecursionError):
        pass
    raise ProtocolError("a name that is not a labelled edge")


class GraphSpace:
    """Canonical forms depend on the order of the keys, and not on which other keys there are."""

    def __init__(self, keys: Sequence[str], directed: bool) -> None:
        self.keys, self._directed = keys, directed
        parsed = list(map(_parse, keys))
        self.labels = sorted({label for labels in parsed for label in labels})
        numbers = {label: number for number, label in enumerate(self.labels)}
        triples = [[numbers[(*labels, labels[0])[index]] for index in range(3)] for labels in parsed]
        sources, self._edge_labels, targets = np.array(triples, np.int32).reshape(-1, 3).T.copy()
        loops = np.array([len(labels) == 2 for labels in parsed], bool)
        one_ended = loops | ((sources == targets) & (not directed))
        source = np.stack([sources, np.where(one_ended, -1, targets)], axis=1).ravel()
        kinds = np.arange(len(source), dtype=np.int32)
        leaving = Ragged.grouped(source[source >= 0], kinds[source >= 0], len(self.labels))
        self.types = Types(source, kinds ^ ~one_ended.repeat(2), loops.repeat(2), leaving)

    def labels_of(self, key: str) -> set[str]:
        return set(_parse(key)) - {""}

    def names(self, patterns: Ragged) -> list[bytes]:
        """The canonical form under sorted keys, with each type spelled as its key and its end."""
        ordered = GraphSpace(sorted(self.keys), self._directed)
        forms = _retyped(patterns, numbers_in(ordered.keys, self.keys), ordered.types)
        edges = [f"{u} {v} {kind & 1}{ordered.keys[kind >> 1]}" for u, v, kind in forms.values.reshape(-1, 3).tolist()]
        return ["\n".join(row).encode() for row in Ragged(forms.values, forms.offsets // 3).split(edges)]

    def seeds(self) -> Ragged:
        kinds = np.arange(0, 2 * len(self.keys), 2)
        return Ragged.from_matrix(np.stack([np.zeros_like(kinds), ~self.types.loop[kinds], kinds], axis=1))

    def extend(self, level: Ragged) -> Iterator[Ragged]:
        start = 0
        while start < level.height:
            candidates, start = _candidates(level, start, self.types)
            if candidates.height:
                yield candidates

    def parents(self, patterns: Ragged) -> Ragged:
        return Ragged.from_lengths(*_parents(patterns, self.types))

    def diamonds(self, parents: Ragged) -> Array:
        """None: a record can hold two parents without holding their child."""
        return np.empty((0, 4), np.int64)

    def witnesses(self, level: Ragged, max_size: int | None, limit: int) -> Ragged:
        return Ragged.from_lists([])

    def spelled(self, patterns: Ragged) -> Ragged:
        return _spelled(patterns, self.types, self._edge_labels)


@kernel
def _indexed(patterns: Ragged) -> tuple[dict[int, int], list[Array]]:
    forms, table = [pattern_at(patterns, row) for row in range(len(patterns.offsets) - 1)], {0: 0}
    table.clear()
    for row, form in enumerate(forms):
        table[key_for(table, forms, form)] = row
    return table, forms


@leaf
def _vertex_labels(form: Array, types: Types, labels: Array) -> None:
    for edge in range(len(form)):
        labels[form[edge, 0]], labels[form[edge, 1]] = (
            types.source[form[edge, 2]],
            types.source[types.reverse[form[edge, 2]]],
        )


@kernel
def _candidates(level: Ragged, row: int, types: Types) -> tuple[Ragged, int]:
    """Extend the rows from `row` on until a batch is full. Each candidate comes from its own prefix only."""
    table, forms = _indexed(level)
    found, extension = forms[:0], np.empty((1, 3), np.int32)
    while row < len(forms) and len(found) < _BATCH:
        form, order = forms[row], order_of(forms[row])
        labels, path = np.empty(order, np.int32), growing_path(form[: order - 1])
        _vertex_labels(form, types, labels)
        for u in range(order):
            for kind in types.leaving.values[types.leaving.offsets[labels[u]] : types.leaving.offsets[labels[u] + 1]]:
                ancestor = u
                for _ in range(1 if types.loop[kind] else u + 1):
                    v = u if types.loop[kind] else NEW if ancestor == 0 else form[ancestor - 1, 0]
                    put(extension, 0, u, v, kind)
                    if _may_follow(form, extension[0], labels, path, types):
                        larger = with_edge(form, extension[0])
                        if same_rows(canonical(larger, types, True), larger) and _has_parents(
                            larger, types, table, forms
                        ):
                            found.append(larger)
                    if v == NEW:
                        break
                    ancestor = v
        row += 1
    return packed(found), row


@leaf
def _may_follow(form: Array, extension: Array, labels: Array, path: Array, types: Types) -> bool:
    """The quick conditions for a canonical form to go on with an edge."""
    u, v, kind = extension[0], extension[1], extension[2]
    is_tree = len(form) < len(labels)
    if not types.loop[kind] and min(kind, types.reverse[kind]) < form[0, 2]:
        return False
    if v == NEW:
        return bool(is_tree and path[u])
    in_order = is_tree or (u, v) >= (form[-1, 0], form[-1, 1])
    return bool(in_order and labels[v] == types.source[types.reverse[kind]] and not has_edge(form, extension, types))


@kernel
def _has_parents(form: Array, types: Types, table: dict[int, int], forms: list[Array]) -> bool:
    for edge in range(len(form) - 2, -1, -1):
        parent = _without(form, edge, types)
        if len(parent) and key_for(table, forms, parent) not in table:
            return False
    return True


@kernel
def _without(form: Array, dropped: int, types: Types) -> Array:
    """The canonical form of a pattern without one edge and any vertex left bare; no rows if it falls apart."""
    rest, numbers = np.empty((len(form) - 1, 3), np.int32), np.full(order_of(form), -1, np.int32)
    placed, count, order, moved = np.zeros(len(form), np.bool_), 0, 0, True
    placed[dropped] = True
    while moved:
        moved = False
        for edge in range(len(form)):
            u, v = form[edge, 0], form[edge, 1]
            if not placed[edge] and (not order or numbers[u] >= 0 or numbers[v] >= 0):
                for vertex in (u, v):
                    if numbers[vertex] < 0:
                        numbers[vertex], order = order, order + 1
                count = put(rest, count, numbers[u], numbers[v], form[edge, 2])
                placed[edge] = moved = True
    return canonical(rest, types, False) if count and count == len(rest) else rest[:0]


@kernel
def _parents(patterns: Ragged, types: Types) -> tuple[Array, Array]:
    table, forms = _indexed(patterns)
    rows, lengths, end = np.empty(len(patterns.values) // 3, np.int32), np.zeros(len(forms), np.int64), 0
    for row, form in enumerate(forms):
        for edge in range(len(form)):
            parent = _without(form, edge, types)
            if len(parent):
                rows[end], repeated = table[key_for(table, forms, parent)], False
                for earlier in range(end - lengths[row], end):
                    repeated |= rows[earlier] == rows[end]
                end, lengths[row] = end + (not repeated), lengths[row] + (not repeated)
    return rows[:end], lengths


@kernel
def _retyped(patterns: Ragged, keys: Array, types: Types) -> Ragged:
    forms = [pattern_at(patterns, row).copy() for row in range(len(patterns.offsets) - 1)]
    for form in forms:
        for edge in range(len(form)):
            form[edge, 2] = 2 * keys[form[edge, 2] >> 1] + (form[edge, 2] & 1)
    return packed([canonical(form, types, False) for form in forms])


@kernel
def _spelled(patterns: Ragged, types: Types, edge_labels: Array) -> Ragged:
    offsets = np.zeros_like(patterns.offsets)
    values = np.empty(len(patterns.values) * 4 // 3 + 2 * len(offsets), np.int32)
    for row in range(len(offsets) - 1):
        form, start = pattern_at(patterns, row), offsets[row]
        order = values[start] = order_of(form)
        offsets[row + 1] = start + 1 + order + form.size
        _vertex_labels(form, types, values[start + 1 :])
        edges = values[start + 1 + order : offsets[row + 1]].reshape(-1, 3)
        for edge in range(len(form)):
            backward = form[edge, 2] & 1
            put(edges, edge, form[edge, backward], form[edge, 1 - backward], edge_labels[form[edge, 2] >> 1])
    return Ragged(values[: offsets[-1]], offsets)
