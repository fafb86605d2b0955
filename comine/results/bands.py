"""Public bands of figures. With `--reveal bands` the analyst learns which one each figure lies in, and no more."""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from comine.base.ragged import Array
from comine.study.options import Options


def _fractions(text: str) -> list[Fraction]:
    return [Fraction(word) for word in text.split()]


def _series(powers_of_ten: Iterable[int]) -> list[Fraction]:
    """Round numbers, each at most two thirds larger than the last."""
    return [step * Fraction(10) ** power for power in powers_of_ten for step in _fractions("1 1.5 2 3 5 7")]


_EDGES = {
    "records": _series(range(1, 9)) + _fractions("1e9 2e9"),
    "support": _series(range(-5, 0)) + _fractions("0.9"),
    "confidence": _fractions("0.01 0.02 0.05 0.1 0.2 0.3 0.4 0.5 0.6 0.7 0.8 0.9 0.95 0.99"),
    "adjusted_lift": _fractions("0.5 0.8 1 1.1 1.25 1.5 2 3 5 10 20 50 100"),
}


def lower_ends(figure: str, options: Options) -> list[Fraction]:
    """Where each band starts. The first starts at the study's own threshold, which every row is known to reach."""
    thresholds = {
        "support": options.min_support,
        "confidence": options.min_confidence,
        "adjusted_lift": options.min_lift,
    }
    lowest = thresholds.get(figure) or Fraction(0)
    return [lowest, *(edge for edge in _EDGES[figure] if edge > lowest)]


class Banded(NamedTuple):
    """One figure of many rows. A band runs from its lower end to that of the next, and the top one has no end."""

    lower_ends: Array
    numbers: Array  # of each row's band

    def lows(self, rows: Array) -> Array:
        lows: Array = self.lower_ends[self.numbers[rows]]
        return lows

    def highs(self, rows: Array) -> Array:
        highs: Array = np.append(self.lower_ends[1:], np.nan)[self.numbers[rows]]
        return highs

    def columns(self, figure: str, rows: Array) -> dict[str, Array]:
        return {f"{figure}_low": self.lows(rows), f"{figure}_high": self.highs(rows)}


RULE_FIGURES = ("confidence", "adjusted_lift")  # "support" has a band for each row of the table, "records" just one
