"""Meeting the other sites on streams, to run one study.

Either computing site may open the stream between them, and both may do so at once. On each such stream B, then the
members, and then A try to claim the study and a worker, and say whether they have. The study runs on the one stream
where all have. No site waits for a claim, and whoever has made one gives it up as soon as another site cannot. So sites
cannot block each other, however their studies overlap.

A member opens its own two streams beforehand, and waits in the lobbies with nothing claimed.
"""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress

from comine.errors import StudyError
from comine.transport.link import PeerLink, close_all
from comine.v1.peer_pb2 import Call, End, Frame, Standing
from comine.v1.peer_pb2_grpc import PeerServiceStub
from comine.v1.study_pb2 import Failure, State
from party.server.liaison import Route
from party.server.lifecycle import Run
from party.server.supervisor import Supervisor, Worker

ANSWER_SECONDS = 8

# B waits for the members twice, and must be done before A stops waiting for B.
_MEMBERS_SECONDS = ANSWER_SECONDS / 2 - 0.5
# A member that has claimed must outwait B, which waits for the other members and then for A.
_VERDICT_SECONDS = 2 * ANSWER_SECONDS

_CLAIMED = Frame(standing=Standing(state=State.STATE_RUNNING))
_IN_THE_LOBBY = Frame(standing=Standing(state=State.STATE_ACCEPTED))


class _Attempt:
    """One try at starting a study: the streams by neighbour, in the order of the sites, and the worker if claimed."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.links: dict[str, PeerLink] = {}
        self.worker: Worker | None = None

    def take_members(self) -> bool:
        members = self.run.lobby.take()
        self.links |= members or {}
        return members is not None

    def links_to(self, sites: Sequence[str]) -> list[PeerLink]:
        return [self.links[site] for site in sites]


class Rendezvous:
    def __init__(
        self, supervisor: Supervisor, may_start: Callable[[Run], bool], on_release: Callable[[], None]
    ) -> None:
        self._supervisor = supervisor
        self._may_start = may_start
        self._on_release = on_release

    def call(self, run: Run, routes: Sequence[Route]) -> None:
        """Call the computing sites. A study has connections of its own, so a frozen peer finds no stale call."""
        attempt = _Attempt(run)
        with ExitStack() as connections:
            for site, route in zip(run.roles.computing, routes, strict=True):
                link = attempt.links[site] = PeerLink()
                link.put(Frame(call=Call(analyst=run.key.analyst, study=run.key.id)))
                link.attach(PeerServiceStub(connections.enter_context(route.dial())).Link(link.outbound()))
                if run.roles.is_member and not _hears([link], _IN_THE_LOBBY, ANSWER_SECONDS):
                    return close_all(attempt.links.values())
            self._see_through(attempt)

    def answer(self, run: Run, caller: str, link: PeerLink) -> None:
        if caller in run.roles.members and run.queued:
            earlier = run.lobby.admit(caller, link, greeting=_IN_THE_LOBBY)
            if earlier:
                earlier.close()
        elif caller in run.roles.computing and not run.roles.is_member:
            attempt = _Attempt(run)
            attempt.links[caller] = link
            self._see_through(attempt)
        else:
            link.close()

    def _see_through(self, attempt: _Attempt) -> None:
        """Run the study if all the sites can, and close the streams."""
        run = attempt.run
        agree = {0: self._as_a, 1: self._as_b}.get(run.roles.place, self._as_member)
        last_frame = None
        try:
            if agree(attempt) and attempt.worker:
                run.execute(attempt.worker, attempt.links)
        except Exception as error:
            if not run.entry.stored:
                run.fail(error)
            last_frame = Frame(end=End(failure=Failure.FAILURE_PEER, culprit=run.entry.blamed))
        finally:
            if attempt.worker:
                self._release(run, attempt.worker)
            close_all(attempt.links.values(), last_frame)

    def _as_b(self, attempt: _Attempt) -> bool:
        run = attempt.run
        if not (run.lobby.fills_within(_MEMBERS_SECONDS) and self._claim(attempt) and attempt.take_members()):
            return False
        members = attempt.links_to(run.roles.members)
        a = attempt.links_to(run.roles.computing)
        _tell_of_claim(members)
        if not _hears(members, _CLAIMED, _MEMBERS_SECONDS):
            return False
        _tell_of_claim(a)
        if not _hears(a, _CLAIMED, ANSWER_SECONDS):
            return False
        _tell_of_claim(members)
        return True

    def _as_member(self, attempt: _Attempt) -> bool:
        b = attempt.links_to(attempt.run.roles.computing[1:])
        if not (_hears(b, _CLAIMED, ANSWER_SECONDS) and self._claim(attempt)):
            return False
        _tell_of_claim(b)
        return _hears(b, _CLAIMED, _VERDICT_SECONDS)

    def _as_a(self, attempt: _Attempt) -> bool:
        b = attempt.links_to(attempt.run.roles.computing)
        if not (_hears(b, _CLAIMED, ANSWER_SECONDS) and self._claim(attempt) and attempt.take_members()):
            return False
        _tell_of_claim(b)
        return True

    def _claim(self, attempt: _Attempt) -> bool:
        run = attempt.run
        if not run.claim.acquire(blocking=False):
            return False
        try:
            run.review()
            if self._may_start(run):
                with suppress(OSError):  # no room for another process just now
                    attempt.worker = self._supervisor.take()
        finally:
            if attempt.worker is None:
                run.claim.release()
        return attempt.worker is not None

    def _release(self, run: Run, worker: Worker) -> None:
        self._supervisor.give_back(worker)
        run.executing = False
        run.claim.release()
        self._on_release()


def _tell_of_claim(links: Iterable[PeerLink]) -> None:
    for link in links:
        link.put(_CLAIMED)


def _hears(links: Iterable[PeerLink], expected: Frame, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    try:
        return all(link.get(deadline - time.monotonic()) == expected for link in links)
    except StudyError:
        return False
