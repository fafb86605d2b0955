"""The `dfg` mechanism (Xu et al., 2016), repaired. It is pure ε-private.

Level by level it estimates how many candidates are frequent and picks that many. Then it counts the picks along
paths of their lattice. The labels and the number of levels are public. docs/privacy.md shows why the printed
version is not private.

Privacy: every step pays `Noise` first and shows only what its price covers. A site treats the peer's counts and
noise as fixed public offsets, so each argument holds against the peer too.
"""

import math
from fractions import Fraction

import numpy as np

from comine.base.progress import Progress, Report
from comine.base.ragged import Array, Ragged
from comine.errors import PatternLimitError
from comine.mining.interfaces import Counter, Frequent, Prepared
from comine.privacy import paths
from comine.privacy.estimates import REACH, Estimates, Published, is_far_above, rounded_with_intervals
from comine.privacy.measuring import Measurement, Measurer
from comine.privacy.noise import Noise
from comine.privacy.pooling import Pooling
from comine.study.options import Options

_RECORDS_SHARE = Fraction(1, 10)
_FINDING_SHARE = Fraction(1, 2)  # the counts get all that is left
_STEPS_A_LEVEL = 2  # `how_many` and `choose`
# Every pick draws noise for every candidate. A level that would need more draws than this is cut short.
_MOST_DRAWS = 5_000_000


def dfg(records: Prepared, options: Options, noise: Noise, pooling: Pooling, report: Report) -> Published:
    measurer = Measurer(noise, pooling, len(records), _RECORDS_SHARE)
    levels = options.max_size or 1
    threshold = options.threshold(measurer.records)
    picker = _Picker(noise, pooling, threshold, levels)

    listed = records.catalog_keys()
    supports = records.vocabulary()
    key_counts = np.array([supports.get(key, 0) for key in listed], np.int64)
    space = records.space([listed[index] for index in picker.pick(key_counts)])
    estimates = Estimates(space)
    counter = records.counter(space)

    level = space.seeds()
    for size in range(1, levels + 1):
        report(Progress(f"size {size}", size - 1, levels))
        estimates.add(level, np.full(level.height, size))
        if estimates.patterns.height > options.pattern_limit(records.kind):
            raise PatternLimitError
        if size == levels:
            break
        candidates = Ragged.joined(space.extend(level))
        if not candidates.height:
            break
        level = candidates.take(picker.pick(counter.count(candidates)))

    _count_along_paths(estimates, counter, measurer, noise.left)
    measured = estimates.best()
    likeliest = np.clip(estimates.clamped(measured.count), 1, measurer.records)
    counts, intervals = rounded_with_intervals(likeliest, *measured.ranges(common_variance=0))
    frequent = Frequent(space, estimates.patterns, counts)
    reliable_count = None if picker.cut_short else math.ceil(threshold + REACH * picker.most_noise)
    cut_short = reliable_count is None or is_far_above(reliable_count, threshold, measurer.records)
    return Published(frequent, intervals, measurer.records, threshold, reliable_count, cut_short)


class _Picker:
    """Picks the frequent candidates of each level, at an even price."""

    def __init__(self, noise: Noise, pooling: Pooling, threshold: int, levels: int) -> None:
        self.cut_short = False
        self.most_noise = 0.0  # the standard deviation on a pick or a probe
        self._noise = noise
        self._pooling = pooling
        self._own_threshold = pooling.public(threshold)
        self._share = _FINDING_SHARE / (_STEPS_A_LEVEL * levels)
        # The noise on a pick grows with their number. Once it is over half the threshold, picks are chance.
        scale_a_pick = noise.reach / (self._share * noise.total)
        self._most_picks = max(1, int(threshold / (2 * scale_a_pick)))

    def pick(self, counts: Array) -> Array:
        """The places of the picks, from this site's counts of the candidates."""
        margins = counts - self._own_threshold
        wanted = how_many(margins, self._noise, self._pooling, self._share)
        picks = min(wanted, self._most_picks, _MOST_DRAWS // max(len(margins), 1))
        if picks < wanted:
            self.cut_short = True
        steps = max(picks, len(margins).bit_length(), 1)
        variance = self._pooling.sites * self._noise.norm_bounded_variance(1, self._share / steps)
        self.most_noise = max(self.most_noise, math.sqrt(variance))
        return choose(margins, picks, self._noise, self._pooling, self._share)


def how_many(margins: Array, noise: Noise, pooling: Pooling, share: Fraction) -> int:
    """Binary estimation of the number of margins that are at least 0.

    A probe asks whether the margin of some rank, plus one draw, is at least 0. A record moves that margin by at
    most 1. There are len(margins) + 1 answers, and so at most `bit_length` probes.
    """
    most_probes = len(margins).bit_length()
    low = 0
    high = len(margins)
    while low < high:
        rank = (low + high + 1) // 2
        draw = noise.norm_bounded(np.zeros(1, np.int64), 1, share / most_probes)
        if pooling.at_least(margins + draw, rank):
            low = rank
        else:
            high = rank - 1
    return low


def choose(margins: Array, picks: int, noise: Noise, pooling: Pooling, share: Fraction) -> Array:
    """Conditional selection: each pick is the noisy maximum of the remaining margins and of a "none" that is 0."""
    everything = np.arange(len(margins))
    remaining = everything
    for _ in range(picks):
        scores = np.append(0, margins[remaining])  # "none" comes first
        winner = pooling.argmax(noise.for_maximum(scores, share / picks))
        if winner > 0:
            remaining = np.delete(remaining, winner - 1)
    return np.setdiff1d(everything, remaining)


def _count_along_paths(estimates: Estimates, counter: Counter, measurer: Measurer, share: Fraction) -> None:
    """A record is in at most one bin of each path. Bins get noise, and are accumulated from the top."""
    if not estimates.patterns.height:
        return
    cover = paths.cover(estimates.space.parents(estimates.patterns))
    counts = counter.count(estimates.patterns)
    bins = np.concatenate([np.diff(counts[path], prepend=0) for path in cover])
    noisy = measurer.bounded(bins, len(cover), share)
    bins_by_path = Ragged.from_lists(cover).split(noisy.counts)
    for path, own_bins in zip(cover, bins_by_path, strict=True):
        for bins_summed, (row, count) in enumerate(zip(path, np.cumsum(own_bins), strict=True), 1):
            estimates.record(np.array([row]), Measurement(count, bins_summed * noisy.variance))
