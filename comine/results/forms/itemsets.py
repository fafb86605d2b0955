"""An itemset is a row of the numbers of its labels."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.results.forms import Spell, all_below
from comine.results.rows import Itemset

_RANK_BITS = 32
_RANK_MASK = (1 << _RANK_BITS) - 1


class ItemsetForm:
    """Implements `Form`."""

    row_type: ClassVar[type] = Itemset

    def __init__(self, labels: Sequence[str]) -> None:
        unsorted = np.array(labels, object)
        order = np.argsort(unsorted)
        self._alphabet = unsorted[order]
        self._ranks = np.argsort(order)

    def is_valid(self, table: Ragged) -> bool:
        return all_below(table.values, len(self._alphabet))

    def sizes(self, table: Ragged) -> Array:
        return table.lengths

    def labels_in(self, table: Ragged) -> list[Ragged]:
        return [table]

    def shapes(self, table: Ragged, spell: Spell) -> dict[str, list[Any]]:
        """Items come in alphabetical order."""
        # With its row in the high bits, each item stays within that row through one sort of them all.
        keys = table.owners << _RANK_BITS | self._ranks[table.values]
        ranks = np.sort(keys) & _RANK_MASK
        used = np.flatnonzero(np.bincount(ranks))
        spelled = np.empty(len(self._alphabet), object)
        spelled[used] = [spell(label) for label in self._alphabet[used]]
        return {"items": table.split(tuple(spelled[ranks].tolist()))}
