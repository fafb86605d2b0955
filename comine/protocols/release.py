"""`release`: the sites run one private mechanism together, and each adds its own full-strength noise.

There is no floor check and no alignment, since either would let something exact steer the release.
"""

import numpy as np

from comine.base.ragged import Array
from comine.errors import ProtocolError
from comine.limits import MAX_KEY_BYTES
from comine.privacy.publishing import publish
from comine.protocols.session import Outcome, Session
from comine.protocols.vocabulary import receive_names, send_names
from comine.secure import arithmetic
from comine.v1.peer_pb2 import Step

_MOST_NAME_BYTES = 2**16 * MAX_KEY_BYTES
_SCORE_BOUND = 2**34  # far beyond any count or likely noise
_SCORE_WIDTH = _SCORE_BOUND.bit_length() + 2


def release(session: Session) -> Outcome:
    return Outcome(None, publish(session.records, session.options, _Together(session), session.report))


class _Together:
    """Implements `privacy.pooling.Pooling`."""

    sites = 2

    def __init__(self, session: Session) -> None:
        self._session, self._channel = session, session.channel

    def public(self, value: int) -> int:
        return value * self._channel.is_a

    def total(self, values: Array) -> Array:
        own = np.clip(values, -(2**60), 2**60)
        theirs = self._channel.exchange(Step.STEP_NOISY, own)
        if not np.array_equal(theirs, np.clip(theirs, -(2**60), 2**60)):
            raise ProtocolError("a noisy value out of range")
        total: Array = own + theirs
        return total

    def union(self, keys: list[str]) -> list[str]:
        send_names(self._channel, sorted(keys))
        return sorted({*keys, *receive_names(self._channel, _MOST_NAME_BYTES)})

    def at_least(self, margins: Array, rank: int) -> bool:
        comparator = self._session.comparator
        bits = comparator.compare(np.clip(margins, -_SCORE_BOUND, _SCORE_BOUND), _SCORE_WIDTH)
        surplus = arithmetic.as_numbers(comparator.transfers, bits).sum(keepdims=True) - self.public(rank)
        return bool(comparator.open(arithmetic.nonnegative(comparator, surplus, len(margins).bit_length() + 2))[0])

    def argmax(self, scores: Array) -> int:
        place = arithmetic.argmax(self._session.comparator, np.clip(scores, -_SCORE_BOUND, _SCORE_BOUND), _SCORE_WIDTH)
        if place >= len(scores):
            raise ProtocolError("a winner out of range")
        return place
