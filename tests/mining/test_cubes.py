"""The search for cubes, and the counter under it, against brute force."""

from itertools import combinations

import numpy as np
import oracles
import pytest
from harness import transactions
from hypothesis import given, settings
from hypothesis import strategies as st

from comine.base.progress import silent
from comine.base.ragged import Ragged
from comine.errors import PatternLimitError, ProtocolError
from comine.mining.interfaces import Frequent, Request
from comine.mining.itemsets import branches, search
from comine.mining.itemsets.counting import ItemsetCounter
from comine.mining.itemsets.space import ItemsetSpace
from comine.mining.judge import LocalJudge
from comine.mining.levels import mine_by_counting
from comine.results import cubes
from comine.study.options import Options

ITEMS = "abcdefghij"
# Dense records are given by what they lack.
dense_baskets = st.lists(st.sets(st.sampled_from(ITEMS), max_size=4).map(set(ITEMS).difference), min_size=1, max_size=9)
sparse_baskets = st.lists(st.sets(st.sampled_from(ITEMS), max_size=5), max_size=15)


def mined(rows, min_count, max_size=None, keep="all", limit=10**7):
    found = mine_by_counting(transactions(rows).prepared(Options(min_count=1)), min_count, max_size, keep, limit)
    itemsets = [tuple(found.space.keys[item] for item in row) for row in found.patterns.split(found.patterns.values)]
    assert len(set(itemsets)) == len(itemsets)
    return dict(zip(itemsets, found.counts.tolist(), strict=True))


@given(dense_baskets, sparse_baskets, st.integers(1, 6), st.none() | st.integers(1, 7), st.booleans())
@settings(max_examples=60)
def test_cubes_equal_brute_force_and_stay_within_the_size(dense, sparse, min_count, max_size, in_small_steps):
    rows = [sorted(row) for row in dense + sparse]
    count = ItemsetCounter.count

    def within_size(self, patterns):
        assert patterns.lengths.max(initial=0) <= (max_size or len(ITEMS))
        return count(self, patterns)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ItemsetCounter, "count", within_size)
        if in_small_steps:
            for module, name in ((search, "_TESTS_A_ROUND"), (branches, "_BATCH"), (cubes, "_BLOCK_VALUES")):
                patch.setattr(module, name, 4)
            patch.setattr(search, "_FEW_PAIRS", 30)
        for keep in ("all", "maximal"):
            expected, _ = oracles.answer(rows, min_count=min_count, max_size=max_size, keep=keep)
            assert mined(rows, min_count, max_size, keep) == expected
            assert mined(rows, min_count, max_size, keep, limit=len(expected)) == expected
            with pytest.raises(PatternLimitError):
                mined([*rows, *[["z"]] * min_count], min_count, max_size, keep, limit=len(expected))


@pytest.mark.parametrize("size", [40, 300])
def test_items_that_always_occur_together_are_one_maximal_itemset(size):
    basket = [f"{index:03}" for index in range(size)]
    assert mined([basket, basket, ["x"]], 2, keep="maximal", limit=1) == {tuple(basket): 2}


def test_dense_data_takes_few_tests_and_small_levels_one_round_each(monkeypatch):
    tests = []
    monkeypatch.setattr(LocalJudge, "frequent", lambda self, counts: tests.append(len(counts)) or counts >= 300)
    present = np.random.default_rng(0).random((1000, 18)) < 1 - np.geomspace(0.7, 0.002, 18)
    rows = [np.flatnonzero(row).astype(str).tolist() for row in present]
    found = mined(rows, 300)
    rounds = len(tests)

    tests.clear()
    monkeypatch.setattr(search, "_FEW_PAIRS", 0)
    assert mined(rows, 300) == found
    assert len(found) > 10 * sum(tests)
    assert rounds < 0.7 * len(tests)


def test_answers_that_contradict_each_other_end_in_an_error_and_not_in_a_wild_index():
    class Liar:
        def frequent(self, counts):
            return generator.random(len(counts)) < next(chances, 1)

    generator = np.random.default_rng(0)
    chances = iter([1, 0.2, 0.9])
    records = transactions([list(ITEMS)]).prepared(Options(min_count=1))
    space = ItemsetSpace(ITEMS)
    seeds = Frequent(space, space.seeds(), np.ones(len(ITEMS), np.int64))
    found = search.search(seeds, records.counter(space), Liar(), Request(None, 10**4), silent)
    assert len({row.tobytes() for row in found.patterns.split(found.patterns.values)}) == found.patterns.height
    with pytest.raises(ProtocolError):
        space.parents(found.patterns)


@pytest.mark.parametrize("seed", range(3))
def test_the_counter_on_common_and_rare_items_and_repeated_records(seed):
    generator = np.random.default_rng(seed)
    present = generator.random((4000, 40)) < np.append(np.geomspace(0.9, 0.0005, 39), 0)
    present[:5, -8:-1] = True
    present = np.repeat(present, generator.zipf(2, 4000) % 70, axis=0)
    records = Ragged.from_lists([generator.permutation(np.flatnonzero(row)) for row in present])
    names = np.arange(-1, 39, dtype=np.int32)  # the first item is dropped

    in_runs = [*combinations(range(39), 1), *combinations(range(39), 2), *combinations(range(38, -1, -2), 3)]
    in_no_order = [generator.choice(39, generator.integers(1, 5), replace=False) for _ in range(300)]
    patterns = [*in_runs, *in_no_order, [0, 1, 2], [0, 1], [0, 1], [0, 1, 2, 3]]
    counts = ItemsetCounter(records, names, 39).count(Ragged.from_lists(patterns))
    assert counts.tolist() == [present[:, np.add(each, 1)].all(axis=1).sum() for each in patterns]
