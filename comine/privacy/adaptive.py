"""The `adaptive` mechanism: explore the lattice with coarse noisy counts, then spend the rest where it matters.

Privacy: records are touched only through `Measurer` and `Noise.select`. Every choice here (the labels, the
threshold, the candidates, each price, when to stop) is made from their noisy output and from public values, so
the whole is an adaptive composition of draws that `Noise` holds to its total.
"""

import math
from fractions import Fraction

import numpy as np

from comine.base.progress import Progress, Report
from comine.base.ragged import Array, Ragged
from comine.errors import PatternLimitError
from comine.mining.interfaces import Prepared
from comine.privacy.estimates import Estimates, Published
from comine.privacy.measuring import Measurer
from comine.privacy.noise import Noise
from comine.privacy.pooling import Pooling
from comine.privacy.screening import screen_catalog, select_keys
from comine.study.options import Options

# Shares of the whole budget
_RECORDS_SHARE = Fraction(1, 25)
_EXPLORATION_SHARE = Fraction(1, 2)  # which the exploration's plan nears as it tries more and more candidates
_RESERVE = Fraction(1, 5)  # which the exploration must leave

# Shares of what is left
_MOST_PLANNED = Fraction(1, 2)  # for one batch of the exploration
_MOST_RAISED = Fraction(1, 8)  # for one whose planned share gave too much noise
_MEASURING_SHARE = Fraction(1, 2)
_PURE_MEASURING_SHARE = Fraction(3, 5)

_HALF_EXPLORED = 200  # candidates, at which half of the exploration's share is gone
_MOST_CANDIDATES = 200_000
_REFINEMENTS = 3

# Distances from the threshold, in standard errors
_DOUBT = 1.5  # either side, within which a pattern is measured again
_HOPE = 0.7  # below, within which a pattern is still extended
_CONFIDENCE = 1  # above, past which a pattern's unexplored extensions make the result "cut short"

# Standard deviations of the noise on a count, as fractions of the threshold
_WANTED_NOISE = 1 / 8
_MOST_NOISE = 1 / 4

_SPARSE_BELOW = 0.1  # of the records: a threshold at which a cap on hits may pay
_SPARSE_CAP = 16  # assumed for a sparse batch before its histogram is seen

# With top-k
_FIRST_LEVEL = 0.8  # of the records
_LEVEL_STEP = 0.85
_HALF_EXPLORED_A_PATTERN = 2
_LABELS_A_PATTERN = 4
_SPARE_LABELS = 20


def adaptive(records: Prepared, options: Options, noise: Noise, pooling: Pooling, report: Report) -> Published:
    report(Progress("screening the labels"))
    search = _Search(records, options, Measurer(noise, pooling, len(records), _RECORDS_SHARE))
    search.explore(report)
    measurements = 1 + _REFINEMENTS
    report(Progress("measuring", 0, measurements))
    search.measure_promising()
    for done in range(1, measurements):
        report(Progress("measuring", done, measurements))
        search.refine(noise.left / (measurements - done))
    return search.publish()


