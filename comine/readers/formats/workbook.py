"""Excel workbooks."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from zipfile import BadZipFile, ZipFile

from comine.base.text import fold
from comine.errors import InputError
from comine.mining.itemsets.transactions import Transactions
from comine.readers.cells.text import as_text
from comine.readers.formats import grid, sheet_xml
from comine.readers.formats.header import Row
from comine.readers.formats.tabular import Wanted
from comine.readers.source import Source
from comine.readers.table import Table

_DIGITS = 15  # that Excel keeps of a number

# Starts the text of a cell that has no usable value, and is followed by the reason. Such a cell makes its record bad,
# but only if its column is read. Unicode keeps this code point for use within programs.
_FAULT = "\ufdd1"
_NO_VALUE = f"{_FAULT}a formula has no value yet; open the workbook in a spreadsheet program and save it"


class Workbook:
    """Implements `Tabular`."""

    def __init__(self, source: Source) -> None:
        source.unit = "row"
        self._source = source

    def table(self, wanted: Wanted) -> Table:
        table = grid.read_grid(self._source, _rows(self._source), wanted)
        for name, column in table.columns.items():
            if name.startswith(_FAULT):
                raise self._source.error(f"in the header, {name.removeprefix(_FAULT)}")
            if any(cell.startswith(_FAULT) for cell in column.values):
                table = table.parse(name, _check_cell)[0].trimmed()
        return table

    def baskets(self) -> Transactions:
        return grid.read_baskets(self._source, _rows(self._source), self._is_sound)

    def preview(self) -> Iterator[str]:
        return (", ".join(cells).replace(_FAULT, "") for _, cells in _rows(self._source))

    def _is_sound(self, row: Row) -> bool:
        line, cells = row
        fault = next((cell for cell in cells if cell.startswith(_FAULT)), None)
        if fault:
            self._source.bad_record(fault.removeprefix(_FAULT), line)
        return fault is None


def _check_cell(cell: str) -> None:
    if cell.startswith(_FAULT):
        raise InputError(cell.removeprefix(_FAULT))


def _rows(source: Source) -> Iterator[Row]:
    content = io.BytesIO(b"".join(source.chunks()))
    with _readable(source), ZipFile(content) as archive:
        sheet_xml.check_size(source, archive)
        sheet = _choose_sheet(source, content)
        if sheet is None:
            return
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        for cell in sheet_xml.special_cells(source, archive, sheet.name):
            _amend(rows, cell)

    text_of = partial(_cell_text, missing=set(map(fold, source.options.missing)))
    rows = [[cell if type(cell) is str else text_of(cell) for cell in row] for row in rows]
    has_content = [bool("".join(row).strip()) for row in rows]  # a row that lies wholly under merged cells has none
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:  # a cell that is merged downward stands for each of its rows
            row[left : left + 1] = rows[top][left : left + 1]
    width = max(map(len, rows), default=0)
    for index in range(source.options.title_lines or 0, len(rows)):
        if has_content[index]:
            yield index + 1, rows[index] + [""] * (width - len(rows[index]))


@contextmanager
def _readable(source: Source) -> Iterator[None]:
    from python_calamine import CalamineError

    try:
        yield
    except InputError:
        raise
    except (CalamineError, BadZipFile, zlib.error, RuntimeError, EOFError, LookupError, ValueError, OSError) as error:
        raise source.error(f"it is not a readable workbook ({error})") from error


def _choose_sheet(source: Source, content: io.BytesIO) -> Any:
    """The --sheet, or else the only one that is shown and has cells."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    content.seek(0)
    workbook = CalamineWorkbook.from_filelike(content)
    load = partial(workbook.get_sheet_by_name, load_merged_cells=True)
    if wanted := source.options.sheet:
        sheets = [load(name) for name in workbook.sheet_names if fold(name) == fold(wanted)]
    else:
        shown = [each.name for each in workbook.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        sheets = [sheet for sheet in map(load, shown) if sheet.height]
    if len(sheets) > 1 or (wanted and not sheets):
        raise source.error(f"choose a --sheet from: {', '.join(workbook.sheet_names)}")
    return sheets[0] if sheets else None


def _amend(rows: list[list[Any]], cell: sheet_xml.SpecialCell) -> None:
    """A formula that has no value may lie beyond the cells that have one."""
    rows += ([] for _ in range(cell.row + 1 - len(rows)))
    row = rows[cell.row]
    row += [""] * (cell.column + 1 - len(row))
    value = row[cell.column]
    if cell.format is None:
        row[cell.column] = _NO_VALUE
    elif type(value) in (int, float):
        row[cell.column] = cell.format.show(value) or value


def _cell_text(value: Any, missing: set[str]) -> str:
    if type(value) in (int, float):
        shown = f"{value:.{_DIGITS}g}"  # 0.3, and not 0.30000000000000004
        is_long = "e+" in shown
        # A long number with more digits than Excel keeps came from another program, and is whole.
        return as_text(value) if is_long and float(shown) != value else shown
    if type(value).__name__ == "CellError":
        if fold(value.value) in missing:
            return ""
        return f"{_FAULT}a cell shows the error {value.value}; --missing '{value.value}' reads it as empty"
    return as_text(value)
