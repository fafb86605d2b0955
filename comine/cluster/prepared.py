"""Records on a cluster under a study's conventions. No record or person spans shards, so every figure is a sum."""

import collections
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from operator import methodcaller
from typing import Any

from comine.base.progress import Report, silent
from comine.base.ragged import Array, Ragged
from comine.cluster import tasks
from comine.cluster.connection import Connection
from comine.errors import InputError
from comine.mining.interfaces import Counter, Frequent, Prepared, Space
from comine.mining.levels import mine_by_counting
from comine.study.options import Keep

_FAN_IN = 16  # vectors of counts that are added in one place


class ClusterPrepared:
    """Implements `mining.interfaces.Prepared`. What depends on public values only is answered by an empty data set."""

    ids: Sequence[str] = ()

    def __init__(self, connection: Connection, parts: list[Any], empty: Prepared) -> None:
        self._connection = connection
        self._parts = parts
        self.kind = empty.kind
        self.columns = empty.columns
        self.space = empty.space
        self.catalog_keys = empty.catalog_keys

        self._records = 0
        self._vocabulary = collections.Counter[str]()
        self._persons_by_records = collections.Counter[int]()
        for future in [connection.submit(tasks.take_census, part) for part in parts]:
            (census,) = connection.gather([future])
            self._records += census.records
            self._vocabulary.update(census.vocabulary)
            self._persons_by_records.update(census.persons_by_records)

    def __len__(self) -> int:
        return self._records

    def persons_by_records(self) -> Mapping[int, int]:
        return self._persons_by_records

    def vocabulary(self) -> dict[str, int]:
        return self._vocabulary

    def counter(self, space: Space) -> Counter:
        make_counter = partial(tasks.make_counter, keys=tuple(space.keys))
        counters = [self._connection.submit(make_counter, part) for part in self._parts]
        return _ClusterCounter(self._connection, counters)

    def mine(self, min_count: int, max_size: int | None, keep: Keep, limit: int, report: Report = silent) -> Frequent:
        return mine_by_counting(self, min_count, max_size, keep, limit, report)


class _ClusterCounter(Counter):
    def __init__(self, connection: Connection, counters: list[Any]) -> None:
        self._connection = connection
        self._counters = counters

    def count(self, patterns: Ragged) -> Array:
        return self._summed(methodcaller("count", patterns), patterns)

    def persons(self, patterns: Ragged) -> Array:
        return self._summed(methodcaller("persons", patterns), patterns)

    def over_holders(self, statistic: Callable[[list[Array]], Array], patterns: Ragged) -> Array:
        return self._summed(methodcaller("over_holders", statistic, patterns), patterns)

    def holders(self, patterns: Ragged) -> Iterator[Array]:
        raise InputError("where patterns occur is not known for records on a cluster")

    def _summed(self, question: Callable[[Counter], Array], patterns: Ragged) -> Array:
        """Put a question about the patterns to each shard's counter."""
        submit = self._connection.submit
        request = submit(partial(tasks.Held, question, patterns.values.nbytes))
        futures = [submit(tasks.answer, counter, request) for counter in self._counters]
        while len(futures) > _FAN_IN:
            starts = range(0, len(futures), _FAN_IN)
            futures = [submit(tasks.add, *futures[start : start + _FAN_IN]) for start in starts]
        return tasks.add(*self._connection.gather(futures))
