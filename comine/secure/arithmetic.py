"""Additive shares modulo 2^64: products with bits, signs, sums of bits and the place of a maximum.

Neither site learns anything, except what `argmax` opens.

A product takes one transfer (Gilboa, 1999). The site with the value v has keys k0 and k1, and sends k0 − k1 + v.
The site with the bit b has k_b, and so gets k0 + b·v. The sender's share is −k0.
"""

import numpy as np

from comine.base.ragged import Array
from comine.secure.comparison import Comparator
from comine.secure.ot.transfers import KEY, Transfers
from comine.v1.peer_pb2 import Step


class Products:
    """Each site's bits times the other's values, which are rows of one or two int64. For one use.

    `own_shares` are known before the values are, so a long chain of products takes a single round trip.
    """

    def __init__(self, transfers: Transfers, bits: Array, lanes: int) -> None:
        self._channel, self._bits, count = transfers.channel, bits[:, None], len(bits)
        offered, chosen = transfers.draw(count, count, KEY if lanes == 2 else np.int64)
        zero, one, self._keys = (keys.view(np.int64).reshape(count, lanes) for keys in (*offered, chosen.keys))
        self._channel.send_bits(Step.STEP_INDEX, bits ^ chosen.bits)
        swap = (zero ^ one) * self._channel.receive_bits(Step.STEP_INDEX, count)[:, None]
        self.own_shares: Array = -(zero ^ swap)
        self._pads: Array | None = (zero ^ swap) - (one ^ swap)

    def finish(self, values: Array) -> Array:
        """Shares of this site's bits times the peer's values. `own_shares` are those of the reverse."""
        if self._pads is None:
            raise RuntimeError("these transfers have been used")
        message, self._pads = self._pads + values, None
        shares: Array = self._keys + self._bits * self._channel.exchange(Step.STEP_MASKED, message)
        return shares


def times_bits(transfers: Transfers, bits: Array, values: Array) -> Array:
    """Shares of shared bits times shared values: (a ⊕ b)·x = a·x + b·(1 − 2a)·x, for each site's x."""
    products = Products(transfers, bits, 1)
    flipped = np.where(bits, -values, values)[:, None]
    shares: Array = bits * values + (products.own_shares + products.finish(flipped))[:, 0]
    return shares


def as_numbers(transfers: Transfers, bits: Array) -> Array:
    """Additive shares of shared bits, which can then be summed."""
    return times_bits(transfers, bits, np.full(len(bits), transfers.channel.is_a, np.int64))


def nonnegative(comparator: Comparator, shares: Array, width: int) -> Array:
    """Shares of [x >= 0], for a shared x that fits a signed integer of `width` bits.

    The sign bit of x is the XOR of the shares' bits in that place and of the carry from below.
    """
    low, sign = shares & ((1 << (width - 1)) - 1), (shares >> (width - 1) & 1).astype(np.uint8)
    return comparator.negate(sign ^ comparator.compare(low - (1 << (width - 2)), width))


def argmax(comparator: Comparator, scores: Array, width: int) -> int:
    """Open where the sum of the sites' scores is greatest, the last place if several. Sums fit `width` bits.

    Each place rides in the low bits of its score through a knockout tournament, and only those bits are opened.
    """
    channel, place_bits = comparator.transfers.channel, len(scores).bit_length()
    shares = (scores << place_bits) + np.arange(len(scores)) * channel.is_a
    while (half := len(shares) // 2) > 0:
        leads = shares[half : 2 * half] - shares[:half]
        wins = nonnegative(comparator, leads, width + place_bits + 1)
        shares = np.append(shares[:half] + times_bits(comparator.transfers, wins, leads), shares[2 * half :])
    return open_numbers(comparator, shares, place_bits)[0]


def open_numbers(comparator: Comparator, shares: Array, bits: int) -> list[int]:
    """Show both sites the lowest bits of shared values."""
    low = shares & ((1 << bits) - 1)
    opened: list[int] = ((low + comparator.transfers.channel.exchange(Step.STEP_OPEN, low)) % (1 << bits)).tolist()
    return opened
