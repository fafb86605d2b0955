"""Three or more sites give the answers of brute force on all their records."""

from dataclasses import replace
from fractions import Fraction

import graph_oracle
import numpy as np
import oracles
import pytest
from harness import analyst_result, baskets, questions, study_of, thresholds, transactions, views
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from comine.base.ragged import Ragged
from comine.errors import InputError, StudyError
from comine.mining.itemsets.transactions import Transactions
from comine.results.result import Result
from comine.secure import feeding
from comine.secure.loopback import run_all
from comine.secure.network import arithmetic_of
from comine.study.options import Options

CATALOG = tuple("abcdefg")
networks = st.lists(baskets, min_size=3, max_size=6)


def pooled(sites):
    return [row for rows in sites for row in rows]


def sample(seed, sizes):
    present = np.random.default_rng(seed).random((sum(sizes), 7)) < np.linspace(0.9, 0.3, 7)
    rows = iter([[item for item, held in zip(CATALOG, row, strict=True) if held] for row in present])
    return [[next(rows) for _ in range(size)] for size in sizes]


@given(networks, questions, thresholds)
@settings(max_examples=30)
def test_a_network_equals_brute_force_on_the_pooled_data(sites, question, threshold):
    result = analyst_result(*sites, reveal="counts", catalog=CATALOG, **question, **threshold)
    assert oracles.answer_of(result) == oracles.answer(pooled(sites), **question, **threshold)
    assert result.records == len(pooled(sites))


