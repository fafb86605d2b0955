"""`release`: the sites run one private mechanism together, and each adds its own full-strength noise.

There is no floor and no alignment, since either would let something exact steer the release.
"""

from collections.abc import Sequence

import numpy as np

from comine.base.ragged import Array
from comine.limits import MAX_KEY_BYTES
from comine.mining.interfaces import Prepared
from comine.privacy.publishing import publish
from comine.protocols.session import Outcome, Session
from comine.protocols.vocabulary import message_of, names_in
from comine.secure.channel import Channel
from comine.v1.peer_pb2 import Step

_MOST_NAME_BYTES = 2**16 * MAX_KEY_BYTES
_SCORE_BOUND = 2**34  # far beyond any count or likely noise
_SCORE_WIDTH = _SCORE_BOUND.bit_length() + 2


def release(session: Session, records: Prepared) -> Outcome:
    return Outcome(None, publish(records, session.options, _Together(session), session.report))


class _Together:
    """Implements `privacy.pooling.Pooling`."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._arithmetic = session.arithmetic
        self.sites = session.arithmetic.sites

    def public(self, value: int) -> int:
        return self._arithmetic.public(value)

    def total(self, values: Array) -> Array:
        return self._arithmetic.open_terms(values)

    def union(self, keys: list[str]) -> list[str]:
        """Each computing site collects the keys of half the members."""
        links = self._session.links
        if links.is_member:
            links.receiver.send(Step.STEP_NAMES, message_of(sorted(keys)))
            return sorted(set(names_in(links.hear_at_most(Step.STEP_NAMES, _MOST_NAME_BYTES))))
        collected = _joined(keys, links.senders)
        links.peer.send(Step.STEP_NAMES, message_of(collected))
        union = _joined(collected, [links.peer])
        links.tell_members(Step.STEP_NAMES, message_of(union))
        return union

    def at_least(self, margins: Array, rank: int) -> bool:
        arithmetic = self._arithmetic
        reached = arithmetic.compare(_bounded(margins), _SCORE_WIDTH)
        return bool(arithmetic.open(arithmetic.at_least(reached, rank))[0])

    def argmax(self, scores: Array) -> int:
        return self._session.pair.open_argmax(_bounded(scores), _SCORE_WIDTH)


def _joined(keys: list[str], channels: Sequence[Channel]) -> list[str]:
    """With the keys that come on these channels."""
    joined = set(keys)
    for channel in channels:
        joined.update(names_in(channel.receive_at_most(Step.STEP_NAMES, _MOST_NAME_BYTES)))
    return sorted(joined)


def _bounded(scores: Array) -> Array:
    return np.clip(scores, -_SCORE_BOUND, _SCORE_BOUND)
