"""From all the frequent patterns to those that were asked for, and their rules."""

from typing import NamedTuple

import numpy as np

from comine.base.progress import Progress, Report, silent
from comine.base.ragged import Array
from comine.mining.condensing import condense
from comine.mining.interfaces import Counter, Frequent, Judge, Prepared
from comine.mining.itemsets.rules import find_rules
from comine.results.findings import Findings
from comine.study.options import Options
from comine.study.schema import NO_FLOORS, Floors


class Selection(NamedTuple):
    """Patterns, with the rows of those to report and of each rule's whole, antecedent and consequent."""

    frequent: Frequent
    kept: Array
    rules: Array | None
    others: Array | None = None  # in a contrast, each kept row's count among the other records
    steps: Array | None = None  # as in `Findings`

    def condensed(self, options: Options, judge: Judge) -> "Selection":
        """With only the patterns of --keep. All the frequent ones must be present, unless that is "all"."""
        if options.is_trimmed and options.keep == "maximal":  # which are depends on where the analyst cuts
            return self
        wanted = condense(self.frequent, options.keep, judge)
        return self._replace(kept=self.kept[wanted[self.kept]])

    def with_others(self, counter: Counter) -> "Selection":
        others = np.zeros(self.frequent.patterns.height, np.int64)
        others[self.kept] = counter.count(self.frequent.patterns.take(self.kept))
        return self._replace(others=others)

    def for_result(self, options: Options) -> "Selection":
        """With no more than the result, and the work that is left to the analyst, need."""
        selection = self._with_steps() if options.needs_steps else self
        return selection if options.is_trimmed else selection.compact()

    def _with_steps(self) -> "Selection":
        parents = self.frequent.space.parents(self.frequent.patterns)
        return self._replace(steps=np.stack([parents.owners, parents.values], axis=1))

    def compact(self) -> "Selection":
        """Without the patterns that are neither kept nor part of a rule."""
        needed = np.zeros(self.frequent.patterns.height, bool)
        needed[self.kept] = True
        if self.rules is not None and not needed.all():
            needed[self.rules] = True
        if needed.all():
            return self
        needed_first = np.argsort(~needed, kind="stable")
        new_rows = np.argsort(needed_first).astype(np.int32)
        return Selection(
            self.frequent.where(needed),
            new_rows[self.kept],
            None if self.rules is None else new_rows[self.rules],
            None if self.others is None else self.others[needed],
            None if self.steps is None else new_rows[self.steps],
        )

    def findings(self, records: Prepared, floors: Floors = NO_FLOORS, other_records: int = 0) -> Findings:
        """With this site's counts."""
        space, patterns, counts, cubes = self.frequent
        return Findings(
            records.kind,
            space.labels,
            space.spelled(patterns),
            self.kept,
            self.rules,
            counts=np.append(counts, len(records)),
            floors=floors,
            of_one_site=True,
            is_contrast=self.others is not None,
            others=None if self.others is None else np.append(self.others, other_records),
            steps=self.steps,
            cubes=cubes,
        )


def select(frequent: Frequent, options: Options, judge: Judge, report: Report = silent) -> Selection:
    rules = None
    if options.min_confidence is not None and options.finds_rules:
        rules = find_rules(frequent, options.min_confidence, judge, options.pattern_limit("itemsets"), report)
    report(Progress(f"concluding, with {frequent.patterns.height:,} patterns"))
    return Selection(frequent, np.arange(frequent.patterns.height), rules).condensed(options, judge)
