"""The text of a typed value, which is what the same data would hold as CSV."""

from datetime import datetime, time
from decimal import Decimal
from typing import Any

import numpy as np

from comine.readers.cells.lists import joined_items
from comine.readers.cells.numbers import by_value

_EXACT_FLOATS = 1e16  # below this, Python writes a float with all its digits
_MOST_DIGITS = 100  # of a decimal that is written out in full


def as_text(value: Any) -> str:
    """7.0 is 7, midnight is no part of a date, and each way to say that a value is missing gives ""."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, float):
        return _float_text(value)
    if isinstance(value, int):
        return str(value)
    if isinstance(value, np.floating):
        return _float_text(float(str(value)))  # the shortest digits for its own precision: 0.1, not 0.10000000149
    if isinstance(value, Decimal):
        return _decimal_text(value)
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="backslashreplace")
    if isinstance(value, np.ndarray) and value.ndim == 0:
        return "" if value is np.ma.masked else as_text(value[()])
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        return joined_items(map(as_text, value))
    if isinstance(value, np.datetime64):
        return as_text(value.astype("datetime64[us]").item())
    if type(value).__name__ == "NAType" or value != value:  # pandas' NA refuses to be compared
        return ""
    if isinstance(value, datetime) and value.tzinfo is None and value.time() == time():
        return str(value.date())
    return str(value)


def _float_text(value: float) -> str:
    if value != value:
        return ""
    if value.is_integer() and abs(value) < _EXACT_FLOATS:
        return str(int(value))
    return str(value)


def _decimal_text(value: Decimal) -> str:
    if value.is_nan():
        return ""
    return by_value(f"{value:f}") if abs(value.adjusted()) < _MOST_DIGITS else str(value)


def excerpt(text: str, length: int = 60) -> str:
    return text if len(text) <= length else text[:length] + "…"
