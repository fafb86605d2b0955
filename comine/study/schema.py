"""What is public about a data set."""

from typing import Literal, NamedTuple

Kind = Literal["itemsets", "graphs"]


class Schema(NamedTuple):
    """What is public about a data set."""

    kind: Kind
    columns: tuple[str, ...]
    directed: bool | None = None  # None if a study may choose
    people: bool = False
    molecules: bool = False

    def __str__(self) -> str:
        kind = {True: "directed ", False: "undirected ", None: ""}[self.directed] + self.kind
        kind = ("molecules" if self.molecules else kind) + " with a person column" * self.people
        return f"{kind} from the columns {', '.join(self.columns)}" if self.columns else kind
