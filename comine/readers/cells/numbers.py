"""Numbers that have more than one spelling, and numbers that a spreadsheet has spoilt."""

import re
from collections.abc import Collection, Iterable
from decimal import Decimal

_PADDED = re.compile(r"-?\d+\.\d*0", re.ASCII)
_EXACT_SCIENTIFIC = re.compile(r"-?\d(\.\d+)?[eE]\+(0\d|10)", re.ASCII)
_SCIENTIFIC = re.compile(r"\d(?:[.,](\d+))?[eE]\+(\d{2,3})", re.ASCII)
_LEAST_ROUNDED_EXPONENT = 11  # Excel writes numbers of up to eleven digits in full

# Diagnosis codes such as ICD-9's have three digits, and then perhaps a subdivision, in which a zero counts.
_CATEGORY = re.compile(r"\d{3}(\.\d{1,2})?", re.ASCII)
_SUBDIVIDED = re.compile(r"(\d{3}|[A-Za-z]\d{2,3})\.\d?[1-9]", re.ASCII)


def by_value(text: str) -> str:
    """3.0 is 3, 2.50 is 2.5, and R's 1e+05 is 100000. Leading zeros stay, because only codes have them."""
    if "+" in text and _EXACT_SCIENTIFIC.fullmatch(text):
        text = f"{Decimal(text):f}"
    if "." in text and _PADDED.fullmatch(text):
        return text.rstrip("0").removesuffix(".")
    return text


def has_plainer_spelling(text: str) -> bool:
    return by_value(text) != text


def twins(texts: Collection[str]) -> tuple[str, str] | None:
    """Two spellings of one number."""
    spellings: dict[str, str] = {}
    for text in filter(has_plainer_spelling, (text for text in texts if "." in text or "+" in text)):
        if (other := spellings.setdefault(by_value(text), text)) != text:
            return other, text
    if not spellings:
        return None
    return next(((text, spellings[text]) for text in texts if text in spellings), None)


def are_diagnosis_codes(texts: Collection[str]) -> bool:
    """Whether these are like 250, 250.0 and 401.9, which no program that writes numbers would give together."""
    if not all(map(_CATEGORY.fullmatch, filter(has_plainer_spelling, texts))):
        return False
    undivided = any(text.isdigit() for text in texts)
    return any(map(_SUBDIVIDED.fullmatch, texts)) and (undivided or twins(texts) is not None)


def first_rounded(texts: Iterable[str]) -> str | None:
    """The first long number of which only the leading digits are left, such as 9.94102E+14."""
    for text in texts:
        if "+" in text and (match := _SCIENTIFIC.fullmatch(text)):
            decimals, exponent = len(match[1] or ""), int(match[2])
            if exponent >= _LEAST_ROUNDED_EXPONENT and decimals < exponent:
                return text
    return None
