"""The top K, a contrast and named patterns: against brute force, and under the floor."""

from dataclasses import replace
from fractions import Fraction
from itertools import combinations

import leaks
import numpy as np
import oracles
import pytest
from graph_oracle import Classes, collections, graphs, records
from harness import analyst_result, baskets, transactions, views
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import comine
from comine.errors import InputError
from comine.protocols.floor import FlooredCounter
from comine.results.result import Result

CATALOG = tuple("abcdefg")
keeps = st.sampled_from(["all", "closed", "maximal"])
confidences = st.fractions(0, 1, max_denominator=6)


@given(baskets, baskets, st.integers(1, 30), keeps, st.none() | confidences, st.none() | st.integers(2, 3))
@settings(max_examples=25)
def test_the_top_k_with_counts_is_that_of_the_pooled_records(a, b, k, keep, confidence, size):
    question = {"keep": keep, "min_confidence": confidence, "max_size": size}
    found = analyst_result(a, b, top_k=k, reveal="counts", catalog=CATALOG, **question)
    assert oracles.answer_of(found) == oracles.top_answer(a + b, k, **question)


@given(collections, collections, st.integers(1, 12), keeps)
@settings(max_examples=6)
def test_the_top_k_subgraphs(a, b, k, keep):
    classes, shared = Classes(False), (["A", "A"], [(0, 1, "x")])
    a, b = [*a, shared], [*b, shared]
    found = analyst_result(records(a), records(b), top_k=k, keep=keep, max_size=3, reveal="counts")
    assert classes.answer_of(found) == classes.answer(a + b, keep, 3, top_k=k)


RANDOM = np.random.default_rng(0)
DENSE = [[f"i{item}" for item in range(16) if RANDOM.random() < 0.999 - 0.002 * item] for _ in range(3000)]
SPARSE = [[f"i{item}" for item in set(RANDOM.zipf(1.5, 4).tolist())] for _ in range(3000)]


@pytest.mark.parametrize("rows", [DENSE, SPARSE], ids=["dense", "sparse"])
def test_without_counts_the_result_stays_near_k_and_has_bands(rows):
    found = analyst_result(rows[:1000], rows[1000:], top_k=60).patterns
    assert 60 <= len(found) <= 120
    counts = oracles.answer_of(comine.mine(rows, min_support=min(each.support_low for each in found)))[0]
    assert {each.items for each in found} == counts.keys()
    assert all(each.support_low <= counts[each.items] / 3000 < (each.support_high or 2) for each in found)


def test_no_pattern_is_counted_twice_on_the_way_down(monkeypatch):
    counted, original = [], FlooredCounter.count

    def count(self, patterns):
        counted.extend((self._floor, row.tobytes()) for row in patterns.split(patterns.values))
        return original(self, patterns)

    monkeypatch.setattr(FlooredCounter, "count", count)
    monkeypatch.setattr(FlooredCounter, "witness_counts", lambda self, witnesses: np.zeros(len(witnesses), np.int64))
    views(SPARSE[:1000], SPARSE[1000:], floors=(1, 2), top_k=100)
    assert len(set(counted)) == len(counted) > 200


def test_the_top_k_stops_at_the_floor():
    a, b = [["a", "b"]] * 5 + [["c"]] * 3, [["a"]] * 4 + [["c", "d"]] * 2
    found = analyst_result(a, b, floors=(4, 4), top_k=50, reveal="counts")
    assert oracles.answer_of(found)[0] == {("a",): 9, ("b",): 5, ("a", "b"): 5}


def classed(data, classes):
    return replace(data, classes=np.array(classes, int), class_names=["Ill", "well", ""])


classed_baskets = st.lists(st.tuples(st.integers(0, 2), st.lists(st.sampled_from("abcd"), max_size=4)), min_size=1)


def classed_transactions(pairs):
    return classed(transactions([row for _, row in pairs]), [number for number, _ in pairs])


def contrast_figures(pattern, sites):
    """Its count among the others, its confidence and its adjusted lift."""
    counts = [
        [sum((number == 0) == ill and set(pattern) <= set(row) for number, row in pairs) for ill in (True, False)]
        for pairs in sites
    ]
    shares = [Fraction(sum(number == 0 for number, _ in pairs), len(pairs)) for pairs in sites]
    count, others = map(sum, zip(*counts, strict=True))
    return (
        others,
        Fraction(count, count + others),
        count / sum(sum(each) * share for each, share in zip(counts, shares, strict=True)),
    )


