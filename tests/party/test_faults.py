"""Crashes, a full disk and a rogue peer each end one study, and the next one works."""

import resource
import secrets
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import grpc
import oracles
import pytest
from deployment import EXPECTED, QUESTION, SITES, eventually

from comine.errors import ComineError, SiteError, StudyError
from comine.study.codec import encode_study
from comine.transport import tls
from comine.transport.keyring import Keyring
from comine.v1.peer_pb2 import Call, Chunk, End, Frame, Standing, Step
from comine.v1.peer_pb2_grpc import PeerServiceStub
from comine.v1.site_pb2_grpc import SiteServiceStub
from comine.v1.study_pb2 import State

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("victim", "other"), [("north", 1), ("south", 0)])
def test_a_site_killed_in_a_study(live, victim, other):
    study_id, (_, *workers) = live.running(), live.processes(victim)
    live.stop(victim, signal.SIGKILL)
    with pytest.raises(ComineError) as caught:
        live.client.fetch(study_id)
    assert caught.value.exit_status == 4
    eventually(lambda: live.states(study_id)[other] == "failed")
    eventually(lambda: not any(each.is_running() and each.status() != "zombie" for each in workers))
    live.start(victim)
    assert live.states(study_id) == ["failed"] * 2
    live.check_works()


def test_a_worker_killed_in_a_study(live):
    study_id = live.running()
    for worker in live.processes("north")[1:]:
        worker.kill()
    with pytest.raises(StudyError, match="north: the study failed at the site"):
        live.client.fetch(study_id)
    live.check_works()


def test_a_charge_survives_a_kill_and_the_release_never_reruns(live):
    with ExitStack() as south_cannot_start:
        with live.frozen_workers("south"):
            study_id = live.client.submit(SITES, min_support="0.5", epsilon="0.25")
            south_cannot_start.enter_context(live.locked_database("south"))
        eventually(lambda: live.states(study_id)[0] == "running")
        live.stop("north", signal.SIGKILL)
    live.start("north")
    assert live.json("north", "budget")[0]["epsilon_spent"] == 0.25
    with tls.dial(live.client.keyring, live.client.keyring.named("north")) as channel:
        assert (
            SiteServiceStub(channel).Submit(encode_study(live.client.study(study_id)), timeout=5).state
            == State.STATE_FAILED
        )
    assert [each["event"] for each in live.json("north", "audit")].count("budget charged") == 1


def test_a_study_outlives_its_coordinator(live):
    command = [sys.executable, "-m", "coordinator", "--home", live.folder / "analyst", "run", "--min-support=0.5"]
    with subprocess.Popen(
        [*command, *(f"--site={site}" for site in SITES), "--mode=verify", "--list-size=2048"], stderr=subprocess.PIPE
    ) as run:
        study_id = run.stderr.readline().split()[1].decode()
        run.kill()
    assert live.client.fetch(study_id).stays_at_sites


@pytest.mark.parametrize("whole_site", [False, True])
def test_a_disk_that_takes_no_more(live, whole_site):
    live.check_works()
    limited = live.processes("south")[not whole_site :]
    for process in limited:
        process.rlimit(resource.RLIMIT_FSIZE, (64, resource.RLIM_INFINITY))
    with pytest.raises((StudyError, SiteError), match=r"south: .*disk"):
        live.client.run(SITES, **QUESTION)
    for process in live.processes("south"):
        process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert not list((live.folder / "south/results").glob(".*"))
    live.check_works()


def test_a_silent_peer_ends_the_running_studies_and_not_the_queued(live):
    study_id, _ = live.running(), live.running()
    queued = live.client.submit(SITES, reveal="counts", **QUESTION)
    started = time.monotonic()
    live.daemons["south"].send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(ComineError, match=r"link to it was lost|no answer|silent"):
            live.client.fetch(study_id)
        eventually(lambda: live.logged("north", "study failed", study_id), 60 - (time.monotonic() - started))
        time.sleep(max(started + 41 - time.monotonic(), 0))
    finally:
        live.daemons["south"].send_signal(signal.SIGCONT)
    assert oracles.answer_of(live.client.fetch(queued)) == EXPECTED