@given(
    st.lists(st.sampled_from([1, 1, 2, 7, 13, 90]), min_size=3, max_size=6),
    st.fractions("1/50", 1, max_denominator=50),
    st.randoms(),
    st.booleans(),
)
@settings(max_examples=30)
def test_ties_at_the_threshold_on_skewed_splits(sizes, support, random, scattered):
    """Item a has just the count that it needs, and b has one less, wherever the roundings fall."""
    total = sum(sizes)
    order = random.sample(range(total), total) if scattered else list(range(total))[::-1]
    holders = order[: -(-support * total // 1)]
    rows = iter([["a"] * (index in holders) + ["b"] * (index in holders[1:]) for index in range(total)])
    sites = [[next(rows) for _ in range(size)] for size in sizes]
    assert [each.items for each in analyst_result(*sites, min_support=support, catalog=CATALOG).patterns] == [("a",)]


@given(networks, st.data(), questions)
@settings(max_examples=12)
def test_each_site_counts_under_its_own_floor(sites, data, question):
    floors = [data.draw(st.integers(1, min(len(rows), 4))) for rows in sites]
    assume(question.get("min_confidence") != 1)
    result = analyst_result(*sites, floors=floors, reveal="counts", catalog=CATALOG, min_count=4, **question)
    assert oracles.answer_of(result) == oracles.floored_answer(sites, floors, min_count=4, **question)
    assert result.findings.floors.sizes == tuple(floors)


def test_a_members_floor_can_refuse_the_threshold():
    with pytest.raises(StudyError, match="floor"):
        views([["a"]] * 5, [["a"]] * 5, [["a"]] * 10, floors=(1, 1, 7), min_support="0.3", catalog=CATALOG)


@pytest.mark.parametrize("holder", [0, 3])
def test_one_site_outweighs_all_the_others_at_the_edge_of_a_size_class(holder):
    """Each site has its item in all its records, so the margins are as large as they can be."""
    size = 2**17 - 1
    sites = [
        Transactions(
            ["a", "b" if place == holder else "c"], Ragged.from_matrix(np.tile([0, 1], (size, 1))), range(size)
        )
        for place in range(4)
    ]
    rows = [["a", "b"]] + [["a", "c"]] * 3
    for share in (Fraction(1, 4), Fraction(250_001, 10**6), Fraction(3, 4), Fraction(750_001, 10**6)):
        question = {"min_support": share, "min_confidence": share, "keep": "closed"}
        found = oracles.answer_of(analyst_result(*sites, catalog=CATALOG, **question))
        assert list(map(set, found)) == list(map(set, oracles.answer(rows, **question)))


def test_the_widest_margins_of_twenty_sites():
    top = 2**56 - 1
    margins = np.array([[top] * 20, [-top] * 20, [top, -top] * 10, [top, -top] * 9 + [top - 1, -top]])

    def site(links):
        arithmetic = arithmetic_of(links, b"test")
        return arithmetic.open(arithmetic.compare(margins[:, links.place], 57)).tolist()

    assert run_all(site, 20) == [[True, False, True, False]] * 20


def test_members_wait_for_the_computing_sites_in_a_long_batch(monkeypatch):
    monkeypatch.setattr(feeding, "_SLICE", 8)
    monkeypatch.setattr(feeding, "_BYTES_AHEAD", 32)
    sites = sample(0, [20, 20, 20])
    question = {"min_support": "0.2", "min_confidence": "0.5", "reveal": "counts", "catalog": CATALOG}
    assert "STEP_GO_ON" in dict(views(*sites, **question)[2].frames)
    assert oracles.answer_of(analyst_result(*sites, **question)) == oracles.answer(
        pooled(sites), min_support="0.2", min_confidence="0.5"
    )


def test_each_member_keeps_its_own_counts():
    sites = sample(1, [30, 5, 12, 20])
    patterns, _ = oracles.answer(pooled(sites), min_support="0.3")
    for view, rows in zip(views(*sites, min_support="0.3", reveal="counts", catalog=CATALOG), sites, strict=True):
        own, _ = oracles.answer_of(Result(Options(min_count=1), view.outcome.own))
        assert own == {pattern: oracles.itemset_counts(rows)[pattern] for pattern in patterns}


def test_everywhere_is_what_every_site_finds_alone():
    sites = sample(2, [40, 25, 30, 35])
    question = {"min_support": "0.2", "min_confidence": "0.6"}
    found = oracles.answer_of(analyst_result(*sites, holds="everywhere", catalog=CATALOG, **question))
    alone = [oracles.answer(rows, **question) for rows in sites]
    assert [set(part) for part in found] == [set.intersection(*map(set, parts)) for parts in zip(*alone, strict=True)]
    assert all(found)


@pytest.mark.parametrize("more", [{}, {"min_confidence": "0.7"}, {"keep": "maximal"}])
def test_top_k(more):
    sites = sample(3, [30, 3, 50])
    result = analyst_result(*sites, top_k=12, reveal="counts", catalog=CATALOG, **more)
    assert oracles.answer_of(result) == oracles.top_answer(pooled(sites), 12, **more)


def test_lift_is_judged_within_each_site_and_bands_hold_the_figures():
    sites = sample(4, [60, 10, 35, 45, 20])
    counts = [oracles.itemset_counts(rows) for rows in sites]
    question = {"min_support": "0.2", "min_confidence": "0.5"}
    _, rules = oracles.answer(pooled(sites), **question)
    lifts = {
        (left, right): count
        / sum(Fraction(own[left] * own[right], len(rows)) for own, rows in zip(counts, sites, strict=True))
        for (left, right), count in rules.items()
    }
    exact, banded = (
        analyst_result(*sites, min_lift="1.03", reveal=reveal, catalog=CATALOG, **question).rules
        for reveal in ("counts", "bands")
    )
    expected = {rule: lift for rule, lift in lifts.items() if lift >= Fraction("1.03")}
    assert 0 < len(expected) < len(lifts)
    assert {rule[:2]: rule.adjusted_lift for rule in exact} == pytest.approx(expected)
    assert {rule[:2] for rule in banded} == expected.keys()
    for rule in banded:
        assert rule.adjusted_lift_low <= expected[rule[:2]] < rule.adjusted_lift_high
        assert rule.support_low <= rules[rule[:2]] / 170 < rule.support_high


def test_one_member_can_withhold_the_statistics():
    question = {"min_support": "0.3", "min_confidence": "0.5", "reveal": "counts", "catalog": CATALOG}
    result = analyst_result(*sample(5, [9, 9, 9]), extras=[["statistics"], ["statistics"], []], **question)
    assert result.rules
    assert result.findings.sums is None


def test_named_patterns_need_no_catalog():
    sites = sample(6, [10, 20, 30])
    result = analyst_result(*sites, patterns=[["a", "g"], ["b"], ["z"]], reveal="counts")
    counts = oracles.itemset_counts(pooled(sites))
    assert oracles.answer_of(result)[0] == {pattern: counts[pattern] for pattern in [("a", "g"), ("b",), ("z",)]}


def test_a_contrast_where_a_member_lacks_the_class():
    sites = sample(7, [30, 20, 10])
    classes = [["yes", "no", "no"] * 10, ["no", "yes"] * 10, ["no"] * 10]
    data = [
        replace(transactions(rows), classes=(np.array(own) == "yes").astype(int), class_names=["no", "yes"])
        for rows, own in zip(sites, classes, strict=True)
    ]
    result = analyst_result(*data, target="yes", min_support="0.4", reveal="counts", catalog=CATALOG)
    yes, no = (
        [row for row, own in zip(pooled(sites), pooled(classes), strict=True) if own == each] for each in ("yes", "no")
    )
    others = oracles.itemset_counts(no)
    expected = {
        pattern: (count, others[pattern]) for pattern, count in oracles.answer(yes, min_support="0.4")[0].items()
    }
    assert {each.items: (each.count, each.others) for each in result.patterns} == expected


@given(st.lists(st.lists(graph_oracle.graphs(4, 4), min_size=1, max_size=3), min_size=3, max_size=4), st.booleans())
@settings(max_examples=8)
def test_graphs_equal_networkx(sites, directed):
    graphs = pooled(sites)
    labels = {label for vertices, _ in graphs for label in vertices}
    labels |= {f"edge:{label}" for _, edges in graphs for *_, label in edges}
    question = {"min_count": 2, "keep": "closed"}
    data = map(graph_oracle.records, sites)
    result = analyst_result(*data, directed=directed, reveal="counts", catalog=[*labels, "unused"], **question)
    classes = graph_oracle.Classes(directed)
    assert classes.answer_of(result) == classes.answer(graphs, **question)


@pytest.mark.parametrize("catalog", [CATALOG, None])
def test_a_release_is_the_same_at_every_site_and_has_every_sites_noise(catalog):
    sites = [rows * 40 for rows in sample(8, [20, 20, 20, 20])]
    sites[3] += [["g"]] * 2000
    seen = views(*sites, min_support="0.3", epsilon=20, catalog=catalog)
    first, *others = (oracles.answer_of(Result(view.study.options, view.outcome.shared))[0] for view in seen)
    assert others == [first] * 3
    assert first[("g",)] == pytest.approx(oracles.itemset_counts(pooled(sites))[("g",)], abs=60)


@pytest.mark.parametrize(
    ("sites", "options", "message"),
    [
        (3, {"mode": "verify"}, "two sites only"),
        (3, {"epsilon": 1, "mechanism": "dfg", "max_size": 2, "catalog": CATALOG}, "two sites only"),
        (3, {}, "needs a --catalog"),
        (3, {"min_confidence": "0.1234567", "catalog": CATALOG}, "6 decimal places"),
        (21, {"catalog": CATALOG}, "from 2 to 20 sites"),
    ],
)
def test_what_a_network_cannot_do_is_refused(sites, options, message):
    with pytest.raises(InputError, match=message):
        study_of(sites=sites, min_count=5, **options)
