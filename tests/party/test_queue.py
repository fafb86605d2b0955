"""Studies wait in order, at no cost, and for as long as it takes."""

import os
import secrets
import signal
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import oracles
import pytest
from deployment import EXPECTED, LONG, QUESTION, SITES, eventually
from hypothesis import given
from hypothesis import strategies as st

from coordinator.remote import RemoteSite
from party.server.turns import Ticket, take_turns

pytestmark = pytest.mark.slow


def details(live, study_id):
    return [row["detail"] for row in live.client.status(study_id)]


def started(live, site, among):
    return [line["study"] for line in live.logged(site, "study started") if line["study"] in among]


def submit_at(live, site, study):
    with closing(RemoteSite(live.client.keyring, live.client.keyring.named(site), None)) as remote:
        remote.submit(study)


@pytest.fixture
def blockers(live):
    """Two studies that take up all the workers, and stand still."""
    with ExitStack() as stack:
        for site in ("north", "south"):
            stack.enter_context(live.changed(site, "min_count = 10", "max_frozen_seconds = 600"))
        ids = []
        for _ in range(2):
            ids.append(live.running())
            stack.callback(live.client.cancel, ids[-1])
            for site in ("north", "south"):
                stack.enter_context(live.frozen_workers(site))
        yield ids


def test_first_come_first_served_also_when_the_sites_disagree_on_who_came_first(live, blockers):
    queued = [live.client.submit(SITES, **QUESTION) for _ in range(4)]
    one, two = (replace(live.client.study(queued[0]), id=secrets.token_hex(16)) for _ in range(2))
    for site, study in [("north", one), ("north", two), ("south", two), ("south", one)]:
        submit_at(live, site, study)
    for place, study_id in enumerate(queued, 1):
        eventually(lambda: details(live, study_id) == [f"number {place} in the queue"] * 2, 10)  # noqa: B023
    live.client.cancel(queued.pop(1))
    eventually(lambda: details(live, queued[1]) == ["number 2 in the queue"] * 2, 10)

    lines = []

    def free_one_worker(line):
        lines.append(line)
        if "queue" in line:
            live.client.cancel(blockers[0])

    live.client.fetch(queued[-1], progress=free_one_worker)
    assert "north: number 3 in the queue" in lines or "south: number 3 in the queue" in lines
    order = [*queued, two.id, one.id]
    eventually(lambda: live.logged("north", "study finished", one.id))
    assert started(live, "north", order) == started(live, "south", order) == order


def test_status_tells_studies_apart(live):
    run = ["run", *(f"--site={site}" for site in SITES), "--min-support=20%", "--no-wait"]
    before = len(live.client.studies())
    assert "give --contains to `comine fetch`" in live.command("analyst", *run, "--contains=x", status=2).stderr
    assert len(live.client.studies()) == before

    study_id = live.client.submit(SITES, title="Night shifts", **QUESTION)
    row = live.json("analyst", "status")[-1]
    assert (row["id"], row["title"], row["datasets"]) == (study_id, "Night shifts", SITES)
    submitted = datetime.fromisoformat(row["submitted"]).replace(tzinfo=UTC)
    assert timedelta(0) <= datetime.now(UTC) - submitted < timedelta(minutes=5)
    assert "Night shifts" in live.command("analyst", "status", study_id[:8]).stdout


def test_progress_reaches_the_analyst_as_text_and_as_figures(live):
    lines, reports = [], []
    live.client.run(SITES, progress=lines.append, report=reports.append, **LONG | {"list_size": 8192})
    assert lines == [str(report) for report in reports]
    assert {report.phase for report in reports} - {"waiting for the sites", "starting", "loading the data"}
    assert all(report.done <= report.total for report in reports if report.total)


def test_an_approved_study_outlives_restarts_of_both_sites(live):
    with live.without_standing_approval("north", "south"):
        study_id = live.client.submit(SITES, reveal="counts", **QUESTION)
        live.stop("south")
        live.command("north", "approve", study_id, "--yes")
        live.stop("north")
        live.start("north")
        eventually(lambda: details(live, study_id)[0] == "out of touch with the other site")
        assert eventually(lambda: live.logged("north", "peer out of touch", "south"))
        live.start("south")
        assert oracles.answer_of(live.client.fetch(study_id)) == EXPECTED


def test_a_study_waits_while_site_toml_is_missing_or_invalid(live):
    path = live.folder / "north/site.toml"
    with live.changed("north", 'analyst = "analyst"', 'analyst = "nobody"'):
        study_id = live.client.submit(SITES, **QUESTION)
        path.unlink()
        eventually(lambda: live.logged("north", "no study starts until this is mended", "is missing"))
        path.write_text("[")
        eventually(lambda: live.logged("north", "no study starts until this is mended", "Invalid"))
    assert live.ended(study_id) == ["done"] * 2


def test_sixty_waiting_studies_cost_next_to_nothing_and_do_not_delay_a_stop(live):
    """The limit is on processor time, which other programs do not affect. The benchmark has the figure."""
    daemons = [live.processes(site)[0] for site in ("north", "south")]
    with live.without_standing_approval("north", "south"):
        threads = [daemon.num_threads() for daemon in daemons]
        waiting = [live.client.submit(SITES, **QUESTION) for _ in range(60)]
        before = [sum(daemon.cpu_times()[:2]) for daemon in daemons]
        time.sleep(3)
        for daemon, earlier, earlier_threads in zip(daemons, before, threads, strict=True):
            assert sum(daemon.cpu_times()[:2]) - earlier < 0.05 * 3
            assert daemon.num_threads() < earlier_threads + 20
        assert live.stop("north") == 0
        live.start("north")
        live.command("north", "reject", waiting[7])
        live.command("north", "approve", waiting[40], "--yes")
        assert (live.ended(waiting[7]), live.ended(waiting[40])) == (["failed"] * 2, ["done"] * 2)
        assert live.states(waiting[0]) == ["waiting", "accepted"]


def test_a_stop_signal_that_lands_on_another_thread(live):
    """The kernel may hand a signal to any thread. Linux prefers the one whose id is given."""
    daemon = live.processes("south")[0]
    os.kill(min(thread.id for thread in daemon.threads() if thread.id != daemon.pid), signal.SIGTERM)
    assert live.daemons["south"].wait(20) == 0
    assert live.logged("south", "stopped")


@given(st.lists(st.tuples(st.sets(st.integers(0, 5), min_size=2), st.integers(0, 5)), max_size=12), st.integers(1, 3))
def test_no_circle_of_sites_waits_for_each_other(studies, workers):
    """Each study joins some of six sites. While any is queued, some study has its turn at all its sites."""
    queued = dict(enumerate(studies))
    while queued:
        turns = [
            take_turns([Ticket(at, key, False, False) for key, (pair, at) in queued.items() if site in pair], workers)
            for site in range(6)
        ]
        startable = [key for key, (pair, _) in queued.items() if all(key in turns[site].starting for site in pair)]
        assert min(queued, key=lambda key: (queued[key][1], key)) in startable
        del queued[startable[0]]


def test_a_study_that_cannot_start_lets_later_ones_pass_and_keeps_its_place():
    tickets = [
        Ticket(4, "last", peer_busy=False, overdue=False),
        Ticket(1, "its peer is busy", peer_busy=True, overdue=False),
        Ticket(2, "its peer never starts", peer_busy=False, overdue=True),
        Ticket(3, "ready", peer_busy=False, overdue=False),
    ]
    assert take_turns(tickets, 1) == ({"its peer never starts", "ready"}, {"its peer is busy": 1, "last": 2})
