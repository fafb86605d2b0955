"""Counts to which each record's contribution is bounded, whatever the number of patterns that it hits.

A record with h hits gives each the same whole weight, which depends on h and public values alone. Every function
here is a sum over records, so it adds up over shards.
"""

import math
from collections.abc import Sequence

import numpy as np

from comine.base.ragged import Array

UNIT = 64  # the weight of a hit in a record that is within the cap


def weight(hits: int, cap: int, pure: bool) -> int:
    """The most, up to UNIT, that keeps a record's weights within `norm_bound`."""
    allowance = norm_bound(cap, pure) // hits
    return min(UNIT, allowance if pure else math.isqrt(allowance))


def norm_bound(cap: int, pure: bool) -> int:
    """The norm of `cap` full weights: in ℓ1 if pure, or else in squared ℓ2."""
    return cap * (UNIT if pure else UNIT**2)


def _hits(holders: Sequence[Array]) -> Array:
    """For each record, how many of the lists it is in."""
    return np.bincount(np.concatenate([np.empty(0, np.int32), *holders]))


def capped_counts(holders: Sequence[Array], cap: int, pure: bool) -> Array:
    """For each list of records, the sum of their weights."""
    hits = _hits(holders)
    most_hits = hits.max(initial=0)
    weight_by_hits = np.array([0, *(weight(each, cap, pure) for each in range(1, most_hits + 1))])
    weights = weight_by_hits[hits]
    return np.array([weights[records].sum() for records in holders], np.int64)


def histogram(holders: Sequence[Array], tops: Sequence[int]) -> Array:
    """How many records have at most tops[i] hits, and more than tops[i − 1] or 0. The last bin takes any more."""
    hits = _hits(holders)
    return np.bincount(np.searchsorted(tops[:-1], hits[hits > 0]), minlength=len(tops))
