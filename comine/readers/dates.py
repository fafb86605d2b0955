"""Dates and times as people write them. Whether the day or the month comes first is never guessed."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime

from comine.errors import InputError
from comine.readers.options import DATE_ORDERS
from comine.readers.table import Column, Table, excerpt
from comine.readers.typed import as_text

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905

_MONTH_NUMBERS = {name[:length]: number for number, name in enumerate(MONTHS, 1) for length in (3, 4, 9)}
_FULL_YEAR = re.compile(r"^(19|20)\d\d[./-]|[ ./-](19|20)\d\d\b")
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[ ./-]+(\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[ ,./-]+(\d{1,4})"
    r"(?:(?:t|,? +(?:at )?)(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d{1,9})?))? ?([ap]m)? ?(z|utc|gmt|[+-]\d\d:?\d\d)?)?",
    re.ASCII,
)


class _OrderNeededError(Exception):
    """A date such as 01/02/2024 was met with no order given."""


def parse_date(cell: str, order: str | None) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(cell)
    with suppress(ValueError, KeyError):
        if match := _DATE.fullmatch(" ".join(cell.lower().split())):
            first, middle, last, hour, minute, second, half, zone = match.groups("")
            year, month, day = _calendar(first, middle, last, order)
            hours = int(hour or 0) % 12 + 12 * (half == "pm") if half else int(hour or 0)
            time = f"{hours:02}:{minute or '00'}:{second or '00'}{'Z' if zone.isalpha() else zone}"
            return datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}T{time}")
    reading = f" if read {order}" if order and re.match(r"\d\d?[./-]\d\d?[./-]", cell) else ""
    raise InputError(f"{excerpt(cell)!r} is not a date{reading}")


def _calendar(first: str, second: str, third: str, order: str | None) -> tuple[int, int, int]:
    def month(text: str) -> int:
        return int(text) if text.isdigit() else _MONTH_NUMBERS[text]

    if first.isdigit() and len(first) == 4:
        return int(first), month(second), int(third)
    if first.isdigit() and second.isdigit() and order is None:
        raise _OrderNeededError
    day_first = second.isalpha() or (first.isdigit() and order == "day-first")
    year = int(third) if len(third) == 4 else datetime.strptime(third, "%y").year
    return (year, month(second), int(first)) if day_first else (year, month(first), int(second))


def date_parser(table: Table, name: str, order: str | None) -> Callable[[str], datetime]:
    """The parser for a column. With no order given, its dates must leave only one possible."""
    order = order or table.source.options.date_order or _proven_order(table, name, table[name].values)
    return lambda cell: parse_date(cell, order)


def with_plain_dates(table: Table, name: str) -> Column:
    """A column in which every cell that is a date with its full year is spelled as ISO 8601 does."""
    dates = [cell for cell in table[name].values if _FULL_YEAR.search(cell) and _DATE.fullmatch(cell.lower())]
    if not dates:
        return table[name]
    order, respelled = table.source.options.date_order or _proven_order(table, name, dates), {}
    for cell in dates:
        with suppress(InputError):
            respelled[cell] = as_text(parse_date(cell, order))
    return table[name].map(lambda cell: respelled.get(cell, cell))


def _proven_order(table: Table, name: str, cells: Sequence[str]) -> str:
    column, example, proofs = table[name], None, dict[str, str]()
    for cell in cells:
        try:
            parse_date(cell, None)
        except InputError:
            continue
        except _OrderNeededError:
            fitting = [order for order in DATE_ORDERS if _fits(cell, order)]
            example = example or (cell if fitting else None)
            if len(fitting) == 1 and re.match(r"\D*\d+\D+\d+\D+\d{4}", cell):  # 13/01/10 could also be year-first
                proofs.setdefault(fitting[0], cell)
    if example is None:
        return DATE_ORDERS[0]  # no date here depends on it
    if len(proofs) == 1:
        ((order, proof),) = proofs.items()
        table.source.notes.remarks.append(f"{table.source.path}: {name!r} is {order}, as {proof!r} shows.")
        table.source.notes.settled_by_records(f"--date-order {order}")
        return order
    problem = (
        f"mixes {' and '.join(map(repr, proofs.values()))}"
        if proofs
        else f"has {example!r}, which could be day-first or month-first"
    )
    line = int(table.lines[column.test(example.__eq__).argmax()])
    raise table.source.error(f"column {name!r} {problem}; give --date-order day-first or month-first", line)


def _fits(cell: str, order: str) -> bool:
    with suppress(InputError):
        return bool(parse_date(cell, order))
    return False
