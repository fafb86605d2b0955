from fractions import Fraction

import numpy as np
import oracles
import pytest
from harness import analyst_result, baskets, questions, study_of, thresholds, transactions, views
from hypothesis import given, settings
from hypothesis import strategies as st

import comine
from comine.base.ragged import Ragged
from comine.errors import PatternLimitError, StudyError
from comine.mining.itemsets.transactions import Transactions
from comine.protocols.runner import run_study
from comine.results.result import Result
from comine.secure.links import Links
from comine.secure.loopback import run_both
from comine.study.options import Options
from comine.study.terms import Terms

CATALOG = tuple("abcdefg")


@given(baskets, baskets, questions, thresholds)
@settings(max_examples=80)
def test_two_sites_equal_brute_force_on_the_pooled_data(a, b, question, threshold):
    result = analyst_result(a, b, reveal="counts", catalog=CATALOG, **question, **threshold)
    assert oracles.answer_of(result) == oracles.answer(a + b, **question, **threshold)
    assert result.records == len(a + b)


@given(baskets, questions, thresholds, st.booleans())
@settings(max_examples=15)
def test_skewed_splits_with_private_labels(rows, question, threshold, small_is_a):
    small, large = [["a", "x"]], [["a", "y"], *rows]
    result = analyst_result(*[small, large][:: 1 if small_is_a else -1], reveal="counts", **question, **threshold)
    assert oracles.answer_of(result) == oracles.answer(small + large, **question, **threshold)


@given(st.integers(1, 60), st.integers(1, 60), st.fractions("1/50", 1, max_denominator=50), st.data())
@settings(max_examples=50)
def test_ties_at_the_threshold(size_a, size_b, support, data):
    """Item a has just the count that it needs, and b has one less, wherever the rounding falls."""
    needed = -(-support * (size_a + size_b) // 1)
    holders = data.draw(st.permutations(range(size_a + size_b)))[:needed]
    rows = [["a"] * (index in holders) + ["b"] * (index in holders[1:]) for index in range(size_a + size_b)]
    result = analyst_result(rows[:size_a], rows[size_a:], min_support=support, catalog=CATALOG)
    assert [(each.items, each.count) for each in result.patterns] == [(("a",), None)]


@pytest.mark.parametrize("sizes", [(2**17 - 1, 2**17 - 1), (2**17 - 1, 1), (3, 2**17)])
def test_narrow_comparisons_at_the_edge_of_a_size_class(sizes):
    """Each site has an item in all its records and the other's in none, so the margins are as large as they can be."""
    sites = [
        Transactions(["all", own], Ragged.from_matrix(np.tile([0, 1], (size, 1))), np.arange(size))
        for own, size in zip("ab", sizes, strict=True)
    ]
    rows = [["all", "a"]] * sizes[0] + [["all", "b"]] * sizes[1]
    share_of_a = Fraction(sizes[0], len(rows))
    for share in (share_of_a, share_of_a + Fraction(1, 10**7)):
        share = share.limit_denominator(10**9)
        question = {"min_support": min(share, Fraction(1, 2)), "min_confidence": share, "keep": "closed"}
        found = analyst_result(*sites, reveal="counts", **question)
        assert oracles.answer_of(found) == oracles.answer_of(comine.mine(rows, **question))


def test_each_site_keeps_its_own_counts():
    a, b = views([["a", "b"], ["a"]], [["a"], ["c"], ["c"]], min_count=2)
    own = [oracles.answer_of(Result(Options(min_count=2), view.outcome.own))[0] for view in (a, b)]
    assert own == [{("a",): 2, ("c",): 0}, {("a",): 1, ("c",): 2}]


def test_labels_outside_the_catalog_are_ignored():
    result = analyst_result([["A", "x"]], [["a", "x"]], min_count=2, catalog=("A", "b"))
    assert [each.items for each in result.patterns] == [("a",)]


def test_long_and_unusual_labels_are_named():
    labels = ["é" * 511, "a,b\n\0c", "🧪"]
    result = analyst_result([[label, "both"] for label in labels], [["both"]], min_count=1, max_size=1)
    assert {each.items[0] for each in result.patterns} == {*labels, "both"}


@pytest.mark.parametrize("floors", [(1, 4), (4, 1)])
def test_the_larger_floor_holds(floors):
    a, b = [["a"]] * 6, [["a"]] * 4
    assert analyst_result(a, b, floors=floors, min_support="0.31").patterns
    with pytest.raises(StudyError, match="floor"):
        views(a, b, floors=floors, min_support="0.3")


def test_sites_with_no_label_in_common():
    with pytest.raises(StudyError, match="in common"):
        views([["a"]], [["b"]], min_count=1)


def test_sites_must_hold_the_same_study():
    data = transactions([["a"]])
    with pytest.raises(StudyError, match="different studies"):
        run_both(
            lambda channel: run_study(
                Links.of_pair(channel), study_of(min_count=1 + channel.is_a), data, Terms(1), print
            )
        )


def test_one_huge_basket_is_refused_after_a_few_comparisons():
    rows, progress = [[f"i{index}" for index in range(60)]], []
    with pytest.raises(PatternLimitError):
        run_both(
            lambda channel: run_study(
                Links.of_pair(channel), study_of(min_count=2), transactions(rows), Terms(1), progress.append
            )
        )
    assert not [step for step in progress if "level 3" in str(step)]
