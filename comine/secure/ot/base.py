"""Random base transfers in both directions at once (Chou and Orlandi, 2015), on ed25519.

In: each site's choice bits. Out: two keys for each of the peer's bits, and the chosen key for each of its own.
The sender learns nothing, and the chooser nothing about the other key.

The sender offers S = y·G. For bit c the chooser answers R = c·S + x·G and keeps x·S.
The sender's keys are y·R and y·R − y·S. Each key is hashed with the study, the sender's role, its index, S and R.
"""

import secrets
from typing import NamedTuple

import numpy as np
from nacl import bindings as sodium
from nacl.exceptions import CryptoError

from comine.errors import ProtocolError
from comine.secure.channel import Channel
from comine.secure.symmetric import derive
from comine.v1.peer_pb2 import Step

# Twice the length of the group's order, so that the remainder is as good as uniform.
_SCALAR_SEED_BYTES = 64


class BaseKeys(NamedTuple):
    offered: list[tuple[bytes, bytes]]
    chosen: list[bytes]


def base_transfers(channel: Channel, context: bytes, choices: list[int]) -> BaseKeys:
    secret = _random_scalar()
    offer = sodium.crypto_scalarmult_ed25519_base_noclamp(secret)
    (peer_offer,) = _exchange(channel, Step.STEP_BASE_OFFER, [offer])
    try:
        answers, chosen = _choose(_Sender(context, not channel.is_a, peer_offer), choices)
        peer_answers = _exchange(channel, Step.STEP_BASE_CHOICES, answers)
        offered = _both_keys(_Sender(context, channel.is_a, offer), secret, peer_answers)
    except CryptoError as error:  # libsodium multiplies only points of the subgroup of prime order
        raise ProtocolError("an invalid point in a base transfer") from error
    return BaseKeys(offered, chosen)


class _Sender(NamedTuple):
    """What is public about the transfers of one direction."""

    context: bytes
    is_a: bool
    offer: bytes  # S

    def key(self, index: int, answer: bytes, shared: bytes) -> bytes:
        return derive("base transfer", self.context, bytes([self.is_a]), index.to_bytes(4), self.offer, answer, shared)


def _choose(sender: _Sender, choices: list[int]) -> tuple[list[bytes], list[bytes]]:
    """The answer R and the key for each choice."""
    answers = []
    keys = []
    for index, choice in enumerate(choices):
        scalar = _random_scalar()
        for_zero = sodium.crypto_scalarmult_ed25519_base_noclamp(scalar)
        for_one = sodium.crypto_core_ed25519_add(for_zero, sender.offer)  # always, so that time shows no choice
        answer = (for_zero, for_one)[choice]
        shared = sodium.crypto_scalarmult_ed25519_noclamp(scalar, sender.offer)
        answers.append(answer)
        keys.append(sender.key(index, answer, shared))
    return answers, keys


def _both_keys(sender: _Sender, secret: bytes, answers: list[bytes]) -> list[tuple[bytes, bytes]]:
    """For each answer, the key that the chooser has if its bit is 0, and if it is 1."""
    shift = sodium.crypto_scalarmult_ed25519_noclamp(secret, sender.offer)
    keys = []
    for index, answer in enumerate(answers):
        zero = sodium.crypto_scalarmult_ed25519_noclamp(secret, answer)
        one = sodium.crypto_core_ed25519_sub(zero, shift)
        keys.append((sender.key(index, answer, zero), sender.key(index, answer, one)))
    return keys


def _random_scalar() -> bytes:
    return sodium.crypto_core_ed25519_scalar_reduce(secrets.token_bytes(_SCALAR_SEED_BYTES))


def _exchange(channel: Channel, step: Step.ValueType, points: list[bytes]) -> list[bytes]:
    message = np.frombuffer(b"".join(points), np.uint8).reshape(len(points), -1)
    return [point.tobytes() for point in channel.exchange(step, message)]
