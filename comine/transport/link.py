"""A carrier of frames over one gRPC stream, with bounded queues and heartbeats. It never waits without limit.

The only sign of life is a whole frame. An idle site sends heartbeats, and a busy one sends chunks that are small
enough to cross a slow link well within `SILENCE_SECONDS` (pacing.py).
"""

import math
import time
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from threading import Condition, Event, Thread
from typing import NamedTuple

import grpc

from comine.errors import StudyError
from comine.transport.pacing import Pacer
from comine.v1.peer_pb2 import Frame, Heartbeat
from comine.v1.study_pb2 import Failure

HEARTBEAT_SECONDS = 3
SILENCE_SECONDS = 30

_HANG_UP_SECONDS = 2
_MAX_FRAME_BYTES = 2**20 + 64
_FRAME_OVERHEAD_BYTES = 2**10  # so that tiny frames fill the inbox too
# Both sites often send before they receive, so the inbox must hold the longest such burst of any protocol.
_INBOX_BYTES = 2**27 + 2**20
_OUTBOX_FRAMES = 8


class _FrameQueue:
    """A queue that is bounded by the weight of its frames, and can be closed. A wait may raise TimeoutError."""

    def __init__(self, capacity: int) -> None:
        self._room = capacity
        self._frames: deque[tuple[Frame, int]] = deque()
        self._closed = False
        self._changed = Condition()

    def put(self, frame: Frame, weight: int, timeout: float | None = None) -> None:
        """A closed queue drops the frame."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._room > 0 or self._closed, timeout):
                raise TimeoutError
            if not self._closed:
                self._frames.append((frame, weight))
                self._room -= weight
                self._changed.notify_all()

    def get(self, timeout: float) -> Frame | None:
        """None once the queue is closed and empty."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._frames or self._closed, timeout):
                raise TimeoutError
            if not self._frames:
                return None
            frame, weight = self._frames.popleft()
            self._room += weight
            self._changed.notify_all()
            return frame

    def close(self, last: Frame | None = None) -> None:
        with self._changed:
            if last is not None and not self._closed:
                self._frames.append((last, 0))
            self._closed = True
            self._changed.notify_all()


class PeerFailure(NamedTuple):
    at: float
    culprit: str  # as the peer's End has it


class PeerLink:
    """Give `outbound()` to gRPC, and what gRPC gives back to `attach`. Either site may have made the call."""

    def __init__(self) -> None:
        self.failed: PeerFailure | None = None
        self._inbox = _FrameQueue(_INBOX_BYTES)
        self._outbox = _FrameQueue(_OUTBOX_FRAMES)
        self._heard_at = time.monotonic()
        self._heard_end = False
        self._hung_up = Event()
        self._closed = False

    def attach(self, inbound: Iterator[Frame]) -> None:
        Thread(target=self._read, args=(inbound,), daemon=True).start()

    def outbound(self) -> Iterator[Frame]:
        pacer = Pacer()
        while True:
            try:
                frame = self._outbox.get(HEARTBEAT_SECONDS)
            except TimeoutError:
                frame = Frame(heartbeat=Heartbeat())
            if frame is None:
                return
            yield from pacer.cut(frame)

    @property
    def lost(self) -> bool:
        """Whether the peer went away, or fell silent, before it had sent its End."""
        gone = self._hung_up.is_set() or self._seconds_until_silent() <= 0
        return gone and not self._heard_end

    def put(self, frame: Frame) -> None:
        """Frames for a peer that has gone are dropped; `get` and `lost` tell of that."""
        while True:
            with suppress(TimeoutError):
                return self._outbox.put(frame, weight=1, timeout=self._seconds_until_silent())
            if self._seconds_until_silent() <= 0:
                self._outbox.close()  # no frame may follow one that was dropped

    def get(self, patience: float = math.inf) -> Frame:
        """The next frame that is not a heartbeat. Raises StudyError if none comes."""
        deadline = time.monotonic() + patience

        def seconds_left() -> float:
            return min(deadline - time.monotonic(), self._seconds_until_silent())

        while not self._closed:
            try:
                frame = self._inbox.get(seconds_left())
            except TimeoutError:
                if seconds_left() > 0:  # a heartbeat came meanwhile
                    continue
                break
            if frame is None:
                break
            return frame
        raise StudyError(Failure.FAILURE_LINK)

    def close(self, last: Frame | None = None) -> None:
        close_all([self], last)

    def begin_closing(self, last: Frame | None) -> Event:
        """The event tells when the peer has hung up."""
        self._closed = True
        self._inbox.close()
        self._outbox.close(last)
        return self._hung_up

    def _seconds_until_silent(self) -> float:
        return self._heard_at + SILENCE_SECONDS - time.monotonic()

    def _read(self, inbound: Iterator[Frame]) -> None:
        with suppress(grpc.RpcError):
            for frame in inbound:
                self._heard_at = time.monotonic()
                size = frame.ByteSize()
                if size > _MAX_FRAME_BYTES:
                    break
                if frame.HasField("end"):
                    self._heard_end = True
                    self.failed = PeerFailure(self._heard_at, frame.end.culprit) if frame.end.failure else None
                if not frame.HasField("heartbeat"):
                    self._inbox.put(frame, weight=size + _FRAME_OVERHEAD_BYTES)
        self._hung_up.set()
        self._inbox.close()
        self._outbox.close()


def close_all(links: Collection[PeerLink], last: Frame | None = None) -> None:
    """Send what is queued, then `last`, and give the peers a moment to hang up."""
    deadline = time.monotonic() + _HANG_UP_SECONDS
    for hung_up in [link.begin_closing(last) for link in links]:
        hung_up.wait(deadline - time.monotonic())
