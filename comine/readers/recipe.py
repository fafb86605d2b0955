"""Recipes, by which a site brings its own coding into line with its partner's. docs/recipes.md has the format."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from itertools import pairwise
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from comine.base.labels import clean, fold
from comine.base.ragged import Array
from comine.base.settings import Section
from comine.errors import InputError
from comine.readers.dates import MONTHS, date_parser
from comine.readers.table import Column, Table, excerpt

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
    bins: list[Number] = []
    map: dict[str, Text] = {}
    others: Literal["keep", "drop"] = "keep"

    @model_validator(mode="after")
    def _bins_rise(self) -> Self:
        if any(low >= high for low, high in pairwise(self.bins)):
            raise ValueError("bins must rise")
        return self


class Filter(Section):
    column: str
    keep: list[Text] | None = None
    drop: list[Text] = []
    min: Number | None = None
    max: Number | None = None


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
        return [*self.rename, *(each for each in needed if fold(each) not in map(fold, self.rename.values()))]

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
        return table

    def relabelled(self, labels: Iterable[str]) -> list[str]:
        mapping = {fold(old): new for old, new in self.labels.items()}
        return [mapping.get(fold(label), label) for label in labels]

    def _changed(self, table: Table, name: str, change: Change) -> Table:
        source = change.source or name
        date = date_parser(table, source, change.date_order) if change.part else None
        mapping = {fold(old): clean(new) for old, new in change.map.items()}
        edges = [f"{edge.normalize():f}" for edge in change.bins]
        bins = (
            [f"<{edges[0]}", *(f"{low}..<{high}" for low, high in pairwise(edges)), f">={edges[-1]}"] if edges else []
        )

        def convert(cell: str) -> str:
            if cell and date and change.part:
                if change.part == "hour" and ":" not in cell:
                    raise InputError(f"{excerpt(cell)!r} has no time of day")
                cell = str(_PARTS[change.part](date(cell)))
            if cell and bins:
                cell = bins[bisect_right(change.bins, self._number(cell))]
            return mapping.get(fold(cell), cell if change.others == "keep" else "")

        table, converted = table.parse(source, convert)
        old = table[source]
        new = Column([cell or "" for cell in converted], old.codes).map(str)
        _note_left_out(table, source, old.codes[~new.test(bool)])
        return replace(table, columns=table.columns | {table.name(name) if table.has(name) else clean(name): new})

    def _filtered(self, table: Table, rule: Filter) -> Table:
        keep, drop = None if rule.keep is None else set(map(fold, rule.keep)), set(map(fold, rule.drop))

        def passes(cell: str) -> bool:
            if (keep is not None and fold(cell) not in keep) or fold(cell) in drop:
                return False
            if rule.min is None and rule.max is None:
                return True
            number = self._number(cell) if cell else None
            return (
                number is not None
                and (rule.min is None or number >= rule.min)
                and (rule.max is None or number <= rule.max)
            )

        table, verdicts = table.parse(rule.column, passes)
        codes = table[rule.column].codes
        wanted = np.array(verdicts, bool)[codes]
        _note_left_out(table, rule.column, codes[~wanted])
        return table.where(wanted)

    def _number(self, cell: str) -> Decimal:
        if not re.fullmatch(
            rf"[-+]?(\d+[{self.decimal}]?\d*|[{self.decimal}]\d+)([eE][-+]?\d{{1,3}})?", cell, re.ASCII
        ):
            hint = "; the recipe's `decimal` sets the decimal mark" * bool(re.search(r"\d[.,]\d", cell))
            raise InputError(f"{excerpt(cell)!r} is not a plain number{hint}")
        return Decimal(cell.replace(",", "."))


def _note_left_out(table: Table, name: str, codes: Array) -> None:
    values, counts = table[name].values, np.bincount(codes)
    for code in np.flatnonzero(counts).tolist():
        if values[code]:
            table.source.notes.left_out[f"{table.name(name)}={values[code]}"] += int(counts[code])
