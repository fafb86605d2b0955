"""Columns of dates, whose order of day and month is stated, or else proved by the dates themselves."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime

from comine.errors import InputError
from comine.readers.cells.dates import OrderNeededError, is_full_date, parse_date
from comine.readers.cells.text import as_text
from comine.readers.options import DATE_ORDERS
from comine.readers.table import Column, Table

_YEAR_LAST = re.compile(r"\D*\d+\D+\d+\D+\d{4}")  # 13/01/10 proves nothing, since its year could come first


def date_parser(table: Table, name: str, order: str | None = None) -> Callable[[str], datetime]:
    """The parser for a column. With no order given, its dates must leave only one possible."""
    order = order or table.source.options.date_order or _proven_order(table, name, table[name].values)
    return lambda cell: parse_date(cell, order)


def with_plain_dates(table: Table, name: str) -> Column:
    """A column in which every cell that is a date with its full year is spelled as ISO 8601 does."""
    dates = list(filter(is_full_date, table[name].values))
    if not dates:
        return table[name]
    order = table.source.options.date_order or _proven_order(table, name, dates)
    respelled = {}
    for cell in dates:
        with suppress(InputError):
            respelled[cell] = as_text(parse_date(cell, order))
    return table[name].map(lambda cell: respelled.get(cell, cell))


def _proven_order(table: Table, name: str, cells: Sequence[str]) -> str:
    example = None  # a date that depends on the order
    proofs: dict[str, str] = {}  # for each order, a date that fits no other
    for cell in filter(_needs_order, cells):
        fitting = [order for order in DATE_ORDERS if _fits(cell, order)]
        if fitting and example is None:
            example = cell
        if len(fitting) == 1 and _YEAR_LAST.match(cell):
            proofs.setdefault(fitting[0], cell)
    if example is None:
        return DATE_ORDERS[0]
    if len(proofs) == 1:
        ((order, proof),) = proofs.items()
        table.source.remark(f"{name!r} is {order}, as {proof!r} shows.")
        table.source.notes.settled_by_records(f"--date-order {order}")
        return order
    if proofs:
        problem = f"mixes {' and '.join(map(repr, proofs.values()))}"
    else:
        problem = f"has {example!r}, which could be day-first or month-first"
    advice = "give --date-order day-first or month-first"
    raise table.source.error(f"column {name!r} {problem}; {advice}", table.line_of(name, example))


def _needs_order(cell: str) -> bool:
    if cell[4:5] == "-" and cell[:4].isdigit():  # the commonest form by far
        return False
    try:
        parse_date(cell, None)
    except OrderNeededError:
        return True
    except InputError:
        pass
    return False


def _fits(cell: str, order: str) -> bool:
    try:
        parse_date(cell, order)
    except InputError:
        return False
    return True
