"""The judge of one site."""

import numpy as np

from comine.base.ragged import Array


class LocalJudge:
    """The judge of a site that holds all the records."""

    def nonnegative(self, margins: Array, width: int) -> Array:
        return margins >= 0

    def any_nonnegative(self, margins: Array, group_sizes: Array, width: int) -> Array:
        return np.logical_or.reduceat(margins >= 0, np.cumsum(group_sizes) - group_sizes)
