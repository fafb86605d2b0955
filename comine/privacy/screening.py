"""The keys that a release may speak of: from a public catalog, or by private selection. Never the exact ones."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from comine.base.ragged import Array
from comine.mining.interfaces import Prepared
from comine.privacy import capping
from comine.privacy.measuring import Measurer

_CAP = 8
# The screen aims to pass a frequent label even if its records have this many labels each.
_CROWDED = {"itemsets": 128, "graphs": 16}
_SHARES = [Fraction(percent, 100) for percent in (1, 2, 3, 4, 6, 8, 11, 15)]


class Screened(NamedTuple):
    keys: list[str]
    # About the count below which the noise can hide a label.
    sensitivity: float


def select_keys(records: Prepared, measurer: Measurer, threshold: float, most: int) -> Screened:
    """Each site names the keys whose weight clears a noisy bar (the weighted Gaussian of Gopi et al., 2020)."""
    keys = sorted(records.vocabulary())
    space, sites = records.space(keys), measurer.pooling.sites
    weights = records.counter(space).over_holders(partial(capping.capped_counts, cap=1, pure=False), space.seeds())
    faintest = threshold * capping.weight(_CROWDED[records.kind], 1, False) / sites
    share = _least_share(
        lambda share: 8 * math.sqrt(measurer.noise.norm_bounded_variance(capping.UNIT**2, share)) <= faintest
    )
    noisy, bar = measurer.noise.select(dict(zip(keys, weights.tolist(), strict=True)), capping.UNIT, share)
    heaviest = sorted((key for key in noisy if noisy[key] >= faintest / 2), key=lambda key: (-noisy[key], key))[:most]
    return Screened(measurer.pooling.union(heaviest), sites * bar / capping.weight(_CAP, 1, False))


def screen_catalog(records: Prepared, measurer: Measurer, threshold: float, most: int) -> Screened:
    """Count the catalog's labels under a cap, and keep the keys all of whose labels could be frequent."""
    space = records.space(sorted(records.vocabulary()))
    listed = {key: space.labels_of(key) for key in records.catalog_keys()}
    labels, pure = sorted(set().union(*listed.values())), measurer.noise.pure
    faintest = threshold * capping.weight(_CROWDED[records.kind], _CAP, pure) / capping.UNIT
    rarity = 1 + math.isqrt(2 * len(labels).bit_length())  # deviations that no absent label is likely to reach
    share = _least_share(lambda share: (rarity + 2) * math.sqrt(measurer.capped_variance(_CAP, share)) <= faintest)
    statistic = partial(_label_counts, [listed[key] for key in space.keys], labels, pure)
    counts, variance, *_ = measurer.capped(records.counter(space).over_holders(statistic, space.seeds()), _CAP, share)
    spread = math.sqrt(variance)
    bar = max(min(rarity * spread, threshold / 2) if 4 * spread <= threshold else rarity * spread, faintest / 2)
    passed = {labels[index] for index in np.argsort(-counts, kind="stable")[:most] if counts[index] >= bar}
    return Screened([key for key, own in listed.items() if own <= passed], bar + spread)


def _least_share(suffices: Callable[[Fraction], bool]) -> Fraction:
    return next(filter(suffices, _SHARES), _SHARES[-1])


def _label_counts(labels_of_keys: list[set[str]], labels: list[str], pure: bool, holders: list[Array]) -> Array:
    parts: dict[str, list[Array]] = {label: [np.empty(0, np.int32)] for label in labels}
    for own, records in zip(labels_of_keys, holders, strict=True):
        for label in own:
            parts[label].append(records)
    return capping.capped_counts([np.unique(np.concatenate(each)) for each in parts.values()], _CAP, pure)
