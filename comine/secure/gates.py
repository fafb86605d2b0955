"""Gates on secret inputs, from one 1-of-N transfer each (Naor and Pinkas, 1999).

In: a public truth table, and for each row of a batch a secret of 3 to 6 bits from each site.
Out: random XOR shares of table[A's secret, B's secret]. Neither site learns anything.

n random transfers make a pad with a bit for each n-bit index e: the XOR over j of bit e of the key that bit j of
e picks. The receiver knows the pad at its random index c alone. It sends its secret ⊕ c, and the sender answers
with its row of the table, shifted by that and masked with the pad and with a fresh share.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from comine.base.ragged import Array
from comine.secure.channel import Channel
from comine.secure.ot.transfers import Transfers
from comine.secure.symmetric import random_bits
from comine.v1.peer_pb2 import Step


class Gate:
    """A truth table, packed into words: `rows[sender is A][secret << bits | shift]`."""

    def __init__(self, truth: Array) -> None:
        size = len(truth)
        self.bits = size.bit_length() - 1
        self.word = np.dtype(f"<u{size // 8}")
        shifted = np.arange(size)[:, None] ^ np.arange(size)
        self.rows = {True: self._pack(truth[:, shifted]), False: self._pack(truth.T[:, shifted])}
        self.index_masks = self._pack(np.arange(size) >> np.arange(self.bits)[:, None] & 1)

    def _pack(self, bits: Array) -> Array:
        return np.ascontiguousarray(np.packbits(bits.astype(bool), axis=-1, bitorder="little")).view(self.word).ravel()


class _Sender(NamedTuple):
    gate: Gate
    pads: Array
    planes: int  # of the index, that the receiver must send
    shares: Array

    def __call__(self, channel: Channel, secrets: Array) -> Array:
        masks = self.pads ^ -self.shares.astype(self.gate.word)
        shifts = _from_planes(
            channel.receive_bits(Step.STEP_INDEX, self.planes * len(secrets)).reshape(self.planes, -1)
        )
        rows = self.gate.rows[channel.is_a].take(secrets.astype(np.uint16) << self.gate.bits | shifts)
        channel.send(Step.STEP_TABLE, rows ^ masks)
        return self.shares


class _Receiver(NamedTuple):
    gate: Gate
    indices: Array
    pads: Array
    planes: int

    def __call__(self, channel: Channel, secrets: Array) -> Array:
        planes = (secrets ^ self.indices) & (1 << np.arange(self.planes, dtype=np.uint8))[:, None]
        channel.send_bits(Step.STEP_INDEX, planes)
        rows = channel.receive(Step.STEP_TABLE, len(secrets), self.gate.word)
        shares: Array = ((rows ^ self.pads) >> self.indices).astype(np.uint8) & 1
        return shares


def layers(transfers: Transfers, gate: Gate, depth: int, count: int) -> Iterator[_Sender | _Receiver]:
    """Prepare a chain of `depth` batches of gates. Each is called once, in order, with this site's secrets.

    After the first, the highest bit of a secret must be this site's share from the layer before. The sites take
    turns to send. A sender's share is the highest bit of its next random index, so that bit needs no message,
    its table and its next index travel together, and a layer costs half a round trip.
    """
    is_a = transfers.channel.is_a
    sending, transfers_each = (depth + is_a) // 2, gate.bits * count
    offered, chosen = transfers.draw(sending * transfers_each, (depth - sending) * transfers_each, gate.word)
    zero, one, bits, keys = (array.reshape(-1, gate.bits, count) for array in (*offered, *chosen))
    for layer in range(depth):
        turn, planes = layer // 2, gate.bits - (layer > 0)
        if (layer % 2 == 0) == is_a:
            picked = zero[turn] ^ ((zero[turn] ^ one[turn]) & gate.index_masks[:, None])
            shares = bits[(layer + 1) // 2, -1] if layer + 1 < depth else random_bits(count)
            yield _Sender(gate, np.bitwise_xor.reduce(picked), planes, shares)
        else:
            yield _Receiver(gate, _from_planes(bits[turn]), np.bitwise_xor.reduce(keys[turn]), planes)


def _from_planes(planes: Array) -> Array:
    """Small integers from their bits, lowest plane first."""
    values: Array = np.bitwise_or.reduce(planes * (1 << np.arange(len(planes), dtype=np.uint8))[:, None])
    return values
