"""How far a long phase of work has come."""

from collections.abc import Callable
from typing import NamedTuple


class Progress(NamedTuple):
    """In a study of two sites this goes to the analyst, so it must be made of public values only."""

    phase: str
    done: int = 0
    total: int | None = None  # None if it is not known, or not public

    def __str__(self) -> str:
        if not self.total:
            return self.phase
        return f"{self.phase} ({self.done / self.total:.0%})"


Report = Callable[[Progress], None]


def silent(progress: Progress) -> None:
    """The report of a caller that shows no progress."""
