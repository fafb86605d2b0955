"""Reading a path: in this process as one data set, or on a cluster as shards that are counted apart.

A file is a shard, unless records or persons can span files. Then the rows are dealt out afresh by a hash of their
id, and of their person, so that each lies whole in one shard. The steps are plain functions, which `submit` runs.
"""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from operator import getitem
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from comine.base.text import fold
from comine.mining.interfaces import Records
from comine.readers import folders
from comine.readers.cells.numbers import by_value
from comine.readers.files import has_columns, read_bare, read_table, records_of, with_recipe
from comine.readers.finishing import finish
from comine.readers.folders import check_alike as check_alike
from comine.readers.folders import list_files as list_files
from comine.readers.formats.numeric_folder import read_numeric_folder
from comine.readers.layouts import ids
from comine.readers.options import ReadOptions
from comine.readers.source import Notes, Source
from comine.readers.table import Table

Submit = Callable[..., Any]
Guard = Callable[[Path], Any]

_MOST_HANDS = 64  # each passes rows to each, so the number of steps is the square of this


class Shard(NamedTuple):
    records: Any  # None if no record fell to it
    notes: Notes


def read_all(path: Path, options: ReadOptions) -> tuple[Records, Notes]:
    """Read a file, a glob or a folder in this process."""
    files = list_files(path)
    if len(files) == 1:
        return _read_file(Source(files[0], options))
    folders.check_one_type(files, options)
    if has_columns(Source(files[0], options)):
        table = folders.joined_tables(*(folders.table_of_file(files, place, options) for place in range(len(files))))
        source = replace(table.source, path=path, is_part=False)
        table = with_recipe(replace(table, source=source))
        ids.check_no_restart(_openings(table))
        records = records_of(table)
    else:
        source = Source(path, options, files=files)
        records = read_numeric_folder(source) or _read_one_by_one(source)
    return finish(source, records), source.notes


def _read_one_by_one(source: Source) -> Any:
    parts = [Source(file, source.options, is_part=True) for file in source.files]
    records = folders.joined_records(source, map(read_bare, parts))
    source.notes = Notes.joined([part.notes for part in parts])
    return records


def _read_file(source: Source) -> Shard:
    if has_columns(source):
        return _convert(with_recipe(read_table(source)))
    return _finished(source, read_bare(source))


def _convert(table: Table) -> Shard:
    if table.source.is_part and not len(table):
        return Shard(None, table.source.notes)
    return _finished(table.source, records_of(table))


def _finished(source: Source, records: Any) -> Shard:
    if source.is_part and not len(records):
        return Shard(None, source.notes)
    return Shard(finish(source, records), source.notes)


def plan(files: Sequence[Path], options: ReadOptions, submit: Submit, guard: Guard) -> list[Any]:
    """Submit the steps that give the shards. Each file is read within the context that `guard` gives for it."""
    folders.check_one_type(files, options)
    first = Source(files[0], options)
    records_span = bool(options.record_key) and options.ids != "per-file" and first.file_type != "xes"
    if len(files) == 1 or not (records_span or options.person_column):
        return [submit(_read_shard, file, options, len(files) > 1, guard) for file in files]

    batches = np.array_split(np.arange(len(files)), min(len(files), _MOST_HANDS))
    tables = [submit(_read_batch, files, batch.tolist(), options, guard) for batch in batches]
    checked = submit(_check_no_restart, *(submit(_openings, table) for table in tables))
    if records_span:
        tables = _redealt(tables, _deal_by_record, submit)
    if options.person_column:
        tables = _redealt(tables, _deal_by_person, submit)
    return [submit(_convert_afresh, table, checked) for table in tables]


def _redealt(tables: list[Any], deal: Callable[[Table, int], list[Table]], submit: Submit) -> list[Any]:
    dealt = [submit(deal, table, len(tables)) for table in tables]
    hands = range(len(tables))
    return [submit(folders.joined_tables, *(submit(getitem, each, hand) for each in dealt)) for hand in hands]


def _read_shard(file: Path, options: ReadOptions, is_part: bool, guard: Guard) -> Shard:
    with guard(file):
        return _read_file(Source(file, options, is_part=is_part))


def _read_batch(files: Sequence[Path], places: list[int], options: ReadOptions, guard: Guard) -> Table:
    tables = []
    for place in places:
        with guard(files[place]):
            tables.append(folders.table_of_file(files, place, options))
    return with_recipe(folders.joined_tables(*tables))


def _openings(table: Table) -> list[ids.Opening]:
    return ids.openings(table) if ids.scope_is_unstated(table.source.options) else []


def _check_no_restart(*openings: list[ids.Opening]) -> None:
    ids.check_no_restart(chain.from_iterable(openings))


def _deal_by_record(table: Table, hands: int) -> list[Table]:
    return _deal(table, table.source.options.record_key, hands)


def _deal_by_person(table: Table, hands: int) -> list[Table]:
    options = table.source.options
    name = options.person_column or ""
    if options.record_key and len(table):
        ids.per_record(table, name, ids.number_rows(table).owners)  # it must have one person, or this would split it
    return _deal(table, [name], hands)


def _deal(table: Table, key: Sequence[str], hands: int) -> list[Table]:
    """Cells that could be meant as the same go to the same hand. The first hand takes the notes."""
    if not len(table):
        key = ()
        table = replace(table, columns={})
    hashes = np.zeros(len(table), np.int64)
    for name in key:
        values, codes = table[name]
        hashes += np.array([zlib.crc32(by_value(fold(value)).encode()) for value in values], np.int64)[codes]
    sources = [table.source, *(replace(table.source, notes=Notes()) for _ in range(hands - 1))]
    return [replace(table.where(hashes % hands == hand).trimmed(), source=sources[hand]) for hand in range(hands)]


def _convert_afresh(table: Table, _checked: None) -> Shard:
    """A step may run again, so it leaves the notes of its table as they are."""
    notes = Notes.joined([table.source.notes])
    return _convert(replace(table, source=replace(table.source, notes=notes)))
