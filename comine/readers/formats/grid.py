"""From rows of cells, as delimited text and sheets give them, to a table or to baskets."""

from array import array
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, islice
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from comine.base.labels import numbering
from comine.base.ragged import Array
from comine.base.text import clean, fold
from comine.mining.itemsets.transactions import Transactions
from comine.readers.cells.lists import joined_items
from comine.readers.formats.header import SAMPLE_ROWS, Row, check_is_no_record, count_filled, find_header, is_comment
from comine.readers.formats.tabular import Wanted, assemble, choose_columns
from comine.readers.layouts import bare
from comine.readers.source import Source
from comine.readers.table import Column, Table

_TOTALS = {
    spell(word) for word in ("total", "totals", "grand total") for spell in (str, str.upper, str.title, str.capitalize)
}
_BLOCK_CELLS = 2**14


def read_grid(source: Source, rows: Iterator[Row], wanted: Wanted) -> Table:
    """The wanted columns of the rows under the header."""
    rows = _without_footer(source, rows)
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        return Table(source, {}, np.empty(0, np.int64))
    header: Row = (0, list(source.options.names))
    if source.options.has_header:
        position = find_header(source, sample, wanted.named)
        header, sample = sample[position], sample[position + 1 :]
    names = list(map(clean, header[1]))
    chosen = choose_columns(source, names, wanted)
    _check_some_row_fits(source, sample, header[1])

    rows = chain(sample, rows)
    if source.options.footer_lines is None:
        rows = _without_total(source, rows)
    columns, lines = _by_column(_body(source, rows, header[1]), chosen, len(names))
    table = assemble(source, names, columns, lines)
    if source.options.has_header:
        check_is_no_record(source, header, table.columns)
    return table


def read_baskets(source: Source, rows: Iterator[Row], is_sound: Callable[[Row], bool] | None = None) -> Transactions:
    rows = _without_footer(source, rows)
    first = list(islice(rows, 1))
    if first and source.options.title_lines is None and is_comment(first[0][1]):
        problem = "this looks like a comment; pass over such lines with --title-lines, or else give --title-lines 0"
        raise source.error(problem, first[0][0])
    rows = chain(first, rows)
    if is_sound:
        rows = filter(is_sound, rows)
    baskets = bare.from_rows(source, rows, typed=False)
    baskets = bare.without_title(source, baskets)
    bare.remark_on_header(source, baskets)
    return baskets


def _without_footer(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    def all_but_last(count: int) -> Iterator[Row]:
        held = deque(islice(rows, count))
        for row in rows:
            held.append(row)
            yield held.popleft()

    return all_but_last(source.options.footer_lines) if source.options.footer_lines else rows


def _by_column(rows: Iterator[Row], positions: list[int], width: int) -> tuple[dict[int, Column], Array]:
    """The cells at these positions, and each row's line. The loops over cells run in C."""
    numberings: dict[int, dict[str, int]] = {position: numbering() for position in positions}
    codes = {position: array("i") for position in positions}
    lines = array("q")
    while block := list(islice(rows, 1 + _BLOCK_CELLS // width)):
        lines.extend(map(itemgetter(0), block))
        cells = list(map(itemgetter(1), block))
        for position, numbers in numberings.items():
            codes[position].extend(map(numbers.__getitem__, map(itemgetter(position), cells)))
    columns = {position: Column(list(numberings[position]), np.array(codes[position])) for position in positions}
    return columns, np.array(lines)


def _without_total(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    """A last row that starts with Total, where no other does, is not a record."""
    for row in rows:
        if row[1][0] not in _TOTALS:
            yield row
        elif following := list(islice(rows, 1)):
            yield from chain([row], following, rows)
        else:
            problem = "this looks like a row of totals; give --footer-lines 1 if it is, or else --footer-lines 0"
            source.bad_record(problem, row[0])
            source.notes.settled_by_records("--footer-lines 1")


class _Shape(NamedTuple):
    """The rows that fit under a header."""

    width: int
    fewest: int  # cells
    is_open: bool  # a row may have more cells, which then join its last

    @staticmethod
    def under(source: Source, header: list[str]) -> "_Shape":
        """A row may stop before padding that has no names. In the wide layout it may be of any length."""
        options = source.options
        if options.layout == "wide":
            ends_in_items = options.reads_every_column and fold(header[-1]) not in map(fold, options.named_columns)
            return _Shape(len(header), 0, ends_in_items)
        named = max((position + 1 for position, name in enumerate(header) if name.strip()), default=0)
        return _Shape(len(header), named, False)

    def fits(self, cells: list[str]) -> bool:
        return len(cells) >= self.fewest and (self.is_open or not count_filled(cells[self.width :]))

    def fitted(self, cells: list[str]) -> list[str]:
        last = self.width - 1
        if self.is_open and len(cells) > self.width:
            return [*cells[:last], joined_items(cells[last:])]
        return cells + [""] * (self.width - len(cells))


def _check_some_row_fits(source: Source, sample: list[Row], header: list[str]) -> None:
    """If none does, skipping bad records is no remedy."""
    shape = _Shape.under(source, header)
    if source.options.skip_bad_records or len(sample) < 2 or any(shape.fits(cells) for _, cells in sample):
        return
    line, cells = sample[0]
    problem = (
        f"the row has {len(cells)} cells, but the header has {shape.width}, and the rows below do not fit it either; "
        "check the --delimiter, or give --names and pass over the header with --title-lines"
    )
    raise source.error(problem, line)


def _body(source: Source, rows: Iterator[Row], header: list[str]) -> Iterator[Row]:
    """The rows that are records, each with at least the header's cells."""
    shape, width = _Shape.under(source, header), len(header)
    for row in rows:
        line, cells = row
        if len(cells) == width and (cells != header or width == 1):
            yield row
        elif cells == header:
            source.bad_record("this row is a header, not a record", line)
        elif shape.fits(cells):
            yield line, shape.fitted(cells)
        else:
            problem = f"the row has {len(cells)} cells, but the header has {width}"
            if source.options.quoting is None and "".join(cells).count('"') % 2:
                problem += "; if a quoted cell runs over several lines, give --quoting multiline"
            source.bad_record(problem, line)
