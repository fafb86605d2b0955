"""The ids of the local records that contain each pattern."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from comine.base.ragged import Array
from comine.mining.interfaces import Counter, Frequent, Prepared


@dataclass(frozen=True)
class Locator:
    """Implements `results.result.Locate`. It does no work until it is called."""

    records: Prepared
    frequent: Frequent

    @cached_property
    def _counter(self) -> Counter:
        return self.records.counter(self.frequent.space)

    @cached_property
    def _ids(self) -> Array:
        return np.array(self.records.ids, object)

    def __call__(self, rows: Array) -> Iterator[list[str]]:
        for holders in self._counter.holders(self.frequent.patterns.take(rows)):
            yield list(map(str, self._ids[holders].tolist()))
