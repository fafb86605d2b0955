"""Meeting the peer on a stream, to run one study.

Either site may open the stream, and both may do so at once. On each stream B, and then A, tries to claim the study
and a worker, and says whether it has. The study runs on the one stream where both have. No site waits for a claim,
so two sites cannot block each other.
"""

from collections.abc import Callable
from contextlib import suppress

from comine.errors import StudyError
from comine.transport.link import PeerLink
from comine.v1.peer_pb2 import Call, End, Frame, Standing
from comine.v1.peer_pb2_grpc import PeerServiceStub
from comine.v1.study_pb2 import Failure, State
from party.server.liaison import Route
from party.server.lifecycle import Run
from party.server.supervisor import Supervisor, Worker

ANSWER_SECONDS = 8

_CLAIMED = Frame(standing=Standing(state=State.STATE_RUNNING))
_NOT_NOW = Frame(standing=Standing(state=State.STATE_ACCEPTED))
_FAILED = Frame(end=End(failure=Failure.FAILURE_PEER))


class Rendezvous:
    def __init__(
        self, supervisor: Supervisor, may_start: Callable[[Run], bool], on_release: Callable[[], None]
    ) -> None:
        self._supervisor = supervisor
        self._may_start = may_start
        self._on_release = on_release

    def call(self, run: Run, route: Route) -> None:
        """A study has a connection of its own, so a peer that is frozen finds no stale call when it wakes."""
        with route.dial() as channel:
            link = PeerLink()
            link.put(Frame(call=Call(analyst=run.key.analyst, study=run.key.id)))
            link.attach(PeerServiceStub(channel).Link(link.outbound()))
            self.converse(run, link)

    def converse(self, run: Run, link: PeerLink) -> None:
        """Run the study if both sites can, and close the stream."""
        worker = None
        last_frame = None
        try:
            if run.is_a and not _hears_claim(link):
                last_frame = _NOT_NOW
                return
            worker = self._claim(run)
            ruling = run.ruling
            if worker is None or ruling is None:
                last_frame = _NOT_NOW
                return
            link.put(_CLAIMED)
            if run.is_a or _hears_claim(link):
                run.execute(worker, link, ruling)
        except Exception as error:
            if not run.entry.stored:
                run.fail(error)
            last_frame = _FAILED
        finally:
            if worker:
                self._release(run, worker)
            link.close(last_frame)

    def _claim(self, run: Run) -> Worker | None:
        if not run.claim.acquire(blocking=False):
            return None
        worker = None
        try:
            run.review()
            if self._may_start(run):
                with suppress(OSError):  # no room for another process just now
                    worker = self._supervisor.take()
        finally:
            if worker is None:
                run.claim.release()
        return worker

    def _release(self, run: Run, worker: Worker) -> None:
        self._supervisor.give_back(worker)
        run.executing = False
        run.claim.release()
        self._on_release()


def _hears_claim(link: PeerLink) -> bool:
    try:
        return link.get(ANSWER_SECONDS) == _CLAIMED
    except StudyError:
        return False
