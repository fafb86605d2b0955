"""`discover`: both sites learn exactly the patterns and rules of the union.

Every candidate follows from patterns that are already public, so what is opened follows from the output.
"""

from dataclasses import replace

import numpy as np

from comine.errors import PatternLimitError
from comine.lattice import Counter, Frequent
from comine.mining import select
from comine.protocols.session import Outcome, Session
from comine.protocols.vocabulary import frequent_keys
from comine.ragged import Ragged
from comine.secure.shares import share_of_sum


def discover(session: Session) -> Outcome:
    records, options = session.records, session.options
    session.check_floor()

    session.report("finding the frequent labels")
    keys, counts = frequent_keys(session)
    space = records.space(keys)
    counter = records.counter(space)

    levels = [Frequent(space, space.seeds(), counts)]
    while levels[-1].patterns.height and len(levels) != options.max_size:
        levels.append(_next_level(session, counter, levels))

    session.report("concluding")
    own = select(Frequent.joined(space, levels), options, session.comparator).compact().findings(records)
    if own.counts is not None and options.reveal == "counts":
        return Outcome(own, replace(own, counts=share_of_sum(session.channel, own.counts)))
    return Outcome(own, replace(own, counts=None))


def _next_level(session: Session, counter: Counter, levels: list[Frequent]) -> Frequent:
    comparator, limit = session.comparator, session.options.pattern_limit(session.records.kind)
    space, level, _ = levels[-1]
    _refuse_hopeless(session, counter, space.witnesses(level, session.options.max_size, limit))
    found, parts = sum(earlier.patterns.height for earlier in levels), []
    for candidates in space.extend(level):
        session.report(f"size {len(levels) + 1}: {found:,} patterns from {comparator.comparisons:,} comparisons")
        counts = counter.count(candidates)
        parts.append(Frequent(space, candidates, counts).where(comparator.open(session.frequent(counts))))
        found += parts[-1].patterns.height
        if found > limit:
            raise PatternLimitError
    return Frequent.joined(space, parts)


def _refuse_hopeless(session: Session, counter: Counter, witnesses: Ragged) -> None:
    """Open one bit, which is 0 in every study that finishes."""
    if witnesses.height:
        shares = session.frequent(counter.count(witnesses))
        if session.comparator.open(session.comparator.any(shares, np.array([witnesses.height])))[0]:
            raise PatternLimitError
