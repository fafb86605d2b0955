"""Figures and numbers in words, for the terminal and the report."""

from typing import Any


def figure(name: str, value: Any) -> str:
    if name in ("support", "confidence"):
        return f"{value:.1%}" if value >= 0.01 else f"{value * 100:.2g}%"
    if name == "lift":
        return f"{value:.2f}"
    return value if isinstance(value, str) else f"{value:,}"


def counted(number: int, plural: str) -> str:
    noun = plural.removesuffix("s") if number == 1 else plural
    return f"{number:,} {noun}"
