"""The result that users hold."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypedDict

import numpy as np

from comine.base.ragged import Array
from comine.errors import InputError
from comine.results import conversions
from comine.results.filters import Filters, narrowed
from comine.results.findings import Findings
from comine.results.listing import Listing, Part, PatternListing, RuleListing
from comine.results.rows import Itemset, Rule, Subgraph
from comine.study import wording
from comine.study.kinds import KINDS
from comine.study.modes import mode_of
from comine.study.options import Options

# From rows of the findings' table to the ids of the records that contain each.
Locate = Callable[[Array], Iterator[list[str]]]


class About(TypedDict, total=False):
    """Where a result comes from, as `study` in study.json has it."""

    id: str
    analyst: str
    sites: list[str]
    molecules: bool
    synthetic: bool
    filters: dict[str, Any]
    counts_of: str  # the site whose own figures these are
    # After `mine`:
    file: str
    skipped_records: int
    # In an operator's export:
    submitted: str
    peer: str
    dataset: str
    mode: str
    state: str
    failure: str | None


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What a study found.

    Patterns come commonest first and rules most confident first. Without counts, the longest patterns come first.
    """

    options: Options
    findings: Findings
    stats: dict[str, float] = field(default_factory=dict)
    about: About = field(default_factory=lambda: About())
    sites: int = 2  # how many made it
    locate: Locate | None = None

    def __repr__(self) -> str:
        return f"<Result: {len(self.patterns):,} patterns, {len(self.rules):,} rules>"

    @property
    def patterns(self) -> Sequence[Itemset] | Sequence[Subgraph]:
        return self.pattern_listing.rows

    @property
    def rules(self) -> Sequence[Rule]:
        return self.rule_listing.rows

    @property
    def records(self) -> int | None:
        """The number of records, if the study reveals it."""
        return self.findings.records

    @property
    def question(self) -> str:
        return wording.question(self.options, self.findings.kind, self.findings.floors, sites=self.sites)

    @property
    def learned(self) -> dict[str, list[str]]:
        """What each role learned, in plain words."""
        return wording.who_learns(self.options, self.findings.floors, sites=self.sites)

    @property
    def withheld(self) -> list[str]:
        """What the sites' floors may have left out, and how low the counts may be, in plain words."""
        return wording.withheld(self.options, self.findings.floors)

    def filter(self, **filters: Any) -> "Result":
        """A narrower result. The filters are those of `comine fetch`, with underscores.

        `contains`, `antecedent` and `consequent` each take a label or several, and a table's column name stands for
        any of its items. `min_support`, `min_count`, `min_confidence`, `min_lift` and `max_size` are stricter
        thresholds. `best` keeps so many of the strongest.
        """
        checked = Filters.checked(self.options, filters)
        if not checked.plain():
            return self
        about = self.about | About(filters=self.about.get("filters", {}) | checked.plain())
        return replace(self, findings=narrowed(self.findings, checked), about=about)

    def to_pandas(self, part: Part = "patterns") -> Any:
        """The patterns or the rules as a DataFrame, with the column names of mlxtend."""
        if part == "rules":
            return conversions.rules_frame(self.rule_listing)
        return conversions.patterns_frame(self.pattern_listing)

    def to_networkx(self) -> list[Any]:
        """The subgraphs as NetworkX graphs."""
        if not KINDS[self.findings.kind].has_edges:
            raise InputError("only subgraphs become NetworkX graphs; for itemsets use to_pandas()")
        return conversions.networkx_graphs(self.patterns, self.options.directed)

    def occurrences(self, pattern: int) -> list[str]:
        """The ids of the records that contain `patterns[pattern]`. Only `mine` knows them.

        A record with no id of its own goes by its line in the file, or by its position in a list.
        """
        position = range(len(self.pattern_listing))[pattern]
        return next(self.occurrences_at(np.array([position])))

    def occurrences_at(self, positions: Array) -> Iterator[list[str]]:
        if self.locate is None:
            raise InputError("only a result of `mine`, or a site's own, knows where its patterns occur")
        return self.locate(self.pattern_listing.wholes(positions))

    @property
    def stays_at_sites(self) -> bool:
        """Whether this is the analyst's result of a study that gives the analyst nothing."""
        gives_nothing = mode_of(self.options).for_analyst == "nothing"
        return gives_nothing and self.findings.counts is None

    @cached_property
    def pattern_listing(self) -> PatternListing:
        return PatternListing(self.findings, self.about.get("molecules", False))

    @cached_property
    def rule_listing(self) -> RuleListing:
        return RuleListing(self.findings)

    @property
    def listings(self) -> dict[Part, Listing]:
        """The parts that the result has, for the writers."""
        if self.stays_at_sites:
            return {}
        if self.findings.rules is None:
            return {"patterns": self.pattern_listing}
        return {"patterns": self.pattern_listing, "rules": self.rule_listing}
