"""Noisy pooled counts of public patterns. Each site adds full-strength noise of its own before it shows anything."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.mining.interfaces import Counter
from comine.privacy import capping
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
        self.noise, self.pooling, self._own_records = noise, pooling, own_records
        self.records = max(1, int(self.bounded(np.array([own_records]), 1, share).counts[0]))
        self.records_variance = pooling.sites * noise.norm_bounded_variance(1, share)

    def bounded(self, values: Array, bound: int, share: Fraction) -> Measurement:
        variance = self.pooling.sites * self.noise.norm_bounded_variance(bound, share)
        return Measurement(self.pooling.total(self.noise.norm_bounded(values, bound, share)), variance)

    def centred(self, counter: Counter, patterns: Ragged, share: Fraction) -> Measurement:
        """A record moves every 2·count − n by exactly 1, so measuring that halves the noise on a count."""
        noisy = self.noise.each_bounded(2 * counter.count(patterns) - self._own_records, share)
        return Measurement(
            (self.pooling.total(noisy) + self.records) / 2, self.centred_variance(patterns.height, share)
        )

    def centred_variance(self, size: int, share: Fraction) -> float:
        """Without the error of `records`, which all centred counts have in common."""
        return self.pooling.sites * self.noise.each_bounded_variance(size, share) / 4

    def capped(self, weighted: Array, cap: int, share: Fraction) -> Measurement:
        """From `capping.capped_counts` under the same cap."""
        counts = self.bounded(weighted, capping.norm_bound(cap, self.noise.pure), share).counts
        return Measurement(counts / capping.UNIT, self.capped_variance(cap, share), capped=True)

    def capped_variance(self, cap: int, share: Fraction) -> float:
        bound = capping.norm_bound(cap, self.noise.pure)
        return self.pooling.sites * self.noise.norm_bounded_variance(bound, share) / capping.UNIT**2

    def sparse(self, counter: Counter, patterns: Ragged, threshold: float, share: Fraction) -> Measurement:
        """Choose, from a noisy histogram of the records' hits, the cap (or none) with the least error."""
        tops = sorted({min(base << power, patterns.height) for power in range(32) for base in (1, 3)})
        histogram = counter.over_holders(partial(capping.histogram, tops=tops), patterns)
        noisy = self.bounded(histogram, 1, share * _HISTOGRAM_SHARE)
        share -= share * _HISTOGRAM_SHARE
        spread = math.sqrt(noisy.variance)
        seen = [(top, count) for top, count in zip(tops, noisy.counts.tolist(), strict=True) if count > 3 * spread]
        biases = {cap: threshold * self._share_lost(seen, cap) for cap in tops if cap >= (seen or [(1, 0)])[-1][0] / 2}
        cap = min(biases, key=lambda cap: self.capped_variance(cap, share) + biases[cap] ** 2)
        if self.capped_variance(cap, share) + biases[cap] ** 2 > self.centred_variance(patterns.height, share):
            return self.centred(counter, patterns, share)
        weighted = counter.over_holders(partial(capping.capped_counts, cap=cap, pure=self.noise.pure), patterns)
        losses = [self._loss(top, cap) for top in tops]
        lost = math.fsum(loss * count for loss, count in zip(losses, noisy.counts.tolist(), strict=True))
        worst = max(lost, 0) + 2 * spread * math.sqrt(math.fsum(loss * loss for loss in losses))
        return self.capped(weighted, cap, share)._replace(bias=biases[cap], worst_bias=worst)

    def _loss(self, record_hits: int, cap: int) -> float:
        return 1 - capping.weight(record_hits, cap, self.noise.pure) / capping.UNIT

    def _share_lost(self, histogram: Sequence[tuple[int, int]], cap: int) -> float:
        total = sum(top * count for top, count in histogram)
        return math.fsum(top * count * self._loss(top, cap) for top, count in histogram) / max(total, 1)
