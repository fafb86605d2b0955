"""The local floor: the answers under it, and the guarantee that small groups change nothing that a peer sees."""

from fractions import Fraction

import leaks
import oracles
import pytest
from graph_oracle import Classes, graphs, records
from harness import analyst_result, baskets, questions, thresholds, transactions, views
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from comine.errors import StudyError
from comine.protocols import floor
from comine.results.result import Result
from comine.writers.folder import describe
from comine.writers.report import render_report

CATALOG = tuple("abcdefg")
FLOOR = 4
floors = st.tuples(st.integers(1, 4), st.integers(1, 4))


def is_allowed(a, b, sizes, question):
    threshold = question.get("min_count") or question["min_support"] * len(a + b)
    certain = question.get("min_confidence") == 1
    return threshold >= max(sizes) and len(a) >= sizes[0] and len(b) >= sizes[1] and not certain


@given(baskets, baskets, floors, questions, thresholds)
@settings(max_examples=40)
def test_discover_equals_brute_force_and_reports_only_what_is_true(a, b, sizes, question, threshold):
    question = question | threshold
    assume(is_allowed(a, b, sizes, question))
    patterns, rules = oracles.answer_of(
        analyst_result(a, b, floors=sizes, reveal="counts", catalog=CATALOG, **question)
    )
    assert (patterns, rules) == oracles.floored_answer([a, b], sizes, **question)

    true_patterns, true_rules = oracles.answer(a + b, **question | {"keep": question["keep"].replace("maximal", "all")})
    assert rules.keys() <= true_rules.keys()
    assert all(0 <= true_patterns[each] - count <= sum(sizes) - 2 for each, count in patterns.items())


@given(
    baskets, baskets, floors, st.fractions("1/4", "3/4", max_denominator=8), st.fractions(0, "7/8", max_denominator=8)
)
@settings(max_examples=30)
def test_a_verdict_is_never_wrong(a, b, sizes, support, confidence):
    question = {"min_support": support, "min_confidence": confidence, "max_size": 2}
    assume(is_allowed(a, b, sizes, question))
    true_patterns, true_rules = oracles.answer(a + b, **question)
    for rows, size, view in zip(
        (a, b), sizes, views(a, b, floors=sizes, mode="verify", list_size=70, **question), strict=True
    ):
        result = Result(view.study.options, view.outcome.own)
        own = oracles.answer(rows, **question)
        assert oracles.answer_of(result) == tuple(oracles.entered(part, size) for part in own)
        truths = [each.items in true_patterns for each in result.patterns]
        truths += [each[:2] in true_rules for each in result.rules]
        for row, truth in zip([*result.patterns, *result.rules], truths, strict=True):
            assert row.verdict in ("undecided", "holds" if truth else "fails")


def seen_by_peer(monkeypatch, peer, own, options):
    """All that the peer and the analyst can tell apart. The peer has no floor, and may be made up."""
    with monkeypatch.context() as patch:
        leaks.record_openings(patch)
        view, own_view = views(peer, own, floors=(1, FLOOR), **options)
    # An aligned list has a fresh order in each study.
    opened = [sorted(batch) if len(batch) > 256 else batch for batch in view.opened]
    union = [data for step, data in own_view.frames if step == "STEP_UNION_SIZE"]
    return view.shape, union, opened, view.progress, view.stats


def neighbours(large_groups, small_groups):
    """Two data sets of equal size whose counts agree wherever either reaches the floor."""

    @st.composite
    def pairs(draw):
        common = [record for record in draw(st.lists(large_groups, min_size=1, max_size=3)) for _ in range(FLOOR)]
        few = draw(st.integers(1, FLOOR - 1))
        return [common + [draw(small_groups) for _ in range(few)] for _ in range(2)]

    return pairs()


MODES = {"discover": {"keep": "closed", "reveal": "counts"}, "verify": {"mode": "verify", "list_size": 100}}
PROPERTY = settings(max_examples=8, suppress_health_check=list(HealthCheck))


def some_of(items):
    return st.lists(st.sampled_from(items), unique=True, max_size=3)


@pytest.mark.parametrize("mode", MODES)
@given(neighbours(some_of("abc"), some_of("xyz")), st.lists(some_of("abcxyz"), max_size=4), some_of("abcd"))
@PROPERTY
def test_small_groups_of_baskets_change_nothing(monkeypatch, mode, pair, probes, shared):
    """The rare records also hold common items, so that they add rare combinations of those and of rare ones."""
    assume(any(pair[0][0]))
    sets = [[row + shared if not set(row) & set("abc") else row for row in rows] for rows in pair]
    counts = [oracles.entered(oracles.itemset_counts(rows), FLOOR) for rows in sets]
    assume(counts[0] == counts[1])
    peer = [row for row in [*probes, list("abcxyz")[::2], pair[0][0]] for _ in range(FLOOR - 1)]
    options = MODES[mode] | {"min_count": FLOOR, "min_confidence": "0.6", "max_size": 2}
    assert seen_by_peer(monkeypatch, peer, sets[0], options) == seen_by_peer(monkeypatch, peer, sets[1], options)


def relabelled(graph):
    vertices, edges = graph
    return [f"rare {label}" for label in vertices], edges


