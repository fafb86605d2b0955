"""`discover`: both sites learn the patterns and rules of the union.

Every candidate follows from patterns that are already public, so what is opened follows from the output. The one
exception is `--min-lift`, which is put to the confident rules, and so shows the sites those too.
"""

from fractions import Fraction

import numpy as np

from comine.base.progress import Progress
from comine.mining.interfaces import Frequent
from comine.mining.levels import climb
from comine.mining.selection import Selection, select
from comine.protocols.figures import for_analyst
from comine.protocols.floor import FlooredRecords
from comine.protocols.judge import EverywhereJudge, JointJudge
from comine.protocols.session import Outcome, Session
from comine.protocols.vocabulary import frequent_keys

_JUDGES = {"pooled": JointJudge, "everywhere": EverywhereJudge}
_RULES_AT_ONCE = 2**20


def discover(session: Session, records: FlooredRecords) -> Outcome:
    options = session.options
    judge = _JUDGES[options.holds](session, records)

    session.report(Progress("finding the frequent labels"))
    keys, counts = frequent_keys(session, records, judge)
    space = records.space(keys)
    counter = records.counter(space)

    seeds = Frequent(space, space.seeds(), counts)
    frequent = climb(seeds, counter, judge, options.max_size, options.pattern_limit(records.kind), session.report)
    selection = select(frequent, options, judge, session.report)
    if options.min_lift:
        selection = _beyond_chance(session, selection, judge, options.min_lift)
    selection = selection.compact()

    own = selection._replace(frequent=counter.for_own_result(selection.frequent)).findings(records, session.floors)
    return Outcome(own, for_analyst(session, records, own, selection.frequent.counts))


def _beyond_chance(session: Session, selection: Selection, judge: JointJudge, lift: Fraction) -> Selection:
    """A larger consequent can have a higher lift, so this cannot prune the search for rules, and comes after it."""
    rules = selection.rules
    if rules is None:
        return selection
    lifted = np.empty(len(rules), bool)
    for start in range(0, len(rules), _RULES_AT_ONCE):
        session.report(Progress("comparing the rules with chance", start, len(rules)))
        batch = slice(start, start + _RULES_AT_ONCE)
        wholes, antecedents, consequents = selection.frequent.counts[rules[batch]].T
        lifted[batch] = judge.lifted(wholes, antecedents, consequents, lift)
    return selection._replace(rules=rules[lifted])
