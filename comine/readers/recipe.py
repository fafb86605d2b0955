"""Recipes, by which a site brings its own coding into line with its partner's. docs/recipes.md has the format."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from comine.base.ragged import Array
from comine.base.settings import Section
from comine.base.text import clean, fold
from comine.errors import InputError
from comine.readers.cells.dates import MONTHS, time_of_day
from comine.readers.cells.lists import joined_items, split_items
from comine.readers.cells.numbers import by_value
from comine.readers.cells.text import excerpt
from comine.readers.date_columns import date_parser
from comine.readers.table import Column, Table, cell_cleaner

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_PARTS: dict[str, Callable[[datetime], object]] = {
    "year": lambda date: date.year,
    "quarter": lambda date: f"q{(date.month + 2) // 3}",
    "month": lambda date: MONTHS[date.month - 1],
    "week": lambda date: date.isocalendar().week,
    "day": lambda date: date.day,
    "weekday": lambda date: _WEEKDAYS[date.weekday()],
    "hour": lambda date: date.hour,
    "date": lambda date: date.date(),
}


def _plain(value: object) -> object:
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else value


Text = Annotated[str, BeforeValidator(_plain)]
Number = Annotated[Decimal, BeforeValidator(_plain), Field(strict=False)]


class Change(Section):
    """A column that is made from another, or from itself. The steps apply in the order of the fields."""

    source: str | None = Field(None, alias="from")
    part: Literal["year", "quarter", "month", "week", "day", "weekday", "hour", "date"] | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    numbers: Literal["by-value"] | None = None
    bins: list[Number] = []
    map: dict[str, Text] = {}
    others: Literal["keep", "drop"] = "keep"

    @model_validator(mode="after")
    def _bins_rise(self) -> Self:
        if any(low >= high for low, high in pairwise(self.bins)):
            raise ValueError("bins must rise")
        return self

    def bin_names(self) -> list[str]:
        edges = [f"{edge.normalize():f}" for edge in self.bins]
        if not edges:
            return []
        inner = [f"{low}..<{high}" for low, high in pairwise(edges)]
        return [f"<{edges[0]}", *inner, f">={edges[-1]}"]


class Filter(Section):
    column: str
    keep: list[Text] | None = None
    drop: list[Text] = []
    min: Number | None = None
    max: Number | None = None

    def spans(self, number: Decimal) -> bool:
        return (self.min is None or number >= self.min) and (self.max is None or number <= self.max)


class Recipe(Section):
    decimal: Literal[".", ","] = "."
    rename: dict[str, str] = {}
    columns: dict[str, Change] = {}
    filter: list[Filter] = []
    labels: dict[str, Text] = {}

    @property
    def needs_table(self) -> bool:
        return bool(self.rename or self.columns or self.filter)

    def raw_columns(self, wanted: Iterable[str]) -> list[str]:
        """The columns that the file must have, for this recipe to give the wanted ones."""
        needed = [*wanted, *(each.column for each in self.filter)]
        for name, change in reversed(self.columns.items()):
            needed = [each for each in needed if fold(each) != fold(name)] + [change.source or name]
        renamed = set(map(fold, self.rename.values()))
        return [*self.rename, *(each for each in needed if fold(each) not in renamed)]

    def changes(self, name: str) -> bool:
        return fold(name) in map(fold, self.columns)

    def apply(self, table: Table) -> Table:
        renamed = {table.name(old): clean(new) for old, new in self.rename.items()}
        names = [renamed.get(name, name) for name in table.columns]
        if len(set(names)) < len(names):
            raise table.source.error("the recipe gives two columns the same name")
        table = replace(table, columns=dict(zip(names, table.columns.values(), strict=True)))
        for name, change in self.columns.items():
            table = self._changed(table, name, change)
        for each in self.filter:
            table = self._filtered(table, each)
        return table.trimmed() if self.needs_table else table

    def relabelled(self, labels: Iterable[str]) -> list[str]:
        mapping = {fold(old): new for old, new in self.labels.items()}
        return [mapping.get(fold(label), label) for label in labels]

    def _changed(self, table: Table, name: str, change: Change) -> Table:
        origin = change.source or name
        convert = self._converter(table, origin, change)
        separator, cleaner = _separator_of(table, name), cell_cleaner(table.source)

        def convert_each(cell: str) -> str:
            return joined_items(convert(cleaner(item)) for item in split_items(cell, separator))

        table, converted = table.parse(origin, convert_each)
        old = table[origin]
        new = Column([cell or "" for cell in converted], old.codes).map(str)
        _note_left_out(table, origin, old.codes[~new.test(bool)])
        return table.with_column(name, new)

    def _converter(self, table: Table, origin: str, change: Change) -> Callable[[str], str]:
        date = date_parser(table, origin, change.date_order) if change.part else None
        bins = change.bin_names()
        mapping = {fold(old): clean(new) for old, new in change.map.items()}
        if not (change.part or change.numbers or bins):
            _check_spellings(table, origin, mapping)

        def convert(cell: str) -> str:
            if cell and date and change.part:
                cell = _part_of(cell, change.part, date)
            if change.numbers:
                cell = by_value(cell)
            if cell and bins:
                cell = bins[bisect_right(change.bins, self._number(cell))]
            unlisted = cell if change.others == "keep" else ""
            return mapping.get(fold(cell), unlisted)

        return convert

    def _filtered(self, table: Table, rule: Filter) -> Table:
        keep, drop = set(map(fold, rule.keep or ())), set(map(fold, rule.drop))
        _check_spellings(table, rule.column, keep | drop)

        def passes(cell: str) -> bool:
            if fold(cell) in drop or (rule.keep is not None and fold(cell) not in keep):
                return False
            if rule.min is None and rule.max is None:
                return True
            return bool(cell) and rule.spans(self._number(cell))

        table, verdicts = table.parse(rule.column, passes)
        codes = table[rule.column].codes
        wanted = np.array(verdicts, bool)[codes]
        _note_left_out(table, rule.column, codes[~wanted])
        return table.where(wanted)

    def _number(self, cell: str) -> Decimal:
        mark = re.escape(self.decimal)
        if re.fullmatch(rf"[-+]?(\d+({mark}\d*)?|{mark}\d+)([eE][-+]?\d{{1,3}})?", cell, re.ASCII):
            return Decimal(cell.replace(",", "."))
        problem = f"{excerpt(cell)!r} is not a plain number"
        if re.search(r"\d[.,]\d", cell):
            problem += "; the recipe's `decimal` sets the decimal mark"
        raise InputError(problem)


def _part_of(cell: str, part: str, date: Callable[[str], datetime]) -> str:
    if part == "hour":
        if (elapsed := time_of_day(cell)) is not None:
            return str(elapsed // timedelta(hours=1) % 24)
        if ":" not in cell:
            raise InputError(f"{excerpt(cell)!r} has no time of day")
    return str(_PARTS[part](date(cell)))


def _separator_of(table: Table, name: str) -> str | None:
    """--item-separator parts only the cells that give items."""
    options = table.source.options
    if options.reads_every_column or fold(name) in map(fold, (*options.item_column, *options.columns)):
        return options.item_separator
    return None


def _check_spellings(table: Table, name: str, listed: Collection[str]) -> None:
    """A recipe that lists 3 would silently miss the cell 3.0."""
    if table.source.options.numbers or not listed:
        return
    for cell in table[name].values:
        if cell not in listed and (plain := by_value(cell)) != cell and plain in listed:
            problem = (
                f"column {table.name(name)!r} has {cell!r} where the recipe has {plain!r}; "
                "give --numbers by-value if they are the same, or else --numbers as-written"
            )
            raise table.source.error(problem, table.line_of(name, cell))


def _note_left_out(table: Table, name: str, codes: Array) -> None:
    values, counts = table[name].values, np.bincount(codes)
    for code in np.flatnonzero(counts).tolist():
        if values[code]:
            table.source.notes.left_out[f"{table.name(name)}={values[code]}"] += int(counts[code])
