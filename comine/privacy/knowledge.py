"""All that a search knows of its patterns, and the ways in which it can learn more.

Privacy: exact counts go from the counter to `Measurer` and nowhere else. Which way a batch is measured, and with which
weights, follows from earlier noisy output and from public values.
"""

from fractions import Fraction

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.mining.interfaces import Counter, Space
from comine.privacy.estimates import REACH, Estimate, Estimates
from comine.privacy.forecasting import from_forecasts
from comine.privacy.measuring import Measurement, Measurer
from comine.privacy.parities import Parities, needs_of
from comine.privacy.smoothing import smoothed
from comine.privacy.subsets import EMPTY, Subsets

_SPARSE_CAP = 16  # assumed for a sparse batch before its histogram is seen
_DENSE_FROM = 0.2  # the mean support of the frequent items, from which parities pay at any threshold

# In standard errors
_FIT_WITHIN = 3  # below the threshold
_MOST_SHIFT = 2  # by which smoothing may move a count from its measurement


class Counted:
    """Measures counts as such, and takes them as they come. That suits every kind of pattern.

    `counts` are the likeliest, and no child's is above a parent's. They and their `errors` steer the search.
    """

    def __init__(self, space: Space, counter: Counter, measurer: Measurer) -> None:
        self.estimates = Estimates(space)
        self.counts = np.empty(0)
        self.errors = np.empty(0)
        self._counter = counter
        self._measurer = measurer

    def add(self, patterns: Ragged, sizes: Array, threshold: float) -> Array:
        """Returns the new rows, which must be measured next."""
        return self.estimates.add(patterns, sizes)

    def bears_many(self, threshold: float) -> bool:
        """Whether more candidates would hardly add to the noise."""
        return False

    def variance(self, rows: Array, threshold: float, share: Fraction) -> float:
        """About what the noise on these counts would be, at this share."""
        variance = self._measurer.centred_variance(len(rows), share)
        if self._may_cap(rows, threshold):
            return min(variance, self._measurer.capped_variance(_SPARSE_CAP, share))
        return variance

    def learn(self, rows: Array, threshold: float, share: Fraction) -> None:
        patterns = self.estimates.patterns.take(rows)
        if self._may_cap(rows, threshold):
            measurement = self._measurer.sparse(self._counter, patterns, threshold, share)
        else:
            measurement = self._measurer.centred(self._counter, patterns, share)
        self.estimates.record(rows, measurement)
        counts, self.errors = self._likeliest(self.estimates.best(), threshold)
        self.counts = self._fitted(counts, threshold)

    def ranges(self) -> tuple[Array, Array]:
        """Those of the measurements, which assume nothing about the records, widened to those of the likeliest counts.

        Patterns are chosen by their noise too, which the first alone would not allow for.
        """
        lows, highs = self.estimates.best().ranges(self._common_variance())
        reach = REACH * self.errors
        return np.minimum(lows, self.counts - reach), np.maximum(highs, self.counts + reach)

    def _common_variance(self) -> float:
        return self._measurer.common_variance

    def _may_cap(self, rows: Array, threshold: float) -> bool:
        return len(rows) > 2 * _SPARSE_CAP and self._measurer.is_low(threshold)

    def _likeliest(self, measured: Estimate, threshold: float) -> tuple[Array, Array]:
        return measured.count, measured.error

    def _fitted(self, counts: Array, threshold: float) -> Array:
        return self.estimates.fitted(counts, self.errors, counts + _FIT_WITHIN * self.errors >= threshold)


