"""The judges of a study. They open one bit for each question, and take their margins through the floor."""

from fractions import Fraction
from functools import reduce

import numpy as np

from comine.base.ragged import Array
from comine.errors import PatternLimitError
from comine.limits import COUNT_WIDTH
from comine.mining.margins import LIFT_WIDTH, Implications, confidence_margins, confidence_width
from comine.protocols.floor import FlooredRecords
from comine.protocols.session import Session
from comine.protocols.threshold import PooledThreshold
from comine.secure.shares import SharedBits
from comine.study.options import Options


class JointJudge:
    """Implements `mining.interfaces.Judge` on the pooled records, for counts that come from `records`."""

    def __init__(self, session: Session, records: FlooredRecords, question: Options) -> None:
        self._session = session
        self._arithmetic = session.arithmetic
        self._records = records
        self.threshold = PooledThreshold(session, question, len(records))

    def _reached(self, counts: Array) -> SharedBits:
        return self.threshold.reached_by(counts)

    def _passed(self, margins: Array, width: int) -> SharedBits:
        return self._session.compare(margins, width)

    def frequent(self, counts: Array) -> Array:
        return self._arithmetic.open(self._reached(counts))

    def frequent_within(self, counts: Array, room: int) -> Array:
        """As `frequent`. But if more than `room` are, only that is opened, and PatternLimitError is raised."""
        if room < 0:
            raise PatternLimitError
        if not len(counts):
            return np.zeros(0, bool)
        reached = self._reached(counts)
        if len(counts) > room and self._arithmetic.open(self._arithmetic.at_least(reached, room + 1))[0]:
            raise PatternLimitError
        return self._arithmetic.open(reached)

    def any_frequent(self, counts: Array) -> bool:
        any_reached = self._arithmetic.any(self._reached(counts), np.array([len(counts)]))
        return bool(self._arithmetic.open(any_reached)[0])

    def confident(self, wholes: Array, antecedents: Array, confidence: Fraction) -> Array:
        exceptions = self._records.exceptions(wholes, antecedents)
        margins = confidence_margins(wholes, exceptions, confidence)
        return self._arithmetic.open(self._passed(margins, confidence_width(confidence)))

    def strong(self, implications: Implications, confidence: Fraction | None, lift: Fraction | None) -> Array:
        """One bit for each: whether it has both the confidence and the lift. At least one of those is given."""
        tests = []
        if confidence:
            tests.append(self._passed(implications.confidence_margins(confidence), confidence_width(confidence)))
        if lift:
            tests.append(self._passed(implications.lift_margins(lift), LIFT_WIDTH))
        return self._arithmetic.open(reduce(self._arithmetic.both, tests))

    def any_equal(self, larger: Array, smaller: Array, group_sizes: Array) -> Array:
        differences = self._records.differences(larger, smaller)
        equal = self._session.compare(-differences, COUNT_WIDTH)
        return self._arithmetic.open(self._arithmetic.any(equal, group_sizes))


class EverywhereJudge(JointJudge):
    """Each site judges by its own records, and only the AND is opened. A site that says no learns nothing."""

    def __init__(self, session: Session, records: FlooredRecords, question: Options) -> None:
        super().__init__(session, records, question)
        self._own_threshold = max(question.threshold(len(records)), 1)

    def _reached(self, counts: Array) -> SharedBits:
        return self._arithmetic.at_every_site(counts >= self._own_threshold)

    def _passed(self, margins: Array, width: int) -> SharedBits:
        return self._arithmetic.at_every_site(margins >= 0)


def judge_of(session: Session, records: FlooredRecords, question: Options) -> JointJudge:
    judge_class = EverywhereJudge if question.holds == "everywhere" else JointJudge
    return judge_class(session, records, question)
