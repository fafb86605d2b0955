"""A search of one site's own records runs on other threads, while the caller's reports how far it has come.

These reports depend on time and on the records, so they must not leave the site.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple, TypeVar

import numpy as np

from comine.base.progress import Progress, Report
from comine.base.ragged import Array
from comine.errors import PatternLimitError

Answer = TypeVar("Answer")

_TICK_SECONDS = 0.5
_PATIENCE_TICKS = 3  # before a proof is looked for, so that a short search pays nothing for it


class Gauge(NamedTuple):
    """Arrays of one entry, which a running kernel shares with Python. Only one thread writes each."""

    branches: Array  # of the search's first level, that are done
    patterns: Array
    stop: Array  # set once the answer is no longer wanted


class Watch:
    """For one search, which has so many `branches` on its first level."""

    def __init__(self, branches: int, report: Report) -> None:
        self._branches = branches
        self._report = report
        self._gauges: list[Gauge] = []
        self._stop = np.zeros(1, bool)

    def gauge(self) -> Gauge:
        """A new one, for a part of the search. The reports add them all up."""
        gauge = Gauge(np.zeros(1, np.int64), np.zeros(1, np.int64), self._stop)
        self._gauges.append(gauge)
        return gauge

    def run(self, search: Callable[[], Answer], proves_too_many: Callable[[], bool]) -> Answer:
        """The search's answer. If it takes long, a quicker proof that it would pass its limit is looked for too.

        However this ends, also by Ctrl-C, the kernels are told to stop.
        """
        pool = ThreadPoolExecutor(2)
        try:
            self._report(self._progress())
            searching = pool.submit(search)
            proving: Future[bool] | None = None
            ticks = 0
            while not wait([searching], _TICK_SECONDS).done:
                self._report(self._progress())
                ticks += 1
                if ticks == _PATIENCE_TICKS:
                    proving = pool.submit(proves_too_many)
                if proving is not None and proving.done() and proving.result():
                    raise PatternLimitError
            self._report(self._progress())
            return searching.result()
        finally:
            self._stop[0] = True
            pool.shutdown(wait=False)

    def _progress(self) -> Progress:
        gauges = list(self._gauges)
        patterns = sum(int(gauge.patterns[0]) for gauge in gauges)
        done = sum(int(gauge.branches[0]) for gauge in gauges)
        return Progress(f"mining, with {patterns:,} patterns so far", done, self._branches)
