"""All that the sites of a study compute together. Protocols reach the building blocks through this class alone.

A plain array that goes in is this site's private term of a sum over the sites. Nothing is learned from a method
that returns shares; the methods whose names start with `open` say what they show.
"""

import math
from fractions import Fraction

import numpy as np

from comine.base.progress import Report, silent
from comine.base.ragged import Array
from comine.errors import CheckError, ProtocolError
from comine.secure import additive
from comine.secure.coins import toss
from comine.secure.comparison import Comparator
from comine.secure.gather import gather
from comine.secure.ot.transfers import Transfers
from comine.secure.shares import SharedBits, SharedNumbers
from comine.secure.symmetric import Keystream
from comine.v1.peer_pb2 import Step

_TERM_BOUND = 2**60  # so that a sum over the sites cannot overflow


class Arithmetic:
    sites = 2

    def __init__(self, transfers: Transfers) -> None:
        self._transfers = transfers
        self._channel = transfers.channel
        self._comparator = Comparator(transfers)

    @property
    def comparisons(self) -> int:
        return self._comparator.comparisons

    def public(self, value: int) -> int:
        """This site's term of a public number, which must enter a sum only once."""
        return value if self._channel.is_a else 0

    def split_ceiling(self, term: Fraction, denominator: int) -> tuple[int, SharedBits]:
        """The sum of the sites' terms, rounded up, as a whole term at each site plus one shared bit.

        A rounds down and B rounds up. The bit is set if A lost more by that than B gained.
        """
        rounded = math.floor(term) if self._channel.is_a else math.ceil(term)
        gain = int((rounded - term) * denominator)
        return rounded, self.negate(self.compare(np.array([gain]), denominator.bit_length() + 1))

    def compare(self, margins: Array, width: int, borrow: SharedBits | None = None) -> SharedBits:
        """Whether each sum of margins, less the one bit `borrow`, is at least 0. Each margin fits `width` bits."""
        return SharedBits(self._comparator.compare(margins, width, None if borrow is None else borrow.own))

    def nonnegative(self, numbers: SharedNumbers, width: int) -> SharedBits:
        """Whether each number is at least 0. Each fits a signed integer of `width` bits."""
        bits = additive.nonnegative(self._comparator, numbers.own.ravel(), width)
        return SharedBits(bits.reshape(numbers.own.shape))

    def negate(self, bits: SharedBits) -> SharedBits:
        return SharedBits(self._comparator.negate(bits.own))

    def any(self, bits: SharedBits, group_sizes: Array) -> SharedBits:
        """The OR of each run of bits. No run is empty."""
        return SharedBits(self._comparator.any(bits.own, group_sizes))

    def both(self, left: SharedBits, right: SharedBits) -> SharedBits:
        pairs = SharedBits.columns([left.reshape(-1), right.reshape(-1)])
        either_fails = self.any(self.negate(pairs.reshape(-1)), np.full(left.own.size, 2))
        return self.negate(either_fails).reshape(*left.own.shape)

    def at_every_site(self, bits: Array) -> SharedBits:
        """The AND of one private bit from each site, for each row."""
        own = SharedBits(bits.astype(np.uint8))
        peers = SharedBits(np.zeros_like(own.own))
        return self.both(own, peers) if self._channel.is_a else self.both(peers, own)

    def times(self, bits: SharedBits, numbers: SharedNumbers) -> SharedNumbers:
        products = additive.times_bits(self._transfers, bits.own.ravel(), numbers.own.ravel())
        return SharedNumbers(products.reshape(bits.own.shape))

    def as_numbers(self, bits: SharedBits) -> SharedNumbers:
        """The bits as 0 and 1, which can then be summed."""
        ones = SharedNumbers(np.full(bits.own.shape, self.public(1), np.int64))
        return self.times(bits, ones)

    def at_least(self, bits: SharedBits, number: int) -> SharedBits:
        """One bit: whether so many of the bits are set."""
        surplus = self.as_numbers(bits).sum() - SharedNumbers(np.array([self.public(number)]))
        return self.nonnegative(surplus, max(bits.own.size, number).bit_length() + 2)

    def gather(self, table: Array, places: Array, report: Report = silent) -> tuple[SharedNumbers, SharedNumbers]:
        """The rows that each site asks for in the other's table: first A's questions, then B's. See gather.py."""
        asked, held = map(SharedNumbers, gather(self._transfers, table, places, report))
        return (asked, held) if self._channel.is_a else (held, asked)

    def open(self, bits: SharedBits) -> Array:
        """Show bits to both sites."""
        return self._comparator.open_own(bits.own, bits.own)

    def open_each(self, for_a: SharedBits, for_b: SharedBits) -> Array:
        """Show each site its own bits only."""
        mine, theirs = (for_a, for_b) if self._channel.is_a else (for_b, for_a)
        return self._comparator.open_own(mine.own, theirs.own)

    def open_argmax(self, scores: Array, width: int) -> int:
        """Show only where the sum of the scores is greatest; the last place if several. Sums fit `width` bits."""
        place = additive.argmax(self._comparator, scores, width)
        if place >= len(scores):
            raise CheckError("a winner out of range")
        return place

    def open_terms(self, terms: Array) -> Array:
        """Show the peer these terms themselves, which must be noisy, and add the peer's to them."""
        own = np.clip(terms, -_TERM_BOUND, _TERM_BOUND)
        peers = self._channel.exchange(Step.STEP_NOISY, own)
        if (peers < -_TERM_BOUND).any() or (peers > _TERM_BOUND).any():
            raise ProtocolError("a noisy value out of range")
        total: Array = own + peers
        return total

    def open_to_analyst(self, numbers: SharedNumbers) -> Array:
        """This site's share for the analyst, which alone is uniformly random. The analyst adds the two."""
        pads = self._pads().array(numbers.own.shape, np.int64)
        share: Array = numbers.own + pads if self._channel.is_a else numbers.own - pads
        return share

    def open_steps_to_analyst(self, reached: SharedBits) -> Array:
        """For each column, this site's share of how many of its bits are set. The analyst XORs the two bytes.

        The set bits must come first, as the steps that a figure reaches do. Their number k is then the XOR of
        j ⊕ (j + 1) over j < k, which is linear in the shares, and so takes no message.
        """
        steps = np.arange(len(reached.own), dtype=np.uint8)
        numbers = np.bitwise_xor.reduce(reached.own * (steps ^ (steps + 1))[:, None])
        share: Array = numbers ^ self._pads().array(numbers.shape, np.uint8)
        return share

    def _pads(self) -> Keystream:
        """Fresh random values that both sites know, and the analyst does not."""
        return Keystream(toss(self._channel, b"pads for the analyst"))
