"""Silent correlated transfers (Ferret; Yang et al., 2020).

In: `SEED_TRANSFERS` correlated transfers in each direction. Out: as many more as are wanted, under the same Δ,
at 0.17 bytes each. The receiver's bits are pseudorandom under learning parity with regular noise.

A round spends a few of its seed transfers on trees. The two sites' leaves agree, but for one secret leaf in each tree
that differs by Δ: the noise. The other seed transfers are the secret. Adding ten public random picks of the secret to
every leaf hides where the noise lies. The first outputs of a round seed the next, and are used for nothing else.
No output is made until all the trees of its round have passed the check of noise_check.py.

The picks are sparse, which helps an attacker. Enough leaves have all their picks within some 72.5% of the secret to
solve for that part, if none of those leaves is noise. `TREES` makes the chance of that less than 2^-128.
"""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from comine.base.kernel import kernel
from comine.base.ragged import Array
from comine.secure.channel import Channel
from comine.secure.ot import half_trees, noise_check
from comine.secure.ot.half_trees import DEPTH, GROVE, GROVE_LEAVES
from comine.secure.ot.softspoken import Tile
from comine.secure.symmetric import KEY_BYTES, Keystream, Permutation, derive
from comine.v1.peer_pb2 import Step

TREES = 2340  # the weight of the noise
DIMENSION = 2**17  # the length of the secret
PICKS = 10  # the weight of a row of the public matrix
_TREE_TRANSFERS = TREES * DEPTH
SEED_TRANSFERS = DIMENSION + _TREE_TRANSFERS + noise_check.TRANSFERS

