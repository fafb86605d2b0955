"""A data set in many files: finding them, and joining their tables or their records."""

import glob
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from comine.base.labels import numbering
from comine.base.text import fold
from comine.errors import InputError
from comine.readers import kinds
from comine.readers.files import read_table
from comine.readers.formats.tu import is_tu_folder
from comine.readers.options import ReadOptions
from comine.readers.source import FILE_SHIFT, Notes, Source
from comine.readers.table import Column, Table

_HIDDEN = (".", "_", "~$")  # as of Spark's _SUCCESS, and of the lock on an open workbook


def list_files(path: Path) -> list[Path]:
    """What a path stands for: itself, the matches of a glob, or the data files of a folder."""
    if path.is_file() or is_tu_folder(path):
        return [path]
    found = path.iterdir() if path.is_dir() else map(Path, glob.glob(str(path)))
    files = sorted(each for each in found if each.is_file() and not each.name.startswith(_HIDDEN))
    if not files:
        raise InputError(f"{path}: the folder is empty" if path.is_dir() else f"{path}: there is no such file")
    return files


def check_one_type(files: Sequence[Path], options: ReadOptions) -> None:
    sources = [Source(file, options) for file in files]
    if len({source.file_type for source in sources}) > 1:
        extensions = " ".join(sorted({source.extension or "none" for source in sources}))
        raise InputError(f"{files[0].parent} has files of several kinds ({extensions}); choose some with a glob")


def check_alike(schemas: Sequence[Any], path: Path) -> None:
    if not schemas:
        raise InputError(f"{path}: it is empty: its files have no records")
    if len(set(schemas)) > 1:
        raise InputError(f"{path}: its files differ: {' and '.join(sorted(map(str, set(schemas))))}")


def table_of_file(files: Sequence[Path], place: int, options: ReadOptions) -> Table:
    """The table of one of the files, with lines that say which."""
    table = read_table(Source(files[place], options, is_part=True))
    return Table(replace(table.source, files=files), table.columns, table.lines + (place << FILE_SHIFT))


def joined_tables(*tables: Table) -> Table:
    """One below the other. Where the columns are the items or only slots for them, a file need not have them all."""
    headed = [table for table in tables if table.columns] or [tables[0]]
    first = headed[0]
    names = dict.fromkeys(first.columns)
    for table in headed:
        if table.columns.keys() == names.keys():
            continue
        known = set(map(fold, names))
        if first.source.options.layout not in ("wide", "onehot") and set(map(fold, table.columns)) != known:
            raise InputError(f"{table.source.path} and {first.source.path} have different columns")
        names |= dict.fromkeys(name for name in table.columns if fold(name) not in known)
    columns = {
        name: Column.joined(table[name] if table.has(name) else Column.blank(len(table)) for table in headed)
        for name in names
    }
    source = replace(first.source, notes=Notes.joined([table.source.notes for table in tables]))
    return Table(source, columns, np.concatenate([table.lines for table in headed]))


def joined_records(source: Source, parts: Iterable[Any]) -> Any:
    """The records of each of `source.files`, which have no columns and so no persons."""
    labels: dict[str, int] = numbering()
    filled, numbers = [], []
    for place, part in enumerate(parts):
        if len(part):
            numbers.append(np.fromiter(map(labels.__getitem__, part.labels), np.int32))
            filled.append((place, replace(part, labels=())))  # most are repeats, which would fill the memory
    if not filled:
        return part
    records = [each for _, each in filled]
    check_alike([each.schema for each in records], source.path)
    if isinstance(records[0].ids, np.ndarray):  # they are lines
        ids = source.places(np.concatenate([part.ids + (place << FILE_SHIFT) for place, part in filled]))
    else:
        ids = [name for part in records for name in part.ids]
    joined = replace(kinds.stacked(records[0], records, numbers), labels=list(labels), ids=ids)
    if joined.classes is None:
        return joined
    class_names, classes = Column.joined(Column(part.class_names, part.classes) for part in records)
    return replace(joined, classes=classes, class_names=class_names)
