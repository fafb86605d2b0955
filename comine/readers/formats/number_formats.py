"""The number formats of a workbook (ECMA-376, part 1, 18.8.31), as far as they make codes of numbers.

A postcode such as 02134 is stored as 2134 with the format 00000. Formats for money, shares and dates only dress a
value up, and do not apply.
"""

import operator
import re
from collections.abc import Callable
from typing import NamedTuple

BUILT_IN_FORMATS = {"2": "0.00"}  # the others add no digits, or are not plain

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|.', re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(\d{1,15}(?:\.\d{1,15})?)\]", re.ASCII)
_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "<>": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_DIGITS = ("0", "#")
_BARE_LITERALS = ("-", "+", "(", ")", ":", " ")
_LONGEST_FORMAT = 255  # Excel's own limit


class _Section(NamedTuple):
    whole: list[str | None]  # the texts before the decimal point, with None at the place of each digit
    least_digits: int
    decimals: str  # the places after the point
    suffix: str

    def show(self, value: float) -> str | None:
        """None if that would hide some of the value."""
        written = f"{value:.{len(self.decimals)}f}"
        if float(written) != value:
            return None
        whole, _, fraction = written.partition(".")
        digits = list(whole.zfill(self.least_digits))
        first_place = self.whole.index(None)
        shown = []
        for place, text in reversed(list(enumerate(self.whole))):
            if text is not None:
                shown.append(text)
            elif place == first_place:
                shown.append("".join(digits))
            elif digits:
                shown.append(digits.pop())
        fraction = fraction.rstrip("0").ljust(self.decimals.count("0"), "0")
        return "".join(reversed(shown)) + (f".{fraction}" if fraction else "") + self.suffix


class CodeFormat:
    """A format, which applies where it pads with leading zeros, and if `trailing_zeros` count, also with those."""

    def __init__(self, code: str, *, trailing_zeros: bool) -> None:
        self._sections: list[tuple[re.Match[str] | None, _Section | None]] = []
        for tokens in _split(code if len(code) <= _LONGEST_FORMAT else ""):
            condition = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
            section = _parse(tokens)
            pads = section and (section.least_digits > 1 or (trailing_zeros and "0" in section.decimals))
            self._sections.append((condition, section if pads else None))
            if condition is None:
                break  # the later sections are for negative numbers, zero and text

    @property
    def applies(self) -> bool:
        return any(section for _, section in self._sections)

    def show(self, value: float) -> str | None:
        """The number as the sheet shows it, or None if the format does not apply to it."""
        for condition, section in self._sections:
            if condition is None or _COMPARISONS[condition[1]](value, float(condition[2])):
                return section.show(value) if section and value >= 0 else None
        return None


def _split(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _parse(tokens: list[str]) -> _Section | None:
    """None unless the section has only digits, fixed text and one decimal point."""
    whole: list[str | None] = []
    least_digits, decimals, suffix, past_point = 0, "", "", False
    for token in tokens:
        if token == "." and not past_point:
            past_point = True
        elif token in _DIGITS and past_point:
            decimals += token
        elif token in _DIGITS:
            whole.append(None)
            if token == "0" or least_digits:
                least_digits += 1
        elif (text := _literal(token)) is None:
            return None
        elif past_point:
            suffix += text
        else:
            whole.append(text)
    return _Section(whole, least_digits, decimals, suffix) if None in whole else None


def _literal(token: str) -> str | None:
    """What a token shows, unless it does more than that. Colours, conditions and spacing show nothing."""
    if len(token) == 1:
        return token if token in _BARE_LITERALS else None
    if token[0] == '"':
        return token[1:-1]
    return token[1] if token[0] == "\\" else ""
