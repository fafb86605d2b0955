"""A cube is a head of items with any choice of its free items, so k free items stand for 2^k itemsets.

Itemsets are listed by the size of their cube's head, then by its number of free items, and then in the order of the
cubes. Within a cube they go by a mask of k bits, of which the highest stands for the first free item. The empty set is
left out. Stored results rely on this order.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from comine.base.ragged import Array, Ragged

MOST_FREE = 30  # so that a mask fits an int32

_BLOCK_VALUES = 2**18


class Cubes(NamedTuple):
    heads: Ragged
    free: Ragged

    @staticmethod
    def joined(parts: Sequence["Cubes"]) -> "Cubes":
        return Cubes(Ragged.joined(part.heads for part in parts), Ragged.joined(part.free for part in parts))

    @property
    def largest(self) -> Ragged:
        """Each head, followed by all its free items."""
        return self.heads.beside(self.free)

    def itemsets(self) -> Ragged:
        """Each with its items rising."""
        return Ragged.joined(self.blocks(rising=True))

    def blocks(self, *, rising: bool) -> Iterator[Ragged]:
        """The itemsets, a block at a time. If not `rising`, each is a prefix of the one before, and one more item."""
        largest = self.largest
        shapes = self.heads.lengths * (MOST_FREE + 1) + self.free.lengths
        for shape in np.unique(shapes[shapes > 0]).tolist():
            head_size, choices = divmod(shape, MOST_FREE + 1)
            items = largest.take(np.flatnonzero(shapes == shape)).values.reshape(-1, head_size + choices)
            needed_bits = np.zeros(items.shape, np.int32)
            needed_bits[:, head_size:] = 1 << np.arange(choices)[::-1]
            if rising:
                order = np.argsort(items, axis=1)
                items = np.take_along_axis(items, order, axis=1)
                needed_bits = np.take_along_axis(needed_bits, order, axis=1)
            yield from _expanded(items, needed_bits, choices)


def _expanded(items: Array, needed_bits: Array, choices: int) -> Iterator[Ragged]:
    """A row of `items` is a cube. An item is in an itemset if the mask has the bit that it needs, if any."""
    cubes, width = items.shape
    itemsets = cubes << choices
    step = max(_BLOCK_VALUES // width, 1)
    for start in range(0, itemsets, step):
        numbers = np.arange(start, min(start + step, itemsets))
        rows = numbers >> choices
        lacking_bits = (~numbers & ((1 << choices) - 1)).astype(np.int32)
        present = (needed_bits.take(rows, axis=0) & lacking_bits[:, None]) == 0
        lengths = width - np.bitwise_count(lacking_bits).astype(np.int64)
        yield Ragged.from_lengths(items.take(rows, axis=0).compress(present.ravel()), lengths[lengths > 0])
