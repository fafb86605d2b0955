"""All but one of 2^depth seeds, from a base transfer for each level of a tree.

Out: the owner has every leaf. The peer has all but the leaf at the end of a path that it chose. The owner does not
learn the path, and the peer learns nothing about that leaf.

On each level the owner offers the sum of the left nodes and that of the right ones, and the peer takes the side that
its path does not. Bit i of a leaf's number is the side that leads to it on level i.
"""

import secrets
from collections.abc import Iterable

import numpy as np

from comine.base.ragged import Array
from comine.secure.symmetric import KEY_BYTES, derive


def as_blocks(keys: Iterable[bytes]) -> Array:
    return np.frombuffer(b"".join(keys), np.uint64).reshape(-1, 2)


def fresh_tree(depth: int) -> tuple[Array, Array]:
    """The leaves, and the sums of the nodes as [level, side]."""
    seeds = as_blocks([secrets.token_bytes(KEY_BYTES)])
    sums = []
    for _ in range(depth):
        sides = _children(seeds)
        sums.append(np.bitwise_xor.reduce(sides, axis=1))
        seeds = sides.reshape(-1, 2)
    return seeds, np.array(sums)


def punctured_tree(sums: Array, path: Array) -> tuple[Array, int]:
    """The leaves, and the number of the one that is wrong. Reads only the sums of the sides that `path` avoids."""
    seeds = np.zeros((1, 2), np.uint64)
    unknown = 0
    for level, taken in enumerate(path.tolist()):
        sides = _children(seeds).copy()
        avoided = 1 - taken
        # On that side only the child of the unknown node is wrong, so the sum shows its error.
        error = np.bitwise_xor.reduce(sides[avoided]) ^ sums[level, avoided]
        sides[avoided, unknown] ^= error
        seeds = sides.reshape(-1, 2)
        unknown |= taken << level
    return seeds, unknown


def _children(seeds: Array) -> Array:
    """The next level of a tree, as [side, parent]."""
    children = [derive(side, seed.tobytes()) for side in ("left", "right") for seed in seeds]
    return as_blocks(children).reshape(2, -1, 2)
