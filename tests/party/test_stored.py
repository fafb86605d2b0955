"""A site folder of each released format must open whole. The samples hold synthetic records and no private key."""

import shutil
import sqlite3
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import oracles
import pytest
from deployment import baskets_of

import comine
from comine.errors import InputError, StudyError
from comine.results.codec import decode_findings
from comine.results.result import Result
from comine.v1.study_pb2 import STATE_ACCEPTED, STATE_WAITING
from party import summaries
from party.policy import rule_on
from party.store import audit, datasets, ledger, results, snapshots, studies
from party.store.site import Site

SAMPLES = Path(__file__).parents[1] / "stored"


def restored(sample, tmp_path):
    home = shutil.copytree(SAMPLES / sample, tmp_path / "site")
    with closing(sqlite3.connect(home / "site.db")) as database:
        if sample.startswith("site-1"):
            database.execute("PRAGMA journal_mode = WAL")
        database.executescript((home / "site.sql").read_text())
    return home


@pytest.mark.parametrize("sample", ["site-1", "site-2"])
def test_a_stored_site_opens(tmp_path, sample):
    site = Site(restored(sample, tmp_path))
    assert [card.name for card in site.keyring.pins()] == ["analyst", "south"]
    assert site.config.policy("data").allow[0].peer == "south"
    assert {summaries.summary(site, entry)["peer"] for entry in studies.entries(site)} == {"south"}
    assert audit.verified_entries(site.database)[-1]["event"] == "result fetched"
    assert ledger.account(site, "site") == {"record": (50, Fraction("1e-6"), 1)}

    baskets, graphs = (snapshots.load(datasets.named(site, name))[0] for name in ("data", "graphs"))
    assert oracles.answer_of(comine.mine(baskets, min_count=1)) == oracles.answer(baskets_of("north"), min_count=1)
    assert comine.mine(graphs, min_count=1).occurrences(0) == ["a"]

    own = oracles.itemset_counts(baskets_of("north"))
    discovered, verified, released = (
        Result(studies.body(site, entry.key).options, decode_findings(results.for_site(site, entry.key)))
        for entry in studies.entries(site)
    )
    assert all(each.count == own[each.items] for each in [*discovered.patterns, *verified.patterns])
    assert discovered.rules
    assert verified.patterns[0].verdict == "holds"
    assert released.patterns[0].count_high > 500


def test_a_stored_member_of_a_network_opens(tmp_path):
    site = Site(restored("site-3", tmp_path))
    assert site.config.policy("data").allow[0].computing == ["north", "south"]
    assert ledger.account(site, "site") == {"record": (50, Fraction("1e-6"), 1)}
    discovered, _, failed = studies.entries(site)
    assert site.names_of([*discovered.others, failed.culprit]) == ["north", "south", "north"]
    result = summaries.own_result(site, discovered.id)
    own = oracles.itemset_counts(baskets_of("east"))
    assert result.rules
    assert all(each.count == own[each.items] for each in result.patterns)


@pytest.mark.parametrize("sample", ["site-1", "site-2"])
def test_a_migrated_database_has_the_columns_of_a_new_one(tmp_path, sample):
    def columns(site):
        rows = site.database.query(
            "SELECT m.name, c.name, c.type FROM sqlite_master AS m, pragma_table_info(m.name) AS c"
        )
        return set(map(tuple, rows))

    new = Site.create(tmp_path / "new", "new", "127.0.0.1:1", None)
    assert columns(Site(restored(sample, tmp_path))) == columns(new)


def test_format_1_with_persons_guessed_dates_and_a_waiting_study(tmp_path):
    site = Site(restored("site-1-persons", tmp_path))
    assert ledger.account(site, "site") == {"person": (2, Fraction("1e-6"), 1)}
    assert {name: each.unstated for name, each in datasets.current(site).items()} == {
        "events": ["--date-order day-first"],
        "visits": [],
    }
    released, waiting = studies.entries(site)
    with results.for_analyst(site, released.key) as file:
        assert decode_findings(file.read()).intervals is not None
    assert rule_on(site, studies.body(site, waiting.key), waiting).approved_by is None


def test_a_study_that_was_approved_under_format_1_waits_for_a_new_approval(tmp_path):
    home = restored("site-1-persons", tmp_path)
    with closing(sqlite3.connect(home / "site.db")) as database, database:
        database.execute(
            "UPDATE studies SET state = ?, approval = 'old' WHERE state = ?", (STATE_ACCEPTED, STATE_WAITING)
        )
    _, study = studies.entries(Site(home))
    assert (study.state, study.approval) == (STATE_WAITING, None)


def test_format_1_keeps_what_was_only_in_its_write_ahead_log(tmp_path):
    home = restored("site-1", tmp_path)
    with closing(sqlite3.connect(home / "site.db", isolation_level=None)) as daemon:
        daemon.execute("UPDATE ledger SET epsilon = '51'")
        crashed = shutil.copytree(home, tmp_path / "crashed")
    assert (crashed / "site.db-wal").stat().st_size
    assert ledger.account(Site(crashed), "site")["record"].epsilon == 51
    assert [path.name for path in crashed.glob("site.db*") if path.stat().st_size] == ["site.db"]


def test_format_1_is_not_converted_under_its_daemon(tmp_path):
    home = restored("site-1", tmp_path)
    with closing(sqlite3.connect(home / "site.db")) as daemon:
        daemon.execute("SELECT * FROM ledger").fetchall()
        with pytest.raises(InputError, match="stop its daemon"):
            Site(home)
        assert daemon.execute("PRAGMA user_version").fetchone() == (1,)


@pytest.mark.parametrize(
    ("part", "damage", "symptom"),
    [
        ("shared", lambda content: content[:-1] + bytes([content[-1] ^ 1]), "does not match its digest"),
        ("own", lambda content: b"", "is empty"),
        ("own", lambda content: content[:-3], "does not hold a whole result"),
        ("own", lambda content: content[:-12] + b"\x01" + content[-11:], "does not hold a whole result"),
    ],
)
def test_results_of_format_1_are_checked_as_far_as_they_can_be(tmp_path, part, damage, symptom):
    site = Site(restored("site-1", tmp_path))
    key = studies.entries(site)[0].key
    path = getattr(results.paths(site, key), part)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(StudyError, match=f"{path.name} {symptom}"):
        results.for_site(site, key)
    path.unlink()
    with pytest.raises(StudyError, match=f"{path.name} is missing"):
        results.for_site(site, key)
