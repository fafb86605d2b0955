"""North makes up its data to read out south's records. Both run unmodified daemons, and south the default policy."""

from itertools import product
from random import Random

import oracles
import pytest

from comine.errors import StudyError
from comine.readers.options import ReadOptions
from coordinator.sandbox.sites import Data, local_sites
from party import summaries
from party.store.site import Site

VALUES = {"age": range(8), "zip": range(8), "job": range(8)}
EVERY_ROW = [[f"{name}{value}" for name, value in zip(VALUES, row, strict=True)] for row in product(*VALUES.values())]
EVERY_LABEL = sorted({label for row in EVERY_ROW for label in row})
PEOPLE = Random(0).sample(EVERY_ROW, 150)
TESTED = [[*row, "negative"] for row in Random(1).choices(EVERY_ROW, k=1000)]
SUSPECT = ["age9", "zip9", "job9"]

# For each read-out, north's records and south's.
BASKETS = {
    "one-basket": ([EVERY_LABEL] * 499, PEOPLE),
    "every-row": (EVERY_ROW * 9, PEOPLE),
    "positive": (TESTED, [*TESTED, [*EVERY_ROW[0], "positive"]]),
    "other-positive": (TESTED, [*TESTED, [*EVERY_ROW[-1], "positive"]]),
    "present": ([SUSPECT] * 20 + PEOPLE, [*PEOPLE, SUSPECT]),
    "absent": ([SUSPECT] * 20 + PEOPLE, [*PEOPLE, ["someone-else"]]),
}
REFILLS = "patient,drug\n" + "".join(f"p{number},aspirin\n" for number in range(20))


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    folder, data = tmp_path_factory.mktemp("read-out"), {"north": {}, "south": {}}
    for side, (site, floor) in enumerate((("north", 1), ("south", None))):
        for name, rows in BASKETS.items():
            path = folder / f"{site}-{name}.dat"
            path.write_text("".join(" ".join(row) + "\n" for row in rows[side]))
            data[site][name] = Data(path, floor=floor)
        path = folder / f"{site}.csv"
        path.write_text(REFILLS + "one,cisplatin\n" * (9, 12)[side])
        data[site]["refills"] = Data(path, ReadOptions(columns="drug", person_column="patient"), floor)
    with local_sites(data) as started:
        yield started


def run(sandbox, name, **options):
    return sandbox.client.run(sandbox.sites(name), **options)


@pytest.mark.parametrize(("name", "min_count"), [("one-basket", 500), ("every-row", 10)])
def test_filling_up_the_threshold_shows_no_record(sandbox, name, min_count):
    north, south = BASKETS[name]
    common_at_south = oracles.entered(oracles.itemset_counts(south), 10)
    by_north_alone = oracles.answer(north, min_count=min_count, max_size=3)[0] if name == "every-row" else {}
    found = {each.items for each in run(sandbox, name, min_count=min_count, keep="maximal").patterns}
    assert found
    assert found <= common_at_south.keys() | by_north_alone.keys()
    assert not found & {tuple(sorted(row)) for row in south}


def test_rules_that_fail_do_not_spell_out_the_one_exception(sandbox):
    with pytest.raises(StudyError, match="floor") as refusal:
        run(sandbox, "positive", min_count=100, min_confidence=1)
    assert refusal.value.exit_status == 2
    for confidence, expect_rules in (("0.999", False), ("0.95", True)):
        one, other = (
            {each[:2] for each in run(sandbox, name, min_count=100, min_confidence=confidence).rules}
            for name in ("positive", "other-positive")
        )
        assert (one, bool(one)) == (other, expect_rules)


@pytest.mark.parametrize("options", [{}, {"mode": "verify", "list_size": 1024}], ids=["discover", "verify"])
def test_neither_the_overlap_nor_a_verdict_shows_one_record(sandbox, options):
    def seen_by_north(name):
        result = run(sandbox, name, min_count=20, **options)
        own = sandbox.own_results(result)["north"]
        return sorted(own.patterns), result.stats.get("bytes")

    assert seen_by_north("present") == seen_by_north("absent")


def test_one_persons_refills_do_not_pass_the_floor(sandbox):
    found = run(sandbox, "refills", min_count=10, reveal="counts")
    assert oracles.answer_of(found)[0] == {("drug=aspirin",): 40}
    assert "persons" in found.question


def test_an_operator_sees_which_of_its_own_records_hold_each_pattern(sandbox):
    study_id = run(sandbox, "refills", min_count=10).about["id"]
    south = Site(sandbox.plans[1].home)
    result = summaries.with_occurrences(south, study_id, summaries.own_result(south, study_id))
    assert result.occurrences(0) == [str(line) for line in range(2, 22)]
