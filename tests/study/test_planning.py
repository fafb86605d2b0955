"""A plan's figures, held against the noise and against real releases."""

import json
from fractions import Fraction

import numpy as np
import pytest
from click.testing import CliRunner

import comine
from comine.errors import InputError, StudyError
from comine.privacy.noise import rho_for
from comine.readers.study_files import with_files_read
from comine.study import planning
from comine.study.options import Options
from coordinator.cli import program

CATALOG = [f"i{number}" for number in range(100)]


def plan(**options):
    return planning.plan_of(Options.of_one_site(**with_files_read({"min_count": 1} | options)), sites=1)


@pytest.mark.parametrize(("epsilon", "delta"), [("0.001", "1e-9"), ("0.2", "1e-6"), ("1", "1e-3"), ("100", "1e-6")])
def test_its_rho_is_that_of_the_noise(epsilon, delta):
    rho = planning._rho(float(epsilon), float(delta))
    assert rho == pytest.approx(float(rho_for(Fraction(epsilon), Fraction(delta))), rel=0.02)


@pytest.mark.parametrize(
    "options",
    [{}, {"catalog": CATALOG}, {"catalog": CATALOG, "delta": 0}, {"patterns": [[label] for label in CATALOG]}],
    ids=["selected", "catalog", "pure", "named"],
)
def test_a_release_keeps_to_its_plan(options):
    """Each of 100 labels is three times as common as the lowest threshold. The plan may be too wary, but not by far."""
    expected = plan(epsilon=1, **options)
    count = 3 * expected.lowest_count
    rows = [CATALOG[start : start + 4] for start in range(0, 100, 4)] * count
    limit = {} if "patterns" in options else {"max_size": 1}
    found = comine.mine(rows, min_count=expected.lowest_count, epsilon=1, **options, **limit).patterns
    assert len(found) >= 95
    assert expected.error / 10 < np.quantile([abs(each.count - count) for each in found], 0.9) < 1.5 * expected.error


def test_what_is_called_hopeless_finds_next_to_nothing():
    records = plan(epsilon="0.1").least_records // 2
    assert plan(epsilon="0.1", records=records).is_hopeless
    rows = [["a"]] * records
    assert sum(len(comine.mine(rows, min_count=1, epsilon="0.1").patterns) for _ in range(10)) <= 1
    with pytest.raises(StudyError, match="could find nothing"):
        comine.mine(rows, min_count=1, epsilon="0.1", records=records)
    assert len(comine.mine(rows * 10, min_count=1, epsilon="0.1", records=10 * records).patterns) == 1


def test_persons_and_a_smaller_epsilon_need_more_records():
    assert plan(epsilon=1, max_per_person=5).error == pytest.approx(5 * plan(epsilon=1).error, rel=0.1)
    assert plan(epsilon="0.2").lowest_count > 4 * plan(epsilon=1).lowest_count


def command(words):
    return CliRunner().invoke(program, ["plan", *words.split()], catch_exceptions=False)


def test_the_command():
    figures = json.loads(command("--epsilon 1 --records 50000 --min-support 1% --json").output)
    assert (figures["threshold"], figures["hopeless"]) == (500, False)
    assert figures["lowest_support"] == figures["lowest_count"] / 50_000
    assert "cut short" in command("--epsilon 1 --records 50000 --min-count 20").output
    assert "cut short" not in command("--epsilon 1 --records 50000").output
    assert "Give --records" in command("--epsilon 1 --top-k 10").output
    for words in ("--epsilon 0.01 --records 200", "--epsilon 1 --records 1000 --min-count 5000"):
        hopeless = command(words)
        assert (hopeless.exit_code, "hopeless" in hopeless.output) == (3, True)
    with pytest.raises(InputError, match="give --epsilon"):
        command("--records 10")
