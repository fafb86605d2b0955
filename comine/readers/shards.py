"""A data set in many files, as shards that can be counted apart.

A file is a shard, unless records or persons can span files. Then the rows are dealt out afresh by a hash of their
id, and of their person, so that each lies whole in one shard. The steps are plain functions, which `submit` runs
here or on a cluster.
"""

import glob
import zlib
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from operator import getitem
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from comine.base.labels import fold
from comine.base.ragged import Ragged
from comine.errors import InputError
from comine.mining.graphs.collection import Graphs
from comine.mining.interfaces import Records
from comine.mining.itemsets.transactions import Transactions
from comine.readers.files import read_records, read_table, records_of
from comine.readers.options import ReadOptions
from comine.readers.source import FILE_SHIFT, Notes, Source
from comine.readers.table import Column, Table

Submit = Callable[..., Any]


class Shard(NamedTuple):
    records: Any  # None if no row fell to it
    notes: Notes


def list_files(path: Path) -> list[Path]:
    """What a path stands for: itself, the matches of a glob, or the data files of a folder."""
    if path.is_file() or any(path.glob("*_A.txt*")):
        return [path]
    found = path.iterdir() if path.is_dir() else map(Path, glob.glob(str(path)))
    files = sorted(each for each in found if each.is_file() and not each.name.startswith((".", "_", "~$")))
    if not files:
        raise InputError(f"{path}: there is no such file{', or the folder is empty' * path.is_dir()}")
    if len(extensions := {Source(each, ReadOptions()).extension for each in files}) > 1:
        raise InputError(f"{path} has files of several kinds ({' '.join(sorted(extensions))}); choose some with a glob")
    return files


def plan(files: Sequence[Path], options: ReadOptions, submit: Submit, guard: Callable[[Path], Any]) -> list[Any]:
    """Submit the steps that give the shards. Each file is read within the context that `guard` gives for it."""
    spanning = {"long": options.id_column, "events": options.id_column, "edges": ["graph"]}.get(options.layout or "")
    keys = [key for key in (spanning, options.person_column and [options.person_column]) if key]
    if not keys or len(files) == 1:
        return [submit(_read_whole, file, options, guard) for file in files]
    tables = [submit(_read_rows, files, position, options, guard) for position in range(len(files))]
    for key in keys:
        dealt = [submit(_deal, table, key, len(files), spanning if key is not keys[0] else None) for table in tables]
        tables = [submit(_join, *(submit(getitem, hands, hand) for hands in dealt)) for hand in range(len(files))]
    return [submit(_convert, table) for table in tables]


def _read_whole(file: Path, options: ReadOptions, guard: Callable[[Path], Any]) -> Shard:
    with guard(file):
        return Shard(read_records(source := Source(file, options)), source.notes)


def _read_rows(files: Sequence[Path], position: int, options: ReadOptions, guard: Callable[[Path], Any]) -> Table:
    with guard(files[position]):
        table = read_table(Source(files[position], options))
    return Table(replace(table.source, files=files), table.columns, table.lines + (position << FILE_SHIFT))


def _deal(table: Table, key: Sequence[str], hands: int, record_key: Sequence[str] | None) -> list[Table]:
    if record_key:
        table.people(table.groups(record_key)[0])  # a record must have one person, or this would split it
    hashes = np.zeros(len(table.lines), np.int64)
    for column in map(table.__getitem__, key):
        hashes += np.array([zlib.crc32(fold(value).encode()) for value in column.values], np.int64)[column.codes]
    dealt = []
    for hand in range(hands):
        part = table.where(hashes % hands == hand)
        source = replace(table.source, notes=Notes() if hand else table.source.notes)
        dealt.append(Table(source, {name: column.trimmed() for name, column in part.columns.items()}, part.lines))
    return dealt


def _join(*tables: Table) -> Table:
    for table in tables:
        if set(map(fold, table.columns)) != set(map(fold, tables[0].columns)):
            raise InputError(f"{table.source.path} and {tables[0].source.path} have different columns")
    columns = {name: Column.joined([table[name] for table in tables]) for name in tables[0].columns}
    source = replace(tables[0].source, notes=Notes.joined([table.source.notes for table in tables]))
    return Table(source, columns, np.concatenate([table.lines for table in tables]))


def _convert(table: Table) -> Shard:
    table = replace(table, source=replace(table.source, notes=Notes.joined([table.source.notes])))  # may run again
    return Shard(records_of(table) if len(table.lines) else None, table.source.notes)


def check_alike(schemas: Sequence[Any], path: Path) -> None:
    if len(set(schemas)) != 1:
        raise InputError(f"{path}: its files differ: {' and '.join(sorted(map(str, set(schemas)))) or 'no records'}")


def read_all(path: Path, options: ReadOptions) -> tuple[Records, Notes]:
    """Read a file, a glob or a folder in this process."""
    files = list_files(path)
    shards = plan(files, options, lambda step, *arguments: step(*arguments), nullcontext)
    parts = [shard.records for shard in shards if shard.records is not None]
    check_alike([part.schema for part in parts], path)
    return parts[0] if len(files) == 1 else _joined(parts, files), Notes.joined([shard.notes for shard in shards])


def _joined(parts: list[Any], files: list[Path]) -> Records:
    """Labels may repeat in the joined table; preparing the records merges them."""
    shifts = np.cumsum([0, *(len(part.labels) for part in parts)], dtype=np.int32)

    def rows(field: str, first: int = 0, step: int = 1) -> Ragged:
        for part, shift in zip(parts, shifts, strict=False):
            getattr(part, field).values[first::step] += shift
        return Ragged.joined(getattr(part, field) for part in parts)

    ids, people = [name for place, part in enumerate(parts) for name in _ids(part, files, place)], None
    if parts[0].people is not None:  # no person is in two parts
        people = np.concatenate([part.people.astype(np.int64) * len(parts) + place for place, part in enumerate(parts)])
    common: dict[str, Any] = {
        "labels": [label for part in parts for label in part.labels],
        "ids": ids,
        "people": people,
    }
    if isinstance(parts[0], Transactions):
        return replace(parts[0], rows=rows("rows"), **common)
    joined: Graphs = replace(parts[0], vertices=rows("vertices"), edges=rows("edges", 2, 3), **common)
    return joined


def _ids(part: Any, files: list[Path], place: int) -> Sequence[str]:
    """Records with no id of their own go by file and line. Rows that were dealt out carry their file."""
    if not isinstance(part.ids, np.ndarray):
        return list(part.ids)
    places = np.full(len(part), place) if part.people is None else part.ids >> FILE_SHIFT
    return [
        f"{files[file].name}:{line % (1 << FILE_SHIFT)}" for file, line in zip(places, part.ids.tolist(), strict=True)
    ]
