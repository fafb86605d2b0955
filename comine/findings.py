"""A study's answer as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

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

    def compact(self) -> "Findings":
        """Without the rows that are neither kept nor part of a rule."""
        needed = np.zeros(self.table.height + 1, bool)
        needed[self.kept] = needed[-1] = True
        if self.rules is not None:
            needed[self.rules] = True
        if needed.all():
            return self
        rows = (np.cumsum(needed) - 1).astype(np.int32)
        return replace(
            self,
            table=self.table.where(needed[:-1]),
            kept=rows[self.kept],
            rules=None if self.rules is None else rows[self.rules],
            counts=None if self.counts is None else self.counts[needed],
        )
