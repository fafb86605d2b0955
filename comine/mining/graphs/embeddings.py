"""Where a pattern occurs, found from where it occurred with an edge less. The miner and the counter both use this.

A record in which the embeddings are too many to list is crowded. It keeps a few of them, and whatever those do
not show is settled by a search. So memory is bounded, and no occurrence is ever missed.

The inner loops index with unsigned integers, which spares numba its test for a negative index.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import inner, inner_leaf, kernel, with_room
from comine.base.ragged import Array
from comine.mining.graphs.matching import find_embedding
from comine.mining.graphs.patterns import NEW, Edge, edge_at, with_edge
from comine.mining.graphs.store import COLUMNS, Store, roomy_allowance

SHOWS_BITS = 64

_EXPECTED_GROWTH = 2  # of the number of rows, from a parent to its child
_OUT_OF_ROOM = -1

# Why `_extend_entries` stopped
_DONE, _NEEDS_ROOM, _NEEDS_SEARCH = range(3)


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


class _Entries(NamedTuple):
    """The first three fields of `Occurrences`, with room to spare, while they are being made."""

    graphs: Array
    crowded: Array
    ends: Array


class _Promising(NamedTuple):
    """The numbers of the rows that are not known to lack an extension. Entry i has rows[ends[i] : ends[i + 1]]."""

    rows: Array
    ends: Array


@inner
def _room_for(entries: int) -> _Entries:
    return _Entries(np.empty(entries, np.int32), np.zeros(entries, np.bool_), np.zeros(entries + 1, np.int64))


@inner
def _finished(entries: _Entries, count: int, rows: Array) -> Occurrences:
    """The first `count` entries, about which nothing has been asked."""
    return Occurrences(
        entries.graphs[:count],
        entries.crowded[:count],
        entries.ends[: count + 1],
        rows[: entries.ends[count]],
        np.empty((0, COLUMNS), np.int32),
        np.empty(0, np.int64),
    )


@kernel
def of_label(store: Store, label: int) -> Occurrences:
    """The occurrences of a single vertex."""
    vertices = store.labelled.values[store.labelled.offsets[label] : store.labelled.offsets[label + 1]]
    entries = _room_for(len(vertices))
    rows = np.empty((len(vertices), 1), np.uint16)
    count = 0
    graph = -1
    for row, vertex in enumerate(vertices):
        if vertex >= store.first_vertex[graph + 1]:
            graph = _graph_of(store.first_vertex, vertex, graph + 1)
            entries.graphs[count] = graph
            count += 1
        rows[row, 0] = vertex - store.first_vertex[graph]
        entries.ends[count] = row + 1
    return _finished(entries, count, rows)


@inner_leaf
def _graph_of(first_vertex: Array, vertex: int, low: int) -> int:
    """By bisection: the graph is `low` or later, and before `high`. It is most often `low` itself."""
    high = len(first_vertex) - 1
    while vertex >= first_vertex[low + 1]:
        middle = (low + 1 + high) // 2
        if vertex >= first_vertex[middle]:
            low = middle
        else:
            high = middle
    return low


@kernel
def grow(store: Store, pattern: Array, parent: Occurrences, extension: Edge) -> Occurrences:
    """The occurrences of `pattern` with one more edge. `count` entries are made from the parent's before `entry`."""
    width = parent.rows.shape[1]
    if extension.v == NEW:
        width += 1
    promising = _promising_rows(parent, extension)
    made = _room_for(len(parent.graphs))
    values = np.empty((_EXPECTED_GROWTH * len(promising.rows) + store.room.sample) * width, np.uint16)
    entry = count = 0
    while True:
        whole_rows = len(values) // width
        rows = values[: whole_rows * width].reshape(-1, width)
        entry, count, reason = _extend_entries(store, parent, promising, extension, made, rows, entry, count)
        if reason == _DONE:
            return _finished(made, count, rows)
        if reason == _NEEDS_ROOM:
            values = with_room(values, len(values) + 1)
            continue
        embedding = find_embedding(store, parent.graphs[entry], with_edge(pattern, extension))
        if len(embedding):
            for column in range(width):
                rows[made.ends[count], column] = embedding[column]
            made.ends[count + 1] = made.ends[count] + 1
            count += 1
        entry += 1


