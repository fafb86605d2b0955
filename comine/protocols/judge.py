"""The judges of two sites. They open one bit for each question, and take their margins through the floor."""

from fractions import Fraction

import numpy as np

from comine.base.ragged import Array
from comine.limits import COUNT_WIDTH
from comine.mining.margins import LIFT_WIDTH, confidence_margins, confidence_width, lift_margins
from comine.protocols.floor import FlooredRecords
from comine.protocols.session import Session
from comine.secure.shares import SharedBits


class JointJudge:
    """Implements `mining.interfaces.Judge` on the pooled records, for counts that come from `records`."""

    def __init__(self, session: Session, records: FlooredRecords) -> None:
        self._arithmetic = session.arithmetic
        self._records = records
        self._threshold = session.pooled_threshold(len(records))

    def _reached(self, counts: Array) -> SharedBits:
        return self._threshold.reached_by(counts)

    def _passed(self, margins: Array, width: int) -> SharedBits:
        return self._arithmetic.compare(margins, width)

    def frequent(self, counts: Array) -> Array:
        return self._arithmetic.open(self._reached(counts))

    def any_frequent(self, counts: Array) -> bool:
        """One bit, which is 0 in every study that finishes."""
        any_reached = self._arithmetic.any(self._reached(counts), np.array([len(counts)]))
        return bool(self._arithmetic.open(any_reached)[0])

    def confident(self, wholes: Array, antecedents: Array, confidence: Fraction) -> Array:
        exceptions = self._records.exceptions(wholes, antecedents)
        margins = confidence_margins(wholes, exceptions, confidence)
        return self._arithmetic.open(self._passed(margins, confidence_width(confidence)))

    def lifted(self, wholes: Array, antecedents: Array, consequents: Array, lift: Fraction) -> Array:
        antecedents = self._records.sides(wholes, antecedents)
        consequents = self._records.sides(wholes, consequents)
        margins = lift_margins(wholes, antecedents, consequents, len(self._records), lift)
        return self._arithmetic.open(self._passed(margins, LIFT_WIDTH))

    def any_equal(self, larger: Array, smaller: Array, group_sizes: Array) -> Array:
        differences = self._records.differences(larger, smaller)
        equal = self._arithmetic.compare(-differences, COUNT_WIDTH)
        return self._arithmetic.open(self._arithmetic.any(equal, group_sizes))


class EverywhereJudge(JointJudge):
    """Each site judges by its own records, and only the AND is opened. A site that says no learns nothing."""

    def __init__(self, session: Session, records: FlooredRecords) -> None:
        super().__init__(session, records)
        self._own_threshold = session.options.threshold(len(records))

    def _reached(self, counts: Array) -> SharedBits:
        return self._arithmetic.at_every_site(counts >= self._own_threshold)

    def _passed(self, margins: Array, width: int) -> SharedBits:
        return self._arithmetic.at_every_site(margins >= 0)
