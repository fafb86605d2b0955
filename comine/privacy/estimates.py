"""What is known of each pattern that has been measured. All of it is post-processing of noisy output."""

from typing import NamedTuple

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.mining.interfaces import Frequent, Space
from comine.privacy.fitting import fit
from comine.privacy.measuring import Measurement

# An interval reaches this many standard deviations each way. That covers 95% under every kind of noise used here.
_REACH = 2.2

_WEIGHT, _COUNT, _VARIANCE, _BIAS, _WORST_BIAS = range(5)


class Published(NamedTuple):
    """Patterns, all of whose parents are present, with noisy counts."""

    frequent: Frequent
    intervals: Array
    records: int
    cut_short: bool


class Estimate(NamedTuple):
    count: Array  # type: ignore[assignment]
    spread: Array
    error: Array  # the spread, and the bias of a capped count
    worst_bias: Array
    capped: Array


class Estimates:
    """Patterns are rows in the order in which they were added, so parents come before their children."""

    def __init__(self, space: Space) -> None:
        self.space, self.patterns = space, Ragged.from_lists([])
        self.sizes = np.empty(0, np.int64)
        self._parents = self.patterns
        self._known: set[bytes] = set()
        self._exhausted: dict[int, set[int]] = {}  # by size: rows that together have no new candidate
        self._sums = np.empty((0, 2, 5))  # by row, uncapped or capped, and column

    def add(self, patterns: Ragged, sizes: Array) -> Array:
        """Returns the new rows, which must be measured next."""
        rows = self.patterns.height + np.arange(patterns.height)
        self.patterns, self.sizes = Ragged.joined([self.patterns, patterns]), np.append(self.sizes, sizes)
        self._parents = self.space.parents(self.patterns)
        self._known.update(row.tobytes() for row in patterns.split(patterns.values))
        self._sums = np.concatenate([self._sums, np.zeros((patterns.height, 2, 5))])
        return rows

    def unseen(self, accepted: Array, max_size: int | None, most: int) -> tuple[Ragged, Array]:
        """New patterns whose parents are all accepted, and their sizes. Stops once there are more than `most`."""
        parts, sizes, found = [], [np.empty(0, np.int64)], 0
        for size in np.unique(self.sizes[accepted]).tolist()[: max_size and max_size - 1]:
            rows, earlier = np.flatnonzero(accepted & (self.sizes == size)), found
            if self._exhausted.get(size, set()) >= set(rows.tolist()):
                continue
            matrix = self.patterns.take(rows).values.reshape(len(rows), -1)
            for batch in self.space.extend(Ragged.from_matrix(matrix[np.lexsort(matrix.T[::-1])])):
                new = np.array([row.tobytes() not in self._known for row in batch.split(batch.values)])
                parts.append(batch.where(new))
                sizes.append(np.full(parts[-1].height, size + 1))
                if (found := found + parts[-1].height) > most:
                    break
            if found == earlier <= most:
                self._exhausted[size] = set(rows.tolist())
        return Ragged.joined(parts), np.concatenate(sizes)

    def record(self, rows: Array, measurement: Measurement) -> None:
        """Weigh by inverse squared error. Capped counts run low, so they are kept apart from the others."""
        weight = 1 / (measurement.variance + measurement.bias**2 + 1e-9)
        common = [
            weight,
            0,
            weight**2 * measurement.variance,
            weight * measurement.bias,
            weight * measurement.worst_bias,
        ]
        self._sums[rows, int(measurement.capped)] += common
        self._sums[rows, int(measurement.capped), _COUNT] += weight * measurement.counts

    def best(self) -> Estimate:
        """For each pattern, the better of its two averages."""
        capped = self._sums[:, 1, _WEIGHT] > self._sums[:, 0, _WEIGHT]
        sums = self._sums[np.arange(len(capped)), capped.astype(int)]
        count, bias, worst_bias = (sums[:, [_COUNT, _BIAS, _WORST_BIAS]] / sums[:, :1]).T
        spread = np.sqrt(sums[:, _VARIANCE]) / sums[:, _WEIGHT]
        return Estimate(count, spread, np.sqrt(spread * spread + bias * bias), worst_bias, capped)

    def fitted(self) -> Array:
        """Consistent counts, near the estimates."""
        best, links = self.best(), np.stack([self._parents.values, self._parents.owners], axis=1)
        return self.clamped(fit(best.count, best.error**2 + 1e-9, [links, self.space.diamonds(self._parents)]))

    def clamped(self, values: Array) -> Array:
        """No child above a parent."""
        values = values.copy()
        for size in np.unique(self.sizes)[1:]:
            rows = np.flatnonzero(self.sizes == size)
            parents = self._parents.take(rows)
            values[rows] = np.minimum(values[rows], np.minimum.reduceat(values[parents.values], parents.offsets[:-1]))
        return values

    def publish(self, counts: Array, chosen: Array, records: int, common_variance: float, cut_short: bool) -> Published:
        """`common_variance` is an error that all uncapped counts share."""
        best = self.best()
        reach = _REACH * np.sqrt(best.spread**2 + common_variance * ~best.capped)
        counts = np.clip(np.rint(counts), 1, records).astype(np.int64)
        low = np.clip(np.floor(best.count - reach), 0, counts)
        high = np.maximum(np.ceil(best.count + reach + best.worst_bias), counts)
        intervals = np.stack([low, high], axis=1).astype(np.int64)
        return Published(
            Frequent(self.space, self.patterns, counts).where(chosen), intervals[chosen], records, cut_short
        )
