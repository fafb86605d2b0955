"""How a result holds each kind of pattern. `Findings` in protos/comine/v1/result.proto has the layout of the rows."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Protocol

from comine.base.ragged import Array, Ragged

Spell = Callable[[str], Any]


class Form(Protocol):
    """Reads tables of one kind of pattern, over one list of labels."""

    row_type: ClassVar[type]

    def __init__(self, labels: Sequence[str]) -> None: ...

    def is_valid(self, table: Ragged) -> bool:
        """Whether the other methods can read a table that came from a file or a site. It has no empty row."""

    def sizes(self, table: Ragged) -> Array:
        """The number of items or edges of each pattern."""

    def labels_in(self, table: Ragged) -> list[Ragged]:
        """The numbers of each pattern's labels, in one or more tables."""

    def shapes(self, table: Ragged, spell: Spell) -> dict[str, list[Any]]:
        """The fields of `row_type` that say what each pattern is, with every label passed through `spell`."""


def all_below(values: Array, bound: int | Array) -> bool:
    """Whether the values can serve as positions in a list of that length."""
    return not values.size or bool(values.min() >= 0 and (values < bound).all())
