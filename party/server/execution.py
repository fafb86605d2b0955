"""Seeing a study through: frames pass between the neighbours and a worker, under the policy's limits."""

import hashlib
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from threading import Thread
from typing import TypeVar

from comine.base.progress import Progress, Report
from comine.errors import ECHOES, StudyError
from comine.transport.link import PeerLink
from comine.v1.peer_pb2 import End, Frame
from comine.v1.study_pb2 import Failure
from party.roles import Roles
from party.server.supervisor import Worker
from party.server.worker import Begin, Failed, Finished, Job, PipeCarrier, Prepared, Written
from party.store.config import Policy

_TICK = 0.1
# When one site stops at a public check, the others are about to reach the same conclusion by themselves.
_GRACE_SECONDS = 10
_FLUSH_SECONDS = 5

Expected = TypeVar("Expected", Prepared, Written, Finished)


class _Pumps:
    """Between one neighbour and the worker. Either ends quietly on a broken side, which `Execution` notices."""

    def __init__(self, link: PeerLink, pipe: PipeCarrier) -> None:
        self.sent = hashlib.sha256()
        self._link = link
        self._pipe = pipe
        self.outward = Thread(target=self._pump_outward, daemon=True)
        self.outward.start()
        Thread(target=self._pump_inward, daemon=True).start()

    def _pump_inward(self) -> None:
        """The neighbour's frames, up to its End."""
        with closing(self._pipe.pipe):
            with suppress(StudyError, OSError):
                while not (frame := self._link.get()).HasField("end"):
                    self._pipe.put(frame)
                self._pipe.put(frame)
            self.outward.join()

    def _pump_outward(self) -> None:
        """The worker's frames, but for its End. That is held back until the result is recorded."""
        with suppress(EOFError, OSError):
            while not (frame := self._pipe.get()).HasField("end"):
                self.sent.update(frame.chunk.data)
                self._link.put(frame)


class Execution:
    """Call `prepare`, `compute`, `conclude` and `release_members` in turn, and `abandon` if any raises StudyError."""

    def __init__(
        self,
        worker: Worker,
        roles: Roles,
        links: Mapping[str, PeerLink],
        policy: Policy,
        report: Report,
        check_wanted: Callable[[], None],
    ) -> None:
        self._worker = worker
        self._roles = roles
        self._links = links
        self._policy = policy
        self._report = report
        self._check_wanted = check_wanted
        self._progress = Progress("starting")
        self._pumps: list[_Pumps] = []
        self._started = self._checked_at = time.monotonic()

    @property
    def sent_digests(self) -> str:
        """Of all the protocol messages that have gone to each neighbour, in the order of the sites."""
        return " ".join(pumps.sent.hexdigest() for pumps in self._pumps)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def prepare(self, job: Job) -> None:
        """Have the worker load the records. Nothing that depends on them is sent yet."""
        links = [self._links[neighbour] for neighbour in self._roles.neighbours]
        self._pumps = list(map(_Pumps, links, self._worker.take_on(job)))
        self._await(Prepared)

    def compute(self, begin: Begin) -> Written:
        """Run the protocol, up to the result on the disk. No other site can finish before `conclude`."""
        self._worker.order(begin)
        written = self._await(Written)
        for pumps in self._pumps:
            while pumps.outward.is_alive():
                pumps.outward.join(_TICK)
                self._check()
        return written

    def conclude(self) -> None:
        """Tell the computing sites that the result is stored, and wait until every neighbour says the same."""
        for site in self._roles.computing:
            self._links[site].put(Frame(end=End()))
        self._await(Finished)

    def release_members(self) -> None:
        """They do not hear each other, so they are told only once all the sites have stored their results."""
        for site in self._roles.members:
            self._links[site].put(Frame(end=End()))

    def abandon(self) -> None:
        """Kill the worker, so that nothing of this study is left in it."""
        self._worker.kill()

    def _await(self, expected: type[Expected]) -> Expected:
        while True:
            message = self._worker.next_message(_TICK)
            if isinstance(message, expected):
                return message
            if isinstance(message, Failed):
                self._raise(message)
            if isinstance(message, Progress):
                self._progress = message
            self._check()

    def _raise(self, failed: Failed) -> None:
        deadline = time.monotonic() + _FLUSH_SECONDS
        for pumps in self._pumps:  # the neighbours may need those frames to find the same fault
            pumps.outward.join(max(deadline - time.monotonic(), 0))
        if failed.failure != Failure.FAILURE_CHECK:  # which no cancellation may hide
            self._check_wanted()
        if failed.failure in ECHOES:
            self._check_neighbours(grace_seconds=0)
        raise StudyError(failed.failure, failed.detail)

    def _check(self) -> None:
        """Once a tick, pass on the latest progress and apply the limits."""
        now = time.monotonic()
        if now < self._checked_at + _TICK:
            return
        self._checked_at = now
        self._report(self._progress)
        self._check_wanted()
        self._check_neighbours(_GRACE_SECONDS)
        if self.seconds > self._policy.max_seconds:
            raise StudyError(Failure.FAILURE_TIME_LIMIT)
        if self._worker.megabytes > self._policy.max_memory_mb:
            raise StudyError(Failure.FAILURE_MEMORY_LIMIT)
        if self._worker.is_frozen(self._policy.max_frozen_seconds):
            raise StudyError(Failure.FAILURE_FROZEN)

    def _check_neighbours(self, grace_seconds: float) -> None:
        """A link that is lost is the likeliest cause, and otherwise the first neighbour to have failed."""
        for neighbour, link in self._links.items():
            if link.lost:
                raise StudyError(Failure.FAILURE_LINK, culprit=self._roles.culprit(neighbour))
        failures = [(link.failed, neighbour) for neighbour, link in self._links.items() if link.failed]
        if not failures:
            return
        first, neighbour = min(failures)
        if time.monotonic() >= first.at + grace_seconds:
            raise StudyError(Failure.FAILURE_PEER, culprit=self._roles.culprit(neighbour, first.culprit))
