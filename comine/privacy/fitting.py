"""The counts nearest to some noisy ones that obey what is true of all counts. This is post-processing.

Clamping children to their parents would pull a run of equal counts down to its lowest estimate. A least-squares
fit pools such a run instead.
"""

from collections.abc import Sequence

import numpy as np

from comine.base.ragged import Array

_STEPS = 200
_WORK = 50_000_000  # terms over all steps. A large fit that stops early is still better than none.


def fit(counts: Array, variances: Array, laws: Sequence[Array]) -> Array:
    """Each row of a law lists patterns whose counts, with alternating signs, sum to at least 0.

    Accelerated gradient ascent on the dual, in which each row pushes its patterns apart with a force.
    """
    members = np.concatenate([law.ravel() for law in laws])
    signs = np.concatenate([np.resize([1.0, -1.0], law.size) for law in laws])
    widths = np.concatenate([np.full(len(law), law.shape[1]) for law in laws])
    rows = np.repeat(np.arange(len(widths)), widths)
    steps = 1 / np.bincount(rows, (variances * np.bincount(members, minlength=len(counts)))[members])

    def pushed(forces: Array) -> Array:
        moved: Array = counts + variances * np.bincount(members, signs * forces[rows], len(counts))
        return moved

    forces = ahead = np.zeros(len(steps))
    for step in range(min(_STEPS, _WORK // len(members)) if len(members) else 0):
        earlier, forces = forces, np.maximum(ahead - steps * np.bincount(rows, signs * pushed(ahead)[members]), 0)
        ahead = forces + step / (step + 3) * (forces - earlier)
    return pushed(forces)
