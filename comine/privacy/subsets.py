"""Weighted sums over the subsets, or the supersets, of each itemset in a family that holds all its subsets.

A vector here has an entry for the empty set, and then one for each itemset. Each sum takes one step for each item of
each itemset, however many subsets there are (Yates's algorithm).
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import leaf
from comine.base.ragged import Array, Ragged

EMPTY = 0


class Subsets(NamedTuple):
    """The steps from an itemset to the same without one item, in the order of the items."""

    items: Array
    larger: Array
    smaller: Array
    item_count: int
    length: int  # of a vector

    @staticmethod
    def of(itemsets: Ragged, parents: Ragged, item_count: int) -> "Subsets":
        """Entry j of a row of `parents` is the itemset without its item j."""
        owners = itemsets.owners
        smaller = np.full(len(owners), EMPTY)
        smaller[itemsets.lengths[owners] > 1] = parents.values + 1
        order = np.argsort(itemsets.values, kind="stable")
        return Subsets(itemsets.values[order], owners[order] + 1, smaller[order], item_count, 1 + itemsets.height)

    def summed(self, values: Array, inside: float, outside: Array | float) -> Array:
        """For each X, the sum over T ⊆ X of values[T], times `inside` for each item of T and `outside` for the rest.

        `outside` may have a factor for each item.
        """
        sums = values.astype(float)
        _gather(self, sums, float(inside), np.full(self.item_count, outside, float))
        return sums

    def products(self, factors: Array) -> Array:
        """For each itemset, the product of its items' factors."""
        only_empty = np.zeros(self.length)
        only_empty[EMPTY] = 1
        return self.summed(only_empty, 0, factors)

    def spread(self, values: Array, inside: float, outside: Array | float) -> Array:
        """The transpose of `summed`: for each T, the sum over X ⊇ T of values[X], with the same factors."""
        sums = values.astype(float)
        _scatter(self, sums, float(inside), np.full(self.item_count, outside, float))
        return sums


@leaf
def _gather(steps: Subsets, sums: Array, inside: float, outside: Array) -> None:
    """The steps of one item read only sets that lack it, and write only sets that have it."""
    for step in range(len(steps.items)):
        larger = steps.larger[step]
        sums[larger] = inside * sums[larger] + outside[steps.items[step]] * sums[steps.smaller[step]]


@leaf
def _scatter(steps: Subsets, sums: Array, inside: float, outside: Array) -> None:
    for step in range(len(steps.items)):
        larger = steps.larger[step]
        sums[steps.smaller[step]] += outside[steps.items[step]] * sums[larger]
        sums[larger] *= inside
