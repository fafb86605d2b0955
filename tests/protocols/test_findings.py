"""`--holds everywhere`, `--min-lift`, the statistics and the bands, against brute force and statsmodels."""

import math
import warnings
from fractions import Fraction

import leaks
import numpy as np
import oracles
import pytest
from graph_oracle import Classes, collections, records
from harness import analyst_result, baskets, questions, thresholds, views
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.contingency_tables import StratifiedTable

import comine
from comine.mining.margins import LIFT_WIDTH, lift_margins
from comine.results.codec import decode_findings, encode_findings, encode_own_counts
from comine.results.result import Result
from comine.study.extras import EXTRAS
from comine.writers.remarks import remarks

CATALOG = tuple("abcdefg")
small_baskets = st.lists(st.lists(st.sampled_from("abcd"), max_size=4), min_size=2, max_size=24)
lifts = st.fractions("1/2", 3, max_denominator=4)


def holding(rows, items):
    return sum(set(items) <= set(row) for row in rows)


def adjusted_lift(sites, antecedent, consequent):
    expected = sum(Fraction(holding(rows, antecedent) * holding(rows, consequent), len(rows)) for rows in sites)
    return sum(holding(rows, antecedent + consequent) for rows in sites) / expected


@given(st.integers(1, 2**31 - 1), st.data())
def test_a_margin_of_lift_is_rounded_down_by_less_than_one_unit(size, data):
    whole, antecedent, consequent = (data.draw(st.integers(0, size)) for _ in range(3))
    lift = Fraction(data.draw(st.integers(0, 10**9)), data.draw(st.integers(1, 10**9)))
    (margin,) = lift_margins(*np.array([[whole], [antecedent], [consequent]]), size, lift).tolist()
    exact = whole - lift * antecedent * consequent / size
    assert margin < 2 ** (LIFT_WIDTH - 1)
    assert margin == math.floor(exact * 2**17) or max(margin / 2**17, exact) < -19 * 2**31


@given(baskets, baskets, questions, thresholds, st.none() | lifts)
@settings(max_examples=25)
def test_everywhere_is_what_each_site_finds_alone(a, b, question, threshold, lift):
    keep = question.pop("keep")
    question |= threshold
    if "min_confidence" in question:
        question["min_lift"] = lift
    found = analyst_result(a, b, holds="everywhere", reveal="counts", catalog=CATALOG, keep=keep, **question)
    lift = question.pop("min_lift", None) or 0
    (patterns_a, rules_a), (patterns_b, rules_b) = (oracles.answer(rows, **question) for rows in (a, b))
    patterns = {each: patterns_a[each] + patterns_b[each] for each in patterns_a.keys() & patterns_b.keys()}
    rules = {
        each: rules_a[each] + rules_b[each]
        for each in rules_a.keys() & rules_b.keys()
        if min(adjusted_lift([rows], *each) for rows in (a, b)) >= lift
    }
    assert oracles.answer_of(found) == (oracles.condensed(patterns, keep), rules)


@given(collections, collections)
@settings(max_examples=8)
def test_everywhere_on_graphs(a, b):
    classes, question = Classes(False), {"min_support": Fraction(1, 2), "max_size": 3}
    found = analyst_result(records(a), records(b), holds="everywhere", catalog=tuple("ABxy"), **question)
    assert (
        classes.answer_of(found).keys() == classes.answer(a, **question).keys() & classes.answer(b, **question).keys()
    )


@given(small_baskets, small_baskets, lifts)
@settings(max_examples=25)
def test_the_lift_is_judged_within_each_site(a, b, lift):
    question = {"min_count": 1, "min_confidence": Fraction(1, 3)}
    found = oracles.answer_of(analyst_result(a, b, min_lift=lift, catalog=CATALOG, **question))[1].keys()
    surplus = {each: adjusted_lift([a, b], *each) - lift for each in oracles.answer(a + b, **question)[1]}
    assert {each for each in surplus if surplus[each] > 0} <= found <= {each for each in surplus if surplus[each] >= 0}


def check_statistics(rule, sites):
    tables = []
    for rows in sites:
        both, left, right = (holding(rows, items) for items in (rule.antecedent + rule.consequent, *rule[:2]))
        tables.append([[both, left - both], [right - both, len(rows) - left - right + both]])
    table = StratifiedTable(np.array(tables, float).transpose(1, 2, 0))
    with warnings.catch_warnings(action="ignore"):
        expected = [table.oddsratio_pooled, *table.oddsratio_pooled_confint(), table.test_null_odds().pvalue]
    found = [rule.odds_ratio, rule.odds_ratio_low, rule.odds_ratio_high, rule.p_value]
    assert found == [pytest.approx(each, rel=1e-5, abs=1e-6) if np.isfinite(each) else None for each in expected]
    assert rule.adjusted_lift == pytest.approx(adjusted_lift(sites, *rule[:2]))


@given(small_baskets, small_baskets)
@settings(max_examples=15)
def test_the_statistics_equal_those_of_statsmodels(a, b):
    question = {"min_count": 1, "min_confidence": 0, "max_size": 3}
    for rule in analyst_result(a, b, reveal="counts", catalog=CATALOG, **question).rules:
        check_statistics(rule, [a, b])
    for rule in comine.mine([*a, ["a", "b"]], **question).rules:
        check_statistics(rule, [[*a, ["a", "b"]]])


