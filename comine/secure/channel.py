"""Ordered messages between two sites, over any carrier of frames. No sockets and no threads are needed here."""

from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike

from comine.base.ragged import Array
from comine.errors import ProtocolError, StudyError
from comine.v1.peer_pb2 import Chunk, End, Frame, Step
from comine.v1.study_pb2 import Failure

# Larger frames are no faster. Should a fast link drop to 25 KB/s, one of these still arrives before the peer gives up.
CHUNK_BYTES = 2**19


class Carrier(Protocol):
    """Moves frames in order. `put` must not wait for the peer to call `get`, since both sites often send first."""

    def put(self, frame: Frame) -> None: ...

    def get(self) -> Frame: ...


class Channel:
    """One site's end. The receiver names the type and the length that it expects, and anything else is an error."""

    def __init__(self, carrier: Carrier, *, is_a: bool) -> None:
        self.is_a = is_a
        self.bytes = 0
        self.round_trips = 0
        self.carrier = carrier
        self._spoke_last = False

    def send(self, step: Step.ValueType, message: bytes | Array) -> None:
        data = message if isinstance(message, bytes) else message.tobytes()
        starts = range(0, len(data), CHUNK_BYTES) or [0]  # an empty message takes a frame too
        for start in starts:
            stop = start + CHUNK_BYTES
            self.carrier.put(Frame(chunk=Chunk(step=step, data=data[start:stop], last=stop >= len(data))))
        self.bytes += len(data)
        self._spoke_last = True

    def receive_at_most(self, step: Step.ValueType, limit: int) -> bytearray:
        if self._spoke_last:
            self.round_trips += 1
        self._spoke_last = False
        data = bytearray()
        while True:
            chunk = self._next_frame().chunk
            piece = chunk.data
            too_long = len(data) + len(piece) > limit
            stalling = not piece and not chunk.last
            if chunk.step != step or too_long or stalling:
                raise ProtocolError(f"expected {Step.Name(step)} of at most {limit} bytes")
            data += piece
            if chunk.last:
                self.bytes += len(data)
                return data

    def receive(self, step: Step.ValueType, shape: int | tuple[int, ...], dtype: DTypeLike = np.uint8) -> Array:
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        data = self.receive_at_most(step, size)
        if len(data) != size:
            raise ProtocolError(f"expected {Step.Name(step)} of {size} bytes")
        return np.frombuffer(data, dtype).reshape(shape)

    def send_bits(self, step: Step.ValueType, bits: Array) -> None:
        self.send(step, np.packbits(bits))

    def receive_bits(self, step: Step.ValueType, count: int) -> Array:
        packed = self.receive(step, (count + 7) // 8)
        return np.unpackbits(packed, count=count)

    def exchange(self, step: Step.ValueType, message: Array) -> Array:
        """Send an array, and receive the peer's of the same shape."""
        self.send(step, message)
        return self.receive(step, message.shape, message.dtype)

    def exchange_bytes(self, step: Step.ValueType, message: bytes) -> bytes:
        return self.exchange(step, np.frombuffer(message, np.uint8)).tobytes()

    def end(self) -> None:
        self.carrier.put(Frame(end=End()))

    def await_end(self) -> None:
        if not self._next_frame().HasField("end"):
            raise ProtocolError("a message came after the last one")

    def _next_frame(self) -> Frame:
        frame = self.carrier.get()
        if frame.end.failure == Failure.FAILURE_LINK:
            raise StudyError(Failure.FAILURE_LINK)
        if frame.end.failure:
            raise StudyError(Failure.FAILURE_PEER)
        return frame
