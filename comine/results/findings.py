"""A study's answer as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.results.bands import RULE_FIGURES, Banded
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
    floors: Floors = NO_FLOORS
    of_one_site: bool = False
    sums: Array | None = None
    bands: Mapping[str, Banded] = field(default_factory=dict)
    ranked: bool = False  # whether `kept` and `rules` are in the order of the output already; never stored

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

    @property
    def judges_chance_by_site(self) -> bool:
        """Whether the rules have an adjusted lift, or its band."""
        return self.of_one_site or self.sums is not None or "adjusted_lift" in self.bands

    def pattern_figures(self, rows: Array) -> dict[str, Array]:
        """The figures that the study reveals about these rows of the table."""
        figures = {}
        if self.counts is not None:
            figures["count"] = self.counts[rows]
            figures["support"] = figures["count"] / self.counts[-1]
        if "support" in self.bands:
            figures |= self.bands["support"].columns("support", rows)
        return figures

    def rule_figures(self, places: Array) -> dict[str, Array]:
        """The confidence and the lift of the rules at these places of `rules`, as far as the study reveals them."""
        figures = {}
        if self.counts is not None:
            wholes, antecedents, consequents = self.counts[self.rule_rows.take(places, axis=0)].T
            # A site's own records may lack a side of a joint rule.
            antecedents = np.maximum(antecedents, 1)
            consequents = np.maximum(consequents, 1).astype(float)
            figures["confidence"] = wholes / antecedents
            figures["lift"] = wholes * float(self.counts[-1]) / (antecedents * consequents)
        for figure in RULE_FIGURES:
            if figure in self.bands:
                figures |= self.bands[figure].columns(figure, places)
        return figures

    def rule_statistics(self, places: Array) -> dict[str, Array]:
        """The figures of statistics.py, where the study has them."""
        if self.counts is None or not self.judges_chance_by_site:
            return {}
        wholes, antecedents, consequents = self.counts[self.rule_rows.take(places, axis=0)].T
        if self.sums is None:
            return Sums.of_site(wholes, antecedents, consequents, self.counts[-1]).figures(wholes)
        return Sums.from_units(self.sums.take(places, axis=0)).figures(wholes)

    def lifts(self, places: Array) -> Array | None:
        """How many times chance each rule is known to be: by site where the result has that, and else pooled."""
        if "adjusted_lift" in self.bands:
            return self.bands["adjusted_lift"].lows(places)
        if self.sums is not None:
            return np.nan_to_num(self.rule_statistics(places)["adjusted_lift"])
        return self.rule_figures(places).get("lift")

    def only(self, patterns: Array, rules: Array) -> "Findings":
        """With only these places of `kept` and of `rules`, in the order given."""
        narrowed = replace(self, kept=self.kept[patterns])
        if self.verdicts is not None:
            narrowed = replace(narrowed, verdicts=self.verdicts[np.append(patterns, len(self.kept) + rules)])
        if self.rules is None:
            return narrowed
        bands = dict(self.bands)
        for figure in bands.keys() & RULE_FIGURES:
            bands[figure] = bands[figure]._replace(numbers=bands[figure].numbers[rules])
        sums = None if self.sums is None else self.sums[rules]
        return replace(narrowed, rules=self.rules[rules], sums=sums, bands=bands)
