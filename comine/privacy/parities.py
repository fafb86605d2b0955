"""What is known of the itemsets' parities, and which to measure next. All of this is post-processing.

The parity of an itemset is the sum over the records of ∏(2x − 1), where x is 1 if the record has an item of the set
and 0 if not (Barak et al., 2007). That of the empty set is the number of records. The count of k items is the mean of
the parities of their 2^k subsets, so the noise averages out, and each parity serves all the itemsets that contain it.

Vectors are as in subsets.py.
"""

import numpy as np

from comine.base.ragged import Array
from comine.privacy.subsets import EMPTY, Subsets

_MOST_WEIGHT = 256
_BISECTIONS = 30


class Parities:
    """For each parity, the mean of its measurements, weighed by their precision. That is 1 / variance."""

    def __init__(self) -> None:
        self.precisions = np.zeros(1)
        self._weighed = np.zeros(1)

    def grow(self, itemsets: int) -> None:
        """Make room for so many more, which must be measured next."""
        self.precisions = np.append(self.precisions, np.zeros(itemsets))
        self._weighed = np.append(self._weighed, np.zeros(itemsets))

    def record(self, values: Array, precisions: Array) -> None:
        self.precisions = self.precisions + precisions
        self._weighed = self._weighed + precisions * values

    @property
    def values(self) -> Array:
        means: Array = self._weighed / self.precisions
        return means

    def counts(self, subsets: Subsets) -> Array:
        return subsets.summed(self.values, 1 / 2, 1 / 2)

    def variances(self, subsets: Subsets, more_precision: Array | float = 0) -> Array:
        """Of the counts: as they are, or as they would be after a measurement."""
        return subsets.summed(1 / (self.precisions + more_precision), 1 / 4, 1 / 4)

    def weights(self, needs: Array, precision: float) -> Array:
        """Whole weights that divide up `precision`, each by its square, so that Σ need × variance is least.

        At that least, every parity that gets any has a precision in proportion to the root of its need.
        """
        roots = np.sqrt(needs)
        low = 0.0
        high = (precision + self.precisions[needs > 0].sum()) / roots.sum()
        for _ in range(_BISECTIONS):
            level = (low + high) / 2
            if np.maximum(level * roots - self.precisions, 0).sum() < precision:
                low = level
            else:
                high = level
        gains = np.maximum(high * roots - self.precisions, 0)
        weights: Array = np.rint(_MOST_WEIGHT * np.sqrt(gains / gains.max())).astype(np.int64)
        weights[(weights == 0) & (self.precisions == 0)] = 1  # no count can do without any of its parities
        return weights


def needs_of(subsets: Subsets, sizes: Array, rows: Array, min_support: float) -> Array:
    """How much the variance of each parity adds to those of count − threshold, summed over some rows' itemsets."""
    wanted = np.zeros(1 + len(sizes))
    wanted[1 + rows] = 1
    needs = subsets.spread(wanted, 1 / 4, 1 / 4)
    # The number of records enters the threshold as well as the count.
    factors = np.ldexp(1.0, -sizes[rows]) - min_support
    needs[EMPTY] = np.sum(factors * factors)
    return needs
