"""Four real daemons. The members, east and west, have no way to each other."""

import signal
from contextlib import ExitStack, closing
from dataclasses import replace

import oracles
import pytest
from deployment import QUESTION, Deployment, baskets_of, eventually

from comine.errors import ComineError, StudyError
from comine.transport.keyring import Keyring
from coordinator.sandbox import sites as sandbox
from party import approvals
from party.store.site import Site

pytestmark = pytest.mark.slow

NAMES = ("north", "south", "east", "west")
CATALOG = ["everyone", *(f"secret-{item}" for item in "abcdef")]
ASKED = QUESTION | {"catalog": CATALOG, "reveal": "counts"}
STANDING = ["data", "--analyst", "analyst", "--computing", "north", "--computing", "south"]


def of(*names):
    return [f"{name}:data" for name in names or NAMES]


def expected(*names):
    return oracles.answer([row for name in names or NAMES for row in baskets_of(name)], **QUESTION)


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    with closing(Deployment(tmp_path_factory.mktemp("network"), NAMES)) as deployment:
        (nowhere,) = sandbox.free_addresses(1)
        for site, member in (("north", "west"), ("south", "west"), ("east", "west"), ("west", "east")):
            keyring = Keyring(deployment.folder / site, "site")
            keyring.trust(replace(keyring.named(member), address=nowhere))
        deployment.start(*NAMES)
        yield deployment


def check_works(live):
    assert oracles.answer_of(live.client.run(of(), **ASKED)) == expected()


def stalled(live, stack):
    """A study that has started everywhere but at the south, whose worker stands still."""
    stack.enter_context(live.frozen_workers("south"))
    study_id = live.client.submit(of(), **ASKED)
    eventually(lambda: live.states(study_id) == ["running", "accepted", "running", "running"])
    return study_id


def test_from_the_sites_labels_to_each_sites_own_result(live):
    for name in ("north", "west"):
        live.command(name, "inspect", "data", "--labels", f"{name}.txt")
    assert (live.folder / "west.txt").read_text().split() == CATALOG
    run = ["run", *(f"--site={site}" for site in of()), "--min-support=20%", "--reveal=counts"]
    assert "--labels FILE" in live.command("analyst", *run, status=2).stderr
    assert "two sites only" in live.command("analyst", *run[:-1], "--mode=verify", status=2).stderr

    result = live.json("analyst", *run, "--catalog=north.txt", "--catalog=west.txt")
    assert (result["records"], result["study"]["sites"]) == (1200, of())
    assert "4 sites" in result["question"]
    assert "work together" in result["learned"]["The two computing sites"][-1]
    assert live.json("west", "results", result["study"]["id"])["records"] == 300


def test_each_site_is_charged_for_a_release(live):
    result = live.client.run(of(), min_support="0.5", epsilon=5)
    assert ("everyone",) in [pattern.items for pattern in result.patterns]
    assert [live.json(name, "budget")[0]["epsilon_spent"] for name in ("south", "west")] == [5, 5]


def test_a_standing_approval_for_a_peer_covers_no_network(live):
    with live.changed("east"):
        live.command("east", "allow", *STANDING, "--revoke")
        live.command("east", "allow", "data", "--analyst", "analyst", "--peer", "north", "--counts")
        study_id = live.client.submit(of("north", "south", "east"), **ASKED)
        assert live.states(study_id) == ["accepted", "accepted", "waiting"]
        assert oracles.answer_of(live.client.run(of("north", "south", "west"), **ASKED)) == expected(
            "north", "south", "west"
        )

        screen = live.command("east", "approve", study_id, "--yes").stderr
        assert "The computing sites are north and south. IF THOSE TWO WORK TOGETHER" in " ".join(screen.split())
        assert oracles.answer_of(live.client.fetch(study_id)) == expected("north", "south", "east")

        assert "WORK TOGETHER" in live.command("east", "allow", *STANDING, "--counts").stdout
        without_west, with_west = (live.client.submit(of(*names), **ASKED) for names in (NAMES[:3], NAMES))
        assert live.ended(without_west) == ["done"] * 3
        assert live.states(with_west)[2] == "waiting"

        live.command("east", "reject", with_west)
        assert live.ended(with_west) == ["failed"] * 4
    with pytest.raises(StudyError, match=r"^east: refused"):
        live.client.fetch(with_west)
    assert live.json("west", "studies")[-1]["failure"] == "peer (east)"


