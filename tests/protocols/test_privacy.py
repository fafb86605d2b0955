"""A role's view must follow from what docs/security.md says that it learns."""

from itertools import combinations

import leaks
import numpy as np
import oracles
import pytest
from graph_oracle import records
from harness import answers_from_the_result, views

from comine.base.ragged import Ragged
from comine.mining.graphs.space import edge_key
from comine.mining.itemsets.transactions import Transactions
from comine.protocols.judge import JointJudge
from comine.results.codec import encode_findings
from comine.secure import alignment, cipher, gates
from comine.secure.pair import Pair

QUESTION = {"min_support": "0.3", "min_confidence": "0.7", "keep": "closed", "reveal": "counts"}
OUTPUT = ["bread-loaf", "butter-pat", "cheese-bit", "damson-jam"]
BREAD, BUTTER, CHEESE, JAM = OUTPUT
OWN = [[BREAD, BUTTER, CHEESE]] * 4 + [[BREAD, BUTTER]] * 2 + [[BREAD, "shared-one", "own-secret"]] + [[JAM]] * 3

# Two peers with the same output and overlap, but other sizes, counts, rare labels and shared labels.
PEERS = [
    [[BREAD, BUTTER, CHEESE]] * 4 + [[BREAD, BUTTER]] * 2 + [[JAM, "peer-secret"]] * 3 + [[BREAD, "shared-one"]],
    [[BREAD, BUTTER, CHEESE]] * 33
    + [[BREAD, BUTTER]] * 20
    + [[JAM, f"peer-secret-{index}"] for index in range(31)]
    + [[BREAD, "own-secret"]] * 7,
]


def expected_openings(patterns, rules, aligned):
    """Every opened batch, from the output and the size of the aligned list. The order in a batch is left out."""
    frequent = {subset for pattern in patterns for subset in oracles.subsets(pattern)}
    items = sorted(item for (item, *more) in frequent if not more)
    batches = [[False], [True] * len(items) + [False] * (aligned - len(items))]
    batches += answers_from_the_result(patterns)
    held = {(tuple(sorted(antecedent + consequent)), consequent) for antecedent, consequent in rules}
    for size in range(1, len(items)):
        batches.append(
            [
                (whole, each) in held
                for whole in frequent
                for each in combinations(whole, size)
                if size < len(whole) and (size == 1 or {(whole, each[:-1]), (whole, each[:-2] + each[-1:])} <= held)
            ]
        )
    batches.append([each not in patterns for each in frequent if any(set(each) < set(other) for other in frequent)])
    batches.append([True])  # both sites give the statistics
    return [sorted(batch) for batch in batches if batch]


def audit(monkeypatch, own_is_a):
    leaks.record_openings(monkeypatch)
    question = {key: value for key, value in QUESTION.items() if key != "reveal"}
    answers = [[set(part) for part in oracles.answer(OWN + peer, **question)] for peer in PEERS]
    assert answers[0] == answers[1], "the test's own data sets must have the same output"
    runs = [views(*[OWN, peer][:: 1 if own_is_a else -1], **QUESTION) for peer in PEERS]
    own = [run[not own_is_a] for run in runs]
    leaks.check_same_shape(*own)
    for view in own:
        leaks.check_no_trace(view, ["peer-secret", "peer-secret-7", "shared-one", "own-secret"], OUTPUT)
        assert [sorted(batch) for batch in view.opened if batch] == expected_openings(*answers[0], 512 - 5), "opened"
        leaks.check_masked(view)
    for side in (0, 1):
        shared = [run[side].outcome.shared for run in runs]
        assert len({len(encode_findings(each)) for each in shared}) == 1, "lengths"
        leaks.check_noise(b"".join(each.counts.tobytes() for each in shared))


@pytest.mark.parametrize("own_is_a", [True, False])
def test_discover_shows_only_the_stated_leakage(monkeypatch, own_is_a):
    audit(monkeypatch, own_is_a)


@pytest.mark.parametrize("max_size", [None, 4])
def test_on_dense_data_every_opened_bit_follows_from_the_maximal_itemsets(monkeypatch, max_size):
    leaks.record_openings(monkeypatch)
    labels = np.array(list("abcdefghijkl"))
    rows = [labels[row].tolist() for row in np.random.default_rng(0).random((80, 12)) < np.linspace(0.98, 0.6, 12)]
    question = {"min_support": "0.3", "keep": "maximal", "max_size": max_size}
    maximal, _ = oracles.answer(rows, **question)
    for view in views(rows[:30], rows[30:], catalog=tuple(labels.tolist()), **question):
        assert view.opened == [[False], [True] * 12, *answers_from_the_result(maximal, max_size)]


def test_a_site_states_only_its_size_class_and_may_raise_it():
    def stated(records, size_class, **options):
        data = Transactions(["a"], Ragged.from_matrix(np.zeros((records, 1))), np.arange(records))
        view, _ = views(OWN, data, size_classes=(17, size_class), min_support="0.5", catalog=("a",), **options)
        return [data[0] for step, data in view.frames if step == "STEP_SIZE_CLASS"]

    assert stated(1, 17) == stated(2**17 - 1, 17) == [17]
    assert stated(2**17, 17) == stated(1, 21) == [21]
    assert stated(1, 31) == [31]
    assert stated(1000, 17, epsilon=50) == []


