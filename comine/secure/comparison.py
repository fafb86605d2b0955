"""Batched comparison and logic on randomized shares.

In: a margin from each site, for each row. Out: random XOR shares of [x_A + x_B >= 0].
Neither site learns anything until `open` or `open_own` is called.

The sum is at least 0 where x_A >= −x_B. The two are compared digit by digit from the lowest, and a shared bit
carries the verdict so far: a digit that differs replaces it, and an equal one keeps it.
"""

import functools

import numpy as np

from comine.base.ragged import Array, ranges
from comine.secure.gates import Gate, layers
from comine.secure.ot.transfers import Transfers
from comine.v1.peer_pb2 import Step

_SLICE = 2**19  # rows in flight, which bounds memory
_SMALL_BATCH = 2**15  # below this, round trips cost more than bytes
_FAN_IN = 6


@functools.cache
def _digit_gate(bits: int) -> Gate:
    """A secret is a digit, with a share of the verdict so far above it."""
    shares, digits = np.divmod(np.arange(2 << bits), 1 << bits)
    return Gate(np.where(digits[:, None] == digits, shares[:, None] != shares, digits[:, None] > digits))


@functools.cache
def _or_gate(inputs: int) -> Gate:
    """A secret is a word of shares. Some shared bit is set where the two words differ."""
    return Gate(~np.eye(1 << inputs, dtype=bool))


class Comparator:
    """The judge of two sites. Shares are arrays of 0 and 1."""

    def __init__(self, transfers: Transfers) -> None:
        self.comparisons = 0
        self.transfers = transfers
        self._channel = transfers.channel

    def compare(self, margins: Array, width: int, borrow: Array | None = None) -> Array:
        """Shares of [x_A + x_B − borrow >= 0], for |x| < 2^(width − 1), width <= 63 and one shared bit `borrow`."""
        if len(margins) and max(int(margins.max()), -int(margins.min())) >> (width - 1):
            raise OverflowError(f"a margin does not fit {width} bits")
        self.comparisons += len(margins)
        shares = self.negate(np.zeros(len(margins), np.uint8) ^ (0 if borrow is None else borrow))
        digit_bits = 5 if len(margins) < _SMALL_BATCH else 2
        for start in range(0, len(margins), _SLICE):
            rows = slice(start, start + _SLICE)
            signed = margins[rows].astype(np.int64)
            values = ((signed if self._channel.is_a else -signed) + (1 << (width - 1))).astype(f"u{4 << (width > 32)}")
            for layer in layers(self.transfers, _digit_gate(digit_bits), -(-width // digit_bits), len(values)):
                digits = values.astype(np.uint8) & ((1 << digit_bits) - 1)
                shares[rows] = layer(self._channel, digits | shares[rows] * np.uint8(1 << digit_bits))
                values >>= digit_bits
        return shares

    def negate(self, shares: Array) -> Array:
        return shares ^ np.uint8(self._channel.is_a)

    def any(self, shares: Array, group_sizes: Array) -> Array:
        """Shares of the OR of each run of shared bits. No run is empty."""
        while len(shares) > len(group_sizes):
            inputs = int(np.clip(group_sizes.max(), 3, _FAN_IN))
            places = ranges(np.zeros_like(group_sizes), group_sizes) % inputs
            words = np.bitwise_or.reduceat(shares << places.astype(np.uint8), np.flatnonzero(places == 0))
            shares = np.empty(len(words), np.uint8)
            for start in range(0, len(words), _SLICE):
                batch = words[start : start + _SLICE]
                (layer,) = layers(self.transfers, _or_gate(inputs), 1, len(batch))
                shares[start : start + _SLICE] = layer(self._channel, batch)
            group_sizes = -(-group_sizes // inputs)
        return shares

    def both(self, left: Array, right: Array) -> Array:
        """Shares of the AND of shared bits, row by row."""
        return self.negate(self.any(self.negate(np.stack([left, right], axis=1).ravel()), np.full(len(left), 2)))

    def open(self, shares: Array) -> Array:
        """Show shared bits to both sites."""
        return self.open_own(shares, shares)

    def open_own(self, mine: Array, theirs: Array) -> Array:
        """Show each site its own bits only. The peer's `theirs` are shares of the bits in `mine`."""
        self._channel.send_bits(Step.STEP_OPEN, theirs)
        opened: Array = mine != self._channel.receive_bits(Step.STEP_OPEN, len(mine))
        return opened

    def nonnegative(self, margins: Array, width: int) -> Array:
        return self.open(self.compare(margins, width))

    def any_nonnegative(self, margins: Array, group_sizes: Array, width: int) -> Array:
        return self.open(self.any(self.compare(margins, width), group_sizes))
