"""What a workbook's XML says that the library which reads its values does not: formats, and formulas with no value."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple
from zipfile import ZipFile

from comine.readers.formats.number_formats import BUILT_IN_FORMATS, CodeFormat
from comine.readers.formats.xml import Element, elements
from comine.readers.source import Source

_REFERENCE = re.compile(r"([A-Za-z]{1,3})(\d{1,7})", re.ASCII)
# A cell that has content. One that is only formatted takes no room.
_FILLED_CELL = re.compile(
    rb"""<(?:\w++:)?c\s(?:[^>]*?\s)??r=["']([A-Za-z]{1,9})(\d{1,12})[^>]*+(?<!/)>(?!\s*</(?:\w+:)?c>)"""
)
# A row whose first cell does not say where it is.
_ROW = re.compile(rb"""row\s(?:[^>]*?\s)??r=["'](\d{1,12})[^>]*+(?<!/)>\s*<(?:\w+:)?c(?:>|\s(?![^>]*?\br=))""")
_FORMULA_WITHOUT_VALUE = re.compile(rb"(?:</(?:\w+:)?f>|<(?:\w+:)?f\b[^>]*/>)(?!\s*<(?:\w+:)?v>[^<])")
_FREE_AREA = 2**22  # cells that a sheet may span, however few are filled
_AREA_PER_CELL = 20
_CHUNK = 2**20


class SpecialCell(NamedTuple):
    """Its place counts from 0. With no `format`, it is a formula that has no value."""

    row: int
    column: int
    format: CodeFormat | None


def _column_number(letters: str) -> int:
    """A is 1."""
    number = 0
    for letter in letters.upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number


def check_size(source: Source, archive: ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away could take all the memory."""
    source.check_expansion(sum(member.file_size for member in archive.infolist()))
    for member in archive.namelist():
        text = archive.read(member)
        places = _FILLED_CELL.findall(text) if b"sheetData" in text else []
        if not places:
            continue
        columns, rows = zip(*places, strict=True)
        width = max(_column_number(letters.decode()) for letters in set(columns))
        height = max(map(int, {*rows, *_ROW.findall(text)}))
        if width * height > max(_FREE_AREA, _AREA_PER_CELL * len(places)):
            raise source.error("a sheet's cells are spread too thinly; clear those far from the table")


def special_cells(source: Source, archive: ZipFile, sheet: str) -> Iterator[SpecialCell]:
    """Most sheets have none, which is found without parsing them."""
    text = archive.read(_member_of(source, archive, sheet))
    formats = _code_formats(source, archive)
    may_have_formulas = any(tag in text for tag in (b"<f", b":f>", b":f "))  # much quicker than the search
    if not formats and not (may_have_formulas and _FORMULA_WITHOUT_VALUE.search(text)):
        return
    row = -1
    for element in elements(source, _chunks(text), "worksheet", depth=2):
        if element.tag != "row":
            continue
        row = int(element.attributes.get("r", row + 2)) - 1  # a row or a cell with no reference is the next one
        column = -1
        for cell in element.all("c"):
            column += 1
            if reference := _REFERENCE.fullmatch(cell.attributes.get("r", "")):
                row, column = int(reference[2]) - 1, _column_number(reference[1]) - 1
            if _lacks_value(cell):
                yield SpecialCell(row, column, None)
            elif cell.children and (code := formats.get(cell.attributes.get("s", "0"))):
                yield SpecialCell(row, column, code)


def _lacks_value(cell: Element) -> bool:
    """A formula whose value is the empty text has an empty <v>, and says that it is text."""
    if not cell.all("f") or cell.all("is"):
        return False
    values = cell.all("v")
    return not values or not (values[0].text or cell.attributes.get("t") == "str")


def _chunks(text: bytes) -> Iterator[bytes]:
    return (text[start : start + _CHUNK] for start in range(0, len(text), _CHUNK))


def _part(source: Source, archive: ZipFile, name: str, root: str, depth: int = 1) -> Iterator[Element]:
    return elements(source, _chunks(archive.read(_spelled(archive, name))), root, depth)


def _spelled(archive: ZipFile, name: str) -> str:
    """The names of parts match in any letter case."""
    return {each.lower().replace("\\", "/"): each for each in archive.namelist()}[name.lower()]


def _member_of(source: Source, archive: ZipFile, sheet: str) -> str:
    sheets = {
        each.attributes.get("name"): each.attributes
        for each in _part(source, archive, "xl/workbook.xml", "workbook", depth=2)
        if each.tag == "sheet"
    }
    link = {name.rpartition(":")[2]: value for name, value in sheets[sheet].items()}["id"]
    links = _part(source, archive, "xl/_rels/workbook.xml.rels", "Relationships")
    target = {each.attributes.get("Id"): each.attributes.get("Target", "") for each in links}[link]
    return _spelled(archive, posixpath.normpath(posixpath.join("/xl", target)).lstrip("/"))


def _code_formats(source: Source, archive: ZipFile) -> dict[str, CodeFormat]:
    """By the number of the style, those formats that apply."""
    if "xl/styles.xml" not in map(str.lower, archive.namelist()):
        return {}
    parts = {each.tag: each.children for each in _part(source, archive, "xl/styles.xml", "styleSheet")}
    codes = BUILT_IN_FORMATS | {
        each.attributes.get("numFmtId", ""): each.attributes.get("formatCode", "") for each in parts.get("numFmts", [])
    }
    as_written = source.options.numbers == "as-written"
    formats = {number: CodeFormat(code, trailing_zeros=as_written) for number, code in codes.items()}
    styles = enumerate(formats.get(style.attributes.get("numFmtId", "0")) for style in parts.get("cellXfs", []))
    return {str(number): code for number, code in styles if code and code.applies}
