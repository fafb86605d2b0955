"""How to read a file."""

import codecs
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, NamedTuple

from comine.base.text import fold
from comine.errors import InputError

LAYOUTS = {
    "baskets": "a row of items, no header",
    "wide": "a header, then a row of items; perhaps give --id-column",
    "long": "an item a row; give --id-column and --item-column",
    "table": "a header, then a record a row; each cell is the item column=value",
    "onehot": "counts, 0/1 or yes/no under item names",
    "edges": "an edge a row: graph, source, target, and perhaps label, source_label, target_label",
    "events": "an event a row; give --id-column, --item-column and, unless the rows are in order, --time-column",
    "molecules": "a molecule a row; give --smiles-column",
}
# Each type of file, with the other extensions that stand for it.
FILE_TYPES = {
    "csv": (),
    "tsv": ("tab",),
    "xlsx": ("xlsm",),
    "parquet": (),
    "dat": ("txt",),
    "spmf": (),
    "words": (),
    "gspan": ("lg",),
    "graphml": (),
    "jsonl": ("ndjson",),
    "xes": (),
    "smi": ("smiles",),
    "sdf": ("mol",),
}
TYPE_OF_EXTENSION = {extension: name for name, others in FILE_TYPES.items() for extension in (name, *others)}
DATE_ORDERS = ("day-first", "month-first")
QUOTINGS = ("single-line", "multiline")
NUMBER_READINGS = ("by-value", "as-written")
ID_SCOPES = ("per-file", "across-files")

MAX_MARGIN_LINES = 10_000  # of a title or a footer

_CHOICES = {
    "layout": tuple(LAYOUTS),
    "file_type": tuple(FILE_TYPES),
    "date_order": DATE_ORDERS,
    "quoting": QUOTINGS,
    "numbers": NUMBER_READINGS,
    "ids": ID_SCOPES,
}
_REPEATED = ("id_column", "item_column", "time_column", "missing")
_WITH_COMMAS = ("columns", "names")


class _Use(NamedTuple):
    """The layouts that need an option, and the others that can have it. A file that is no table has None."""

    needed: tuple[str, ...]
    allowed: tuple[str | None, ...]


_WITH_COLUMNS = tuple(layout for layout in LAYOUTS if layout != "baskets")
_USES = {
    "id_column": _Use(("long", "events"), (None, "wide", "table", "onehot", "molecules")),
    "item_column": _Use(("long", "events"), (None, "wide")),
    "time_column": _Use((), ("events",)),
    "smiles_column": _Use(("molecules",), ()),
    "columns": _Use((), ("wide", "table", "onehot")),
    "person_column": _Use((), (None, *_WITH_COLUMNS)),
    "class_column": _Use((), (None, *_WITH_COLUMNS)),
    "item_separator": _Use((), (None, "baskets", "wide", "long", "table")),
    "label_by_file": _Use((), ("long",)),
}


def _flag(field: str) -> str:
    return "--" + field.replace("_", "-")


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the option of the same name.

    An option that may repeat takes one string or several. `columns` and `names` may also be one string with commas.
    """

    layout: str | None = None
    id_column: Sequence[str] = ()
    item_column: Sequence[str] = ()
    time_column: Sequence[str] = ()
    smiles_column: str | None = None
    person_column: str | None = None
    columns: Sequence[str] = ()
    names: Sequence[str] = ()
    missing: Sequence[str] = ()
    vertex_label: str = "label"
    edge_label: str = "label"
    delimiter: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    date_order: str | None = None
    recipe: str | PathLike[str] | None = None
    skip_bad_records: bool = False
    title_lines: int | None = None
    footer_lines: int | None = None
    quoting: str | None = None
    file_type: str | None = None
    item_separator: str | None = None
    numbers: str | None = None
    ids: str | None = None
    label_by_file: bool = False
    class_column: str | None = None

    def __post_init__(self) -> None:
        for field in (*_REPEATED, *_WITH_COMMAS):
            self._set(field, _as_texts(getattr(self, field), with_commas=field in _WITH_COMMAS))
        for field in ("delimiter", "item_separator"):
            if getattr(self, field) in ("tab", "\\t"):
                self._set(field, "\t")
        if self.file_type is not None:
            self._set("file_type", TYPE_OF_EXTENSION.get(self.file_type.lower().lstrip("."), self.file_type))
        self._set("layout", self.layout or self._implied_layout())
        self._check_values()
        self._check_layout()

    def _set(self, field: str, value: object) -> None:
        object.__setattr__(self, field, value)

    def _implied_layout(self) -> str | None:
        implied = {
            "molecules": self.smiles_column,
            "events": self.time_column,
            "long": self.id_column and self.item_column,
            "wide": self.item_column and self.item_separator,
            "table": self.columns,
        }
        return next((layout for layout, given in implied.items() if given), None)

    def _check_values(self) -> None:
        for field, choices in _CHOICES.items():
            if getattr(self, field) not in (None, *choices):
                raise InputError(f"{_flag(field)} must be one of {', '.join(choices)}")
        for field in ("title_lines", "footer_lines"):
            count = getattr(self, field)
            if count is not None and not (isinstance(count, int) and 0 <= count <= MAX_MARGIN_LINES):
                raise InputError(f"{_flag(field)} takes a number from 0 to {MAX_MARGIN_LINES:,}")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError("--delimiter takes one character, or the word tab")
        if self.item_separator == "":
            raise InputError("--item-separator takes one or more characters, or the word tab")
        if len(self.time_column) > 2:
            raise InputError("--time-column may be given twice at most: for the date, and for the time")
        try:
            "".encode(codecs.lookup(self.encoding).name)
        except LookupError as error:
            raise InputError(f"--encoding {self.encoding} is unknown; try utf-8, cp1252 or utf-16") from error

    def _check_layout(self) -> None:
        for field, use in _USES.items():
            given, layouts = getattr(self, field), (*use.needed, *use.allowed)
            if not given and self.layout in use.needed:
                raise InputError(f"the {self.layout} layout needs {_flag(field)}")
            if given and self.layout not in layouts:
                raise InputError(f"{_flag(field)} is for --layout {' or '.join(filter(None, layouts))}")
        if self.class_column and fold(self.class_column) in map(fold, (*self.columns, *self.item_column)):
            raise InputError(f"{self.class_column!r} is the --class-column, so it cannot also give items")

    @property
    def named_columns(self) -> list[str]:
        """The columns that a header must have."""
        single = filter(None, [self.smiles_column, self.person_column, self.class_column])
        return [*self.id_column, *self.item_column, *self.time_column, *single, *self.columns]

    @property
    def has_header(self) -> bool:
        return self.layout != "baskets" and not self.names

    @property
    def reads_every_column(self) -> bool:
        return self.layout in ("wide", "table", "onehot") and not self.columns and not self.item_column

    @property
    def record_key(self) -> Sequence[str]:
        """Where several rows make a record, the columns in which they agree."""
        if self.layout == "edges":
            return ("graph",)
        return self.id_column if self.layout in ("long", "events") else ()


def _as_texts(value: Any, *, with_commas: bool) -> tuple[str, ...]:
    if value is None:
        return ()
    if isinstance(value, str):
        return tuple(value.split(",")) if with_commas else (value,)
    return tuple(map(str, value)) if isinstance(value, Iterable) else (str(value),)
