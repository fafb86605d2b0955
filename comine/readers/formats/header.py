"""Finding the header among the first rows of a table.

The names of columns are public, so a record must never be taken for the header. It is the first row, or the first
that has the columns which the options name. Any other choice is a guess, which no study accepts until it is stated.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

from comine.base.text import fold
from comine.readers.cells.text import excerpt
from comine.readers.source import Source
from comine.readers.table import Column

Row = tuple[int, list[str]]  # the line on which it starts, and its cells

SAMPLE_ROWS = 200

_NUMBER_OR_DATE = re.compile(r"\d[\d.,:/ -]*")


def has_columns(cells: list[str], named: Sequence[str]) -> bool:
    return bool(named) and set(map(fold, named)) <= set(map(fold, cells))


def count_filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def is_comment(cells: list[str]) -> bool:
    """As programs write them above their exports, or as Markdown opens a block."""
    return cells[0].startswith(("# ", "```"))


def find_header(source: Source, sample: list[Row], named: Sequence[str]) -> int:
    """The header's position in the sample."""
    if source.options.title_lines is not None:
        return 0
    position = next((position for position, (_, cells) in enumerate(sample) if has_columns(cells, named)), None)
    if position is not None:
        if _continues_a_table(sample[: position + 1]):
            source.notes.settled_by_records(_title_option(sample[position]))
    elif named:
        return _first_below_title(sample)  # only to tell the user which columns there are
    else:
        position = _guess_header(source, sample)
    if position:
        line = sample[position][0]
        source.remark(f"the header is {source.unit} {line}; the rows above are a title.")
    return position


def _title_option(header: Row) -> str:
    return f"--title-lines {header[0] - 1}"


def _continues_a_table(rows: list[Row]) -> bool:
    """Whether the last row follows directly on one that is as full, and so could be a record under that."""
    if len(rows) < 2:
        return False
    (above_line, above), (line, cells) = rows[-2:]
    return line == above_line + 1 and count_filled(above) >= count_filled(cells)


def _gaps(rows: list[Row]) -> list[bool]:
    """For each row but the last, whether a blank row follows it."""
    return [later - line > 1 + "".join(cells).count("\n") for (line, cells), (later, _) in pairwise(rows)]


def _first_below_title(sample: list[Row]) -> int:
    """A title is half as full as the table at most, or is less full and stands above a blank row."""
    margin = min(next(index for index, cell in enumerate(cells) if cell.strip()) for _, cells in sample)
    # The first column counts even if it is empty, since a header may leave a column of row labels unnamed.
    fullness = [1 + count_filled(cells[margin + 1 :]) for _, cells in sample]
    usual_width = Counter(len(cells) for _, cells in reversed(sample)).most_common(1)[0][0]
    fullest = max(full for full, (_, cells) in zip(fullness, sample, strict=True) if len(cells) == usual_width)
    for position, (full, gap) in enumerate(zip(fullness, _gaps(sample), strict=False)):
        if not (2 * full <= fullest or (full < fullest and gap)):
            return position
    return len(sample) - 1


def _guess_header(source: Source, sample: list[Row]) -> int:
    position, gaps = _first_below_title(sample), _gaps(sample)
    header, (first_line, first) = sample[position], sample[0]
    below = gaps[position:]
    if len(below) > 2 and below[0] and not any(below[1:]):
        problem = (
            "this row stands apart, so it could be a title or the header; "
            f"give --title-lines {header[0]} if it is a title, or else {_title_option(header)}"
        )
        raise source.error(problem, header[0])
    if position == 0:
        return 0

    problem = (
        f"this row has fewer names than the rows below have cells, so it could be a title or the header; "
        f"give {_title_option(header)} if it is a title, or else {_title_option(sample[0])}"
    )
    padded = len(first) >= len(header[1])
    lone_cell = count_filled(first) == 1 and count_filled(header[1]) > 2
    if not (gaps[position - 1] or padded or lone_cell or is_comment(first)):
        raise source.error(problem, first_line)
    source.notes.settled_by_records(_title_option(header))
    if source.options.layout == "table":
        source.unshareable(problem, first_line)
    return position


def check_is_no_record(source: Source, header: Row, columns: Mapping[str, Column]) -> None:
    """Notice a table that has no header, where no option names a column that would be missed."""
    options = source.options
    if options.title_lines is not None or not options.reads_every_column or options.layout == "onehot":
        return
    advice = f"give the columns' --names if there is no header, or else {_title_option(header)}"
    recurring = [name for name, column in columns.items() if name in column.values]
    if 2 * len(recurring) > len(columns):
        problem = f"this looks like a record, since {excerpt(recurring[0])!r} recurs in its column; {advice}"
        raise source.error(problem, header[0])
    numbers = list(filter(_NUMBER_OR_DATE.fullmatch, columns))
    if numbers and options.layout == "table":
        source.unshareable(f"this could be a record, since it has {excerpt(numbers[0])!r}; {advice}", header[0])
