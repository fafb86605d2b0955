"""From all the frequent patterns to those that were asked for, and their rules."""

from typing import NamedTuple

import numpy as np

from comine.base.progress import Progress, Report, silent
from comine.base.ragged import Array
from comine.mining.condensing import condense
from comine.mining.interfaces import Frequent, Judge, Prepared
from comine.mining.itemsets.rules import find_rules
from comine.results.findings import Findings
from comine.study.options import Options
from comine.study.schema import NO_FLOORS, Floors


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
        new_rows = (np.cumsum(needed) - 1).astype(np.int32)
        rules = None if self.rules is None else new_rows[self.rules]
        return Selection(self.frequent.where(needed), new_rows[self.kept], rules)

    def findings(self, records: Prepared, floors: Floors = NO_FLOORS) -> Findings:
        """With this site's counts."""
        space, patterns, counts = self.frequent
        table = space.spelled(patterns)
        counts = np.append(counts, len(records))
        return Findings(
            records.kind, space.labels, table, self.kept, self.rules, counts, floors=floors, of_one_site=True
        )


def select(frequent: Frequent, options: Options, judge: Judge, report: Report = silent) -> Selection:
    rules = None
    if options.min_confidence is not None:
        rules = find_rules(frequent, options.min_confidence, judge, options.pattern_limit("itemsets"), report)
    report(Progress(f"concluding, with {frequent.patterns.height:,} patterns"))
    kept = np.flatnonzero(condense(frequent, options.keep, judge))
    return Selection(frequent, kept, rules)
