"""A rough model of dense records, fitted to their noisy parities. This is post-processing.

The records are taken to follow a few profiles. A profile gives each item a mean of 2x − 1, and within it the items are
independent. So the model's parity of an itemset is Σ size × ∏ mean, over the profiles. That is linear in each size and
in each mean, and the fit gives one after the other its best value (coordinate descent).

Vectors are as in subsets.py.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import inner_leaf, kernel
from comine.base.ragged import Array
from comine.privacy.parities import Parities
from comine.privacy.subsets import EMPTY, Subsets

_PROFILES = 16
_BETWEEN_PROFILES = 0.4  # the share of an item's variance that is expected to lie between them
_MOST_SWEEPS = 80
_WORK = 30_000_000  # terms over all sweeps


class _Model(NamedTuple):
    sizes: Array  # by profile: its records
    means: Array  # by profile and item
    usual_means: Array  # by item, over all the records
    pulls: Array  # by item: 1 / the variance that is expected of its means


def modelled_parities(subsets: Subsets, parities: Parities, shares: Array, item_variances: Array) -> Array:
    """`shares` has each item's share of the records, and `item_variances` the variance of its x."""
    variances = _BETWEEN_PROFILES * 4 * item_variances
    usual_means = 2 * shares - 1
    means = np.clip(usual_means + np.sqrt(variances) * _fixed_scatter(len(shares)), -1, 1)
    sizes = np.full(_PROFILES, max(parities.values[EMPTY], 1) / _PROFILES)
    products = np.stack([subsets.products(each) for each in means])
    residuals = parities.values - np.sum(sizes[:, None] * products, axis=0)
    sweeps = min(_MOST_SWEEPS, 1 + _WORK // (_PROFILES * len(subsets.items)))
    starts = np.searchsorted(subsets.items, np.arange(len(shares) + 1))
    _descend(
        _Model(sizes, means, usual_means, 1 / variances),
        subsets,
        starts,
        products,
        residuals,
        parities.precisions,
        sweeps,
    )
    modelled: Array = parities.values - residuals
    return modelled


def _fixed_scatter(items: int) -> Array:
    """Numbers from −1 to 1 that set the profiles apart at first. They are no noise, and the same at every site."""
    bits = np.random.PCG64(0).random_raw((_PROFILES, items))  # NumPy keeps this stream fixed
    scatter: Array = (bits % 2001) / 1000 - 1
    return scatter


@kernel
def _descend(
    model: _Model, steps: Subsets, starts: Array, products: Array, residuals: Array, precisions: Array, sweeps: int
) -> None:
    """Keeps products[profile] as ∏ mean for each itemset, and `residuals` as the parities less the model's."""
    for _ in range(sweeps):
        for profile in range(len(model.sizes)):
            own = products[profile]
            size = model.sizes[profile]
            for item in range(len(starts) - 1):
                slope = 0.0
                curvature = 0.0
                for step in range(starts[item], starts[item + 1]):
                    effect = size * own[steps.smaller[step]]
                    weighed = precisions[steps.larger[step]] * effect
                    slope += weighed * residuals[steps.larger[step]]
                    curvature += weighed * effect
                earlier = model.means[profile, item]
                slope += model.pulls[item] * (model.usual_means[item] - earlier)
                mean = min(max(earlier + slope / (curvature + model.pulls[item]), -1.0), 1.0)
                model.means[profile, item] = mean
                for step in range(starts[item], starts[item + 1]):
                    others = own[steps.smaller[step]]
                    residuals[steps.larger[step]] -= size * (mean - earlier) * others
                    own[steps.larger[step]] = mean * others
            model.sizes[profile] = _resized(size, own, residuals, precisions)


@inner_leaf
def _resized(earlier: float, products: Array, residuals: Array, precisions: Array) -> float:
    slope = 0.0
    curvature = 0.0
    for row in range(len(products)):
        weighed = precisions[row] * products[row]
        slope += weighed * residuals[row]
        curvature += weighed * products[row]
    size = max(earlier + slope / curvature, 0.0)
    for row in range(len(products)):
        residuals[row] -= (size - earlier) * products[row]
    return size
