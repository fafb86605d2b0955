"""Apriori's join and prune (Agrawal and Srikant, 1994), on a level of itemsets in dictionary order.

Itemsets that differ in their last item only are siblings, and make a group. A row is extended by the last item of a
later sibling. The candidate's other parents all end in that item too, so each is one lookup in some other group.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from comine.base.kernel import inner_leaf, kernel, leaf
from comine.base.ragged import Array, Ragged, batches
from comine.mining.itemsets.lookup import ABSENT, Index, equals_without, find_without, hash_of, index_of

_BATCH = 2**19  # candidates, before the pruning
_NOT_HASHED = -1


class _Groups(NamedTuple):
    """Row g of each is about group g."""

    prefixes: Index
    lasts: Ragged  # its offsets are also those of the groups in the level


def candidates(level: Ragged) -> Iterator[Ragged]:
    """In dictionary order, and in batches of bounded size."""
    rows, starts = sibling_groups(level)
    size = rows.shape[1]
    prefixes = Ragged.from_matrix(rows[starts[:-1], :-1])
    groups = _Groups(index_of(prefixes), Ragged(rows[:, -1].copy(), starts))
    group_stops = np.repeat(starts[1:], np.diff(starts))
    later_siblings = group_stops - np.arange(1, len(rows) + 1)

    guesses = np.zeros(size, np.int64)
    pending = []
    waiting = 0
    for start, stop in batches(later_siblings, _BATCH):
        room = np.empty((later_siblings[start:stop].sum(), size + 1), np.int32)
        first_group = int(np.searchsorted(starts, start, "right")) - 1
        made = _join(level, groups, first_group, start, stop, room, guesses)
        pending.append(Ragged.from_matrix(room[:made]))
        waiting += made
        if waiting >= _BATCH // 2:
            yield Ragged.joined(pending)
            pending = []
            waiting = 0
    if waiting:
        yield Ragged.joined(pending)


def sibling_groups(level: Ragged) -> tuple[Array, Array]:
    """The level as a matrix, and the bounds of its groups."""
    rows = level.values.reshape(level.height, -1)
    return rows, _group_starts(rows)


@kernel
def _group_starts(rows: Array) -> Array:
    """The rows whose prefix differs from that of the row before, and then the number of rows."""
    starts = np.zeros(len(rows) + 1, np.int64)
    groups = 1
    for row in range(1, len(rows)):
        for column in range(rows.shape[1] - 2, -1, -1):
            if rows[row, column] != rows[row - 1, column]:
                starts[groups] = row
                groups += 1
                break
    starts[groups] = len(rows)
    return starts[: groups + 1]


@leaf
def _join(level: Ragged, groups: _Groups, group: int, first: int, last: int, room: Array, guesses: Array) -> int:
    """Write into `room` the candidates of the rows from `first`, which is in `group`, to `last`. Returns how many."""
    values, offsets = level
    lasts = groups.lasts
    size = room.shape[1] - 1
    made = 0
    for row in range(first, last):
        if row == lasts.offsets[group + 1]:
            group += 1
        later_siblings = lasts.offsets[group + 1] - row - 1
        for index in range(later_siblings):
            room[made + index, size] = lasts.values[row + 1 + index]
        start = offsets[row]
        alive = _prune(values, start, groups, room, made, later_siblings, guesses)
        for index in range(alive):
            for column in range(size):
                room[made + index, column] = values[start + column]
        made += alive
    return made


@inner_leaf
def _prune(values: Array, start: int, groups: _Groups, room: Array, first: int, alive: int, guesses: Array) -> int:
    """Of a row's `alive` extensions in `room`, keep those that extend it also without any one item of its prefix.

    Successive rows mostly need successive groups, so `guesses` has one for each column, which saves a lookup.
    """
    prefixes, lasts = groups
    prefix_size = room.shape[1] - 2
    stop = start + prefix_size + 1
    last_group = len(lasts.offsets) - 2
    whole_hash = _NOT_HASHED
    for column in range(prefix_size):
        if not alive:
            break
        group = min(guesses[column], last_group)
        if not equals_without(prefixes.sets.values, group * prefix_size, values, start, stop, start + column):
            if whole_hash == _NOT_HASHED:
                whole_hash = hash_of(values, start, stop)
            group = find_without(prefixes, values, start, stop, whole_hash, start + column)
            if group == ABSENT:
                return 0
        guesses[column] = group + 1
        alive = _intersect(room, first, alive, lasts, group)
    return alive


@inner_leaf
def _intersect(room: Array, first: int, count: int, lasts: Ragged, group: int) -> int:
    """Of `count` rising items in the last column of `room`, keep those that the group has. Returns how many."""
    column = room.shape[1] - 1
    position = lasts.offsets[group]
    stop = lasts.offsets[group + 1]
    kept = 0
    for index in range(first, first + count):
        item = room[index, column]
        while position < stop and lasts.values[position] < item:
            position += 1
        if position < stop and lasts.values[position] == item:
            room[first + kept, column] = item
            kept += 1
    return kept
