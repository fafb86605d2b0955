"""The files that a study's options name: a catalog, and a list of patterns in the forms that comine writes."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import Any

from comine.errors import InputError
from comine.limits import MAX_NAMED
from comine.readers.catalog import with_catalog_read
from comine.readers.options import ReadOptions
from comine.readers.source import Source
from comine.study.named import Shape, checked_shape

_FIELDS = ("items", "antecedent", "consequent", "vertices", "edges")
_DELIMITERS = ",;\t"
_LABEL = re.compile(r"(?:\\.|[^|\\])+", re.DOTALL)
_EDGE = re.compile(r"(\d{1,9})([->])(\d{1,9})(?: (.*))?", re.DOTALL)


def with_files_read(options: dict[str, Any]) -> dict[str, Any]:
    """A study's options, with their contents in place of those that were given as paths."""
    options = with_catalog_read(options)
    path = options.get("patterns")
    if not isinstance(path, str | PathLike):
        return options
    file = _PatternFile(Source(Path(path), ReadOptions()))
    options = options | {"patterns": file.shapes()}
    return options | {"directed": True} if file.has_arrows else options


class _PatternFile:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.has_arrows = False

    def shapes(self) -> list[Shape]:
        shapes = []
        for line, row in islice(self._rows(), MAX_NAMED + 1):
            try:
                shapes.append(checked_shape(self._fields(row) if isinstance(row, dict) else row))
            except InputError as error:
                raise self._source.error(str(error), line) from error
        return shapes

    def _rows(self) -> Iterator[tuple[int, str | dict[str, str]]]:
        """Lines of JSON, or the cells of CSV rows by their columns. Lines above a header are a title."""
        lines = enumerate(self._source.lines(), 1)
        for line, text in lines:
            if text.lstrip().startswith("{"):
                yield from ((line, text) for line, text in chain([(line, text)], lines) if text.strip())
                return
            if header := _header(text):
                yield from self._cells(line, header, (text for _, text in lines))
                return
        columns = "items, or antecedent and consequent, or vertices and edges"
        raise self._source.error(f"it is neither JSON Lines nor CSV with the columns {columns}")

    def _cells(
        self, header_line: int, header: tuple[str, list[str]], lines: Iterator[str]
    ) -> Iterator[tuple[int, dict[str, str]]]:
        delimiter, names = header
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                line = header_line + reader.line_num
                if any(cell.strip() for cell in cells[len(names) :]):
                    raise self._source.error("the row has more cells than the header; join its items with |", line)
                if any(cell.strip() for cell in cells):
                    yield line, dict(zip(names, cells, strict=False))
        except csv.Error as error:
            raise self._source.error(f"a cell cannot be read ({error})", header_line + reader.line_num) from error

    def _fields(self, cells: dict[str, str]) -> Shape:
        fields: Shape = {name: _list_in(cells[name]) for name in _FIELDS if cells.get(name, "").strip()}
        if "edges" in fields:
            fields["edges"] = list(map(self._edge, fields["edges"]))
        return fields

    def _edge(self, text: str) -> list[Any]:
        match = _EDGE.fullmatch(text)
        if match is None:
            raise InputError("an edge is written as 0-1 LABEL, or as 0>1 LABEL if it is directed")
        source, link, target, label = match.groups("")
        self.has_arrows |= link == ">"
        return [int(source), int(target), label]


def _header(line: str) -> tuple[str, list[str]] | None:
    """The separator and the names, if the line is a header."""
    for delimiter in _DELIMITERS:
        names = [name.strip(' "\n').lower() for name in line.split(delimiter)]
        if any(name in _FIELDS for name in names):
            return delimiter, names
    return None


def _list_in(cell: str) -> list[str]:
    """The reverse of what writers/data.py does to a list of labels."""
    labels = _LABEL.findall(cell.strip().removeprefix("'"))
    return [re.sub(r"\\(.)", r"\1", label, flags=re.DOTALL).strip() for label in labels]
