"""Numbers that have more than one spelling, and numbers that a spreadsheet has spoilt."""

import re
from collections.abc import Collection, Iterable

_PADDED = re.compile(r"-?\d+\.\d*0", re.ASCII)
_SCIENTIFIC = re.compile(r"\d(?:[.,](\d+))?[eE]\+(\d{2,3})", re.ASCII)
_LEAST_ROUNDED_EXPONENT = 11  # Excel writes numbers of up to eleven digits in full

# Diagnosis codes such as ICD-9's have three digits, and then perhaps a subdivision, in which a zero counts.
_CATEGORY = re.compile(r"\d{3}(\.\d{1,2})?", re.ASCII)
_SUBDIVIDED = re.compile(r"(\d{3}|[A-Za-z]\d{2,3})\.\d?[1-9]", re.ASCII)


def is_padded(text: str) -> bool:
    """Whether this is a decimal with a needless last zero, as 3.0 and 2.50 are."""
    return text.endswith("0") and "." in text and bool(_PADDED.fullmatch(text))


def by_value(text: str) -> str:
    """3.0 is 3, and 2.50 is 2.5. Leading zeros stay, because only codes have them."""
    return text.rstrip("0").removesuffix(".") if is_padded(text) else text


def twins(texts: Collection[str]) -> tuple[str, str] | None:
    """Two spellings of one number."""
    padded: dict[str, str] = {}
    for text in texts:
        if "." in text and is_padded(text) and (other := padded.setdefault(by_value(text), text)) != text:
            return other, text
    if not padded:
        return None
    return next(((text, padded[text]) for text in texts if text in padded), None)


def are_diagnosis_codes(texts: Collection[str]) -> bool:
    """Whether these are like 250, 250.0 and 401.9, which no program that writes numbers would give together."""
    if not all(map(_CATEGORY.fullmatch, filter(is_padded, texts))):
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
