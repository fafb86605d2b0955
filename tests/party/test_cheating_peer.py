"""A daemon whose peer is played by the test, with altered software."""

import secrets
from dataclasses import replace

import pytest
from deployment import QUESTION, SITES, baskets_of, eventually
from harness import transactions
from wire import Tap

from comine.errors import StudyError
from comine.protocols.runner import run_study
from comine.secure.channel import Channel
from comine.secure.links import Links
from comine.study.codec import encode_study
from comine.study.terms import Terms
from comine.transport import tls
from comine.transport.keyring import Keyring
from comine.transport.link import PeerLink
from comine.v1.peer_pb2 import Call, Frame, Standing
from comine.v1.peer_pb2_grpc import PeerServiceStub
from comine.v1.site_pb2_grpc import SiteServiceStub
from comine.v1.study_pb2 import Failure, State

pytestmark = pytest.mark.slow


def cheat_as_the_south(live, study):
    """Returns what the north tells it."""
    north = live.client.keyring.named("north")
    with tls.dial(live.client.keyring, north) as connection:
        SiteServiceStub(connection).Submit(encode_study(study), timeout=5)
    with tls.dial(Keyring(live.folder / "south", "site"), north) as connection:
        link = PeerLink()
        link.put(Frame(call=Call(analyst=study.analyst, study=study.id)))
        link.put(Frame(standing=Standing(state=State.STATE_RUNNING)))
        link.attach(PeerServiceStub(connection).Link(link.outbound()))
        assert link.get(20).standing.state == State.STATE_RUNNING
        channel = Channel(link, is_a=False)
        Tap(channel, {("EXTENSION", 0): lambda differences: differences[::-1]})
        with pytest.raises(StudyError) as caught:
            run_study(Links.of_pair(channel), study, transactions(baskets_of("south")), Terms(1), lambda _: None)
        link.close(None)
    return caught.value.failure


def test_a_failed_check_suspends_standing_approvals_until_the_operator_restores_them(live):
    honest = live.client.study(live.client.run(SITES, **QUESTION).about["id"])
    study = replace(honest, id=secrets.token_hex(16))
    assert cheat_as_the_south(live, study) == Failure.FAILURE_PEER

    (failure,) = eventually(lambda: live.logged("north", "study failed", study.id))
    assert (failure["failure"], failure["detail"]) == ("check", "the check of the extension's differences failed")
    suspended, failed = live.audited("north", study.id)[-2:]
    assert (suspended["event"], suspended["peer"], failed["failure"]) == ("peer suspended", "south", "check")

    live.stop("north")
    live.start("north")
    approved, waiting = (live.client.submit(SITES, **QUESTION) for _ in range(2))
    assert [live.states(each)[0] for each in (approved, waiting)] == ["waiting"] * 2
    assert "reinstate south" in live.command("north", "check").stdout
    assert "failed a check" in live.command("north", "approve", approved, "--yes").stderr
    assert live.ended(approved) == ["done"] * 2

    live.command("north", "reinstate", "south", stdin="n\n", status=2)
    assert live.states(waiting)[0] == "waiting"
    live.command("north", "reinstate", "south", "--yes")
    assert live.ended(waiting) == ["done"] * 2
    assert "not suspended" in live.command("north", "reinstate", "south", "--yes", status=2).stderr
    assert "peer reinstated" in live.command("north", "audit").stdout
