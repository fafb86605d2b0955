"""The tables of the report: which rows they hold, and their columns in the form that templates/table.js reads."""

from functools import cached_property
from typing import Any

import numpy as np

from comine.base.ragged import Array
from comine.results.findings import ANTECEDENT, WHOLE
from comine.results.listing import Listing, RuleListing
from comine.results.result import Result
from comine.writers.phrases import band, figure, from_pooling, shown_figures
from comine.writers.report import packing
from comine.writers.report.opening import Highlight
from comine.writers.report.outcomes import Outcome, by_outcome
from comine.writers.report.shapes import packed_shapes

MOST_ROWS = 100_000
# The parts of MOST_ROWS that are set aside in a larger result.
_FOR_EACH_FIGURE = 0.04
_FOR_THE_SHORTEST = 0.2
_FOR_VERDICTS = {"fails": 0.4, "undecided": 0.1}

_MARKS = ["", "less than chance", "from pooling", "borderline", "borderline and less than chance"]
_NO_HIGH_END = -1


class Table:
    def __init__(self, listing: Listing, opening: list[Highlight]) -> None:
        self.listing = listing
        self.figures = shown_figures(listing)
        self._opening = [highlight for highlight in opening if type(highlight.listing) is type(listing)]

    @property
    def is_whole(self) -> bool:
        return len(self.listing) <= MOST_ROWS

    @property
    def has_intervals(self) -> bool:
        return "count_low" in self.listing.measure_names

    @property
    def ordering(self) -> str:
        if self.outcomes:
            return "They are grouped by what they lead to, and are not ranked."
        if self.listing.findings.ranked and "confidence" in self.figures:
            return "The strongest come first."
        if isinstance(self.listing, RuleListing):
            return "Those with the highest confidence come first."
        return "The commonest come first." if "support" in self.figures else "The largest come first."

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """Only rules that cannot be ranked are grouped."""
        if not isinstance(self.listing, RuleListing) or "confidence" in self.figures:
            return []
        positions = self._held
        if "support" in self.figures:  # its band alone, after --top-k
            positions = positions[np.argsort(-self.listing.measures(positions)["support_low"], kind="stable")]
        return by_outcome(self.listing, positions)

    @cached_property
    def positions(self) -> Array:
        """The rows that the page holds, in the order in which it first shows them."""
        if not self.outcomes:
            return self._held
        return np.array([position for outcome in self.outcomes for position in outcome.simplest + outcome.folded])

    def packed(self, result: Result) -> dict[str, Any]:
        measures = self.listing.measures(self.positions)
        columns = {name: _column(name, measures) for name in self.figures}
        if not isinstance(self.listing, RuleListing):
            columns["size"] = _spelled("size", self._sizes(self.positions))
        packed = {
            "total": len(self.listing),
            "shapes": packed_shapes(result, self.listing, self.positions),
            "columns": columns,
            "marks": _coded(_marks(measures, len(self.positions)), _MARKS),
        }
        if self.outcomes:
            folded = [position for outcome in self.outcomes for position in outcome.folded]
            packed["folded"] = packing.numbers(np.isin(self.positions, folded))
        return packed

    def _sizes(self, positions: Array) -> Array:
        findings = self.listing.findings
        sizes: Array = findings.form.sizes(findings.table)[self.listing.wholes(positions)]
        return sizes

    @cached_property
    def _held(self) -> Array:
        """Past the limit: the rows that matter most in each way, and then the first of the others."""
        positions = self.listing.positions
        if self.is_whole:
            return positions
        measures = self.listing.measures(positions)
        named = [key for each in self._opening for key in _keys(each.listing, each.positions).tolist()]
        wanted = [np.flatnonzero(np.isin(_keys(self.listing, positions), named))]
        if "verdict" in measures:
            for verdict, part in _FOR_VERDICTS.items():
                wanted.append(np.flatnonzero(measures["verdict"] == verdict)[: _rows_in(part)])
        for name in self.figures:
            if name != "verdict":
                wanted.append(_most_notable(name, measures))
        wanted.append(np.argsort(self._sizes(positions), kind="stable")[: _rows_in(_FOR_THE_SHORTEST)])
        wanted.append(positions[:MOST_ROWS])

        in_turn = np.concatenate(wanted)
        _, firsts = np.unique(in_turn, return_index=True)
        return np.sort(in_turn[np.sort(firsts)[:MOST_ROWS]])


def _keys(listing: Listing, positions: Array) -> Array:
    """A number for each row, by which it is known in any listing of the same findings."""
    if not isinstance(listing, RuleListing):
        return listing.wholes(positions)
    rules = listing.table_rows(positions).astype(np.int64)
    keys: Array = rules[:, WHOLE] * listing.findings.table.height + rules[:, ANTECEDENT]
    return keys


def _rows_in(part: float) -> int:
    return int(part * MOST_ROWS)


def _most_notable(name: str, measures: dict[str, Array]) -> Array:
    """The positions of the highest values, or of the lowest p-values. Undefined ones sort last."""
    values = measures[name] if name in measures else measures[f"{name}_low"]
    rows = _rows_in(_FOR_EACH_FIGURE)
    return np.argpartition(values if name == "p_value" else -values, rows)[:rows]


def _column(name: str, measures: dict[str, Array]) -> dict[str, Any]:
    low, high = measures.get(f"{name}_low"), measures.get(f"{name}_high")
    if low is None or high is None:
        return _spelled(name, measures[name])
    if name not in measures:
        return _bands(name, low, high)
    return _spelled(name, measures[name]) | {"low": _spelled(name, low), "high": _spelled(name, high)}


def _spelled(name: str, values: Array) -> dict[str, Any]:
    """Each distinct value is spelled once. Codes rise with the values, and an undefined one has no text."""
    distinct, codes = np.unique(values, return_inverse=True)
    return _coded(codes, [figure(name, value) if value == value else "" for value in distinct.tolist()])


def _bands(name: str, lows: Array, highs: Array) -> dict[str, Any]:
    # As one complex number, the two ends sort as a pair.
    distinct, codes = np.unique(lows + 1j * np.nan_to_num(highs, nan=_NO_HIGH_END), return_inverse=True)
    texts = []
    for ends in distinct.tolist():
        high = None if ends.imag == _NO_HIGH_END else ends.imag
        texts.append("" if np.isnan(ends.real) else band(name, ends.real, high))
    return _coded(codes, texts)


def _coded(codes: Array, texts: list[str]) -> dict[str, Any]:
    return {"codes": packing.numbers(codes), "texts": packing.entries(texts)}


def _marks(measures: dict[str, Array], rows: int) -> Array:
    """For each row, a place in _MARKS."""
    marks = np.zeros(rows, np.uint8)
    name = "adjusted_lift" if measures.keys() & {"adjusted_lift", "adjusted_lift_high"} else "lift"
    if f"{name}_high" in measures:
        marks[measures[f"{name}_high"] <= 1] = _MARKS.index("less than chance")
    elif name in measures:
        marks[measures[name].round(2) < 1] = _MARKS.index("less than chance")
    if measures.keys() >= {"lift", "adjusted_lift"}:
        marks[from_pooling(measures["lift"], measures["adjusted_lift"])] = _MARKS.index("from pooling")
    if "borderline" in measures:  # only in a release, which has no adjusted lift
        is_marked = marks > 0
        marks[measures["borderline"] & is_marked] = _MARKS.index("borderline and less than chance")
        marks[measures["borderline"] & ~is_marked] = _MARKS.index("borderline")
    return marks
