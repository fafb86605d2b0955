"""`--patterns`: the named patterns and rules as rows of a table, and the thresholds put to them."""

from typing import NamedTuple

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.mining.interfaces import Frequent, Judge, Space, StoredRecords
from comine.mining.selection import Selection
from comine.results.findings import ANTECEDENT, WHOLE
from comine.study.kinds import KINDS, Kind
from comine.study.named import is_rule, shapes_of
from comine.study.options import Options


class Listed(NamedTuple):
    """A selection that has yet to be counted. All of it is public."""

    space: Space
    patterns: Ragged
    kept: Array
    rules: Array | None

    def selection(self, counts: Array) -> Selection:
        return Selection(Frequent(self.space, self.patterns, counts), self.kept, self.rules)


def listed(kind: Kind, options: Options) -> Listed:
    """Rows that are one pattern under the study's conventions, such as `Milk` and `milk`, become one."""
    shapes = shapes_of(options.patterns)
    patterns = [shape for shape in shapes if not is_rule(shape)]
    parts_of_rules = []
    for rule in filter(is_rule, shapes):
        sides = rule["antecedent"], rule["consequent"]
        parts_of_rules += [{"items": items} for items in (sides[0] + sides[1], *sides)]
    records_class: type[StoredRecords] = KINDS[kind].records.load()
    space, forms = records_class.as_patterns(patterns + parts_of_rules, options)

    numbers: dict[bytes, int] = {}
    rows = np.array([numbers.setdefault(form.tobytes(), len(numbers)) for form in forms.split(forms.values)])
    _, first_mentions = np.unique(rows, return_index=True)
    kept = np.unique(rows[: len(patterns)])
    rules = np.unique(rows[len(patterns) :].reshape(-1, 3), axis=0) if parts_of_rules else None
    return Listed(space, forms.take(first_mentions), kept, rules)


def passing(selection: Selection, options: Options, judge: Judge) -> Selection:
    """Those that meet the thresholds, if there are any. The sides of rules are not judged."""
    if not options.has_threshold:
        return selection
    counts = selection.frequent.counts
    kept = selection.kept[judge.frequent(counts[selection.kept])]
    rules = selection.rules
    if rules is not None:
        rules = rules[judge.frequent(counts[rules[:, WHOLE]])]
        if options.min_confidence:
            wholes, antecedents = counts[rules[:, WHOLE]], counts[rules[:, ANTECEDENT]]
            rules = rules[judge.confident(wholes, antecedents, options.min_confidence)]
    return selection._replace(kept=kept, rules=rules)
