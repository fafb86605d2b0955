"""A site's records with each distinct one kept once, arranged so that bits can count them.

Records are kept in groups of 64, one for each bit of a word, and all the records of a group have one weight, which is a
power of two. A record that occurs 5 times is kept in a group of weight 1 and in one of weight 4.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import inner, inner_leaf, kernel, mix, table_size
from comine.base.ragged import Array, Ragged

GROUP = 64

_EMPTY = -1
_WEIGHT_BITS = 32


class Weighted(NamedTuple):
    records: Ragged  # a group is filled up with empty records
    weights: Array  # by group


@kernel
def weighted(records: Ragged, names: Array, items: int) -> Weighted:
    """`names` gives each of the records' items a number below `items`, or -1 to drop it."""
    distinct, repeats = _distinct(records, names, items)
    groups = values = 0
    for bit in range(_WEIGHT_BITS):
        members = 0
        for record in range(len(repeats)):
            if repeats[record] >> bit & 1:
                members += 1
                values += distinct.offsets[record + 1] - distinct.offsets[record]
        groups += (members + GROUP - 1) // GROUP

    kept = Ragged(np.empty(values, np.int32), np.zeros(groups * GROUP + 1, np.int64))
    weights = np.empty(groups, np.int64)
    row = 0
    for bit in range(_WEIGHT_BITS):
        if row == groups * GROUP:
            break
        for record in range(len(repeats)):
            if repeats[record] >> bit & 1:
                weights[row // GROUP] = 1 << bit
                _copy_row(distinct, record, kept, row)
                row += 1
        while row % GROUP:
            kept.offsets[row + 1] = kept.offsets[row]
            row += 1
    return Weighted(kept, weights)


@inner
def _distinct(records: Ragged, names: Array, items: int) -> tuple[Ragged, Array]:
    """The distinct sets of named items, but for the empty one, and how often each occurs."""
    height = len(records.offsets) - 1
    values = np.empty(len(records.values) + 1, np.int32)
    offsets = np.zeros(height + 1, np.int64)
    repeats = np.zeros(height, np.int64)
    hashes = np.empty(height, np.int64)
    slots = np.empty(table_size(height), np.int32)
    slots[:] = _EMPTY
    last_holder = np.zeros(items + 1, np.int64)  # by item: 1 + the last record that held it; the name -1 is at the end
    found = 0
    for record in range(height):
        start = end = offsets[found]
        for position in range(records.offsets[record], records.offsets[record + 1]):
            values[end] = names[records.values[position]]
            end += values[end] >= 0  # measured: a branch here is slower
        if end == start:
            continue
        record_hash = 0  # a sum, since the items come in any order
        for position in range(start, end):
            last_holder[values[position]] = record + 1
            record_hash += mix(mix(values[position] + 1))

        slot = mix(record_hash) & (len(slots) - 1)
        while slots[slot] != _EMPTY:
            other = slots[slot]
            is_alike = hashes[other] == record_hash and offsets[other + 1] - offsets[other] == end - start
            if is_alike and _all_held(values, offsets[other], offsets[other + 1], last_holder, record):
                break
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] == _EMPTY:
            slots[slot] = found
            hashes[found] = record_hash
            found += 1
            offsets[found] = end
        repeats[slots[slot]] += 1
    return Ragged(values, offsets), repeats[:found]


@inner_leaf
def _all_held(values: Array, start: int, stop: int, last_holder: Array, record: int) -> bool:
    held = 0
    for position in range(start, stop):
        held += last_holder[values[position]] == record + 1
    return held == stop - start


@inner_leaf
def _copy_row(source: Ragged, source_row: int, target: Ragged, row: int) -> None:
    end = target.offsets[row]
    for position in range(source.offsets[source_row], source.offsets[source_row + 1]):
        target.values[end] = source.values[position]
        end += 1
    target.offsets[row + 1] = end
