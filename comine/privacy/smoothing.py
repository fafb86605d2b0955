"""Likely counts of dense itemsets, from their noisy parities. This is post-processing.

Let p be each item's share of the records. The interaction of an itemset is the sum over the records of ∏(x − p), which
is small if its items are independent, or are in nearly all the records. Parities and counts are both sums of
interactions. So the fit is a ridge regression, which pulls each interaction toward that of the model in profiles.py,
as far as the noise leaves it in doubt. Where the noise is small, the measurements prevail.

Vectors are as in subsets.py.
"""

from collections.abc import Callable

import numpy as np

from comine.base.ragged import Array
from comine.privacy.parities import Parities
from comine.privacy.profiles import modelled_parities
from comine.privacy.subsets import EMPTY, Subsets

_CORRELATION = 0.1  # among the items of a set, that the model is expected to miss
_MOST_STEPS = 200
_WORK = 50_000_000  # terms over all steps
_SETTLED = 1e-3  # the squared residual for each unknown, in units of the noise


def smoothed(subsets: Subsets, sizes: Array, parities: Parities) -> tuple[Array, Array]:
    """Counts, and roughly their variances."""
    raw_counts = parities.counts(subsets)
    records = max(raw_counts[EMPTY], 1)
    singles = 1 + np.flatnonzero(sizes == 1)
    shares = np.clip(raw_counts[singles] / records, 0, 1)
    share_errors = np.sqrt(parities.variances(subsets)[singles]) / records
    item_variances = shares * (1 - shares) + share_errors
    pulls = _pulls(subsets, sizes, records, item_variances)

    # From here on, all is what the model misses.
    modelled = modelled_parities(subsets, parities, shares, item_variances)
    missed = parities.values - modelled
    precisions = parities.precisions
    means = 2 * shares - 1  # 2x − 1 is 2 (x − p) + (2p − 1).

    def curvature(interactions: Array) -> Array:
        sums = subsets.summed(interactions, 2, means)
        total: Array = pulls * interactions + subsets.spread(precisions * sums, 2, means)
        return total

    target = subsets.spread(precisions * missed, 2, means)
    diagonal = pulls + subsets.spread(precisions, 4, means * means)

    # x − p is ½ (2x − 1) + (½ − p).
    raw = subsets.summed(missed, 1 / 2, 1 / 2 - shares)
    raw_variances = subsets.summed(1 / precisions, 1 / 4, np.square(1 / 2 - shares))
    start = raw / (1 + pulls * raw_variances)
    steps = min(_MOST_STEPS, _WORK // len(subsets.items))
    interactions = _solved(curvature, target, diagonal, start, steps)
    counts = subsets.summed(modelled, 1 / 2, 1 / 2) + subsets.summed(interactions, 1, shares)
    return counts, subsets.summed(1 / diagonal, 1, shares * shares)


def _pulls(subsets: Subsets, sizes: Array, records: float, item_variances: Array) -> Array:
    """1 / the variance that is expected of each interaction. Those of single items are free."""
    products = subsets.products(item_variances)
    scale = _CORRELATION * records
    is_pulled = np.append(False, sizes > 1)
    return np.where(is_pulled, 1 / (scale * scale * products), 0)


def _solved(product: Callable[[Array], Array], target: Array, diagonal: Array, start: Array, steps: int) -> Array:
    """The x with product(x) = target, by conjugate gradients that are scaled by the diagonal.

    np.dot would add in an order that depends on the processor, and both sites must reach the same bits.
    """
    solution = start
    residual = target - product(solution)
    direction = residual / diagonal
    size = np.sum(residual * direction)
    for _ in range(steps):
        if size <= _SETTLED * len(target):
            break
        change = product(direction)
        length = size / np.sum(direction * change)
        solution = solution + length * direction
        residual = residual - length * change
        scaled = residual / diagonal
        earlier_size = size
        size = np.sum(residual * scaled)
        direction = scaled + size / earlier_size * direction
    return solution
