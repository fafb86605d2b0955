"""The few rules that matter. docs/output.md explains the measure to users.

A rule's strength is a lower bound on its lift that holds, at 95%, for all the rules that could have been found. The
allowance is layered by size (after Webb, 2008): rules of k items share 5% / (k·(k − 1)) evenly, and those parts add
up to 5%. So it depends on the number of frequent labels alone, and not on which rules the thresholds let through.
"""

import math
from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.errors import InputError
from comine.results.findings import ANTECEDENT, CONSEQUENT, WHOLE, Findings

_RISK = 0.05
_LEAST_RISK = 1e-300  # of one rule, at which floats end


class _Evidence(NamedTuple):
    """For each rule, what the result shows it to have at least; and the most that its lift can be."""

    records: Array
    confidence: Array
    lift: Array
    most_lift: Array


def best(findings: Findings, patterns: Array, rules: Array, most: int) -> Findings:
    """The strongest `most` among these places of `kept`, and among these of `rules`, the strongest first."""
    if findings.counts is None and not findings.bands:
        raise InputError("--best needs figures to rank by: run the study with --reveal bands or counts")
    commonest = _commonest(findings, patterns)[:most]
    return replace(findings.only(commonest, strongest_rules(findings, rules)[:most]), ranked=True)


def _commonest(findings: Findings, patterns: Array) -> Array:
    rows = findings.kept[patterns]
    figures = findings.pattern_figures(rows)
    supports = figures["support"] if "support" in figures else figures["support_low"]
    sizes = findings.form.sizes(findings.table)[rows]
    commonest: Array = patterns[np.lexsort((-sizes, -supports))]
    return commonest


def strongest_rules(findings: Findings, places: Array) -> Array:
    """Of these places of `rules`, those that are beyond chance and add to the simpler rules, the strongest first."""
    if not len(places):
        return places
    rules = findings.rule_rows
    lengths = findings.table.lengths
    # A rule with more in its consequent repeats several simpler ones, and multiplies their lifts.
    conclusions = lengths[rules[places, CONSEQUENT]]
    places = places[conclusions == conclusions.min()]

    evidence = _evidence(findings)
    strength = _strength(evidence, places, lengths[rules[places, WHOLE]], len(findings.labels))
    beyond_chance = strength > 1
    places, strength = places[beyond_chance], strength[beyond_chance]

    adds_something = strength > _best_simpler(findings, places, evidence.most_lift)
    places, strength = places[adds_something], strength[adds_something]

    # Rules on the same items are about the same records. The strongest stands for them, or the most confident of
    # those that are as far beyond chance, which a rule and its reverse always are.
    wholes = rules[places, WHOLE]
    by_itemset = np.lexsort((-evidence.confidence[places], -evidence.lift[places].round(9), wholes))
    _, firsts = np.unique(wholes[by_itemset], return_index=True)
    chosen = by_itemset[firsts]
    ranked: Array = places[chosen[np.argsort(-strength[chosen], kind="stable")]]
    return ranked


def _evidence(findings: Findings) -> _Evidence:
    places = np.arange(len(findings.rule_rows))
    wholes = findings.rule_rows[:, WHOLE]
    figures = findings.pattern_figures(wholes) | findings.rule_figures(places)
    if findings.bands:
        count = figures["support_low"] * findings.bands["records"].lows(np.array([0]))
        most_lift = np.nan_to_num(figures["adjusted_lift_high"], nan=np.inf)
        return _Evidence(count, figures["confidence_low"], figures["adjusted_lift_low"], most_lift)
    lift = findings.lifts(places)
    if lift is None:
        raise InputError("the rules have no figures")
    count = figures["count"]
    if findings.intervals is None:
        return _Evidence(count, figures["confidence"], lift, lift)
    sure_part = np.clip(findings.intervals[wholes, 0] / np.maximum(count, 1), 0, 1)  # of a noisy count
    return _Evidence(count * sure_part, figures["confidence"] * sure_part, lift * sure_part, lift)


def _strength(evidence: _Evidence, places: Array, sizes: Array, labels: int) -> Array:
    """The lift, lowered as far as luck could have raised the confidence.

    The arcsine of the root of a share of n records has a standard error of 1 / (2·√n), whatever the share.
    """
    errors_by_size = np.array([_errors_allowed(size, labels) for size in range(sizes.max() + 1)])
    confidence = np.clip(evidence.confidence[places], 1e-12, 1)
    antecedents = np.maximum(evidence.records[places] / confidence, 1)
    angle = np.arcsin(np.sqrt(confidence)) - errors_by_size[sizes] / (2 * np.sqrt(antecedents))
    least_confidence = np.sin(np.maximum(angle, 0)) ** 2
    strength: Array = evidence.lift[places] * least_confidence / confidence
    return strength


def _errors_allowed(size: int, labels: int) -> float:
    """The standard errors that luck is unlikely to give any of the rules of so many items."""
    possible_rules = max(math.comb(labels, size) * size, 1)
    layers_share = 1 / max(size * (size - 1), 1)
    risk = max(math.exp(math.log(_RISK * layers_share) - math.log(possible_rules)), _LEAST_RISK)
    return -NormalDist().inv_cdf(risk)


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
