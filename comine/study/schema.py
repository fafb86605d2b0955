"""What is public about a data set: its schema, and its floor."""

from fractions import Fraction
from typing import Any, NamedTuple

from comine.study.kinds import Kind


class Schema(NamedTuple):
    kind: Kind
    columns: tuple[str, ...]
    directed: bool | None = None  # None if a study may choose
    people: bool = False
    molecules: bool = False
    classes: bool = False

    def __str__(self) -> str:
        direction = {True: "directed ", False: "undirected ", None: ""}[self.directed]
        text = "molecules" if self.molecules else direction + self.kind
        if self.people:
            text += " with a person column"
        if self.classes:
            text += " with a class column"
        if self.columns:
            text += f" from the columns {', '.join(self.columns)}"
        return text

    def plain(self) -> list[Any]:
        """As a digest has it. Where there are no classes it does not say so, as stored digests do not."""
        return list(self if self.classes else self[:-1])

    @property
    def unit(self) -> str:
        """What a floor counts, and what a release protects."""
        return "person" if self.people else "record"


class Floors(NamedTuple):
    """The least group that each site lets into an exact study. See `protocols/floor.py`."""

    sizes: tuple[int, ...] = ()
    unit: str = "record"

    @property
    def withhold(self) -> bool:
        """Whether any floor leaves something out. A floor of 1 does not."""
        return any(size > 1 for size in self.sizes)

    def rule_out(self, confidence: Fraction | None) -> bool:
        """Whether no rule could be shown to have this confidence, since a floor hides that there is no exception."""
        return confidence == 1 and self.withhold


NO_FLOORS = Floors()
