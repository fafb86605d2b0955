"""The `adaptive` mechanism: explore the lattice with coarse noisy counts, then spend the rest where it matters.

Privacy: records are touched only through `Measurer` and `Noise.select` (see knowledge.py and selecting.py).
Every choice here (the labels, the threshold, the candidates, each price, when to stop) is made from their noisy output
and from public values, so the whole is an adaptive composition of draws that `Noise` holds to its total.
tests/privacy/test_replay.py checks that on neighbouring data sets.
"""

import math
from fractions import Fraction

import numpy as np

from comine.base.progress import Progress, Report
from comine.base.ragged import Array, Ragged
from comine.errors import PatternLimitError
from comine.mining.interfaces import Frequent, Prepared
from comine.privacy.estimates import REACH, Published, is_far_above, rounded_with_intervals
from comine.privacy.knowledge import Counted, OfItemsets
from comine.privacy.measuring import Measurer
from comine.privacy.noise import Noise
from comine.privacy.pooling import Pooling
from comine.privacy.screening import screen_catalog
from comine.privacy.selecting import select_keys
from comine.study.kinds import KINDS
from comine.study.options import Options

# Shares of the whole budget
_RECORDS_SHARE = Fraction(1, 25)
_EXPLORATION_SHARE = Fraction(1, 2)  # which the exploration's plan nears as it tries more and more candidates
_RESERVE = Fraction(1, 5)  # which the exploration must leave
_LEAST_SPARE = Fraction(1, 1000)  # above that, without which a batch would be nothing but noise

# Shares of what is left
_MOST_PLANNED = Fraction(1, 2)  # for one batch of the exploration
_MOST_RAISED = Fraction(1, 8)  # for one whose planned share gave too much noise
_MEASURING_SHARE = Fraction(1, 2)
_PURE_MEASURING_SHARE = Fraction(3, 5)

_HALF_EXPLORED = 200  # candidates, at which half of the exploration's share is gone
# Candidates in a batch. Past these, only the commoner patterns are extended.
_MOST_CANDIDATES = 200_000
_MOST_NOISY_CANDIDATES = 3_125  # if their number adds to noise that is high already
_USUAL_SHARE = Fraction(1, 20)  # of a batch, by which its noise is judged
_LEFT_OUT = 0.15  # of the patterns to extend, at each try

_REFINEMENTS = 3
_STRAGGLERS = 0.02  # of the patterns so far

# Distances from the threshold, in standard errors
_DOUBT = 1.5  # either side, within which a pattern is measured again
_HOPE = 0.7  # below, within which a pattern is still extended

# Heights above 0, in standard errors
_EXTENDED_FROM = 2
_PUBLISHED_FROM = 3
_SURELY_SEEN_FROM = 4

