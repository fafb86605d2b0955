"""A study's supply of random oblivious transfers, in both directions.

Out: the sender has two random keys for each transfer, and the receiver a random bit and the key that it picks.
The keys are H(q, i) and H(q ⊕ Δ, i) for correlated transfers, and the tweak i is never used twice in a study.
Both sites must make matching calls in the same order.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from comine.base.ragged import Array
from comine.secure.channel import Channel
from comine.secure.ot.ferret import SEED_TRANSFERS, silent_tiles
from comine.secure.ot.softspoken import TILE, SoftSpoken, Tile
from comine.secure.symmetric import Keystream, Permutation, derive, tweaked_hash
from comine.v1.peer_pb2 import Step

KEY = np.dtype("V16")

# A study that needs no more transfers than this is done before Ferret would have paid for its start.
_SILENT_FROM = 10 * TILE


class Offered(NamedTuple):
    zero: Array
    one: Array


class Chosen(NamedTuple):
    bits: Array
    keys: Array


class _Direction:
    """The unused correlated transfers of one direction."""

    def __init__(self, context: bytes, sender_is_a: bool) -> None:
        self.permutation = Permutation(derive("transfer hash", context, bytes([sender_is_a])))
        self.blocks: deque[Array] = deque()
        self._tweaks = np.stack([np.zeros(TILE, np.uint64), np.arange(TILE, dtype=np.uint64)], axis=1)
        self._serial = 0

    def take(self, most: int) -> tuple[Array, Array]:
        """Up to `most` blocks, with fresh tweaks: the number of this call, and a position."""
        blocks = self.blocks.popleft()
        if len(blocks) > most:
            self.blocks.appendleft(blocks[most:])
        tweaks = self._tweaks[: min(most, len(blocks))]
        self._serial += 1
        tweaks[:, 0] = self._serial
        return blocks[:most], tweaks


class Transfers:
    def __init__(self, channel: Channel, context: bytes) -> None:
        self.channel = channel
        self._context = context
        self._softspoken = SoftSpoken(channel, context)
        self._deltas = np.tile(self._softspoken.delta, (TILE, 1))
        self._silent: Iterator[Tile] | None = None
        self._made = 0
        self._sending, self._receiving = _Direction(context, channel.is_a), _Direction(context, not channel.is_a)

    def draw(self, sending: int, receiving: int, dtype: DTypeLike) -> tuple[Offered, Chosen]:
        """So many transfers in each direction, with keys cut to `dtype`."""
        offered = Offered(np.empty(sending, dtype), np.empty(sending, dtype))
        chosen = Chosen(np.empty(receiving, np.uint8), np.empty(receiving, dtype))
        sent = received = 0
        while sent < sending or received < receiving:
            if sent < sending and self._sending.blocks:
                blocks, tweaks = self._sending.take(sending - sent)
                for keys, inputs in zip(offered, (blocks, blocks ^ self._deltas[: len(blocks)]), strict=True):
                    _store(keys[sent:], tweaked_hash(self._sending.permutation, inputs, tweaks))
                sent += len(blocks)
            elif received < receiving and self._receiving.blocks:
                blocks, tweaks = self._receiving.take(receiving - received)
                _store(chosen.keys[received:], tweaked_hash(self._receiving.permutation, blocks, tweaks))
                _store(chosen.bits[received:], blocks)
                received += len(blocks)
            else:
                for tile in self._more(max(sending - sent, receiving - received)):
                    self._sending.blocks.append(tile.sent)
                    self._receiving.blocks.append(tile.received)
        np.bitwise_and(chosen.bits, 1, out=chosen.bits)
        return offered, chosen

    def _more(self, shortfall: int) -> list[Tile]:
        if self._silent is None:
            tiles = -(-shortfall // TILE)
            self._made += tiles * TILE
            if self._made <= _SILENT_FROM:
                return self._softspoken.extend(tiles)
            seeds = self._softspoken.extend(-(-SEED_TRANSFERS // TILE))
            self._silent = silent_tiles(self.channel, self._context, self._softspoken.delta, seeds)
        return [next(self._silent)]

    def offer(self, messages: Array) -> None:
        """Offer rows of bytes, without learning which of them the peer takes."""
        offered, _ = self.draw(len(messages), 0, KEY)
        flips = self.channel.receive_bits(Step.STEP_INDEX, len(messages))
        pads = _stretch(np.where(flips, offered.zero, offered.one), messages.shape[1])
        self.channel.send(Step.STEP_SEALED, messages ^ pads)

    def accept(self, wanted: Array, width: int) -> Array:
        """The rows of the peer's offer that are `wanted`. The others stay sealed."""
        _, chosen = self.draw(0, len(wanted), KEY)
        self.channel.send_bits(Step.STEP_INDEX, chosen.bits ^ wanted)
        sealed = self.channel.receive(Step.STEP_SEALED, (len(wanted), width))
        opened: Array = sealed[wanted] ^ _stretch(chosen.keys[wanted], width)
        return opened


def _store(target: Array, blocks: Array) -> None:
    """Write the lowest bytes of each block."""
    target[: len(blocks)] = blocks.view(target.dtype)[:, 0]


def _stretch(keys: Array, width: int) -> Array:
    return np.array([Keystream(key.tobytes()).array(width, np.uint8) for key in keys], np.uint8).reshape(-1, width)
