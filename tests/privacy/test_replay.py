"""A release is made once, and again on a neighbour that is handed the first one's noisy outputs.

If it is private, the second run then makes the same choices, shows the peer the same, and differs only in the vectors
that go into the noise: each by no more than it was charged for.
"""

from collections import Counter
from random import Random

import numpy as np
import pytest
from graph_oracle import records as graphs
from harness import transactions

from comine.privacy import capping, measuring, publishing
from comine.privacy.noise import Noise
from comine.privacy.pooling import Alone
from comine.results.codec import encode_findings
from comine.study.options import Options

random = Random(1)
LETTERS = tuple("abcdefg")
DENSE = [[item for place, item in enumerate(LETTERS) if random.random() < 0.95 - place / 12] for _ in range(2000)]
LABELS = tuple(f"i{number}" for number in range(60))
SPARSE = [[LABELS[int(60 * random.random() ** 2)] for _ in range(random.randint(1, 5))] for _ in range(8000)]
TRIANGLE = (["a", "b", "c"], [(0, 1, ""), (1, 2, ""), (2, 0, "")])
GRAPHS = [TRIANGLE] * 300 + [(TRIANGLE[0], TRIANGLE[1][:2])] * 200

# The records, the options, and the ways of measuring that the case is there for.
CASES = {
    "parities": (DENSE, {"min_support": "0.3"}, {"parities", "select"}),
    "pure parities": (DENSE, {"min_support": "0.3", "delta": 0, "catalog": LETTERS}, {"parities"}),
    "top-k": (DENSE, {"top_k": 20}, {"parities"}),
    "persons": (DENSE, {"min_support": "0.3", "max_per_person": 3, "epsilon": 5}, {"parities"}),
    "two selections": (SPARSE, {"min_support": "0.006"}, {"capped", "second select"}),
    "screened": (SPARSE, {"min_support": "0.02", "catalog": LABELS}, {"capped"}),
    "pure caps": (SPARSE, {"min_support": "0.02", "catalog": LABELS, "delta": 0, "epsilon": 5}, {"capped"}),
    "named": (DENSE, {"patterns": ('{"items": ["a", "b"]}', '{"items": ["c"]}')}, {"centred"}),
    "graphs": (GRAPHS, {"min_support": "0.3", "epsilon": 5}, {"centred", "select"}),
}


class LeakError(Exception):
    pass


class Run(Alone):
    """One site's release, with all that went into its noise, came out of it, and was shown."""

    def __init__(self, monkeypatch, data, options, earlier=None):
        self.draws, self.shown, self.ways = [], [], Counter()
        self._earlier = earlier
        with monkeypatch.context() as patch:
            for name in ("norm_bounded", "each_bounded", "select"):
                patch.setattr(Noise, name, self._drawing(name, getattr(Noise, name)))
            for name in ("parities", "capped", "centred"):
                patch.setattr(measuring.Measurer, name, self._noting(name, getattr(measuring.Measurer, name)))
            findings = publishing.publish(data.prepared(options), options, self, self._show)
        self._show(encode_findings(findings))

    def _noting(self, name, method):
        def noted(*arguments):
            self.ways[name] += 1
            return method(*arguments)

        return noted

    def _drawing(self, name, method):
        def draw(noise, values, *terms):
            if name == "each_bounded" and not noise.pure:  # which goes on to `norm_bounded`
                return method(noise, values, *terms)
            self.ways["second select" if name == "select" and self.ways[name] else name] += 1
            noisy = method(noise, values, *terms)
            if self._earlier:
                earlier_call, earlier_values, noisy = self._earlier.draws[len(self.draws)]
                if earlier_call != (name, terms):
                    raise LeakError("another choice")
                check_move(noise, name, terms, earlier_values, values)
            self.draws.append(((name, terms), values, noisy))
            return noisy

        return draw

    def _show(self, value):
        if self._earlier and self._earlier.shown[len(self.shown)] != value:
            raise LeakError("another message")
        self.shown.append(value)

    def total(self, values):
        self._show(values.tolist())
        return values

    def union(self, keys):
        self._show(sorted(keys))
        return sorted(keys)


