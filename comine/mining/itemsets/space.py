"""The public lattice of itemsets. A row lists items in rising order, and candidates come in dictionary order."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from comine.base.ragged import Array, Ragged, ranges
from comine.errors import ProtocolError
from comine.mining.itemsets import apriori
from comine.mining.itemsets.excess import fewest_to_pass
from comine.mining.itemsets.lookup import ABSENT, index_of, parent_rows
from comine.mining.witnesses import Witness

_MOST_WITNESSES = 64
_SEPARATOR = b"\xff"  # no UTF-8 text holds that byte


class ItemsetSpace(NamedTuple):
    """Implements `mining.interfaces.Space`."""

    keys: Sequence[str]

    @property
    def labels(self) -> Sequence[str]:
        return self.keys

    def spelled(self, patterns: Ragged) -> Ragged:
        return patterns

    def labels_of(self, key: str) -> set[str]:
        return {key}

    def catalog_lines(self) -> set[str]:
        return set(self.keys)

    def names(self, patterns: Ragged) -> list[bytes]:
        rows = patterns.split([self.keys[item] for item in patterns.values.tolist()])
        return [_SEPARATOR.join(sorted(map(str.encode, row))) for row in rows]

    def seeds(self) -> Ragged:
        return Ragged.from_matrix(np.arange(len(self.keys))[:, None])

    def extend(self, level: Ragged) -> Iterator[Ragged]:
        """`level` must be in dictionary order."""
        if level.height:
            yield from apriori.candidates(level)

    def parents(self, patterns: Ragged) -> Ragged:
        """Entry j of a row is the itemset without its item j. A single item has no parents."""
        lengths = patterns.lengths
        rows = parent_rows(index_of(patterns))
        if (rows == ABSENT).any():  # only false answers of a peer can bring that about
            raise ProtocolError("a frequent itemset has a subset that is not")
        return Ragged.from_lengths(rows, np.where(lengths > 1, lengths, 0))

    def diamonds(self, parents: Ragged) -> Array:
        """X, X + i, X + i + j and X + j. The sum counts the records that hold X but neither item.

        There is one for each pair of places, i before j, in each itemset of three or more items.
        """
        owners = parents.owners
        places = ranges(np.zeros(parents.height, np.int64), parents.lengths)
        earlier_places = np.where(parents.lengths[owners] > 2, places, 0)  # how many pair up with each entry
        entry_of_j = np.repeat(np.arange(len(places)), earlier_places)
        place_of_i = ranges(np.zeros_like(places), earlier_places)

        wholes = owners[entry_of_j]
        without_j = parents.values[entry_of_j]
        without_i = parents.values[parents.offsets[wholes] + place_of_i]
        without_both = parents.values[parents.offsets[without_j] + place_of_i]
        return np.stack([without_both, without_j, wholes, without_i], axis=1)

    def witnesses(self, level: Ragged, max_size: int | None, limit: int) -> list[Witness]:
        """A prefix and its group of siblings, if together their items have more subsets than `limit`."""
        rows, starts = apriori.sibling_groups(level)
        prefix_size = rows.shape[1] - 1
        if not prefix_size:
            return []
        sizes = prefix_size + np.diff(starts)
        witnesses = []
        for group in np.flatnonzero(sizes > np.log2(limit))[:_MOST_WITNESSES]:
            siblings = rows[starts[group] : starts[group + 1]]
            picks = fewest_to_pass(prefix_size, len(siblings), max_size, limit)
            if picks is not None:
                prefix = siblings[0, :-1].tolist()
                witnesses.append(Witness(prefix, siblings.tolist(), picks, whole=prefix + siblings[:, -1].tolist()))
        return witnesses