# Standard deviations of the noise on a count, as fractions of the threshold
_WANTED_NOISE = 1 / 8
_HIGH_NOISE = 1 / 4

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

        space = records.space(screened.keys)
        counter = records.counter(space)
        if KINDS[records.kind].has_parities:
            self._known: Counted = OfItemsets(space, counter, measurer, float(options.min_support or 0))
        else:
            self._known = Counted(space, counter, measurer)
        self._estimates = self._known.estimates
        self._least_extended = 0.0  # a count, which rises when there are too many candidates

    def explore(self, report: Report) -> None:
        """Measure candidates level by level, however noisily, until there are no more or only the reserve is left."""
        candidates = self._estimates.space.seeds()
        sizes = np.ones(candidates.height, np.int64)
        tried = 0
        if candidates.height > _MOST_CANDIDATES:
            return
        while candidates.height or self._level_can_fall():
            if self._noise.left < _RESERVE + _LEAST_SPARE:
                return
            if candidates.height:
                report(Progress(f"exploring, with {tried:,} candidates so far"))
                planned = self._planned(tried + candidates.height) - self._planned(tried)
                rows = self._known.add(candidates, sizes, self._threshold())
                self._learn(rows, self._exploring_share(rows, planned))
                tried += candidates.height
            else:
                self._level = max(_LEVEL_STEP * self._level, 1)
            candidates, sizes = self._new_candidates()
            if self._are_stragglers(sizes) and not self._level_can_fall():
                return

    def _are_stragglers(self, sizes: Array) -> bool:
        """Whether these candidates are too few to be worth a round, and open no new level. `refine` takes them."""
        known = self._estimates.sizes
        return bool(len(sizes) < _STRAGGLERS * len(known) and sizes.max(initial=0) <= known.max())

    def measure_promising(self) -> None:
        """Pure noise grows in step with the number of patterns, so there the doubtful ones wait for `refine`."""
        if self._noise.pure:
            promising = self._reaching(0)
            share = self._noise.left * _PURE_MEASURING_SHARE
        else:
            promising = self._reaching(_HOPE)
            share = self._noise.left * _MEASURING_SHARE
        self._learn(np.flatnonzero(promising), share)

    def refine(self, share: Fraction) -> None:
        """Measure the patterns whose verdict is in doubt, and any new candidates. With neither, all that may pass."""
        may_pass = self._reaching(_DOUBT)
        may_fail = self._known.counts - _DOUBT * self._known.errors < self._bars()
        rows = np.flatnonzero(may_pass & may_fail)
        candidates, sizes = self._new_candidates()
        if candidates.height:
            rows = np.append(rows, self._known.add(candidates, sizes, self._threshold()))
        if not len(rows):
            rows = np.flatnonzero(may_pass)
        self._learn(rows, share)

    def publish(self) -> Published:
        estimates = self._estimates
        records = self._measurer.records
        likeliest = self._known.counts
        chosen = estimates.clamped(likeliest - self._bars()) >= 0
        if self._options.top_k:
            ranking = np.lexsort((estimates.sizes, -likeliest))  # ties go to parents
            chosen[ranking[self._options.top_k :]] = False
        if chosen.sum() > self._limit:
            raise PatternLimitError
        counts, intervals = rounded_with_intervals(np.clip(likeliest, 1, records), *self._known.ranges())
        frequent = Frequent(estimates.space, estimates.patterns, counts).where(chosen)
        threshold = math.ceil(self._threshold())
        most_missed = self._most_missed(chosen)
        reliable_count = max(threshold, math.ceil(min(most_missed, records + 1)))
        cut_short = is_far_above(most_missed, threshold, records)
        return Published(frequent, intervals[chosen], records, threshold, reliable_count, cut_short)

    def _most_missed(self, chosen: Array) -> float:
        """The highest count that a pattern which was not chosen is likely to have, be it measured or not."""
        estimates = self._estimates
        if estimates.patterns.height < len(estimates.space.keys):
            return math.inf
        # A count that the noise could drown may be far from its forecast, unnoticed.
        drowned = _SURELY_SEEN_FROM * estimates.best().error
        highs = estimates.clamped(np.maximum(self._known.counts + REACH * self._known.errors, drowned))
        extendable = chosen & (self._known.counts >= self._least_extended)
        unexplored, _ = estimates.unseen(extendable, self._options.max_size, _MOST_CANDIDATES)
        parents = estimates.space.parents(Ragged.joined([estimates.patterns, unexplored]))
        parents = parents.take(estimates.patterns.height + np.arange(unexplored.height))
        ceilings = np.minimum.reduceat(highs[parents.values], parents.offsets[:-1])
        among_known = max(highs[~chosen].max(initial=0), ceilings.max(initial=0))
        return float(max(among_known, self._labels_hide_below, self._least_extended))

    def _threshold(self) -> float:
        k = self._options.top_k
        if not k:
            return self._options.threshold(self._measurer.records)
        if len(self._known.counts) < k:
            return self._level
        kth_count = float(np.sort(self._known.counts)[-k])
        return max(self._level, kth_count)

    def _bars(self) -> Array:
        """The count at which each pattern is published."""
        return np.maximum(self._threshold(), _PUBLISHED_FROM * self._known.errors)

    def _level_can_fall(self) -> bool:
        """Whether this is top-k, and fewer than k patterns lie above a level that has room to fall."""
        return bool(self._options.top_k) and self._threshold() == self._level and self._level > 1

    def _reaching(self, errors: float) -> Array:
        """Which patterns, with all their parents, are within so many errors below the threshold, or above it."""
        raised = self._estimates.clamped(self._known.counts + errors * self._known.errors)
        reaching: Array = raised >= self._threshold()
        return reaching

    def _new_candidates(self) -> tuple[Ragged, Array]:
        clear_of_noise = self._known.counts >= _EXTENDED_FROM * self._known.errors
        hopeful = self._reaching(_HOPE) & clear_of_noise
        most = self._most_candidates()
        while True:
            extended = hopeful & (self._known.counts >= self._least_extended)
            candidates, sizes = self._estimates.unseen(extended, self._options.max_size, most)
            if candidates.height <= most:
                return candidates, sizes
            self._extend_fewer(extended)

    def _extend_fewer(self, extended: Array) -> None:
        """Leave out the rarest of the patterns that were to be extended, now and later."""
        rising = np.sort(self._known.counts[extended])
        self._least_extended = math.nextafter(rising[int(_LEFT_OUT * len(rising))], math.inf)

    def _most_candidates(self) -> int:
        threshold = self._threshold()
        most = _MOST_CANDIDATES
        while most > _MOST_NOISY_CANDIDATES and not self._known.bears_many(threshold):
            if math.sqrt(self._measurer.centred_variance(most, _USUAL_SHARE)) <= _HIGH_NOISE * threshold:
                break
            most //= 2
        return most

    def _planned(self, candidates: int) -> Fraction:
        """The share that the exploration plans to have spent on its first so many candidates."""
        return _EXPLORATION_SHARE * candidates / (candidates + self._half_explored)

    def _exploring_share(self, rows: Array, planned: Fraction) -> Fraction:
        """The share for a batch, raised above the plan if its noise calls for that."""
        most = (self._noise.left - _RESERVE) * _MOST_PLANNED
        share = min(planned, most)
        most = min(most, self._noise.left * _MOST_RAISED)
        threshold = self._threshold()
        while 2 * share <= most and math.sqrt(self._known.variance(rows, threshold, share)) > _WANTED_NOISE * threshold:
            share *= 2
        return share

    def _learn(self, rows: Array, share: Fraction) -> None:
        if len(rows):
            self._known.learn(rows, self._threshold(), share)
