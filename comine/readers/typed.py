"""Tables whose cells have types: workbooks, Parquet files and DataFrames. Every cell becomes text."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, time
from functools import partial
from typing import Any

import numpy as np

from comine.base.extras import need
from comine.base.labels import clean, fold
from comine.errors import InputError
from comine.readers.header import Row
from comine.readers.source import Source
from comine.readers.table import Column, Table, Wanted, assemble, choose_columns

_CELL = re.compile(rb"""<(?:\w+:)?c\s(?:[^>]*?\s)?r=["']([A-Za-z]{1,9})(\d{1,12})""")


def as_text(value: Any) -> str:
    """As a spreadsheet shows it: 7.0 is 7, and midnight is no part of a date."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, datetime) and value.tzinfo is None and value.time() == time():
        return str(value.date())
    return str(value)


def sheet_rows(source: Source) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    source.unit, content = "row", io.BytesIO(b"".join(source.chunks()))
    try:
        _check_workbook(source, content)
        content.seek(0)
        workbook = CalamineWorkbook.from_filelike(content)
        load = partial(workbook.get_sheet_by_name, load_merged_cells=True)
        if wanted := source.options.sheet:
            sheets = [load(name) for name in workbook.sheet_names if fold(name) == fold(wanted)]
        else:
            shown = [each.name for each in workbook.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
            sheets = [sheet for name in shown if (sheet := load(name)).height]
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        NotImplementedError,
        RuntimeError,
        EOFError,
        ValueError,
    ) as error:
        raise (
            error if isinstance(error, InputError) else source.error(f"it is not a readable workbook ({error})")
        ) from error
    if len(sheets) > 1 or (wanted and not sheets):
        raise source.error(f"choose a --sheet from: {', '.join(workbook.sheet_names)}")
    rows = sheets[0].to_python(skip_empty_area=False) if sheets else []
    for (top, left), (bottom, _) in (sheets and sheets[0].merged_cell_ranges) or ():
        for row in rows[top + 1 : bottom + 1]:  # a cell that is merged downward stands for each of its rows
            row[left : left + 1] = rows[top][left : left + 1]
    for number, row in enumerate(rows, 1):
        if number > (source.options.title_lines or 0) and "".join(cells := list(map(as_text, row))).strip():
            yield number, cells


def _check_workbook(source: Source, content: io.BytesIO) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away could take all the memory."""
    with zipfile.ZipFile(content) as archive:
        source.check_expansion(sum(member.file_size for member in archive.infolist()))
        for member in archive.namelist():
            text = archive.read(member)
            places = _CELL.findall(text) if "worksheets/" in member.lower() else []
            if places:
                columns, rows = zip(*places, strict=True)
                widest = max(set(columns), key=lambda letters: (len(letters), letters)).upper()
                width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(widest)))
                if width * max(map(int, set(rows))) > max(2**22, 20 * len(places)):
                    raise source.error("a sheet's cells are spread too thinly; clear those far from the table")


@contextmanager
def _parquet(source: Source) -> Iterator[Any]:
    arrow, parquet = need("pyarrow", "frames"), need("pyarrow.parquet", "frames")
    source.unit = "row"
    try:
        file = parquet.ParquetFile(arrow.BufferReader(b"".join(source.chunks())))
        about = file.metadata
        groups = [about.row_group(group) for group in range(about.num_row_groups)]
        values = sum(group.column(column).num_values for group in groups for column in range(about.num_columns))
        source.check_expansion(max(values, sum(group.total_byte_size for group in groups)))
        yield file
    except (arrow.ArrowException, OSError, UnicodeError, OverflowError) as error:
        raise source.error(f"it is not a readable Parquet table ({error})") from error


def parquet_table(source: Source, wanted: Wanted) -> Table:
    with _parquet(source) as file:
        names = file.schema_arrow.names
        cleaned = list(map(clean, names))
        chosen = choose_columns(
            source,
            cleaned,
            Wanted(wanted.named, lambda name: wanted.includes(name) and not name.startswith("__index_level_")),
        )
        columns = {}
        for position in chosen:
            encoded = file.read([names[position]]).column(0).combine_chunks().dictionary_encode()
            values = [*map(as_text, encoded.dictionary.to_pylist()), ""]
            columns[position] = Column(values, encoded.indices.cast("int32").fill_null(len(values) - 1).to_numpy())
        return assemble(source, cleaned, columns, np.arange(1, file.metadata.num_rows + 1))


def parquet_rows(source: Source) -> Iterator[Row]:
    with _parquet(source) as file:
        rows = (
            row for batch in file.iter_batches() for row in zip(*(column.to_pylist() for column in batch), strict=True)
        )
        yield from flattened(enumerate(rows, 1))


def flattened(rows: Iterable[tuple[int, Iterable[Any]]]) -> Iterator[Row]:
    """Rows of items, in which a cell may be a list of items."""
    for number, cells in rows:
        lists = (cell if isinstance(cell, list | tuple | set | frozenset | np.ndarray) else [cell] for cell in cells)
        yield number, [as_text(item) for items in lists for item in items]


def frame_table(frame: Any, source: Source, wanted: Wanted) -> Table:
    names, columns = [clean(as_text(name)) for name in frame.columns], {}
    for position in choose_columns(source, names, wanted):
        cells = frame.iloc[:, position]
        if cells.dtype == object:  # True and 1 are equal, so the first to occur would name both
            cells = cells.map(as_text, na_action="ignore")
        codes, values = cells.factorize()
        columns[position] = Column([*map(as_text, values), ""], codes % (len(values) + 1))
    return assemble(source, names, columns, np.arange(len(frame)))