class _Search:
    """With top-k, the threshold is the kth estimate, or a falling level while that is higher."""

    def __init__(self, records: Prepared, options: Options, measurer: Measurer) -> None:
        """Screens the labels, which is paid for."""
        self._options = options
        self._measurer = measurer
        self._noise = measurer.noise
        self._limit = options.pattern_limit(records.kind)

        screen = select_keys if options.catalog is None else screen_catalog
        if options.top_k:
            self._level = _FIRST_LEVEL * measurer.records
            self._half_explored = _HALF_EXPLORED_A_PATTERN * options.top_k
            screened = screen(records, measurer, threshold=0, most=_LABELS_A_PATTERN * options.top_k + _SPARE_LABELS)
        else:
            self._level = float(options.threshold(measurer.records))
            self._half_explored = _HALF_EXPLORED
            screened = screen(records, measurer, threshold=self._level, most=_MOST_CANDIDATES)
        self._labels_hide_below = screened.hides_below

        self._estimates = Estimates(records.space(screened.keys))
        self._counter = records.counter(self._estimates.space)
        self._counts = np.empty(0)  # the consistent estimate of each pattern
        self._errors = np.empty(0)

    def explore(self, report: Report) -> None:
        """Measure candidates level by level, until there are no more or the noise would swamp the threshold."""
        candidates = self._estimates.space.seeds()
        sizes = np.ones(candidates.height, np.int64)
        tried = 0
        while candidates.height or self._level_can_fall():
            if candidates.height:
                report(Progress(f"exploring, with {tried:,} candidates so far"))
                planned = self._planned(tried + candidates.height) - self._planned(tried)
                share = self._affordable(candidates.height, planned)
                if share is None:
                    return
                self._measure(self._estimates.add(candidates, sizes), share)
                tried += candidates.height
            else:
                self._level = max(_LEVEL_STEP * self._level, 1)
            candidates, sizes = self._new_candidates()

    def measure_promising(self) -> None:
        """Pure noise grows in step with the number of patterns, so there the doubtful ones wait for `refine`."""
        if self._noise.pure:
            promising = self._reaching(0)
            share = self._noise.left * _PURE_MEASURING_SHARE
        else:
            promising = self._reaching(_HOPE)
            share = self._noise.left * _MEASURING_SHARE
        self._measure(np.flatnonzero(promising), share)

    def refine(self, share: Fraction) -> None:
        """Measure the patterns whose verdict is in doubt, and any new candidates. With neither, all that may pass."""
        may_pass = self._reaching(_DOUBT)
        may_fail = self._counts - _DOUBT * self._errors < self._threshold()
        rows = np.flatnonzero(may_pass & may_fail)
        candidates, sizes = self._new_candidates()
        batch_size = len(rows) + candidates.height + 1  # never 0, for which the noise has no spread
        if candidates.height <= _MOST_CANDIDATES and self._noise_within(_MOST_NOISE, batch_size, share):
            rows = np.append(rows, self._estimates.add(candidates, sizes))
        if not len(rows):
            rows = np.flatnonzero(may_pass)
        self._measure(rows, share)

    def publish(self) -> Published:
        chosen = self._counts >= self._threshold()
        if self._options.top_k:
            ranking = np.lexsort((self._estimates.sizes, -self._counts))  # ties go to parents
            chosen[ranking[self._options.top_k :]] = False
        if chosen.sum() > self._limit:
            raise PatternLimitError
        return self._estimates.publish(
            self._counts,
            chosen,
            self._measurer.records,
            common_variance=self._measurer.common_variance,
            cut_short=self._is_cut_short(),
        )

    def _is_cut_short(self) -> bool:
        """Whether frequent patterns may be missing for lack of budget."""
        unexplored, _ = self._estimates.unseen(self._reaching(-_CONFIDENCE), self._options.max_size, most=0)
        may_hide_labels = self._labels_hide_below > self._threshold()
        has_unmeasured_keys = self._estimates.patterns.height < len(self._estimates.space.keys)
        return bool(unexplored.height or may_hide_labels or has_unmeasured_keys)

    def _threshold(self) -> float:
        k = self._options.top_k
        if not k or len(self._counts) < k:
            return self._level
        kth_count = float(np.sort(self._counts)[-k])
        return max(self._level, kth_count)

    def _level_can_fall(self) -> bool:
        """Whether this is top-k, and fewer than k patterns lie above a level that has room to fall."""
        return bool(self._options.top_k) and self._threshold() == self._level and self._level > 1

    def _reaching(self, errors: float) -> Array:
        """Which patterns, with all their parents, are within so many errors below the threshold, or above it."""
        raised = self._estimates.clamped(self._counts + errors * self._errors)
        reaching: Array = raised >= self._threshold()
        return reaching

    def _new_candidates(self) -> tuple[Ragged, Array]:
        return self._estimates.unseen(self._reaching(_HOPE), self._options.max_size, _MOST_CANDIDATES)

    def _planned(self, candidates: int) -> Fraction:
        """The share that the exploration plans to have spent on its first so many candidates."""
        return _EXPLORATION_SHARE * candidates / (candidates + self._half_explored)

    def _affordable(self, size: int, planned: Fraction) -> Fraction | None:
        """The share for a batch, raised above the plan if its noise calls for that. None if it takes too much."""
        share = min(planned, self._noise.left * _MOST_PLANNED)
        most = max(planned, self._noise.left * _MOST_RAISED)
        while not self._noise_within(_WANTED_NOISE, size, share) and 2 * share <= most:
            share *= 2
        if size > _MOST_CANDIDATES or not self._noise_within(_MOST_NOISE, size, share):
            return None
        if self._noise.left - share < _RESERVE:
            return None
        return share

    def _is_sparse(self, size: int) -> bool:
        return size > 2 * _SPARSE_CAP and self._threshold() < _SPARSE_BELOW * self._measurer.records

    def _noise_within(self, fraction: float, size: int, share: Fraction) -> bool:
        """Whether a batch of `size` patterns would get noise of at most this fraction of the threshold."""
        variance = self._measurer.centred_variance(size, share)
        if self._is_sparse(size):
            variance = min(variance, self._measurer.capped_variance(_SPARSE_CAP, share))
        return math.sqrt(variance) <= fraction * self._threshold()

    def _measure(self, rows: Array, share: Fraction) -> None:
        if not len(rows):
            return
        patterns = self._estimates.patterns.take(rows)
        if self._is_sparse(len(rows)):
            measurement = self._measurer.sparse(self._counter, patterns, self._threshold(), share)
        else:
            measurement = self._measurer.centred(self._counter, patterns, share)
        self._estimates.record(rows, measurement)
        self._counts = self._estimates.fitted()
        self._errors = self._estimates.best().error
