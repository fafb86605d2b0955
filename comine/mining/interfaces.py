"""The seams that let each protocol be written once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, Protocol, Self

import numpy as np

from comine.base.progress import Report, silent
from comine.base.ragged import Array, Ragged
from comine.mining.witnesses import Witness, wholes
from comine.results.cubes import Cubes
from comine.study.kinds import Kind
from comine.study.named import Shape
from comine.study.options import Keep, Options
from comine.study.schema import Schema


class Space(Protocol):
    """The public patterns over a list of keys (items or labelled edges). It never sees records."""

    @property
    def keys(self) -> Sequence[str]: ...

    @property
    def labels(self) -> Sequence[str]: ...

    def spelled(self, patterns: Ragged) -> Ragged:
        """Patterns in terms of `labels`, as `Findings` holds them."""

    def labels_of(self, key: str) -> set[str]:
        """The labels that any key of this kind is made of."""

    def catalog_lines(self) -> set[str]:
        """The lines of a catalog that allows all its keys."""

    def names(self, patterns: Ragged) -> list[bytes]:
        """Canonical names made of label strings, which are the same at any site and for any keys."""

    def seeds(self) -> Ragged:
        """The smallest patterns: one for each key, in the keys' order."""

    def extend(self, level: Ragged) -> Iterator[Ragged]:
        """In bounded batches, the patterns one step larger whose parents are all in `level`.

        Each begins with the values of a row of `level`, and they come in the order of those rows.
        """

    def parents(self, patterns: Ragged) -> Ragged:
        """For each pattern, the rows of those one step smaller, all of which must be present."""

    def diamonds(self, parents: Ragged) -> Array:
        """Rows (a, b, c, d) of patterns whose counts always have a − b + c − d >= 0."""

    def witnesses(self, level: Ragged, max_size: int | None, limit: int) -> list[Witness]:
        """A few tests, any of which would by passing put the result past `limit`."""


class Counter(Protocol):
    def count(self, patterns: Ragged) -> Array:
        """This site's support of each pattern, as int64."""

    def holders(self, patterns: Ragged) -> Iterator[Array]:
        """For each pattern, the positions of the records that contain it."""

    def persons(self, patterns: Ragged) -> Array:
        """How many persons have a record with each pattern. With no person column, each record is a person."""
        return self.count(patterns)

    def witness_counts(self, witnesses: list[Witness]) -> Array:
        """For each, a count that would put the result past the limit by being frequent."""
        return self.count(wholes(witnesses))

    def over_holders(self, statistic: Callable[[list[Array]], Array], patterns: Ragged) -> Array:
        """A function of the patterns' holders, which must be a sum over the records."""
        return statistic(list(self.holders(patterns)))


class Judge(Protocol):
    """Answers questions about the pooled records. Each site gives its own counts, and all get the same answers."""

    def frequent(self, counts: Array) -> Array: ...

    def any_frequent(self, counts: Array) -> bool:
        """One answer, and nothing about the single counts."""

    def confident(self, wholes: Array, antecedents: Array, confidence: Fraction) -> Array: ...

    def any_equal(self, larger: Array, smaller: Array, group_sizes: Array) -> Array:
        """For each run of pairs, whether in any the larger pattern has the count of the smaller. No run is empty."""


class Frequent(NamedTuple):
    """Patterns with this site's counts."""

    space: Space
    patterns: Ragged
    counts: Array
    cubes: Cubes | None = None  # a shorter form of `patterns`, if the search left one

    @staticmethod
    def joined(space: Space, parts: Sequence["Frequent"]) -> "Frequent":
        counts = np.concatenate([np.empty(0, np.int64), *(part.counts for part in parts)])
        return Frequent(space, Ragged.joined(part.patterns for part in parts), counts)

    def where(self, wanted: Array) -> "Frequent":
        return Frequent(self.space, self.patterns.where(wanted), self.counts[wanted])


class Request(NamedTuple):
    max_size: int | None
    limit: int
    only_maximal: bool = False


class Search(Protocol):
    def __call__(self, seeds: Frequent, counter: Counter, judge: Judge, request: Request, report: Report) -> Frequent:
        """The frequent patterns, from a seed for each key, all of which are frequent. Raises PatternLimitError.

        Each question to the judge, and each report, follows from the answers before it.
        """


class Prepared(Protocol):
    """One site's records under a study's conventions for labels and direction."""

    @property
    def kind(self) -> Kind: ...

    @property
    def columns(self) -> tuple[str, ...]: ...

    @property
    def ids(self) -> Sequence[str] | Array:
        """What each record is called in its file."""

    def __len__(self) -> int: ...

    def persons_by_records(self) -> Mapping[int, int]:
        """For each number of records, how many persons have so many."""

    def vocabulary(self) -> dict[str, int]:
        """The support of each key that occurs."""

    def catalog_keys(self) -> list[str]:
        """Every key that the study's catalog allows, sorted. Depends on public values only."""

    def space(self, keys: Sequence[str]) -> Space: ...

    def counter(self, space: Space) -> Counter: ...

    def mine(self, min_count: int, max_size: int | None, keep: Keep, limit: int, report: Report = silent) -> Frequent:
        """Raises PatternLimitError rather than return more than `limit` patterns. `max_size` is for "all" only."""


class Records(Protocol):
    """A data set as it was read."""

    @property
    def schema(self) -> Schema: ...

    @property
    def unstated(self) -> Sequence[str]:
        """The input options whose values were worked out from the records. A release needs there to be none."""

    def __len__(self) -> int: ...

    def prepared(self, options: Options, others: bool = False) -> Prepared:
        """With a target, only the records of that class, or else only the `others`."""


class StoredRecords(Records, Protocol):
    """A kind's own class of data sets: a dataclass, whose fields a snapshot stores by their names."""

    @property
    def labels(self) -> Sequence[str]: ...

    @property
    def ids(self) -> Sequence[str] | Array: ...

    @property
    def people(self) -> Array | None: ...

    @property
    def classes(self) -> Array | None: ...

    @property
    def class_names(self) -> Sequence[str]: ...

    def where(self, wanted: Array) -> Self: ...

    @classmethod
    def as_patterns(cls, shapes: Sequence[Shape], options: Options) -> tuple[Space, Ragged]:
        """Patterns that are spelled as a result spells them, as rows of a space over their own keys."""

    @classmethod
    def empty(cls, columns: Sequence[str]) -> Self: ...

    @classmethod
    def sample(cls) -> Self:
        """A few records that reach every kernel of the kind."""
