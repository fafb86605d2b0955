"""The life of a site and its studies, through the commands."""

import json
import os
import sqlite3
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace

import oracles
import pytest
from deployment import EXPECTED, QUESTION, SITES, baskets_of, eventually
from network import http_proxy, serving

from comine.errors import StudyError
from comine.transport import diagnosis
from comine.transport.keyring import Keyring
from coordinator.client import Client
from coordinator.sandbox import sites as sandbox

pytestmark = pytest.mark.slow

RUN = ["run", "--site", "north:data", "--site", "south:data", "--min-support", "20%", "--min-confidence", "0.6"]


def rows_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_a_study_waits_for_approval_outlives_a_restart_and_is_fetched_later(live):
    with live.without_standing_approval("north", "south"):
        study_id = live.command("analyst", *RUN, "--reveal", "counts", "--no-wait").stdout.strip()
        assert "approve " + study_id in live.command("analyst", "fetch", study_id, status=5).stderr
        assert live.stop("north") == 0
        live.start("north")
        assert [each["id"] for each in live.json("north", "studies", "--waiting")] == [study_id]
        account = live.command("north", "approve", study_id, stdin="n\n", status=2).stderr
        assert "at least 20%" in account
        assert "can subtract" in account
        assert live.states(study_id) == ["waiting", "accepted"]
        live.command("north", "approve", study_id, stdin="y\n")
        live.command("analyst", "fetch", study_id[:6], "--out", "fetched", "--format", "jsonl")

        assert {
            tuple(row["items"]): row["count"] for row in rows_in(live.folder / "fetched/patterns.jsonl")
        } == EXPECTED[0]
        described = json.loads((live.folder / "fetched/study.json").read_text())
        assert described["stats"].keys() == {"seconds", "comparisons", "round_trips", "bytes"}
        live.command("north", "results", study_id, "--out", "own", "--format", "jsonl")
        own = oracles.itemset_counts(baskets_of("north"))
        assert all(row["count"] == own[tuple(row["items"])] for row in rows_in(live.folder / "own/patterns.jsonl"))

        again = live.client.submit(SITES, **QUESTION)
        assert "1 earlier studies" in live.command("north", "approve", again, status=2).stderr
        live.command("north", "reject", again)
        assert "rejected" in live.command("analyst", "fetch", again, status=3).stderr


def test_verdicts_stay_at_the_site(live):
    described = live.json("analyst", *RUN, "--mode", "verify", "--list-size", "512", "--out", "verified")
    assert (described["files"], described["stats"].keys()) == (["report.html", "study.json"], {"seconds"})
    live.command("south", "results", described["study"]["id"], "--out", "verdicts", "--format", "jsonl")
    for row in rows_in(live.folder / "verdicts/patterns.jsonl"):
        assert row["verdict"] == ("holds" if tuple(row["items"]) in EXPECTED[0] else "fails")


def test_studies_queue_and_can_be_cancelled(live):
    first, second = live.running(), live.running()
    queued = live.client.submit(SITES, reveal="counts", **QUESTION)
    assert live.states(queued) == ["accepted"] * 2
    assert [row["state"] for row in live.json("analyst", "cancel", first)] == ["failed"] * 2
    live.command("south", "reject", second)
    assert oracles.answer_of(live.client.fetch(queued)) == EXPECTED
    with pytest.raises(StudyError, match="cancelled"):
        live.client.fetch(first)


def test_several_studies_at_once(live):
    with ThreadPoolExecutor(6) as pool:
        found = pool.map(lambda _: live.client.run(SITES, reveal="counts", **QUESTION), range(6))
    assert list(map(oracles.answer_of, found)) == [EXPECTED] * 6


def test_many_handshakes_at_once(live):
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(lambda _: live.client.datasets("north"), range(2500)))


@pytest.mark.parametrize(
    ("line", "options", "message"),
    [
        ("max_seconds = 1", {"mode": "verify", "list_size": 65536}, "time limit"),
        ("max_memory_mb = 20", {"mode": "verify", "list_size": 65536}, "memory limit"),
        ("max_patterns = 20", {}, "limit on patterns"),
    ],
)
def test_limits_hold(live, line, options, message):
    with live.changed("north", "min_count = 10", line), pytest.raises(StudyError, match=message):
        live.client.run(SITES, **QUESTION | options)


def test_two_releases_at_once_cannot_overspend(live):
    def attempt(_):
        try:
            return live.client.run(SITES, min_support="0.5", epsilon="0.6").options.mode
        except StudyError as error:
            return str(error)

    with live.changed("north"):
        live.command("north", "budget", "--epsilon", "1")
        with ThreadPoolExecutor(2) as pool:
            refusal, success = sorted(pool.map(attempt, range(2)))
        assert (success, "privacy budget" in refusal) == ("release", True)
        live.command("north", "add", "data", "north.dat")
        assert "privacy budget" in attempt(None)
        (account,) = live.json("north", "budget")
    assert (account["epsilon_spent"], account["delta_spent"], account["releases"]) == (0.6, 1e-6, 1)
    assert account["exact_studies"] > 0


