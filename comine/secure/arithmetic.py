"""All that the sites of a study compute together. Protocols reach the building blocks through this interface alone.

A plain array that goes in is this site's private term of a sum over the sites. Nothing is learned from a method
that returns shares; the methods whose names start with `open` say what they show.
"""

from abc import ABC, abstractmethod
from fractions import Fraction

import numpy as np

from comine.base.ragged import Array
from comine.secure.shares import Shared, SharedBits, SharedNumbers


class Arithmetic(ABC):
    """pair.py implements it for two sites, and network.py for more."""

    sites: int

    @property
    @abstractmethod
    def comparisons(self) -> int:
        """How many this site has made."""

    @abstractmethod
    def public(self, value: int) -> int:
        """This site's term of a public number, which must enter a sum only once."""

    @abstractmethod
    def split_ceiling(self, term: Fraction, denominator: int) -> tuple[int, Shared]:
        """The sum of the sites' terms, rounded up: a whole term at each site, plus a `borrow` of at most `sites`."""

    @abstractmethod
    def compare(self, margins: Array, width: int, borrow: Shared | None = None) -> SharedBits:
        """Whether each sum of margins, less `borrow`, is at least 0. Each site's margin fits `width` bits."""

    @abstractmethod
    def at_every_site(self, bits: Array) -> SharedBits:
        """The AND of one private bit from each site, for each row."""

    @abstractmethod
    def nonnegative(self, numbers: SharedNumbers, width: int) -> SharedBits:
        """Whether each number is at least 0. Each fits a signed integer of `width` bits."""

    @abstractmethod
    def negate(self, bits: SharedBits) -> SharedBits: ...

    @abstractmethod
    def any(self, bits: SharedBits, group_sizes: Array) -> SharedBits:
        """The OR of each run of bits. No run is empty."""

    @abstractmethod
    def times(self, bits: SharedBits, numbers: SharedNumbers) -> SharedNumbers: ...

    def both(self, left: SharedBits, right: SharedBits) -> SharedBits:
        pairs = SharedBits.columns([left.reshape(-1), right.reshape(-1)])
        either_fails = self.any(self.negate(pairs.reshape(-1)), np.full(left.own.size, 2))
        return self.negate(either_fails).reshape(*left.own.shape)

    def as_numbers(self, bits: SharedBits) -> SharedNumbers:
        """The bits as 0 and 1, which can then be summed."""
        ones = SharedNumbers(np.full(bits.own.shape, self.public(1), np.int64))
        return self.times(bits, ones)

    def at_least(self, bits: SharedBits, number: int) -> SharedBits:
        """One bit: whether so many of the bits are set."""
        surplus = self.as_numbers(bits).sum() - SharedNumbers(np.array([self.public(number)]))
        return self.nonnegative(surplus, max(bits.own.size, number).bit_length() + 2)

    @abstractmethod
    def open(self, bits: SharedBits) -> Array:
        """Show bits to all the sites."""

    @abstractmethod
    def open_terms(self, terms: Array) -> Array:
        """Show all the sites the sums of their terms, which must be noisy. Between two, that shows the terms."""

    @abstractmethod
    def open_to_analyst(self, terms: Array) -> Array:
        """This site's share of the sums, which alone is uniformly random. The analyst adds the first two sites'."""

    @abstractmethod
    def open_steps_to_analyst(self, reached: SharedBits) -> Array:
        """For each column, this site's share of how many of its bits are set, all of which must come first.

        The analyst XORs the first two sites' bytes.
        """
