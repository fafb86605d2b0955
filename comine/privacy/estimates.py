"""What is known of each pattern that has been measured. All of it is post-processing of noisy output."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.mining.interfaces import Frequent, Space
from comine.privacy.fitting import fit
from comine.privacy.measuring import Measurement

# An interval reaches this many standard deviations each way. That covers 95% under every kind of noise used here.
REACH = 2.2
_FAR = 1 / 3
_LEAST_ROOM = 0.05  # of the records
_LEAST_VARIANCE = 1e-9  # keeps a weight finite

# Each pattern has two weighted averages of its measurements, and each average is kept as six sums.
_AVERAGES = 2
_UNCAPPED, _CAPPED = range(_AVERAGES)
_SUMS = 6
_WEIGHT, _COUNT, _VARIANCE, _BIAS, _MOST_OVER, _MOST_UNDER = range(_SUMS)


class Published(NamedTuple):
    """Patterns, all of whose parents are present, with noisy counts."""

    frequent: Frequent
    intervals: Array
    records: int
    threshold: int
    reliable_count: int | None  # no pattern that is at least so common is likely to be missing
    cut_short: bool


class Estimate(NamedTuple):
    """Each field has an entry for each pattern."""

    count: Array  # type: ignore[assignment]
    spread: Array  # the standard deviation of the noise
    error: Array  # the spread, and the bias of a capped count
    most_over: Array
    most_under: Array
    capped: Array

    def ranges(self, common_variance: float) -> tuple[Array, Array]:
        """The least and the most that the true counts are likely to be. Uncapped ones share `common_variance`."""
        reach = REACH * np.sqrt(self.spread**2 + np.where(self.capped, 0, common_variance))
        return self.count - reach - self.most_over, self.count + reach + self.most_under


def rounded_with_intervals(counts: Array, lows: Array, highs: Array) -> tuple[Array, Array]:
    """Counts to publish, each with an interval that also holds the count itself."""
    rounded = np.rint(counts).astype(np.int64)
    lows = np.clip(np.floor(lows), 0, rounded)
    highs = np.maximum(np.ceil(highs), rounded)
    return rounded, np.stack([lows, highs], axis=1).astype(np.int64)


def is_far_above(reliable_count: float, threshold: float, records: int) -> bool:
    """Whether a result that is reliable only from this count is "cut short".

    Near the number of records, what matters is the room between that and the threshold.
    """
    room = min(threshold, max(records - threshold, _LEAST_ROOM * records))
    return reliable_count - threshold > _FAR * room


def _terms(measurement: Measurement, size: int) -> Array:
    weight = 1 / (measurement.variance + measurement.bias * measurement.bias + _LEAST_VARIANCE)
    terms = np.empty((size, _SUMS))
    terms[:, _WEIGHT] = weight
    terms[:, _COUNT] = weight * measurement.counts
    terms[:, _VARIANCE] = weight * weight * measurement.variance
    terms[:, _BIAS] = weight * measurement.bias
    terms[:, _MOST_OVER] = weight * measurement.most_over
    terms[:, _MOST_UNDER] = weight * measurement.most_under
    return terms


class Estimates:
    """Patterns are rows in the order in which they were added, so parents come before their children."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.patterns = Ragged.from_lists([])
        self.sizes = np.empty(0, np.int64)
        self.parents = Ragged.from_lists([])
        self._known: set[bytes] = set()
        self._exhausted: dict[int, set[int]] = {}  # by size: rows that together have no new candidate
        self._sums = np.empty((0, _AVERAGES, _SUMS))

    def add(self, patterns: Ragged, sizes: Array) -> Array:
        """Returns the new rows, which must be measured next."""
        rows = self.patterns.height + np.arange(patterns.height)
        self.patterns = Ragged.joined([self.patterns, patterns])
        self.sizes = np.append(self.sizes, sizes)
        self.parents = self.space.parents(self.patterns)
        self._known.update(row.tobytes() for row in patterns.split(patterns.values))
        self._sums = np.concatenate([self._sums, np.zeros((patterns.height, _AVERAGES, _SUMS))])
        return rows

    def unseen(self, accepted: Array, max_size: int | None, most: int) -> tuple[Ragged, Array]:
        """New patterns whose parents are all accepted, and their sizes. Stops once there are more than `most`."""
        parts = []
        sizes = [np.empty(0, np.int64)]
        found = 0
        for size, batch in self._unseen_batches(accepted, max_size):
            parts.append(batch)
            sizes.append(np.full(batch.height, size))
            found += batch.height
            if found > most:
                break
        return Ragged.joined(parts), np.concatenate(sizes)

    def _unseen_batches(self, accepted: Array, max_size: int | None) -> Iterator[tuple[int, Ragged]]:
        """A size, and new patterns of that size. Remembers the sets of parents that gave none."""
        for size in np.unique(self.sizes[accepted]).tolist():
            if size == max_size:
                return
            rows = np.flatnonzero(accepted & (self.sizes == size))
            row_set = set(rows.tolist())
            if row_set <= self._exhausted.get(size, set()):
                continue
            found = 0
            for batch in self.space.extend(self._in_dictionary_order(rows)):
                is_new = np.array([row.tobytes() not in self._known for row in batch.split(batch.values)])
                found += int(np.count_nonzero(is_new))
                yield size + 1, batch.where(is_new)
            if not found:
                self._exhausted[size] = row_set

    def _in_dictionary_order(self, rows: Array) -> Ragged:
        """Patterns of one size."""
        matrix = self.patterns.take(rows).values.reshape(len(rows), -1)
        last_column_first = matrix.T[::-1]
        return Ragged.from_matrix(matrix[np.lexsort(last_column_first)])

    def record(self, rows: Array, measurement: Measurement) -> None:
        """Weigh by inverse squared error. Capped counts have a bias, so they are kept apart from the others."""
        average = _CAPPED if measurement.capped else _UNCAPPED
        self._sums[rows, average] += _terms(measurement, len(rows))

    def replace_all(self, measurement: Measurement) -> None:
        """For a measurement of every pattern that already holds all the earlier ones."""
        self._sums[:] = 0
        self.record(np.arange(self.patterns.height), measurement)

    def best(self) -> Estimate:
        """For each pattern, the better of its two averages."""
        capped = self._sums[:, _CAPPED, _WEIGHT] > self._sums[:, _UNCAPPED, _WEIGHT]
        sums = np.where(capped[:, None], self._sums[:, _CAPPED], self._sums[:, _UNCAPPED])
        weight = sums[:, _WEIGHT]
        spread = np.sqrt(sums[:, _VARIANCE]) / weight
        bias = sums[:, _BIAS] / weight
        return Estimate(
            count=sums[:, _COUNT] / weight,
            spread=spread,
            error=np.sqrt(spread * spread + bias * bias),
            most_over=sums[:, _MOST_OVER] / weight,
            most_under=sums[:, _MOST_UNDER] / weight,
            capped=capped,
        )

    def fitted(self, counts: Array, errors: Array, wanted: Array) -> Array:
        """Consistent counts, near these. Only the wanted patterns pull at their parents."""
        parent_and_child = np.stack([self.parents.values, self.parents.owners], axis=1)
        laws = [law[wanted[law].all(axis=1)] for law in (parent_and_child, self.space.diamonds(self.parents))]
        return self.clamped(fit(counts, errors**2 + _LEAST_VARIANCE, laws))

    def clamped(self, values: Array) -> Array:
        """No child above a parent."""
        values = values.copy()
        for size in np.unique(self.sizes)[1:]:
            rows = np.flatnonzero(self.sizes == size)
            parents = self.parents.take(rows)
            least_parent = np.minimum.reduceat(values[parents.values], parents.offsets[:-1])
            values[rows] = np.minimum(values[rows], least_parent)
        return values
