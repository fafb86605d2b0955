"""The keys that a release without a catalog may speak of. Each site names those whose weight clears a noisy bar.

A record spreads a fixed weight over its keys (the weighted Gaussian of Gopi et al., 2020), so keys in long records are
faint. Where that could hide frequent ones, a cheap first round finds the commonest, and a second spreads the weight
over the others alone (Swanberg et al., 2023).

Privacy: a site's own keys, and their number, are secret. They reach only `Noise.select`, and a histogram with public
bins in which a record is counted once. The keys that a round leaves out are public by then, so a record's weights still
depend on no other record. Every price is chosen from noisy figures.
"""

import math
from fractions import Fraction
from functools import partial

import numpy as np

from comine.base.ragged import Array
from comine.mining.interfaces import Prepared
from comine.privacy import capping
from comine.privacy.measuring import Measurer
from comine.privacy.noise import Selection
from comine.privacy.screening import Screened
from comine.study.kinds import KINDS

# Shares of the whole budget
_HISTOGRAM_SHARE = Fraction(1, 100)
_SHARES = [Fraction(percent, 100) for percent in range(1, 51)]
_SMALL_SHARE = Fraction(4, 100)  # which is spent even if only the keys of crowded records need it
_ONE_ROUND_SHARE = Fraction(15, 100)
_FIRST_ROUND_SHARE = Fraction(6, 100)
# The most that a second round may take, which rises as fewer pairs are to be expected.
_MOST_AMONG_KEYS = Fraction(1, 2)
_MOST_AMONG_PAIRS = Fraction(15, 100)
_MOST_IF_DENSE = Fraction(5, 100)  # in the place of that, since a faint key is then in very few of the patterns

_HALF_OF_DELTA = Fraction(1, 2)
_MOST_HITS = 1024


def select_keys(records: Prepared, measurer: Measurer, threshold: float, most: int) -> Screened:
    """A `threshold` of 0 stands for one that is not known yet."""
    selector = _Selector(records, measurer, threshold, most)
    needed = selector.needed_share(Fraction(1))
    if needed <= _ONE_ROUND_SHARE or not threshold:
        selector.select(Selection(min(needed, _ONE_ROUND_SHARE)))
        return selector.screened()

    own_weights = selector.select(Selection(_FIRST_ROUND_SHARE, _HALF_OF_DELTA))
    rough_counts = selector.rough_counts(own_weights)
    least = _MOST_AMONG_PAIRS if measurer.is_low(threshold) else _MOST_IF_DENSE
    most_share = least + (_MOST_AMONG_KEYS - least) * _share_of_keys(rough_counts, threshold, measurer.records)
    selector.leave_out_found()
    selector.select(Selection(min(selector.needed_share(_HALF_OF_DELTA), most_share), _HALF_OF_DELTA))
    return selector.screened()


class _Selector:
    def __init__(self, records: Prepared, measurer: Measurer, threshold: float, most: int) -> None:
        """Pays for a histogram."""
        self._measurer = measurer
        self._threshold = threshold
        self._most = most
        self._crowded_weight = capping.weight(KINDS[records.kind].crowded, cap=1, pure=False)
        self._found: list[str] = []
        self._hides_below = math.inf

        self._own_keys = sorted(records.vocabulary())
        space = records.space(self._own_keys)
        self._counter = records.counter(space)
        self._seeds = space.seeds()
        self._usual_weight = self._measured_weight()

    def _measured_weight(self) -> float:
        """What a record usually gives one of its keys."""
        histogram = self._measurer.hit_histogram(self._counter, self._seeds, _HISTOGRAM_SHARE, _MOST_HITS)
        if not histogram.is_filled():
            return self._crowded_weight
        return capping.UNIT * (1 - histogram.share_lost(cap=1))

    def leave_out_found(self) -> None:
        found = set(self._found)
        is_new = np.array([key not in found for key in self._own_keys], bool)
        self._own_keys = [key for key in self._own_keys if key not in found]
        self._seeds = self._seeds.where(is_new)
        self._usual_weight = max(self._usual_weight, self._measured_weight())

    def _least_count(self, price: Selection, weight: float) -> float:
        """The pooled count at which a key clears the bar by a standard deviation, even if it is spread evenly."""
        noise = self._measurer.noise
        spread = math.sqrt(noise.norm_bounded_variance(capping.UNIT**2, price.share))
        return self._measurer.pooling.sites * (noise.selection_bar(capping.UNIT, price) + spread) / weight

    def needed_share(self, delta_share: Fraction) -> Fraction:
        for share in _SHARES:
            weight = self._crowded_weight if share < _SMALL_SHARE else self._usual_weight
            if self._least_count(Selection(share, delta_share), weight) <= self._threshold:
                return share
        return _SHARES[-1]

    def select(self, price: Selection) -> dict[str, int]:
        """Returns the noisy weights of the keys that this site named."""
        weights = self._counter.over_holders(partial(capping.capped_counts, cap=1, pure=False), self._seeds)
        by_key = dict(zip(self._own_keys, weights.tolist(), strict=True))
        noisy = self._measurer.noise.select(by_key, capping.UNIT, price)
        # The least weight of a frequent key at the site where it is commonest, unless its records are over-crowded.
        faintest = self._threshold * min(self._crowded_weight, self._usual_weight) / self._measurer.pooling.sites
        heavy = [key for key, weight in noisy.items() if weight >= faintest / 2]
        heavy.sort(key=lambda key: (-noisy[key], key))
        named = heavy[: self._most]
        self._found = sorted({*self._found, *self._measurer.pooling.union(named)})
        self._hides_below = min(self._hides_below, self._least_count(price, self._usual_weight))
        return {key: noisy[key] for key in named}

    def rough_counts(self, own_weights: dict[str, int]) -> Array:
        """Of the keys found, from the noisy weights that have been paid for."""
        weights = np.array([own_weights.get(key, 0) for key in self._found], np.int64)
        return self._measurer.pooling.total(weights) / self._usual_weight

    def screened(self) -> Screened:
        return Screened(self._found, self._hides_below)


def _share_of_keys(counts: Array, threshold: float, records: int) -> Fraction:
    """The share of single keys among them and the pairs that would be frequent if keys were independent."""
    rising = np.sort(np.maximum(counts, 1))
    too_rare_partners = np.searchsorted(rising, threshold * records / rising)
    later_partners = len(rising) - np.maximum(too_rare_partners, np.arange(1, len(rising) + 1))
    return Fraction(len(rising) + 1, len(rising) + 1 + int(later_partners.sum()))
