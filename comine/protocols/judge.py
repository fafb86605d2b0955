"""The judge of two sites. It opens one bit for each question, and takes its margins through the floor."""

from fractions import Fraction

import numpy as np

from comine.base.ragged import Array
from comine.limits import COUNT_WIDTH
from comine.mining.margins import confidence_margins, confidence_width
from comine.protocols.floor import FlooredRecords
from comine.protocols.threshold import PooledThreshold
from comine.secure.arithmetic import Arithmetic


class JointJudge:
    """Implements `mining.interfaces.Judge`, for counts that come from `records`."""

    def __init__(self, arithmetic: Arithmetic, threshold: PooledThreshold, records: FlooredRecords) -> None:
        self._arithmetic = arithmetic
        self._threshold = threshold
        self._records = records

    def frequent(self, counts: Array) -> Array:
        return self._arithmetic.open(self._threshold.reached_by(counts))

    def any_frequent(self, counts: Array) -> bool:
        """One bit, which is 0 in every study that finishes."""
        reached = self._threshold.reached_by(counts)
        any_reached = self._arithmetic.any(reached, np.array([len(counts)]))
        return bool(self._arithmetic.open(any_reached)[0])

    def confident(self, wholes: Array, antecedents: Array, confidence: Fraction) -> Array:
        exceptions = self._records.exceptions(wholes, antecedents)
        margins = confidence_margins(wholes, exceptions, confidence)
        return self._arithmetic.open(self._arithmetic.compare(margins, confidence_width(confidence)))

    def any_equal(self, larger: Array, smaller: Array, group_sizes: Array) -> Array:
        differences = self._records.differences(larger, smaller)
        equal = self._arithmetic.compare(-differences, COUNT_WIDTH)
        return self._arithmetic.open(self._arithmetic.any(equal, group_sizes))
