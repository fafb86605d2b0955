"""Where a pattern occurs, and how it extends there. The miner and the counter are drivers over these kernels.

A record in which the embeddings are too many to list is crowded. It keeps a few of them, and whatever those do
not show is settled by a search. So memory is bounded, and no occurrence is ever missed.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import kernel, leaf, with_room
from comine.base.ragged import Array
from comine.mining.graphs.matching import find_embedding
from comine.mining.graphs.store import NEW, Store, with_edge


class Occurrences(NamedTuple):
    """Entry i is record graphs[i], with rows ends[i] to ends[i + 1]. A row has a vertex for each of the pattern's.

    Once the extensions in `asked` have been counted, bit i % 64 of `shows` is clear for a row that lacks the ith.
    """

    graphs: Array
    crowded: Array
    ends: Array
    rows: Array
    asked: Array
    shows: Array


@kernel
def _unasked(graphs: Array, crowded: Array, ends: Array, rows: Array) -> Occurrences:
    return Occurrences(graphs, crowded, ends, rows, np.empty((0, 3), np.int32), np.empty(0, np.int64))


@kernel
def of_label(store: Store, label: int) -> Occurrences:
    """The occurrences of a single vertex."""
    vertices = store.labelled.values[store.labelled.offsets[label] : store.labelled.offsets[label + 1]]
    graphs, ends = np.empty(len(vertices), np.int32), np.zeros(len(vertices) + 1, np.int64)
    rows, count, graph = np.empty((len(vertices), 1), np.uint16), 0, -1
    for row, vertex in enumerate(vertices):
        if vertex >= store.first_vertex[graph + 1]:
            graph, beyond = graph + 1, len(store.first_vertex) - 1
            while vertex >= store.first_vertex[graph + 1]:
                middle = (graph + 1 + beyond) >> 1
                graph, beyond = (middle, beyond) if vertex >= store.first_vertex[middle] else (graph, middle)
            graphs[count] = graph
            count += 1
        rows[row, 0], ends[count] = vertex - store.first_vertex[graph], row + 1
    return _unasked(graphs[:count], np.zeros(count, np.bool_), ends[: count + 1], rows)


@kernel
def grow(store: Store, pattern: Array, parent: Occurrences, extension: Array) -> Occurrences:
    """The occurrences of `pattern` with one more edge."""
    entries, width = len(parent.graphs), parent.rows.shape[1] + (extension[1] == NEW)
    graphs, crowded, ends = np.empty(entries, np.int32), np.empty(entries, np.bool_), np.zeros(entries + 1, np.int64)
    rows, row_ends = _promising_rows(parent, extension)
    values, count, entry = np.empty((2 * len(rows) + store.room.sample) * width, np.uint16), 0, 0
    while entry < entries:
        child = Occurrences(
            graphs, crowded, ends, values[: len(values) // width * width].reshape(-1, width), *parent[4:]
        )
        entry, count, full = _extend_entries(store, parent, extension, rows, row_ends, child, entry, count)
        if full:
            values = with_room(values, len(values) + 1)
        elif entry < entries:
            for column, vertex in enumerate(find_embedding(store, parent.graphs[entry], with_edge(pattern, extension))):
                child.rows[ends[count], column], ends[count + 1] = vertex, ends[count] + 1
            entry, count = entry + 1, count + (ends[count + 1] > ends[count])
    return _unasked(
        graphs[:count], crowded[:count], ends[: count + 1], values[: ends[count] * width].reshape(-1, width)
    )


@kernel
def _promising_rows(found: Occurrences, extension: Array) -> tuple[Array, Array]:
    """The rows that are not known to lack an extension, and where each entry's end."""
    rows, ends, bit = np.empty(len(found.rows) + 1, np.uint32), np.zeros_like(found.ends), 0
    for index in range(len(found.asked)):
        asked = found.asked[index]
        if asked[0] == extension[0] and asked[1] == extension[1] and asked[2] == extension[2]:
            bit = 1 << index % 64
    count, shows = np.uint64(0), found.shows
    for entry in range(len(found.graphs)):
        for row in range(np.uint64(found.ends[entry]), np.uint64(found.ends[entry + 1])):
            rows[count] = row
            count += np.uint64(bit == 0 or shows[row] & bit != 0)
        ends[entry + 1] = count
    return rows[:count], ends


@leaf
def _extend_entries(
    store: Store,
    parent: Occurrences,
    extension: Array,
    rows: Array,
    row_ends: Array,
    child: Occurrences,
    first: int,
    count: int,
) -> tuple[int, int, bool]:
    """Go on from entry `first`, with `count` entries made. Returns the same two, and whether the rows ran out.

    Also stops at a crowded record whose few embeddings all fail to extend, which needs a search.
    """
    starts, targets, types = store.arcs
    u, v, kind, old, new = np.uint32(extension[0]), extension[1], extension[2], parent.rows, child.rows
    order = np.uint32(old.shape[1])
    for entry in range(first, len(parent.graphs)):
        if row_ends[entry] == row_ends[entry + 1] and not parent.crowded[entry]:
            continue
        graph, start = parent.graphs[entry], child.ends[count]
        base, most = np.uint32(store.first_vertex[graph]), store.room.sample
        if not parent.crowded[entry] and start * order < store.room.short_list:
            most *= 2 * (store.first_vertex[graph + 1] - base + 64)
        end = np.uint64(start)
        for index in range(np.uint64(row_ends[entry]), np.uint64(row_ends[entry + 1])):
            row = rows[index]
            vertex = np.uint32(base + old[row, u])
            if end + starts[np.uint32(vertex + 1)] - starts[vertex] >= len(new) - 1:
                return entry, count, True
            for arc in range(starts[vertex], starts[np.uint32(vertex + 1)]):
                if types[arc] == kind:
                    taken = False
                    for column in range(order):
                        new[end, column] = old[row, column]
                        taken |= old[row, column] == targets[arc]
                    if v == NEW:
                        new[end, order] = targets[arc]
                    end += np.uint64(not taken if v == NEW else targets[arc] == old[row, v])
            if np.int64(end) - start > most:
                break
        made = np.int64(end) - start
        child.graphs[count], child.crowded[count] = graph, parent.crowded[entry] or made > most
        child.ends[count + 1] = start + (store.room.sample if made > most else made)
        if parent.crowded[entry] and not made:
            return entry, count, start == len(new)
        count += made > 0
    return len(parent.graphs), count, False


