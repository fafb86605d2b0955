"""The steps that make the most of noisy counts, and what a release says of its own worth."""

import csv
import json
import math
from fractions import Fraction
from itertools import combinations
from random import Random

import numpy as np
import oracles
import pytest
from harness import analyst_result, transactions

import comine
from comine.base.ragged import Ragged
from comine.mining.itemsets.space import ItemsetSpace
from comine.privacy.hit_histogram import HitHistogram
from comine.privacy.measuring import Measurer
from comine.privacy.noise import Noise
from comine.privacy.parities import Parities, needs_of
from comine.privacy.pooling import Alone
from comine.privacy.shrinking import shrunk
from comine.privacy.smoothing import smoothed
from comine.privacy.subsets import Subsets
from comine.writers.folder import write_folder

generator = np.random.default_rng(2)
ITEMS = 8
SETS = [each for size in range(1, 5) for each in combinations(range(ITEMS), size)]
SIZES = np.array(list(map(len, SETS)))
TABLE = Ragged.from_lists(SETS)
SUBSETS = Subsets.of(TABLE, ItemsetSpace("").parents(TABLE), ITEMS)
# Two kinds of record, so that the items are not independent.
HOLDS = generator.random((3000, ITEMS)) < np.where(generator.random((3000, 1)) < 0.7, 0.95, 0.5)
COUNTS = np.array([HOLDS[:, each].all(axis=1).sum() for each in [(), *SETS]])
PARITIES = np.array([(2 * HOLDS[:, each] - 1).prod(axis=1).sum() for each in [(), *SETS]])
DENSE = [[f"i{item}" for item in np.flatnonzero(row)] for row in HOLDS]


def test_sums_over_subsets_and_supersets_are_those_of_the_plain_matrix():
    outside = generator.random(ITEMS)
    sets = list(map(set, [(), *SETS]))
    matrix = np.array(
        [[(part <= whole) * 3 ** len(part) * outside[list(whole - part)].prod() for part in sets] for whole in sets]
    )
    values = generator.normal(size=len(sets))
    assert SUBSETS.summed(values, 3, outside) == pytest.approx(matrix @ values)
    assert SUBSETS.spread(values, 3, outside) == pytest.approx(matrix.T @ values)


@pytest.mark.parametrize("delta", [Fraction(0), Fraction("1e-6")])
def test_measured_parities_have_the_true_means_and_their_stated_noise(delta):
    weights = generator.integers(1, 2 if delta == 0 else 9, len(COUNTS))
    deviations = []
    for _ in range(12):
        measurer = Measurer(Noise(Fraction(5), delta, 1, selects=False), Alone(), len(HOLDS), Fraction(1, 2))
        values, precisions = measurer.parities(SUBSETS, COUNTS[1:], weights, Fraction(1, 2))
        deviations.append((values - PARITIES) * np.sqrt(precisions))
    assert np.mean(np.square(deviations)) == pytest.approx(1, abs=0.25)


def noisy_parities(spread, seed=0):
    parities = Parities()
    parities.grow(len(SETS))
    parities.record(np.random.default_rng(seed).normal(PARITIES, spread), np.full(len(PARITIES), 1 / spread**2))
    return parities


def test_weights_beat_an_even_split_for_the_itemsets_that_matter():
    parities, rows = noisy_parities(100), np.flatnonzero(SIZES == 4)[:5]
    squares = parities.weights(needs_of(SUBSETS, SIZES, rows, 0), 1) ** 2
    steered, even = (
        parities.variances(SUBSETS, each / each.sum())[1 + rows].sum() for each in (squares, squares * 0 + 1)
    )
    assert steered < even / 3


def test_smoothing_helps_under_much_noise_and_does_no_harm_under_little():
    def ratio(spread):
        runs = [noisy_parities(spread, seed) for seed in range(10)]
        raw = np.mean([(each.counts(SUBSETS) - COUNTS) ** 2 for each in runs])
        return np.mean([(smoothed(SUBSETS, SIZES, each)[0] - COUNTS) ** 2 for each in runs]) / raw

    assert ratio(1000) < 0.8
    assert ratio(1) < 1.05


def test_shrinking_tells_a_few_common_patterns_from_the_luckiest_of_many_rare_ones():
    true = np.append(np.full(20, 1500), np.full(20_000, 50))
    noisy = generator.normal(true, 200)
    same = np.ones(len(true))
    counts, _ = shrunk(noisy, 200**2 * same, 50 * same, 5000 * same)
    assert np.count_nonzero(noisy[20:] > 500) > 100
    assert np.count_nonzero(counts[20:] > 500) <= 2
    assert np.count_nonzero(counts[:20] > 500) >= 19
    assert shrunk(true + 0.0, same / 100, 50 * same, 5000 * same)[0] == pytest.approx(true, abs=1)


