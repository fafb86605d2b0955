"""The steps that run on the Dask workers. A shard to which no row fell is held as None."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.errors import ChangedShardError
from comine.mining.interfaces import Counter
from comine.readers.shards import Shard
from comine.readers.source import Notes
from comine.study.options import Options

_COUNTER_GROWTH = 3  # about how many times the size of its records a counter takes


@dataclass(frozen=True)
class Held:
    """A large value at a worker. Dask goes by the size to send the task to the value, not the value to the task."""

    value: Any
    size: int

    def __sizeof__(self) -> int:
        return self.size


class Summary(NamedTuple):
    notes: Notes
    records: int = 0
    schema: Any = None
    columns: Sequence[str] = ()


class Census(NamedTuple):
    records: int
    vocabulary: Mapping[str, int]
    persons_by_records: Mapping[int, int]


def digest_of(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check(path: str, digest: str) -> None:
    if not Path(path).is_file() or digest_of(path) != digest:
        raise ChangedShardError(f"{path} has changed since the data set was added; add it again")


@contextmanager
def unchanged(digests: dict[str, str], file: Path) -> Iterator[None]:
    """The check follows the reading, so it also covers a change in the middle of it."""
    try:
        yield
    finally:
        check(str(file), digests[str(file)])


def hold(shard: Shard) -> Held:
    fields = vars(shard.records).values() if shard.records else []
    size = sum(rows.values.nbytes + rows.offsets.nbytes for rows in fields if isinstance(rows, Ragged))
    return Held(shard, size)


def summarize(held: Held) -> Summary:
    records, notes = held.value
    if not records:
        return Summary(notes)
    return Summary(notes, len(records), records.schema, getattr(records, "columns", ()))


def prepare(held: Held, options: Options, others: bool) -> Held:
    records = held.value.records
    return Held(records.prepared(options, others) if records else None, held.size)


def take_census(held: Held) -> Census:
    prepared = held.value
    if not prepared:
        return Census(0, {}, {})
    return Census(len(prepared), prepared.vocabulary(), prepared.persons_by_records())


def make_counter(held: Held, keys: Sequence[str]) -> Held:
    prepared = held.value
    counter = prepared.counter(prepared.space(keys)) if prepared else None
    return Held(counter, _COUNTER_GROWTH * held.size)


def answer(held: Held, request: Held) -> Array | int:
    question: Callable[[Counter], Array] = request.value
    return 0 if held.value is None else question(held.value)


def add(*counts: Any) -> Array:
    return np.asarray(sum(counts), np.int64)
