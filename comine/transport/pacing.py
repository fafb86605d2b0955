"""How large a frame may be. A site is heard only when a whole frame arrives, but small frames cost more to send."""

import math
import time

from comine.v1.peer_pb2 import Chunk, Frame

# It arrives before the peer gives up even at 2.5 KB/s, as when several studies share a slow link.
_SMALL_BYTES = 2**16
# More than the buffers on the way can swallow, so a link that has lately taken this much is really carrying it.
_PROOF_OF_SPEED_BYTES = 6 * 2**20
_MEMORY_SECONDS = 10


class Pacer:
    """Cuts chunks into small frames, except while the link is proving fast."""

    def __init__(self) -> None:
        self._recent_bytes = 0.0  # those of long ago count for less
        self._updated_at = time.monotonic()

    def cut(self, frame: Frame) -> list[Frame]:
        chunk = frame.chunk
        data = chunk.data
        self._count(len(data))
        if len(data) <= _SMALL_BYTES or self._recent_bytes > _PROOF_OF_SPEED_BYTES:
            return [frame]
        starts = range(0, len(data), _SMALL_BYTES)
        pieces = [Frame(chunk=Chunk(step=chunk.step, data=data[start : start + _SMALL_BYTES])) for start in starts]
        pieces[-1].chunk.last = chunk.last
        return pieces

    def _count(self, size: int) -> None:
        now = time.monotonic()
        fading = math.exp((self._updated_at - now) / _MEMORY_SECONDS)
        self._recent_bytes = self._recent_bytes * fading + size
        self._updated_at = now
