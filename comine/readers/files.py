"""Choosing the reader for a file, and the steps from a table to records."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import Any

from comine.base.text import fold
from comine.errors import InputError
from comine.readers.cells.text import excerpt
from comine.readers.finishing import no_records
from comine.readers.formats import dat, molecules
from comine.readers.formats.delimited import Delimited
from comine.readers.formats.graphml import read_graphml
from comine.readers.formats.gspan import read_gspan
from comine.readers.formats.networks import read_node_link
from comine.readers.formats.parquet import open_parquet
from comine.readers.formats.tabular import Tabular, Wanted
from comine.readers.formats.tu import read_tu
from comine.readers.formats.workbook import Workbook
from comine.readers.formats.xes import xes_table
from comine.readers.layouts import baskets, edges, events
from comine.readers.options import FILE_TYPES, LAYOUTS, TYPE_OF_EXTENSION
from comine.readers.recipe_file import recipe_of
from comine.readers.source import Source
from comine.readers.table import Table

_TABULAR: dict[str | None, Callable[[Source], Tabular]] = {
    "csv": Delimited,
    "tsv": Delimited,
    "xlsx": Workbook,
    "parquet": open_parquet,
}
_PLAIN: dict[str | None, Callable[[Source], Any]] = {
    "dat": dat.read_dat,
    "spmf": dat.read_spmf,
    "words": dat.read_plain_words,
    "gspan": read_gspan,
    "graphml": read_graphml,
    "jsonl": read_node_link,
    "smi": molecules.read_smi,
    "sdf": molecules.read_sdf,
}
_FROM_TABLE: dict[str | None, Callable[[Table], Any]] = {
    "wide": baskets.from_wide,
    "long": baskets.from_long,
    "table": baskets.from_cells,
    "onehot": baskets.from_onehot,
    "edges": edges.from_edges,
    "events": events.from_events,
    "molecules": molecules.from_smiles_column,
}
_WITH_CLASSES = ("graphml", "jsonl", "sdf")
_PREVIEW_ROWS = 3


def has_columns(source: Source) -> bool:
    """Whether the records come by way of `read_table`, and not `read_bare`."""
    return source.options.layout in _FROM_TABLE or source.file_type == "xes"


def read_bare(source: Source) -> Any:
    """The records of a file that has no columns, before they are finished."""
    file_type, options = source.file_type, source.options
    if file_type == "dat" and options.delimiter not in (None, " "):
        source.options = replace(options, layout="baskets")
        return bare_rows(source, Delimited(source))
    if file_type in _TABULAR and not source.path.is_dir():
        return bare_rows(source, _TABULAR[file_type](source))
    if file_type not in _PLAIN and not source.path.is_dir():
        raise _unknown_type(source)
    check_needs_no_columns(source, has_classes=file_type in _WITH_CLASSES or source.path.is_dir())
    return read_tu(source) if source.path.is_dir() else _PLAIN[file_type](source)


def bare_rows(source: Source, tabular: Tabular) -> Any:
    if source.options.layout is None:
        raise _no_layout(source, tabular)
    check_needs_no_columns(source)
    return tabular.baskets()


def check_needs_no_columns(source: Source, *, has_classes: bool = False) -> None:
    """With `has_classes`, records have attributes of their own, of which one can be the --class-column."""
    options, recipe = source.options, recipe_of(source.options)
    if has_classes and options.named_columns == [options.class_column]:
        needs_columns = False
    else:
        needs_columns = bool(options.named_columns or (recipe and recipe.needs_table))
    if needs_columns or options.layout not in (None, "baskets"):
        raise _no_columns(source)


def read_table(source: Source) -> Table:
    """The columns that the layout and the recipe need, before the recipe is applied."""
    file_type = source.file_type
    if source.path.is_dir():
        raise _no_columns(source)
    if file_type == "xes":
        return xes_table(source)
    if file_type == "dat":
        return wanted_columns(source, Delimited(source))
    if file_type not in _TABULAR:
        raise _no_columns(source) if file_type else _unknown_type(source)
    return wanted_columns(source, _TABULAR[file_type](source))


def wanted_columns(source: Source, tabular: Tabular) -> Table:
    options, recipe = source.options, recipe_of(source.options)
    named, optional = options.named_columns, set[str]()
    if options.layout == "edges":
        named += edges.EDGE_COLUMNS
        optional.update(edges.OPTIONAL_EDGE_COLUMNS)
    if recipe:
        named = recipe.raw_columns(named)
    included = optional.union(map(fold, named))
    return tabular.table(Wanted(named, lambda name: options.reads_every_column or fold(name) in included))


def with_recipe(table: Table) -> Table:
    """Apply the recipe, after which every row must have its person."""
    options, recipe = table.source.options, recipe_of(table.source.options)
    if not len(table):
        return table
    if recipe:
        table = recipe.apply(table)
    return table.filled([options.person_column]) if options.person_column else table


def records_of(table: Table) -> Any:
    """The records of a table to which the recipe has been applied, before they are finished."""
    if not len(table):
        raise no_records(table.source)
    return _FROM_TABLE[table.source.options.layout](table)


def _no_columns(source: Source) -> InputError:
    return source.error("it has no columns, so the options and the parts of a recipe that name them do not apply")


def _unknown_type(source: Source) -> InputError:
    extensions = " ".join(f".{extension}" for extension in TYPE_OF_EXTENSION)
    error = source.error(f"its extension does not tell its type; give --file-type, from: {', '.join(FILE_TYPES)}.")
    error.add_note(f"These extensions do, with or without .gz: {extensions}")
    return error


def _no_layout(source: Source, tabular: Tabular) -> Exception:
    first_rows = list(islice(tabular.preview(), _PREVIEW_ROWS))
    if not first_rows:
        return no_records(source)
    error = source.error("say how the table is laid out, with --layout.")
    if source.options.item_column:
        error.add_note("--item-column goes with --id-column, or with --item-separator or --layout wide.")
    error.add_note("Its first rows:")
    for row in first_rows:
        error.add_note(f"  {excerpt(row, 100)}")
    error.add_note("The layouts:")
    for layout, meaning in LAYOUTS.items():
        error.add_note(f"  {layout:9} {meaning}")
    return error