@pytest.mark.parametrize("mode", MODES)
@given(neighbours(graphs(3, 3), graphs(3, 3).map(relabelled)), st.data())
@PROPERTY
def test_small_groups_of_graphs_change_nothing(monkeypatch, mode, pair, data):
    assume(pair[0][0][1])
    peer = records([graph for graph in (pair[0][0], pair[0][-1], pair[1][-1]) for _ in range(FLOOR - 1)])
    options = MODES[mode] | {"min_count": FLOOR, "directed": data.draw(st.booleans())}
    one, other = (seen_by_peer(monkeypatch, peer, records(own), options) for own in pair)
    assert one == other


@pytest.mark.parametrize("mode", MODES)
def test_rare_combinations_of_common_parts_change_nothing_but_a_bypassed_floor_is_caught(monkeypatch, mode):
    def path(*labels):
        return list(labels), [(index, index + 1, "x") for index in range(len(labels) - 1)]

    common = [path("A", "B"), path("B", "C")] * FLOOR
    joined, apart = path("A", "B", "C"), (list("ABBC"), [(0, 1, "x"), (2, 3, "x")])
    peer, options = records([joined] * (FLOOR - 1) + common), MODES[mode] | {"min_count": FLOOR}

    def differ():
        one, other = (seen_by_peer(monkeypatch, peer, records([*common, odd]), options) for odd in (joined, apart))
        return one != other

    assert not differ()
    original = floor.FlooredRecords.__init__
    monkeypatch.setattr(
        floor.FlooredRecords, "__init__", lambda self, records, size, others: original(self, records, 1)
    )
    assert differ()


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("people", [False, True])
def test_a_few_exceptions_look_like_none(monkeypatch, mode, people):
    """One person's positive tests, which with a person column may be many."""
    tests = 12 if people else 1

    def ward(age, positive):
        rows = [[f"age{index % 2}", "negative"] for index in range(40)] + [
            [age, "positive" if positive else "negative"]
        ] * tests
        return transactions(rows, [*range(40), *[40] * tests] if people else None)

    peer = transactions([["age0", "negative"], ["age1", "negative"]] * 200, range(400) if people else None)
    for confidence in ("0.999", "0.98", "0.9"):
        options = MODES[mode] | {"min_count": FLOOR, "min_confidence": confidence}
        seen = [seen_by_peer(monkeypatch, peer, ward(age, True), options) for age in ("age0", "age1")]
        assert seen[0] == seen[1] == seen_by_peer(monkeypatch, peer, ward("age0", False), options)


@given(st.lists(st.tuples(st.integers(0, 6), some_of("abc")), min_size=8, max_size=30), st.sampled_from(["0.3", "0.6"]))
@settings(max_examples=15)
def test_with_a_person_column_the_floor_counts_persons(visits, confidence):
    people, rows = (list(column) for column in zip(*visits, strict=True))
    assume(len(set(people)) >= 3)
    data = transactions(rows, people)
    found = analyst_result(
        data, data, floors=(3, 3), min_count=3, min_confidence=confidence, reveal="counts", catalog=CATALOG
    )
    expected = {
        pattern: 2 * count
        for pattern, count in oracles.itemset_counts(rows).items()
        if len({person for person, row in visits if set(pattern) <= set(row)}) >= 3
    }
    patterns, rules = oracles.answer_of(found)
    assert patterns == expected
    assert rules.keys() <= oracles.answer(rows, min_count=1, min_confidence=confidence)[1].keys()


def test_subgraphs_of_few_persons_are_withheld():
    edge, other = (["A", "B"], [(0, 1, "x")]), (["A", "C"], [(0, 1, "x")])
    data = records([edge] * 6 + [other] * 6, people=[0, 0, 0, 1, 1, 1, 2, 3, 4, 4, 4, 4])
    classes = Classes(False)
    found = analyst_result(data, data, floors=(3, 3), min_count=3, reveal="counts")
    assert classes.answer_of(found) == {classes.number(*other): 12}


def test_a_site_keeps_its_true_counts_and_the_analyst_gets_those_that_entered():
    a, b = [["x", "y"]] * 9, [["x"]] * 6 + [["x", "y"]] * 2
    own = views(a, b, floors=(1, FLOOR), min_count=5)[1]
    assert oracles.answer_of(Result(own.study.options, own.outcome.own))[0] == {("x",): 8, ("y",): 2, ("x", "y"): 2}
    result = analyst_result(a, b, floors=(1, FLOOR), min_count=5, reveal="counts")
    assert oracles.answer_of(result)[0] == {("x",): 17, ("y",): 9, ("x", "y"): 9}

    for text in (result.question, str(describe(result)["floors"]), render_report(result, {})):
        assert "or 4 at the second" in text
        assert "up to 3 too low" in text
    assert "withh" not in str(describe(analyst_result(a, b, min_count=5))["remarks"])


@pytest.mark.parametrize("mode", MODES)
def test_what_the_floor_rules_out_is_refused(mode):
    rows, options = [["a", "b"]] * 6, MODES[mode] | {"min_count": 5}
    with pytest.raises(StudyError, match="lower confidence"):
        views(rows, rows, floors=(1, 2), min_confidence=Fraction(1), **options)
    with pytest.raises(StudyError, match="fewer records, or persons, than its floor"):
        views(rows, rows[:4], floors=(1, 5), **options)
    with pytest.raises(StudyError, match="fewer records, or persons, than its floor"):
        views(transactions(rows, range(6)), transactions(rows, [0, 0, 1, 2, 3, 3]), floors=(1, 5), **options)