def test_the_policy_says_who_may_compute_and_who_may_take_part(live):
    for rule, refusal in (('computing = ["north"]', "south in `computing`"), ('peers = ["north", "south"]', "east in")):
        with live.changed("west", "min_count = 10", rule), pytest.raises(StudyError, match=f"^west: .*list {refusal}"):
            live.client.run(of(), **ASKED)


def test_studies_that_overlap_in_their_sites_all_finish(live):
    """Each site has two workers, and computes in some studies while it is a member of others."""
    groups = [
        ("north", "south", "east", "west"),
        ("east", "north", "south"),
        ("south", "north", "west"),
        ("south", "east", "north"),
        ("south", "north"),
    ]
    with ExitStack() as stack:
        for name in NAMES:
            stack.enter_context(live.changed(name))
            for pair in ({"east", "north"}, {"south", "east"}):
                partners = {"computing": sorted(pair - {name}), "members": sorted(set(NAMES) - pair - {name})}
                rule = partners | {"analyst": "analyst", "modes": ["discover"], "counts": True}
                approvals.set_standing(Site(live.folder / name), "data", rule)
        submitted = [(names, live.client.submit(of(*names), **ASKED)) for names in groups * 3]
        for names, study_id in submitted:
            assert oracles.answer_of(live.client.fetch(study_id, wait=True)) == expected(*names)


def test_a_member_that_dies_ends_the_study_with_its_name(live):
    with ExitStack() as stack:
        study_id = stalled(live, stack)
        live.stop("west", signal.SIGKILL)
        eventually(lambda: live.states(study_id)[:3] == ["failed"] * 3)
    with pytest.raises(ComineError, match="west"):
        live.client.fetch(study_id)
    assert [live.logged(name, "study failed", study_id)[0]["culprit"] for name in NAMES[:3]] == ["west"] * 3
    live.start("west")
    assert not any(live.result_files(name, study_id) for name in NAMES)
    check_works(live)


def test_a_member_that_falls_silent_ends_the_study_with_its_name(live):
    with ExitStack() as waking, ExitStack() as stack:
        study_id = stalled(live, stack)
        waking.callback(live.daemons["east"].send_signal, signal.SIGCONT)

        def silence_the_east(line):
            live.daemons["east"].send_signal(signal.SIGSTOP)
            stack.close()

        with pytest.raises(ComineError, match="east"):
            live.client.fetch(study_id, progress=silence_the_east)
        assert eventually(lambda: live.logged("north", "study failed", study_id))[0]["culprit"] == "east"
    assert live.ended(study_id) == ["failed"] * 4
    check_works(live)


@pytest.mark.parametrize(("victim", "state"), [("east", "done"), ("west", "failed")])
def test_all_end_alike_after_a_kill_at_the_last_moment(live, victim, state):
    """All but the west have recorded their results, and nobody may finish without it."""
    with ExitStack() as locked:
        with ExitStack() as stack:
            study_id = stalled(live, stack)
            locked.enter_context(live.locked_database("west"))
        for name in NAMES[:3]:
            eventually(lambda name=name: any("for_analyst" in entry for entry in live.audited(name, study_id)))
        assert live.states(study_id) == ["running"] * 4
        live.stop(victim, signal.SIGKILL)
    live.start(victim)
    assert live.ended(study_id) == [state] * 4
    if state == "done":
        assert oracles.answer_of(live.client.fetch(study_id)) == expected()
