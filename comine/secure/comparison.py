"""Batched comparison and OR on randomized shares.

In: a margin from each site, for each row. Out: random XOR shares of [x_A + x_B >= 0].
Neither site learns anything until `open_own` is called.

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

# In a small batch round trips cost more than bytes, so it is compared in fewer and wider digits.
_SMALL_BATCH = 2**15
_WIDE_DIGIT_BITS = 5
_NARROW_DIGIT_BITS = 2
# In these widths, digits of one bit more take fewer transfers, and hardly more bytes.
_WIDTHS_IN_THREES = (3, 5, 6, 9)

# The inputs of one OR gate.
_LEAST_FAN_IN = 3
_MOST_FAN_IN = 6


def check_width(margins: Array, width: int) -> None:
    largest = max(int(margins.max(initial=0)), -int(margins.min(initial=0)))
    if largest >= 1 << (width - 1):
        raise OverflowError(f"a margin does not fit {width} bits")


def _digit_bits(rows: int, width: int) -> int:
    if rows < _SMALL_BATCH:
        return _WIDE_DIGIT_BITS
    return _NARROW_DIGIT_BITS + 1 if width in _WIDTHS_IN_THREES else _NARROW_DIGIT_BITS


@functools.cache
def _digit_gate(bits: int) -> Gate:
    """A secret is a digit, with a share of the verdict so far above it."""
    shares, digits = np.divmod(np.arange(2 << bits), 1 << bits)
    verdict_so_far = shares[:, None] != shares
    same_digit = digits[:, None] == digits
    greater_digit = digits[:, None] > digits
    return Gate(np.where(same_digit, verdict_so_far, greater_digit))


@functools.cache
def _or_gate(inputs: int) -> Gate:
    """A secret is a word of shares. Some shared bit is set where the two words differ."""
    return Gate(~np.eye(1 << inputs, dtype=bool))


class Comparator:
    """Shares here are bare arrays of 0 and 1."""

    def __init__(self, transfers: Transfers) -> None:
        self.comparisons = 0
        self.transfers = transfers
        self._channel = transfers.channel
        self._sends_first = self._channel.is_a

    def compare(self, margins: Array, width: int, borrow: Array | None = None) -> Array:
        """Shares of [x_A + x_B − borrow >= 0], for |x| < 2^(width − 1), width <= 63 and one shared bit `borrow`."""
        check_width(margins, width)
        self.comparisons += len(margins)

        # If all the digits are equal, the sum is 0, and the verdict is that there is no borrow.
        verdicts = np.zeros(len(margins), np.uint8)
        if borrow is not None:
            verdicts ^= borrow
        verdicts = self.negate(verdicts)

        digit_bits = _digit_bits(len(margins), width)
        for start in range(0, len(margins), _SLICE):
            rows = slice(start, start + _SLICE)
            operands = self._operands(margins[rows], width)
            verdicts[rows] = self._through_digits(operands, verdicts[rows], width, digit_bits)
        return verdicts

    def _operands(self, margins: Array, width: int) -> Array:
        """x_A at A and −x_B at B, both raised by as much as makes them unsigned."""
        signed = margins.astype(np.int64)
        if not self._channel.is_a:
            signed = -signed
        raised = signed + (1 << (width - 1))
        return raised.astype(np.uint32 if width <= 32 else np.uint64)

    def _through_digits(self, operands: Array, verdicts: Array, width: int, digit_bits: int) -> Array:
        base = 1 << digit_bits
        depth = -(-width // digit_bits)
        for layer in layers(
            self.transfers, _digit_gate(digit_bits), depth, len(operands), sends_first=self._sends_first
        ):
            digits = operands.astype(np.uint8) & (base - 1)
            verdicts = layer(self._channel, verdicts * np.uint8(base) | digits)
            operands >>= digit_bits
        # The receiver of the last layer is the first to know a verdict, so it is ready to ask first in the next chain.
        self._sends_first ^= depth % 2 == 0
        return verdicts

    def negate(self, shares: Array) -> Array:
        """A flips its share, and B keeps its own."""
        return shares ^ np.uint8(self._channel.is_a)

    def any(self, shares: Array, group_sizes: Array) -> Array:
        """Shares of the OR of each run of shared bits, by a tree of gates. No run is empty."""
        while len(shares) > len(group_sizes):
            fan_in = int(np.clip(group_sizes.max(), _LEAST_FAN_IN, _MOST_FAN_IN))
            place_in_word = ranges(np.zeros_like(group_sizes), group_sizes) % fan_in
            word_starts = np.flatnonzero(place_in_word == 0)
            words = np.bitwise_or.reduceat(shares << place_in_word.astype(np.uint8), word_starts)
            shares = self._or_of_words(words, fan_in)
            group_sizes = -(-group_sizes // fan_in)
        return shares

    def _or_of_words(self, words: Array, fan_in: int) -> Array:
        shares = np.empty(len(words), np.uint8)
        for start in range(0, len(words), _SLICE):
            batch = words[start : start + _SLICE]
            (layer,) = layers(self.transfers, _or_gate(fan_in), 1, len(batch), sends_first=self._sends_first)
            shares[start : start + _SLICE] = layer(self._channel, batch)
        return shares

    def open_own(self, mine: Array, theirs: Array) -> Array:
        """Show each site its own bits only. The peer's `theirs` are shares of the bits in `mine`."""
        self._channel.send_bits(Step.STEP_OPEN, theirs)
        opened: Array = mine != self._channel.receive_bits(Step.STEP_OPEN, len(mine))
        return opened
