"""A study's answer as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.results.forms import Form
from comine.study.kinds import KINDS, Kind
from comine.study.schema import NO_FLOORS, Floors

# The columns of `Findings.rules`.
WHOLE, ANTECEDENT, CONSEQUENT = range(3)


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
    floors: Floors = NO_FLOORS

    @cached_property
    def form(self) -> Form:
        form_class: type[Form] = KINDS[self.kind].form.load()
        return form_class(self.labels)

    @property
    def records(self) -> int | None:
        return None if self.counts is None else int(self.counts[-1])

    @property
    def rule_rows(self) -> Array:
        """`rules`, also where none were asked for."""
        return np.empty((0, 3), np.int32) if self.rules is None else self.rules


def rule_figures(counts: Array, rules: Array) -> dict[str, Array]:
    """The confidence and the lift of rules, from `Findings.counts`."""
    records = float(counts[-1])
    wholes = counts[rules[:, WHOLE]]
    # A site's own records may lack a side of a joint rule.
    antecedents = np.maximum(counts[rules[:, ANTECEDENT]], 1)
    consequents = np.maximum(counts[rules[:, CONSEQUENT]], 1)
    return {"confidence": wholes / antecedents, "lift": wholes * records / (antecedents * consequents.astype(float))}
