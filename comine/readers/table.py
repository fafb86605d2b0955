"""A table of text, held by column. Work on a cell is done once for each distinct value."""

import difflib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from comine.base.labels import clean, fold, relabel
from comine.base.ragged import Array
from comine.errors import InputError
from comine.limits import MAX_COLUMNS
from comine.readers.source import Source

Parsed = TypeVar("Parsed")


class Column(NamedTuple):
    """Row i holds `values[codes[i]]`. An empty cell holds ""."""

    values: Sequence[str]
    codes: Array

    @staticmethod
    def joined(columns: Sequence["Column"]) -> "Column":
        """One below the other."""
        shifts = np.cumsum([0, *(len(column.values) for column in columns)])
        codes = np.concatenate([column.codes + shift for column, shift in zip(columns, shifts, strict=False)])
        return Column([value for column in columns for value in column.values], codes).map(str)

    def trimmed(self) -> "Column":
        """Without the values that no row holds."""
        used, codes = np.unique(self.codes, return_inverse=True)
        return Column([self.values[code] for code in used.tolist()], codes.astype(np.int32))

    def map(self, change: Callable[[str], str]) -> "Column":
        values, numbers = relabel(self.values, change, lambda _: True)
        return Column(values, numbers[self.codes])

    def test(self, predicate: Callable[[str], object]) -> Array:
        """For each row, whether its cell passes."""
        passed: Array = np.array([bool(predicate(value)) for value in self.values], bool)[self.codes]
        return passed

    def texts(self) -> list[str]:
        texts: list[str] = np.array(self.values, object)[self.codes].tolist()
        return texts


def cell_cleaner(source: Source) -> Callable[[str], str]:
    """Trims a cell, and empties it if it is one of the --missing values."""
    missing = set(map(fold, source.options.missing))
    return (lambda cell: "" if fold(cell) in missing else clean(cell)) if missing else clean


def find_column(source: Source, names: Iterable[str], wanted: str) -> str:
    """The name as the header spells it. Letter case matters only to tell two columns apart."""
    names = list(names)
    matches = [name for name in names if name == clean(wanted)] or [
        name for name in names if fold(name) == fold(wanted)
    ]
    if len(matches) > 1:
        raise source.error(f"more than one column is named {wanted!r}")
    if not matches:
        near = difflib.get_close_matches(fold(wanted), [fold(name) for name in names], n=1)
        hint = f"did you mean {near[0]!r}? " if near else ""
        raise source.error(f"there is no column {wanted!r}; {hint}the header has {excerpt(', '.join(names), 300)}")
    return matches[0]


def excerpt(text: str, length: int = 60) -> str:
    return text if len(text) <= length else text[:length] + "…"


@dataclass(frozen=True)
class Table:
    source: Source
    columns: dict[str, Column]
    lines: Array

    def name(self, wanted: str) -> str:
        return find_column(self.source, self.columns, wanted)

    def __getitem__(self, wanted: str) -> Column:
        return self.columns[self.name(wanted)]

    def has(self, wanted: str) -> bool:
        return fold(wanted) in map(fold, self.columns)

    def where(self, wanted: Array) -> "Table":
        columns = {name: Column(column.values, column.codes[wanted]) for name, column in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[wanted])

    def parse(self, name: str, parser: Callable[[str], Parsed]) -> tuple["Table", list[Parsed | None]]:
        """Parse each distinct cell of a column. A row whose parser raises InputError is a bad record."""
        column, problems = self[name], {}
        parsed: list[Parsed | None] = [None] * len(column.values)
        for code in np.flatnonzero(np.bincount(column.codes)).tolist():
            try:
                parsed[code] = parser(column.values[code])
            except InputError as error:
                problems[code] = str(error)
        if not problems:
            return self, parsed
        bad = np.isin(column.codes, list(problems))
        first = int(bad.argmax())
        problem = f"column {self.name(name)!r}: {problems[column.codes[first]]}"
        self.source.bad_record(problem, int(self.lines[first]), int(bad.sum()))
        return self.where(~bad), parsed

    def filled(self, names: Iterable[str]) -> "Table":
        """A row with nothing in one of these columns is a bad record."""

        def require(cell: str) -> None:
            if not cell:
                raise InputError("the cell is empty")

        table = self
        for name in names:
            table = table.parse(name, require)[0] if "" in table[name].values else table
        return table

    def row_ids(self) -> Sequence[str] | Array:
        """What to call each row: its --id-column, or else its line."""
        cells = [self[name].texts() for name in self.source.options.id_column]
        return list(map("/".join, zip(*cells, strict=True))) if cells else self.lines

    def people(self, owners: Array) -> Array | None:
        """The person of each record, given the record of each row. All its rows must agree."""
        name = self.source.options.person_column
        if name is None:
            return None
        people, codes = np.zeros(owners.max(initial=-1) + 1, np.int32), self[name].map(fold).codes
        people[owners] = codes
        if (mixed := people[owners] != codes).any():
            raise self.source.error(f"this record has more than one {name!r}", int(self.lines[mixed.argmax()]))
        return people

    def groups(self, names: Sequence[str]) -> tuple[Array, list[str]]:
        """Number the rows' distinct combinations of cells as they first appear. Returns the numbers and the ids."""
        numbers = np.zeros(len(self.lines), np.int64)
        for name in names:
            _, firsts, numbers = np.unique(numbers << 32 | self[name].codes, return_index=True, return_inverse=True)
        order = np.argsort(firsts)
        cells = (Column(self[name].values, self[name].codes[firsts[order]]).texts() for name in names)
        return np.argsort(order)[numbers], list(map("/".join, zip(*cells, strict=True)))


class Wanted(NamedTuple):
    """The columns that a header must have, and a test of a name for all that are read."""

    named: Sequence[str]
    includes: Callable[[str], bool]


def choose_columns(source: Source, names: list[str], wanted: Wanted) -> list[int]:
    if len(names) > MAX_COLUMNS:
        raise source.error(f"it has more than {MAX_COLUMNS:,} columns")
    for name in wanted.named:
        find_column(source, names, name)
    return [position for position, name in enumerate(names) if wanted.includes(name)]


def assemble(source: Source, names: list[str], columns: dict[int, Column], lines: Array) -> Table:
    """A table of cleaned cells from raw columns, by position. Empty columns with no name are padding."""
    table, cleaner = {}, cell_cleaner(source)
    for position, raw in columns.items():
        name, column = names[position], raw.map(cleaner)
        if not name and any(column.values):
            raise source.error(f"column {position + 1} has no name; choose the --columns to read")
        if name in table:
            raise source.error(f"more than one column is named {name!r}")
        if name:
            table[name] = column
    return Table(source, table, lines)
