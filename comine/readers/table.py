"""A table of text, held by column. Work on a cell is done once for each distinct value."""

import difflib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from comine.base.labels import numbering, numbers_in
from comine.base.ragged import Array
from comine.base.text import clean, fold
from comine.errors import InputError
from comine.readers.cells.numbers import by_value
from comine.readers.cells.text import excerpt as excerpt
from comine.readers.source import Source

Parsed = TypeVar("Parsed")


class Column(NamedTuple):
    """Row i holds `values[codes[i]]`. An empty cell holds ""."""

    values: Sequence[str]
    codes: Array

    @staticmethod
    def of(texts: Iterable[str]) -> "Column":
        numbers: dict[str, int] = numbering()
        codes = np.fromiter(map(numbers.__getitem__, texts), np.int32)
        return Column(list(numbers), codes)

    @staticmethod
    def blank(height: int) -> "Column":
        return Column([""], np.zeros(height, np.int32))

    @staticmethod
    def joined(columns: Iterable["Column"]) -> "Column":
        """One below the other."""
        numbers: dict[str, int] = numbering()
        parts = [np.fromiter(map(numbers.__getitem__, column.values), np.int32)[column.codes] for column in columns]
        return Column(list(numbers), np.concatenate(parts))

    def used_codes(self) -> list[int]:
        used: list[int] = np.flatnonzero(np.bincount(self.codes)).tolist()
        return used

    def trimmed(self) -> "Column":
        """Without the values that no row holds."""
        used = self.used_codes()
        new_codes = np.zeros(len(self.values), np.int32)
        new_codes[used] = np.arange(len(used))
        return Column([self.values[code] for code in used], new_codes[self.codes])

    def map(self, change: Callable[[str], str]) -> "Column":
        """Values that become equal are merged."""
        changed = list(map(change, self.values))
        distinct = list(dict.fromkeys(changed))
        if len(distinct) == len(changed):
            return Column(changed, self.codes)
        return Column(distinct, numbers_in(distinct, changed)[self.codes])

    def test(self, predicate: Callable[[str], object]) -> Array:
        """For each row, whether its cell passes."""
        passed: Array = np.array([bool(predicate(value)) for value in self.values], bool)[self.codes]
        return passed

    def texts(self) -> list[str]:
        texts: list[str] = np.array(self.values, object)[self.codes].tolist()
        return texts


def cell_cleaner(source: Source) -> Callable[[str], str]:
    """Trims a cell, spells its number as --numbers says, and empties it if it is one of the --missing values."""
    missing, respell = set(map(fold, source.options.missing)), source.options.numbers == "by-value"

    def cleaned(cell: str) -> str:
        cell = clean(cell)
        plain = by_value(cell) if respell else cell
        return "" if fold(cell) in missing or fold(plain) in missing else plain

    return cleaned if missing or respell else clean


def cleaned_cells(source: Source, cells: list[str]) -> list[str]:
    """Codes and plain words are clean as they are, which one look at them all can tell."""
    cleaner, text = cell_cleaner(source), "".join(cells)
    if cleaner is clean and text.isascii() and text.isprintable() and " " not in text:
        return cells
    return list(map(cleaner, cells))


def find_column(source: Source, names: Iterable[str], wanted: str) -> str:
    """The name as the header spells it. Letter case matters only to tell two columns apart."""
    names, exact, folded = list(names), clean(wanted), fold(wanted)
    matches = [name for name in names if name == exact] or [name for name in names if fold(name) == folded]
    if len(matches) > 1:
        raise source.error(f"more than one column is named {wanted!r}")
    if not matches:
        near = difflib.get_close_matches(folded, [fold(name) for name in names], n=1)
        hint = f"did you mean {near[0]!r}? " if near else ""
        raise source.error(f"there is no column {wanted!r}; {hint}the header has {excerpt(', '.join(names), 300)}")
    return matches[0]


@dataclass(frozen=True)
class Table:
    source: Source
    columns: dict[str, Column]
    lines: Array

    def __len__(self) -> int:
        return len(self.lines)

    def name(self, wanted: str) -> str:
        return wanted if wanted in self.columns else find_column(self.source, self.columns, wanted)

    def __getitem__(self, wanted: str) -> Column:
        return self.columns[self.name(wanted)]

    def has(self, wanted: str) -> bool:
        return wanted in self.columns or fold(wanted) in map(fold, self.columns)

    def line_of(self, name: str, cell: str) -> int:
        """The first line that has this cell."""
        return int(self.lines[self[name].test(cell.__eq__).argmax()])

    def where(self, wanted: Array) -> "Table":
        columns = {name: Column(column.values, column.codes[wanted]) for name, column in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[wanted])

    def trimmed(self) -> "Table":
        return replace(self, columns={name: column.trimmed() for name, column in self.columns.items()})

    def with_column(self, name: str, column: Column) -> "Table":
        spelled = self.name(name) if self.has(name) else clean(name)
        return replace(self, columns=self.columns | {spelled: column})

    def parse(
        self, name: str, parser: Callable[[str], Parsed], rows: Array | None = None
    ) -> tuple["Table", list[Parsed | None]]:
        """Parse each distinct cell of a column, or of some of its `rows`. Returns what each value gave.

        A row whose parser raises InputError is a bad record, and is not in the table that is returned.
        """
        column = self[name]
        checked = column if rows is None else Column(column.values, column.codes[rows])
        parsed: list[Parsed | None] = [None] * len(column.values)
        problems, some_fit = {}, False
        for code in checked.used_codes():
            cell = column.values[code]
            try:
                parsed[code] = parser(cell)
                some_fit = some_fit or bool(cell)
            except InputError as error:
                problems[code] = str(error)
        if not problems:
            return self, parsed

        bad = np.isin(column.codes, list(problems))
        if rows is not None:
            bad &= rows
        first, count, among = int(bad.argmax()), int(bad.sum()), len(checked.codes)
        problem, line = f"column {self.name(name)!r}: {problems[column.codes[first]]}", int(self.lines[first])
        if not some_fit and count > max(among / 2, 1) and not self.source.is_part:
            raise self.source.error(f"{problem} (no cell of this column fits)", line)
        self.source.bad_record(problem, line, count, among)
        return self.where(~bad), parsed

    def filled(self, names: Iterable[str]) -> "Table":
        """A row with nothing in one of these columns is a bad record."""

        def require(cell: str) -> None:
            if not cell:
                raise InputError("the cell is empty")

        table = self
        for name in names:
            if "" in table[name].values:
                table, _ = table.parse(name, require)
        return table
