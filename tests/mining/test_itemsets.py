from collections import Counter
from dataclasses import replace
from itertools import combinations
from random import Random

import numpy as np
import oracles
import pytest
from harness import baskets, questions, thresholds, transactions
from hypothesis import given, settings
from hypothesis import strategies as st

import comine
from comine.base.ragged import Ragged
from comine.errors import InputError, PatternLimitError
from comine.mining.itemsets.space import ItemsetSpace
from comine.study.options import Options


@given(baskets, questions, thresholds | st.fixed_dictionaries({"top_k": st.integers(1, 40)}))
@settings(max_examples=400)
def test_mining_equals_brute_force(rows, question, threshold):
    oracle = oracles.top_answer if "top_k" in threshold else oracles.answer
    assert oracles.answer_of(comine.mine(rows, **question, **threshold)) == oracle(rows, **question, **threshold)


@pytest.mark.parametrize("keep", ["all", "closed", "maximal"])
@pytest.mark.parametrize(("items", "length", "min_count"), [(12, 9, 60), (150, 6, 3)])
def test_trees_large_enough_for_threads(keep, items, length, min_count):
    random = Random(items)
    rows = [[f"i{int(items * random.random() ** 2)}" for _ in range(length)] for _ in range(900)]
    found = comine.mine(rows, min_count=min_count, keep=keep)
    assert oracles.answer_of(found) == oracles.answer(rows, min_count=min_count, keep=keep)


@given(baskets, st.lists(st.sets(st.integers(0, 7), min_size=1), max_size=40), st.booleans())
def test_the_counter_answers_any_batch_in_any_order(rows, batch, in_order):
    records = transactions(rows).prepared(Options(min_count=1))
    batch = [sorted(each) for each in batch]
    batch = sorted(batch) if in_order else batch
    counts = records.counter(records.space("abcdefgh")).count(Ragged.from_lists(batch))
    assert counts.tolist() == [sum({"abcdefgh"[i] for i in each} <= set(row) for row in rows) for each in batch]


@given(baskets, st.lists(st.sets(st.integers(0, 6), min_size=1), max_size=30), st.booleans(), st.integers(0, 400))
def test_holders_and_persons_of_any_batch(rows, batch, in_order, blank_rows):
    """Blank rows make the items rare, and then they are kept as lists and not as bits."""
    rows = rows + [[]] * blank_rows
    people = np.arange(len(rows)) % 5 * 1000
    prepared = replace(transactions(rows), people=people).prepared(Options(min_count=1))
    batch = [sorted(each) for each in batch]
    if in_order:
        batch.sort()
    itemsets = [{"abcdefg"[item] for item in each} for each in batch]
    holders = [[number for number, row in enumerate(rows) if itemset.issubset(row)] for itemset in itemsets]

    counter = prepared.counter(prepared.space("abcdefg"))
    assert [each.tolist() for each in counter.holders(Ragged.from_lists(batch))] == holders
    assert counter.persons(Ragged.from_lists(batch)).tolist() == [len(set(people[each])) for each in holders]


@given(st.integers(1, 4), st.data())
def test_candidates_are_the_sets_whose_parents_are_all_accepted(size, data):
    level = sorted(data.draw(st.sets(st.sampled_from(list(combinations(range(7), size))), min_size=1)))
    batches = ItemsetSpace("abcdefg").extend(Ragged.from_lists(level))
    found = [tuple(row) for batch in batches for row in batch.split(batch.values.tolist())]
    assert found == [each for each in combinations(range(7), size + 1) if set(combinations(each, size)) <= set(level)]


def test_candidates_come_in_bounded_batches():
    space = ItemsetSpace(range(1500))
    batches = list(space.extend(space.seeds()))
    assert sum(batch.height for batch in batches) == 1500 * 1499 // 2
    assert max(batch.height for batch in batches) < 2**20
    assert len(np.unique(np.concatenate([batch.values for batch in batches]).view(np.int64))) == 1500 * 1499 // 2


def test_a_threshold_is_exact():
    rows = [["a"]] * 7 + [["b"]] * 93
    assert [Counter(len(comine.mine(rows, min_support=each).patterns) for each in (0.07, "0.07", "7%", "7/100"))] == [
        {2: 4}
    ]
    assert len(comine.mine(rows, min_support="0.070000001").patterns) == 1


def test_one_huge_basket_is_refused_unless_the_output_is_small():
    rows = [[f"i{index}" for index in range(60)]] * 2
    with pytest.raises(PatternLimitError, match="max-size"):
        comine.mine(rows, min_count=2)
    assert [len(each.items) for each in comine.mine(rows, min_count=2, keep="maximal").patterns] == [60]
    assert len(comine.mine(rows, min_count=2, max_size=2).patterns) == 60 + 60 * 59 // 2


def test_rules_count_towards_the_limit():
    with pytest.raises(PatternLimitError):
        comine.mine([list("abcdefgh")], min_count=1, min_confidence=1, max_patterns=1000)


def test_labels_are_folded_unless_exact():
    rows = [["Milk", " milk"], ["MILK"], ["Cre\u0300me"], ["crème"]]
    assert oracles.answer_of(comine.mine(rows, min_count=2))[0] == {("milk",): 2, ("crème",): 2}
    assert not comine.mine(rows, min_count=2, exact_labels=True).patterns


def test_measures():
    (rule,) = comine.mine([["a", "b"], ["a", "b"], ["a"], ["c"]], min_count=2, min_confidence=0.9).rules
    assert rule[:6] == (("b",), ("a",), 2, 0.5, 1.0, 4 / 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "exactly one"),
        ({"min_support": 0.1, "min_count": 2}, "exactly one"),
        ({"min_support": 0}, "min-support"),
        ({"min_support": "5"}, "min-count"),
        ({"min_support": "nan"}, "min-support"),
        ({"min_support": "1/0"}, "min-support"),
        ({"min_support": "1e-99"}, "decimal places"),
        ({"min_count": 0}, "min-count"),
        ({"min_count": 1, "min_confidence": "101%"}, "min-confidence"),
        ({"min_count": 1, "keep": "best"}, "keep"),
        ({"min_count": 1, "directed": True}, "need graphs"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        comine.mine([["a"]], **options)
