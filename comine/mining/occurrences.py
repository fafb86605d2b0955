"""The ids of the local records that contain each pattern."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from comine.base.ragged import Array
from comine.mining.interfaces import Counter, Frequent, Prepared, Records, StoredRecords
from comine.results.findings import Findings
from comine.results.result import Locate
from comine.study.kinds import KINDS
from comine.study.options import Options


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


def locate_in(records: Records, findings: Findings, options: Options) -> Locate:
    """For findings that were stored, and so know their patterns only as those are spelled."""

    def locate(rows: Array) -> Iterator[list[str]]:
        if not len(rows):
            return iter(())
        columns = findings.form.shapes(findings.table.take(rows), str)
        shapes = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
        records_class: type[StoredRecords] = KINDS[findings.kind].records.load()
        space, patterns = records_class.as_patterns(shapes, options)
        uncounted = Frequent(space, patterns, np.zeros(len(rows), np.int64))
        return Locator(records.prepared(options), uncounted)(np.arange(len(rows)))

    return locate
