"""The findings with which the report opens. templates/opening.html.jinja has the words for each topic."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from comine.base.ragged import Array
from comine.results import ranking
from comine.results.listing import NO_POSITIONS, VERDICTS, Listing, PatternListing, RuleListing
from comine.results.result import Result
from comine.study.kinds import KINDS
from comine.writers.maximal import by_size, largest_maximal
from comine.writers.phrases import from_pooling, shown_figures

_STRONGEST = 8
_WRITTEN = 4
_WITHOUT_RULES = 12  # patterns are then all that there is to show


class Highlight(NamedTuple):
    topic: str
    listing: Listing
    positions: Array

    @property
    def rows(self) -> list[Any]:
        return [self.listing.rows[position] for position in self.positions.tolist()]

    @property
    def wholes(self) -> Array:
        return self.listing.wholes(self.positions)


def highlights(result: Result) -> list[Highlight]:
    """One for the strongest is there even if it is empty, since that is a finding too."""
    if result.stays_at_sites:
        return []
    found = [*_judged(result.rule_listing), *_judged(result.pattern_listing), *_patterns(result)]
    return [each for each in found if len(each.positions) or each.topic == "strongest"]


def _judged(listing: Listing) -> Iterator[Highlight]:
    """For rows that lead to something: rules, and the patterns of a contrast."""
    if not len(listing):
        return
    figures = shown_figures(listing)
    if "confidence" in figures:
        yield _strongest(listing)
    if "verdict" in figures:
        yield _failing(listing)
    if "lift" in figures and "adjusted_lift" in figures:
        yield _made_by_pooling(listing)


def _strongest(listing: Listing) -> Highlight:
    """Those of `--best`. Where there are verdicts, only what holds overall is in the running."""
    findings = listing.findings
    if findings.ranked:
        return Highlight("strongest", listing, _holding(listing)[:_STRONGEST])
    if isinstance(listing, PatternListing):
        best = ranking.best(findings, listing.positions, NO_POSITIONS, _STRONGEST)
        return Highlight("strongest", PatternListing(best), np.arange(len(best.kept)))
    places = listing.positions
    if findings.verdicts is not None:
        places = np.flatnonzero(VERDICTS[findings.verdicts[len(findings.kept) :]] == "holds")
    best = ranking.best(findings, NO_POSITIONS, places, _STRONGEST)
    return Highlight("strongest", RuleListing(best), np.arange(len(best.rule_rows)))


def _holding(listing: Listing) -> Array:
    if "verdict" not in listing.measure_names:
        return listing.positions
    return np.flatnonzero(listing.measures(listing.positions)["verdict"] == "holds")


def _failing(listing: Listing) -> Highlight:
    measures = listing.measures(listing.positions)
    failing = np.flatnonzero(measures["verdict"] == "fails")
    commonest_first = np.argsort(-measures["count"][failing], kind="stable")
    return Highlight("failing", listing, failing[commonest_first[:_WRITTEN]])


def _made_by_pooling(listing: Listing) -> Highlight:
    measures = listing.measures(listing.positions)
    made_up = np.flatnonzero(from_pooling(measures["lift"], measures["adjusted_lift"]))
    highest_first = np.argsort(-measures["lift"][made_up], kind="stable")
    return Highlight("pooling", listing, made_up[highest_first[:_WRITTEN]])


def _patterns(result: Result) -> Iterator[Highlight]:
    listing = result.pattern_listing
    figures = shown_figures(listing)
    is_drawn = KINDS[result.findings.kind].has_edges
    if not len(listing) or "confidence" in figures:
        return
    most = _WRITTEN if len(result.rule_listing) else _WITHOUT_RULES
    if result.options.patterns:
        yield Highlight("named", listing, listing.positions[:most])
        return
    if result.options.target and (result.options.min_confidence or result.options.min_lift):
        yield Highlight("simplest", listing, by_size(listing, largest_first=False)[:most])
        return
    shown = NO_POSITIONS
    if "support" in figures:
        commonest = _commonest(listing, is_drawn, result.options.keep)
        shown = commonest.positions[:most]
        yield commonest._replace(positions=shown)
    largest = np.array(largest_maximal(result, most), np.int64)
    is_repeat = np.isin(largest, shown)
    yield Highlight("largest other" if is_repeat.any() else "largest", listing, largest[~is_repeat])


def _commonest(listing: PatternListing, is_drawn: bool, keep: str) -> Highlight:
    """The very commonest are single items and edges, which say little, so larger patterns get their turn."""
    if keep == "maximal":
        return Highlight("commonest maximal", listing, listing.positions)
    sizes = listing.sizes()
    if sizes.max() == 1:
        return Highlight("commonest", listing, listing.positions)
    if is_drawn:
        _, firsts = np.unique(sizes, return_index=True)
        return Highlight("commonest by size", listing, firsts)
    return Highlight("commonest combinations", listing, np.flatnonzero(sizes > 1))
