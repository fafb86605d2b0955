"""A data set whose shards the Dask workers read and keep. This process holds only the vocabulary and counts."""

import collections
import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.cluster.connection import Connection, connect
from comine.errors import ChangedShardError, InputError
from comine.limits import MAX_RECORDS
from comine.mining.graphs.collection import Graphs
from comine.mining.interfaces import Counter, Frequent, Prepared, Records, Space
from comine.mining.itemsets.transactions import Transactions
from comine.mining.levels import mine_by_counting
from comine.readers import shards
from comine.readers.options import ReadOptions
from comine.readers.source import Notes
from comine.study.options import Keep, Options
from comine.study.schema import Schema

# The shards of each data set that this process has used. Dask keeps a result for as long as its future lives.
_LOADED: dict[str, tuple[Connection, str, list[Any]]] = {}
_FAN_IN = 16  # vectors of counts that are added in one place


@dataclass(frozen=True)
class _Held:
    """A large value at a worker. Dask goes by the size to send the task to the value, not the value to the task."""

    value: Any
    size: int

    def __sizeof__(self) -> int:
        return self.size


@dataclass(frozen=True, eq=False)
class ClusterRecords:
    """Implements `mining.interfaces.Records`. `digests` pins every file, and the recipe, as it was when first read."""

    address: str
    files: list[str]
    digests: dict[str, str]
    reading: dict[str, Any]
    public: Sequence[Any] = ()  # the fields of the schema
    columns: Sequence[str] = ()
    records: int = 0
    unstated: Sequence[str] = ()

    def __len__(self) -> int:
        return self.records

    @property
    def schema(self) -> Schema:
        kind, columns, *rest = self.public
        return Schema(kind, tuple(columns), *rest)

    def prepared(self, options: Options) -> "_ClusterPrepared":
        connection, loaded = self.shards()
        connection.gather([connection.submit(_check, path, digest) for path, digest in self.digests.items()])
        nothing = Ragged.from_lists([])
        empty = (
            Transactions([], nothing, [], self.columns)
            if self.schema.kind == "itemsets"
            else Graphs([], nothing, nothing, [])
        )
        return _ClusterPrepared(
            connection, [connection.submit(_prepare, each, options) for each in loaded], empty.prepared(options)
        )

    def shards(self) -> tuple[Connection, list[Any]]:
        connection, key = connect(self.address), json.dumps([self.address, self.files, self.reading])
        identity = json.dumps(self.digests)
        if _LOADED.get(key, (None, None))[:2] != (connection, identity):
            files, guard = list(map(Path, self.files)), partial(_unchanged, self.digests)
            planned = shards.plan(files, ReadOptions(**self.reading), connection.submit, guard)
            _LOADED[key] = connection, identity, [connection.submit(_hold, shard) for shard in planned]
        return connection, _LOADED[key][2]


def read_on_cluster(address: str, path: Path, options: ReadOptions) -> tuple[Records, Notes]:
    """The workers must see the files, and any recipe, under the same paths."""
    connection = connect(address)
    options = replace(options, recipe=options.recipe and str(Path(options.recipe).absolute()))
    files = list(map(str, connection.gather([connection.submit(shards.list_files, path.absolute())])[0]))
    pinned = [*files, *[str(options.recipe)] * bool(options.recipe)]
    digests = dict(zip(pinned, connection.gather([connection.submit(_digest, each) for each in pinned]), strict=True))
    records = ClusterRecords(address, files, digests, asdict(options))
    summaries = connection.gather([connection.submit(_summary, shard) for shard in records.shards()[1]])
    filled = [summary for summary in summaries if summary[0]]
    shards.check_alike([schema for _, _, schema, _ in filled], path)
    if (total := sum(summary[0] for summary in filled)) > MAX_RECORDS:
        raise InputError(f"{path}: it has more than {MAX_RECORDS:,} records")
    described = replace(records, public=filled[0][2], columns=filled[0][3], records=total)
    return described, Notes.joined([summary[1] for summary in summaries])


