"""A data set whose shards the Dask workers read and keep. This process holds only the vocabulary and counts."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from comine.cluster import tasks
from comine.cluster.connection import Connection, connect
from comine.cluster.prepared import ClusterPrepared
from comine.errors import InputError
from comine.limits import MAX_RECORDS
from comine.mining.interfaces import Records, StoredRecords
from comine.readers import shards
from comine.readers.options import ReadOptions
from comine.readers.source import Notes
from comine.study.kinds import KINDS
from comine.study.options import Options
from comine.study.schema import Schema


class _Loaded(NamedTuple):
    connection: Connection
    digests: dict[str, str]
    shards: list[Any]


# The shards of each data set that this process has used. Dask keeps a result for as long as its future lives.
_LOADED: dict[str, _Loaded] = {}
# A snapshot of format 1 lacks these options, and its files must still be read as they were.
_READING_OF_FORMAT_1: dict[str, Any] = {"numbers": "as-written", "ids": "across-files"}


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

    def prepared(self, options: Options, others: bool = False) -> ClusterPrepared:
        connection, loaded = self.shards()
        connection.gather([connection.submit(tasks.check, path, digest) for path, digest in self.digests.items()])
        parts = [connection.submit(tasks.prepare, shard, options, others) for shard in loaded]
        records_class: type[StoredRecords] = KINDS[self.schema.kind].records.load()
        return ClusterPrepared(connection, parts, records_class.empty(self.columns).prepared(options))

    def shards(self) -> tuple[Connection, list[Any]]:
        connection = connect(self.address)
        key = json.dumps([self.address, self.files, self.reading])
        loaded = _LOADED.get(key)
        if loaded is None or loaded.connection is not connection or loaded.digests != self.digests:
            files = list(map(Path, self.files))
            guard = partial(tasks.unchanged, self.digests)
            options = ReadOptions(**_READING_OF_FORMAT_1 | self.reading)
            planned = shards.plan(files, options, connection.submit, guard)
            held = [connection.submit(tasks.hold, shard) for shard in planned]
            loaded = _LOADED[key] = _Loaded(connection, self.digests, held)
        return connection, loaded.shards


def read_on_cluster(address: str, path: Path, options: ReadOptions) -> tuple[Records, Notes]:
    """The workers must see the files, and any recipe, under the same paths."""
    connection = connect(address)
    (found,) = connection.gather([connection.submit(shards.list_files, path.absolute())])
    files = list(map(str, found))
    pinned = list(files)
    if options.recipe:
        recipe = str(Path(options.recipe).absolute())
        options = replace(options, recipe=recipe)
        pinned.append(recipe)
    digests = connection.gather([connection.submit(tasks.digest_of, each) for each in pinned])
    records = ClusterRecords(address, files, dict(zip(pinned, digests, strict=True)), asdict(options))

    _, loaded = records.shards()
    summaries: list[tasks.Summary] = connection.gather([connection.submit(tasks.summarize, each) for each in loaded])
    filled = [summary for summary in summaries if summary.records]
    shards.check_alike([summary.schema for summary in filled], path)
    total = sum(summary.records for summary in filled)
    if total > MAX_RECORDS:
        raise InputError(f"{path}: it has more than {MAX_RECORDS:,} records")
    described = replace(records, public=filled[0].schema, columns=filled[0].columns, records=total)
    return described, Notes.joined([summary.notes for summary in summaries])
