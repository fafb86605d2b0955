"""How to read a file."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

from comine.errors import InputError

LAYOUTS = {
    "baskets": "a row of items, no header",
    "long": "an item a row; give --id-column and --item-column",
    "table": "a header, then a record a row; each cell is the item column=value",
    "onehot": "0/1 or true/false under item names",
    "edges": "an edge a row: graph, source, target, and perhaps label, source_label, target_label",
    "events": "an event a row; give --id-column, --item-column and --time-column",
    "molecules": "a molecule a row; give --smiles-column",
}
DATE_ORDERS = ("day-first", "month-first")
QUOTINGS = ("single-line", "multiline")

# The layouts that need each option, and the others that can have it.
_COLUMN_OPTIONS: dict[str, tuple[tuple[str, ...], tuple[str | None, ...]]] = {
    "id_column": (("long", "events"), (None, "table", "onehot", "molecules")),
    "item_column": (("long", "events"), (None,)),
    "time_column": (("events",), ()),
    "smiles_column": (("molecules",), ()),
    "columns": ((), ("table", "onehot")),
    "person_column": ((), ("long", "table", "onehot", "edges", "events", "molecules")),
}


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the option of the same name. A list of names may also be one string with commas."""

    layout: str | None = None
    id_column: Sequence[str] = ()
    item_column: str | None = None
    time_column: str | None = None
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

    def __post_init__(self) -> None:
        for field in ("id_column", "columns", "names", "missing"):
            if isinstance(value := getattr(self, field), str):
                object.__setattr__(self, field, value.split(",") if field in ("columns", "names") else [value])
        if self.delimiter in ("tab", "\\t"):
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError("--delimiter takes one character, or the word tab")
        try:
            "".encode(codecs.lookup(self.encoding).name)
        except LookupError as error:
            raise InputError(f"--encoding {self.encoding} is unknown; try utf-8, cp1252 or utf-16") from error
        object.__setattr__(self, "layout", self.layout or self._implied_layout())
        self._check_layout()

    def _implied_layout(self) -> str | None:
        implied = {
            "molecules": self.smiles_column,
            "events": self.time_column,
            "long": self.id_column and self.item_column,
            "table": self.columns,
        }
        return next((layout for layout, given in implied.items() if given), None)

    def _check_layout(self) -> None:
        if self.layout is not None and self.layout not in LAYOUTS:
            raise InputError(f"--layout must be one of {', '.join(LAYOUTS)}")
        if self.date_order not in (None, *DATE_ORDERS):
            raise InputError(f"--date-order must be {' or '.join(DATE_ORDERS)}")
        for field, (needed_in, allowed_in) in _COLUMN_OPTIONS.items():
            option, given = "--" + field.replace("_", "-"), getattr(self, field)
            if not given and self.layout in needed_in:
                raise InputError(f"the {self.layout} layout needs {option}")
            if given and self.layout not in (*needed_in, *allowed_in):
                raise InputError(f"{option} is for --layout {' or '.join(filter(None, (*needed_in, *allowed_in)))}")

    @property
    def named_columns(self) -> list[str]:
        """The columns that a header must have."""
        return [
            name
            for name in (
                *self.id_column,
                self.item_column,
                self.time_column,
                self.smiles_column,
                self.person_column,
                *self.columns,
            )
            if name
        ]

    @property
    def has_header(self) -> bool:
        return self.layout != "baskets" and not self.names

    @property
    def reads_every_column(self) -> bool:
        return self.layout in ("table", "onehot") and not self.columns
