"""Seeing a study through: frames pass between the peer and a worker, under the policy's limits."""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Thread

from comine.errors import StudyError
from comine.secure.channel import Carrier
from comine.transport.link import PeerLink
from comine.v1.study_pb2 import Failure
from party.server.supervisor import Worker
from party.server.worker import Done, Failed, Job
from party.store.config import Policy

_TICK = 0.1
# When one site stops at a public check, the other is about to reach the same conclusion by itself.
_GRACE_SECONDS = 10


class Execution:
    def __init__(self, worker: Worker, link: PeerLink, policy: Policy) -> None:
        self._worker, self._link, self._policy = worker, link, policy
        self._sent = hashlib.sha256()

    @property
    def sent_digest(self) -> str:
        """Of all the protocol messages that have gone to the peer."""
        return self._sent.hexdigest()

    def run(self, job: Job, report: Callable[[str], None], check_wanted: Callable[[], None]) -> Done:
        """Raises StudyError. A worker whose study failed is killed, so nothing of that study is left in it."""
        inward = Thread(target=_pump, args=(self._link, self._worker.frames, len), daemon=True)
        outward = Thread(target=_pump, args=(self._worker.frames, self._link, self._sent.update), daemon=True)
        inward.start()
        outward.start()
        try:
            self._worker.control.send(job)
            ending = self._await_ending(report, check_wanted)
            outward.join(5)
            if isinstance(ending, Failed):
                raise StudyError(*ending)
            return ending
        except BaseException as error:
            self._worker.kill()
            if isinstance(error, EOFError | ConnectionError):
                raise StudyError(Failure.FAILURE_INTERNAL, "the worker died") from error
            raise

    def _await_ending(self, report: Callable[[str], None], check_wanted: Callable[[], None]) -> Done | Failed:
        started = checked = time.monotonic()
        while True:
            if self._worker.control.poll(_TICK):
                message = self._worker.control.recv()
                if isinstance(message, Done | Failed):
                    return message
                report(message)
            if (now := time.monotonic()) < checked + _TICK:
                continue
            checked = now
            check_wanted()
            if self._link.lost:
                raise StudyError(Failure.FAILURE_LINK)
            if now > (self._link.peer_failed_at or now) + _GRACE_SECONDS:
                raise StudyError(Failure.FAILURE_PEER)
            if now > started + self._policy.max_seconds:
                raise StudyError(Failure.FAILURE_TIME_LIMIT)
            if self._worker.megabytes > self._policy.max_memory_mb:
                raise StudyError(Failure.FAILURE_MEMORY_LIMIT)


def _pump(source: Carrier, sink: Carrier, observe: Callable[[bytes], object]) -> None:
    """Move frames up to the End. A broken side is noticed by the thread that waits for the ending."""
    with suppress(StudyError, EOFError, OSError):
        while True:
            frame = source.get()
            observe(frame.chunk.data)
            sink.put(frame)
            if frame.HasField("end"):
                return
