"""`verify`: each site learns which of its own patterns and rules hold in the union, and nobody else sees them.

Each site lists its commonest patterns down to a private cut-off. A count at the peer is then either known in
shares or lies between 0 and that cut-off, so every question is judged in its worst case and in its best.
"""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from comine.base.ragged import Array
from comine.errors import PatternLimitError, StudyError
from comine.limits import COUNT_WIDTH
from comine.mining.interfaces import Frequent
from comine.mining.itemsets.rules import confidence_margins, confidence_width
from comine.mining.judge import LocalJudge
from comine.mining.local import commonest
from comine.mining.selection import Selection, select
from comine.protocols.session import Outcome, Session
from comine.secure.alignment import align
from comine.secure.arithmetic import nonnegative
from comine.secure.gather import gather
from comine.v1.study_pb2 import Failure

_MOST = 1  # a row of bounds is (least, most)


def verify(session: Session) -> Outcome:
    records, size = session.records, session.options.list_length(session.records.kind)
    session.check_floor()

    listed, cutoff = commonest(records, size, session.options.max_size)
    own = _own_patterns(session, listed, cutoff, size)
    alignment = align(session.channel, listed.space.names(listed.patterns), size, size)

    bounds = np.tile([0, cutoff - 1], (1 << (2 * size - 1).bit_length(), 1))
    bounds[alignment.places] = listed.counts[:, None]
    questions = _questions(own)
    places = np.zeros(len(bounds), np.int64)
    places[: questions.size] = alignment.places[questions].ravel()
    asked, held = (
        rows[: 2 * size].reshape(size, 2, 2) for rows in gather(session.comparator.transfers, bounds, places)
    )

    asked[: len(questions)] += listed.counts[questions][:, :, None]
    verdicts = _judge(session, asked, held, patterns=len(own.kept), questions=len(questions))
    return Outcome(replace(own.compact().findings(records), verdicts=verdicts), None)


def _own_patterns(session: Session, listed: Frequent, cutoff: int, size: int) -> Selection:
    """The site's own patterns and rules, as rows of its list."""
    threshold = session.options.threshold(len(session.records))
    rows = np.flatnonzero(listed.counts >= threshold)
    try:
        if cutoff > threshold:
            raise PatternLimitError
        _, kept, rules = select(
            listed.where(listed.counts >= threshold), replace(session.options, max_patterns=size), LocalJudge()
        )
        if len(kept) + (0 if rules is None else len(rules)) > size:
            raise PatternLimitError
    except PatternLimitError as error:
        raise StudyError(Failure.FAILURE_LIST_SIZE) from error
    return Selection(listed, rows[kept], None if rules is None else rows[rules])


def _questions(own: Selection) -> Array:
    """For each pattern and then each rule, the rows of its whole and of its antecedent."""
    patterns = np.repeat(own.kept[:, None], 2, axis=1)
    return patterns if own.rules is None else np.concatenate([patterns, own.rules[:, :2]])


def _judge(session: Session, asked: Array, held: Array, *, patterns: int, questions: int) -> Array:
    """From shares of pooled counts, as [question, whole or antecedent, least or most], to the asker's verdicts."""
    comparator, confidence, size = session.comparator, session.options.min_confidence, len(asked)
    own = slice(0, size) if session.channel.is_a else slice(size, None)
    counts = np.concatenate([asked, held] if session.channel.is_a else [held, asked])
    wholes, antecedents = counts[:, 0], counts[:, 1, _MOST:]

    margins = wholes - session.threshold_share()
    margins[own][questions:] -= 1 << COUNT_WIDTH  # padding always fails, and so tells nothing
    holds = nonnegative(comparator, margins.ravel(), COUNT_WIDTH + 2)
    if confidence is not None:
        margins = confidence_margins(wholes, antecedents, confidence)
        margins[own][:patterns] += _beyond_doubt(confidence)  # a pattern need not be confident
        holds = comparator.both(holds, nonnegative(comparator, margins.ravel(), confidence_width(confidence) + 1))

    # The worst case implies the best, so the two bits say no more than the verdict does.
    mine, theirs = holds.reshape(2, -1)[:: 1 if session.channel.is_a else -1]
    verdicts: Array = comparator.open_own(mine, theirs).reshape(size, 2)[:questions].sum(axis=1)
    return verdicts


def _beyond_doubt(confidence: Fraction) -> int:
    """More than any unlisted count at the peer can take from the margin of a pattern against itself."""
    return confidence.numerator << (COUNT_WIDTH - 1)
