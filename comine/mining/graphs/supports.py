"""The supports of many extensions of a pattern, from one pass over its embeddings.

The inner loops index with unsigned integers, which spares numba its test for a negative index.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import inner, inner_leaf, kernel
from comine.base.ragged import Array
from comine.mining.graphs.embeddings import SHOWS_BITS, Occurrences
from comine.mining.graphs.matching import find_embedding
from comine.mining.graphs.patterns import NEW, Edge, edge_at, with_edge
from comine.mining.graphs.store import Store


class _Tally(NamedTuple):
    """Takes an arc of an embedding to the extension that it shows, without a branch.

    Extension i has slot i + 1. Slot 0 takes the arcs that show none, and the first block of `slots` is all 0.
    """

    vertices: Array  # those of the pattern at which some extension starts
    blocks: Array  # by pattern vertex and type: where its block of `slots` begins
    slots: Array  # in a block: for a target outside the embedding, then for each pattern vertex
    places: Array  # by the record's vertex: 1 + its place in the latest embedding, on top of a rising stamp
    hits: Array  # by slot: whether the record has shown it


@kernel
def ask(
    store: Store, pattern: Array, found: Occurrences, extensions: Array, min_count: int
) -> tuple[Array, Occurrences]:
    """The support of the pattern with each of some distinct extensions. One below `min_count` may be too low.

    Also returns the occurrences, with a note of the rows that show each extension.
    """
    supports = np.zeros(len(extensions), np.int64)
    if not len(extensions):
        return supports, found
    shows = np.empty(len(found.rows), np.int64)
    found = Occurrences(found.graphs, found.crowded, found.ends, found.rows, extensions, shows)
    tally = _tally_for(store, found.rows.shape[1], extensions)
    crowded = _add_listed(store, found, tally, supports)
    if crowded:
        _add_crowded(store, pattern, found, tally, supports, crowded, min_count)
    return supports, found


@inner
def _tally_for(store: Store, order: int, extensions: Array) -> _Tally:
    block_size = 1 + order
    blocks = np.zeros((order, len(store.types.source)), np.uint32)
    slots = np.zeros((1 + len(extensions)) * block_size, np.uint32)
    vertices = np.empty(order, np.uint32)
    listed = np.zeros(order, np.bool_)
    last_block = count = 0
    for index in range(len(extensions)):
        u, v, kind = edge_at(extensions, index)
        if not blocks[u, kind]:
            last_block += block_size
            blocks[u, kind] = last_block
        place = 0 if v == NEW else 1 + v
        slots[blocks[u, kind] + place] = 1 + index
        if not listed[u]:
            listed[u] = True
            vertices[count] = u
            count += 1
    places = np.zeros(store.largest, np.int64)
    hits = np.zeros(1 + len(extensions), np.uint8)
    return _Tally(vertices[:count], blocks, slots, places, hits)


@inner_leaf
def _add_listed(store: Store, found: Occurrences, tally: _Tally, supports: Array) -> int:
    """Count the records that are not crowded. Returns how many are."""
    crowded = 0
    hits = tally.hits[1:]
    for entry in range(len(found.graphs)):
        if found.crowded[entry]:
            crowded += 1
            continue
        _scan(store, found, entry, tally)
        for index in range(len(supports)):
            supports[index] += hits[index]
            hits[index] = 0
    return crowded


@inner
def _add_crowded(
    store: Store, pattern: Array, found: Occurrences, tally: _Tally, supports: Array, left: int, min_count: int
) -> None:
    """Count the `left` crowded records. What their few rows do not show takes a search, while it may be frequent."""
    for entry in range(len(found.graphs)):
        if not found.crowded[entry]:
            continue
        tally.places[:] = 0  # later rows have left their stamps
        _scan(store, found, entry, tally)
        for index in range(len(supports)):
            if tally.hits[1 + index]:
                supports[index] += 1
            elif supports[index] + left >= min_count:
                larger = with_edge(pattern, edge_at(found.asked, index))
                if len(find_embedding(store, found.graphs[entry], larger)):
                    supports[index] += 1
        tally.hits[:] = 0
        left -= 1


@inner_leaf
def _scan(store: Store, found: Occurrences, entry: int, tally: _Tally) -> None:
    """Mark in `tally.hits` the extensions that one record's rows show, and fill `found.shows` for those rows.

    A row's stamp is at least every place written for an earlier row, so `places` needs no clearing between rows.
    """
    starts, targets, types = store.arcs
    vertices, blocks, slots, places, hits = tally
    rows = found.rows
    base = np.uint32(store.first_vertex[found.graphs[entry]])
    order = np.uint32(rows.shape[1])
    for row in range(np.uint64(found.ends[entry]), np.uint64(found.ends[entry + 1])):
        stamp = np.int64(row) * order
        for column in range(order):
            places[rows[row, column]] = stamp + np.int64(column) + 1
        shown = 0
        for u in vertices:
            vertex = np.uint32(base + rows[row, u])
            for arc in range(starts[vertex], starts[np.uint32(vertex + 1)]):
                place = max(places[targets[arc]] - stamp, 0)
                slot = slots[np.uint64(blocks[u, types[arc]] + place)]
                hits[slot] = 1
                bit = (slot - 1) & (SHOWS_BITS - 1)
                shown |= (slot > 0) << bit  # measured: a branch here is slower
        found.shows[row] = shown


@inner_leaf
def always_extends(store: Store, found: Occurrences, extension: Edge) -> bool:
    """Whether every embedding is known to have an extension."""
    for entry in range(len(found.graphs)):
        if found.crowded[entry]:
            return False
        base = store.first_vertex[found.graphs[entry]]
        for row in range(found.ends[entry], found.ends[entry + 1]):
            if not _extends(store, base, found.rows, row, extension):
                return False
    return True


@inner_leaf
def _extends(store: Store, base: int, rows: Array, row: int, extension: Edge) -> bool:
    """Whether one embedding, in the record whose vertices start at `base`, has an extension."""
    starts, targets, types = store.arcs
    vertex = base + rows[row, extension.u]
    for arc in range(starts[vertex], starts[vertex + 1]):
        if types[arc] != extension.kind:
            continue
        far = NEW
        for column in range(rows.shape[1]):
            if rows[row, column] == targets[arc]:
                far = column
        if far == extension.v:
            return True
    return False
