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
from comine.privacy.subsets import Subsets

_LOW_BELOW = 0.1  # of the records
_HISTOGRAM_SHARE = Fraction(1, 10)


class Measurement(NamedTuple):
    counts: Array
    variance: Array | float
    # If capped: about how far the cap puts a count near the threshold off, and bounds either way for any count.
    bias: float = 0
    most_over: Array | float = 0
    most_under: Array | float = 0
    capped: bool = False


class Measurer:
    """Pays `share` at once for `records`, the noisy pooled number of records."""

    def __init__(self, noise: Noise, pooling: Pooling, own_records: int, share: Fraction) -> None:
        self.noise = noise
        self.pooling = pooling
        self._own_records = own_records
        size = self.bounded(np.array([own_records]), 1, share)
        self.improve_records(size.counts[0], self.bounded_variance(1, share))

    def improve_records(self, noisy_records: float, variance: float) -> None:
        self.records = max(1, round(float(noisy_records)))
        self.records_variance = variance

    def is_low(self, threshold: float) -> bool:
        """Whether a record is likely to hold few of the patterns near this threshold."""
        return threshold < _LOW_BELOW * self.records

    @property
    def common_variance(self) -> float:
        """Every centred count has half of `records` in it, and so half of its error."""
        return self.records_variance / 4

    def bounded(self, values: Array, bound: int, share: Fraction) -> Measurement:
        """For values that a record moves by at most `bound`, in the norm of `Noise.norm_bounded`."""
        noisy = self.noise.norm_bounded(values, bound, share)
        return Measurement(self.pooling.total(noisy), self.bounded_variance(bound, share))

    def bounded_variance(self, bound: int, share: Fraction) -> float:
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

    def parities(self, subsets: Subsets, own_counts: Array, weights: Array, share: Fraction) -> tuple[Array, Array]:
        """The parities that have a weight, and their precisions. The others get 0 for both. See parities.py.

        A record adds ∏(2x − 1) = ±1 to every parity. So it moves each weighted parity by exactly its weight, and
        them all by Σ weight² in squared ℓ2. If pure, every weight is 1.
        """
        with_empty = np.append(self._own_records, own_counts)
        own = subsets.summed(with_empty, 2, -1).astype(np.int64)  # exact: each step gives a sum of 0s and ±1s
        rows = np.flatnonzero(weights)
        values = np.zeros(len(weights))
        if self.noise.pure:
            values[rows] = self.pooling.total(self.noise.each_bounded(own[rows], share))
        else:
            bound = sum(weight * weight for weight in weights.tolist())  # in Python's integers, which cannot overflow
            values[rows] = self.bounded(own[rows] * weights[rows], bound, share).counts / weights[rows]
        return values, self.parity_precisions(weights, share)

    def parity_precisions(self, weights: Array, share: Fraction) -> Array:
        if self.noise.pure:
            variance = self.pooling.sites * self.noise.each_bounded_variance(int(np.count_nonzero(weights)), share)
            return (weights > 0) / variance
        squares = weights * weights
        precisions: Array = squares / self.bounded_variance(int(squares.sum()), share)
        return precisions

    def capped(self, weighted: Array, cap: int, share: Fraction) -> Measurement:
        """From `capping.capped_counts` under the same cap."""
        noisy = self.bounded(weighted, capping.norm_bound(cap, self.noise.pure), share)
        return Measurement(noisy.counts / capping.UNIT, self.capped_variance(cap, share), capped=True)

    def capped_variance(self, cap: int, share: Fraction) -> float:
        bound = capping.norm_bound(cap, self.noise.pure)
        return self.bounded_variance(bound, share) / capping.UNIT**2

    def sparse(self, counter: Counter, patterns: Ragged, threshold: float, share: Fraction) -> Measurement:
        """Choose, from a noisy histogram of the records' hits, the cap (or none) with the least error.

        The counts are then raised by the share that the histogram says the cap takes from them all.
        """
        histogram_share = share * _HISTOGRAM_SHARE
        counts_share = share - histogram_share
        histogram = self.hit_histogram(counter, patterns, histogram_share)

        def gain(cap: int) -> float:
            return 1 / (1 - histogram.share_lost(cap))

        def variance(cap: int) -> float:
            return self.capped_variance(cap, counts_share) * gain(cap) * gain(cap)

        def bias(cap: int) -> float:
            """One count's loss may stray from the mean loss by about as much again."""
            return threshold * (gain(cap) - 1)

        def squared_error(cap: int) -> float:
            return variance(cap) + bias(cap) * bias(cap)

        cap = min(histogram.caps(), key=squared_error)
        if squared_error(cap) > self.centred_variance(patterns.height, counts_share) + self.common_variance:
            return self.centred(counter, patterns, counts_share)
        weighted = counter.over_holders(partial(capping.capped_counts, cap=cap, pure=self.noise.pure), patterns)
        low_counts = self.capped(weighted, cap, counts_share).counts
        added = np.maximum(low_counts, 0) * (gain(cap) - 1)
        most_under = np.maximum(histogram.most_lost(cap, low_counts) - added, 0)
        return Measurement(low_counts * gain(cap), variance(cap), bias(cap), added, most_under, capped=True)

    def hit_histogram(self, counter: Counter, patterns: Ragged, share: Fraction, most_hits: int = 0) -> HitHistogram:
        """A record is in at most one bin. The bins must be public, so give `most_hits` if the patterns are not."""
        tops = bin_tops(most_hits or patterns.height)
        own = counter.over_holders(partial(capping.histogram, tops=tops), patterns)
        noisy = self.bounded(own, 1, share)
        return HitHistogram(tops, noisy.counts.tolist(), math.sqrt(noisy.variance), self.noise.pure)
