from functools import cache
from itertools import product
from random import Random

import networkx as nx
import numpy as np
import pytest
from graph_oracle import Classes, collections, graphs, plain, records
from harness import analyst_result
from hypothesis import given, settings
from hypothesis import strategies as st

import comine
from comine.errors import InputError, PatternLimitError
from comine.mining.graphs import miner
from comine.mining.graphs.canonical import NO_ROWS, canonical
from comine.mining.graphs.classes import ALL, CLOSED, MAXIMAL, Goal
from comine.mining.graphs.counting import EmbeddingCounter
from comine.mining.graphs.matching import find_embedding
from comine.mining.graphs.space import GraphSpace, edge_key
from comine.mining.graphs.store import Room
from comine.study.options import Options

questions = st.fixed_dictionaries(
    {"keep": st.sampled_from(["all", "closed", "maximal"]), "min_count": st.integers(1, 3)},
    optional={"max_size": st.integers(1, 5)},
)


@given(collections, questions, st.booleans())
@settings(max_examples=250)
def test_mining_equals_brute_force(collection, question, directed):
    classes = Classes(directed)
    found = comine.mine(records(collection), directed=directed, **question)
    assert classes.answer_of(found) == classes.answer(collection, **question)


@given(collections, collections, questions, st.booleans())
@settings(max_examples=50)
def test_two_sites_equal_brute_force(a, b, question, directed):
    classes, catalog = Classes(directed), ("A", "B", "edge:x", "edge:y")
    found = analyst_result(records(a), records(b), directed=directed, reveal="counts", catalog=catalog, **question)
    assert classes.answer_of(found) == classes.answer(a + b, **question)


def test_a_graph_that_is_reached_twice_is_reported_once_whatever_its_hash():
    """The hash of the whole graph wraps round to a negative number."""
    found = comine.mine(records([(["B", "A", "A"], [(0, 0, "x"), (0, 1, "x"), (0, 2, "x"), (2, 2, "x")])]), min_count=1)
    assert len(found.patterns) == 10


def test_two_sites_with_private_labels():
    a = [(["in", "out", 'é"x'], [(0, 1, "go"), (1, 2, ""), (2, 2, "stay")])] * 2
    b = [(["out", "in", "rare"], [(1, 0, "go"), (0, 2, "go")])]
    classes = Classes(True)
    found = analyst_result(records(a), records(b), directed=True, reveal="counts", min_count=2)
    assert classes.answer_of(found) == classes.answer(a + b, min_count=2)


@given(collections, st.integers(1, 12), st.booleans())
@settings(max_examples=30)
def test_top_k_and_occurrences(collection, k, directed):
    classes = Classes(directed)
    found = comine.mine(records(collection), top_k=k, directed=directed)
    assert classes.answer_of(found) == classes.answer(collection, top_k=k)
    holders, _ = classes.holders(collection)
    for position, pattern in enumerate(found.patterns):
        assert found.occurrences(position) == sorted(map(str, holders[classes.number(pattern.vertices, pattern.edges)]))


def mined(store, *goal):
    forms, counts, *_ = miner.mine(store, Goal(*goal))
    return forms, dict(zip(forms.split(tuple(forms.values.tolist())), counts.tolist(), strict=True))


@given(st.lists(graphs(7, 11), min_size=2, max_size=5), st.integers(1, 3), st.booleans())
@settings(max_examples=80)
def test_crowded_records_and_prunings_never_change_the_answer(collection, min_count, directed):
    prepared = records(collection).prepared(Options(min_count=1, directed=directed))
    store = prepared.store(sorted(prepared.vocabulary()))
    crowded = store._replace(room=Room(sample=1, short_list=0))
    for keep in (MAXIMAL, CLOSED, ALL):
        forms, expected = mined(store, min_count, 99, keep, 10**6)
        assert mined(crowded, min_count, 99, keep, 10**6)[1] == expected
        for switches in product([False, True], repeat=5) if keep == MAXIMAL else [(False,) * 5]:
            assert mined(store, min_count, 99, keep, 10**6, *switches)[1] == expected
    shuffled = forms.take(np.random.default_rng(0).permutation(forms.height))
    for each in (store, crowded):
        counts = EmbeddingCounter(each).count(shuffled)
        assert dict(zip(shuffled.split(tuple(shuffled.values.tolist())), counts.tolist(), strict=True)) == expected


@pytest.mark.parametrize("directed", [False, True])
def test_the_candidates_are_just_the_patterns_whose_parents_are_all_in_the_level(directed):
    """Every pattern of up to three edges is in the complete graph, and a level is a random part of one size."""
    complete = (["A"] * 4, [(u, v, label) for u in range(4) for v in range(4) for label in "xy"])
    space, patterns, *_ = records([complete]).prepared(Options(min_count=1, directed=directed)).mine(1, 3, "all", 10**6)
    forms = patterns.split(tuple(patterns.values.tolist()))
    parents = space.parents(patterns)
    for seed, edges in product(range(5), (1, 2)):
        in_level = (patterns.lengths == 3 * edges) & (np.random.default_rng(seed).random(patterns.height) < 0.7)
        expected = [form for row, form in enumerate(forms) if len(form) > 3 and in_level[parents.row(row)].all()]
        found = [
            form for batch in space.extend(patterns.where(in_level)) for form in batch.split(batch.values.tolist())
        ]
        assert sorted(map(tuple, found)) == sorted(expected)


def pattern_of(graph, order):
    """An unlabelled graph under a numbering of its vertices, with key 0 for an edge and key 1 for a loop."""
    numbers = dict(zip(graph, order, strict=True))
    return np.array([(numbers[u], numbers[v], 2 * (u == v)) for u, v in graph.edges()], np.int32)


