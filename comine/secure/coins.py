"""A toss of coins (Blum, 1981).

Out: one random seed at both sites. Neither can choose it, though either can end the study when it has seen it.

Each site commits to its coins by a hash before it sees the other's. The hash covers the site's role, so that a peer
cannot echo a commitment.
"""

from comine.secure.channel import Channel
from comine.secure.checks import require_equal
from comine.secure.symmetric import derive, digest, fresh_seed
from comine.v1.peer_pb2 import Step


def toss(channel: Channel, purpose: bytes) -> bytes:
    own = fresh_seed()
    peer_commitment = channel.exchange_bytes(Step.STEP_COMMITMENT, _commitment(purpose, channel.is_a, own))
    peers = channel.exchange_bytes(Step.STEP_COINS, own)
    require_equal(peer_commitment, _commitment(purpose, not channel.is_a, peers), "the peer's coins")
    from_a, from_b = (own, peers) if channel.is_a else (peers, own)
    return derive("tossed seed", purpose, from_a, from_b)


def _commitment(purpose: bytes, is_a: bool, coins: bytes) -> bytes:
    return digest("commitment", purpose, bytes([is_a]), coins)