def check_move(noise, name, terms, before, after):
    if name == "select":
        moves = np.array([before.get(key, 0) - after.get(key, 0) for key in before.keys() | after.keys()])
        is_paid = np.sum(moves**2) <= (terms[0] * noise.reach) ** 2
    elif len(before) != len(after):
        raise LeakError("another choice")
    elif name == "each_bounded":
        is_paid = np.abs(before - after).max() <= noise.reach
    elif noise.pure:
        is_paid = np.abs(before - after).sum() <= terms[0] * noise.reach
    else:
        is_paid = np.sum((before - after) ** 2) <= terms[0] * noise.reach**2
    if not is_paid:
        raise LeakError("a move that was not paid for")


def data_of(rows, added, options):
    """With persons, the added record is one person's, who has it more often than counts."""
    if rows is GRAPHS:
        return graphs(rows + added)
    if "max_per_person" not in options:
        return transactions(rows + added)
    return transactions(rows + 5 * added, [*range(len(rows)), *[len(rows)] * 5 * len(added)])


def replay(monkeypatch, case):
    """To neighbours with one more record: with every label and a new one, with few, and with none."""
    rows, options, _ = CASES[case]
    first = data_of(rows, [], options)
    question = Options.of_one_site(**{"epsilon": 1} | options).suited_to(first.schema)
    run = Run(monkeypatch, first, question)
    if rows is GRAPHS:
        additions = [(["a", "b", "c", "new"], [*TRIANGLE[1], (0, 3, "")]), (["a", "b"], [(0, 1, "")])]
    else:
        additions = [[*LETTERS, *LABELS, "new"], ["a", "c", "i0", "i1", "i40"], []]
    for added in additions:
        again = Run(monkeypatch, data_of(rows, [added], options), question, earlier=run)
        assert (len(again.draws), again.shown) == (len(run.draws), run.shown)
    return run


@pytest.mark.parametrize("case", CASES)
def test_no_vector_moves_by_more_than_it_was_charged_for(monkeypatch, case):
    assert CASES[case][2] <= set(+replay(monkeypatch, case).ways)


def test_it_catches_parities_that_are_charged_a_little_too_little(monkeypatch):
    bounded = measuring.Measurer.bounded

    def cheaper(self, values, bound, share):
        return bounded(self, values, max(bound - 1, 1), share)

    monkeypatch.setattr(measuring.Measurer, "bounded", cheaper)
    with pytest.raises(LeakError, match="not paid for"):
        replay(monkeypatch, "parities")


def test_it_catches_a_wrong_parity(monkeypatch):
    summed = measuring.Subsets.summed

    def with_wrong_sign(self, values, inside, outside):
        return summed(self, values, inside, 1 if np.array_equal(outside, -1) else outside)

    monkeypatch.setattr(measuring.Subsets, "summed", with_wrong_sign)
    with pytest.raises(LeakError, match="not paid for"):
        replay(monkeypatch, "pure parities")


@pytest.mark.parametrize("case", ["two selections", "pure caps"])
def test_it_catches_a_cap_that_does_not_hold(monkeypatch, case):
    weight = capping.weight
    monkeypatch.setattr(capping, "weight", lambda hits, cap, pure: weight(min(hits, 32), cap, pure))
    with pytest.raises(LeakError, match="not paid for"):
        replay(monkeypatch, case)


def test_it_catches_a_choice_that_is_made_from_an_exact_count(monkeypatch):
    improve = measuring.Measurer.improve_records
    monkeypatch.setattr(
        measuring.Measurer, "improve_records", lambda self, _, variance: improve(self, self._own_records, variance)
    )
    with pytest.raises(LeakError, match="another"):
        replay(monkeypatch, "parities")
