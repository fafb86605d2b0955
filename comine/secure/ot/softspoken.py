"""Correlated transfers from 128 base transfers (SoftSpokenOT; Roy, 2022), semi-honest, with k = 4.

Out: the sender has a secret block Δ and a block q for each transfer. The receiver has t = q ⊕ b·Δ for a random
bit b. Neither learns the other's secret. The lowest bit of Δ is 1 and that of q is 0, so b is the lowest bit of t.
Each site is the sender in one direction and the receiver in the other. A transfer costs 31 bits.

For each 4-bit digit δ of Δ, the receiver has 16 seeds and the sender all but seed δ. Expand seed x to bits r(x).
The receiver has u = ⊕ r(x) and v = ⊕ x·r(x), and the sender has w = ⊕ (x ⊕ δ)·r(x) = v ⊕ δ·u.
The receiver sends the difference of each digit's u from the first, which makes them all equal to b.
"""

from itertools import chain
from typing import NamedTuple

import numpy as np

from comine.base.kernel import kernel
from comine.base.ragged import Array
from comine.secure.channel import Channel
from comine.secure.ot.base import base_transfers
from comine.secure.ot.seed_trees import as_blocks, fresh_tree, punctured_tree
from comine.secure.symmetric import Keystream, random_array
from comine.v1.peer_pb2 import Step

TILE = 2**16  # transfers that are made at once

_BLOCK_BITS = 128
_WORD_BITS = 64
_DIGIT_BITS = 4
_DIGITS = _BLOCK_BITS // _DIGIT_BITS
_SEEDS = 2**_DIGIT_BITS
_WORDS = TILE // _WORD_BITS  # that hold one bit of each of a tile's transfers

# One digit's streams of bits, each filed under the number that it is multiplied by.
_Streams = dict[int, Keystream]


class Tile(NamedTuple):
    """Equally many correlated transfers in each direction: this site's q, and its t."""

    sent: Array
    received: Array


class SoftSpoken:
    def __init__(self, channel: Channel, context: bytes) -> None:
        self._channel = channel
        self.delta = random_array(2, np.uint64)
        self.delta[0] |= np.uint64(1)
        delta_bits = np.unpackbits(self.delta.view(np.uint8), bitorder="little")
        self._digits = delta_bits.reshape(_DIGITS, _DIGIT_BITS)

        # Each digit of Δ is a path in one of the peer's trees. This site takes the sums of the other sides.
        keys = base_transfers(channel, context, (1 - delta_bits).tolist())
        offered = as_blocks(chain.from_iterable(keys.offered)).reshape(_DIGITS, _DIGIT_BITS, 2, 2)
        chosen = as_blocks(keys.chosen).reshape(_DIGITS, _DIGIT_BITS, 1, 2)
        trees = [fresh_tree(_DIGIT_BITS) for _ in range(_DIGITS)]
        own_sums = np.array([sums for _, sums in trees])
        peer_sums = channel.exchange(Step.STEP_SEED_TREES, own_sums ^ offered) ^ chosen

        self._whole = [_whole_streams(seeds) for seeds, _ in trees]
        self._punctured = [_punctured_streams(sums, digit) for sums, digit in zip(peer_sums, self._digits, strict=True)]

    def extend(self, tiles: int) -> list[Tile]:
        """The receiver speaks and the sender listens, so all of this site's messages go out before it waits."""
        received = [self._receive_tile() for _ in range(tiles)]
        return [Tile(self._send_tile(), blocks) for blocks in received]

    def _receive_tile(self) -> Array:
        u, v = _expand(self._whole)
        choice_bits = u[0]
        self._channel.send(Step.STEP_EXTENSION, u[1:] ^ choice_bits)
        v[0, 0] = choice_bits  # the lowest bit of t
        return _transpose(v.reshape(_BLOCK_BITS, _WORDS))

    def _send_tile(self) -> Array:
        _, w = _expand(self._punctured)
        differences = self._channel.receive(Step.STEP_EXTENSION, (_DIGITS - 1, _WORDS), np.uint64)
        w[1:] ^= differences[:, None, :] * self._digits[1:, :, None]
        w[0, 0] = 0  # the lowest bit of q
        return _transpose(w.reshape(_BLOCK_BITS, _WORDS))


def _whole_streams(seeds: Array) -> _Streams:
    """Every r(x), filed under x."""
    return {x: Keystream(seed.tobytes()) for x, seed in enumerate(seeds)}


def _punctured_streams(sums: Array, digit_bits: Array) -> _Streams:
    """Every r(x) but r(δ), filed under x ⊕ δ."""
    seeds, digit = punctured_tree(sums, digit_bits)
    return {x ^ digit: Keystream(seed.tobytes()) for x, seed in enumerate(seeds) if x != digit}


def _expand(digits: list[_Streams]) -> tuple[Array, Array]:
    """For each digit, ⊕ r(x) and ⊕ x·r(x). The second does not depend on stream 0, which the sender lacks."""
    totals = np.empty((_DIGITS, _WORDS), np.uint64)
    weighted = np.empty((_DIGITS, _DIGIT_BITS, _WORDS), np.uint64)
    rows = np.zeros((_SEEDS, _WORDS), np.uint64)
    row_bytes = [row.data for row in rows.view(np.uint8)]
    for digit, streams in enumerate(digits):
        for x, stream in streams.items():
            stream.fill(row_bytes[x])
        _fold(rows, totals[digit], weighted[digit])
    return totals, weighted


@kernel
def _fold(rows: Array, total: Array, weighted: Array) -> None:
    """Sum all `rows` into `total`, and those whose number has bit i into `weighted[i]`.

    Each step adds the upper half of the rows to the lower. Row x then sums those whose numbers end in the bits of x.
    """
    for bit in range(_DIGIT_BITS - 1, -1, -1):
        sums = weighted[bit]
        sums[:] = 0
        half = 1 << bit
        for x in range(half):
            low = rows[x]
            high = rows[x + half]
            for word in range(_WORDS):
                sums[word] ^= high[word]
                low[word] ^= high[word]
    for word in range(_WORDS):
        total[word] = rows[0, word]


@kernel
def _transpose(matrix: Array) -> Array:
    """The columns of a matrix of 128 rows of bits, as blocks, in an order that both sites share.

    Each square of 64 rows by one word is transposed in place, by swapping the far corners of ever smaller squares.
    """
    side = _WORD_BITS // 2  # of a corner
    low_corners = np.uint64(2**32 - 1)
    while side:
        for row in range(_BLOCK_BITS):
            if row & side:
                continue
            upper = matrix[row]
            lower = matrix[row + side]
            for word in range(_WORDS):
                change = ((upper[word] >> np.uint64(side)) ^ lower[word]) & low_corners
                lower[word] ^= change
                upper[word] ^= change << np.uint64(side)
        side //= 2
        low_corners ^= low_corners << np.uint64(side)

    blocks = np.empty((TILE, 2), np.uint64)
    for row in range(_WORD_BITS):
        for word in range(_WORDS):
            blocks[row * _WORDS + word, 0] = matrix[row, word]
            blocks[row * _WORDS + word, 1] = matrix[row + _WORD_BITS, word]
    return blocks
