"""Likely counts, from noisy ones and from what their parents lead one to expect. This is post-processing.

Among many rare candidates, noise alone lifts some over any threshold. So the noisy counts of a group of like patterns
first show how their true counts tend to stand to their forecasts, as a mixture of bell curves. Each is then judged
against the mixture that the others show (empirical Bayes). Where the noise is small, that changes next to nothing.

Both sites must reach the same bits, so there is no exp here, whose last bit depends on the machine.
"""

import math

import numpy as np

from comine.base.kernel import kernel
from comine.base.ragged import Array

# Each bell has its middle at a multiple of the forecast, and a width that is a share of its middle.
_MULTIPLES = [0, *(math.ldexp(base, power) for power in range(-3, 7) for base in (1, math.sqrt(2)))]
_BELLS = np.array([*((multiple, 0.2) for multiple in _MULTIPLES), (1, 0.07)])
_ROUNDS = 20
_DOUBT = 3  # so many imagined patterns are spread evenly over the bells, so that a small group settles little
_SQUARINGS = 7
_LEAST_LIKELIHOOD = 1e-200


def shrunk(counts: Array, variances: Array, forecasts: Array, ceilings: Array) -> tuple[Array, Array]:
    """The counts of one group and their variances. A ceiling is the count of a pattern's rarest parent."""
    likelihoods, means, squares = _under_each_bell(_BELLS, counts, variances, forecasts, ceilings)
    chances = _chances(likelihoods)
    mean = np.sum(chances * means, axis=1)
    return mean, np.maximum(np.sum(chances * squares, axis=1) - mean * mean, 0)


@kernel
def _under_each_bell(
    bells: Array, counts: Array, variances: Array, forecasts: Array, ceilings: Array
) -> tuple[Array, Array, Array]:
    """How likely each noisy count is, and the true one's mean and mean square. One more bell spans all that can be."""
    shape = (len(counts), len(bells) + 1)
    likelihoods = np.zeros(shape)
    means = np.zeros(shape)
    squares = np.zeros(shape)
    for row in range(len(counts)):
        for bell in range(len(bells) + 1):
            if bell < len(bells):
                middle = min(bells[bell, 0] * forecasts[row], ceilings[row])
                width = bells[bell, 1] * middle
            else:
                middle = width = ceilings[row] / 2
            variance = width * width + variances[row]
            gap = counts[row] - middle
            height = 1 / (1 + gap * gap / variance / (2 << _SQUARINGS))
            for _ in range(_SQUARINGS):  # e^−x is about (1 + x / m)^−m
                height *= height
            trust = width * width / variance
            mean = middle + trust * gap
            likelihoods[row, bell] = max(height, _LEAST_LIKELIHOOD) / math.sqrt(variance)
            means[row, bell] = mean
            squares[row, bell] = mean * mean + trust * variances[row]
    return likelihoods, means, squares


@kernel
def _chances(likelihoods: Array) -> Array:
    """For each pattern, the chance of each bell. By expectation-maximisation, with the pattern's own say left out."""
    rows, bells = likelihoods.shape
    chances = np.zeros((rows, bells))
    members = np.zeros(bells)
    for _ in range(_ROUNDS):
        earlier_members = members
        members = np.zeros(bells)
        for row in range(rows):
            total = 0.0
            for bell in range(bells):
                others = max(earlier_members[bell] - chances[row, bell], 0.0)
                chances[row, bell] = (others + _DOUBT / bells) * likelihoods[row, bell]
                total += chances[row, bell]
            for bell in range(bells):
                chances[row, bell] /= total
                members[bell] += chances[row, bell]
    return chances
