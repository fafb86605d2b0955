"""Ferret's noise, from half-trees (Guo et al., 2023).

In: a correlated transfer for each level of each tree. Out: the leaves of the trees, at both sites. They agree, but
for one leaf in each tree that differs by Δ. The sender does not learn which, and the receiver does not learn Δ.

The children of a node x are H(x) and x ⊕ H(x), where H(x) = π(σ(x)) ⊕ σ(x). So every level has the sum of the
first, which is Δ. The sender masks the sum of each level's left nodes with its q. Unmasked with t = q ⊕ b·Δ, that is
the sum of the left nodes if b is 0, and of the right nodes if b is 1.

Trees grow a grove at a time, which fits the processor's cache. Node j of tree i is row j * GROVE + i. A left child
takes its parent's row, and the right children follow all the left ones.
"""

import numpy as np

from comine.base.kernel import kernel
from comine.base.ragged import Array
from comine.secure.symmetric import Permutation, random_array

DEPTH = 10
GROVE = 36  # trees
GROVE_LEAVES = GROVE << DEPTH
_GROVE_WORDS = 2 * GROVE  # that hold one node of each tree


def grow(permutation: Permutation, delta: Array, nodes: Array) -> list[Array]:
    """Fill `nodes` with the leaves of a fresh grove. Returns the sums of the left nodes on each level."""
    first_left = random_array((GROVE, 2), np.uint64)
    nodes[:GROVE] = first_left
    nodes[GROVE : 2 * GROVE] = first_left ^ delta
    left_sums = [first_left]
    for level in range(1, DEPTH):
        left_sums.append(_next_level(permutation, nodes, level))
    return left_sums


def regrow(permutation: Permutation, sums: Array, known_sides: Array, nodes: Array) -> Array:
    """Rebuild the peer's grove in `nodes` from one side's sum on each level. Returns the rows that differ by Δ.

    The one node on each level that cannot be rebuilt holds its true value plus Δ, so the level sums to 0 and its
    two sides have equal sums. That node's two children come out wrong by the same error, which `sums` shows.
    """
    unknown = np.arange(GROVE)
    nodes[: 2 * GROVE] = 0
    left_sums = np.zeros((GROVE, 2), np.uint64)
    for level in range(DEPTH):
        if level:
            left_sums = _next_level(permutation, nodes, level)
        error = left_sums ^ sums[level]
        unknown_right = unknown + (GROVE << level)
        nodes[unknown] ^= error
        nodes[unknown_right] ^= error
        unknown = np.where(known_sides[level], unknown, unknown_right)
    return unknown


def _next_level(permutation: Permutation, nodes: Array, level: int) -> Array:
    """Replace each tree's 2^level nodes by their children. Returns the sums of the left ones."""
    twisted = _orthomorphism(nodes[: GROVE << level])
    permuted = permutation(twisted)
    left_sums = _branch(nodes.reshape(-1, _GROVE_WORDS), twisted.ravel(), permuted.ravel())
    return left_sums.reshape(GROVE, 2)


@kernel
def _orthomorphism(blocks: Array) -> Array:
    """σ(a, b) = (a ⊕ b, a)."""
    image = np.empty_like(blocks)
    source = blocks.ravel()
    target = image.ravel()
    for index in range(len(blocks)):
        target[2 * index] = source[2 * index] ^ source[2 * index + 1]
        target[2 * index + 1] = source[2 * index]
    return image


@kernel
def _branch(nodes: Array, twisted: Array, permuted: Array) -> Array:
    """Write the children of each node, which sum to it. Returns the sums of the left ones."""
    parents = len(twisted) // _GROVE_WORDS
    left_sums = np.zeros(_GROVE_WORDS, np.uint64)
    for node in range(parents):
        for word in range(_GROVE_WORDS):
            left = twisted[node * _GROVE_WORDS + word] ^ permuted[node * _GROVE_WORDS + word]
            nodes[parents + node, word] = nodes[node, word] ^ left
            nodes[node, word] = left
            left_sums[word] ^= left
    return left_sums
