"""The counts nearest to some noisy ones that obey what is true of all counts. This is post-processing.

Clamping children to their parents would pull a run of equal counts down to its lowest estimate. A least-squares
fit pools such a run instead.
"""

from collections.abc import Sequence

import numpy as np

from comine.base.ragged import Array

_MOST_STEPS = 200
_WORK = 50_000_000  # terms over all steps. A large fit that stops early is still better than none.


def fit(counts: Array, variances: Array, laws: Sequence[Array]) -> Array:
    """Each row of a law lists patterns whose counts, with alternating signs, sum to at least 0.

    Accelerated gradient ascent on the dual, in which each row pushes its patterns apart with a force.
    """
    # A term is one pattern in one row of a law.
    term_patterns = np.concatenate([law.ravel() for law in laws])
    if not len(term_patterns):
        return counts
    term_signs = np.concatenate([np.resize([1.0, -1.0], law.size) for law in laws])
    widths = np.concatenate([np.full(len(law), law.shape[1]) for law in laws])
    term_rows = np.repeat(np.arange(len(widths)), widths)

    def pushed(forces: Array) -> Array:
        """The counts under these forces. An uncertain count gives way more."""
        net_forces = np.bincount(term_patterns, term_signs * forces[term_rows], len(counts))
        moved: Array = counts + variances * net_forces
        return moved

    # Small enough that the rows which share a pattern cannot overshoot together.
    terms_a_pattern = np.bincount(term_patterns, minlength=len(counts))
    step_sizes = 1 / np.bincount(term_rows, (variances * terms_a_pattern)[term_patterns])

    forces = np.zeros(len(widths))
    ahead = forces
    for step in range(min(_MOST_STEPS, _WORK // len(term_patterns))):
        row_sums = np.bincount(term_rows, term_signs * pushed(ahead)[term_patterns])
        earlier = forces
        forces = np.maximum(ahead - step_sizes * row_sums, 0)
        if step == 0 and not forces.any():  # the counts obey the laws as they are
            break
        momentum = step / (step + 3)  # Nesterov's
        ahead = forces + momentum * (forces - earlier)
    return pushed(forces)