class _Tally(NamedTuple):
    """Takes an arc of an embedding to the extension that it shows, without a branch. Extension i is slot i + 1."""

    vertices: Array  # those of the pattern at which some extension starts
    blocks: Array  # by pattern vertex and type: where its slots begin
    slots: Array  # in a block: for a target outside the embedding, then for each pattern vertex
    places: Array  # by the record's vertex: its place in the latest embedding, on top of a rising stamp
    hits: Array


@kernel
def _tally_for(store: Store, order: int, extensions: Array) -> _Tally:
    blocks = np.zeros((order, len(store.types.source)), np.uint32)
    slots, vertices = np.zeros((len(extensions) + 1) * (order + 1), np.uint32), np.empty(order, np.uint32)
    active, used, count = np.zeros(order, np.bool_), 0, 0
    for index in range(len(extensions)):
        u, v, kind = extensions[index, 0], extensions[index, 1], extensions[index, 2]
        if not blocks[u, kind]:
            used += order + 1
            blocks[u, kind] = used
        slots[blocks[u, kind] + v + 1] = index + 1
        if not active[u]:
            active[u], vertices[count] = True, u
            count += 1
    return _Tally(
        vertices[:count], blocks, slots, np.zeros(store.largest, np.int64), np.zeros(len(extensions) + 1, np.uint8)
    )


@leaf
def _scan(store: Store, found: Occurrences, entry: int, tally: _Tally) -> None:
    """Mark the extensions that one record's listed embeddings show."""
    starts, targets, types = store.arcs
    vertices, blocks, slots, places, hits = tally
    rows, base = found.rows, np.uint32(store.first_vertex[found.graphs[entry]])
    order = np.uint32(rows.shape[1])
    for row in range(np.uint64(found.ends[entry]), np.uint64(found.ends[entry + 1])):
        stamp = np.int64(row) * order
        for column in range(order):
            places[rows[row, column]] = stamp + np.int64(column) + 1
        shown = 0
        for u in vertices:
            vertex = np.uint32(base + rows[row, u])
            for arc in range(starts[vertex], starts[np.uint32(vertex + 1)]):
                slot = slots[np.uint64(blocks[u, types[arc]] + max(places[targets[arc]] - stamp, 0))]
                hits[slot] = 1
                shown |= (slot > 0) << ((slot - 1) & 63)
        found.shows[row] = shown


@kernel
def ask(
    store: Store, pattern: Array, found: Occurrences, extensions: Array, min_count: int
) -> tuple[Array, Occurrences]:
    """The support of the pattern with each of some distinct extensions. One below `min_count` may be too low."""
    supports = np.zeros(len(extensions), np.int64)
    if not len(extensions):
        return supports, found
    found = Occurrences(*found[:4], extensions, np.empty(len(found.rows), np.int64))
    tally, entries = _tally_for(store, found.rows.shape[1], extensions), len(found.graphs)
    crowded = _add_listed(store, found, tally, supports)
    for entry in range(entries if crowded else 0):
        if found.crowded[entry]:
            tally.places[:] = 0
            _scan(store, found, entry, tally)
            for index in range(len(extensions)):
                if tally.hits[index + 1]:
                    supports[index] += 1
                elif supports[index] + crowded >= min_count:
                    larger = with_edge(pattern, extensions[index])
                    supports[index] += len(find_embedding(store, found.graphs[entry], larger)) > 0
            tally.hits[:] = 0
            crowded -= 1
    return supports, found


@leaf
def _add_listed(store: Store, found: Occurrences, tally: _Tally, supports: Array) -> int:
    """Count the records that are not crowded. Returns how many are."""
    crowded, hits = 0, tally.hits[1:]
    for entry in range(len(found.graphs)):
        if found.crowded[entry]:
            crowded += 1
            continue
        _scan(store, found, entry, tally)
        for index in range(len(supports)):
            supports[index] += hits[index]
            hits[index] = 0
    return crowded


@leaf
def always_extends(store: Store, found: Occurrences, extension: Array) -> bool:
    """Whether every embedding is known to have an extension."""
    starts, targets, types = store.arcs
    u, v, kind = extension[0], extension[1], extension[2]
    for entry in range(len(found.graphs)):
        if found.crowded[entry]:
            return False
        for row in range(found.ends[entry], found.ends[entry + 1]):
            vertex, extends = store.first_vertex[found.graphs[entry]] + found.rows[row, u], False
            for arc in range(starts[vertex], starts[vertex + 1]):
                place = NEW
                for column in range(found.rows.shape[1] * (types[arc] == kind)):
                    place = column if found.rows[row, column] == targets[arc] else place
                extends |= types[arc] == kind and place == v
            if not extends:
                return False
    return True