class OfItemsets(Counted):
    """Measures parities while the frequent items are common. Otherwise it measures counts, and forecasts them."""

    def __init__(self, space: Space, counter: Counter, measurer: Measurer, min_support: float) -> None:
        super().__init__(space, counter, measurer)
        self._min_support = min_support
        self._dense: _Dense | None = None

    def add(self, patterns: Ragged, sizes: Array, threshold: float) -> Array:
        """Parities need those of all subsets, so they can be taken up only before the first pairs."""
        if not self._suits_parities(threshold):
            self._dense = None
        elif not self._dense and self.estimates.sizes.max(initial=1) == 1:
            self._dense = _Dense(self.estimates, self._counter, self._measurer, self._min_support)
        rows = self.estimates.add(patterns, sizes)
        if self._dense:
            self._dense.add(patterns)
        return rows

    def _suits_parities(self, threshold: float) -> bool:
        if not self._measurer.is_low(threshold):
            return True
        frequent_items = self.counts[(self.estimates.sizes == 1) & (self.counts >= threshold)]
        return bool(len(frequent_items) and frequent_items.mean() >= _DENSE_FROM * self._measurer.records)

    def bears_many(self, threshold: float) -> bool:
        return not self._suits_parities(threshold)

    def variance(self, rows: Array, threshold: float, share: Fraction) -> float:
        if self._dense:
            return self._dense.variance(rows, share)
        return super().variance(rows, threshold, share)

    def learn(self, rows: Array, threshold: float, share: Fraction) -> None:
        if not self._dense:
            return super().learn(rows, threshold, share)
        counts, self.errors = self._dense.learn(rows, share)
        # Smoothed counts are nearly consistent already, and the fit is slow, so it waits for the last measurement.
        is_last = not self._measurer.noise.left
        self.counts = self._fitted(counts, threshold) if is_last else self.estimates.clamped(counts)

    def _common_variance(self) -> float:
        """The variance of a count from parities includes that of the number of records."""
        return 0 if self._dense else super()._common_variance()

    def _likeliest(self, measured: Estimate, threshold: float) -> tuple[Array, Array]:
        return from_forecasts(self.estimates, measured, self._measurer.records, threshold)


class _Dense:
    """The parities of all the itemsets of some estimates, whose counts it keeps up to date."""

    def __init__(self, estimates: Estimates, counter: Counter, measurer: Measurer, min_support: float) -> None:
        """Takes over what is known of the single items."""
        self._estimates = estimates
        self._counter = counter
        self._measurer = measurer
        self._min_support = min_support
        self._own_counts = np.empty(0, np.int64)  # exact, and so for `Measurer` alone
        self._parities = Parities()
        self.add(estimates.patterns)

        items = estimates.best()
        lows, highs = items.ranges(common_variance=0)
        errors = (highs - lows) / (2 * REACH)  # which allows for all that a cap may have cost
        values = np.append(measurer.records, 2 * items.count - measurer.records)
        variances = np.append(measurer.records_variance, 4 * np.square(errors))
        self._parities.record(values, 1 / variances)

    def add(self, patterns: Ragged) -> None:
        """The estimates have them already."""
        estimates = self._estimates
        self._subsets = Subsets.of(estimates.patterns, estimates.parents, len(estimates.space.keys))
        self._parities.grow(patterns.height)
        self._own_counts = np.append(self._own_counts, self._counter.count(patterns))

    def variance(self, rows: Array, share: Fraction) -> float:
        precisions = self._measurer.parity_precisions(self._weights(rows, share), share)
        return float(np.mean(self._parities.variances(self._subsets, precisions)[1 + rows]))

    def learn(self, rows: Array, share: Fraction) -> tuple[Array, Array]:
        """Measure the parities that these rows need. Returns the likeliest counts of all, and their errors."""
        subsets = self._subsets
        parities = self._parities
        parities.record(*self._measurer.parities(subsets, self._own_counts, self._weights(rows, share), share))
        measured = parities.counts(subsets)[1:]
        variances = parities.variances(subsets)[1:]
        self._estimates.replace_all(Measurement(measured, variances))

        likeliest, likeliest_variances = smoothed(subsets, self._estimates.sizes, parities)
        self._measurer.improve_records(likeliest[EMPTY], 1 / parities.precisions[EMPTY])
        reach = _MOST_SHIFT * np.sqrt(variances)
        counts = np.clip(likeliest[1:], measured - reach, measured + reach)
        return counts, np.sqrt(np.minimum(likeliest_variances[1:], variances))

    def _weights(self, rows: Array, share: Fraction) -> Array:
        """Pure noise grows with the number of values, whatever their weights."""
        needs = needs_of(self._subsets, self._estimates.sizes, rows, self._min_support)
        if self._measurer.noise.pure:
            return (needs > 0).astype(np.int64)
        return self._parities.weights(needs, 1 / self._measurer.bounded_variance(1, share))
