"""What is damaged on a site's disk is named, with its remedy, and is never served or paid for."""

import json
import os
import shutil
import sqlite3
from contextlib import closing, contextmanager

import oracles
import pytest
from deployment import EXPECTED, QUESTION, SITES, eventually

from comine.errors import InputError, SiteError, StudyError
from party.store import ledger
from party.store.site import Site

pytestmark = pytest.mark.slow

RELEASE = {"min_support": "0.5", "epsilon": "0.25"}


@pytest.fixture(scope="module")
def finished(live):
    return live.client.run(SITES, reveal="counts", **QUESTION).about["id"]


def flip_a_bit(path):
    """Near the end, among the counts, where no check of the structure can see it."""
    content = bytearray(path.read_bytes())
    content[-16] ^= 1
    path.write_bytes(content)


DAMAGE = {
    "does not match its digest": flip_a_bit,
    "is empty": lambda path: path.write_bytes(b""),
    "is missing": os.unlink,
}


@contextmanager
def damaged(path, symptom):
    original = path.read_bytes()
    DAMAGE[symptom](path)
    try:
        yield
    finally:
        path.write_bytes(original)


def releases(live):
    return [ledger.statement(Site(live.folder / site))[0]["releases"] for site in ("north", "south")]


@pytest.mark.parametrize("symptom", DAMAGE)
def test_a_damaged_result_is_not_served(live, finished, symptom):
    path = live.result_files("south", finished)[".shared"]
    with damaged(path, symptom), pytest.raises(SiteError, match=r"^south: a stored file .* is damaged") as caught:
        live.client.fetch(finished)
    assert path.name not in str(caught.value)
    assert live.logged("south", "call failed", f"{path} {symptom}; restore")
    assert oracles.answer_of(live.client.fetch(finished)) == EXPECTED


@pytest.mark.parametrize(("part", "symptom"), [(".own", "is missing"), (".own", "does not match its digest")])
def test_a_damaged_result_is_not_exported(live, finished, part, symptom):
    path = live.result_files("north", finished)[part]
    with damaged(path, symptom):
        complaint = live.command("north", "results", finished, "--out", "export", status=4).stderr
    assert f"{path} {symptom}; restore" in complaint
    assert not (live.folder / "export").exists()


def test_a_damaged_study_in_the_analysts_folder(live, finished):
    path = live.folder / "analyst/studies" / finished
    with damaged(path, "is empty"), pytest.raises(InputError, match=f"{finished} is damaged"):
        live.client.fetch(finished)
    original = path.read_bytes()
    path.write_bytes(original.replace(b"1/5", b"1/4"))
    with pytest.raises(SiteError, match="one is damaged"):
        live.client.fetch(finished)
    path.write_bytes(original)


def test_a_damaged_snapshot_is_named_and_costs_no_budget(live):
    (snapshot,) = (live.folder / "north/data").iterdir()
    before = releases(live)
    with damaged(snapshot, "does not match its digest"):
        study_id = live.client.submit(SITES, **RELEASE)
        with pytest.raises(StudyError, match=r"north: .* is damaged"):
            live.client.fetch(study_id)
        assert "comine-party add data" in live.command("north", "inspect", "data", status=4).stderr
    assert live.logged("north", "study failed", "comine-party add data")
    assert (live.ended(study_id), releases(live)) == (["failed"] * 2, before)


def test_the_database_is_whole_in_its_one_file(live, tmp_path):
    live.client.run(SITES, **RELEASE)
    spent = releases(live)[0]
    shutil.copy(live.folder / "north/site.db", tmp_path)
    with closing(sqlite3.connect(tmp_path / "site.db")) as copy:
        assert copy.execute("SELECT count(*) FROM ledger").fetchone() == (spent,)
        assert copy.execute("PRAGMA journal_mode").fetchone() == ("delete",)


def test_a_damaged_database_is_named(live):
    live.client.run(SITES, **RELEASE)
    copy = live.copy_of("north", "copy")
    shutil.copy(live.folder / "north/site.db", copy)
    with closing(sqlite3.connect(copy / "site.db")) as database, database:
        database.execute("UPDATE ledger SET epsilon = '1/5'")
    assert "the ledger has lost or changed" in live.command("copy", "audit", status=2).stderr
    os.truncate(copy / "site.db", 5000)
    assert "site.db is damaged" in live.command("copy", "budget", status=4).stderr


def test_prune_deletes_old_results_and_keeps_the_books(live):
    old = live.client.run(SITES, **RELEASE).about["id"]
    with closing(sqlite3.connect(live.folder / "north/site.db", timeout=30)) as database, database:
        database.execute("UPDATE studies SET started = started - 31 * 86400 WHERE id = ?", (old,))
    recent = live.client.run(SITES, reveal="counts", **QUESTION).about["id"]
    spent, entries = releases(live), live.audited("north", old)

    live.command("north", "prune", "--older-than", "30", stdin="n\n", status=2)
    assert live.result_files("north", old)
    assert live.json("north", "prune", "--older-than", "30", "--yes")["studies"] == [old]

    assert not live.result_files("north", old)
    with pytest.raises(SiteError, match="north: the site's operator has deleted the result"):
        live.client.fetch(old)
    assert "prune" in live.command("north", "results", old, status=2).stderr
    assert oracles.answer_of(live.client.fetch(recent)) == EXPECTED
    *kept, last = live.audited("north", old)
    assert (releases(live), kept, last["event"]) == (spent, entries, "result pruned")


BREAK_WORKERS = """
import os, sys
if "--multiprocessing-fork" in sys.orig_argv and os.path.exists({marker!r}):
    sys.modules["comine.protocols.warm_up"] = None
"""


def test_a_site_that_cannot_warm_up_neither_serves_nor_charges(live, tmp_path, monkeypatch):
    marker = tmp_path / "broken"
    (tmp_path / "sitecustomize.py").write_text(BREAK_WORKERS.format(marker=str(marker)))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    live.stop("north")
    marker.touch()
    *log, complaint = live.command("north", "serve", status=4).stderr.splitlines()
    assert "warming up failed" in complaint
    assert "ready" not in [json.loads(line)["event"] for line in log]

    marker.unlink()
    live.start("north")
    marker.touch()
    before = releases(live)
    for worker in live.processes("north")[1:]:
        worker.kill()
    eventually(lambda: live.logged("north", "warming up failed"))
    study_id = live.client.submit(SITES, **RELEASE)
    with pytest.raises(StudyError, match="north: the study failed at the site"):
        live.client.fetch(study_id)
    assert (live.ended(study_id), releases(live)) == (["failed"] * 2, before)
    live.command("north", "health", status=4)

    marker.unlink()
    live.check_works()
