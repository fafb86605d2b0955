"""Noisy pooled counts of public patterns. Each site adds full-strength noise of its own before it shows anything."""

import math
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.mining.interfaces import Counter
from comine.privacy import capping
from comine.privacy.hit_histogram import HitHistogram, bin_tops
from comine.privacy.noise import Noise
from comine.privacy.pooling import Pooling

_HISTOGRAM_SHARE = Fraction(1, 10)


class Measurement(NamedTuple):
    counts: Array
    variance: float
    # If capped: about how far a count near the threshold falls short, and a bound for any count.
    bias: float = 0
    worst_bias: float = 0
    capped: bool = False


class Measurer:
    """Pays `share` at once for `records`, the noisy pooled number of records."""

    def __init__(self, noise: Noise, pooling: Pooling, own_records: int, share: Fraction) -> None:
        self.noise = noise
        self.pooling = pooling
        self._own_records = own_records
        size = self.bounded(np.array([own_records]), 1, share)
        self.records = max(1, int(size.counts[0]))
        # Every centred count has half of `records` in it, and so half of its error.
        self.common_variance = size.variance / 4

    def bounded(self, values: Array, bound: int, share: Fraction) -> Measurement:
        """For values that a record moves by at most `bound`, in the norm of `Noise.norm_bounded`."""
        noisy = self.noise.norm_bounded(values, bound, share)
        return Measurement(self.pooling.total(noisy), self._bounded_variance(bound, share))

    def _bounded_variance(self, bound: int, share: Fraction) -> float:
        return self.pooling.sites * self.noise.norm_bounded_variance(bound, share)

    def centred(self, counter: Counter, patterns: Ragged, share: Fraction) -> Measurement:
        """A record moves every 2·count − n by exactly 1, so measuring that halves the noise on a count."""
        centred = 2 * counter.count(patterns) - self._own_records
        pooled = self.pooling.total(self.noise.each_bounded(centred, share))
        counts = (pooled + self.records) / 2
        return Measurement(counts, self.centred_variance(patterns.height, share))

    def centred_variance(self, size: int, share: Fraction) -> float:
        """Without `common_variance`."""
        return self.pooling.sites * self.noise.each_bounded_variance(size, share) / 4

    def capped(self, weighted: Array, cap: int, share: Fraction) -> Measurement:
        """From `capping.capped_counts` under the same cap."""
        noisy = self.bounded(weighted, capping.norm_bound(cap, self.noise.pure), share)
        return Measurement(noisy.counts / capping.UNIT, self.capped_variance(cap, share), capped=True)

    def capped_variance(self, cap: int, share: Fraction) -> float:
        bound = capping.norm_bound(cap, self.noise.pure)
        return self._bounded_variance(bound, share) / capping.UNIT**2

    def sparse(self, counter: Counter, patterns: Ragged, threshold: float, share: Fraction) -> Measurement:
        """Choose, from a noisy histogram of the records' hits, the cap (or none) with the least error."""
        histogram_share = share * _HISTOGRAM_SHARE
        counts_share = share - histogram_share
        histogram = self._hit_histogram(counter, patterns, histogram_share)

        def bias(cap: int) -> float:
            return threshold * histogram.share_lost(cap)

        def squared_error(cap: int) -> float:
            return self.capped_variance(cap, counts_share) + bias(cap) ** 2

        cap = min(histogram.caps(), key=squared_error)
        if squared_error(cap) > self.centred_variance(patterns.height, counts_share):
            return self.centred(counter, patterns, counts_share)
        weighted = counter.over_holders(partial(capping.capped_counts, cap=cap, pure=self.noise.pure), patterns)
        measurement = self.capped(weighted, cap, counts_share)
        return measurement._replace(bias=bias(cap), worst_bias=histogram.worst_loss(cap))

    def _hit_histogram(self, counter: Counter, patterns: Ragged, share: Fraction) -> HitHistogram:
        """A record is in at most one bin."""
        tops = bin_tops(patterns.height)
        own = counter.over_holders(partial(capping.histogram, tops=tops), patterns)
        noisy = self.bounded(own, 1, share)
        return HitHistogram(tops, noisy.counts.tolist(), math.sqrt(noisy.variance), self.noise.pure)
