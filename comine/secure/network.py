"""The arithmetic of three or more sites. The members feed their terms to the first two, which compute as a pair.

Every site makes the same calls. A member holds no share, and so keeps zeros of the right shape in its place. It learns
what is opened to the sites, and takes that only if both computing sites report the same.
"""

from abc import abstractmethod
from fractions import Fraction

import numpy as np

from comine.base.ragged import Array
from comine.secure.arithmetic import Arithmetic
from comine.secure.comparison import check_width
from comine.secure.feeding import Feed, Giving, Taking
from comine.secure.links import Links
from comine.secure.ot.transfers import Transfers
from comine.secure.pair import TERM_BOUND, Pair, within
from comine.secure.shares import Shared, SharedBits, SharedNumbers
from comine.v1.peer_pb2 import Step

_WHOLE_WIDTH = 64


def arithmetic_of(links: Links, context: bytes) -> Arithmetic:
    if links.is_member:
        return Member(links)
    transfers = Transfers(links.peer, context)
    return ComputingSite(links, transfers) if links.members else Pair(transfers)


class _Network(Arithmetic):
    """What takes terms from all the sites, or shows something to them all."""

    _feed: Feed

    def split_ceiling(self, term: Fraction, denominator: int) -> tuple[int, Shared]:
        """Each site rounds down. The borrow is how many multiples of the denominator, from 0, the remainders exceed."""
        rounded, remainder = divmod(int(term * denominator), denominator)
        just_above = np.arange(self.sites) * denominator + 1
        margins = remainder - just_above * self.public(1)
        exceeded = self.compare(margins, (self.sites * denominator).bit_length() + 1)
        return rounded, self.as_numbers(exceeded).sum()

    def compare(self, margins: Array, width: int, borrow: Shared | None = None) -> SharedBits:
        check_width(margins, width)
        width_of_sum = width + (self.sites - 1).bit_length()
        sums = self._feed.summed(margins, width_of_sum)
        if borrow is not None:
            sums -= SharedNumbers(borrow.own)
        return self.nonnegative(sums, width_of_sum)

    def at_every_site(self, bits: Array) -> SharedBits:
        return self.compare(np.where(bits, 0, -1), width=2)

    def open(self, bits: SharedBits) -> Array:
        packed = self._feed.announced(Step.STEP_OPENED, np.packbits(self._open_to_pair(bits)))
        return np.unpackbits(packed, count=len(bits.own)).view(bool)

    def open_terms(self, terms: Array) -> Array:
        shares = self._feed.summed(np.clip(terms, -TERM_BOUND, TERM_BOUND), _WHOLE_WIDTH)
        sums = self._feed.announced(Step.STEP_OPENED, self._sum_at_pair(shares))
        return within(sums, self.sites * TERM_BOUND)

    @abstractmethod
    def _open_to_pair(self, bits: SharedBits) -> Array: ...

    @abstractmethod
    def _sum_at_pair(self, numbers: SharedNumbers) -> Array: ...


class ComputingSite(_Network, Pair):
    """What is done on shares is done as in a study of two."""

    def __init__(self, links: Links, transfers: Transfers) -> None:
        Pair.__init__(self, transfers)
        self.sites = links.sites
        self._feed = Taking(links)

    def open_to_analyst(self, terms: Array) -> Array:
        return Pair.open_to_analyst(self, self._feed.summed(terms, _WHOLE_WIDTH).own)

    def _open_to_pair(self, bits: SharedBits) -> Array:
        return Pair.open(self, bits)

    def _sum_at_pair(self, numbers: SharedNumbers) -> Array:
        sums: Array = numbers.own + self.channel.exchange(Step.STEP_NOISY, numbers.own)
        return sums


class Member(_Network):
    def __init__(self, links: Links) -> None:
        self.sites = links.sites
        self._feed = Giving(links)

    @property
    def comparisons(self) -> int:
        return 0

    def public(self, value: int) -> int:
        return 0

    def nonnegative(self, numbers: SharedNumbers, width: int) -> SharedBits:
        return SharedBits(np.zeros(numbers.own.shape, np.uint8))

    def negate(self, bits: SharedBits) -> SharedBits:
        return bits

    def any(self, bits: SharedBits, group_sizes: Array) -> SharedBits:
        return SharedBits(np.zeros(len(group_sizes), np.uint8))

    def times(self, bits: SharedBits, numbers: SharedNumbers) -> SharedNumbers:
        return numbers

    def open_to_analyst(self, terms: Array) -> Array:
        return self._feed.summed(terms, _WHOLE_WIDTH).own

    def open_steps_to_analyst(self, reached: SharedBits) -> Array:
        return np.zeros(reached.own.shape[1:], np.uint8)

    def _open_to_pair(self, bits: SharedBits) -> Array:
        return bits.own

    def _sum_at_pair(self, numbers: SharedNumbers) -> Array:
        return numbers.own
