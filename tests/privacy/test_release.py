import math
from fractions import Fraction
from itertools import pairwise
from random import Random

import leaks
import numpy as np
import oracles
import pytest
from graph_oracle import Classes, records
from harness import study_of, transactions, views
from scipy import stats

import comine
from comine.base.ragged import Ragged
from comine.errors import InputError
from comine.privacy import dfg, noise, paths
from comine.privacy.fitting import fit
from comine.privacy.measuring import Measurer
from comine.privacy.pooling import Alone
from comine.results.result import Result
from comine.writers.folder import describe

random = Random(0)
CATALOG = tuple("abcdefgh")
BASKETS = [
    [item for item, odds in zip("abcde", (0.9, 0.8, 0.7, 0.5, 0.1), strict=True) if random.random() < odds]
    for _ in range(6000)
]
MECHANISMS = {
    "selected": {},
    "catalog": {"catalog": CATALOG},
    "pure": {"catalog": CATALOG, "delta": 0},
    "dfg": {"catalog": CATALOG, "mechanism": "dfg", "max_size": 4},
}


def release(a, b, **options):
    found = views(a, b, floors=(10**6, 1), **options)
    assert [(view.outcome.own, view.stats) for view in found] == [(None, {})] * 2
    one, other = (Result(study_of(view.outcome.shared.kind, **options).options, view.outcome.shared) for view in found)
    assert list(one.patterns) == list(other.patterns)
    return one


@pytest.mark.parametrize("mechanism", MECHANISMS)
@pytest.mark.parametrize("sites", [1, 2])
def test_with_a_huge_budget_a_release_nears_the_truth(mechanism, sites):
    question = {"min_support": "0.3", "min_confidence": "0.75", "keep": "maximal"}
    options = question | MECHANISMS[mechanism] | {"epsilon": 100}
    found = comine.mine(BASKETS, **options) if sites == 1 else release(BASKETS[:1000], BASKETS[1000:], **options)
    for got, wanted in zip(oracles.answer_of(found), oracles.answer(BASKETS, **question), strict=True):
        assert got == pytest.approx(wanted, abs=25)


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_graphs(mechanism):
    triangle = (["a", "b", "c"], [(0, 1, ""), (1, 2, ""), (2, 0, "")])
    collection = [triangle] * 500 + [(triangle[0], triangle[1][:2])] * 300 + [(["a", "rare"], [(0, 1, "")])]
    question, classes = {"min_support": "0.5"}, Classes(True)
    options = question | MECHANISMS[mechanism] | {"epsilon": 100, "directed": True, "ignore_edge_labels": True}
    found = release(records(collection[::2]), records(collection[1::2]), **options)
    assert classes.answer_of(found) == pytest.approx(classes.answer(collection, **question), abs=20)


def test_top_k_gives_at_most_k_and_keeps_parents():
    assert set(oracles.answer_of(comine.mine(BASKETS, top_k=6, epsilon=50))[0]) == set(
        oracles.answer(BASKETS, top_k=6)[0]
    )
    tied = {each.items for each in comine.mine([list("abcd")] * 5000, top_k=5, epsilon=50).patterns}
    assert len(tied) == 5
    assert all(set(oracles.subsets(each)) <= tied for each in tied)


@pytest.fixture
def exact_size(monkeypatch):
    """Under a tiny budget the noisy size can be anything, and a threshold in percent with it."""
    measure_size = Measurer.__init__

    def exactly(self, noise, pooling, own_records, share):
        measure_size(self, noise, pooling, own_records, share)
        self.records = own_records

    monkeypatch.setattr(Measurer, "__init__", exactly)


@pytest.mark.parametrize("options", [{"min_support": "0.3"}, {"top_k": 10}])
@pytest.mark.parametrize("mechanism", ["selected", "catalog", "pure"])
def test_too_little_budget_is_reported(exact_size, mechanism, options):
    starved = comine.mine(BASKETS[:200], epsilon="0.01", **options, **MECHANISMS[mechanism])
    assert starved.findings.cut_short
    assert len(starved.patterns) <= 1  # noise alone passes three errors once in 700 tries
    assert "stats" not in describe(starved)

    ample = comine.mine(BASKETS, epsilon=100, **options, **MECHANISMS[mechanism])
    assert not ample.findings.cut_short
    assert len(ample.patterns) == len(oracles.answer(BASKETS, **options)[0])


def test_a_label_that_one_record_holds_never_leaves_a_site():
    seen = views([["secret-label", "a"], *BASKETS], BASKETS, min_count=1, epsilon=10, max_size=1)
    leaks.check_no_trace(seen[1], ["secret-label"])
    assert set(seen[1].outcome.shared.labels) == set("abcde")


def test_a_person_counts_a_bounded_number_of_times(tmp_path):
    rows = [f"p{index},common" for index in range(3000)] + ["Busy,private", "busy,private"] * 2000
    (tmp_path / "t.csv").write_text("who,what\n" + "\n".join(rows))
    data = comine.read(tmp_path / "t.csv", layout="table", person_column="who")
    found = comine.mine(data, min_count=500, epsilon=20, max_per_person=2)
    assert oracles.answer_of(found)[0] == pytest.approx({("what=common",): 3000}, abs=50)
    assert found.records == pytest.approx(3002, abs=50)
    assert len(comine.mine(data, min_count=500).patterns) == 2


