"""Tables that number labels."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import count
from typing import TypeVar

import numpy as np

from comine.base.ragged import Array

Label = TypeVar("Label", bound=Hashable)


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
    every_character = "".join(labels)
    is_plain = every_character.isascii() and every_character.isprintable() and " " not in every_character
    is_unchanged = is_plain and convention(every_character) == every_character  # as codes usually are
    respelled = labels if is_unchanged else list(map(convention, labels))
    table = list(filter(wanted, dict.fromkeys(respelled)))
    if len(table) == len(labels):
        return table, np.arange(len(table), dtype=np.int32)
    return table, numbers_in(table, respelled)
