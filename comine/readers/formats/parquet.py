"""Parquet files. Each distinct value is turned into text once."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from comine.base.extras import need
from comine.base.ragged import Ragged
from comine.readers.cells.lists import joined_items
from comine.readers.cells.text import as_text
from comine.readers.formats.columnar import Columnar
from comine.readers.source import Source
from comine.readers.table import Column

_PANDAS_INDEX = "__index_level_"


def open_parquet(source: Source) -> Columnar:
    arrow, parquet = need("pyarrow", "frames"), need("pyarrow.parquet", "frames")
    source.unit = "row"
    content = b"".join(source.chunks())
    with _readable(source, arrow):
        file = parquet.ParquetFile(arrow.BufferReader(content))
        _check_size(source, file)
        names = [name for name in file.schema_arrow.names if not name.startswith(_PANDAS_INDEX)]
        height = file.read([]).num_rows

    def column(position: int) -> Column:
        name = names[position]
        if names.count(name) > 1:
            raise source.error(f"more than one column is named {name!r}")
        with _readable(source, arrow):
            cells = file.read([name]).column(name).combine_chunks()
            if len(cells) != height:
                raise source.error(f"it is damaged: column {name!r} has {len(cells):,} of {height:,} rows")
            if _holds_structures(arrow, cells.type):
                raise source.error(f"column {name!r} holds structures; choose columns of values, or of lists of them")
            return _as_column(arrow, cells)

    return Columnar(source, names, column, np.arange(1, height + 1))


@contextmanager
def _readable(source: Source, arrow: Any) -> Iterator[None]:
    try:
        yield
    except (arrow.ArrowException, OSError, UnicodeError, OverflowError) as error:
        raise source.error(f"it is not a readable Parquet table ({error})") from error


def _check_size(source: Source, file: Any) -> None:
    about = file.metadata
    groups = list(map(about.row_group, range(about.num_row_groups)))
    cells = about.num_columns * sum(group.num_rows for group in groups)
    source.check_expansion(max(cells, sum(group.total_byte_size for group in groups)))
    lists = [column for column in range(about.num_columns) if about.schema.column(column).max_repetition_level]
    if lists:
        # Arrow ends the process if it is asked about a damaged column. A scan, which keeps nothing, raises instead.
        file.reader.scan_contents(lists)
        source.check_expansion(sum(group.column(column).num_values for group in groups for column in lists))


def _is_list(arrow: Any, kind: Any) -> bool:
    types = arrow.types
    return bool(types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind))


def _holds_structures(arrow: Any, kind: Any) -> bool:
    if _is_list(arrow, kind):
        return _holds_structures(arrow, kind.value_type)
    return bool(arrow.types.is_nested(kind))


def _as_column(arrow: Any, cells: Any) -> Column:
    if _is_list(arrow, cells.type):
        lengths = need("pyarrow.compute", "frames").list_value_length(cells).fill_null(0).to_numpy()
        items = _as_column(arrow, cells.flatten())
        return Column.of(map(joined_items, Ragged.from_lengths(items.codes, lengths).split(items.texts())))
    if isinstance(cells, arrow.ExtensionArray) or arrow.types.is_null(cells.type):
        return Column.of(map(as_text, cells.to_pylist()))
    encoded = cells.dictionary_encode()
    distinct = encoded.dictionary
    # A NumPy float remembers its precision, and a Python float does not.
    values = distinct.to_numpy(zero_copy_only=False) if arrow.types.is_floating(distinct.type) else distinct.to_pylist()
    codes = encoded.indices.cast("int32").fill_null(len(values)).to_numpy()
    return Column([*map(as_text, values), ""], codes).trimmed()
