"""A study's answer as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from comine.lattice import Frequent, Prepared
from comine.ragged import Array, Ragged
from comine.study import Kind


@dataclass(frozen=True, eq=False)
class Findings:
    """`Findings` in protos/comine/v1/result.proto describes the fields."""

    kind: Kind
    labels: Sequence[str]
    table: Ragged
    kept: Array
    rules: Array | None = None
    counts: Array | None = None
    verdicts: Array | None = None
    intervals: Array | None = None
    cut_short: bool = False


def lifts(counts: Array, records: int) -> Array:
    """From rows of the counts of a rule's whole, antecedent and consequent."""
    lift: Array = counts[:, 0] * float(records) / (counts[:, 1] * counts[:, 2].astype(float))
    return lift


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