def test_the_analyst_sees_the_plan_and_the_budget_and_pays_nothing_for_a_hopeless_release(live):
    def left():
        return live.client.datasets("north")[0]["epsilon_left"]

    before = left()
    with (
        live.changed("north", "min_count = 10", "min_count = 10\nrecords = 100"),
        live.changed("south", "min_count = 10", "min_count = 10\nrecords = 200"),
    ):
        with pytest.raises(StudyError, match="could find nothing"):
            live.client.run(SITES, min_support="0.5", epsilon="0.01")
        assert left() == before
        said = []
        assert live.client.run(SITES, min_support="0.5", epsilon="0.5", planned=said.append).options.records == 300
    assert all(words in " ".join(said) for words in ("lowest threshold", f"north has ε = {before:g}"))
    assert left() == pytest.approx(before - 0.5)
    with live.changed("north", "min_count = 10", 'min_count = 10\nmodes = ["discover"]'):
        assert left() is None


def test_renewal_has_no_downtime(live):
    old = Keyring(live.folder / "north", "site").card
    for role, others in (("north", ["south", "analyst"]), ("analyst", ["north", "south"])):
        card = live.command(role, "renew").stdout.strip()
        for other in others:
            live.check_works()
            live.command(other, "trust", card, stdin="y\n")
        live.command(role, "renew", "--finish")
    live.check_works()
    assert "renewed" in diagnosis.diagnose(live.client.keyring, old, None).detail


def test_check_names_the_failing_layer(live, monkeypatch):
    def layer(address):
        return diagnosis.diagnose(
            live.client.keyring, replace(live.client.keyring.named("north"), address=address), None
        ).layer

    assert {each["layer"] for role in ("analyst", "north") for each in live.json(role, "check")} == {"ok"}
    assert layer("a..b:1") == "DNS"  # no resolver is asked about a name with an empty label
    assert layer(sandbox.free_addresses(1)[0]) == "TCP"
    with serving(lambda handler: handler.wfile.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")) as address:
        assert layer(address) == "TLS"
    assert layer(live.addresses["south"]) == "identity"
    monkeypatch.setattr(diagnosis, "PROTOCOL_VERSION", 99)
    assert layer(live.addresses["north"]) == "version"


@contextmanager
def unreachable(live, site, peer):
    """Make `site` look for `peer` at a port where nothing listens."""
    keyring = Keyring(live.folder / site, "site")
    card = keyring.named(peer)
    keyring.trust(replace(card, address=sandbox.free_addresses(1)[0]))
    yield
    keyring.trust(card)


@pytest.mark.parametrize(("site", "peer"), [("north", "south"), ("south", "north")])
def test_only_one_site_needs_to_accept_calls(live, site, peer):
    with unreachable(live, site, peer):
        live.check_works()


def test_a_proxy(live):
    with http_proxy(live.addresses.values()) as (address, tunnels), unreachable(live, "south", "north"):
        with live.changed("north", "format = 1", f"format = 1\nproxy = 'http://{address}'"):
            live.check_works()
        assert set(tunnels) == {live.addresses["south"]}
        assert Client(live.folder / "analyst", proxy=f"http://{address}").datasets("north")
        assert tunnels[-1] == live.addresses["north"]


def test_metrics_health_and_a_clean_stop(live):
    (address,) = sandbox.free_addresses(1)
    assert "another daemon" in live.command("north", "serve", status=2).stderr
    study_id, (_, *workers) = live.running(), live.processes("north")
    assert live.stop("north") == 0
    assert not any(worker.is_running() for worker in workers)
    live.command("north", "health", status=4)
    with live.changed("north", "format = 1", f"format = 1\nmetrics = '{address}'"):
        live.start("north")
    live.command("north", "health")
    with pytest.raises(StudyError, match="north: the site was stopped"):
        live.client.fetch(study_id)
    page = (
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://{address}/metrics").read().decode()
    )
    names = {line.split("{")[0].split()[0] for line in page.splitlines() if not line.startswith("#")}
    assert names == {"comine_studies", "comine_refusals_total", "comine_certificate_expiry_seconds"}


def test_the_folder_is_private(live):
    for path in [
        live.folder / "north",
        *(live.folder / "north" / name for name in ("key.pem", "site.db", "data", "results")),
    ]:
        assert not os.stat(path).st_mode & 0o077


def test_removing_a_data_set_deletes_its_records_and_approvals(live):
    live.command("south", "remove", "data", "--yes")
    assert not list((live.folder / "south/data").iterdir())
    assert live.json("analyst", "datasets") == [json.loads(json.dumps(each)) for each in live.client.datasets("north")]
    live.command("south", "add", "data", "south.dat")
    study_id = live.client.submit(SITES, **QUESTION)
    eventually(lambda: live.states(study_id) == ["accepted", "waiting"])


@pytest.mark.parametrize(
    "tampering",
    [
        "DELETE FROM audit WHERE number = (SELECT max(number) FROM audit)",
        "UPDATE audit SET entry = replace(entry, 'south', 'west')",
        "DELETE FROM audit WHERE number = 3",
    ],
)
def test_the_audit_log_shows_tampering(live, tmp_path, tampering):
    entries = live.json("north", "audit")
    assert any(len(each.get("to_peer", "")) == len(each.get("for_analyst") or "") == 64 for each in entries)
    copy = live.copy_of("north", tmp_path.name)
    with (
        closing(sqlite3.connect(live.folder / "north/site.db")) as real,
        closing(sqlite3.connect(copy / "site.db")) as database,
    ):
        real.backup(database)
        (last,) = database.execute("SELECT hash FROM audit ORDER BY number DESC").fetchone()
        live.command(copy.name, "audit", "--expect", last)
        with database:
            database.execute(tampering)
    assert "audit log" in live.command(copy.name, "audit", "--expect", last, status=2).stderr
