"""The search for closed and maximal graphs leaves out branches, and must lose nothing by it."""

import networkx as nx
import numpy as np
import pytest
from graph_families import family
from graph_oracle import Classes, plain, records

import comine
from comine.mining.condensing import condense
from comine.mining.graphs import miner
from comine.mining.graphs.classes import ALL, CLOSED, MAXIMAL, Goal
from comine.mining.judge import LocalJudge
from comine.study.options import Options

NO_LIMIT = 10**7


def assert_equals_brute_force(collection, directed, **question):
    classes = Classes(directed)
    for keep in ("closed", "maximal"):
        found = comine.mine(records(collection), directed=directed, keep=keep, **question)
        assert classes.answer_of(found) == classes.answer(collection, keep, **question)


def assert_equals_condensing(prepared, min_count):
    """Also in the order of the patterns."""
    frequent = prepared.mine(min_count, None, "all", NO_LIMIT)
    for keep in ("closed", "maximal"):
        found = prepared.mine(min_count, None, keep, NO_LIMIT)
        expected = frequent.where(condense(frequent, keep, LocalJudge()))
        assert np.array_equal(found.patterns.offsets, expected.patterns.offsets)
        assert np.array_equal(found.patterns.values, expected.patterns.values)
        assert np.array_equal(found.counts, expected.counts)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("max_size", [None, 4])
def test_small_families_equal_brute_force(directed, max_size):
    for seed in range(6):
        assert_equals_brute_force(family(seed, 5), directed, min_count=1 + seed % 2, max_size=max_size)


@pytest.mark.parametrize("directed", [False, True])
def test_larger_families_equal_condensing_all(directed):
    for seed in range(150):
        prepared = records(family(seed, 6 + seed % 6)).prepared(Options(min_count=1, directed=directed))
        assert_equals_condensing(prepared, 1 + seed % 3)


def test_patterns_with_one_hash_keep_their_order():
    """A first row of zeros, which is a loop with the first type, adds nothing to a hash."""
    two_loops = (["A"], [(0, 0, "x"), (0, 0, "y")])
    prepared = records([two_loops] * 2).prepared(Options(min_count=1))
    keys = ['["A","y"]', '["A","x"]']
    forms = miner.mine(prepared.store(keys), Goal(2, 99, ALL, NO_LIMIT)).forms
    rows = forms.split(forms.values.tolist())
    assert rows.index([0, 0, 2]) + 1 == rows.index([0, 0, 0, 0, 0, 2])


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("marked", range(4))
def test_a_path_that_is_a_whole_ring_in_one_record_is_closed(directed, marked):
    """Each part of the path always extends both ways, and yet the path ends. One vertex is marked, to start from."""
    rings = [plain(nx.cycle_graph(length, nx.DiGraph)) for length in (4, 5)]
    for vertices, _ in rings:
        vertices[marked] = "B"
    assert_equals_brute_force(rings, directed, min_count=2)


def test_rings_whose_regions_are_too_large_to_look_round():
    """On each vertex, 300 leaves come before the way on. Each path round the short ring is maximal."""
    collection = []
    for labels, leaf in (("ABCDE", "one"), ("ABCDEABCDE", "other")):
        _, edges = plain(nx.cycle_graph(len(labels), nx.DiGraph))
        vertices = list(labels)
        for hub in range(len(labels)):
            edges += [(hub, len(vertices) + index, "a") for index in range(300)]
            vertices += [leaf] * 300
        collection.append((vertices, edges))
    prepared = records(collection).prepared(Options(min_count=1, directed=True))
    leaves_first = sorted(prepared.vocabulary(), key=lambda key: '"x"' in key)
    found = miner.mine(prepared.store(leaves_first), Goal(2, 99, MAXIMAL, NO_LIMIT))
    assert found.forms.lengths.tolist() == [3 * 4] * 5


@pytest.mark.parametrize("keep", [CLOSED, MAXIMAL])
def test_few_of_the_frequent_trees_are_visited(keep):
    graph = nx.circular_ladder_graph(3)
    graph.add_edges_from((vertex, vertex + 6) for vertex in range(6))
    _, edges = plain(graph)
    prepared = records([(list("ABCDEFGHIJKL"), edges)] * 2).prepared(Options(min_count=1))
    store = prepared.store(list(prepared.vocabulary()))
    pruned = miner.mine(store, Goal(2, 99, keep, NO_LIMIT))
    assert pruned.forms.height == 1
    assert 20 * pruned.trees < miner.mine(store, Goal(2, 99, ALL, NO_LIMIT)).trees
