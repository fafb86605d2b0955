"""Likely counts of sparse itemsets, from noisy ones and from those of their subsets. This is post-processing."""

import numpy as np

from comine.base.ragged import Array
from comine.privacy.estimates import Estimate, Estimates
from comine.privacy.shrinking import shrunk

_GROUP_TOPS = np.array([1 / 16, 1 / 4])  # of forecasts, as fractions of the threshold


def from_forecasts(estimates: Estimates, measured: Estimate, records: int, threshold: float) -> tuple[Array, Array]:
    """Counts and their errors. Size by size, since each is forecast from the smaller ones."""
    counts = measured.count.copy()
    variances = np.square(measured.error)
    for size in np.unique(estimates.sizes)[1:].tolist():
        rows = np.flatnonzero(estimates.sizes == size)
        forecasts, ceilings = _forecast(estimates, rows, counts, records)
        groups = np.searchsorted(threshold * _GROUP_TOPS, forecasts)
        for group in np.unique(groups):
            wanted = groups == group
            own = rows[wanted]
            counts[own], variances[own] = shrunk(counts[own], variances[own], forecasts[wanted], ceilings[wanted])
    return counts, np.sqrt(variances)


def _forecast(estimates: Estimates, rows: Array, counts: Array, records: int) -> tuple[Array, Array]:
    """For itemsets of one size above 1: the counts that their subsets suggest, and those of their rarest parents.

    X + i + j is forecast as if i and j were independent within X. They are the items whose parents are rarest.
    """
    counts = np.maximum(counts, 1)
    parents = estimates.parents.take(rows).values.reshape(len(rows), -1)
    rarest_places = np.sort(np.argsort(counts[parents], axis=1, kind="stable")[:, :2], axis=1)
    without_i, without_j = np.take_along_axis(parents, rarest_places, axis=1).T
    ceilings = np.minimum(counts[without_i], counts[without_j])
    if parents.shape[1] == 2:
        shared = np.full(len(rows), records)
    else:
        place_of_i = rarest_places[:, 0]
        shared = counts[estimates.parents.values[estimates.parents.offsets[without_j] + place_of_i]]
    return np.minimum(counts[without_i] * counts[without_j] / shared, ceilings), ceilings