@inner
def _promising_rows(found: Occurrences, extension: Edge) -> _Promising:
    bit = 0  # of `shows`, if the extension was asked about
    for index in range(len(found.asked)):
        u, v, kind = edge_at(found.asked, index)
        if u == extension.u and v == extension.v and kind == extension.kind:
            bit = 1 << (index % SHOWS_BITS)
    rows = np.empty(len(found.rows) + 1, np.uint32)
    ends = np.zeros(len(found.ends), np.int64)
    shows = found.shows
    count = np.uint64(0)
    for entry in range(len(found.graphs)):
        for row in range(np.uint64(found.ends[entry]), np.uint64(found.ends[entry + 1])):
            may_extend = bit == 0 or (shows[row] & bit) != 0
            rows[count] = row
            count += np.uint64(may_extend)  # measured: a branch here is slower
        ends[entry + 1] = count
    return _Promising(rows[:count], ends)


@inner_leaf
def _extend_entries(
    store: Store,
    parent: Occurrences,
    promising: _Promising,
    extension: Edge,
    made: _Entries,
    rows: Array,
    first: int,
    count: int,
) -> tuple[int, int, int]:
    """Go on from the parent's entry `first`, with `count` entries made. Returns the same two, and why it stopped.

    A crowded record whose few embeddings all fail to extend needs a search. Its entry is then ready but for its rows,
    and there is room for one.
    """
    for entry in range(first, len(parent.graphs)):
        was_crowded = parent.crowded[entry]
        if promising.ends[entry] == promising.ends[entry + 1] and not was_crowded:
            continue
        graph = parent.graphs[entry]
        start = made.ends[count]
        most = store.room.sample
        if not was_crowded and start * parent.rows.shape[1] < store.room.short_list:
            most = roomy_allowance(store, graph)
        added = _extend_rows(store, parent, promising, entry, extension, rows, start, most)
        if added == _OUT_OF_ROOM or start == len(rows):
            return entry, count, _NEEDS_ROOM

        too_many = added > most
        made.graphs[count] = graph
        made.crowded[count] = was_crowded or too_many
        made.ends[count + 1] = start + (store.room.sample if too_many else added)
        if was_crowded and not added:
            return entry, count, _NEEDS_SEARCH
        if added:
            count += 1
    return len(parent.graphs), count, _DONE


@inner_leaf
def _extend_rows(
    store: Store,
    parent: Occurrences,
    promising: _Promising,
    entry: int,
    extension: Edge,
    new: Array,
    start: int,
    most: int,
) -> int:
    """Write one record's larger embeddings into `new`, from row `start` on. Returns how many, or _OUT_OF_ROOM.

    Stops soon after `most`. For each arc of the right type a row is written, and it is kept only if the arc fits.
    """
    starts, targets, types = store.arcs
    old = parent.rows
    order = np.uint32(old.shape[1])
    u = np.uint32(extension.u)
    base = np.uint32(store.first_vertex[parent.graphs[entry]])
    end = np.uint64(start)
    for index in range(np.uint64(promising.ends[entry]), np.uint64(promising.ends[entry + 1])):
        row = promising.rows[index]
        vertex = np.uint32(base + old[row, u])
        first_arc = starts[vertex]
        stop_arc = starts[np.uint32(vertex + 1)]
        if end + stop_arc - first_arc >= len(new) - 1:
            return _OUT_OF_ROOM
        for arc in range(first_arc, stop_arc):
            if types[arc] != extension.kind:
                continue
            target = targets[arc]
            taken = False
            for column in range(order):
                new[end, column] = old[row, column]
                taken |= old[row, column] == target
            if extension.v == NEW:
                new[end, order] = target
                fits = not taken
            else:
                fits = target == old[row, extension.v]
            end += np.uint64(fits)  # measured: a branch here is slower
        if np.int64(end) - start > most:
            break
    return int(np.int64(end) - start)
