"""The tests of `discover` that come after frequency: of rules, and of a contrast's patterns."""

from collections.abc import Callable
from fractions import Fraction

import numpy as np

from comine.base.progress import Progress
from comine.base.ragged import Array
from comine.errors import PatternLimitError
from comine.mining.interfaces import Frequent
from comine.mining.itemsets.rules import find_rules
from comine.mining.margins import Implications
from comine.mining.selection import Selection
from comine.protocols.floor import FlooredRecords
from comine.protocols.judge import JointJudge
from comine.protocols.session import Session

_AT_ONCE = 2**20


def with_rules(
    session: Session, records: FlooredRecords, frequent: Frequent, judge: JointJudge, limit: int
) -> Selection:
    """All the patterns, and the rules among them if those are asked for."""
    options = session.options
    selection = Selection(frequent, np.arange(frequent.patterns.height), None)
    if options.min_confidence is None or not options.finds_rules:
        return selection
    # The limit is on the confident rules, since a lift cannot prune the search for them.
    confident_limit = options.pattern_limit(records.kind) if options.min_lift else limit
    rules = find_rules(frequent, options.min_confidence, judge, confident_limit, session.report)
    return beyond_chance(session, records, selection._replace(rules=rules), judge, limit)


def beyond_chance(
    session: Session, records: FlooredRecords, selection: Selection, judge: JointJudge, limit: int
) -> Selection:
    """Only the rules that reach --min-lift."""
    rules = selection.rules
    if rules is None or not session.options.min_lift:
        return selection
    counts = selection.frequent.counts
    lifted = _passing(session, judge, len(rules), lambda batch: records.of_rules(counts[rules[batch]]), None)
    if lifted.sum() > limit:
        raise PatternLimitError
    return selection._replace(rules=rules[lifted])


def leading_to_target(session: Session, records: FlooredRecords, selection: Selection, judge: JointJudge) -> Selection:
    """Only the patterns for which "pattern → target" reaches --min-confidence and --min-lift."""
    options = session.options
    others = selection.others
    if others is None or not (options.min_confidence or options.min_lift):
        return selection
    kept = selection.kept

    def implications(batch: slice) -> Implications:
        return records.of_contrast(selection.frequent.counts[kept[batch]], others[kept[batch]])

    return selection._replace(kept=kept[_passing(session, judge, len(kept), implications, options.min_confidence)])


def _passing(
    session: Session,
    judge: JointJudge,
    height: int,
    implications: Callable[[slice], Implications],
    confidence: Fraction | None,
) -> Array:
    passing = np.empty(height, bool)
    for start in range(0, height, _AT_ONCE):
        session.report(Progress("comparing with chance", start, height))
        batch = slice(start, start + _AT_ONCE)
        passing[batch] = judge.strong(implications(batch), confidence, session.options.min_lift)
    return passing
