"""How to read a file."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass

from comine.errors import InputError

LAYOUTS = {
    "baskets": "a row of items, no header",
    "long": "an item a row; give --id-column and --item-column",
    "table": "a header, then a record a row; each cell is the item column=value",
    "onehot": "0/1 or true/false under item names",
}


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the option of the same name. A list of names may also be one string with commas."""

    layout: str | None = None
    id_column: Sequence[str] = ()
    item_column: str | None = None
    person_column: str | None = None
    columns: Sequence[str] = ()
    names: Sequence[str] = ()
    missing: Sequence[str] = ()
    vertex_label: str = "label"
    edge_label: str = "label"
    delimiter: str | None = None
    encoding: str = "utf-8"
    skip_bad_records: bool = False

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
        if self.item_column:
            return "long"
        return "table" if self.columns else None

    def _check_layout(self) -> None:
        if self.layout is not None and self.layout not in LAYOUTS:
            raise InputError(f"--layout must be one of {', '.join(LAYOUTS)}")
        if self.layout == "long" and not (self.id_column and self.item_column):
            raise InputError(f"the {self.layout} layout needs --id-column and --item-column")
        for option, given, layouts in (
            ("--item-column", self.item_column, ("long",)),
            ("--columns", self.columns, ("table", "onehot")),
            ("--person-column", self.person_column, ("long", "table", "onehot")),
            ("--id-column", self.id_column, (None, "long", "table", "onehot")),
        ):
            if given and self.layout not in layouts:
                raise InputError(f"{option} is for tables with --layout {' or '.join(filter(None, layouts))}")

    @property
    def named_columns(self) -> list[str]:
        """The columns that a header must have."""
        return [name for name in (*self.id_column, self.item_column, self.person_column, *self.columns) if name]

    @property
    def reads_every_column(self) -> bool:
        return self.layout in ("table", "onehot") and not self.columns
