"""A hash table that finds the row of an itemset without one of its items.

An itemset's hash is a sum over its items, so that of a subset takes one subtraction. An itemset is given as a span,
values[start:stop], and the item to leave out by its position in `values`.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import inner_leaf, kernel, mix, table_size
from comine.base.ragged import Array, Ragged

ABSENT = -1

# A slot has the low bits of a hash, its tag, above a row's number plus 1.
_ROW_BITS = 32
_ROW_MASK = 2**_ROW_BITS - 1
_TAG_MASK = 2**31 - 1
_EMPTY = 0


class Index(NamedTuple):
    sets: Ragged
    slots: Array


@kernel
def index_of(sets: Ragged) -> Index:
    """Each row takes the first empty slot from that of its tag on. At least half of the slots stay empty."""
    slots = np.zeros(table_size(len(sets.offsets)), np.int64)
    last_slot = len(slots) - 1
    for row in range(len(sets.offsets) - 1):
        tag = hash_of(sets.values, sets.offsets[row], sets.offsets[row + 1]) & _TAG_MASK
        slot = tag & last_slot
        while slots[slot] != _EMPTY:
            slot = (slot + 1) & last_slot
        slots[slot] = (tag << _ROW_BITS) | (row + 1)
    return Index(sets, slots)


@inner_leaf
def hash_of(values: Array, start: int, stop: int) -> int:
    """Never negative."""
    total = 0
    for position in range(start, stop):
        total += mix(mix(values[position] + 1))
    return total


@inner_leaf
def find_without(index: Index, values: Array, start: int, stop: int, whole_hash: int, dropped: int) -> int:
    """The row that equals a span without position `dropped`, or ABSENT."""
    sets, slots = index
    last_slot = len(slots) - 1
    tag = (whole_hash - hash_of(values, dropped, dropped + 1)) & _TAG_MASK
    slot = tag & last_slot
    while slots[slot] != _EMPTY:
        if slots[slot] >> _ROW_BITS == tag:
            row: int = (slots[slot] & _ROW_MASK) - 1
            first = sets.offsets[row]
            has_the_length = sets.offsets[row + 1] - first == stop - start - 1
            if has_the_length and equals_without(sets.values, first, values, start, stop, dropped):
                return row
        slot = (slot + 1) & last_slot
    return ABSENT


@inner_leaf
def equals_without(subsets: Array, first: int, values: Array, start: int, stop: int, dropped: int) -> bool:
    """Whether `subsets` goes on from `first` as a span does without `dropped`.

    Rows differ soonest at their ends. From `dropped` on, the span's values lie one place further.
    """
    for place in range(stop - start - 2, -1, -1):
        position = start + place
        source = position + (position >= dropped)
        if subsets[np.uint64(first + place)] != values[np.uint64(source)]:  # unsigned, which spares a test
            return False
    return True


@kernel
def parent_rows(index: Index) -> Array:
    """For each item of each itemset of two or more, the row of the itemset without it."""
    values, offsets = index.sets
    parents = np.empty(len(values), np.int32)
    end = 0
    for row in range(len(offsets) - 1):
        start = offsets[row]
        stop = offsets[row + 1]
        if stop - start < 2:
            continue
        whole_hash = hash_of(values, start, stop)
        for dropped in range(start, stop):
            parents[end] = find_without(index, values, start, stop, whole_hash, dropped)
            end += 1
    return parents[:end]
