"""Choosing the reader for a file or a table."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple, cast

from comine.base.labels import clean, fold
from comine.errors import InputError
from comine.limits import MAX_RECORDS
from comine.mining.interfaces import Records
from comine.readers import baskets, graph_tables, markup, molecules, typed
from comine.readers.delimited import delimited_rows
from comine.readers.grid import read_grid, without_footer
from comine.readers.gspan import read_gspan
from comine.readers.header import Row
from comine.readers.networks import read_node_link
from comine.readers.options import LAYOUTS
from comine.readers.source import Source
from comine.readers.table import Table, Wanted, excerpt
from comine.readers.tu import read_tu


class Tabular(NamedTuple):
    """A source of cells, which can be read as bare rows, or as a table that has named and wanted columns."""

    rows: Callable[[Source], Iterator[Row]]
    table: Callable[[Source, Wanted], Table]


_FROM_TABLE: dict[str, Callable[[Table], Records]] = {
    "long": baskets.from_long,
    "table": baskets.from_cells,
    "onehot": baskets.from_onehot,
    "edges": graph_tables.from_edges,
    "events": graph_tables.from_events,
    "molecules": molecules.from_smiles_column,
}
_DELIMITED = Tabular(
    lambda source: delimited_rows(source, ()),
    lambda source, wanted: read_grid(source, delimited_rows(source, wanted.named), wanted),
)
_TABULAR = {
    ".csv": _DELIMITED,
    ".tsv": _DELIMITED,
    ".xlsx": Tabular(typed.sheet_rows, lambda source, *columns: read_grid(source, typed.sheet_rows(source), *columns)),
    ".parquet": Tabular(typed.parquet_rows, typed.parquet_table),
}
_PLAIN: dict[str, Callable[[Source], Records]] = {
    ".dat": baskets.read_dat,
    ".txt": baskets.read_dat,
    ".gspan": read_gspan,
    ".lg": read_gspan,
    ".graphml": markup.read_graphml,
    ".jsonl": read_node_link,
    ".smi": molecules.read_smi,
    ".sdf": molecules.read_sdf,
}


def read_records(source: Source) -> Records:
    options, extension = source.options, source.extension
    if extension in (".dat", ".txt") and (
        options.layout not in (None, "baskets") or options.delimiter not in (None, " ")
    ):
        source.options = replace(options, layout=options.layout or "baskets")
        return read_tabular(source, _DELIMITED)
    if source.path.is_dir():
        return read_plain(source, read_tu)
    if extension == ".xes":
        return records_of(_cooked(markup.xes_table(source)))
    if extension in _TABULAR:
        return read_tabular(source, _TABULAR[extension])
    if extension in _PLAIN:
        return read_plain(source, _PLAIN[extension])
    raise source.error(f"the extension must be one of {' '.join([*_TABULAR, *_PLAIN, '.xes'])}, with or without .gz")


def read_plain(source: Source, reader: Callable[[Source], Records]) -> Records:
    """Read records that have no columns."""
    if source.options.layout not in (None, "baskets") or (source.recipe and source.recipe.needs_table):
        raise source.error("it has no columns, so the options and the parts of a recipe that name them do not apply")
    return _finished(source, reader(source))


def read_tabular(source: Source, tabular: Tabular) -> Records:
    options = source.options
    if options.layout is None:
        raise _no_layout(source, tabular)
    if options.layout == "baskets":
        return read_plain(
            source,
            lambda _: baskets.without_title(
                source, baskets.from_rows(source, without_footer(source, tabular.rows(source)))
            ),
        )
    return records_of(_table(source, tabular))


def read_table(source: Source) -> Table:
    """The columns that the layout needs, after the recipe."""
    if source.extension not in (*_TABULAR, ".dat", ".txt"):
        raise source.error("it has no columns, so the options that name them do not apply")
    return _table(source, _TABULAR.get(source.extension, _DELIMITED))


def _table(source: Source, tabular: Tabular) -> Table:
    options, edges = source.options, source.options.layout == "edges"
    named = [*options.named_columns, *graph_tables.EDGE_COLUMNS * edges]
    named = source.recipe.raw_columns(named) if source.recipe else named
    wanted = {*map(fold, named), *graph_tables.OPTIONAL_EDGE_COLUMNS * edges}
    return _cooked(
        tabular.table(source, Wanted(named, lambda name: options.reads_every_column or fold(name) in wanted))
    )


def _cooked(table: Table) -> Table:
    source = table.source
    if not table.columns:
        raise source.error("it is empty: it has no records")
    return (source.recipe.apply(table) if source.recipe else table).filled(filter(None, [source.options.person_column]))


def records_of(table: Table) -> Records:
    source = table.source
    if not len(table.lines):
        raise source.error("it has no records" + ", once the recipe is applied" * bool(source.recipe))
    return _finished(source, _FROM_TABLE[source.options.layout or ""](table))


def _finished(source: Source, records: Any) -> Records:
    if not len(records):
        raise source.error("it is empty: it has no records")
    if len(records) > MAX_RECORDS:
        raise source.error(f"it has more than {MAX_RECORDS:,} records")
    if source.recipe:
        records = replace(records, labels=source.recipe.relabelled(records.labels))
    if records.schema.kind == "graphs":
        spellings = {fold(label): clean(label) for label in records.labels}
        for label in islice((label for label in map(clean, records.labels) if spellings[fold(label)] != label), 1):
            source.notes.remarks.append(f"Graph labels keep their case: {label!r} is not {spellings[fold(label)]!r}.")
    return cast(Records, records)


def _no_layout(source: Source, tabular: Tabular) -> InputError:
    lines = filter(None, map(str.strip, source.lines())) if tabular is _DELIMITED else None
    first_rows = list(islice(lines or (", ".join(cells) for _, cells in tabular.rows(source)), 3))
    if not first_rows:
        return source.error("it is empty: it has no records")
    error = source.error("say how the table is laid out, with --layout.")
    for line in ["Its first rows:", *(f"  {excerpt(row, 100)}" for row in first_rows), "The layouts:"]:
        error.add_note(line)
    for layout, meaning in LAYOUTS.items():
        error.add_note(f"  {layout:9} {meaning}")
    return error
