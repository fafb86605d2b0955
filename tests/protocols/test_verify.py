from fractions import Fraction

import leaks
import oracles
import pytest
from graph_oracle import Classes, collections, records
from harness import baskets, questions, study_of, thresholds, views
from hypothesis import event, given, settings
from hypothesis import strategies as st

from comine.errors import StudyError
from comine.results.result import Result
from comine.secure.pair import Pair
from comine.writers.remarks import remarks


def own_results(a, b, **options):
    found = views(a, b, mode="verify", **options)
    assert [(view.outcome.shared, view.stats) for view in found] == [(None, {})] * 2
    return [
        Result(study_of(view.outcome.own.kind, mode="verify", **options).options, view.outcome.own) for view in found
    ]


def check_verdicts(a, b, size, question):
    """Returns how many are undecided."""
    true_patterns, true_rules = oracles.answer(a + b, **question | {"keep": "all"})
    undecided = 0
    for rows, result in zip((a, b), own_results(a, b, list_size=size, **question), strict=True):
        assert oracles.answer_of(result) == oracles.answer(rows, **question)
        truths = [each.items in true_patterns for each in result.patterns] + [
            each[:2] in true_rules for each in result.rules
        ]
        for row, truth in zip([*result.patterns, *result.rules], truths, strict=True):
            assert row.verdict in ("undecided", "holds" if truth else "fails")
            undecided += row.verdict == "undecided"
    return undecided


def least_size(a, b, question):
    """The shortest list that holds each site's own patterns, and its own questions."""
    sizes = [sum(map(len, oracles.answer(rows, **question))) for rows in (a, b)]
    return max(1, *sizes, *(len(oracles.answer(rows, **question | {"keep": "all"})[0]) for rows in (a, b)))


@given(baskets, baskets, questions, st.fractions("1/4", "3/4", max_denominator=12), st.integers(0, 3))
@settings(max_examples=100)
def test_short_lists_give_no_wrong_verdict(a, b, question, support, spare):
    question = {"max_size": 3} | question | {"min_support": support}
    event(f"undecided: {check_verdicts(a, b, least_size(a, b, question) + spare, question) > 0}")


@given(baskets, baskets, questions, thresholds)
@settings(max_examples=30)
def test_nothing_is_undecided_when_everything_fits(a, b, question, threshold):
    question = question | threshold | {"max_size": 3}
    assert check_verdicts(a, b, max(63, least_size(a, b, question)), question) == 0


@pytest.mark.parametrize("peer_has_x", [0, 5])
def test_an_unlisted_antecedent_can_sink_a_rule(peer_has_x):
    """90 of 112 is confident at 0.8, and 90 of 117 is not. A peer with cut-off 6 could be either."""
    mine = [["x", "y"]] * 90 + [["x"]] * 22
    peer = [[f"p{index}"] for index in range(8) for _ in range(6)] + [["q"]] * 5 + [["x"]] * peer_has_x
    result, _ = own_results(mine, peer, list_size=8, min_count=50, min_confidence=Fraction(4, 5))
    assert {rule[:2]: rule.verdict for rule in result.rules} == {
        (("x",), ("y",)): "undecided",
        (("y",), ("x",)): "holds",
    }
    assert "--list-size 32" in remarks(result)[-1]


@given(collections, collections, st.booleans(), st.sampled_from([0, 200]))
@settings(max_examples=25)
def test_graphs(a, b, directed, spare):
    classes, question = Classes(directed), {"min_support": Fraction(1, 2), "max_size": 3}
    own, pooled = [classes.answer(each, **question) for each in (a, b)], classes.answer(a + b, **question)
    size = max(1, *map(len, own)) + spare
    for expected, result in zip(
        own, own_results(records(a), records(b), list_size=size, directed=directed, **question), strict=True
    ):
        assert classes.answer_of(result) == expected
        for pattern in result.patterns:
            truth = "holds" if classes.number(pattern.vertices, pattern.edges) in pooled else "fails"
            assert pattern.verdict in (truth, truth if spare else "undecided")


@pytest.mark.parametrize("options", [{}, {"min_confidence": 1, "list_size": 16}])
def test_own_patterns_or_rules_that_do_not_fit_are_refused(options):
    with pytest.raises(StudyError, match="raise --list-size") as caught:
        views([["a", "b", "c"]], [["a"]], mode="verify", min_count=1, **{"list_size": 6} | options)
    assert caught.value.exit_status == 3


OWN = [["common-one", "common-two"]] * 6 + [["own-secret"]] * 4
# Other sizes, rules and numbers of rules, but the same overlap and the same verdicts on OWN's.
PEERS = [
    [["common-one", "common-two"]] * 8 + [["peer-secret"]],
    [["common-one", "common-two", "peer-secret", "peer-hidden"]] * 40 + [["peer-secret"]] * 3,
]


def audit(monkeypatch, own_is_a):
    leaks.record_openings(monkeypatch)
    question = {"mode": "verify", "min_support": "0.3", "min_confidence": "0.9", "list_size": 80}
    seen = [views(*[OWN, peer][:: 1 if own_is_a else -1], **question)[not own_is_a] for peer in PEERS]
    leaks.check_same_shape(*seen)
    for view in seen:
        leaks.check_no_trace(view, ["peer-secret", "common-one", "common-one\xffcommon-two"])
        verdicts = view.outcome.own.verdicts.tolist()
        assert sorted(verdicts) == [0, 2, 2, 2, 2, 2]
        bits = [bit for verdict in verdicts + [0] * (80 - 6) for bit in (verdict == 2, verdict > 0)]
        assert view.opened == [[False], bits], "opened"
        leaks.check_masked(view)


@pytest.mark.parametrize("own_is_a", [True, False])
def test_the_peer_and_the_analyst_see_the_same_for_other_rules(monkeypatch, own_is_a):
    audit(monkeypatch, own_is_a)


def places_in_clear(monkeypatch):
    original = Pair.gather

    def gather(self, table, places, report):
        self.open_terms(places)
        return original(self, table, places)

    monkeypatch.setattr(Pair, "gather", gather)


def frequency_and_confidence_apart(monkeypatch):
    original = Pair.both

    def both(self, frequent, confident):
        self.open(frequent.reshape(-1))
        return original(self, frequent, confident)

    monkeypatch.setattr(Pair, "both", both)


@pytest.mark.parametrize(
    ("variant", "leak"), [(places_in_clear, "not random"), (frequency_and_confidence_apart, "opened")]
)
def test_a_leaky_variant_is_caught(monkeypatch, variant, leak):
    variant(monkeypatch)
    with pytest.raises(AssertionError, match=f"^{leak}"):
        audit(monkeypatch, own_is_a=True)