@given(small_baskets, small_baskets, thresholds, st.none() | lifts)
@settings(max_examples=20)
def test_every_figure_lies_in_its_band(a, b, threshold, lift):
    found = analyst_result(a, b, reveal="bands", min_confidence="0.15", min_lift=lift, catalog=CATALOG, **threshold)

    def check(row, figure, value):
        low, high = getattr(row, f"{figure}_low"), getattr(row, f"{figure}_high")
        assert getattr(row, figure) is None
        assert low <= float(value) <= (high or math.inf)
        assert figure == "adjusted_lift" or float(value) != high  # which alone is rounded

    assert "support_low" in found.rule_listing.measure_names  # also where no rule is found
    for pattern in found.patterns:
        check(pattern, "support", Fraction(holding(a + b, pattern.items), len(a + b)))
    for rule in found.rules:
        both = holding(a + b, rule.antecedent + rule.consequent)
        check(rule, "support", Fraction(both, len(a + b)))
        check(rule, "confidence", Fraction(both, holding(a + b, rule.antecedent)))
        check(rule, "adjusted_lift", adjusted_lift([a, b], *rule[:2]))


# Drug and flu are independent at each site, but north has far more of both.
NORTH = [["drug", "flu"]] * 64 + [["drug"]] * 16 + [["flu"]] * 16 + [["none"]] * 4
SOUTH = [["none"]] * 297 + [["drug"]] * 3
RULES = {"min_support": "0.1", "min_confidence": "0.5"}


def test_a_rule_that_pooling_makes_is_marked_and_filtered_out():
    found = analyst_result(NORTH, SOUTH, reveal="counts", **RULES)
    assert [(rule.lift > 3, rule.adjusted_lift) for rule in found.rules] == [(True, pytest.approx(1))] * 2
    assert "For 2 rules, most of the lift comes from pooling" in " ".join(remarks(found))
    assert not found.filter(min_lift=1.5).rules
    assert not found.filter(best=5).rules
    assert not analyst_result(NORTH, SOUTH, min_lift=1.5, **RULES).rules


@pytest.mark.parametrize("extras", [(EXTRAS, ()), ((), EXTRAS)])
def test_the_statistics_need_both_sites_approval(extras):
    found = analyst_result(NORTH, SOUTH, extras=extras, reveal="counts", **RULES)
    assert (found.findings.sums, found.rules[0].count, found.rules[0].adjusted_lift) == (None, 64, None)
    assert "only figures for the sites together" in " ".join(remarks(found))


@pytest.mark.parametrize("reveal", ["bands", "counts"])
def test_a_sites_own_result_has_its_own_figures_and_no_shares(reveal):
    view = views(NORTH, SOUTH, reveal=reveal, **RULES)[0]
    stored = decode_findings(encode_findings(view.outcome.shared) + encode_own_counts(view.outcome.own))
    rule = Result(view.study.options, stored).rules[0]
    assert (rule.count, rule.odds_ratio, rule.support_low) == (64, pytest.approx(1), None)


def seen_by_north(monkeypatch, south, floors=(1, 1), north=NORTH, **options):
    with monkeypatch.context() as patch:
        leaks.record_openings(patch)
        view = views(north, south, floors=floors, catalog=("drug", "flu", "none", "age1", "age2"), **options)[0]
    leaks.check_masked(view)
    return view


@pytest.mark.parametrize("reveal", ["bands", "counts"])
def test_the_analysts_figures_show_the_sites_nothing(monkeypatch, reveal):
    """Each south gives the same rules with other figures."""
    plain = seen_by_north(monkeypatch, SOUTH, **RULES)
    seen = [seen_by_north(monkeypatch, south, reveal=reveal, **RULES) for south in (SOUTH, NORTH + SOUTH[:100])]
    leaks.check_same_shape(*seen)
    both_give_statistics = [[True]] if reveal == "counts" else []
    assert seen[0].opened == seen[1].opened == plain.opened + both_give_statistics


def test_a_share_of_the_figures_alone_is_noise():
    rows = [[item for bit, item in enumerate("abcdef") if number >> bit & 1] for number in range(64)]
    for reveal in ("bands", "counts"):
        shared = views(rows, rows, reveal=reveal, min_count=1, min_confidence=0, catalog=CATALOG)[0].outcome.shared
        arrays = [shared.sums] if reveal == "counts" else [each.numbers for each in shared.bands.values()]
        leaks.check_noise(b"".join(each.tobytes() for each in arrays))


def test_where_a_pattern_fails_at_a_site_that_site_learns_nothing_of_the_other(monkeypatch):
    north, question = [["drug"]] * 9 + [["flu"]], {"holds": "everywhere", "min_lift": 1, **RULES, "min_support": "0.5"}
    souths = [[["drug", "flu", "none"]] * 50, [["drug"]] * 7]
    seen = [seen_by_north(monkeypatch, south, north=north, **question) for south in souths]
    leaks.check_same_shape(*seen)
    assert seen[0].opened == seen[1].opened


@pytest.mark.parametrize("holds", ["pooled", "everywhere"])
def test_the_lift_does_not_spell_out_one_exception(monkeypatch, holds):
    """All but one have no flu. Unfloored, only the rule from that one's age would have a lift below 1."""
    healthy = [["age1", "none"], ["age2", "none"]] * 50
    question = {"min_count": 10, "min_confidence": "0.5", "min_lift": 1, "holds": holds}

    def opened(floor):
        souths = ([*healthy, [age, "flu"]] for age in ("age1", "age2"))
        return [seen_by_north(monkeypatch, south, (1, floor), healthy, **question).opened for south in souths]

    assert opened(1)[0] != opened(1)[1]
    one, other = opened(10)
    assert one == other
