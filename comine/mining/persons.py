"""Records that belong to persons. `people` has a number for the person of each record."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from comine.base.kernel import kernel
from comine.base.ragged import Array, Ragged
from comine.mining.interfaces import Counter

_BATCH = 2048  # patterns, whose rows must fit 16 bits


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
        counts = [_distinct(self._numbered, batch) for batch in _in_batches(self.holders(patterns))]
        return np.concatenate([np.empty(0, np.int64), *counts])

    @cached_property
    def _numbered(self) -> Array:
        """The person of each record, as a number below that of the records."""
        _, numbers = np.unique(self._people, return_inverse=True)
        return numbers


def _in_batches(holders: Iterator[Array]) -> Iterator[Ragged]:
    while batch := list(islice(holders, _BATCH)):
        yield Ragged.from_lengths(np.concatenate(batch), list(map(len, batch)))


@kernel
def _distinct(people: Array, holders: Ragged) -> Array:
    """The number of persons in each row of records."""
    records, offsets = holders
    counts = np.zeros(len(offsets) - 1, np.int64)
    last_row = np.zeros(len(people), np.uint16)  # by person: 1 + the last row that counted them
    for row in range(len(counts)):
        found = 0
        for position in range(offsets[row], offsets[row + 1]):
            person = people[records[position]]
            found += last_row[person] != row + 1  # measured: a branch here is slower
            last_row[person] = row + 1
        counts[row] = found
    return counts