@given(classed_baskets, classed_baskets, keeps, confidences, st.sampled_from([None, Fraction(101, 100)]))
@settings(max_examples=25)
def test_a_contrast(a, b, keep, confidence, lift):
    a = [(0, ["a"]), *a]
    question = {"min_support": Fraction(1, 3), "keep": keep}
    in_class = oracles.answer([row for number, row in a + b if number == 0], **question)[0]
    for sites in ([a, b], [a + b]):
        options = question | {"target": "ill", "min_confidence": confidence, "min_lift": lift}
        data = list(map(classed_transactions, sites))
        found = (
            analyst_result(*data, reveal="counts", catalog=CATALOG, **options)
            if sites[1:]
            else comine.mine(*data, **options)
        )
        figures = {pattern: contrast_figures(pattern, sites) for pattern in in_class}
        expected = {
            pattern: (in_class[pattern], *map(float, own))
            for pattern, own in figures.items()
            if own[1] >= confidence and own[2] >= (lift or 0)
        }
        rows = {each.items: (each.count, each.others, each.confidence, each.adjusted_lift) for each in found.patterns}
        assert rows == {pattern: pytest.approx(each) for pattern, each in expected.items()}
        assert not found.rules


@given(st.lists(st.tuples(st.integers(0, 1), graphs(4, 4)), min_size=1, max_size=5))
@settings(max_examples=6)
def test_a_contrast_of_graphs_where_one_site_has_none_of_the_class(pairs):
    classes, edge = Classes(False), (["A", "A"], [(0, 1, "x")])
    pairs = [(0, edge), *pairs]
    a, b = (
        classed(records([graph for _, graph in pairs]), [number for number, _ in pairs]),
        classed(records([edge]), [1]),
    )
    found = analyst_result(a, b, target="Ill", min_count=1, max_size=3, reveal="counts")
    assert classes.answer_of(found) == classes.answer(
        [g for number, g in pairs if number == 0], min_count=1, max_size=3
    )
    others = classes.answer([edge, *(graph for number, graph in pairs if number)], min_count=1, max_size=3)
    assert all(each.others == others.get(classes.number(*each[:2]), 0) for each in found.patterns)


@pytest.mark.parametrize("reveal", ["counts", "bands"])
def test_the_best_of_a_contrast_are_the_causes(reveal):
    random = np.random.default_rng(1)
    rows = [[item for item in "abcdefg" if random.random() < 0.4] for _ in range(8000)]
    ill = [random.random() < (0.7 if "a" in row or {"b", "c"} <= set(row) else 0.05) for row in rows]
    data = [classed(transactions(rows[side::2]), [1 - each for each in ill[side::2]]) for side in (0, 1)]
    found = analyst_result(*data, target="ill", min_support="0.03", reveal=reveal, catalog=CATALOG)
    assert len(found.patterns) > 50
    assert {each.items for each in found.filter(best=2).patterns} == {("a",), ("b", "c")}


named_itemsets = st.lists(st.sets(st.sampled_from("abcZ"), min_size=1, max_size=3), min_size=1, max_size=5)


def holding(rows, items):
    return sum(set(map(str.lower, items)) <= set(row) for row in rows)


@given(baskets, baskets, named_itemsets, st.none() | st.integers(1, 5))
@settings(max_examples=20)
def test_named_itemsets_and_rules(a, b, itemsets, min_count):
    rules = [{"antecedent": sorted(each)[:1], "consequent": sorted(each)[1:]} for each in itemsets if len(each) > 1]
    question = {"patterns": [*itemsets, *rules], "min_count": min_count}
    if min_count and rules:
        question["min_confidence"] = Fraction(1, 2)
    counts = {tuple(sorted(map(str.lower, each))): holding(a + b, each) for each in itemsets}
    expected_rules = {
        tuple(tuple(sorted(map(str.lower, side))) for side in rule.values()): count
        for rule in rules
        if (count := holding(a + b, [*rule["antecedent"], *rule["consequent"]])) >= (min_count or 0)
        and count >= question.get("min_confidence", 0) * holding(a + b, rule["antecedent"])
    }
    expected = {each: count for each, count in counts.items() if count >= (min_count or 0)}, expected_rules
    assert oracles.answer_of(analyst_result(a, b, reveal="counts", **question)) == expected
    assert oracles.answer_of(comine.mine(transactions(a + b), **question)) == expected


@given(collections, collections, st.booleans(), st.booleans(), st.randoms())
@settings(max_examples=15)
def test_named_subgraphs_in_any_numbering(data, source, directed, ignoring, random):
    mined = comine.mine(records(source), min_count=1, max_size=3, directed=directed).patterns
    assume(mined)
    named = []
    for vertices, edges in (each[:2] for each in mined):
        places = random.sample(range(len(vertices)), len(vertices))
        shuffled = [vertices[places.index(place)] for place in range(len(vertices))]
        named.append({"vertices": shuffled, "edges": [[places[u], places[v], label] for u, v, label in edges]})

    def plain(vertices, edges):
        return vertices, [(u, v, "" if ignoring else label) for u, v, label in edges]

    classes = Classes(directed)
    counts = classes.answer([plain(*graph) for graph in data], min_count=1, max_size=3)
    numbers = {classes.number(*plain(*each[:2])) for each in mined}
    found = comine.mine(records(data), patterns=named, directed=directed, ignore_edge_labels=ignoring)
    assert classes.answer_of(found) == {number: counts.get(number, 0) for number in numbers}


