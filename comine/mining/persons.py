"""Records that belong to persons."""

import numpy as np

from comine.base.ragged import Array


def within_quota(people: Array, most: int) -> Array:
    """Which records are among the first `most` of their person. No other person's records affect that."""
    order = np.argsort(people, kind="stable")
    kept = np.empty(len(people), bool)
    kept[order] = np.arange(len(people)) - np.searchsorted(people[order], people[order]) < most
    return kept
