"""The check of Ferret's trees (Yang et al., 2020), for all the trees of a round at once.

In: the sender's leaves v, the receiver's leaves w, and 128 more correlated transfers.
Out: nothing, if w is v but for Δ at the noisy leaves. A sender that sent wrong sums could otherwise make the receiver's
keys depend on where the noise lies. It passes only if it guesses something about that.

The receiver picks a random weight χ for each leaf. Then Σχ·w = Σχ·v + φ·Δ, where φ sums the noisy leaves' weights.
The 128 transfers pack into one, T = Q + b·Δ, where b is a random element of the field. The receiver sends φ + b. The
sender answers with a digest of Σχ·v + Q + (φ + b)·Δ, which must be the digest of Σχ·w + T. It is only a digest, since
the value itself would show Δ to a receiver that had lied.

The leaves are laid out as a matrix, and χ is a weight for the row times a weight for the column. A wrong leaf then goes
unseen with a chance of 2^-127, and few weights are needed.
"""

from typing import NamedTuple

import numpy as np

from comine.base.ragged import Array
from comine.secure.channel import Channel
from comine.secure.checks import require_equal
from comine.secure.ot import field
from comine.secure.ot.softspoken import Tile
from comine.secure.symmetric import Keystream, digest, fresh_seed
from comine.v1.peer_pb2 import Step

TRANSFERS = field.BITS

_COLUMNS = 1024


class _Weights(NamedTuple):
    of_rows: Array
    of_columns: Array

    @staticmethod
    def from_challenge(challenge: bytes, leaves: Array) -> "_Weights":
        stream = Keystream(challenge)
        rows = leaves.size // (2 * _COLUMNS)
        return _Weights(stream.array((rows, 2), np.uint64), stream.array((_COLUMNS, 2), np.uint64))

    def times(self, leaves: Array) -> Array:
        row_sums = field.inner_products(leaves.reshape(-1, _COLUMNS, 2), self.of_columns)
        return field.inner_product(row_sums, self.of_rows)

    def sum_at(self, places: Array) -> Array:
        rows, columns = np.divmod(places.ravel(), _COLUMNS)
        return field.inner_product(self.of_rows[rows], self.of_columns[columns])


def check(channel: Channel, delta: Array, own_leaves: Array, peer_leaves: Array, noise: Array, spare: Tile) -> None:
    """Leaves are given grove by grove, and `noise` has the rows of each of the peer's groves that differ by Δ."""
    own_challenge = fresh_seed()
    own_weights = _Weights.from_challenge(own_challenge, peer_leaves)
    groves, grove_leaves, _ = peer_leaves.shape
    noisy_places = noise + grove_leaves * np.arange(groves)[:, None]
    masked_phi = own_weights.sum_at(noisy_places) ^ field.from_bits(spare.received[:, 0] & np.uint64(1))
    channel.send(Step.STEP_CHALLENGE, own_challenge)
    channel.send(Step.STEP_CHALLENGE, masked_phi)
    expected = own_weights.times(peer_leaves) ^ field.packed(spare.received)

    peer_challenge = channel.receive(Step.STEP_CHALLENGE, len(own_challenge)).tobytes()
    peer_masked_phi = channel.receive(Step.STEP_CHALLENGE, (1, 2), np.uint64)
    answer = _Weights.from_challenge(peer_challenge, own_leaves).times(own_leaves)
    answer ^= field.packed(spare.sent)
    answer ^= field.inner_product(peer_masked_phi, delta[None])

    peer_answer = channel.exchange_bytes(Step.STEP_ANSWER, digest("noise check", answer.tobytes()))
    require_equal(peer_answer, digest("noise check", expected.tobytes()), "the trees of noise")
