"""Records that belong to persons. `people` has a number for the person of each record."""

from collections.abc import Iterator

import numpy as np

from comine.base.kernel import leaf
from comine.base.ragged import Array, Ragged
from comine.mining.interfaces import Counter


def within_quota(people: Array, most: int) -> Array:
    """Which records are among the first `most` of their person. No other person's records affect that."""
    order = np.argsort(people, kind="stable")
    sorted_people = people[order]
    earlier_records = np.arange(len(people)) - np.searchsorted(sorted_people, sorted_people)
    kept = np.empty(len(people), bool)
    kept[order] = earlier_records < most
    return kept


def persons_by_records(people: Array | None, records: int) -> dict[int, int]:
    """Implements `Prepared.persons_by_records`."""
    if people is None:
        return {1: records}
    _, records_of_each = np.unique(people, return_counts=True)
    sizes, persons = np.unique(records_of_each, return_counts=True)
    return dict(zip(sizes.tolist(), persons.tolist(), strict=True))


def knowing_persons(counter: Counter, people: Array | None) -> Counter:
    return counter if people is None else _PersonCounter(counter, people)


class _PersonCounter(Counter):
    def __init__(self, counter: Counter, people: Array) -> None:
        self._counter = counter
        self._people = people

    def count(self, patterns: Ragged) -> Array:
        return self._counter.count(patterns)

    def holders(self, patterns: Ragged) -> Iterator[Array]:
        return self._counter.holders(patterns)

    def persons(self, patterns: Ragged) -> Array:
        distinct, people = np.unique(self._people, return_inverse=True)
        last_seen = np.full(len(distinct), -1, np.int64)
        found = (_distinct(people, holders, last_seen, row) for row, holders in enumerate(self.holders(patterns)))
        return np.fromiter(found, np.int64, patterns.height)


@leaf
def _distinct(people: Array, holders: Array, last_seen: Array, row: int) -> int:
    """The number of persons among the holders. `last_seen` has for each person the last row that counted them."""
    found = 0
    for record in holders:
        if last_seen[people[record]] != row:
            last_seen[people[record]] = row
            found += 1
    return found
