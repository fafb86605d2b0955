"""The supports of candidate itemsets, by intersecting sets of records.

The *cover* of an itemset is the set of the distinct records that hold it, as the words of bits that are not zero. The
covers of the latest candidate's prefixes stay on a stack, so a candidate costs only the items in which it differs from
the one before. A long run of candidates that differ in their last item alone is counted in one pass over the records of
their prefix.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from comine.base.kernel import inner_leaf, kernel
from comine.base.ragged import Array, Ragged
from comine.mining.interfaces import Counter
from comine.mining.itemsets import holding
from comine.mining.itemsets.distinct import GROUP, Weighted, weighted
from comine.mining.itemsets.holding import NO_BITS, Postings

_ONE = np.uint64(1)


class ItemsetCounter(Counter):
    """Itemsets, and the items in each, may come in any order. Neighbours with a common prefix are fastest."""

    def __init__(self, records: Ragged, names: Array, items: int) -> None:
        self._records = records
        self._names = names
        self._items = items
        self._distinct = weighted(records, names, items)
        self._distinct_postings = holding.postings_of(self._distinct.records, np.arange(items, dtype=np.int32), items)

    def count(self, patterns: Ragged) -> Array:
        return _count(self._distinct, self._distinct_postings, patterns)

    def holders(self, patterns: Ragged) -> Iterator[Array]:
        return holding.holders(self._postings, patterns)

    @cached_property
    def _postings(self) -> Postings:
        return holding.postings_of(self._records, self._names, self._items)


class _Covers(NamedTuple):
    """The cover of the first d of `items` is entries bounds[d] to bounds[d + 1] of `groups` and `words`."""

    items: Array
    bounds: Array
    groups: Array
    words: Array
    spare: Array  # all zeros between uses: a row of bits for an item that has none


def _define_bits_set(_: Any, word: Any) -> Any:
    return types.int64(word), lambda context, builder, signature, words: builder.ctpop(words[0])


_bits_set = intrinsic(_define_bits_set)


@kernel
def _count(distinct: Weighted, postings: Postings, candidates: Ragged) -> Array:
    values, offsets = candidates
    counts = np.empty(len(offsets) - 1, np.int64)
    longest = 0
    for row in range(len(counts)):
        longest = max(longest, offsets[row + 1] - offsets[row])
    groups = len(distinct.weights)
    room = groups + min(longest * groups, len(distinct.records.values)) + 1
    covers = _Covers(
        np.empty(longest, np.int32),
        np.zeros(longest + 2, np.int64),
        np.empty(room, np.uint32),
        np.empty(room, np.uint64),
        np.zeros(groups, np.uint64),
    )
    for group in range(groups):
        covers.groups[group] = group
        covers.words[group] = ~np.uint64(0)
    covers.bounds[1] = groups
    tallies = np.empty(len(postings.lists.offsets), np.int64)

    depth = row = 0  # the stack holds the covers of so many items
    while row < len(counts):
        start = offsets[row]
        prefix = offsets[row + 1] - start - 1
        shared = 0
        while shared < min(depth, prefix) and covers.items[shared] == values[start + shared]:
            shared += 1
        for depth in range(shared, prefix):
            _push(covers, depth, values[start + depth], distinct.weights, postings)

        stop = _end_of_run(candidates, row)
        if stop - row > 1 and _is_quicker_to_tally(covers, prefix, distinct, stop - row):
            for member in range(row, stop):
                tallies[values[offsets[member + 1] - 1]] = 0
            _tally(covers, prefix, distinct, tallies)
            for member in range(row, stop):
                counts[member] = tallies[values[offsets[member + 1] - 1]]
            depth = prefix
        else:
            for member in range(row, stop):
                counts[member] = _push(covers, prefix, values[offsets[member + 1] - 1], distinct.weights, postings)
            depth = prefix + 1
        row = stop
    return counts


@inner_leaf
def _end_of_run(candidates: Ragged, first: int) -> int:
    """The first later row that differs from row `first` in more than its last item."""
    values, offsets = candidates
    length = offsets[first + 1] - offsets[first]
    row = first + 1
    while row < len(offsets) - 1 and offsets[row + 1] - offsets[row] == length:
        for place in range(length - 2, -1, -1):
            if values[offsets[row] + place] != values[offsets[first] + place]:
                return row
        row += 1
    return row


@inner_leaf
def _push(covers: _Covers, depth: int, item: int, weights: Array, postings: Postings) -> int:
    """Put on top of the cover of `depth` items that of one more. Returns its support."""
    covers.items[depth] = item
    if postings.bit_rows[item] != NO_BITS:
        return _intersect(covers, depth, postings.bits[postings.bit_rows[item]], weights)
    records = postings.lists.values[postings.lists.offsets[item] : postings.lists.offsets[item + 1]]
    for record in records:
        covers.spare[record // GROUP] |= _ONE << np.uint64(record % GROUP)
    support = _intersect(covers, depth, covers.spare, weights)
    for record in records:
        covers.spare[record // GROUP] = 0
    return support


@inner_leaf
def _intersect(covers: _Covers, depth: int, bits: Array, weights: Array) -> int:
    end = np.uint64(covers.bounds[depth + 1])
    support = 0
    for entry in range(np.uint64(covers.bounds[depth]), end):  # unsigned, which spares a test
        group = covers.groups[entry]
        word = covers.words[entry] & bits[group]
        covers.groups[end] = group
        covers.words[end] = word
        end += np.uint64(word != 0)  # measured: a branch here is slower
        support += weights[group] * _bits_set(word)
    covers.bounds[depth + 2] = end
    return support


@inner_leaf
def _is_quicker_to_tally(covers: _Covers, depth: int, distinct: Weighted, run: int) -> bool:
    """A tally reads every item of the cover's records, and an intersection every word of the cover."""
    entries = covers.bounds[depth + 1] - covers.bounds[depth]
    mean_length = len(distinct.records.values) / len(distinct.records.offsets)
    if run < mean_length:
        return False
    records = 0
    for entry in range(covers.bounds[depth], covers.bounds[depth + 1]):
        records += _bits_set(covers.words[entry])
    return bool(records * mean_length <= run * entries)


@inner_leaf
def _tally(covers: _Covers, depth: int, distinct: Weighted, tallies: Array) -> None:
    """Add the weight of each record of a cover to each of its items."""
    values, offsets = distinct.records
    for entry in range(covers.bounds[depth], covers.bounds[depth + 1]):
        group = np.int64(covers.groups[entry])
        weight = distinct.weights[group]
        word = covers.words[entry]
        while word:
            below_lowest_bit = (word - _ONE) & ~word
            record = group * GROUP + _bits_set(below_lowest_bit)
            for position in range(offsets[record], offsets[record + 1]):
                tallies[np.uint32(values[position])] += weight
            word &= word - _ONE
