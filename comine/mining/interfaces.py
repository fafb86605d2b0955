"""The seams that let each protocol be written once."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.study.options import Keep, Options
from comine.study.schema import Kind, Schema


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

    def names(self, patterns: Ragged) -> list[bytes]:
        """Canonical names made of label strings, which are the same at any site and for any keys."""

    def seeds(self) -> Ragged:
        """The smallest patterns: one for each key, in the keys' order."""

    def extend(self, level: Ragged) -> Iterator[Ragged]:
        """In bounded batches, the patterns one step larger whose parents are all in `level`."""

    def parents(self, patterns: Ragged) -> Ragged:
        """For each pattern, the rows of those one step smaller, all of which must be present."""

    def diamonds(self, parents: Ragged) -> Array:
        """Rows (a, b, c, d) of patterns whose counts always have a − b + c − d >= 0."""

    def witnesses(self, level: Ragged, max_size: int | None, limit: int) -> Ragged:
        """A few large patterns, any of which would by being frequent put the result past `limit`."""


class Counter(Protocol):
    def count(self, patterns: Ragged) -> Array:
        """This site's support of each pattern, as int64."""

    def holders(self, patterns: Ragged) -> Iterator[Array]:
        """For each pattern, the positions of the records that contain it."""

    def over_holders(self, statistic: Callable[[list[Array]], Array], patterns: Ragged) -> Array:
        """A function of the patterns' holders, which must be a sum over the records."""
        return statistic(list(self.holders(patterns)))


class Judge(Protocol):
    """Says which margins, summed over the sites, are at least 0. Each fits a signed integer of `width` bits."""

    def nonnegative(self, margins: Array, width: int) -> Array: ...

    def any_nonnegative(self, margins: Array, group_sizes: Array, width: int) -> Array:
        """One answer for each run of margins, and nothing about the single ones. No run is empty."""


class Frequent(NamedTuple):
    """Patterns with this site's counts."""

    space: Space
    patterns: Ragged
    counts: Array

    @staticmethod
    def joined(space: Space, parts: Sequence["Frequent"]) -> "Frequent":
        counts = np.concatenate([np.empty(0, np.int64), *(part.counts for part in parts)])
        return Frequent(space, Ragged.joined(part.patterns for part in parts), counts)

    def where(self, wanted: Array) -> "Frequent":
        return Frequent(self.space, self.patterns.where(wanted), self.counts[wanted])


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

    def vocabulary(self) -> dict[str, int]:
        """The support of each key that occurs."""

    def catalog_keys(self) -> list[str]:
        """Every key that the study's catalog allows, sorted. Depends on public values only."""

    def space(self, keys: Sequence[str]) -> Space: ...

    def counter(self, space: Space) -> Counter: ...

    def mine(self, min_count: int, max_size: int | None, keep: Keep, limit: int) -> Frequent:
        """Raises PatternLimitError rather than return more than `limit` patterns. `max_size` is for "all" only."""


class Records(Protocol):
    """A data set as it was read."""

    @property
    def schema(self) -> Schema: ...

    @property
    def unstated(self) -> Sequence[str]:
        """The input options whose values were worked out from the records. A release needs there to be none."""

    def __len__(self) -> int: ...

    def prepared(self, options: Options) -> Prepared: ...
