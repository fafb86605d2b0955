"""The patterns or the rules of findings in the order of the output, as columns or as rows.

A position is a place in that order. Writers take a block of positions at a time, so memory stays bounded.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np

from comine.base.ragged import Array, batches
from comine.results.findings import ANTECEDENT, CONSEQUENT, WHOLE, Findings
from comine.results.forms import Spell
from comine.results.rows import Rows, Rule, Verdict
from comine.results.smarts import smarts

Part = Literal["patterns", "rules"]

VERDICTS = np.array(get_args(Verdict), object)
NO_POSITIONS = np.empty(0, np.int64)
_BLOCK_VALUES = 2**19
_LENGTH_BITS = 24  # more than the length of any row


class Listing(ABC):
    def __init__(self, findings: Findings) -> None:
        self.findings = findings

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def row_type(self) -> type: ...

    @abstractmethod
    def wholes(self, positions: Array) -> Array:
        """The rows of the findings' table that hold these patterns, or the whole itemsets of these rules."""

    @abstractmethod
    def shapes(self, positions: Array, spell: Spell = str) -> dict[str, list[Any]]:
        """The columns that say what each one is, with every label passed through `spell`."""

    @abstractmethod
    def _verdict_places(self, positions: Array) -> Array:
        """Where `Findings.verdicts` has these."""

    @abstractmethod
    def _implication_places(self, positions: Array) -> Array | None:
        """Where these stand among the findings' implications, or None if they are none."""

    def texts(self, positions: Array) -> dict[str, list[str | None]]:
        """The columns that spell each one in some other way."""
        return {}

    @property
    def positions(self) -> Array:
        return np.arange(len(self))

    @property
    def shape_names(self) -> list[str]:
        return list(self.shapes(NO_POSITIONS))

    @property
    def measure_names(self) -> list[str]:
        return list(self.measures(NO_POSITIONS))

    def blocks(self) -> list[Array]:
        """All the positions, in runs that are small enough to turn into Python objects at once."""
        lengths = self.findings.table.lengths[self.wholes(self.positions)]
        return [np.arange(start, stop) for start, stop in batches(lengths, _BLOCK_VALUES)]

    def measures(self, positions: Array) -> dict[str, Array]:
        """The columns of figures that the study reveals. One that is undefined for a row is NaN there."""
        findings = self.findings
        wholes = self.wholes(positions)
        columns = findings.pattern_figures(wholes)
        places = self._implication_places(positions)
        if places is not None:
            columns |= findings.ratios(places)
        if findings.intervals is not None:
            columns["count_low"], columns["count_high"] = findings.intervals[wholes].T
        if findings.verdicts is not None:
            columns["verdict"] = VERDICTS[findings.verdicts[self._verdict_places(positions)]]
        if places is not None:
            columns |= findings.statistics(places)
        if findings.intervals is not None and findings.threshold is not None:
            columns["borderline"] = columns["count_low"] < findings.threshold
        return columns

    @property
    def rows(self) -> Rows[Any]:
        return Rows(len(self), self._rows_at)

    def _rows_at(self, positions: Array) -> list[Any]:
        figures = {name: _defined(column).tolist() for name, column in self.measures(positions).items()}
        columns = self.shapes(positions) | figures | self.texts(positions)
        row_type = self.row_type
        return [row_type(**dict(zip(columns, values, strict=True))) for values in zip(*columns.values(), strict=True)]


def _defined(column: Array) -> Array:
    """With None for NaN."""
    if column.dtype.kind != "f":
        return column
    return np.where(np.isnan(column), np.array(None), column)


class PatternListing(Listing):
    """The commonest first, and of those the shortest. Without figures, the longest first."""

    def __init__(self, findings: Findings, are_molecules: bool = False) -> None:
        super().__init__(findings)
        self._are_molecules = are_molecules

    def __len__(self) -> int:
        return len(self.findings.kept)

    @property
    def row_type(self) -> type:
        return self.findings.form.row_type

    def wholes(self, positions: Array) -> Array:
        rows: Array = self.findings.kept[self._order[positions]]
        return rows

    def shapes(self, positions: Array, spell: Spell = str) -> dict[str, list[Any]]:
        return self.findings.form.shapes(self.findings.table.take(self.wholes(positions)), spell)

    def texts(self, positions: Array) -> dict[str, list[str | None]]:
        if not self._are_molecules:
            return {}
        shapes = self.shapes(positions)
        return {"smarts": list(map(smarts, shapes["vertices"], shapes["edges"]))}

    def _implication_places(self, positions: Array) -> Array | None:
        return self._order[positions] if self.findings.is_contrast else None

    def sizes(self) -> Array:
        """The number of items or edges at each position."""
        sizes: Array = self.findings.form.sizes(self.findings.table)[self.wholes(self.positions)]
        return sizes

    def _verdict_places(self, positions: Array) -> Array:
        places: Array = self._order[positions]
        return places

    @cached_property
    def _order(self) -> Array:
        findings = self.findings
        lengths = findings.table.lengths[findings.kept]
        if findings.ranked:
            return self.positions
        if findings.bands:
            return np.lexsort((lengths, -findings.bands["support"].lows(findings.kept)))
        if findings.counts is None:
            return np.lexsort((findings.table.shorter_first(findings.kept), -lengths))
        counts = findings.counts[findings.kept]
        return np.argsort(lengths - (counts << _LENGTH_BITS), kind="stable")


class RuleListing(Listing):
    """The most confident first, and of those the commonest. Without figures, the shortest first."""

    def __len__(self) -> int:
        return len(self.findings.rule_rows)

    @property
    def row_type(self) -> type:
        return Rule

    def table_rows(self, positions: Array) -> Array:
        """Rows like those of `Findings.rules`."""
        return self.findings.rule_rows.take(self._order[positions], axis=0)

    def wholes(self, positions: Array) -> Array:
        rows: Array = self.findings.rule_rows[self._order[positions], WHOLE]
        return rows

    def shapes(self, positions: Array, spell: Spell = str) -> dict[str, list[Any]]:
        rules = self.table_rows(positions)
        return {
            "antecedent": self._itemsets(rules[:, ANTECEDENT], spell),
            "consequent": self._itemsets(rules[:, CONSEQUENT], spell),
        }

    def _itemsets(self, rows: Array, spell: Spell) -> list[Any]:
        """Many rules share a side, so each is spelled once."""
        distinct, repeats = np.unique(rows, return_inverse=True)
        itemsets = self.findings.form.shapes(self.findings.table.take(distinct), spell)["items"]
        return [itemsets[index] for index in repeats.tolist()]

    def _implication_places(self, positions: Array) -> Array | None:
        places: Array = self._order[positions]
        return places

    def _verdict_places(self, positions: Array) -> Array:
        places: Array = len(self.findings.kept) + self._order[positions]
        return places

    @cached_property
    def _order(self) -> Array:
        findings = self.findings
        wholes = findings.rule_rows[:, WHOLE]
        if findings.ranked or not len(self):
            return self.positions
        ratios = findings.ratios(self.positions)
        if findings.has_bands:
            supports = findings.bands["support"].lows(wholes)
            return np.lexsort((-supports, -ratios["adjusted_lift_low"], -ratios["confidence_low"]))
        if findings.counts is None:
            return np.argsort(findings.table.shorter_first(wholes))
        return np.lexsort((-findings.counts[wholes], -ratios["confidence"]))
