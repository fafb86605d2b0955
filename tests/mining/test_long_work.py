"""Reports of progress, and the proofs by which a hopeless search ends early."""

import threading
from itertools import combinations, permutations
from random import Random

import numpy as np
import oracles
import pytest
from graph_oracle import Classes, plain, records
from harness import baskets, transactions
from hypothesis import given, settings
from hypothesis import strategies as st
from networkx import cycle_graph

from comine.base.progress import Progress
from comine.base.ragged import Ragged
from comine.errors import PatternLimitError
from comine.mining import levels, watching
from comine.mining.graphs import excess as graph_excess
from comine.mining.graphs.classes import ALL, CLOSED, Goal
from comine.mining.interfaces import Frequent, Request
from comine.mining.itemsets import excess
from comine.mining.itemsets import search as cube_search
from comine.mining.itemsets.space import ItemsetSpace
from comine.mining.judge import LocalJudge
from comine.mining.local import mine_locally
from comine.mining.witnesses import least_supports
from comine.study.options import Options

BASKETS = transactions([list("abcd"), list("abc"), list("bde"), list("ae")])
LOOP_AND_PATH = (["A", "B", "C"], [(0, 0, "x"), (0, 1, "x"), (1, 2, "y")])
GRAPHS = records([plain(cycle_graph(4)), LOOP_AND_PATH])
NEVER = np.zeros(1, bool)


@pytest.mark.parametrize("keep", ["all", "closed", "maximal"])
@pytest.mark.parametrize(("data", "labels"), [(BASKETS, 5), (GRAPHS, 4)], ids=["itemsets", "graphs"])
def test_a_search_reports_from_no_branch_to_all(data, labels, keep):
    reports = []
    found = data.prepared(Options(min_count=1)).mine(1, None, keep, 1000, reports.append)
    assert reports[0] == Progress("mining, with 0 patterns so far", 0, labels)
    assert reports[-1] == Progress(f"mining, with {found.patterns.height} patterns so far", labels, labels)


def test_top_k_names_each_threshold_that_it_tries():
    reports = []
    options = Options(top_k=3)
    mine_locally(BASKETS.prepared(options), options, reports.append)
    assert {report.phase.partition(":")[0] for report in reports if report.total} == {"at a count of 2"}


@pytest.mark.parametrize(("search", "total"), [(levels.search, 5), (cube_search.search, 4)], ids=["levels", "cubes"])
def test_a_level_reports_how_many_of_its_patterns_are_extended(monkeypatch, search, total):
    for module in ("apriori", "branches"):
        monkeypatch.setattr(f"comine.mining.itemsets.{module}._BATCH", 2)
    reports = []
    space = ItemsetSpace("abcde")
    seeds = Frequent(space, space.seeds(), np.ones(5, np.int64))
    search(seeds, BASKETS.prepared(Options(min_count=1)).counter(space), LocalJudge(), Request(2, 1000), reports.append)
    assert reports[:3] == [
        Progress("level 2, with 5 patterns so far", 0, total),
        Progress("level 2, with 9 patterns so far", 1, total),
        Progress("level 2, with 12 patterns so far", 2, total),
    ]


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(watching, "_TICK_SECONDS", 0.002)


def test_a_proof_ends_the_wait_and_stops_the_search(impatient):
    watch = watching.Watch(1, lambda _: None)
    gauge = watch.gauge()
    released = threading.Event()
    with pytest.raises(PatternLimitError):
        watch.run(released.wait, proves_too_many=lambda: True)
    assert gauge.stop[0]
    released.set()


def test_without_a_proof_the_search_goes_on_and_keeps_reporting(impatient):
    enough = threading.Event()
    reports = []

    def report(progress):
        reports.append(progress)
        if len(reports) == 20:
            enough.set()

    assert watching.Watch(1, report).run(enough.wait, proves_too_many=lambda: False)
    assert len(reports) > 20


def itemsets_proved(rows, min_count, max_size, closed, limit):
    data = transactions(rows)
    distinct = Ragged.from_lists([sorted(set(row)) for row in data.rows.split(data.rows.values.tolist())])
    names = np.arange(len(data.labels), dtype=np.int32)
    return excess.proves_too_many(distinct, names, min_count, max_size, closed, limit)


