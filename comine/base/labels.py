"""Labels: the conventions that make two sites agree, and tables that number them."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import count
from typing import TypeVar

import numpy as np

from comine.base.ragged import Array

Label = TypeVar("Label", bound=Hashable)


def clean(label: str) -> str:
    return unicodedata.normalize("NFC", label.strip())


def fold(label: str) -> str:
    """The form in which `Milk` and `milk` are one label. Folding can undo NFC, so it is applied again."""
    return label.strip().lower() if label.isascii() else clean(clean(label).casefold())


def numbering() -> dict[Label, int]:
    """A table that gives each new label the next number."""
    return defaultdict(count().__next__)


def numbers_in(table: Sequence[str], labels: Iterable[str]) -> Array:
    """The position of each label in `table`, or -1."""
    positions = {label: position for position, label in enumerate(table)}
    return np.array([positions.get(label, -1) for label in labels], np.int32)


def relabel(
    labels: Sequence[str], convention: Callable[[str], str], wanted: Callable[[str], bool]
) -> tuple[list[str], Array]:
    """The distinct wanted labels under a convention, and for each old label its new number or -1."""
    respelled = list(map(convention, labels))
    table = list(filter(wanted, dict.fromkeys(respelled)))
    return table, np.arange(len(table), dtype=np.int32) if len(table) == len(labels) else numbers_in(table, respelled)
