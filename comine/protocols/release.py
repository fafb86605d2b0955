"""`release`: the sites run one private mechanism together, and each adds its own full-strength noise.

There is no floor and no alignment, since either would let something exact steer the release.
"""

import numpy as np

from comine.base.ragged import Array
from comine.limits import MAX_KEY_BYTES
from comine.mining.interfaces import Prepared
from comine.privacy.publishing import publish
from comine.protocols.session import Outcome, Session
from comine.protocols.vocabulary import receive_names, send_names

_MOST_NAME_BYTES = 2**16 * MAX_KEY_BYTES
_SCORE_BOUND = 2**34  # far beyond any count or likely noise
_SCORE_WIDTH = _SCORE_BOUND.bit_length() + 2


def release(session: Session, records: Prepared) -> Outcome:
    return Outcome(None, publish(records, session.options, _Together(session), session.report))


class _Together:
    """Implements `privacy.pooling.Pooling`."""

    def __init__(self, session: Session) -> None:
        self._channel = session.channel
        self._arithmetic = session.arithmetic
        self.sites = session.arithmetic.sites

    def public(self, value: int) -> int:
        return self._arithmetic.public(value)

    def total(self, values: Array) -> Array:
        return self._arithmetic.open_terms(values)

    def union(self, keys: list[str]) -> list[str]:
        send_names(self._channel, sorted(keys))
        return sorted({*keys, *receive_names(self._channel, _MOST_NAME_BYTES)})

    def at_least(self, margins: Array, rank: int) -> bool:
        arithmetic = self._arithmetic
        reached = arithmetic.compare(_bounded(margins), _SCORE_WIDTH)
        return bool(arithmetic.open(arithmetic.at_least(reached, rank))[0])

    def argmax(self, scores: Array) -> int:
        return self._arithmetic.open_argmax(_bounded(scores), _SCORE_WIDTH)


def _bounded(scores: Array) -> Array:
    return np.clip(scores, -_SCORE_BOUND, _SCORE_BOUND)
