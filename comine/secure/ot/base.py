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


class BaseKeys(NamedTuple):
    offered: list[tuple[bytes, bytes]]
    chosen: list[bytes]


def base_transfers(channel: Channel, context: bytes, choices: list[int]) -> BaseKeys:
    try:
        return _transfer(channel, context, choices)
    except CryptoError as error:  # libsodium multiplies only points of the subgroup of prime order
        raise ProtocolError("an invalid point in a base transfer") from error


def _transfer(channel: Channel, context: bytes, choices: list[int]) -> BaseKeys:
    def key(sender_is_a: bool, index: int, *points: bytes) -> bytes:
        return derive("base transfer", context, bytes([sender_is_a]), index.to_bytes(4), *points)

    secret = _scalar()
    offer = sodium.crypto_scalarmult_ed25519_base_noclamp(secret)
    (peer_offer,) = _exchange(channel, Step.STEP_BASE_OFFER, [offer])

    answers, chosen = [], []
    for index, choice in enumerate(choices):
        scalar = _scalar()
        blind = sodium.crypto_scalarmult_ed25519_base_noclamp(scalar)
        answers.append((blind, sodium.crypto_core_ed25519_add(blind, peer_offer))[choice])
        shared = sodium.crypto_scalarmult_ed25519_noclamp(scalar, peer_offer)
        chosen.append(key(not channel.is_a, index, peer_offer, answers[-1], shared))

    offered = []
    shift = sodium.crypto_scalarmult_ed25519_noclamp(secret, offer)
    for index, answer in enumerate(_exchange(channel, Step.STEP_BASE_CHOICES, answers)):
        zero = sodium.crypto_scalarmult_ed25519_noclamp(secret, answer)
        one = sodium.crypto_core_ed25519_sub(zero, shift)
        offered.append((key(channel.is_a, index, offer, answer, zero), key(channel.is_a, index, offer, answer, one)))
    return BaseKeys(offered, chosen)


def _scalar() -> bytes:
    return sodium.crypto_core_ed25519_scalar_reduce(secrets.token_bytes(64))


def _exchange(channel: Channel, step: Step.ValueType, points: list[bytes]) -> list[bytes]:
    message = np.frombuffer(b"".join(points), np.uint8).reshape(len(points), -1)
    return [point.tobytes() for point in channel.exchange(step, message)]