@pytest.mark.parametrize("more", [{}, {"catalog": list("abc")}, {"catalog": list("abc"), "delta": 0}])
def test_a_threshold_below_the_noise_keeps_the_overwhelming_patterns(more):
    found = comine.mine([["a", "b"], ["c"]] * 1000, min_count=2, epsilon=1, **more)
    sure = {each.items for each in found.patterns if each.count > 500}
    assert sure == {("a",), ("b",), ("c",), ("a", "b")}
    assert found.findings.cut_short
    assert 2 < found.findings.reliable_count < 1000


def test_faint_labels_are_found_once_the_common_ones_are_left_out():
    rows = [[*"abcdefghijklmno", f"rare{index % 100}"] for index in range(9000)]
    found = comine.mine(rows, min_count=40, epsilon=1, max_size=1)
    assert len(found.patterns) > 100


def test_intervals_allow_for_long_records_that_are_too_few_to_show():
    random = Random(0)
    labels = [f"i{number}" for number in range(150)]
    rows = [random.sample(labels, 3) for _ in range(20_000)] + [random.sample(labels, 100) for _ in range(120)]
    data = transactions(rows)
    truth = oracles.answer_of(comine.mine(data, min_count=1, max_size=1))[0]
    found = [each for _ in range(4) for each in comine.mine(data, min_count=300, max_size=1, epsilon=1).patterns]
    assert np.mean([each.count_low <= truth[each.items] <= each.count_high for each in found]) > 0.7


@pytest.mark.parametrize("epsilon", ["0.05", "0.5", "5"])
def test_hardly_any_pattern_is_missing_above_the_reliable_support(epsilon):
    truth = oracles.answer_of(comine.mine(DENSE, min_support="0.6"))[0]
    promised = missing = 0
    for _ in range(4):
        result = comine.mine(DENSE, min_support="0.6", epsilon=epsilon)
        found = oracles.answer_of(result)[0]
        reliable_count = result.findings.reliable_count if result.findings.reliable_support else math.inf
        above = {items for items, count in truth.items() if count >= reliable_count}
        promised += len(above)
        missing += len(above - found.keys())
        assert result.findings.cut_short or len(found) > len(truth) / 2
    assert missing <= 0.1 * promised + 2
    assert epsilon != "5" or (promised > 3 * len(truth) and not result.findings.cut_short)


def test_a_lone_bin_that_noise_could_fill_says_nothing_of_the_records():
    assert not HitHistogram([1, 2, 4, 8], [2400, -300, 500, 1900], spread=700, pure=False).is_filled()
    assert HitHistogram([1, 2, 4, 8], [0, -30, 50, 1900], spread=70, pure=False).is_filled()


def test_a_result_marks_what_may_be_below_the_threshold(tmp_path):
    rows = [["sure", *[f"near{each}" for each in range(30) if (index + each) % 2]] for index in range(2000)]
    result = analyst_result(rows, rows, min_count=1990, epsilon=1, max_size=1)
    marks = {each.items: each.borderline for each in result.patterns}
    assert marks == {each.items: each.count_low < 1990 for each in result.patterns}
    assert (marks["sure",], any(marks.values())) == (False, True)
    (sure,) = result.filter(min_count=result.patterns[0].count).patterns
    assert sure.borderline

    for data_format in ("csv", "jsonl"):
        write_folder(result, tmp_path / data_format, data_format)
    lines = (tmp_path / "jsonl/patterns.jsonl").read_text().splitlines()
    assert [json.loads(line)["borderline"] for line in lines] == list(marks.values())
    cells = csv.DictReader((tmp_path / "csv/patterns.csv").read_text().splitlines())
    assert {row["borderline"] for row in cells} == {"true", "false"}
    assert "borderline" in (tmp_path / "csv/report.html").read_text()
    description = json.loads((tmp_path / "csv/study.json").read_text())
    assert 0.48 < description["reliable_support"] < 0.6
    remarks = " ".join(description["remarks"])
    assert all(words in remarks for words in ("reliable down to a support of about", f"{sum(marks.values())} pattern"))


@pytest.mark.parametrize("seed", range(12))
def test_odd_releases_end_well_and_alike_at_both_sites(seed):
    random = Random(seed)
    sites = [transactions(random.choice([[], [[]], [["a"]], DENSE[:30], DENSE[:600]])) for _ in range(2)]
    question = random.choice([{"min_count": 1}, {"min_support": "1"}, {"min_support": "0.01"}, {"top_k": 40}])
    labels = random.choice([{}, {"catalog": ("a", "i0", "i1")}, {"catalog": ("i0", "i1", "i2"), "delta": 0}])
    result = analyst_result(*sites, epsilon=random.choice(["0.001", 1, 100]), **question, **labels)
    assert all(0 <= each.count_low <= each.count <= each.count_high < math.inf for each in result.patterns)
    assert result.findings.reliable_count >= result.findings.threshold
