"""Seeing a study through: frames pass between the peer and a worker, under the policy's limits."""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Thread
from typing import TypeVar

from comine.base.progress import Progress, Report
from comine.errors import StudyError
from comine.transport.link import PeerLink
from comine.v1.peer_pb2 import End, Frame
from comine.v1.study_pb2 import Failure
from party.server.supervisor import Worker
from party.server.worker import Begin, Failed, Finished, Job, Prepared, Written
from party.store.config import Policy

_TICK = 0.1
# When one site stops at a public check, the other is about to reach the same conclusion by itself.
_GRACE_SECONDS = 10
_FLUSH_SECONDS = 5

Expected = TypeVar("Expected", Prepared, Written, Finished)


class Execution:
    """Call `prepare`, `compute` and `conclude` in turn, and `abandon` if any of them raises its StudyError."""

    def __init__(
        self, worker: Worker, link: PeerLink, policy: Policy, report: Report, check_wanted: Callable[[], None]
    ) -> None:
        self._worker = worker
        self._link = link
        self._policy = policy
        self._report = report
        self._check_wanted = check_wanted
        self._progress = Progress("starting")
        self._sent = hashlib.sha256()
        self._outward = Thread(target=self._pump_outward, daemon=True)
        self._started = self._checked_at = time.monotonic()

    @property
    def sent_digest(self) -> str:
        """Of all the protocol messages that have gone to the peer."""
        return self._sent.hexdigest()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def prepare(self, job: Job) -> None:
        """Have the worker load the records. Nothing that depends on them is sent yet."""
        Thread(target=self._pump_inward, args=(job,), daemon=True).start()
        self._outward.start()
        self._await(Prepared)

    def compute(self, begin: Begin) -> Written:
        """Run the protocol, up to the result on the disk. The peer cannot finish before `conclude`."""
        self._worker.order(begin)
        written = self._await(Written)
        while self._outward.is_alive():
            self._outward.join(_TICK)
            self._check()
        return written

    def conclude(self) -> None:
        """Tell the peer that the result is stored, and wait until it says the same."""
        self._link.put(Frame(end=End()))
        self._await(Finished)

    def abandon(self) -> None:
        """Kill the worker, so that nothing of this study is left in it."""
        self._worker.kill()

    def _await(self, expected: type[Expected]) -> Expected:
        while True:
            message = self._worker.next_message(_TICK)
            if isinstance(message, expected):
                return message
            if isinstance(message, Failed):
                self._outward.join(_FLUSH_SECONDS)  # the peer may need those frames to find the same fault
                if message.failure != Failure.FAILURE_CHECK:  # which no cancellation may hide
                    self._check_wanted()
                raise StudyError(message.failure, message.detail)
            if isinstance(message, Progress):
                self._progress = message
            self._check()

    def _check(self) -> None:
        """Once a tick, pass on the latest progress and apply the limits."""
        now = time.monotonic()
        if now < self._checked_at + _TICK:
            return
        self._checked_at = now
        self._report(self._progress)
        self._check_wanted()
        peer_failed_at = self._link.peer_failed_at
        if self._link.lost:
            raise StudyError(Failure.FAILURE_LINK)
        if peer_failed_at is not None and now > peer_failed_at + _GRACE_SECONDS:
            raise StudyError(Failure.FAILURE_PEER)
        if self.seconds > self._policy.max_seconds:
            raise StudyError(Failure.FAILURE_TIME_LIMIT)
        if self._worker.megabytes > self._policy.max_memory_mb:
            raise StudyError(Failure.FAILURE_MEMORY_LIMIT)
        if self._worker.is_frozen(self._policy.max_frozen_seconds):
            raise StudyError(Failure.FAILURE_FROZEN)

    # Either pump ends quietly on a broken side, which the thread in `_await` notices.

    def _pump_inward(self, job: Job) -> None:
        """The job, which a frozen worker would not take, and then the peer's frames up to its End."""
        self._worker.order(job)
        with suppress(StudyError, OSError):
            while True:
                frame = self._link.get()
                self._worker.frames.put(frame)
                if frame.HasField("end"):
                    return

    def _pump_outward(self) -> None:
        """The worker's frames, but for its End. That is held back until the result is recorded."""
        with suppress(EOFError, OSError):
            while not (frame := self._worker.frames.get()).HasField("end"):
                self._sent.update(frame.chunk.data)
                self._link.put(frame)