def test_without_counts_the_analyst_gets_the_same_bytes_for_other_data():
    found = {encode_findings(view.outcome.shared) for peer in PEERS for view in views(OWN, peer, min_support="0.3")}
    assert len(found) == 1


def test_a_catalog_hides_the_overlap():
    peers = [PEERS[0], [[item for item in basket if item != "shared-one"] for basket in PEERS[0]]]
    leaks.check_same_shape(*(views(OWN, peer, **QUESTION, catalog=(*OUTPUT, "shared-one"))[0] for peer in peers))


def test_nothing_repeats_between_studies():
    one, other = (views(OWN, PEERS[0], **QUESTION)[0].frames for _ in range(2))
    assert {step for (step, data) in set(one) & set(other) if len(data) > 8} <= leaks.IN_CLEAR


def unpadded_lists(monkeypatch):
    monkeypatch.setattr(alignment, "LADDER", range(1, 1000))


def unkeyed_hashes(monkeypatch):
    monkeypatch.setattr(cipher.CommutativeKey, "encrypt", lambda self, points: list(points))


def single_closedness_bits(monkeypatch):
    def opened_one_by_one(self, larger, smaller, sizes):
        equal = self._arithmetic.open(self._arithmetic.compare(larger - smaller, 32))
        return np.logical_or.reduceat(equal, np.cumsum(sizes) - sizes)

    monkeypatch.setattr(JointJudge, "any_equal", opened_one_by_one)


def counts_in_clear(monkeypatch):
    original = JointJudge.frequent

    def frequent(self, counts):
        self._arithmetic.open_terms(counts)
        return original(self, counts)

    monkeypatch.setattr(JointJudge, "frequent", frequent)


def unmasked_counts_for_the_analyst(monkeypatch):
    monkeypatch.setattr(Pair, "open_to_analyst", lambda self, terms: terms)


def unmasked_shares(monkeypatch):
    monkeypatch.setattr(gates, "random_bits", lambda count: np.zeros(count, np.uint8))


@pytest.mark.parametrize(
    ("variant", "leak"),
    [
        (unpadded_lists, "lengths"),
        (unkeyed_hashes, "label"),
        (single_closedness_bits, "opened"),
        (counts_in_clear, "not random"),
        (unmasked_shares, "not random"),
        (unmasked_counts_for_the_analyst, "not random"),
    ],
)
def test_a_leaky_variant_is_caught(monkeypatch, variant, leak):
    variant(monkeypatch)
    with pytest.raises(AssertionError, match=f"^{leak}"):
        audit(monkeypatch, own_is_a=True)


TRIANGLE = (["ward-one", "ward-two", "ward-six"], [(0, 1, "moved-to"), (1, 2, "moved-to"), (2, 0, "moved-to")])
PATH = (TRIANGLE[0], TRIANGLE[1][:2])
GRAPH_PEERS = [
    [TRIANGLE, PATH, (["ward-one", "peer-secret"], [(0, 1, "moved-to")])],
    [TRIANGLE] * 9 + [PATH] * 2 + [([f"peer-secret-{index}", "ward-two"], [(0, 1, "")]) for index in range(8)],
]


def audit_graphs(monkeypatch, own_is_a):
    leaks.record_openings(monkeypatch)
    own, question = records([TRIANGLE, TRIANGLE, PATH]), {"min_support": "0.4", "keep": "closed", "directed": True}
    seen = [views(*[own, records(peer)][:: 1 if own_is_a else -1], **question)[not own_is_a] for peer in GRAPH_PEERS]
    leaks.check_same_shape(*seen)
    # The floor; three edges; three paths among nine pairs of edges; the cycle but no open path around it; and,
    # of the six patterns that can be extended, all but one path not closed.
    expected = [[False] * no + [True] * yes for no, yes in ((1, 0), (506, 3), (6, 3), (3, 1), (1, 5))]
    for view in seen:
        secret = edge_key("ward-one", "moved-to", "peer-secret")
        leaks.check_no_trace(view, ["peer-secret", secret], ["ward-one", edge_key("ward-one", "moved-to", "ward-two")])
        assert [sorted(batch) for batch in view.opened] == expected, "opened"
        leaks.check_masked(view)


@pytest.mark.parametrize("own_is_a", [True, False])
def test_graphs_show_only_the_stated_leakage(monkeypatch, own_is_a):
    audit_graphs(monkeypatch, own_is_a)


@pytest.mark.parametrize(("variant", "leak"), [(unpadded_lists, "lengths"), (single_closedness_bits, "opened")])
def test_a_leaky_variant_is_caught_on_graphs(monkeypatch, variant, leak):
    variant(monkeypatch)
    with pytest.raises(AssertionError, match=f"^{leak}"):
        audit_graphs(monkeypatch, own_is_a=True)
