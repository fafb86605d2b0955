"""`verify`: each site learns which of its own patterns and rules hold in the union, and nobody else sees them.

Each site lists its commonest patterns down to a private cut-off, which is never below its floor. A count at the peer
is then either known in shares or lies between 0 and that cut-off, so every question is judged in its worst case and
in its best. A question is a rule, or a pattern that stands as its own antecedent.
"""

from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from comine.base.progress import Progress
from comine.base.ragged import Array
from comine.errors import PatternLimitError, StudyError
from comine.limits import COUNT_WIDTH, MAX_RECORDS
from comine.mining.interfaces import Frequent
from comine.mining.judge import LocalJudge
from comine.mining.local import commonest
from comine.mining.margins import confidence_margins, confidence_width
from comine.mining.selection import Selection, select
from comine.protocols.floor import FlooredRecords
from comine.protocols.session import Outcome, Session
from comine.protocols.threshold import PooledThreshold
from comine.results.findings import ANTECEDENT, WHOLE
from comine.secure.alignment import Alignment, align
from comine.secure.shares import SharedBits, SharedNumbers
from comine.study.options import Options
from comine.v1.study_pb2 import Failure

_MOST = slice(1, 2)  # a row of bounds is (least, most), which serve the worst case and the best
_NEVER_FREQUENT = 1 << COUNT_WIDTH  # more than a pooled count


class _Questions(NamedTuple):
    """The site's patterns and then its rules, as rows of its list."""

    wholes: Array
    antecedents: Array
    patterns: int

    @staticmethod
    def of(own: Selection) -> "_Questions":
        rules = np.empty((0, 3), np.int64) if own.rules is None else own.rules
        wholes = np.append(own.kept, rules[:, WHOLE])
        antecedents = np.append(own.kept, rules[:, ANTECEDENT])
        return _Questions(wholes, antecedents, len(own.kept))


class _Bounds(NamedTuple):
    """For A's padded questions and then B's, the least and the most count at the site that did not ask."""

    wholes: SharedNumbers
    antecedents: SharedNumbers


def verify(session: Session, records: FlooredRecords) -> Outcome:
    options = session.options
    size = options.list_length(records.kind)
    session.check_confidence()
    threshold = PooledThreshold(session, options, len(records))
    threshold.check_floor(max(session.floors.sizes))

    session.report(Progress("listing the sites' own patterns"))
    listed, cutoff = commonest(records, size, options.max_size, least=records.floor)
    own = _own_selection(options, records, listed, cutoff, size)
    questions = _Questions.of(own)

    alignment = align(session.pair.transfers, listed.space.names(listed.patterns), size, size, session.report)

    most_if_unlisted = max(cutoff - 1, records.small_group)
    bounds = _look_up(session, alignment, listed.counts, most_if_unlisted, questions, size)

    session.report(Progress("judging"))
    judge = _Judge(session, records, questions, listed.counts, size)
    holds = judge.frequent(bounds, threshold.as_number())
    if options.min_confidence is not None:
        holds = session.arithmetic.both(holds, judge.confident(bounds, options.min_confidence))
    findings = own.compact().findings(records, session.floors)
    return Outcome(replace(findings, verdicts=judge.open(holds)), None)


def _own_selection(options: Options, records: FlooredRecords, listed: Frequent, cutoff: int, size: int) -> Selection:
    """The site's own patterns and rules that reach its floor, as rows of its list."""
    too_many = StudyError(Failure.FAILURE_LIST_SIZE)
    threshold = max(options.threshold(len(records)), records.floor)
    if cutoff > threshold:
        raise too_many
    frequent = listed.counts >= threshold
    try:
        _, kept, rules, *_ = select(listed.where(frequent), replace(options, max_patterns=size), LocalJudge())
    except PatternLimitError as error:
        raise too_many from error
    if len(kept) + (0 if rules is None else len(rules)) > size:
        raise too_many
    rows = np.flatnonzero(frequent)
    return Selection(listed, rows[kept], None if rules is None else rows[rules])


def _look_up(
    session: Session, alignment: Alignment, counts: Array, most_if_unlisted: int, questions: _Questions, size: int
) -> _Bounds:
    height = 1 << (2 * size - 1).bit_length()  # the gather needs a power of two, with room for both padded lists
    table = np.tile([0, most_if_unlisted], (height, 1))
    table[alignment.places] = counts[:, None]

    asked = len(questions.wholes)
    places = np.zeros(height, np.int64)
    places[:asked] = alignment.places[questions.wholes]
    places[size : size + asked] = alignment.places[questions.antecedents]

    of_a, of_b = session.pair.gather(table, places, session.report)
    wholes = SharedNumbers.joined([of_a[:size], of_b[:size]])
    antecedents = SharedNumbers.joined([of_a[size : 2 * size], of_b[size : 2 * size]])
    return _Bounds(wholes, antecedents)


class _Judge:
    """Judges rows like those of `_Bounds`, each in its worst case and in its best."""

    def __init__(
        self, session: Session, records: FlooredRecords, questions: _Questions, counts: Array, size: int
    ) -> None:
        self._arithmetic = session.pair
        self._records = records
        self._size = size
        self._first_own_row = 0 if session.pair.channel.is_a else size
        self._patterns = questions.patterns
        self._own_wholes = counts[questions.wholes]
        self._own_exceptions = counts[questions.antecedents] - self._own_wholes

    def _from_asker(self, values: Array, padding: int = 0) -> SharedNumbers:
        """A number for each row, which only the site that asks it knows."""
        terms = np.zeros((2 * self._size, 1), np.int64)
        own_rows = terms[self._first_own_row :][: self._size]
        own_rows[:] = padding
        own_rows[: len(values), 0] = values
        return SharedNumbers(terms)

    def frequent(self, bounds: _Bounds, threshold: SharedNumbers) -> SharedBits:
        """Padding always fails, and so tells nothing."""
        pooled = bounds.wholes + self._from_asker(self._own_wholes, padding=-_NEVER_FREQUENT)
        return self._arithmetic.nonnegative(pooled - threshold, COUNT_WIDTH + 2)

    def confident(self, bounds: _Bounds, confidence: Fraction) -> SharedBits:
        """Both cases take the antecedent at its most, since it is never rarer than the whole."""
        held_here = np.ones(2 * self._size, bool)
        held_here[self._first_own_row :][: self._size] = False
        exceptions = bounds.antecedents[:, _MOST] - bounds.wholes
        exceptions = self._records.exceptions_in_shares(self._arithmetic, exceptions, held_here)

        own_exceptions = self._own_exceptions.copy()
        own_exceptions[: self._patterns] = -MAX_RECORDS  # cancels the peer's: a pattern need not be confident
        margins = confidence_margins(
            bounds.wholes + self._from_asker(self._own_wholes),
            exceptions + self._from_asker(own_exceptions),
            confidence,
        )
        return self._arithmetic.nonnegative(margins, confidence_width(confidence) + 1)

    def open(self, holds: SharedBits) -> Array:
        """The asker's verdicts: in how many of the two cases each question holds.

        The worst case implies the best, so the two bits say no more than the verdict does.
        """
        for_a = holds[: self._size].reshape(-1)
        for_b = holds[self._size :].reshape(-1)
        cases = self._arithmetic.open_each(for_a, for_b).reshape(self._size, 2)
        verdicts: Array = cases[: len(self._own_wholes)].sum(axis=1)
        return verdicts
