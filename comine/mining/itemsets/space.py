"""The public lattice of itemsets. A row lists items in rising order, and candidates come in dictionary order."""

from collections.abc import Iterator, Sequence
from math import comb
from typing import NamedTuple

import numpy as np

from comine.base.kernel import kernel, leaf, mix, table_size
from comine.base.ragged import Array, Ragged, batches, ranges

_BATCH = 2**19
_WITNESSES = 64


class ItemsetSpace(NamedTuple):
    keys: Sequence[str]

    @property
    def labels(self) -> Sequence[str]:
        return self.keys

    def spelled(self, patterns: Ragged) -> Ragged:
        return patterns

    def labels_of(self, key: str) -> set[str]:
        return {key}

    def names(self, patterns: Ragged) -> list[bytes]:
        rows = patterns.split([self.keys[item] for item in patterns.values.tolist()])
        return [b"\xff".join(sorted(map(str.encode, row))) for row in rows]  # no UTF-8 text holds that byte

    def seeds(self) -> Ragged:
        return Ragged.from_matrix(np.arange(len(self.keys))[:, None])

    def extend(self, level: Ragged) -> Iterator[Ragged]:
        """Apriori's join and prune (Agrawal and Srikant, 1994). `level` must be in dictionary order."""
        if not level.height:
            return
        rows, starts = _sibling_groups(level)
        prefixes = Ragged.from_matrix(rows[starts[:-1], :-1])
        groups, lasts = _index(prefixes), Ragged(rows[:, -1].copy(), starts)
        later_siblings = np.repeat(starts[1:], np.diff(starts)) - np.arange(1, len(rows) + 1)
        pending, hints = list[Ragged](), np.zeros(rows.shape[1], np.int64)
        for start, stop in batches(later_siblings, _BATCH):
            room = np.empty((later_siblings[start:stop].sum(), rows.shape[1] + 1), np.int32)
            first_group = int(np.searchsorted(starts, start, "right")) - 1
            pending.append(
                Ragged.from_matrix(room[: _join(level, lasts, groups, first_group, start, stop, room, hints)])
            )
            if (waiting := sum(part.height for part in pending)) >= _BATCH // 2 or (waiting and stop == len(rows)):
                yield Ragged.joined(pending)
                pending = []

    def parents(self, patterns: Ragged) -> Ragged:
        """Entry j of a row is the itemset without its item j. A single item has no parents."""
        lengths = patterns.lengths
        return Ragged.from_lengths(_parents(_index(patterns)), lengths * (lengths > 1))

    def diamonds(self, parents: Ragged) -> Array:
        """X, X + i, X + i + j and X + j. The sum counts the records that hold X but neither item."""
        places = ranges(np.zeros(parents.height, np.int64), parents.lengths) * (parents.lengths > 2)[parents.owners]
        later, earlier = np.repeat(np.arange(len(places)), places), ranges(np.zeros_like(places), places)
        wholes, without_later = parents.owners[later], parents.values[later]
        without_earlier, bottoms = (parents.values[parents.offsets[rows] + earlier] for rows in (wholes, without_later))
        return np.stack([bottoms, without_later, wholes, without_earlier], axis=1)

    def witnesses(self, level: Ragged, max_size: int | None, limit: int) -> Ragged:
        """A prefix with all its siblings' last items, if that itemset has more subsets than `limit`."""
        rows, starts = _sibling_groups(level)
        if rows.shape[1] < 2:
            return Ragged.from_lists([])
        sizes = np.diff(starts) + rows.shape[1] - 1
        longest = min(max_size or limit, limit.bit_length() + 1)
        large = [
            [*rows[starts[group], :-1], *rows[starts[group] : starts[group + 1], -1]]
            for group in np.flatnonzero(sizes > np.log2(limit))[:_WITNESSES]
            if sum(comb(sizes[group], size) for size in range(1, longest + 1)) > limit
        ]
        return Ragged.from_lists(large)


def _sibling_groups(level: Ragged) -> tuple[Array, Array]:
    """The level as a matrix, and the bounds of its runs of rows that differ in their last item only."""
    rows = level.values.reshape(level.height, -1)
    return rows, _group_starts(rows)


@kernel
def _group_starts(rows: Array) -> Array:
    starts, groups = np.zeros(len(rows) + 1, np.int64), 1
    for row in range(1, len(rows)):
        for column in range(rows.shape[1] - 2, -1, -1):
            if rows[row, column] != rows[row - 1, column]:
                starts[groups] = row
                groups += 1
                break
    starts[groups] = len(rows)
    return starts[: groups + 1]


