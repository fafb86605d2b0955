"""A study's supply of random oblivious transfers, in both directions.

Out: the sender has two random keys for each transfer, and the receiver a random bit and the key that it picks.
Both sites must make matching calls in the same order.

The keys are H(q, i) and H(q ⊕ Δ, i) for correlated transfers, where i is the place in a batch. Each batch of each
direction has a hash H of its own, so no hash sees a tweak twice, or more than `TILE` transfers.

The public keys of all hashes, and Ferret's matrix, follow from the study and a toss of coins. So neither site can
choose them or attack them in advance, and a study that runs twice uses none of them twice.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from comine.base.ragged import Array
from comine.secure.channel import Channel
from comine.secure.coins import toss
from comine.secure.ot.ferret import SEED_TRANSFERS, silent_tiles
from comine.secure.ot.softspoken import TILE, SoftSpoken, Tile
from comine.secure.symmetric import Keystream, Permutation, derive, tweaked_hash
from comine.v1.peer_pb2 import Step

KEY = np.dtype("V16")

# A study that needs no more tiles than this is done before Ferret would have paid for its start.
_SILENT_FROM = 10


class Offered(NamedTuple):
    zero: Array
    one: Array


class Chosen(NamedTuple):
    bits: Array
    keys: Array


class _Direction:
    """The unused correlated transfers of one direction."""

    def __init__(self, context: bytes, *, sender_is_a: bool) -> None:
        self.blocks: deque[Array] = deque()
        self._context = context
        self._sender = bytes([sender_is_a])
        self._batches = 0

    def take(self, most: int) -> tuple[Array, Permutation]:
        """A batch of up to `most` blocks, and the permutation of its hash."""
        blocks = self.blocks.popleft()
        if len(blocks) > most:
            self.blocks.appendleft(blocks[most:])
        self._batches += 1
        key = derive("transfer hash", self._context, self._sender, self._batches.to_bytes(8))
        return blocks[:most], Permutation(key)


class Transfers:
    def __init__(self, channel: Channel, context: bytes) -> None:
        self.channel = channel
        self._context = toss(channel, context)
        self._softspoken = SoftSpoken(channel, self._context)
        self._silent: Iterator[Tile] | None = None
        self._extended = 0  # tiles, until Ferret starts
        self._sending = _Direction(self._context, sender_is_a=channel.is_a)
        self._receiving = _Direction(self._context, sender_is_a=not channel.is_a)
        self._deltas = np.tile(self._softspoken.delta, (TILE, 1))  # NumPy is slow to broadcast rows of two words
        self._tweaks = np.zeros((TILE, 2), np.uint64)
        self._tweaks[:, 0] = np.arange(TILE)

    def draw(self, sending: int, receiving: int, dtype: DTypeLike) -> tuple[Offered, Chosen]:
        """So many transfers in each direction, with keys cut to `dtype`."""
        offered = Offered(np.empty(sending, dtype), np.empty(sending, dtype))
        chosen = Chosen(np.empty(receiving, np.uint8), np.empty(receiving, dtype))
        sent = received = 0
        while sent < sending or received < receiving:
            if sent < sending and self._sending.blocks:
                sent += self._offer_batch(offered.zero[sent:], offered.one[sent:])
            elif received < receiving and self._receiving.blocks:
                received += self._choose_batch(chosen.bits[received:], chosen.keys[received:])
            else:
                self._refill(max(sending - sent, receiving - received))
        return offered, chosen

    def _offer_batch(self, zero: Array, one: Array) -> int:
        """Fill the start of both arrays of keys. Returns how far."""
        blocks, permutation = self._sending.take(len(zero))
        size = len(blocks)
        tweaks = self._tweaks[:size]
        zero[:size] = _lowest(tweaked_hash(permutation, blocks, tweaks), zero.dtype)
        one[:size] = _lowest(tweaked_hash(permutation, blocks ^ self._deltas[:size], tweaks), one.dtype)
        return size

    def _choose_batch(self, bits: Array, keys: Array) -> int:
        """Fill the start of `bits` and `keys`. Returns how far."""
        blocks, permutation = self._receiving.take(len(keys))
        size = len(blocks)
        keys[:size] = _lowest(tweaked_hash(permutation, blocks, self._tweaks[:size]), keys.dtype)
        bits[:size] = _lowest(blocks, bits.dtype)
        bits[:size] &= 1
        return size

    def _refill(self, shortfall: int) -> None:
        for tile in self._next_tiles(shortfall):
            self._sending.blocks.append(tile.sent)
            self._receiving.blocks.append(tile.received)

    def _next_tiles(self, shortfall: int) -> list[Tile]:
        """From SoftSpoken while the study is small, and from Ferret ever after."""
        if self._silent is None:
            room = _SILENT_FROM - self._extended
            if _tiles_for(shortfall) <= room:
                # Each extension takes three messages in turn, so the supply grows by half at the least.
                tiles = min(max(_tiles_for(shortfall), self._extended // 2), room)
                self._extended += tiles
                return self._softspoken.extend(tiles)
            seeds = self._softspoken.extend(_tiles_for(SEED_TRANSFERS))
            self._silent = silent_tiles(self.channel, self._context, self._softspoken.delta, seeds)
        return [next(self._silent)]

    def offer(self, messages: Array) -> None:
        """Offer rows of bytes, without learning which of them the peer takes."""
        offered, _ = self.draw(len(messages), 0, KEY)
        flips = self.channel.receive_bits(Step.STEP_INDEX, len(messages))
        sealing_keys = np.where(flips, offered.zero, offered.one)  # the peer's own key, just where it wants the row
        self.channel.send(Step.STEP_SEALED, messages ^ _pads(sealing_keys, messages.shape[1]))

    def accept(self, wanted: Array, width: int) -> Array:
        """The rows of the peer's offer that are `wanted`. The others stay sealed."""
        _, chosen = self.draw(0, len(wanted), KEY)
        self.channel.send_bits(Step.STEP_INDEX, chosen.bits ^ wanted)
        sealed = self.channel.receive(Step.STEP_SEALED, (len(wanted), width))
        opened: Array = sealed[wanted] ^ _pads(chosen.keys[wanted], width)
        return opened


def _tiles_for(transfers: int) -> int:
    return -(-transfers // TILE)


def _lowest(blocks: Array, dtype: DTypeLike) -> Array:
    """The lowest bytes of each block."""
    return blocks.view(dtype)[:, 0]


def _pads(keys: Array, width: int) -> Array:
    """A row of `width` pseudorandom bytes for each key."""
    rows = [Keystream(key.tobytes()).array(width, np.uint8) for key in keys]
    return np.array(rows, np.uint8).reshape(-1, width)