SPARSE = [
    [f"i{int(300 * random.random() ** 3)}" for _ in range(1 + int(random.expovariate(0.2)))] for _ in range(20_000)
]


@pytest.mark.parametrize(
    ("rows", "options"),
    [(BASKETS, {"min_support": "0.3", **each}) for each in MECHANISMS.values()] + [(SPARSE, {"min_support": "0.02"})],
    ids=[*MECHANISMS, "capped"],
)
def test_intervals_cover_as_often_as_they_claim(rows, options):
    data = transactions(rows)
    truth, covered = oracles.answer_of(comine.mine(data, min_count=20, max_size=5))[0], []
    for _ in range(12 if rows is SPARSE else 150):
        found = comine.mine(data, epsilon=2, **options).patterns
        covered.append(np.mean([each.count_low <= truth[each.items] <= each.count_high for each in found]))
    assert np.mean(covered) > 0.95 - 3 * np.std(covered) / math.sqrt(len(covered))


def audited_loss(happens, runs):
    return least_loss([sum(happens(added) for _ in range(runs)) for added in (0, 1)], runs)


def least_loss(events, runs):
    """A lower bound on ε, wrong with probability under 1e-6, from how often an event happened on two neighbours."""
    rare, common = sorted(events)
    low = stats.beta.ppf(5e-7, common, runs - common + 1)
    high = stats.beta.isf(5e-7, rare + 1, runs - rare)
    return math.log(low / high) if common else 0


def test_an_audit_passes_a_measurement_and_catches_half_the_noise(monkeypatch):
    def happens(added):
        noisy = noise.Noise(Fraction(1), Fraction(0), 1, selects=False).each_bounded(np.full(2, added), Fraction(1))
        return noisy.min() >= 1

    assert audited_loss(happens, 6000) <= 1
    ratio_for = noise.linf.ratio_for
    monkeypatch.setattr(noise.linf, "ratio_for", lambda epsilon: ratio_for(2 * epsilon))
    assert audited_loss(happens, 6000) > 1


def test_an_audit_passes_the_repaired_selection_and_catches_the_printed_one():
    generator = np.random.default_rng(0)

    def printed(added, runs):
        """Nothing is picked if no candidate survives the Laplace filter."""
        return np.count_nonzero((added + generator.laplace(0, 4, (runs, 8))).max(axis=1) < 0)

    def repaired(added):
        budget = noise.Noise(Fraction(1), Fraction(0), 1, selects=False)
        return not len(dfg.choose(np.full(8, added), 1, budget, Alone(), Fraction(1)))

    assert audited_loss(repaired, 2500) <= 1
    assert least_loss([printed(added, 200_000) for added in (0, 1)], 200_000) > 1


def test_an_audit_of_whole_releases(monkeypatch):
    """The event is that the one basket shows in the size and in the counts."""
    neighbours = [transactions([["b"]] * (2000 + added)) for added in (0, 1)]

    def happens(added):
        found = comine.mine(neighbours[added], min_count=1000, epsilon=1, delta=0, catalog=("a", "b"))
        return found.records > 2000 and any(each.count > 2000 for each in found.patterns)

    assert audited_loss(happens, 150) <= 1
    monkeypatch.setattr(noise.Noise, "_charge", lambda self, share: share * 10**5)
    assert audited_loss(happens, 60) > 1


def test_paths_cover_the_lattice_by_single_steps():
    sets = sorted(oracles.subsets("abcd"), key=len)
    links = [[sets.index(less) for less in oracles.subsets(each) if len(less) == len(each) - 1] for each in sets]
    cover = paths.cover(Ragged.from_lists(links))
    assert {row for path in cover for row in path} == set(range(len(sets)))
    assert all(lower in links[upper] for path in cover for upper, lower in pairwise(path))
    assert len(cover) == 6  # the widest level
    assert paths.variances(cover, len(sets)).sum() < paths.variances([[row] for row in range(15)], 15).sum() / 3


def test_the_fit_pools_counts_that_are_out_of_order():
    fitted = fit(np.array([10.0, 16.0, 3.0]), np.array([1.0, 2.0, 1.0]), [np.array([[0, 1], [1, 2]])])
    assert fitted == pytest.approx([12, 12, 3], abs=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": "closed"}, "closed"),
        ({"delta": 0}, "needs --catalog"),
        ({"epsilon": 0}, "--epsilon must be"),
        ({"delta": "0.5"}, "--delta must be"),
        ({"mechanism": "dfg", "catalog": CATALOG}, "max-size"),
        ({"mechanism": "dfg", "max_size": 2, "min_count": None, "top_k": 3}, "adaptive"),
        ({"max_per_person": 2}, "person-column"),
        ({"epsilon": None, "delta": "1e-6"}, "no meaning"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        comine.mine(BASKETS, **{"min_count": 5, "epsilon": 1} | options)
