"""A carrier of frames over one gRPC stream, with bounded queues and heartbeats. It never waits without limit."""

import time
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, Full, Queue
from threading import Event, Thread

import grpc

from comine.errors import StudyError
from comine.secure.channel import CHUNK_BYTES
from comine.v1.peer_pb2 import Frame, Heartbeat
from comine.v1.study_pb2 import Failure

HEARTBEAT_SECONDS = 3
SILENCE_SECONDS = 30

# Both sites often send before they receive, so the inbox must hold the longest such burst of any protocol.
_INBOX_FRAMES = 128
_TICK = 0.25


class PeerLink:
    """Give `outbound()` to gRPC, and what gRPC gives back to `attach`. Either may have made the call."""

    def __init__(self) -> None:
        self.peer_failed_at: float | None = None
        self._inbox: Queue[Frame | None] = Queue(_INBOX_FRAMES)
        self._outbox: Queue[Frame | None] = Queue(4)
        self._heard_at = time.monotonic()
        self._heard_end = False
        self._drained, self._closed = Event(), Event()

    def attach(self, inbound: Iterator[Frame]) -> None:
        Thread(target=self._read, args=(inbound,), daemon=True).start()

    def outbound(self) -> Iterator[Frame]:
        while True:
            try:
                frame = self._outbox.get(timeout=HEARTBEAT_SECONDS)
            except Empty:
                frame = None if self._closed.is_set() else Frame(heartbeat=Heartbeat())
            if frame is None:
                return
            yield frame

    @property
    def lost(self) -> bool:
        """Whether the peer went away, or fell silent, before it had sent its End."""
        return not self._heard_end and (self._drained.is_set() or time.monotonic() > self._heard_at + SILENCE_SECONDS)

    def put(self, frame: Frame) -> None:
        """Frames for a peer that has gone are dropped; `get` and `lost` tell of that."""
        while not (self._closed.is_set() or self._drained.is_set()):
            with suppress(Full):
                return self._outbox.put(frame, timeout=_TICK)

    def get(self, patience: float = float("inf")) -> Frame:
        deadline = time.monotonic() + patience
        while not self._closed.is_set() and time.monotonic() < deadline:
            try:
                if (frame := self._inbox.get(timeout=_TICK)) is None:
                    break
                return frame
            except Empty:
                if self.lost and self._inbox.empty():
                    break
        raise StudyError(Failure.FAILURE_LINK)

    def close(self, last: Frame | None = None) -> None:
        """Send what is queued, then `last`, and give the peer a moment to hang up."""
        self._closed.set()
        with suppress(Full):
            for frame in [last] * (last is not None) + [None]:
                self._outbox.put(frame, timeout=_TICK)
        self._drained.wait(2)

    def _read(self, inbound: Iterator[Frame]) -> None:
        with suppress(grpc.RpcError):
            for frame in inbound:
                self._heard_at = time.monotonic()
                if frame.ByteSize() > CHUNK_BYTES + 64:
                    break
                if frame.HasField("end"):
                    self._heard_end = True
                    self.peer_failed_at = self._heard_at if frame.end.failure else None
                if not frame.HasField("heartbeat"):
                    self._deliver(frame)
        self._drained.set()
        self._deliver(None)

    def _deliver(self, frame: Frame | None) -> None:
        while not self._closed.is_set():
            with suppress(Full):
                return self._inbox.put(frame, timeout=_TICK)
