"""From all the frequent patterns to those that were asked for."""

from typing import NamedTuple

import numpy as np

from comine.base.ragged import Array
from comine.mining.condensing import condense
from comine.mining.interfaces import Frequent, Judge, Prepared
from comine.mining.itemsets.rules import find_rules
from comine.results.findings import Findings
from comine.study.options import Options


class Selection(NamedTuple):
    """Patterns, with the rows of those to report and of each rule's whole, antecedent and consequent."""

    frequent: Frequent
    kept: Array
    rules: Array | None

    def compact(self) -> "Selection":
        """Without the patterns that are neither kept nor part of a rule."""
        needed = np.zeros(self.frequent.patterns.height, bool)
        needed[self.kept] = True
        if self.rules is not None and not needed.all():
            needed[self.rules] = True
        if needed.all():
            return self
        rows = (np.cumsum(needed) - 1).astype(np.int32)
        return Selection(self.frequent.where(needed), rows[self.kept], None if self.rules is None else rows[self.rules])

    def findings(self, records: Prepared) -> Findings:
        """With this site's counts."""
        space, patterns, counts = self.frequent
        counts = np.append(counts, len(records))
        return Findings(records.kind, space.labels, space.spelled(patterns), self.kept, self.rules, counts)


def select(frequent: Frequent, options: Options, judge: Judge) -> Selection:
    """From all the frequent patterns to those that were asked for, and their rules."""
    rules = None
    if options.min_confidence is not None:
        rules = find_rules(frequent, options.min_confidence, judge, options.pattern_limit("itemsets"))
    return Selection(frequent, np.flatnonzero(condense(frequent, options.keep, judge)), rules)
