"""Delimited text as rows of cells: which character separates them, and what its quotes mean."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from comine.limits import MAX_LINE_CHARACTERS
from comine.mining.itemsets.transactions import Transactions
from comine.readers.formats import grid
from comine.readers.formats.header import SAMPLE_ROWS, Row, has_columns
from comine.readers.formats.tabular import Wanted
from comine.readers.source import Source
from comine.readers.table import Table

_DELIMITERS = ",;\t|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n?', re.IGNORECASE)
_QUOTED = re.compile(r'\s*"((?:[^"]|"")*)"\s*')


class Delimited:
    """Implements `Tabular`."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def table(self, wanted: Wanted) -> Table:
        return grid.read_grid(self._source, _rows(self._source, wanted.named), wanted)

    def baskets(self) -> Transactions:
        return grid.read_baskets(self._source, _rows(self._source))

    def preview(self) -> Iterator[str]:
        return filter(None, map(str.strip, self._source.lines()))


def _rows(source: Source, named: Sequence[str] = ()) -> Iterator[Row]:
    """The rows that are not blank. `named` are columns that the header has, which helps to find the separator."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    options, lines = source.options, source.lines()
    sample = list(islice(lines, SAMPLE_ROWS + (options.title_lines or 0)))
    delimiter = options.delimiter
    if sample and (hint := _EXCEL_HINT.fullmatch(sample[0])):
        sample[0] = "\n"
        delimiter = delimiter or hint[1]
    delimiter = delimiter or _choose_delimiter(source, sample, named)
    if _is_single_line(source, delimiter):
        return _single_line_rows(chain(sample, lines), delimiter)
    return _multiline_rows(source, chain(sample, lines), delimiter)


def _is_single_line(source: Source, delimiter: str) -> bool:
    """Tab-separated text has no quoting by its standard, though many programs do quote its cells."""
    quoting = source.options.quoting
    return quoting == "single-line" or (quoting is None and delimiter == "\t")


def _reader(lines: Iterable[str], delimiter: str, *, strict: bool) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _single_line_rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """Each line is a row. A quote counts only if it is closed properly on its line."""
    for number, line in enumerate(lines, 1):
        if '"' in line or delimiter == " ":
            cells = _quoted_cells(line, delimiter)
        else:
            cells = line.rstrip("\n").split(delimiter)
        if "".join(cells).strip():
            yield number, cells


def _quoted_cells(line: str, delimiter: str) -> list[str]:
    with suppress(csv.Error):
        return list(next(_reader([line], delimiter, strict=True)))
    cells = line.rstrip("\n").split(delimiter)
    return [quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(cell)) else cell for cell in cells]


def _multiline_rows(source: Source, lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """As RFC 4180 has it, a quoted cell may run over several lines."""
    reader = _reader(lines, delimiter, strict=True)
    start, above = 1, list[str]()
    try:
        for cells in reader:
            end = reader.line_num
            if end > start and source.options.quoting is None:
                _check_long_row(source, (start, cells), above, delimiter)
            if "".join(cells).strip():
                yield start, cells
                above = cells
            start = end + 1
    except csv.Error as error:
        problem = f"a quoted cell is not closed properly ({error}); if each line is a row, give --quoting single-line"
        raise source.error(problem, start) from error


def _check_long_row(source: Source, row: Row, above: list[str], delimiter: str) -> None:
    """A stray quote in one record would swallow every record up to the next quote."""
    line, cells = row
    if source.options.has_header and not above:
        return  # a header's names may be wrapped
    text = delimiter.join(cells)
    height, width = text.count("\n") + 1, len(above or cells)
    if source.options.layout == "baskets" or text.count(delimiter) >= height * (width - 1):
        problem = (
            f"a quoted cell runs over {height:,} lines, which could each be a row; "
            "give --quoting single-line if they are, or else --quoting multiline"
        )
        raise source.error(problem, line)
    source.notes.settled_by_records("--quoting multiline")


def _choose_delimiter(source: Source, sample: list[str], named: Sequence[str]) -> str:
    """The header narrows the choice. Among what it leaves, the rows choose, and a release then needs it stated."""
    usual = "\t" if source.file_type == "tsv" else ","
    first_line = {delimiter: _sample_rows(source, sample[:1], delimiter) for delimiter in _DELIMITERS}
    if len(settled := _header_lines(first_line, named)) == 1:  # as below, but quick enough for a folder of small files
        return next(iter(settled))
    text = "".join(sample)
    occurring = [delimiter for delimiter in _DELIMITERS if named or delimiter in text or delimiter == usual]
    tables = {delimiter: _sample_rows(source, sample, delimiter) for delimiter in occurring}
    header_lines = _header_lines(tables, named)
    if header_lines:
        line = min(header_lines.values())
        shown = [delimiter for delimiter in header_lines if header_lines[delimiter] == line]
        chosen = max(shown, key=lambda each: (_as_wide_as(tables[each], line), each == usual))
    else:
        shown = [delimiter for delimiter, rows in tables.items() if _splits_header(source, rows)]
        only_header = source.options.title_lines is not None and source.options.has_header
        candidates = (shown or [usual]) if only_header else occurring
        chosen = _most_agreed(source, {each: tables[each] for each in candidates}, usual)
    stated = shown[0] if len(shown) == 1 else usual
    if chosen != stated:
        spelled = "tab" if chosen == "\t" else repr(chosen)
        source.notes.settled_by_records(f"--delimiter {spelled}")
    return chosen


def _sample_rows(source: Source, sample: list[str], delimiter: str) -> list[Row]:
    if _is_single_line(source, delimiter):
        return list(_single_line_rows(sample, delimiter))
    rows, reader = [], _reader(sample, delimiter, strict=False)
    with suppress(csv.Error):
        for cells in reader:
            if "".join(cells).strip():
                rows.append((reader.line_num, cells))
    return rows


def _header_lines(tables: dict[str, list[Row]], named: Sequence[str]) -> dict[str, int]:
    """For each separator under which some row has the named columns, the line of the first such row."""
    found = {}
    for delimiter, rows in tables.items():
        line = next((line for line, cells in rows if has_columns(cells, named)), None)
        if line is not None:
            found[delimiter] = line
    return found


def _as_wide_as(rows: list[Row], header_line: int) -> int:
    width = len(dict(rows)[header_line])
    return sum(len(cells) == width for _, cells in rows)


def _splits_header(source: Source, rows: list[Row]) -> bool:
    return source.options.has_header and bool(rows) and len(rows[0][1]) > 1


def _most_agreed(source: Source, tables: dict[str, list[Row]], usual: str) -> str:
    """The separator that splits the most rows, and in a table, into the same number of cells."""
    ragged = source.options.layout == "baskets"
    scores = {}
    for delimiter, rows in tables.items():
        widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
        scores[delimiter] = widths.total() if ragged else max(widths.values(), default=0)
    best, *others = sorted(scores, key=lambda each: (scores[each], each == usual), reverse=True)
    if others and scores[best] and best != "\t":  # commas are common within cells, and tabs are not
        rival = others[0]
        close = 2 * scores[rival] > scores[best] if ragged else scores[rival] == scores[best]
        if close:
            raise source.error(f"cells could be separated by {best!r} or by {rival!r}; give --delimiter")
    return best
