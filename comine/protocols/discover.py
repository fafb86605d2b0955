"""`discover`: both sites learn the patterns and rules of the union.

Every candidate follows from patterns that are already public, so what is opened follows from the output.
"""

from dataclasses import replace

import numpy as np

from comine.base.progress import Progress
from comine.mining.interfaces import Frequent
from comine.mining.levels import climb
from comine.mining.selection import select
from comine.protocols.floor import FlooredRecords
from comine.protocols.judge import JointJudge
from comine.protocols.session import Outcome, Session
from comine.protocols.vocabulary import frequent_keys
from comine.secure.shares import SharedNumbers


def discover(session: Session, records: FlooredRecords) -> Outcome:
    options = session.options
    judge = JointJudge(session.arithmetic, session.pooled_threshold(len(records)), records)

    session.report(Progress("finding the frequent labels"))
    keys, counts = frequent_keys(session, records, judge)
    space = records.space(keys)
    counter = records.counter(space)

    seeds = Frequent(space, space.seeds(), counts)
    frequent = climb(seeds, counter, judge, options.max_size, options.pattern_limit(records.kind), session.report)
    selection = select(frequent, options, judge, session.report).compact()

    own = selection._replace(frequent=counter.for_own_result(selection.frequent)).findings(records, session.floors)
    if options.reveal != "counts":
        return Outcome(own, replace(own, counts=None))
    pooled_counts = SharedNumbers(np.append(selection.frequent.counts, len(records)))
    return Outcome(own, replace(own, counts=session.arithmetic.open_to_analyst(pooled_counts)))