def _digest(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _check(path: str, digest: str) -> None:
    if not Path(path).is_file() or _digest(path) != digest:
        raise ChangedShardError(f"{path} has changed since the data set was added; add it again")


@contextmanager
def _unchanged(digests: dict[str, str], file: Path) -> Iterator[None]:
    """The check follows the reading, so it also covers a change in the middle of it."""
    try:
        yield
    finally:
        _check(str(file), digests[str(file)])


def _hold(shard: shards.Shard) -> _Held:
    arrays = [field for field in vars(shard.records).values() if isinstance(field, Ragged)] if shard.records else []
    return _Held(shard, sum(array.nbytes for rows in arrays for array in rows))


def _summary(held: _Held) -> tuple[int, Notes, Any, Any]:
    records, notes = held.value
    return (len(records), notes, records.schema, getattr(records, "columns", ())) if records else (0, notes, None, ())


def _prepare(held: _Held, options: Options) -> _Held:
    return _Held(held.value.records and held.value.records.prepared(options), held.size)


def _census(held: _Held) -> tuple[int, dict[str, int]]:
    return (len(held.value), held.value.vocabulary()) if held.value else (0, {})


def _counter(held: _Held, keys: Sequence[str]) -> _Held:
    return _Held(held.value and held.value.counter(held.value.space(keys)), 3 * held.size)


def _count(held: _Held, request: _Held) -> Array | int:
    statistic, patterns = request.value
    if not held.value:
        return 0
    counts: Array = held.value.count(patterns) if statistic is None else held.value.over_holders(statistic, patterns)
    return counts


class _ClusterPrepared:
    """Implements `mining.interfaces.Prepared`. What depends on public values only is answered by an empty data set."""

    ids: Sequence[str] = ()

    def __init__(self, connection: Connection, parts: list[Any], empty: Prepared) -> None:
        self._connection, self._parts, self._records = connection, parts, 0
        self.kind, self.columns, self.space, self.catalog_keys = (
            empty.kind,
            empty.columns,
            empty.space,
            empty.catalog_keys,
        )
        self._vocabulary = collections.Counter[str]()
        for future in [connection.submit(_census, part) for part in parts]:
            ((records, vocabulary),) = connection.gather([future])
            self._records += records
            self._vocabulary.update(vocabulary)

    def __len__(self) -> int:
        return self._records

    def vocabulary(self) -> dict[str, int]:
        return self._vocabulary

    def counter(self, space: Space) -> Counter:
        keys = tuple(space.keys)
        return _ClusterCounter(
            self._connection, [self._connection.submit(partial(_counter, keys=keys), part) for part in self._parts]
        )

    def mine(self, min_count: int, max_size: int | None, keep: Keep, limit: int) -> Frequent:
        return mine_by_counting(self, min_count, max_size, keep, limit)


class _ClusterCounter(Counter):
    def __init__(self, connection: Connection, counters: list[Any]) -> None:
        self._connection, self._counters = connection, counters

    def count(self, patterns: Ragged) -> Array:
        return self._summed(None, patterns)

    def over_holders(self, statistic: Callable[[list[Array]], Array], patterns: Ragged) -> Array:
        return self._summed(statistic, patterns)

    def holders(self, patterns: Ragged) -> Iterator[Array]:
        raise InputError("where patterns occur is not known for records on a cluster")

    def _summed(self, statistic: Any, patterns: Ragged) -> Array:
        submit = self._connection.submit
        request = submit(partial(_Held, (statistic, patterns), patterns.values.nbytes))
        futures = [submit(_count, counter, request) for counter in self._counters]
        while len(futures) > _FAN_IN:
            futures = [submit(_add, *futures[start : start + _FAN_IN]) for start in range(0, len(futures), _FAN_IN)]
        return _add(*self._connection.gather(futures))


def _add(*counts: Any) -> Array:
    return np.asarray(sum(counts), np.int64)