class _Index(NamedTuple):
    """A hash table of itemsets. Hashes add up over items, so that of a subset takes one subtraction."""

    sets: Ragged
    slots: Array  # hash << 32 | row + 1, or 0


@leaf
def _hash(values: Array, start: int, stop: int) -> int:
    total = 0
    for position in range(start, stop):
        total += mix(mix(values[position] + 1))
    return total


@kernel
def _index(sets: Ragged) -> _Index:
    slots = np.zeros(table_size(len(sets.offsets)), np.int64)
    for row in range(len(sets.offsets) - 1):
        slot = tag = _hash(sets.values, sets.offsets[row], sets.offsets[row + 1]) & 0x7FFFFFFF
        while slots[slot & (len(slots) - 1)]:
            slot += 1
        slots[slot & (len(slots) - 1)] = tag << 32 | row + 1
    return _Index(sets, slots)


@leaf
def _equals_without(subsets: Array, first: int, values: Array, start: int, stop: int, dropped: int) -> bool:
    position = stop - 2
    while position >= start and subsets[first + position - start] == values[position + (position >= dropped)]:
        position -= 1
    return position < start


@leaf
def _find_without(index: _Index, values: Array, start: int, stop: int, total: int, dropped: int) -> int:
    """The row that equals values[start:stop] without position `dropped`, or -1. `total` is the whole's hash."""
    sets, slots = index
    slot = tag = (total - _hash(values, dropped, dropped + 1)) & 0x7FFFFFFF
    while slots[slot & (len(slots) - 1)]:
        entry = slots[slot & (len(slots) - 1)]
        row = (entry & 0xFFFFFFFF) - 1
        likely = entry >> 32 == tag and sets.offsets[row + 1] - sets.offsets[row] == stop - start - 1
        if likely and _equals_without(sets.values, sets.offsets[row], values, start, stop, dropped):
            return int(row)
        slot += 1
    return -1


@kernel
def _parents(index: _Index) -> Array:
    values, offsets = index.sets
    parents, end = np.empty(len(values), np.int32), 0
    for row in range(len(offsets) - 1):
        start, stop = offsets[row], offsets[row + 1]
        if stop - start > 1:
            total = _hash(values, start, stop)
            for dropped in range(start, stop):
                parents[end] = _find_without(index, values, start, stop, total, dropped)
                end += 1
    return parents[:end]


@leaf
def _join(
    level: Ragged, lasts: Ragged, groups: _Index, group: int, first: int, last: int, room: Array, hints: Array
) -> int:
    """Extend each row by the last items of its later siblings that also extend each of its other subsets.

    Successive rows mostly need successive groups, so `hints` has a guess for each column that saves a lookup.
    """
    values, offsets = level
    size, made = room.shape[1] - 1, 0
    for row in range(first, last):
        group += row == lasts.offsets[group + 1]
        start, stop = offsets[row], offsets[row + 1]
        total, alive = -1, lasts.offsets[group + 1] - row - 1
        for index in range(alive):
            room[made + index, size] = lasts.values[row + 1 + index]
        for dropped in range(start, stop - 1):
            if alive:
                other = min(hints[dropped - start], len(lasts.offsets) - 2)
                if not _equals_without(groups.sets.values, other * (size - 1), values, start, stop, dropped):
                    total = _hash(values, start, stop) if total < 0 else total
                    other = _find_without(groups, values, start, stop, total, dropped)
                if other >= 0:
                    hints[dropped - start] = other + 1
                alive = _intersect(room, made, alive, lasts, other) if other >= 0 else 0
        for index in range(alive):
            for column in range(size):
                room[made + index, column] = values[start + column]
        made += alive
    return made


@leaf
def _intersect(room: Array, first: int, count: int, lasts: Ragged, group: int) -> int:
    """Of `count` rising items in the last column of `room`, keep those that the group has."""
    column, kept = room.shape[1] - 1, 0
    position, stop = lasts.offsets[group], lasts.offsets[group + 1]
    for index in range(first, first + count):
        item = room[index, column]
        while position < stop and lasts.values[position] < item:
            position += 1
        if position < stop and lasts.values[position] == item:
            room[first + kept, column] = item
            kept += 1
    return kept
