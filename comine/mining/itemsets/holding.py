"""The records that hold each of many itemsets, from the records that hold each item."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from comine.base.kernel import inner_leaf, kernel, with_room
from comine.base.ragged import Array, Ragged
from comine.mining.bitsets import holder_bits

NO_BITS = -1

_WORD_BITS = 64
_COMMON_ONE_IN = 256  # an item in so many of the records has bits, which take up to eight times its list's room
_BATCH = 2**20  # positions of records


class Postings(NamedTuple):
    lists: Ragged  # by item: the rising positions of its records
    bit_rows: Array  # by item: its row of `bits`, if it is common
    bits: Array


def postings_of(records: Ragged, names: Array, items: int) -> Postings:
    """`names` gives each of the records' items a number below `items`, or -1 to drop it."""
    lists = _lists(records, names, items)
    common = np.flatnonzero(lists.lengths * _COMMON_ONE_IN >= records.height)
    bit_rows = np.full(items + 1, NO_BITS, np.int32)  # the last entry is that of the name -1
    bit_rows[common] = np.arange(len(common))
    return Postings(lists, bit_rows, holder_bits(records, bit_rows[names], len(common)))


@kernel
def _lists(records: Ragged, names: Array, items: int) -> Ragged:
    """A counting sort, in which offsets[item + 1] moves from the start of the item's list to its end."""
    offsets = np.zeros(items + 2, np.int64)
    for value in records.values:
        if names[value] >= 0:
            offsets[names[value] + 2] += 1
    for item in range(items):
        offsets[item + 2] += offsets[item + 1]
    positions = np.empty(offsets[-1], np.int32)
    for record in range(len(records.offsets) - 1):
        for place in range(records.offsets[record], records.offsets[record + 1]):
            item = names[records.values[place]]
            if item >= 0:
                positions[offsets[item + 1]] = record
                offsets[item + 1] += 1
    return Ragged(positions, offsets[:-1])


def holders(postings: Postings, patterns: Ragged) -> Iterator[Array]:
    """For each itemset, the rising positions of its records."""
    row = 0
    while row < patterns.height:
        batch = _batch_from(postings, patterns, row)
        yield from batch.split(batch.values)
        row += batch.height


@kernel
def _batch_from(postings: Postings, patterns: Ragged, first: int) -> Ragged:
    """The holders of the itemsets from row `first` on, until a batch is full.

    The holders of the latest itemset's first d + 1 items are stack[bounds[d] : bounds[d + 1]]. So an itemset starts
    from the prefix that it shares with the one before it.
    """
    items, offsets = patterns
    lists = postings.lists
    stack = np.empty(0, np.int32)
    bounds = np.zeros(len(lists.offsets), np.int64)
    values = np.empty(0, np.int32)
    ends = np.zeros(1, np.int64)
    made = 0
    while first + made < len(offsets) - 1 and ends[made] < _BATCH:
        row = first + made
        size = offsets[row + 1] - offsets[row]
        shared = _shared_prefix(patterns, row) if made else 0
        for depth in range(shared, size):
            item = items[offsets[row] + depth]
            stack = with_room(stack, bounds[depth] + lists.offsets[item + 1] - lists.offsets[item])
            bounds[depth + 1] = _push(postings, item, stack, bounds, depth)

        count = bounds[size] - bounds[size - 1]
        values = with_room(values, ends[made] + count)
        ends = with_room(ends, made + 2)
        _copy(stack, bounds[size - 1], count, values, ends[made])
        ends[made + 1] = ends[made] + count
        made += 1
    return Ragged(values[: ends[made]], ends[: made + 1])


@inner_leaf
def _shared_prefix(patterns: Ragged, row: int) -> int:
    """How many leading items a row has in common with the one before it."""
    items, offsets = patterns
    most = min(offsets[row + 1] - offsets[row], offsets[row] - offsets[row - 1])
    shared = 0
    while shared < most and items[offsets[row] + shared] == items[offsets[row - 1] + shared]:
        shared += 1
    return shared


@inner_leaf
def _push(postings: Postings, item: int, stack: Array, bounds: Array, depth: int) -> int:
    """List on top of the stack the records of the list below that hold `item`. Returns where the new list ends."""
    values, offsets = postings.lists
    own = values[offsets[item] : offsets[item + 1]]
    top: int = bounds[depth]
    if depth == 0:
        _copy(own, 0, len(own), stack, top)
        return top + len(own)
    below = stack[bounds[depth - 1] : top]
    bit_row = postings.bit_rows[item]
    if bit_row != NO_BITS:
        return _write_flagged(below, postings.bits[bit_row], stack, top)
    if len(below) < len(own):
        return _write_common(below, own, stack, top)
    return _write_common(own, below, stack, top)


@inner_leaf
def _write_flagged(records: Array, bits: Array, target: Array, end: int) -> int:
    """Write from `end` on the records whose bit is set. Returns the new end."""
    for record in records:
        word = np.int64(bits[record // _WORD_BITS])
        if (word >> (record % _WORD_BITS)) & 1:
            target[end] = record
            end += 1
    return end


@inner_leaf
def _write_common(shorter: Array, longer: Array, target: Array, end: int) -> int:
    """Write from `end` on the values of two rising lists that are in both, by bisection. Returns the new end."""
    low = 0
    for value in shorter:
        high = len(longer)
        while low < high:
            middle = (low + high) // 2
            if longer[middle] < value:
                low = middle + 1
            else:
                high = middle
        if low < len(longer) and longer[low] == value:
            target[end] = value
            end += 1
    return end


@inner_leaf
def _copy(source: Array, start: int, count: int, target: Array, place: int) -> None:
    for index in range(count):
        target[place + index] = source[start + index]
