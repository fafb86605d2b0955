"""A study's answer as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

from comine.base.ragged import Array, Ragged
from comine.study.schema import Kind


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