def test_a_named_rule_that_never_occurs_has_no_figures_and_the_lowest_bands():
    question = {"patterns": [{"antecedent": ["x"], "consequent": ["y"]}]}
    (counted,) = analyst_result([["a"]], [["a"]], reveal="counts", **question).rules
    (banded,) = analyst_result([["a"]], [["a"]], reveal="bands", **question).rules
    assert (counted.count, counted.confidence, counted.lift, counted.adjusted_lift) == (0, None, None, None)
    assert (banded.support_low, banded.confidence_low, banded.adjusted_lift_low) == (0, 0, 0)


@pytest.mark.parametrize("delta", [0, "1e-6"])
def test_a_release_of_named_rules_has_intervals_that_hold(delta):
    rows = [["drug", "flu"]] * 900 + [["drug"]] * 600 + [["flu"]] * 300 + [["secret"]] * 3200
    rule = {"antecedent": ["drug"], "consequent": ["flu"]}
    question = {"patterns": [rule, ["absent"]], "epsilon": "0.3", "delta": delta}
    data = transactions(rows)
    found = [comine.mine(data, **question).rules[0] for _ in range(200)]
    assert np.mean([each.count_low <= 900 <= each.count_high for each in found]) > 0.88
    assert np.mean([each.confidence_low <= 0.6 <= each.confidence_high for each in found]) > 0.88
    assert np.mean([each.lift_low <= 2.5 <= each.lift_high for each in found]) > 0.88
    assert 3 < np.std([each.count for each in found]) < 40

    view = views(rows[::2], rows[1::2], **question)[0]
    leaks.check_no_trace(view, ["secret"])
    assert Result(view.study.options, view.outcome.shared).rules[0].count == pytest.approx(900, abs=250)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"patterns": [["a"]]}, "nothing to judge"),
        ({"patterns": [["a"]], "min_count": 1, "keep": "closed"}, "--keep has no meaning"),
        ({"patterns": [["a"]] * 10_001, "min_count": 1}, "at most 10,000"),
        ({"patterns": [{"vertices": "AB", "edges": []}], "min_count": 1}, "row 1: labels must be a list"),
        ({"patterns": [{"vertices": ["A", "B"], "edges": [[0, 0]]}], "min_count": 1}, "connected"),
        ({"patterns": [{"vertices": ["A"], "edges": [[0, 0]]}], "min_count": 1}, "another kind"),
        ({"patterns": [{"antecedent": ["a"], "consequent": ["A"]}], "min_count": 1}, "both sides"),
        ({"target": "ill", "min_count": 1}, "--class-column"),
    ],
)
def test_questions_that_make_no_sense_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        views([["a"]], [["a"]], **options)


COMMON = [(0, ["a", "b"]), (0, ["a"]), (1, ["a", "b"]), (1, ["c"])] * 5
PROBE = [(number, list("abcxy")) for number in (0, 1)] * 4 + COMMON
EVERY_PAIR = [list(each) for each in combinations("abcxy", 2)]
QUESTIONS = {
    "top-k": {"top_k": 12, "catalog": tuple("abcxy")},
    "top-k rules": {"top_k": 6, "min_confidence": "0.4", "catalog": tuple("abcxy")},
    "contrast": {
        "target": "ill",
        "min_count": 5,
        "min_confidence": "0.4",
        "min_lift": "0.8",
        "catalog": tuple("abcxy"),
    },
    "named": {"patterns": EVERY_PAIR, "min_count": 5},
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_small_groups_change_nothing_that_the_peer_or_the_analyst_sees(monkeypatch, name):
    """Each rare record is in a class, and has a rare item beside common ones that it shares with its twin."""
    leaks.record_openings(monkeypatch)
    souths = [[*COMMON, (0, ["a", rare]), (1, ["c", other])] for rare, other in ("xy", "yx")]

    def seen(south, floor):
        data = classed_transactions(PROBE), classed_transactions(south)
        options = QUESTIONS[name] | {"floors": (1, floor), "reveal": "counts"}
        view = views(*data, **options)[0]
        leaks.check_masked(view)
        result = analyst_result(*data, **options)
        return view.shape, view.opened, view.progress, list(result.patterns), list(result.rules)

    assert seen(souths[0], 5) == seen(souths[1], 5)
    assert seen(souths[0], 1) != seen(souths[1], 1)


def test_the_size_of_a_small_class_does_not_enter():
    def revealed(ill):
        south = classed_transactions([(0, ["a"])] * ill + [(1, ["a"])] * 9)
        found = analyst_result(
            classed_transactions(PROBE), south, floors=(1, 5), target="ill", min_support="0.5", reveal="counts"
        )
        return found.records, list(found.patterns)

    assert revealed(0) == revealed(4)
