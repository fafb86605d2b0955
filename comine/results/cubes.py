"""A cube is a head of items with any choice of its free items, so k free items stand for 2^k itemsets.

A cube's itemsets are numbered by masks, whose bit i stands for its free item i. Only the first cube may have no
head, and the empty set is left out.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from comine.base.kernel import kernel, sort_span
from comine.base.ragged import Array, Ragged, batches
from comine.mining.interfaces import Counter
from comine.mining.itemsets.counting import ItemsetCounter
from comine.mining.itemsets.families import copy_with

_BATCH = 2**18  # itemsets


class Cubes(NamedTuple):
    heads: Ragged
    free: Ragged

    @staticmethod
    def joined(parts: Sequence["Cubes"]) -> "Cubes":
        return Cubes(Ragged.joined(part.heads for part in parts), Ragged.joined(part.free for part in parts))

    def itemsets(self) -> Ragged:
        """Each with its items rising."""
        return _expanded(self, 0, self.heads.height, True)

    def counts(self, counter: Counter) -> Array:
        """Of `itemsets`. They are counted in a form in which each is a prefix of the one before, with one more item."""
        parts = batches(1 << self.free.lengths, _BATCH)
        counts = (counter.count(_expanded(self, start, stop, False)) for start, stop in parts)
        return np.concatenate([np.empty(0, np.int64), *counts])

    def maximal(self, items: int) -> "Cubes":
        """A cube of one itemset for each maximal one. Among the cubes' largest itemsets, those lie in no other."""
        largest = self.heads.beside(self.free)
        holders = ItemsetCounter(largest, np.arange(items, dtype=np.int32), items).count(largest)
        heads = largest.where(holders == 1)
        return Cubes(heads, Ragged.from_matrix(np.empty((heads.height, 0))))


@kernel
def _expanded(cubes: Cubes, start: int, stop: int, rising: bool) -> Ragged:
    """The itemsets of some cubes, by mask. Each is an earlier one with the item of its lowest bit, in order or last."""
    heads, free = cubes
    height = size = 0
    for cube in range(start, stop):
        choices = free.offsets[cube + 1] - free.offsets[cube]
        height += 1 << choices
        size += ((heads.offsets[cube + 1] - heads.offsets[cube]) << choices) + (choices << choices) // 2
    values = np.empty(size, np.int32)
    offsets = np.zeros(height + 1, np.int64)

    first = end = 0
    for cube in range(start, stop):
        for position in range(heads.offsets[cube], heads.offsets[cube + 1]):
            values[end] = heads.values[position]
            end += 1
        if rising:
            sort_span(values, offsets[first], end)
        offsets[first + 1] = end
        masks = 1 << (free.offsets[cube + 1] - free.offsets[cube])
        for mask in range(1, masks):
            lowest_bit = 0
            while not mask >> lowest_bit & 1:
                lowest_bit += 1
            item = free.values[free.offsets[cube] + lowest_bit]
            earlier = first + (mask & (mask - 1))
            if rising:
                end = copy_with(values, offsets[earlier], offsets[earlier + 1], item, end)
            else:
                for position in range(offsets[earlier], offsets[earlier + 1]):
                    values[end] = values[position]
                    end += 1
                values[end] = item
                end += 1
            offsets[first + mask + 1] = end
        first += masks
    starts_with_empty_set = height > 0 and offsets[1] == 0
    return Ragged(values, offsets[1:] if starts_with_empty_set else offsets)
