"""What a cap on hits would cost in accuracy, judged from a noisy histogram. All of this is post-processing."""

import math
from typing import NamedTuple

from comine.privacy import capping

_CLEARLY_FILLED = 3  # standard deviations above 0, at which a bin is taken to hold records
_WORST_CASE = 2  # standard deviations


def bin_tops(patterns: int) -> list[int]:
    """The most hits in each bin: 1, 2, 3, 4, 6, 8, 12 and so on, up to the number of patterns."""
    powers = range(patterns.bit_length() + 1)
    return sorted({min(base << power, patterns) for power in powers for base in (1, 3)})


class HitHistogram(NamedTuple):
    """How many records hit about so many of a batch of patterns. Each is taken to be at the top of its bin."""

    tops: list[int]
    records: list[int]
    spread: float  # the standard deviation of the noise on a bin
    pure: bool

    def caps(self) -> list[int]:
        """The caps worth trying: from half the hits of the busiest records that clearly exist."""
        busiest = max((top for top, _ in self._filled_bins()), default=1)
        return [cap for cap in self.tops if cap >= busiest / 2]

    def share_lost(self, cap: int) -> float:
        """The share of all hits that a cap takes away, and so about the share that a count loses."""
        filled = self._filled_bins()
        hits = sum(top * records for top, records in filled)
        lost = math.fsum(top * records * self._loss(top, cap) for top, records in filled)
        return lost / max(hits, 1)

    def worst_loss(self, cap: int) -> float:
        """A likely bound on what one count loses: as much as if every record over the cap held its pattern."""
        losses = [self._loss(top, cap) for top in self.tops]
        lost = math.fsum(loss * records for loss, records in zip(losses, self.records, strict=True))
        losses_norm = math.sqrt(math.fsum(loss * loss for loss in losses))
        return max(lost, 0) + _WORST_CASE * self.spread * losses_norm

    def _filled_bins(self) -> list[tuple[int, int]]:
        bins = zip(self.tops, self.records, strict=True)
        return [(top, records) for top, records in bins if records > _CLEARLY_FILLED * self.spread]

    def _loss(self, hits: int, cap: int) -> float:
        """The share of each hit that a record with so many loses."""
        return 1 - capping.weight(hits, cap, self.pure) / capping.UNIT
