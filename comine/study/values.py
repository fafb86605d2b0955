"""The types of value that an option can take. Each checks a value from a command, from Python or from the wire."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral
from typing import Any, Protocol

from comine import limits
from comine.errors import InputError

_NUMBER = re.compile(r"(\d{1,99}/\d{1,99}|(\d{1,30}\.?\d{0,30}|\.\d{1,30})([eE][-+]?\d{1,2})?)")


def exact(name: str, value: object) -> Fraction:
    """Read `0.07`, `7e-2`, `7%` or `7/100` exactly."""
    text = str(value).strip()
    digits = text.removesuffix("%").rstrip()
    if not _NUMBER.fullmatch(digits) or re.search(r"/0+$", digits):
        raise InputError(f"{name} takes a number such as 0.01, not {text!r}")
    number = Fraction(digits)
    return number / 100 if text.endswith("%") else number


class ValueType(Protocol):
    def checked(self, flag: str, value: Any) -> Any:
        """The value in its one normal form. Raises InputError, which names the flag."""


@dataclass(frozen=True)
class Switch:
    def checked(self, flag: str, value: Any) -> bool:
        return bool(value)


@dataclass(frozen=True)
class Choice:
    words: tuple[str, ...]

    def checked(self, flag: str, value: Any) -> str:
        if value not in self.words:
            raise InputError(f"{flag} must be one of {', '.join(self.words)}, not {value!r}")
        return str(value)


@dataclass(frozen=True)
class Whole:
    most: int

    def checked(self, flag: str, value: Any) -> int:
        if not isinstance(value, Integral) or not 1 <= int(value) <= self.most:
            raise InputError(f"{flag} must be a whole number from 1 to {self.most:,}, not {value}")
        return int(value)


@dataclass(frozen=True)
class Share:
    """From 0 to 1. A float stands for the simple fraction that is nearest to it, so that 1 / 3 means a third."""

    def checked(self, flag: str, value: Any) -> Fraction:
        number = exact(flag, value)
        if isinstance(value, float):
            number = number.limit_denominator(max(limits.MAX_DENOMINATOR // max(math.ceil(number), 1), 1))
        self._check_range(flag, number, value)
        if number.denominator > limits.MAX_DENOMINATOR:
            raise InputError(f"{flag} takes at most 9 decimal places")
        return number

    def _check_range(self, flag: str, number: Fraction, written: object) -> None:
        if number > 1:
            raise InputError(f"{flag} must be at most 1 (100%), not {written}")


class Support(Share):
    def _check_range(self, flag: str, number: Fraction, written: object) -> None:
        if not 0 < number <= 1:
            raise InputError(
                f"{flag} must be above 0 and at most 1 (100%), not {written}; for records, use --min-count"
            )


class Ratio(Share):
    def _check_range(self, flag: str, number: Fraction, written: object) -> None:
        if number.numerator > limits.MAX_DENOMINATOR:
            raise InputError(f"{flag} takes at most 9 digits")


@dataclass(frozen=True)
class Amount:
    """An exact number within bounds."""

    least: Fraction
    most: Fraction
    or_zero: bool = False

    def checked(self, flag: str, value: Any) -> Fraction:
        number = exact(flag, value)
        if self.least <= number <= self.most or (self.or_zero and number == 0):
            return number
        otherwise = ", or 0" if self.or_zero else ""
        raise InputError(f"{flag} must be from {float(self.least):g} to {float(self.most):g}{otherwise}")


@dataclass(frozen=True)
class Labels:
    """A set of labels. A command takes them as a file, one a line."""

    def checked(self, flag: str, value: Any) -> tuple[str, ...]:
        labels = {str(label).strip() for label in value} - {""}
        if isinstance(value, str) or not 0 < len(labels) <= limits.MAX_KEYS:
            raise InputError(f"{flag} must list from 1 to {limits.MAX_KEYS:,} labels")
        if sum(len(label.encode()) for label in labels) > limits.MAX_CATALOG_BYTES:
            raise InputError(f"{flag} must be at most {limits.MAX_CATALOG_BYTES:,} bytes long")
        return tuple(sorted(labels))


@dataclass(frozen=True)
class Line:
    """A short text that is safe to show as it is."""

    longest: int

    def checked(self, flag: str, value: Any) -> str:
        text = str(value).strip()
        if not text.isprintable() or not 0 < len(text) <= self.longest:
            raise InputError(f"{flag} takes one line of 1 to {self.longest} printable characters")
        return text
