"""The arithmetic of two sites. Their own terms of a sum are already its shares."""

import math
from fractions import Fraction

import numpy as np

from comine.base.progress import Report, silent
from comine.base.ragged import Array
from comine.errors import CheckError, ProtocolError
from comine.secure import additive
from comine.secure.arithmetic import Arithmetic
from comine.secure.coins import toss
from comine.secure.comparison import Comparator
from comine.secure.gather import gather
from comine.secure.ot.transfers import Transfers
from comine.secure.shares import Shared, SharedBits, SharedNumbers
from comine.secure.symmetric import Keystream
from comine.v1.peer_pb2 import Step

TERM_BOUND = 2**56  # so that a sum over the sites cannot overflow


def within(values: Array, bound: int) -> Array:
    """Noisy values that have come from other sites."""
    if (values < -bound).any() or (values > bound).any():
        raise ProtocolError("a noisy value out of range")
    return values


class Pair(Arithmetic):
    sites = 2

    def __init__(self, transfers: Transfers) -> None:
        self.transfers = transfers
        self.channel = transfers.channel
        self._comparator = Comparator(transfers)

    @property
    def comparisons(self) -> int:
        return self._comparator.comparisons

    def public(self, value: int) -> int:
        return value if self.channel.is_a else 0

    def split_ceiling(self, term: Fraction, denominator: int) -> tuple[int, Shared]:
        """A rounds down and B rounds up. The borrow is a bit, which is set if A lost more by that than B gained."""
        rounded = math.floor(term) if self.channel.is_a else math.ceil(term)
        gain = int((rounded - term) * denominator)
        return rounded, self.negate(self.compare(np.array([gain]), denominator.bit_length() + 1))

    def compare(self, margins: Array, width: int, borrow: Shared | None = None) -> SharedBits:
        return SharedBits(self._comparator.compare(margins, width, None if borrow is None else borrow.own))

    def at_every_site(self, bits: Array) -> SharedBits:
        own = SharedBits(bits.astype(np.uint8))
        peers = SharedBits(np.zeros_like(own.own))
        return self.both(own, peers) if self.channel.is_a else self.both(peers, own)

    def nonnegative(self, numbers: SharedNumbers, width: int) -> SharedBits:
        bits = additive.nonnegative(self._comparator, numbers.own.ravel(), width)
        return SharedBits(bits.reshape(numbers.own.shape))

    def negate(self, bits: SharedBits) -> SharedBits:
        return SharedBits(self._comparator.negate(bits.own))

    def any(self, bits: SharedBits, group_sizes: Array) -> SharedBits:
        return SharedBits(self._comparator.any(bits.own, group_sizes))

    def times(self, bits: SharedBits, numbers: SharedNumbers) -> SharedNumbers:
        products = additive.times_bits(self.transfers, bits.own.ravel(), numbers.own.ravel())
        return SharedNumbers(products.reshape(bits.own.shape))

    def open(self, bits: SharedBits) -> Array:
        return self._comparator.open_own(bits.own, bits.own)

    def open_terms(self, terms: Array) -> Array:
        own = np.clip(terms, -TERM_BOUND, TERM_BOUND)
        total: Array = own + within(self.channel.exchange(Step.STEP_NOISY, own), TERM_BOUND)
        return total

    def open_to_analyst(self, terms: Array) -> Array:
        pads = self._pads().array(terms.shape, np.int64)
        share: Array = terms + pads if self.channel.is_a else terms - pads
        return share

    def open_steps_to_analyst(self, reached: SharedBits) -> Array:
        """A number k is the XOR of j ⊕ (j + 1) over j < k, which is linear in the shares, and so takes no message."""
        steps = np.arange(len(reached.own), dtype=np.uint8)
        numbers = np.bitwise_xor.reduce(reached.own * (steps ^ (steps + 1))[:, None])
        share: Array = numbers ^ self._pads().array(numbers.shape, np.uint8)
        return share

    def _pads(self) -> Keystream:
        """Fresh random values that both sites know, and the analyst does not."""
        return Keystream(toss(self.channel, b"pads for the analyst"))

    # The rest is for `verify` and `dfg`, which a network cannot run.

    def gather(self, table: Array, places: Array, report: Report = silent) -> tuple[SharedNumbers, SharedNumbers]:
        """The rows that each site asks for in the other's table: first A's questions, then B's. See gather.py."""
        asked, held = map(SharedNumbers, gather(self.transfers, table, places, report))
        return (asked, held) if self.channel.is_a else (held, asked)

    def open_each(self, for_a: SharedBits, for_b: SharedBits) -> Array:
        """Show each site its own bits only."""
        mine, theirs = (for_a, for_b) if self.channel.is_a else (for_b, for_a)
        return self._comparator.open_own(mine.own, theirs.own)

    def open_argmax(self, scores: Array, width: int) -> int:
        """Show only where the sum of the scores is greatest; the last place if several. Sums fit `width` bits."""
        place = additive.argmax(self._comparator, scores, width)
        if place >= len(scores):
            raise CheckError("a winner out of range")
        return place
