"""How the members' terms reach the two computing sites (as in Prio; Corrigan-Gibbs and Boneh, 2017).

In: a term from every site, for each row. Out: at the computing sites, additive shares of each sum, modulo a power of
two. Either computing site alone learns nothing. The two together can add up a member's shares, and so learn its terms.

A member gives one computing site a seed, once. That site's share of each term is the seed's next random number, and
the member sends the other site the term less that number.
"""

from abc import ABC, abstractmethod

import numpy as np

from comine.base.ragged import Array
from comine.secure.links import Links
from comine.secure.shares import SharedNumbers
from comine.secure.symmetric import KEY_BYTES, Keystream, fresh_seed
from comine.v1.peer_pb2 import Step

_SLICE = 2**19  # terms in a message
# Members have little to do, and would run far ahead. After so many bytes they wait, which bounds the others' inboxes.
_BYTES_AHEAD = 2**22
_NOTHING = np.empty(0, np.uint8)


class Feed(ABC):
    def __init__(self, links: Links) -> None:
        self._links = links
        self._bytes_ahead = 0

    def summed(self, terms: Array, width: int) -> SharedNumbers:
        """The shares are right in their lowest `width` bits. A member gets zeros."""
        words = terms.astype(np.min_scalar_type(2**width - 1)).ravel()
        for start in range(0, len(words), _SLICE):
            if self._bytes_ahead >= _BYTES_AHEAD:
                self.announced(Step.STEP_GO_ON, _NOTHING)
            part = words[start : start + _SLICE]
            self._to_shares(part)
            self._bytes_ahead += part.nbytes
        return SharedNumbers(words.astype(np.int64).reshape(terms.shape))

    def announced(self, step: Step.ValueType, values: Array) -> Array:
        """Public values that the computing sites have. Of a member's `values` only the shape and the type count."""
        self._bytes_ahead = 0
        if self._links.is_member:
            return self._links.hear(step, like=values)
        self._links.tell_members(step, values)
        return values

    @abstractmethod
    def _to_shares(self, words: Array) -> None:
        """Replace this site's terms by its shares of the sums."""


class Giving(Feed):
    """At a member."""

    def __init__(self, links: Links) -> None:
        super().__init__(links)
        seed = fresh_seed()
        (holder,) = (channel for channel in links.computing if channel is not links.receiver)
        holder.send(Step.STEP_SEED, seed)
        self._masks = Keystream(seed)

    def _to_shares(self, words: Array) -> None:
        masks = self._masks.array(len(words), words.dtype)
        self._links.receiver.send(Step.STEP_SHARES, words - masks)
        words[:] = 0


class Taking(Feed):
    """At a computing site."""

    def __init__(self, links: Links) -> None:
        super().__init__(links)
        seeding = [channel for channel in links.members if channel not in links.senders]
        self._masks = [Keystream(channel.receive(Step.STEP_SEED, KEY_BYTES).tobytes()) for channel in seeding]

    def _to_shares(self, words: Array) -> None:
        for masks in self._masks:
            words += masks.array(len(words), words.dtype)
        for channel in self._links.senders:
            words += channel.receive(Step.STEP_SHARES, len(words), words.dtype)
