"""What a cap on hits would cost in accuracy, judged from a noisy histogram. All of this is post-processing."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from comine.base.ragged import Array
from comine.privacy import capping

_CLEARLY_FILLED = 3  # standard deviations above 0, at which a bin is taken to hold records
_SURELY_FILLED = 4.5  # which noise alone brings none of twenty empty bins to, but once in 10,000 times
_WORST_CASE = 2  # standard deviations


def bin_tops(patterns: int) -> list[int]:
    """The most hits in each bin: 1, 2, 3, 4, 6, 8, 12 and so on, up to the number of patterns."""
    powers = range(patterns.bit_length() + 1)
    return sorted({min(base << power, patterns) for power in powers for base in (1, 3)})


class HitHistogram(NamedTuple):
    """How many records hit about so many of a batch of patterns."""

    tops: list[int]
    records: list[int]
    spread: float  # the standard deviation of the noise on a bin
    pure: bool

    def is_filled(self) -> bool:
        """Whether any bin surely holds records. A lone bin of noise would make them all seem to have its hits."""
        return max(self.records) > _SURELY_FILLED * self.spread

    def caps(self) -> list[int]:
        """The caps worth trying: from half the hits of the busiest records."""
        return [cap for cap in self.tops if cap >= self._busiest() / 2]

    def share_lost(self, cap: int) -> float:
        """The share of all hits that a cap takes away, and so about the share that a count loses."""
        filled = self._filled_bins()
        all_hits = sum(hits * records for hits, records in filled)
        lost = math.fsum(hits * records * self._loss(hits, cap) for hits, records in filled)
        return lost / max(all_hits, 1)

    def most_lost(self, cap: int, capped_counts: Array) -> Array:
        """Likely bounds on what these counts have lost.

        At worst every record over the cap holds the pattern. And at worst its records are all among the busiest that
        clearly exist, besides any that are busier still, but too few to show.
        """
        busiest = self._busiest()
        gain = capping.UNIT / max(capping.weight(busiest, cap, self.pure), 1)
        by_share = np.maximum(capped_counts, 0) * (gain - 1) + self._most_lost_above(busiest, cap)
        bounds: Array = np.minimum(by_share, self._most_lost_above(0, cap))
        return bounds

    def _most_lost_above(self, hits: int, cap: int) -> float:
        """If every record in the bins above so many hits holds a pattern."""
        bins = zip(self.tops, self.records, strict=True)
        losses = [(self._loss(top, cap), records) for top, records in bins if top > hits]
        lost = math.fsum(loss * records for loss, records in losses)
        losses_norm = math.sqrt(math.fsum(loss * loss for loss, _ in losses))
        return max(lost, 0) + _WORST_CASE * self.spread * losses_norm

    def _busiest(self) -> int:
        """The top of the last bin that clearly holds records. If none does, the most hits that there can be."""
        middle = max((hits for hits, _ in self._filled_bins()), default=self.tops[-1])
        return min(top for top in self.tops if top >= middle)

    def _middles(self) -> list[int]:
        return [(below + 1 + top) // 2 for below, top in pairwise([0, *self.tops])]

    def _filled_bins(self) -> list[tuple[int, int]]:
        """The hits in the middle of each, and its records."""
        bins = zip(self._middles(), self.records, strict=True)
        return [(hits, records) for hits, records in bins if records > _CLEARLY_FILLED * self.spread]

    def _loss(self, hits: int, cap: int) -> float:
        """The share of each hit that a record with so many loses."""
        return 1 - capping.weight(hits, cap, self.pure) / capping.UNIT
