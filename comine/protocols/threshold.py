"""The pooled threshold ⌈s·n⌉, which is held in shares because n is the sum of the sites' sizes."""

import math

import numpy as np

from comine.base.ragged import Array
from comine.errors import StudyError
from comine.protocols.session import Session
from comine.secure.shares import Shared, SharedBits, SharedNumbers
from comine.study.options import Options
from comine.v1.study_pb2 import Failure


class PooledThreshold:
    """It is the sum of each site's `_term` and of a small shared `_borrow`."""

    def __init__(self, session: Session, options: Options, records: int) -> None:
        arithmetic = session.arithmetic
        self._arithmetic = arithmetic
        self._borrow: Shared | None = None
        support = options.min_support
        # Past `_decisive`, one site's margin settles the matter, so margins are clamped there and compared narrowly.
        if support is None:
            min_count = options.threshold(records)
            self._term = arithmetic.public(min_count)
            self._decisive = min_count
        else:
            self._term, self._borrow = arithmetic.split_ceiling(support * records, support.denominator)
            # A site's margin lies between −s·n and (1 − s)·n, give or take the rounding.
            most_of_one = math.ceil(min(support, 1 - support) * session.most_records) + 2
            self._decisive = (arithmetic.sites - 1) * most_of_one

    def reached_by(self, counts: Array) -> SharedBits:
        margins = np.clip(counts - self._term, -self._decisive, self._decisive)
        width = self._decisive.bit_length() + 1
        return self._arithmetic.compare(margins, width, self._borrow)

    def as_number(self) -> SharedNumbers:
        """Between two sites, whose terms are shares, and whose borrow is a bit."""
        terms = SharedNumbers(np.array([self._term]))
        return terms if self._borrow is None else terms + self._arithmetic.as_numbers(SharedBits(self._borrow.own))

    def is_below(self, floor: int) -> bool:
        """Open whether a count just under the floor would be frequent."""
        arithmetic = self._arithmetic
        term = min(self._term, floor)  # which settles the matter
        margin = np.array([arithmetic.public(floor - 1) - term])
        return bool(arithmetic.open(arithmetic.compare(margin, floor.bit_length() + 1, self._borrow))[0])

    def check_floor(self, floor: int) -> None:
        if self.is_below(floor):
            raise StudyError(Failure.FAILURE_FLOOR)
