"""Filters on a finished result, and the ranking behind `--best`."""

import json

import oracles
import pytest
from harness import analyst_result, baskets
from hypothesis import given
from hypothesis import strategies as st
from planted import is_made_by_pooling, planted_sites, shuffled

import comine
from comine.errors import InputError
from comine.writers.folder import write_folder
from comine.writers.remarks import remarks

VISITS = [["drug=a", "dx=flu"]] * 6 + [["drug=b", "dx=gout"]] * 3 + [["drug=a"]]


@given(baskets, st.fractions("1/5", 1, max_denominator=9), st.fractions(0, 1, max_denominator=9), st.integers(1, 4))
def test_stricter_thresholds_give_what_a_new_study_would(rows, support, confidence, size):
    stricter = {"min_support": support, "min_confidence": confidence, "max_size": size}
    found = comine.mine([*rows, ["a"]], min_support="1/5", min_confidence=0).filter(**stricter)
    assert oracles.answer_of(found) == oracles.answer([*rows, ["a"]], **stricter)


@pytest.mark.parametrize(
    ("study", "filters", "message"),
    [
        ({}, {"min_count": 1}, "only narrow"),
        ({"keep": "maximal"}, {"min_count": 5}, "new study"),
        ({"keep": "closed"}, {"max_size": 1}, "new study"),
        ({}, {"antecedent": "drug"}, "needs rules"),
    ],
)
def test_a_filter_that_would_mislead_is_refused(study, filters, message):
    with pytest.raises(InputError, match=message):
        comine.mine(VISITS, min_count=2, **study).filter(**filters)


def test_filters_on_bands_and_on_no_figures():
    banded, bare = (
        analyst_result(VISITS, VISITS, min_count=2, min_confidence=0, reveal=reveal) for reveal in ("bands", "verdicts")
    )
    assert [rule[:2] for rule in banded.filter(min_lift=3, antecedent="drug").rules] == [(("drug=b",), ("dx=gout",))]
    assert len(banded.filter(min_support="50%").patterns) == 3
    with pytest.raises(InputError, match=r"must be one of 0, 0\.01"):
        banded.filter(min_confidence="0.55")
    assert len(bare.filter(max_size=1).patterns) == 4
    for filters in ({"best": 1}, {"min_support": "50%"}, {"min_lift": 2}):
        with pytest.raises(InputError, match="needs figures"):
            bare.filter(**filters)


def test_a_label_that_the_result_lacks_is_named_with_the_nearest():
    found = comine.mine(VISITS, min_count=2, contains="gouts")
    assert "no label or column 'gouts'. The nearest: 'dx=gout'." in " ".join(remarks(found))


def test_an_undefined_figure_is_absent_from_every_file(tmp_path):
    found = comine.mine(VISITS, min_count=2, min_confidence=1, antecedent="dx=gout")
    for data_format in ("jsonl", "csv"):
        write_folder(found, tmp_path / data_format, data_format)
    row = json.loads((tmp_path / "jsonl/rules.jsonl").read_text())
    assert ("odds_ratio" in row, row["p_value"] < 0.01, found.rules[0].odds_ratio) == (False, True, None)
    assert ",,," in (tmp_path / "csv/rules.csv").read_text()


@pytest.mark.parametrize("reveal", ["counts", "bands"])
def test_the_best_rules_are_the_planted_ones_and_shuffled_data_has_none(reveal):
    sites, rules = planted_sites(seed=7, size=6000)
    question = {"min_support": "0.025", "min_confidence": "0.4", "max_size": 3, "reveal": reveal}
    best = analyst_result(*sites, **question).filter(best=20).rules
    assert len({rule[:2] for rule in best} & set(rules)) >= 9
    assert not any(map(is_made_by_pooling, best))

    by_luck = analyst_result(*(shuffled(rows, seed) for seed, rows in enumerate(sites)), **question)
    assert (len(by_luck.rules) > 1000, len(by_luck.filter(best=20).rules)) == (True, 0)


def test_a_small_group_does_not_win_by_luck():
    rows = (
        [["rare", "odd"]] * 2 + [["tea", "jam"]] * 300 + [["tea"], ["jam"]] * 50 + [[f"i{n % 50}"] for n in range(900)]
    )
    found = comine.mine(rows, min_count=2, min_confidence=0.5)
    assert max(found.rules, key=lambda rule: rule.lift).count == 2
    assert found.filter(best=1).rules[0].count == 300
