"""Choosing the reader for a file."""

from collections.abc import Callable
from itertools import islice

from comine.errors import InputError
from comine.labels import fold
from comine.lattice import Records
from comine.limits import MAX_RECORDS
from comine.readers import baskets
from comine.readers.grid import delimited_rows, read_grid
from comine.readers.gspan import read_gspan
from comine.readers.options import LAYOUTS
from comine.readers.source import Source
from comine.readers.table import Table, excerpt

_FROM_TABLE: dict[str, Callable[[Table], Records]] = {
    "long": baskets.from_long,
    "table": baskets.from_cells,
    "onehot": baskets.from_onehot,
}


def read_records(source: Source) -> Records:
    if source.extension not in _READERS:
        raise source.error(f"the extension must be one of {' '.join(_READERS)}, with or without .gz")
    return checked(source, _READERS[source.extension](source))


def checked(source: Source, records: Records) -> Records:
    if not len(records):
        raise source.error("it is empty: it has no records")
    if len(records) > MAX_RECORDS:
        raise source.error(f"it has more than {MAX_RECORDS:,} records")
    return records


def _read_text(source: Source) -> Records:
    """A .txt file holds space-separated baskets, unless a layout says that it is a table."""
    if source.options.layout not in (None, "baskets"):
        return _read_delimited(source)
    if source.options.delimiter in (None, " "):
        return baskets.read_dat(source)
    return baskets.from_rows(source, delimited_rows(source, ()))


def _read_delimited(source: Source) -> Records:
    options = source.options
    if options.layout is None:
        raise _no_layout(source, [line.strip() for line in islice(source.lines(), 3)])
    named = options.named_columns
    rows = delimited_rows(source, named)
    if options.layout == "baskets":
        return baskets.from_rows(source, rows)
    folded = set(map(fold, named))
    table = read_grid(source, rows, named, lambda name: options.reads_every_column or fold(name) in folded)
    return _FROM_TABLE[options.layout](table.filled(filter(None, [options.person_column])))


def _no_layout(source: Source, first_rows: list[str]) -> InputError:
    if not first_rows:
        return source.error("it is empty: it has no records")
    error = source.error("say how the table is laid out, with --layout.")
    for line in ["Its first rows:", *(f"  {excerpt(row, 100)}" for row in first_rows), "The layouts:"]:
        error.add_note(line)
    for layout, meaning in LAYOUTS.items():
        error.add_note(f"  {layout:8} {meaning}")
    return error


_READERS: dict[str, Callable[[Source], Records]] = {
    ".dat": _read_text,
    ".txt": _read_text,
    ".gspan": read_gspan,
    ".lg": read_gspan,
    ".csv": _read_delimited,
    ".tsv": _read_delimited,
}
