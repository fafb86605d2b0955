"""From rows of cells, as delimited text and sheets give them, to a table: the separator, the header, the body."""

import csv
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from operator import itemgetter
from typing import Any

import numpy as np

from comine.base.labels import clean, fold, numbering
from comine.base.ragged import Array
from comine.limits import MAX_COLUMNS, MAX_LINE_CHARACTERS
from comine.readers.source import Source
from comine.readers.table import Column, Table, cell_cleaner, find_column

Row = tuple[int, list[str]]  # the line on which it starts, and its cells

_DELIMITERS = ",;\t|"
_TOTALS = {
    spell(word) for word in ("total", "totals", "grand total") for spell in (str, str.upper, str.title, str.capitalize)
}
_SAMPLE = 200
_BLOCK_CELLS = 2**14


def delimited_rows(source: Source, named: Sequence[str]) -> Iterator[Row]:
    """The rows that are not blank. `named` are columns that the header has, which helps to find the separator."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    lines = source.lines()
    sample = list(islice(lines, _SAMPLE))
    delimiter = source.options.delimiter
    if sample and len(hint := sample[0].strip('"\n')) == 5 and hint.lower().startswith("sep="):  # Excel's hint
        sample[0], delimiter = "\n", delimiter or hint[4]
    reader = _reader(chain(sample, lines), delimiter or _delimiter(source, sample, named), strict=True)
    start = 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise source.error(f"a quoted cell is not closed properly ({error})", start) from error


def _reader(lines: Iterable[str], delimiter: str, *, strict: bool) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _delimiter(source: Source, sample: list[str], named: Sequence[str]) -> str:
    """The separator under which the header has the named columns, or else the one that most rows agree on."""
    scores = {}
    for delimiter in _DELIMITERS:
        try:
            rows = [cells for cells in _reader(sample, delimiter, strict=False) if cells]
        except csv.Error:
            continue
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        headers = [cells for cells in rows if named and _has_columns(cells, named)]
        agreeing = widths.total() if source.options.layout == "baskets" else max(widths.values(), default=0)
        if headers:
            agreeing = sum(len(cells) == len(headers[0]) for cells in rows)
        scores[delimiter] = (bool(headers), agreeing if headers or widths.total() else 0)
    usual = "\t" if source.extension == ".tsv" else ","
    best, second = sorted(_DELIMITERS, key=lambda each: (scores.get(each, (False, 0)), each == usual))[:-3:-1]
    score, rival = scores.get(best, (False, 0)), scores.get(second, (False, 0))
    close = 2 * rival[1] > score[1] if source.options.layout == "baskets" else rival == score
    if close and score[1] and not score[0] and best != "\t":
        raise source.error(f"cells could be separated by {best!r} or by {second!r}; give --delimiter")
    return best


def _has_columns(cells: list[str], named: Sequence[str]) -> bool:
    return set(map(fold, named)) <= set(map(fold, cells))


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _header_position(source: Source, sample: list[Row], named: Sequence[str]) -> int:
    """The first row that has the named columns, or else the first that is as full as a header and not a title."""
    for position, (_, cells) in enumerate(sample):
        if named and _has_columns(cells, named):
            return position
    width = Counter(len(cells) for _, cells in reversed(sample)).most_common(1)[0][0]
    fullest = max(_filled(cells) for _, cells in sample if len(cells) == width)
    position = next(i for i, (_, cells) in enumerate(sample) if len(cells) >= width and 2 * _filled(cells) > fullest)
    gaps = [later - line > 1 for (line, _), (later, _) in pairwise(sample[position:])]
    if not named and len(gaps) > 2 and gaps[0] and not any(gaps[1:]) and "\n" not in "".join(sample[position][1]):
        problem = "this row stands apart, so it could be a title or the header; name the --columns to read"
        raise source.error(problem, sample[position][0])
    return position


def read_grid(source: Source, rows: Iterator[Row], named: Sequence[str], wanted: Callable[[str], bool]) -> Table:
    """The `wanted` columns under the header, which must have the `named` ones."""
    sample = list(islice(rows, _SAMPLE))
    if not sample:
        raise source.error("the file is empty: it has no records")
    header = list(source.options.names)
    if not header:
        position = _header_position(source, sample, named)
        (line, header), sample = sample[position], sample[position + 1 :]
        if position:
            source.notes.remarks.append(
                f"{source.path}: the header is {source.unit} {line}; the rows above are a title."
            )
    names = [clean(name) for name in header]
    chosen = choose_columns(source, names, named, wanted)

    tables: list[dict[str, int]] = [numbering() for _ in chosen]
    codes, lines = [array("i") for _ in chosen], array("q")
    body = _body(source, _without_total(source, chain(sample, rows)), header)
    while block := list(islice(body, 1 + _BLOCK_CELLS // len(header))):
        lines.extend(map(itemgetter(0), block))
        cells = list(map(itemgetter(1), block))
        for position, table, numbers in zip(chosen, tables, codes, strict=True):
            numbers.extend(map(table.__getitem__, map(itemgetter(position), cells)))
    columns = [Column(list(table), np.array(numbers, np.int32)) for table, numbers in zip(tables, codes, strict=True)]
    return assemble(source, names, dict(zip(chosen, columns, strict=True)), np.array(lines))


def choose_columns(source: Source, names: list[str], named: Sequence[str], wanted: Callable[[str], bool]) -> list[int]:
    if len(names) > MAX_COLUMNS:
        raise source.error(f"it has more than {MAX_COLUMNS:,} columns")
    for name in named:
        find_column(source, names, name)
    return [position for position, name in enumerate(names) if wanted(name)]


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


def _without_total(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    """A last row that starts with Total, where no other does, is not a record."""
    for row in rows:
        if row[1][0] not in _TOTALS:
            yield row
        elif following := list(islice(rows, 1)):
            yield from chain([row], following, rows)
        else:
            source.bad_record("this looks like a row of totals", row[0])


def _body(source: Source, rows: Iterator[Row], header: list[str]) -> Iterator[Row]:
    width = len(header)
    named = max((position + 1 for position, name in enumerate(header) if name.strip()), default=0)
    for row in rows:
        line, cells = row
        if len(cells) == width and (cells != header or width == 1):
            yield row
        elif cells == header:
            source.bad_record("this row is a header, not a record", line)
        elif len(cells) < named or _filled(cells[width:]):
            source.bad_record(f"the row has {len(cells)} cells, but the header has {width}", line)
        else:
            yield line, cells + [""] * (width - len(cells))
