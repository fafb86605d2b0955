"""Additive shares modulo 2^64, as bare arrays: products with bits, signs, and the place of a maximum.

Neither site learns anything, except what `argmax` opens.

A product takes one transfer (Gilboa, 1999). The site with the value v has keys k0 and k1, and sends k0 − k1 + v.
The site with the bit b has k_b, and so gets k0 + b·v. The sender's share is −k0.
"""

import numpy as np
from numpy.typing import DTypeLike

from comine.base.ragged import Array
from comine.secure.comparison import Comparator
from comine.secure.ot.transfers import KEY, Transfers
from comine.v1.peer_pb2 import Step

_KEY_OF_BYTES: dict[int, DTypeLike] = {4: np.uint32, 8: np.uint64, 16: KEY}


class Products:
    """Each site's bits times the other's values, which are rows of 4, 8 or 16 bytes. For one use.

    `own_shares` are known before the values are, so a long chain of products takes a single round trip.
    """

    def __init__(self, transfers: Transfers, bits: Array, lanes: int, number: DTypeLike = np.int64) -> None:
        count = len(bits)
        self._channel = transfers.channel
        self._bits = bits[:, None]

        def as_numbers(keys: Array) -> Array:
            return keys.view(number).reshape(count, lanes)

        offered, chosen = transfers.draw(count, count, _KEY_OF_BYTES[lanes * np.dtype(number).itemsize])
        self._chosen_keys = as_numbers(chosen.keys)

        # A transfer comes with a random bit. Where the real one differs, the sender swaps its two keys.
        self._channel.send_bits(Step.STEP_INDEX, bits ^ chosen.bits)
        swapped = self._channel.receive_bits(Step.STEP_INDEX, count)[:, None]
        zero = as_numbers(offered.zero)
        one = as_numbers(offered.one)
        swaps = (zero ^ one) * swapped
        zero ^= swaps
        one ^= swaps
        self.own_shares: Array = -zero
        self._pads: Array | None = zero - one

    def finish(self, values: Array) -> Array:
        """Shares of this site's bits times the peer's values. `own_shares` are those of the reverse."""
        if self._pads is None:
            raise RuntimeError("these transfers have been used")
        masked = self._pads + values
        self._pads = None
        peers_masked = self._channel.exchange(Step.STEP_MASKED, masked)
        shares: Array = self._chosen_keys + self._bits * peers_masked
        return shares


def times_bits(transfers: Transfers, bits: Array, values: Array) -> Array:
    """Shares of shared bits times shared values: (a ⊕ b)·x = a·x + b·(1 − 2a)·x, for each site's x."""
    products = Products(transfers, bits, lanes=1)
    flipped = np.where(bits, -values, values)
    cross_terms = products.own_shares + products.finish(flipped[:, None])
    shares: Array = bits * values + cross_terms[:, 0]
    return shares


def nonnegative(comparator: Comparator, shares: Array, width: int) -> Array:
    """Shares of [x >= 0], for a shared x that fits a signed integer of `width` bits.

    The sign bit of x is the XOR of the shares' bits in that place and of the carry from below.
    """
    sign_value = 1 << (width - 1)
    own_sign = ((shares & sign_value) != 0).astype(np.uint8)
    below_sign = shares & (sign_value - 1)
    carry = comparator.compare(below_sign - sign_value // 2, width)
    return comparator.negate(own_sign ^ carry)


def argmax(comparator: Comparator, scores: Array, width: int) -> int:
    """Open where the sum of the sites' scores is greatest, the last place if several. Sums fit `width` bits.

    Each place rides in the low bits of its score through a knockout tournament, and only those bits are opened.
    """
    channel = comparator.transfers.channel
    place_bits = len(scores).bit_length()
    shares = scores << place_bits
    if channel.is_a:
        shares += np.arange(len(scores))
    while (matches := len(shares) // 2) > 0:
        firsts, seconds, unmatched = np.split(shares, [matches, 2 * matches])
        leads = seconds - firsts
        second_wins = nonnegative(comparator, leads, width + place_bits + 1)
        winners = firsts + times_bits(comparator.transfers, second_wins, leads)
        shares = np.append(winners, unmatched)
    places = 1 << place_bits
    own_place = shares % places
    peers_place = channel.exchange(Step.STEP_OPEN, own_place)
    return (int(own_place[0]) + int(peers_place[0])) % places
