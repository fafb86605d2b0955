"""Closed and maximal patterns, from all the frequent ones."""

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.mining.interfaces import Frequent, Judge
from comine.study.options import Keep


def condense(frequent: Frequent, keep: Keep, judge: Judge) -> Array:
    """Which of all the frequent patterns to keep.

    If any larger pattern is frequent, or has the same support, then so does one that is a single step larger.
    """
    height = frequent.patterns.height
    if keep == "all":
        return np.ones(height, bool)
    parents = frequent.space.parents(frequent.patterns)
    extended = np.bincount(parents.values, minlength=height) > 0
    kept: Array = ~extended
    if keep == "closed" and extended.any():
        children = Ragged.grouped(parents.values, parents.owners, height)
        child_counts = frequent.counts[children.values]
        parent_counts = frequent.counts[children.owners]
        kept[extended] = ~judge.any_equal(child_counts, parent_counts, children.lengths[extended])
    return kept
