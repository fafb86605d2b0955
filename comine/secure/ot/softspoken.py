"""Correlated transfers from 128 base transfers (SoftSpokenOT; Roy, 2022), semi-honest, with k = 4.

Out: the sender has a secret block Δ and a block q for each transfer. The receiver has t = q ⊕ b·Δ for a random
bit b. Neither learns the other's secret. The lowest bit of Δ is 1 and that of q is 0, so b is the lowest bit of t.
Each site is the sender in one direction and the receiver in the other. A transfer costs 31 bits.

For each 4-bit digit δ of Δ, the receiver has 16 seeds and the sender all but seed δ. Expand seed x to bits r(x).
The receiver has u = ⊕ r(x) and v = ⊕ x·r(x), and the sender has w = ⊕ (x ⊕ δ)·r(x) = v ⊕ δ·u.
The receiver sends the difference of each digit's u from the first, which makes them all equal to b.
"""

import secrets
from typing import NamedTuple

import numpy as np

from comine.base.kernel import kernel
from comine.base.ragged import Array
from comine.secure.channel import Channel
from comine.secure.ot.base import base_transfers
from comine.secure.symmetric import Keystream, derive, random_array
from comine.v1.peer_pb2 import Step

_DIGIT_BITS = 4
_DIGITS = 128 // _DIGIT_BITS
_SEEDS = 2**_DIGIT_BITS
TILE = 2**16
_WORDS = TILE // 64


class Tile(NamedTuple):
    """Equally many correlated transfers in each direction: this site's q, and its t."""

    sent: Array
    received: Array


class SoftSpoken:
    def __init__(self, channel: Channel, context: bytes) -> None:
        self._channel = channel
        self.delta = random_array(2, np.uint64) | np.array([1, 0], np.uint64)
        self._bits = np.unpackbits(self.delta.view(np.uint8), bitorder="little").reshape(_DIGITS, _DIGIT_BITS)
        keys = base_transfers(channel, context, (1 - self._bits).ravel().tolist())
        offered, chosen = _blocks([key for pair in keys.offered for key in pair]), _blocks(keys.chosen)

        trees = [_seed_tree() for _ in range(_DIGITS)]
        masked = np.array([sums for _, sums in trees]) ^ offered.reshape(_DIGITS, _DIGIT_BITS, 2, 2)
        peer_sums = channel.exchange(Step.STEP_SEED_TREES, masked) ^ chosen.reshape(_DIGITS, _DIGIT_BITS, 1, 2)
        self._whole = [{x: Keystream(seed.tobytes()) for x, seed in enumerate(seeds)} for seeds, _ in trees]
        self._punctured = [_punctured_streams(sums, bits) for sums, bits in zip(peer_sums, self._bits, strict=True)]

    def extend(self, tiles: int) -> list[Tile]:
        received = [self._receive_tile() for _ in range(tiles)]
        return [Tile(self._send_tile(), blocks) for blocks in received]

    def _receive_tile(self) -> Array:
        u, v = _expand(self._whole)
        self._channel.send(Step.STEP_EXTENSION, u[1:] ^ u[0])
        v[0, 0] = u[0]
        return _transpose(v.reshape(128, _WORDS))

    def _send_tile(self) -> Array:
        _, w = _expand(self._punctured)
        differences = self._channel.receive(Step.STEP_EXTENSION, (_DIGITS - 1, _WORDS), np.uint64)
        w[1:] ^= differences[:, None, :] * self._bits[1:, :, None]
        w[0, 0] = 0
        return _transpose(w.reshape(128, _WORDS))


def _blocks(keys: list[bytes]) -> Array:
    return np.frombuffer(b"".join(keys), np.uint64).reshape(-1, 2)


def _children(seeds: Array) -> Array:
    """The next level of a tree of seeds, as [side, parent]."""
    return _blocks([derive(side, seed.tobytes()) for side in ("left", "right") for seed in seeds]).reshape(2, -1, 2)


def _seed_tree() -> tuple[Array, Array]:
    """The leaves of a fresh tree, and the sums of the left and of the right nodes on each level."""
    seeds, sums = _blocks([secrets.token_bytes(16)]), []
    for _ in range(_DIGIT_BITS):
        sides = _children(seeds)
        sums.append(np.bitwise_xor.reduce(sides, axis=1))
        seeds = sides.reshape(-1, 2)
    return seeds, np.array(sums)


def _punctured_streams(sums: Array, path: Array) -> dict[int, Keystream]:
    """Every leaf x but δ, filed under x ⊕ δ, from the sums on the sides that the path to δ does not take."""
    seeds, unknown = np.zeros((1, 2), np.uint64), 0
    for level, taken in enumerate(path.tolist()):
        sides = _children(seeds).copy()
        sides[1 - taken, unknown] ^= np.bitwise_xor.reduce(sides[1 - taken]) ^ sums[level, 1 - taken]
        seeds, unknown = sides.reshape(-1, 2), unknown | taken << level
    return {x ^ unknown: Keystream(seed.tobytes()) for x, seed in enumerate(seeds) if x != unknown}


def _expand(streams: list[dict[int, Keystream]]) -> tuple[Array, Array]:
    """For each digit, ⊕ r(x) and ⊕ x·r(x) over the streams that it has."""
    totals, weighted = np.empty((_DIGITS, _WORDS), np.uint64), np.empty((_DIGITS, _DIGIT_BITS, _WORDS), np.uint64)
    rows = np.zeros((_SEEDS, _WORDS), np.uint64)
    targets = [row.data for row in rows.view(np.uint8)]
    for digit, seeded in enumerate(streams):
        for x, stream in seeded.items():
            stream.fill(targets[x])
        _fold(rows, totals[digit], weighted[digit])
    return totals, weighted


@kernel
def _fold(rows: Array, total: Array, weighted: Array) -> None:
    """Halve `rows` bit by bit, from the highest, which leaves their sum in row 0."""
    for bit in range(_DIGIT_BITS - 1, -1, -1):
        sums = weighted[bit]
        sums[:] = 0
        for x in range(1 << bit):
            low, high = rows[x], rows[x + (1 << bit)]
            for word in range(_WORDS):
                sums[word] ^= high[word]
                low[word] ^= high[word]
    for word in range(_WORDS):
        total[word] = rows[0, word]


@kernel
def _transpose(matrix: Array) -> Array:
    """The columns of a matrix of 128 rows of bits, as blocks, in an order that both sites share."""
    shift, mask = 32, np.uint64(0xFFFFFFFF)
    while shift:  # swap the corners of ever smaller squares
        for row in range(128):
            if not row & shift:
                upper, lower = matrix[row], matrix[row + shift]
                for word in range(_WORDS):
                    change = ((upper[word] >> np.uint64(shift)) ^ lower[word]) & mask
                    lower[word] ^= change
                    upper[word] ^= change << np.uint64(shift)
        shift //= 2
        mask ^= mask << np.uint64(shift)
    blocks = np.empty((TILE, 2), np.uint64)
    for row in range(64):
        for word in range(_WORDS):
            blocks[row * _WORDS + word, 0] = matrix[row, word]
            blocks[row * _WORDS + word, 1] = matrix[row + 64, word]
    return blocks
