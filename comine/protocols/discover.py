"""`discover`: both sites learn exactly the patterns and rules of the union.

Every candidate follows from patterns that are already public, so what is opened follows from the output.
"""

from dataclasses import replace

import numpy as np

from comine.base.ragged import Array
from comine.mining.interfaces import Frequent
from comine.mining.levels import climb
from comine.mining.selection import select
from comine.protocols.session import Outcome, Session
from comine.protocols.vocabulary import frequent_keys
from comine.secure.shares import share_of_sum


def discover(session: Session) -> Outcome:
    records, options, comparator = session.records, session.options, session.comparator
    session.check_floor()

    session.report("finding the frequent labels")
    keys, counts = frequent_keys(session)
    space = records.space(keys)

    def which_frequent(counts: Array) -> Array:
        session.report(f"{comparator.comparisons:,} candidates compared")
        return comparator.open(session.frequent(counts))

    def any_frequent(counts: Array) -> bool:
        """One bit, which is 0 in every study that finishes."""
        return bool(comparator.open(comparator.any(session.frequent(counts), np.array([len(counts)])))[0])

    seeds, limit = Frequent(space, space.seeds(), counts), options.pattern_limit(records.kind)
    frequent = climb(seeds, records.counter(space), which_frequent, any_frequent, options.max_size, limit)

    session.report("concluding")
    own = select(frequent, options, comparator).compact().findings(records)
    if own.counts is not None and options.reveal == "counts":
        return Outcome(own, replace(own, counts=share_of_sum(session.channel, own.counts)))
    return Outcome(own, replace(own, counts=None))
