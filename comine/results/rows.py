"""The rows of a result, as users get them. A figure that the study does not reveal, or that is undefined, is None."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeVar, overload

import numpy as np

from comine.base.ragged import Array

Verdict = Literal["fails", "undecided", "holds"]
Row = TypeVar("Row")

_ROWS_AT_ONCE = 4096
_ROWS_IN_REPR = 3


class Itemset(NamedTuple):
    items: tuple[str, ...]
    count: int | None = None  # type: ignore[assignment]
    support: float | None = None
    verdict: Verdict | None = None
    count_low: int | None = None
    count_high: int | None = None
    support_low: float | None = None
    support_high: float | None = None
    # In a contrast, of "pattern → target":
    others: int | None = None
    confidence: float | None = None
    confidence_low: float | None = None
    confidence_high: float | None = None
    lift: float | None = None
    adjusted_lift: float | None = None
    adjusted_lift_low: float | None = None
    adjusted_lift_high: float | None = None
    odds_ratio: float | None = None
    odds_ratio_low: float | None = None
    odds_ratio_high: float | None = None
    p_value: float | None = None
    borderline: bool | None = None  # in a release: whether the true count could be below the threshold


class Subgraph(NamedTuple):
    vertices: tuple[str, ...]
    edges: tuple[tuple[int, int, str], ...]
    count: int | None = None  # type: ignore[assignment]
    support: float | None = None
    verdict: Verdict | None = None
    count_low: int | None = None
    count_high: int | None = None
    support_low: float | None = None
    support_high: float | None = None
    smarts: str | None = None  # of a molecule's fragment
    # In a contrast, of "pattern → target":
    others: int | None = None
    confidence: float | None = None
    confidence_low: float | None = None
    confidence_high: float | None = None
    lift: float | None = None
    adjusted_lift: float | None = None
    adjusted_lift_low: float | None = None
    adjusted_lift_high: float | None = None
    odds_ratio: float | None = None
    odds_ratio_low: float | None = None
    odds_ratio_high: float | None = None
    p_value: float | None = None
    borderline: bool | None = None  # in a release: whether the true count could be below the threshold


class Rule(NamedTuple):
    antecedent: tuple[str, ...]
    consequent: tuple[str, ...]
    count: int | None = None  # type: ignore[assignment]
    support: float | None = None
    confidence: float | None = None
    lift: float | None = None
    verdict: Verdict | None = None
    count_low: int | None = None
    count_high: int | None = None
    support_low: float | None = None
    support_high: float | None = None
    confidence_low: float | None = None
    confidence_high: float | None = None
    lift_low: float | None = None
    lift_high: float | None = None
    adjusted_lift: float | None = None
    adjusted_lift_low: float | None = None
    adjusted_lift_high: float | None = None
    odds_ratio: float | None = None
    odds_ratio_low: float | None = None
    odds_ratio_high: float | None = None
    p_value: float | None = None
    borderline: bool | None = None  # in a release: whether the true count could be below the threshold


class Rows(Sequence[Row]):
    """A read-only list whose rows are made when they are read."""

    def __init__(self, length: int, make: Callable[[Array], list[Row]]) -> None:
        self._length = length
        self._make = make

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        chosen = range(self._length)[index]
        if isinstance(chosen, range):
            return self._make(np.arange(chosen.start, chosen.stop, chosen.step))
        return self._make(np.array([chosen]))[0]

    def __iter__(self) -> Iterator[Row]:
        for start in range(0, self._length, _ROWS_AT_ONCE):
            yield from self[start : start + _ROWS_AT_ONCE]

    def __repr__(self) -> str:
        shown = [repr(row) for row in self[:_ROWS_IN_REPR]]
        if self._length > _ROWS_IN_REPR:
            shown.append("…")
        return f"<{self._length:,} rows: {', '.join(shown)}>"