@cache
def types_for(directed):
    return GraphSpace([edge_key("A", "x", "A"), edge_key("A", "x")], directed).types


def forms_of(graph, tries=4):
    orders = (Random(seed).sample(range(len(graph)), len(graph)) for seed in range(tries))
    types = types_for(graph.is_directed())
    return {canonical(pattern_of(graph, order), types, NO_ROWS).tobytes() for order in orders}


def test_canonical_forms_on_every_connected_graph_up_to_seven_vertices():
    forms = [forms_of(graph) for graph in nx.graph_atlas_g() if graph.size() and nx.is_connected(graph)]
    assert {len(each) for each in forms} == {1}
    assert len(set.union(*forms)) == len(forms) == 1 + 2 + 6 + 21 + 112 + 853


def test_canonical_forms_tell_regular_graphs_apart():
    cubic = [graph for seed in range(150) if nx.is_connected(graph := nx.random_regular_graph(3, 10, seed))]
    cubic += [nx.petersen_graph(), nx.circular_ladder_graph(5)]
    classes = Classes(False)
    pairs = {(classes.number(*plain(graph)), *forms_of(graph)) for graph in cubic}
    assert len(pairs) == len({pair[0] for pair in pairs}) == len({pair[1:] for pair in pairs}) > 15
    assert {len(pair) for pair in pairs} == {2}


def hub_with_unlike_leaves():
    graph = nx.DiGraph([(0, leaf) for leaf in range(1, 31)])
    graph.add_edges_from([(leaf, 0) for leaf in range(1, 16)] + [(leaf, leaf) for leaf in range(10, 21)])
    return graph


def spider_with_loops():
    graph = nx.Graph([edge for leg in range(1, 11) for edge in ((0, leg), (leg, -leg))])
    graph.add_edges_from((-leg, -leg) for leg in range(1, 6))
    return graph


@pytest.mark.parametrize(
    "graph",
    [
        nx.star_graph(60),
        nx.complete_graph(12),
        nx.complete_bipartite_graph(3, 14),
        nx.balanced_tree(3, 3),
        nx.windmill_graph(12, 3),
        nx.complete_graph(7, nx.DiGraph),
        hub_with_unlike_leaves(),
        spider_with_loops(),
    ],
    ids=str,
)
def test_canonical_forms_of_symmetric_graphs(graph):
    assert len(forms_of(graph)) == 1


@given(st.integers(0, 10**6), st.booleans())
@settings(max_examples=150)
def test_the_search_for_one_embedding_agrees_with_networkx(seed, directed):
    host = nx.gnm_random_graph(8, 8 + seed % 12, seed, directed)
    pattern = nx.gnm_random_graph(4 + seed % 3, 6, seed + 1, directed)
    pattern = nx.convert_node_labels_to_integers(pattern.edge_subgraph(pattern.edges))
    prepared = records([plain(host)]).prepared(Options(min_count=1, directed=directed))
    embedding = find_embedding(prepared.store(list(prepared.vocabulary())), 0, pattern_of(pattern, range(len(pattern))))
    matcher = (nx.isomorphism.DiGraphMatcher if directed else nx.isomorphism.GraphMatcher)(host, pattern)
    assert bool(len(embedding)) == matcher.subgraph_is_monomorphic()
    if len(embedding):
        assert len(set(embedding)) == len(pattern)
        assert all(host.has_edge(embedding[u], embedding[v]) for u, v in pattern.edges())


@pytest.mark.parametrize(
    ("graph", "patterns"),
    [
        (nx.star_graph(40), 40),
        (nx.complete_graph(6), 1 + 2 + 6 + 21 + 112),
        (nx.Graph([edge for leg in range(1, 13) for edge in ((0, leg), (leg, -leg))]), 13 * 14 // 2 - 2),
        (nx.complete_bipartite_graph(2, 10), None),
    ],
    ids=str,
)
def test_symmetric_graphs_lose_no_pattern(graph, patterns):
    data = records([plain(graph)] * 2)
    found = comine.mine(data, min_count=2)
    assert len(found.patterns) == (patterns or len(analyst_result(data, data, min_count=4).patterns))
    for keep in ("closed", "maximal"):
        assert [len(each.edges) for each in comine.mine(data, min_count=2, keep=keep).patterns] == [graph.size()]


def test_many_kinds_of_edge():
    star = (["hub"] + [f"leaf {index}" for index in range(400)], [(0, index + 1, f"e{index}") for index in range(400)])
    assert len(comine.mine(records([star] * 2), min_count=2, max_size=2).patterns) == 400 + 400 * 399 // 2
    with pytest.raises(PatternLimitError, match="max-size"):
        comine.mine(records([star] * 2), min_count=2, max_patterns=5000)


def test_networkx_graphs_bring_their_direction_and_labels():
    graph = nx.MultiDiGraph(name="first")
    graph.add_node(7, label="bank")
    graph.add_edges_from([(7, "shop", {"label": "pays"}), (7, "shop", {"label": "owns"})])
    found = comine.mine([graph, graph.reverse()], min_count=1, keep="maximal", ignore_edge_labels=True)
    arrows = {(each.vertices[u], label, each.vertices[v]) for each in found.patterns for u, v, label in each.edges}
    assert arrows == {("bank", "", "shop"), ("shop", "", "bank")}
    assert found.occurrences(0) == ["first"]
    with pytest.raises(InputError, match="mixed"):
        comine.mine([graph, nx.path_graph(2)], min_count=1)
    with pytest.raises(InputError, match="no direction"):
        comine.mine([nx.path_graph(2)], min_count=1, directed=True)
    with pytest.raises(InputError, match="need itemsets"):
        comine.mine([graph], min_count=1, min_confidence=1)
