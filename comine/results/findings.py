"""A study's answer as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.results.bands import RULE_FIGURES, Banded
from comine.results.cubes import Cubes
from comine.results.forms import Form
from comine.results.statistics import Sums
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
    threshold: int | None = None
    reliable_count: int | None = None
    floors: Floors = NO_FLOORS
    of_one_site: bool = False
    sums: Array | None = None
    bands: Mapping[str, Banded] = field(default_factory=dict)
    is_contrast: bool = False
    others: Array | None = None
    steps: Array | None = None
    cubes: Cubes | None = None  # a shorter form of `table`, in which it is stored
    ranked: bool = False  # whether `kept` and `rules` are in the order of the output already; never stored

    @cached_property
    def form(self) -> Form:
        form_class: type[Form] = KINDS[self.kind].form.load()
        return form_class(self.labels)

    @property
    def records(self) -> int | None:
        return None if self.counts is None else int(self.counts[-1])

    @property
    def reliable_support(self) -> float | None:
        """In a release, the support from which hardly any pattern is missing. None if there is no such support."""
        if self.reliable_count is None or not self.records or self.reliable_count > self.records:
            return None
        return self.reliable_count / self.records

    @property
    def rule_rows(self) -> Array:
        """`rules`, also where none were asked for."""
        return np.empty((0, 3), np.int32) if self.rules is None else self.rules

    @property
    def has_bands(self) -> bool:
        """Whether every figure has a band. After `--top-k` the support alone may have."""
        return "records" in self.bands

    @property
    def has_implications(self) -> bool:
        """An implication is a rule, or a kept row of a contrast, which stands for "pattern → target"."""
        return self.rules is not None or self.is_contrast

    @property
    def implication_rows(self) -> Array:
        """For each implication, the row of the table that has its count."""
        return self.kept if self.is_contrast else self.rule_rows[:, WHOLE]

    @property
    def judges_chance_by_site(self) -> bool:
        """Whether the implications have an adjusted lift, or its band."""
        return self.of_one_site or self.sums is not None or "adjusted_lift" in self.bands

    def pattern_figures(self, rows: Array) -> dict[str, Array]:
        """The figures that the study reveals about these rows of the table."""
        figures = {}
        if self.counts is not None:
            figures["count"] = self.counts[rows]
            figures["support"] = _ratio(figures["count"], self.counts[-1])
        if self.others is not None:
            figures["others"] = self.others[rows]
        if "support" in self.bands:
            figures |= self.bands["support"].columns("support", rows)
        return figures

    def implication_counts(self, places: Array) -> tuple[Array, Array, Array, int]:
        """The counts of the wholes, the antecedents and the consequents at these places, and the number of records."""
        if self.counts is None:
            raise TypeError("the findings have no counts")
        size = int(self.counts[-1])
        if self.others is None:
            wholes, antecedents, consequents = self.counts[self.rule_rows.take(places, axis=0)].T
            return wholes, antecedents, consequents, size
        rows = self.kept[places]
        wholes = self.counts[rows]
        return wholes, wholes + self.others[rows], np.full(len(rows), size), size + int(self.others[-1])

    def ratios(self, places: Array) -> dict[str, Array]:
        """The confidence and the lift of the implications at these places, as far as the study reveals them."""
        figures = {}
        if self.counts is not None:
            wholes, antecedents, consequents, records = self.implication_counts(places)
            figures["confidence"] = _ratio(wholes, antecedents)
            figures["lift"] = _ratio(wholes * float(records), antecedents * consequents.astype(float))
        for figure in RULE_FIGURES:
            if figure in self.bands:
                figures |= self.bands[figure].columns(figure, places)
        return figures

    def statistics(self, places: Array) -> dict[str, Array]:
        """The figures of statistics.py, where the study has them. A release has intervals in their place."""
        if self.intervals is not None:
            return self._intervals_of_ratios(self.intervals[self.rule_rows.take(places, axis=0)])
        if self.counts is None or not self.judges_chance_by_site:
            return {}
        wholes, antecedents, consequents, records = self.implication_counts(places)
        if self.sums is None:
            return Sums.of_site(wholes, antecedents, consequents, records).figures(wholes)
        return Sums.from_units(self.sums.take(places, axis=0)).figures(wholes)

    def _intervals_of_ratios(self, intervals: Array) -> dict[str, Array]:
        """The least and the most that a rule's ratios can be while its three counts stay within their intervals."""
        lows = intervals[:, :, 0].astype(float)
        highs = intervals[:, :, 1].astype(float)
        records = float(self.records or 0)
        confidence_low = lows[:, WHOLE] / np.maximum(highs[:, ANTECEDENT], 1)
        confidence_high = np.minimum(highs[:, WHOLE] / np.maximum(lows[:, ANTECEDENT], 1), 1)
        return {
            "confidence_low": confidence_low,
            "confidence_high": confidence_high,
            "lift_low": confidence_low * records / np.maximum(highs[:, CONSEQUENT], 1),
            "lift_high": confidence_high * records / np.maximum(lows[:, CONSEQUENT], 1),
        }

    def lifts(self, places: Array) -> Array | None:
        """How many times chance each implication is known to be: by site where the result has that, else pooled."""
        if "adjusted_lift" in self.bands:
            return self.bands["adjusted_lift"].lows(places)
        if self.counts is None:
            return None
        lifts = self.ratios(places)["lift"] if self.sums is None else self.statistics(places)["adjusted_lift"]
        return np.nan_to_num(lifts)

    def only(self, patterns: Array, rules: Array) -> "Findings":
        """With only these places of `kept` and of `rules`, in the order given."""
        implications = patterns if self.is_contrast else rules
        bands = dict(self.bands)
        for figure in bands.keys() & RULE_FIGURES:
            bands[figure] = bands[figure]._replace(numbers=bands[figure].numbers[implications])
        return replace(
            self,
            kept=self.kept[patterns],
            rules=None if self.rules is None else self.rules[rules],
            verdicts=None if self.verdicts is None else self.verdicts[np.append(patterns, len(self.kept) + rules)],
            sums=None if self.sums is None else self.sums[implications],
            bands=bands,
        )


def _ratio(numerators: Array, denominators: Array) -> Array:
    """NaN for 0 over 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios: Array = numerators / denominators
    return np.where(np.isfinite(ratios), ratios, np.nan)
