"""The few rules that matter. docs/output.md explains the measure to users.

A rule's strength is how many times better it surely does than chance, and than each simpler rule: a lower bound on
its lift, over the larger of 1 and their lifts. The bound holds, at 95%, for all the rules that could have been found.

That allowance is layered by size (after Webb, 2008): rules of k items share 5% / (k·(k − 1)) evenly, and those parts
add up to 5%. So it depends on the number of frequent labels alone, and not on which rules the thresholds let through.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.errors import InputError
from comine.results.findings import ANTECEDENT, CONSEQUENT, WHOLE, Findings

_RISK = 0.05
_LEAST_RISK = 1e-300  # of one rule, at which floats end
_DIGITS_COMPARED = 6  # of two lifts that are equal but for rounding


class _Evidence(NamedTuple):
    """For each rule, what the result shows it to have at least; and the most that its lift can be."""

    records: Array
    confidence: Array
    lift: Array
    most_lift: Array


def best(findings: Findings, patterns: Array, rules: Array, most: int) -> Findings:
    """The strongest `most` among these places of `kept`, and among these of `rules`, the strongest first."""
    has_figures = findings.counts is not None or findings.has_bands
    if not has_figures and (findings.has_implications or not findings.bands):
        raise InputError("--best needs figures to rank by: run the study with --reveal bands or counts")
    patterns = _strongest_patterns(findings, patterns) if findings.is_contrast else _commonest(findings, patterns)
    return replace(findings.only(patterns[:most], _strongest(findings, rules, most)), ranked=True)


def _commonest(findings: Findings, patterns: Array) -> Array:
    rows = findings.kept[patterns]
    figures = findings.pattern_figures(rows)
    supports = figures["support"] if "support" in figures else figures["support_low"]
    sizes = findings.form.sizes(findings.table)[rows]
    commonest: Array = patterns[np.lexsort((-sizes, -supports))]
    return commonest


def _strongest_patterns(findings: Findings, places: Array) -> Array:
    """Of a contrast. The search looked at about every frequent pattern, each with every label added."""
    if not len(places):
        return places
    evidence = _evidence(findings)
    searched = len(findings.kept)
    if findings.steps is not None:
        searched = max(int(findings.steps.max(initial=0)) + 1, searched) * len(findings.labels)
    strength = evidence.lift[places] * _sure_part(evidence, places, _errors_allowed(math.log(searched)))
    strength /= np.maximum(_best_within(findings, evidence.most_lift)[places], 1)
    order = np.argsort(-strength, kind="stable")
    strongest: Array = places[order[strength[order] > 1]]
    return strongest


def _best_within(findings: Findings, lifts: Array) -> Array:
    """For each kept pattern, the highest lift of those that lie within it."""
    if findings.steps is None:
        return np.zeros(len(findings.kept))
    larger, smaller = findings.steps.T
    own = np.zeros(max(findings.table.height, findings.steps.max(initial=0) + 1))
    own[findings.kept] = lifts
    within = np.zeros_like(own)
    for _ in range(findings.form.sizes(findings.table).max()):  # each pass reaches one step further down
        np.maximum.at(within, larger, np.maximum(own, within)[smaller])
    highest: Array = within[findings.kept]
    return highest


def _strongest(findings: Findings, places: Array, most: int) -> Array:
    if not len(places):
        return places
    rules = findings.rule_rows
    lengths = findings.table.lengths
    # A rule with more in its consequent repeats several simpler ones, and multiplies their lifts.
    conclusions = lengths[rules[places, CONSEQUENT]]
    places = places[conclusions == conclusions.min()]

    evidence = _evidence(findings)
    sure_part = np.zeros(len(rules))
    sure_part[places] = _sure_part(evidence, places, _errors_by_size(findings)[lengths[rules[places, WHOLE]]])
    strength = evidence.lift * sure_part
    places = places[strength[places] > 1]
    strength[places] /= np.maximum(_best_simpler(findings, places, evidence.most_lift), 1)
    places = places[strength[places] > 1]

    places = _one_for_each_itemset(places, rules[places, WHOLE], evidence)
    ranked = places[np.argsort(-strength[places], kind="stable")]
    at_threshold = evidence.confidence * sure_part < evidence.confidence.min()
    return np.fromiter(islice(_without_echoes(findings, ranked, at_threshold), most), np.int64)


def _one_for_each_itemset(places: Array, wholes: Array, evidence: _Evidence) -> Array:
    """Rules on the same items are about the same records, so the one with the highest lift stands for them all.

    A rule and its reverse have one lift, and then the more confident is taken.
    """
    lifts = evidence.lift[places].round(_DIGITS_COMPARED)
    by_itemset = np.lexsort((-evidence.confidence[places], -lifts, wholes))
    _, firsts = np.unique(wholes[by_itemset], return_index=True)
    chosen: Array = places[by_itemset[firsts]]
    return chosen


def _without_echoes(findings: Findings, ranked: Array, at_threshold: Array) -> Iterator[int]:
    """A rule that just misses the confidence asked for is not in the result, but its echoes with one more item are.

    So a rule that may be no more confident than that threshold is dropped if a stronger one already leads from an
    item of its antecedent to its consequent.
    """
    linked: set[tuple[int, int]] = set()
    for place in ranked.tolist():
        _, antecedent, consequent = findings.rule_rows[place].tolist()
        links = {(item, consequent) for item in findings.table.row(antecedent).tolist()}
        if not (at_threshold[place] and links & linked):
            linked |= links
            yield place


def _evidence(findings: Findings) -> _Evidence:
    wholes = findings.implication_rows
    places = np.arange(len(wholes))
    figures = findings.pattern_figures(wholes) | findings.ratios(places)
    if findings.has_bands:
        count = figures["support_low"] * findings.bands["records"].lows(np.array([0]))
        most_lift = np.nan_to_num(figures["adjusted_lift_high"], nan=np.inf)
        return _Evidence(count, figures["confidence_low"], figures["adjusted_lift_low"], most_lift)
    lift = findings.lifts(places)
    if lift is None:
        raise InputError("the rules have no figures")
    count = figures["count"]
    confidence = np.nan_to_num(figures["confidence"])
    if findings.intervals is None:
        return _Evidence(count, confidence, lift, lift)
    exact_part = np.clip(findings.intervals[wholes, 0] / np.maximum(count, 1), 0, 1)  # of a noisy count
    return _Evidence(count * exact_part, confidence * exact_part, lift * exact_part, lift)


def _sure_part(evidence: _Evidence, places: Array, errors: Array | float) -> Array:
    """The part of each rule's confidence, and so of its lift, that luck cannot have given it.

    The arcsine of the root of a share of n records has a standard error of 1 / (2·√n), whatever the share.
    """
    confidence = np.clip(evidence.confidence[places], 1e-12, 1)
    antecedents = np.maximum(evidence.records[places] / confidence, 1)
    angle = np.arcsin(np.sqrt(confidence)) - errors / (2 * np.sqrt(antecedents))
    least_confidence = np.sin(np.maximum(angle, 0)) ** 2
    sure_part: Array = least_confidence / confidence
    return sure_part


def _errors_by_size(findings: Findings) -> Array:
    """`_errors_allowed` for the rules of each number of items."""
    errors = []
    for size in range(findings.table.lengths.max() + 1):
        possible_rules = math.comb(len(findings.labels), size) * size
        layers = size * (size - 1)
        errors.append(_errors_allowed(math.log(max(possible_rules * layers, 1))))
    return np.array(errors)


def _errors_allowed(log_tests: float) -> float:
    """The standard errors that luck is unlikely to give in any of so many tests."""
    return -NormalDist().inv_cdf(max(_RISK * math.exp(-log_tests), _LEAST_RISK))


def _best_simpler(findings: Findings, places: Array, lifts: Array) -> Array:
    """For each rule, the highest lift of those with its consequent, and one item of its antecedent or all but one.

    A rule and its reverse have one lift, so either will do. Itemsets are matched by sums of random numbers.
    """
    table, rules = findings.table, findings.rule_rows
    numbers = np.random.default_rng(0).integers(2**64, size=len(findings.labels), dtype=np.uint64)
    row_numbers = np.add.reduceat(numbers[table.values], table.offsets[:-1])

    def key(one_side: Array, other_side: Array) -> Array:
        keys: Array = np.minimum(one_side, other_side) * np.uint64(3) + np.maximum(one_side, other_side)
        return keys

    all_keys = key(row_numbers[rules[:, ANTECEDENT]], row_numbers[rules[:, CONSEQUENT]])
    order = np.argsort(all_keys)
    sorted_keys = all_keys[order]

    def lift_of(keys: Array) -> Array:
        found = np.minimum(np.searchsorted(sorted_keys, keys), len(order) - 1)
        return np.where(sorted_keys[found] == keys, lifts[order[found]], 0)

    has_simpler = table.lengths[rules[places, ANTECEDENT]] > 1
    longer = rules[places[has_simpler]]
    antecedents: Ragged = table.take(longer[:, ANTECEDENT])
    single = numbers[antecedents.values]
    all_but_one = row_numbers[longer[antecedents.owners, ANTECEDENT]] - single
    consequent = row_numbers[longer[antecedents.owners, CONSEQUENT]]
    simpler = np.maximum(lift_of(key(single, consequent)), lift_of(key(all_but_one, consequent)))

    highest = np.zeros(len(places))
    highest[has_simpler] = np.maximum.reduceat(simpler, antecedents.offsets[:-1])
    return highest
