"""Correlated transfers from 128 base transfers (SoftSpokenOT; Roy, 2022), with k = 4.

Out: the sender has a secret block Δ and a block q for each transfer. The receiver has t = q ⊕ b·Δ for a random
bit b. Neither learns the other's secret. The lowest bit of Δ is 1 and that of q is 0, so b is the lowest bit of t.
Each site is the sender in one direction and the receiver in the other. A transfer costs 31 bits.

For each 4-bit digit δ of Δ, the receiver has 16 seeds and the sender all but seed δ. Expand seed x to bits r(x).
The receiver has u = ⊕ r(x) and v = ⊕ x·r(x), and the sender has w = ⊕ (x ⊕ δ)·r(x) = v ⊕ δ·u.
The receiver sends the difference of each digit's u from the first, which makes them all equal to b.

The check. A receiver that sent wrong differences would have different choice bits in different digits, and the keys
would then show it Δ. So once they are sent, the sender picks a random linear hash h of a row of bits. The receiver
shows h(b), and a digest of h(v) for all 128 rows, which the sender works out as h(w) ⊕ δ·h(b). A cheat passes only if
it guesses every digit of Δ that it has touched. Each row ends in 128 spare bits, which h adds in as they are, so that
h(b) says nothing about the others.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import kernel
from comine.base.ragged import Array
from comine.secure.channel import Channel
from comine.secure.checks import require_equal
from comine.secure.ot import field
from comine.secure.ot.seed_trees import share_trees
from comine.secure.symmetric import Keystream, digest, fresh_seed, random_array
from comine.v1.peer_pb2 import Step

TILE = 2**16  # transfers that are made at once

_BLOCK_BITS = 128
_WORD_BITS = 64
_DIGIT_BITS = 4
_DIGITS = _BLOCK_BITS // _DIGIT_BITS
_SEEDS = 2**_DIGIT_BITS
_WORDS = TILE // _WORD_BITS  # that hold one bit of each of a tile's transfers
_ROW_BLOCKS = TILE // _BLOCK_BITS + 1  # the last is spare
_ROW_WORDS = 2 * _ROW_BLOCKS

# One digit's streams r(x), each filed under the number that it is multiplied by: x, or at the sender x ⊕ δ.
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
        self._delta_bits = np.unpackbits(self.delta.view(np.uint8), bitorder="little")
        self._digits = self._delta_bits.reshape(_DIGITS, _DIGIT_BITS)

        # Each digit of Δ is a path in one of the peer's trees.
        own_trees, peer_trees = share_trees(channel, context, self._digits)
        self._whole = [{x: Keystream(seed) for x, seed in enumerate(seeds)} for seeds in own_trees]
        self._punctured = [{x ^ digit: Keystream(seed) for x, seed in seeds.items()} for digit, seeds in peer_trees]

    def extend(self, tiles: int) -> list[Tile]:
        """The receiver speaks and the sender listens, so all of this site's differences go out before it waits."""
        received = [self._rows_as_receiver() for _ in range(tiles)]
        sent = [self._rows_as_sender() for _ in range(tiles)]
        self._check(sent, received)
        return [Tile(_transpose(w), _transpose(v)) for w, v in zip(sent, received, strict=True)]

    def _rows_as_receiver(self) -> Array:
        """Row j holds bit j of every t."""
        u, v = _expand(self._whole)
        choice_bits = u[0]
        self._channel.send(Step.STEP_EXTENSION, u[1:] ^ choice_bits)
        v[0, 0] = choice_bits  # the lowest bit of t
        return v.reshape(_BLOCK_BITS, _ROW_WORDS)

    def _rows_as_sender(self) -> Array:
        """Row j holds bit j of every q."""
        _, w = _expand(self._punctured)
        differences = self._channel.receive(Step.STEP_EXTENSION, (_DIGITS - 1, _ROW_WORDS), np.uint64)
        w[1:] ^= differences[:, None, :] * self._digits[1:, :, None]
        w[0, 0] = 0  # the lowest bit of q
        return w.reshape(_BLOCK_BITS, _ROW_WORDS)

    def _check(self, sent: list[Array], received: list[Array]) -> None:
        own_challenge = fresh_seed()
        peer_challenge = self._channel.exchange_bytes(Step.STEP_CHALLENGE, own_challenge)

        hashed_v = _hash_rows(received, peer_challenge)
        self._channel.send(Step.STEP_ANSWER, hashed_v[:, 0])  # row 0 is the choice bits
        answer = digest("extension check", hashed_v.tobytes())
        self._channel.send(Step.STEP_ANSWER, answer)

        hashed_w = _hash_rows(sent, own_challenge)
        peer_hashed_b = self._channel.receive(Step.STEP_ANSWER, (len(sent), 1, 2), np.uint64)
        peer_answer = self._channel.receive(Step.STEP_ANSWER, len(answer)).tobytes()
        peer_hashed_v = hashed_w ^ peer_hashed_b * self._delta_bits[:, None]
        require_equal(peer_answer, digest("extension check", peer_hashed_v.tobytes()), "the extension's differences")


def _hash_rows(tiles: list[Array], challenge: bytes) -> Array:
    """A block for each row of each tile."""
    weights = Keystream(challenge).array((_ROW_BLOCKS, 2), np.uint64)
    weights[-1] = field.ONE  # whatever the challenge, the spare block hides the rest
    return np.array([field.inner_products(rows.reshape(-1, _ROW_BLOCKS, 2), weights) for rows in tiles])


def _expand(digits: list[_Streams]) -> tuple[Array, Array]:
    """For each digit, ⊕ r(x) and ⊕ x·r(x). The second does not depend on stream 0, which the sender lacks."""
    totals = np.empty((_DIGITS, _ROW_WORDS), np.uint64)
    weighted = np.empty((_DIGITS, _DIGIT_BITS, _ROW_WORDS), np.uint64)
    rows = np.zeros((_SEEDS, _ROW_WORDS), np.uint64)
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
            for word in range(_ROW_WORDS):
                sums[word] ^= high[word]
                low[word] ^= high[word]
    for word in range(_ROW_WORDS):
        total[word] = rows[0, word]


@kernel
def _transpose(matrix: Array) -> Array:
    """The columns of a matrix of 128 rows of bits, as blocks, in an order that both sites share. Drops the spare.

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
