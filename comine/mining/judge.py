"""The judge of a site that holds all the records."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from comine.base.ragged import Array
from comine.mining.margins import confidence_margins


class LocalJudge(NamedTuple):
    """Implements `interfaces.Judge`."""

    threshold: int = 1

    def frequent(self, counts: Array) -> Array:
        return counts >= self.threshold

    def any_frequent(self, counts: Array) -> bool:
        return bool(self.frequent(counts).any())

    def confident(self, wholes: Array, antecedents: Array, confidence: Fraction) -> Array:
        return confidence_margins(wholes, antecedents - wholes, confidence) >= 0

    def any_equal(self, larger: Array, smaller: Array, group_sizes: Array) -> Array:
        group_starts = np.cumsum(group_sizes) - group_sizes
        return np.logical_or.reduceat(larger >= smaller, group_starts)
