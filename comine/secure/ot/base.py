"""Random base transfers in both directions at once (Canetti, Sarkar and Wang, 2020), on ed25519.

In: each site's choice bits. Out: two keys for each of the peer's bits, and the chosen key for each of its own.
The chooser learns nothing about the other key. A cheating sender can guess choice bits, and is caught if it is wrong.

T is a hash of the context, so nobody knows its logarithm. For bit c the chooser sends B = x·G + c·T. The sender
answers Z = y·G. Its keys are hashes of y·B and y·(B − T), and the chooser's is the hash of x·Z.

The check makes the chooser work out its keys now. For each transfer the sender shows the XOR of the tags of both keys.
Either key then gives the tag of key 0, and the answer is a hash of all those tags. The sender also shows a hash of the
answer, so the chooser never sends one that depends on its bits. This needs at least 80 transfers at a time.
"""

import secrets
from itertools import count
from typing import NamedTuple

import numpy as np
from nacl import bindings as sodium
from nacl.exceptions import CryptoError

from comine.base.ragged import Array
from comine.errors import ProtocolError
from comine.secure.channel import Channel
from comine.secure.checks import require_equal
from comine.secure.symmetric import as_blocks, derive, digest
from comine.v1.peer_pb2 import Step

# Twice the length of the group's order, so that the remainder is as good as uniform.
_SCALAR_SEED_BYTES = 64


class BaseKeys(NamedTuple):
    """Each key is a block."""

    zero: Array
    one: Array
    chosen: Array


class _Direction:
    """What is public about the transfers of one direction."""

    def __init__(self, context: bytes, *, sender_is_a: bool) -> None:
        self._name = derive("base transfers", context, bytes([sender_is_a]))
        hashes = (digest("base point", self._name, attempt.to_bytes(8)) for attempt in count())
        self.point = next(filter(sodium.crypto_core_ed25519_is_valid_point, hashes))  # T

    def keys(self, shared_points: list[bytes]) -> Array:
        places = enumerate(shared_points)
        return as_blocks(derive("base key", self._name, place.to_bytes(4), point) for place, point in places)

    def tags(self, keys: Array) -> Array:
        return as_blocks(derive("base tag", self._name, key.tobytes()) for key in keys)

    def answer(self, tags_of_zero: Array) -> bytes:
        return digest("base answer", self._name, tags_of_zero.tobytes())

    def proof(self, answer: bytes) -> bytes:
        return digest("base proof", self._name, answer)


def base_transfers(channel: Channel, context: bytes, choices: Array) -> BaseKeys:
    offering = _Direction(context, sender_is_a=channel.is_a)
    choosing = _Direction(context, sender_is_a=not channel.is_a)
    try:
        keys = _agree(channel, offering, choosing, choices)
    except CryptoError as error:  # libsodium multiplies only points of the subgroup of prime order
        raise ProtocolError("an invalid point in a base transfer") from error
    _check(channel, offering, choosing, choices, keys)
    return keys


def _agree(channel: Channel, offering: _Direction, choosing: _Direction, choices: Array) -> BaseKeys:
    scalars = [_random_scalar() for _ in choices]
    blinded = [_blinded(scalar, choice, choosing.point) for scalar, choice in zip(scalars, choices, strict=True)]
    peer_blinded = channel.exchange(Step.STEP_BASE_CHOICES, np.array([list(point) for point in blinded], np.uint8))

    secret = _random_scalar()
    peer_offer = channel.exchange_bytes(Step.STEP_BASE_OFFER, sodium.crypto_scalarmult_ed25519_base_noclamp(secret))

    shift = sodium.crypto_scalarmult_ed25519_noclamp(secret, offering.point)
    zero = [sodium.crypto_scalarmult_ed25519_noclamp(secret, point.tobytes()) for point in peer_blinded]
    one = [sodium.crypto_core_ed25519_sub(point, shift) for point in zero]
    chosen = [sodium.crypto_scalarmult_ed25519_noclamp(scalar, peer_offer) for scalar in scalars]
    return BaseKeys(offering.keys(zero), offering.keys(one), choosing.keys(chosen))


def _blinded(scalar: bytes, choice: int, point: bytes) -> bytes:
    for_zero = sodium.crypto_scalarmult_ed25519_base_noclamp(scalar)
    for_one = sodium.crypto_core_ed25519_add(for_zero, point)  # always, so that time shows no choice
    return (for_zero, for_one)[choice]


def _check(channel: Channel, offering: _Direction, choosing: _Direction, choices: Array, keys: BaseKeys) -> None:
    tags_of_zero = offering.tags(keys.zero)
    expected = offering.answer(tags_of_zero)
    proof = offering.proof(expected)
    challenges = tags_of_zero ^ offering.tags(keys.one)
    channel.send(Step.STEP_CHALLENGE, challenges)
    channel.send(Step.STEP_CHALLENGE, proof)

    peer_challenges = channel.receive(Step.STEP_CHALLENGE, challenges.shape, np.uint64)
    peer_proof = channel.receive(Step.STEP_CHALLENGE, len(proof)).tobytes()
    answer = choosing.answer(choosing.tags(keys.chosen) ^ peer_challenges * choices[:, None])
    require_equal(peer_proof, choosing.proof(answer), "the base transfers' sender")

    peer_answer = channel.exchange_bytes(Step.STEP_ANSWER, answer)
    require_equal(peer_answer, expected, "the base transfers' chooser")


def _random_scalar() -> bytes:
    return sodium.crypto_core_ed25519_scalar_reduce(secrets.token_bytes(_SCALAR_SEED_BYTES))