def test_a_frozen_worker(live):
    with live.changed("north", "min_count = 10", "max_frozen_seconds = 3"):
        study_id = live.running()
        with live.frozen_workers("north"), pytest.raises(StudyError, match=r"north: .*stopped responding"):
            live.client.fetch(study_id)
    assert live.ended(study_id) == ["failed"] * 2
    live.check_works()


@contextmanager
def only_the_south_has_recorded_its_result(live):
    """Both workers have written their files, and the north's daemon waits for its database."""
    live.check_works()
    with ExitStack() as stack:
        with live.frozen_workers("south"):
            study_id = live.client.submit(SITES, reveal="counts", **QUESTION)
            eventually(lambda: live.states(study_id)[0] == "running")
            stack.enter_context(live.locked_database("north"))
        eventually(lambda: len(live.result_files("north", study_id)) == 2)
        eventually(lambda: any("for_analyst" in entry for entry in live.audited("south", study_id)))
        yield study_id


def test_a_study_stopped_just_before_its_result_is_recorded_fails_at_both_sites(live):
    with only_the_south_has_recorded_its_result(live) as study_id:
        live.daemons["north"].send_signal(signal.SIGSTOP)
    try:
        live.command("north", "reject", study_id)
    finally:
        live.daemons["north"].send_signal(signal.SIGCONT)
    assert live.ended(study_id) == ["failed"] * 2
    eventually(lambda: not live.result_files("north", study_id) and not live.result_files("south", study_id))


def test_a_study_stopped_just_after_its_result_is_recorded_is_done_at_both_sites(live):
    with only_the_south_has_recorded_its_result(live) as study_id:
        assert "too late" in live.command("south", "reject", study_id, status=2).stderr
    assert oracles.answer_of(live.client.fetch(study_id)) == EXPECTED


@pytest.mark.parametrize(("victim", "state"), [("south", "done"), ("north", "failed")])
def test_both_sites_end_alike_after_a_kill_at_the_last_moment(live, victim, state):
    with only_the_south_has_recorded_its_result(live) as study_id:
        live.stop(victim, signal.SIGKILL)
    live.start(victim)
    assert live.ended(study_id) == [state] * 2
    if state == "done":
        assert oracles.answer_of(live.client.fetch(study_id)) == EXPECTED


MEGABYTE = bytes(2**20)
ROGUE_FRAMES = {
    "garbage": [Frame(chunk=Chunk(step=Step.STEP_HELLO, data=b"\xff" * 50, last=True))],
    "out of order": [Frame(chunk=Chunk(step=Step.STEP_TABLE, data=b"x", last=True))],
    "truncated": [Frame(chunk=Chunk(step=Step.STEP_HELLO, data=b"x"))],
    "oversized": [Frame(chunk=Chunk(step=Step.STEP_HELLO, data=MEGABYTE * 3))],
    "far oversized": [Frame(chunk=Chunk(step=Step.STEP_HELLO, data=MEGABYTE * 20))],
    "flood": [Frame(chunk=Chunk(step=Step.STEP_HELLO, data=MEGABYTE))] * 1000,
    "empty frames": [Frame()] * 5000,
    "early end": [Frame(end=End())],
}


@pytest.mark.parametrize("attack", ROGUE_FRAMES)
def test_bad_frames_from_a_trusted_peer(live, attack):
    """The test plays the south, which never hears of the study."""
    study = replace(live.client.study(live.client.run(SITES, **QUESTION).about["id"]), id=secrets.token_hex(16))
    north = live.client.keyring.named("north")
    with tls.dial(live.client.keyring, north) as channel:
        SiteServiceStub(channel).Submit(encode_study(study), timeout=5)
    opening = [
        Frame(call=Call(analyst=study.analyst, study=study.id)),
        Frame(standing=Standing(state=State.STATE_RUNNING)),
    ]
    with tls.dial(Keyring(live.folder / "south", "site"), north) as channel, suppress(grpc.RpcError):
        list(PeerServiceStub(channel).Link(iter(opening + ROGUE_FRAMES[attack]), timeout=20))
    (failure,) = eventually(lambda: live.logged("north", "study failed", study.id), 20)
    assert failure["failure"] in ("protocol", "link")
    status = Path(f"/proc/{live.daemons['north'].pid}/status").read_text()
    assert int(status.split("VmHWM:")[1].split()[0]) < 400_000
    live.check_works()
