"""The `adaptive` mechanism: explore the lattice with coarse noisy counts, then spend the rest where it matters.

Privacy: records are touched only through `Measurer` and `Noise.select`. Every choice here (the labels, the
threshold, the candidates, each price, when to stop) is made from their noisy output and from public values, so
the whole is an adaptive composition of draws that `Noise` holds to its total.
"""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.errors import PatternLimitError
from comine.mining.interfaces import Prepared
from comine.privacy.estimates import Estimates, Published
from comine.privacy.measuring import Measurer
from comine.privacy.noise import Noise
from comine.privacy.pooling import Pooling
from comine.privacy.screening import screen_catalog, select_keys
from comine.study.options import Options

_RECORDS_SHARE = Fraction(1, 25)
_EXPLORATION_SHARE = Fraction(1, 2)
_HALF_EXPLORED = 200  # candidates, at which half of the exploration's share is gone
_ROUNDS = 3
_DOUBT = 1.5  # errors from the threshold, within which a pattern is measured again
_HOPE = 0.7  # errors below the threshold, within which a pattern is still extended
_SPARSE_BELOW = 0.1  # of the records: a threshold at which a cap on hits may pay
_SPARSE_CAP = 16  # assumed for a sparse batch before its histogram is seen
_MOST_CANDIDATES = 200_000


def adaptive(
    records: Prepared, options: Options, noise: Noise, pooling: Pooling, report: Callable[[str], None]
) -> Published:
    search = _Search(records, options, Measurer(noise, pooling, len(records), _RECORDS_SHARE))
    report("exploring")
    search.explore()
    report("measuring")
    # Pure noise grows in step with the number of patterns, so there the doubtful ones wait for the refinement.
    hope, share = (0, Fraction(3, 5)) if noise.pure else (_HOPE, Fraction(1, 2))
    search.measure(np.flatnonzero(search.reaching(hope)), noise.left * share)
    for rounds_left in range(_ROUNDS, 0, -1):
        search.refine(noise.left / rounds_left)
    return search.publish()


class _Search:
    def __init__(self, records: Prepared, options: Options, measurer: Measurer) -> None:
        self._options, self._measurer, self._noise = options, measurer, measurer.noise
        self._limit = options.pattern_limit(records.kind)
        # With top-k the threshold is the kth estimate, or this level while it is higher.
        self._level = 0.8 * measurer.records if options.top_k else float(options.threshold(measurer.records))
        screen = select_keys if options.catalog is None else screen_catalog
        most = 4 * options.top_k + 20 if options.top_k else _MOST_CANDIDATES
        keys, self._sensitivity = screen(records, measurer, 0 if options.top_k else self._level, most)
        self._estimates = Estimates(records.space(keys))
        self._counter = records.counter(self._estimates.space)
        self._counts, self._errors = np.empty(0), np.empty(0)

    def _threshold(self) -> float:
        counts, k = self._counts, self._options.top_k
        return max(self._level, float(np.sort(counts)[-k])) if k and len(counts) >= k else self._level

    def reaching(self, errors: float) -> Array:
        """Which patterns, with all their parents, are within so many errors below the threshold, or above it."""
        reaching: Array = self._estimates.clamped(self._counts + errors * self._errors) >= self._threshold()
        return reaching

    def _unseen(self) -> tuple[Ragged, Array]:
        return self._estimates.unseen(self.reaching(_HOPE), self._options.max_size, _MOST_CANDIDATES)

    def explore(self) -> None:
        """Measure candidates level by level, until there are no more or the noise would swamp the threshold."""
        candidates, k = self._estimates.space.seeds(), self._options.top_k
        sizes, tried = np.ones(candidates.height, np.int64), 0

        def spent(count: int) -> Fraction:
            return _EXPLORATION_SHARE * count / (count + (2 * k if k else _HALF_EXPLORED))

        while candidates.height or (k and self._threshold() == self._level > 1):
            if not candidates.height:
                self._level = max(0.85 * self._level, 1)
            else:
                share = self._affordable(candidates.height, spent(tried + candidates.height) - spent(tried))
                if not share:
                    return
                self.measure(self._estimates.add(candidates, sizes), share)
                tried += candidates.height
            candidates, sizes = self._unseen()

    def _affordable(self, size: int, planned: Fraction) -> Fraction:
        """A share that keeps the noise under a quarter of the threshold, or 0 if that would take too much."""
        share, most = min(planned, self._noise.left / 2), max(planned, self._noise.left / 8)
        while self._spread(size, share) > self._threshold() / 8 and 2 * share <= most:
            share *= 2
        affordable = self._spread(size, share) <= self._threshold() / 4 and size <= _MOST_CANDIDATES
        return share * (affordable and self._noise.left - share >= Fraction(1, 5))

    def _is_sparse(self, size: int) -> bool:
        return size > 2 * _SPARSE_CAP and self._threshold() < _SPARSE_BELOW * self._measurer.records

    def _spread(self, size: int, share: Fraction) -> float:
        variance = self._measurer.centred_variance(size, share)
        return math.sqrt(
            min(variance, self._measurer.capped_variance(_SPARSE_CAP, share)) if self._is_sparse(size) else variance
        )

    def measure(self, rows: Array, share: Fraction) -> None:
        if not len(rows):
            return
        patterns = self._estimates.patterns.take(rows)
        if self._is_sparse(len(rows)):
            measurement = self._measurer.sparse(self._counter, patterns, self._threshold(), share)
        else:
            measurement = self._measurer.centred(self._counter, patterns, share)
        self._estimates.record(rows, measurement)
        self._counts, self._errors = self._estimates.fitted(), self._estimates.best().error

    def refine(self, share: Fraction) -> None:
        """Measure the patterns whose verdict is in doubt, and any new candidates. With neither, all that pass."""
        possible, threshold = self.reaching(_DOUBT), self._threshold()
        rows = np.flatnonzero(possible & (self._counts - _DOUBT * self._errors < threshold))
        candidates, sizes = self._unseen()
        if (
            candidates.height <= _MOST_CANDIDATES
            and self._spread(len(rows) + candidates.height + 1, share) <= threshold / 4
        ):
            rows = np.append(rows, self._estimates.add(candidates, sizes))
        self.measure(rows if len(rows) else np.flatnonzero(possible), share)

    def publish(self) -> Published:
        estimates, threshold, k = self._estimates, self._threshold(), self._options.top_k
        counts = self._counts
        chosen = counts >= threshold
        if k:  # ties go to parents
            chosen[np.lexsort((estimates.sizes, -counts))[k:]] = False
        if chosen.sum() > self._limit:
            raise PatternLimitError
        unexplored = estimates.unseen(self.reaching(-1), self._options.max_size, 0)[0].height
        cut_short = bool(
            unexplored or self._sensitivity > threshold or estimates.patterns.height < len(estimates.space.keys)
        )
        measurer = self._measurer
        return estimates.publish(counts, chosen, measurer.records, measurer.records_variance / 4, cut_short)
