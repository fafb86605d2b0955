"""The keys of a public catalog that could be frequent. The privacy argument is that of `Measurer.capped`."""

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
from comine.study.kinds import KINDS
from comine.study.planning import SMALL_CATALOG

# A record with more labels than this counts for less in the screen of a catalog.
_CAP = 8
# The shares that a screen may take. It takes the least at which a frequent label stands out from the noise.
_SHARES = [Fraction(percent, 100) for percent in (1, 2, 3, 4, 6, 8, 11, 15)]

# Heights in standard deviations of the noise
_OVER_ABSENT_LABELS = 2  # of a frequent label, above the height that absent ones reach
_CLEAR_THRESHOLD = 4  # of a threshold that is high enough to screen at half of it


class Screened(NamedTuple):
    keys: list[str]
    # About the count below which the noise can hide a label.
    hides_below: float


def screen_catalog(records: Prepared, measurer: Measurer, threshold: float, most: int) -> Screened:
    """Count the catalog's labels under a cap, and keep the keys all of whose labels could be frequent."""
    pure = measurer.noise.pure
    space = records.space(sorted(records.vocabulary()))
    labels_of = {key: space.labels_of(key) for key in records.catalog_keys()}
    labels = sorted(set().union(*labels_of.values()))
    if len(labels) <= SMALL_CATALOG and len(labels_of) <= 2 * SMALL_CATALOG:
        return Screened(list(labels_of), hides_below=0)
    # The least capped count of a frequent label, unless its records are over-crowded.
    faintest = threshold * capping.weight(KINDS[records.kind].crowded, _CAP, pure) / capping.UNIT
    # The standard deviations that no absent label is likely to reach: a little over √(2 log n).
    absent_height = 1 + math.isqrt(2 * len(labels).bit_length())

    def suffices(share: Fraction) -> bool:
        spread = math.sqrt(measurer.capped_variance(_CAP, share))
        return (absent_height + _OVER_ABSENT_LABELS) * spread <= faintest

    statistic = partial(_label_counts, [labels_of[key] for key in space.keys], labels, pure)
    own_counts = records.counter(space).over_holders(statistic, space.seeds())
    noisy = measurer.capped(own_counts, _CAP, _least_share(suffices))

    spread = math.sqrt(noisy.variance)
    bar = absent_height * spread
    if _CLEAR_THRESHOLD * spread <= threshold:
        bar = min(bar, threshold / 2)
    bar = max(bar, faintest / 2)
    heaviest = np.argsort(-noisy.counts, kind="stable")[:most]
    passed = {labels[index] for index in heaviest if noisy.counts[index] >= bar}
    keys = [key for key, own_labels in labels_of.items() if own_labels <= passed]
    return Screened(keys, hides_below=bar + spread)


def _least_share(suffices: Callable[[Fraction], bool]) -> Fraction:
    return next(filter(suffices, _SHARES), _SHARES[-1])


def _label_counts(labels_of_keys: list[set[str]], labels: list[str], pure: bool, holders: list[Array]) -> Array:
    """The capped count of each label, from the holders of each key. A record counts once for a label."""
    parts: dict[str, list[Array]] = {label: [np.empty(0, np.int32)] for label in labels}
    for own_labels, records in zip(labels_of_keys, holders, strict=True):
        for label in own_labels:
            parts[label].append(records)
    label_holders = [np.unique(np.concatenate(each)) for each in parts.values()]
    return capping.capped_counts(label_holders, _CAP, pure)
