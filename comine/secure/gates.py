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
    """A truth table, packed into words that have a bit for each index e.

    Bit e of `rows[sender is A][secret << bits | shift]` is the output for the sender's `secret` and the receiver's
    secret shift ⊕ e. Bit e of `index_masks[j]` is bit j of e.
    """

    def __init__(self, truth: Array) -> None:
        size = len(truth)
        self.bits = size.bit_length() - 1
        self.word = np.dtype(f"<u{size // 8}")
        indices = np.arange(size)
        shifted = indices[:, None] ^ indices
        self.rows = {True: self._pack(truth[:, shifted]), False: self._pack(truth.T[:, shifted])}
        index_bits = (indices >> np.arange(self.bits)[:, None]) & 1
        self.index_masks = self._pack(index_bits)

    def _pack(self, bits: Array) -> Array:
        """A word from each run of bits along the last axis."""
        packed = np.packbits(bits.astype(bool), axis=-1, bitorder="little")
        return np.ascontiguousarray(packed).view(self.word).ravel()

    def whole_pads(self, zero: Array, one: Array) -> Array:
        """The sender's pads, from both keys of each of `bits` transfers."""
        picked = zero ^ ((zero ^ one) & self.index_masks[:, None])
        pads: Array = np.bitwise_xor.reduce(picked)
        return pads


class _Sender(NamedTuple):
    gate: Gate
    pads: Array
    planes: int  # how many bits of each shift the receiver must send
    shares: Array

    def __call__(self, channel: Channel, secrets: Array) -> Array:
        share_in_every_bit = -self.shares.astype(self.gate.word)
        masks = self.pads ^ share_in_every_bit
        shift_bits = channel.receive_bits(Step.STEP_INDEX, self.planes * len(secrets))
        shifts = _from_planes(shift_bits.reshape(self.planes, -1))
        row_numbers = (secrets.astype(np.uint16) << self.gate.bits) | shifts
        rows = self.gate.rows[channel.is_a].take(row_numbers)
        channel.send(Step.STEP_TABLE, rows ^ masks)
        return self.shares


class _Receiver(NamedTuple):
    gate: Gate
    indices: Array
    pads: Array  # right only in the bit of the index
    planes: int

    def __call__(self, channel: Channel, secrets: Array) -> Array:
        shifts = secrets ^ self.indices
        channel.send_bits(Step.STEP_INDEX, shifts & _plane_weights(self.planes))
        rows = channel.receive(Step.STEP_TABLE, len(secrets), self.gate.word)
        from_index_on = (rows ^ self.pads) >> self.indices
        shares: Array = from_index_on.astype(np.uint8) & 1
        return shares


def layers(
    transfers: Transfers, gate: Gate, depth: int, count: int, *, sends_first: bool
) -> Iterator[_Sender | _Receiver]:
    """Prepare a chain of `depth` batches of gates. Each is called once, in order, with this site's secrets.

    After the first, the highest bit of a secret must be this site's share from the layer before. The sites take
    turns to send. A sender's share is the highest bit of its next random index, so that bit needs no message,
    its table and its next index travel together, and a layer costs half a round trip.
    """
    first_sent = 0 if sends_first else 1
    sent_layers = range(first_sent, depth, 2)
    transfers_a_layer = gate.bits * count
    sending = len(sent_layers) * transfers_a_layer
    receiving = depth * transfers_a_layer - sending
    offered, chosen = transfers.draw(sending, receiving, gate.word)

    # Each as [turn, bit of the index, row of the batch]. A turn is two layers, one for each sender.
    zero, one, index_bits, keys = (array.reshape(-1, gate.bits, count) for array in (*offered, *chosen))
    for layer in range(depth):
        turn = layer // 2
        planes = gate.bits if layer == 0 else gate.bits - 1
        if layer in sent_layers:
            is_last = layer + 1 == depth
            shares = random_bits(count) if is_last else index_bits[(layer + 1) // 2, -1]
            yield _Sender(gate, gate.whole_pads(zero[turn], one[turn]), planes, shares)
        else:
            yield _Receiver(gate, _from_planes(index_bits[turn]), np.bitwise_xor.reduce(keys[turn]), planes)


def _plane_weights(planes: int) -> Array:
    """The column 1, 2, 4 and so on."""
    return (1 << np.arange(planes, dtype=np.uint8))[:, None]


def _from_planes(planes: Array) -> Array:
    """Small integers from their bits, lowest plane first."""
    values: Array = np.bitwise_or.reduce(planes * _plane_weights(len(planes)))
    return values