_GROVES = TREES // GROVE
_SEED_TILES = -(-SEED_TRANSFERS // GROVE_LEAVES)

# A leaf's picks are cut from random words.
_PICKS_A_WORD = 3
_PICK_BITS = 64 // _PICKS_A_WORD
_PICK_WORDS = -(-PICKS // _PICKS_A_WORD)

_SECRET_WORDS = 4  # in a row of the secret: a block of each direction, so that one read serves both
_CHOICE_BIT = np.uint64(1)  # in the first word of a block
_HUGE_PAGE = 2**21


def silent_tiles(channel: Channel, context: bytes, delta: Array, seed_tiles: list[Tile]) -> Iterator[Tile]:
    """An endless supply. The sites exchange messages for each round, so they must take tiles in step."""
    rounds = _Rounds(channel, context, delta)
    for number in count():
        seeds, spare = _split(_joined(seed_tiles), SEED_TRANSFERS)
        yield spare
        tiles = rounds.run(number, seeds)
        seed_tiles = [next(tiles) for _ in range(_SEED_TILES)]
        yield from tiles


def _joined(tiles: list[Tile]) -> Tile:
    return Tile(np.concatenate([tile.sent for tile in tiles]), np.concatenate([tile.received for tile in tiles]))


def _split(tile: Tile, count: int) -> tuple[Tile, Tile]:
    """The first `count` transfers, and the rest."""
    return Tile(tile.sent[:count], tile.received[:count]), Tile(tile.sent[count:], tile.received[count:])


class _Rounds:
    """The public matrix and the working space, which all rounds share. A round must end before the next begins."""

    def __init__(self, channel: Channel, context: bytes, delta: Array) -> None:
        self._channel = channel
        self._context = context
        self._delta = delta
        self._matrix = Keystream(derive("parity matrix", context))
        self._own_leaves = np.empty((_GROVES, GROVE_LEAVES, 2), np.uint64)
        self._peer_leaves = np.empty_like(self._own_leaves)
        self._secret = _page_aligned(DIMENSION * _SECRET_WORDS).reshape(DIMENSION, _SECRET_WORDS)

    def run(self, number: int, seeds: Tile) -> Iterator[Tile]:
        """A tile for each grove."""
        secret, rest = _split(seeds, DIMENSION)
        for_trees, for_check = _split(rest, _TREE_TRANSFERS)
        noise = self._share_trees(number, for_trees)
        noise_check.check(self._channel, self._delta, self._own_leaves, self._peer_leaves, noise, for_check)

        self._secret[:, :2] = secret.sent
        self._secret[:, 2:] = secret.received
        for grove in range(_GROVES):
            picks = self._matrix.array((GROVE_LEAVES, _PICK_WORDS), np.int64)
            sent, received = _encode(self._own_leaves[grove], self._peer_leaves[grove], self._secret, picks)
            received[noise[grove], 0] ^= _CHOICE_BIT
            yield Tile(sent, received)

    def _share_trees(self, number: int, transfers: Tile) -> Array:
        """Grow this site's leaves and the peer's. Returns the rows of the peer's that differ by Δ, grove by grove."""
        masks = transfers.sent.reshape(_GROVES, DEPTH, GROVE, 2)
        keys = transfers.received.reshape(_GROVES, DEPTH, GROVE, 2)
        own_permutation = self._permutation(number, sender_is_a=self._channel.is_a)
        peer_permutation = self._permutation(number, sender_is_a=not self._channel.is_a)

        sums = np.array([half_trees.grow(own_permutation, self._delta, leaves) for leaves in self._own_leaves])
        peer_sums = self._channel.exchange(Step.STEP_NOISE_TREES, sums ^ masks) ^ keys
        known_sides = keys[..., 0] & _CHOICE_BIT
        groves = zip(peer_sums, known_sides, self._peer_leaves, strict=True)
        return np.array([half_trees.regrow(peer_permutation, *grove) for grove in groves])

    def _permutation(self, number: int, *, sender_is_a: bool) -> Permutation:
        return Permutation(derive("half-tree", self._context, bytes([sender_is_a]), number.to_bytes(8)))


def _page_aligned(words: int) -> Array:
    """Words that start on a huge page, so that a random read touches one cache line and seldom misses the TLB."""
    size = 8 * words
    room = np.empty(size + _HUGE_PAGE, np.uint8)
    start = -room.ctypes.data % _HUGE_PAGE
    return room[start : start + size].view(np.uint64)


def warm_up() -> None:
    """Load the kernels, which small studies never reach."""
    leaves = np.empty((GROVE_LEAVES, 2), np.uint64)
    half_trees.grow(Permutation(bytes(KEY_BYTES)), np.zeros(2, np.uint64), leaves)
    secret = np.zeros((1, _SECRET_WORDS), np.uint64)
    picks = np.zeros((1, _PICK_WORDS), np.int64)
    _encode(leaves[:1], leaves[:1], secret, picks)


def _define_plus_row(_: Any, words: Any, secret: Any, row: Any) -> Any:
    """Four words XOR a row of the secret. As one instruction, it lets the processor wait for more rows at a time."""
    signature = words(words, secret, types.int64)
    vector = ir.VectorType(ir.IntType(64), _SECRET_WORDS)
    lanes = [ir.IntType(32)(lane) for lane in range(_SECRET_WORDS)]

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        given, table, number = arguments
        rows = builder.bitcast(context.make_array(secret)(context, builder, table).data, vector.as_pointer())
        total = vector(None)
        for lane in lanes:
            total = builder.insert_element(total, builder.extract_value(given, lane.constant), lane)
        total = builder.xor(total, builder.load(builder.gep(rows, [number]), align=8))
        return context.make_tuple(builder, words, [builder.extract_element(total, lane) for lane in lanes])

    return signature, generate


_plus_row = intrinsic(_define_plus_row)


@kernel
def _encode(sent_leaves: Array, received_leaves: Array, secret: Array, picks: Array) -> tuple[Array, Array]:
    """Clear each leaf's choice bit and add its picks. Both sites add the same picks, so t ⊕ q stays 0 or Δ."""
    sent = np.empty_like(sent_leaves)
    received = np.empty_like(received_leaves)
    for leaf in range(len(sent)):
        sent_low = sent_leaves[leaf, 0] & ~_CHOICE_BIT
        received_low = received_leaves[leaf, 0] & ~_CHOICE_BIT
        words = (sent_low, sent_leaves[leaf, 1], received_low, received_leaves[leaf, 1])
        for pick in range(PICKS):
            random_bits = picks[leaf, pick // _PICKS_A_WORD] >> (_PICK_BITS * (pick % _PICKS_A_WORD))
            words = _plus_row(words, secret, random_bits & (DIMENSION - 1))
        sent[leaf, 0], sent[leaf, 1], received[leaf, 0], received[leaf, 1] = words
    return sent, received