@given(baskets, st.integers(1, 5), st.integers(1, 7), st.booleans())
@settings(max_examples=200)
def test_no_more_itemsets_are_proved_than_there_are(rows, min_count, max_size, closed):
    if closed:
        max_size = 7
    patterns, _ = oracles.answer(rows, min_count=min_count, max_size=max_size, keep="closed" if closed else "all")
    assert not itemsets_proved(rows, min_count, max_size, closed, limit=len(patterns))


def correlated_table(rows, columns, noise):
    generator = np.random.default_rng(0)
    values = (generator.random((rows, 1)) < 0.5) ^ (generator.random((rows, columns)) < noise)
    return [[f"{column}={value}" for column, value in enumerate(row)] for row in values.tolist()]


@pytest.mark.parametrize("closed", [False, True])
def test_sixty_correlated_columns_are_proved_to_pass_the_limit(closed):
    assert itemsets_proved(correlated_table(3000, 60, 0.05), 300, 120, closed, limit=10**7)


def test_one_repeated_basket_has_many_itemsets_but_one_closed_one():
    rows = [[f"i{index}" for index in range(40)]] * 5
    assert itemsets_proved(rows, 5, 40, closed=False, limit=2**40 - 2)
    assert not itemsets_proved(rows, 5, 40, closed=True, limit=1)


@given(baskets, baskets, st.integers(2, 3), st.sampled_from([None, 3, 5]), st.integers(1, 60))
@settings(max_examples=100)
def test_the_sites_bounds_on_a_witness_add_up_to_a_proof(north, south, size, max_size, limit):
    items = "abcdefg"

    def count(rows, patterns):
        itemsets = [{items[item] for item in row} for row in patterns.split(patterns.values)]
        return np.array([sum(itemset <= set(row) for row in rows) for itemset in itemsets])

    supports = oracles.itemset_counts(north + south, max_size).values()
    level = Ragged.from_lists(list(combinations(range(7), size)))
    witnesses = ItemsetSpace(items).witnesses(level, max_size, limit)
    if not witnesses:
        assert limit >= len(list(oracles.subsets(items, max_size)))
        return
    bounds = sum(
        least_supports(witnesses, lambda patterns, rows=rows: count(rows, patterns)) for rows in (north, south)
    )
    threshold = bounds.max()
    assert threshold == 0 or sum(support >= threshold for support in supports) > limit


def test_a_witness_can_pass_although_its_whole_is_in_no_record():
    """Each record lacks one of twelve items, so any four of them are in eight records."""
    rows = [set(range(13)) - {lacking} for lacking in range(1, 13)]
    level = Ragged.from_lists([[0, item] for item in range(1, 13)])
    (witness,) = ItemsetSpace(range(13)).witnesses(level, None, limit=1000)

    def count(patterns):
        return np.array([sum(set(each) <= row for row in rows) for each in patterns.split(patterns.values)])

    assert witness.picks == 4
    assert least_supports([witness], count).tolist() == [8]


def cases(seed, count, activities, density):
    """As from an event log: each label is on one vertex."""
    random = Random(seed)
    steps = [*permutations(range(len(activities)), 2), (0, 0)]
    return [(list(activities), [(u, v, "") for u, v in steps if random.random() < density]) for _ in range(count)]


def graphs_proved(collection, goal):
    prepared = records(collection).prepared(Options(min_count=1, directed=True))
    return graph_excess.proves_too_many(prepared.store(list(prepared.vocabulary())), goal, NEVER)


@pytest.mark.parametrize(("keep", "max_size"), [("all", 99), ("all", 3), ("closed", 99)])
@pytest.mark.parametrize("seed", range(4))
def test_subgraphs_of_cases_are_counted_exactly(seed, keep, max_size):
    collection = cases(seed, 6, "ABCD", 0.45)
    wanted = len(Classes(True).answer(collection, keep, max_size, min_count=2))
    goal = Goal(2, max_size, CLOSED if keep == "closed" else ALL, wanted)
    assert not graphs_proved(collection, goal)
    assert graphs_proved(collection, goal._replace(limit=wanted - 1))


def test_records_that_repeat_a_label_prove_nothing():
    """The keys of a star of pairs touch at their labels, but not at their vertices."""
    pairs = (["hub", "a", "hub", "b", "hub", "c", "hub", "d"], [(2 * pair, 2 * pair + 1, "") for pair in range(4)])
    assert not graphs_proved([pairs] * 2, Goal(2, 99, ALL, limit=4))
