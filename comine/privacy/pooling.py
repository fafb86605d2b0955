"""How a mechanism combines the sites' noisy values. It is written once over this, for any number of sites."""

from typing import Protocol

import numpy as np

from comine.base.ragged import Array


class Pooling(Protocol):
    @property
    def sites(self) -> int: ...

    def public(self, value: int) -> int:
        """This site's part of a public value, which must enter a sum only once."""

    def total(self, values: Array) -> Array:
        """Show the values, and add the other sites'."""

    def union(self, keys: list[str]) -> list[str]:
        """Show the keys, and join the other sites'. Sorted."""

    def at_least(self, margins: Array, rank: int) -> bool:
        """Show only whether at least `rank` of the summed margins are at least 0."""

    def argmax(self, scores: Array) -> int:
        """Show only where the summed score is greatest; the last place if several."""


class Alone:
    """Implements `Pooling` for a single site."""

    sites = 1

    def public(self, value: int) -> int:
        return value

    def total(self, values: Array) -> Array:
        return values

    def union(self, keys: list[str]) -> list[str]:
        return sorted(keys)

    def at_least(self, margins: Array, rank: int) -> bool:
        return bool(np.count_nonzero(margins >= 0) >= rank)

    def argmax(self, scores: Array) -> int:
        places_from_the_end = int(scores[::-1].argmax())
        return len(scores) - 1 - places_from_the_end
