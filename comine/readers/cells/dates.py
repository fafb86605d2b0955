"""Dates and times as people write them. Whether the day or the month comes first is never guessed."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

from comine.errors import InputError
from comine.readers.cells.text import excerpt

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905

_MONTH_NUMBERS = {name[:length]: number for number, name in enumerate(MONTHS, 1) for length in (3, 4, 9)}
_FULL_YEAR = re.compile(r"^(19|20)\d\d[./-]|[ ./-](19|20)\d\d\b")
_NUMERIC_START = re.compile(r"\d\d?[./-]\d\d?[./-]")

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_ORDINAL = r"(?:st|nd|rd|th)?"
_DAY = (
    rf"(?P<first>\d{{1,4}}|[a-z]{{3,9}}){_ORDINAL}[ ./-]+"
    rf"(?P<middle>\d{{1,2}}|[a-z]{{3,9}}){_ORDINAL}[ ,./-]+"
    r"(?P<last>\d{1,4})"
)
_TIME = r"(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d{1,9})?))? ?(?:(?P<half>[ap])\.?m\.?)?"
_ZONE = r" ?(?P<zone>z|utc|gmt|[+-]\d\d(?::?\d\d)?)?"
_DATE = re.compile(rf"{_WEEKDAY}{_DAY}(?:(?:t|,? +(?:at )?){_TIME}{_ZONE})?", re.ASCII)
_CLOCK = re.compile(_TIME, re.ASCII)


class OrderNeededError(Exception):
    """A date such as 01/02/2024 was met with no order given."""


def is_full_date(cell: str) -> bool:
    """Whether this has the shape of a date with all four digits of its year."""
    return bool(_FULL_YEAR.search(cell) and _DATE.fullmatch(cell.lower()))


def parse_date(cell: str, order: str | None) -> datetime:
    try:
        return datetime.fromisoformat(cell)
    except ValueError:
        match = _DATE.fullmatch(" ".join(cell.lower().split()))
    if match:
        with suppress(ValueError, KeyError):
            return _date_of(match.groupdict(""), order)
    reading = f" if read {order}" if order and _NUMERIC_START.match(cell) else ""
    raise InputError(f"{excerpt(cell)!r} is not a date{reading}")


def time_of_day(cell: str) -> timedelta | None:
    """The time since midnight, if the cell holds a time and no date. The day may end with 24:00."""
    match = _CLOCK.fullmatch(cell.lower())
    if match is None:
        return None
    parts = match.groupdict("")
    minutes, seconds = int(parts["minute"]), float(parts["second"].replace(",", ".") or 0)
    elapsed = timedelta(hours=_hours(parts), minutes=minutes, seconds=seconds)
    if minutes >= 60 or seconds >= 60 or elapsed > timedelta(days=1):
        raise InputError(f"{excerpt(cell)!r} is not a time of day")
    return elapsed


def _hours(parts: dict[str, str]) -> int:
    hour = int(parts["hour"] or 0)
    if parts["half"] == "p":
        return hour % 12 + 12
    return hour % 12 if parts["half"] == "a" else hour


def _date_of(parts: dict[str, str], order: str | None) -> datetime:
    year, month, day = _calendar(parts["first"], parts["middle"], parts["last"], order)
    time = f"{_hours(parts):02}:{parts['minute'] or '00'}:{parts['second'] or '00'}"
    zone = "Z" if parts["zone"].isalpha() else parts["zone"]
    return datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}T{time}{zone}")


def _month(text: str) -> int:
    return int(text) if text.isdigit() else _MONTH_NUMBERS[text]


def _calendar(first: str, middle: str, last: str, order: str | None) -> tuple[int, int, int]:
    """The year, the month and the day."""
    if first.isdigit() and len(first) == 4:
        return int(first), _month(middle), int(last)
    if first.isdigit() and middle.isdigit() and order is None:
        raise OrderNeededError
    year = int(last) if len(last) == 4 else datetime.strptime(last, "%y").year
    if middle.isalpha() or (first.isdigit() and order == "day-first"):
        return year, _month(middle), int(first)
    return year, _month(first), int(middle)
