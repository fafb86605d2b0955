"""Cells that hold several items."""

import re
from collections.abc import Iterable

# Parts the items of a list in a cell's text. Unicode keeps this code point for use within programs.
LIST_MARK = "\ufdd0"

# A list as pandas, JSON or PostgreSQL writes it into a CSV file: ['a', 'b'], ["a","b"] or {a,b}.
_ELEMENT = re.compile(r""" *+(?:'([^'\\]*)'|"([^"\\]*)"|([^,'"\[\]{}]*+)) *+(?:,|\Z)""")
_BRACKETS = ("[]", "{}")


def joined_items(items: Iterable[str]) -> str:
    return LIST_MARK.join(items)


def split_items(cell: str, separator: str | None) -> list[str]:
    """The items of a list, and with a separator also those of plain text. They are not yet trimmed."""
    if separator is None:
        return cell.split(LIST_MARK)
    if separator == "," and cell[:1] + cell[-1:] in _BRACKETS and (elements := _elements(cell[1:-1])) is not None:
        return elements
    return cell.replace(separator, LIST_MARK).split(LIST_MARK)


def _elements(text: str) -> list[str] | None:
    elements, start = [], 0
    while start < len(text):
        element = _ELEMENT.match(text, start)
        if element is None:
            return None
        elements.append("".join(element.groups("")))
        start = element.end()
    return elements
