"""All but one of 2^depth seeds, from a base transfer for each level of a tree. Many trees, in both directions at once.

In: from each site, a secret path in each of the peer's trees.
Out: the owner has the seed of every leaf. The peer has all but the one at the end of its path. The owner does not
learn the path, and the peer learns nothing about that seed.

On each level the owner offers the sum of the left nodes and that of the right ones, and the peer takes the side that
its path does not. Bit i of a leaf's number is the side that leads to it on level i.

The check (Roy, 2022). An owner that offered wrong sums could make the peer's seeds depend on its path. So each leaf is
hashed to a seed and to a tag. The owner shows the XOR of each tree's tags, which gives the peer the one that it lacks,
and a digest of them all. A cheat passes only if it guesses something about the paths.
"""

from typing import NamedTuple

import numpy as np

from comine.base.ragged import Array
from comine.secure.channel import Channel
from comine.secure.checks import require_equal
from comine.secure.ot.base import base_transfers
from comine.secure.symmetric import as_blocks, derive, digest, fresh_seed
from comine.v1.peer_pb2 import Step


class Punctured(NamedTuple):
    missing: int
    seeds: dict[int, bytes]  # by the number of the leaf


def share_trees(channel: Channel, context: bytes, paths: Array) -> tuple[list[list[bytes]], list[Punctured]]:
    """`paths` has a row of bits for each tree. Returns this site's trees and the peer's."""
    trees, depth = paths.shape
    keys = base_transfers(channel, context, 1 - paths.ravel())
    offered = np.stack([keys.zero, keys.one], axis=1).reshape(trees, depth, 2, 2)
    chosen = keys.chosen.reshape(trees, depth, 1, 2)

    own_leaves, own_sums = zip(*(_fresh_tree(depth) for _ in range(trees)), strict=True)
    peer_sums = channel.exchange(Step.STEP_SEED_TREES, np.array(own_sums) ^ offered) ^ chosen
    peer_leaves, missing = zip(*map(_punctured_tree, peer_sums, paths), strict=True)
    _check(channel, np.array(own_leaves), np.array(peer_leaves), np.array(missing))

    own = [list(map(_seed, leaves)) for leaves in own_leaves]
    peers = [
        Punctured(hole, {number: _seed(leaf) for number, leaf in enumerate(leaves) if number != hole})
        for leaves, hole in zip(peer_leaves, missing, strict=True)
    ]
    return own, peers


def _check(channel: Channel, own_leaves: Array, peer_leaves: Array, missing: Array) -> None:
    own_tags = _tags(own_leaves)
    own_totals = np.bitwise_xor.reduce(own_tags, axis=1)
    own_digest = digest("tree check", own_tags.tobytes())
    channel.send(Step.STEP_ANSWER, own_totals)
    channel.send(Step.STEP_ANSWER, own_digest)

    peer_tags = _tags(peer_leaves)
    peer_totals = channel.receive(Step.STEP_ANSWER, own_totals.shape)
    peer_digest = channel.receive(Step.STEP_ANSWER, len(own_digest)).tobytes()
    # Only the tag of the missing leaf is wrong, so the total shows its error.
    errors = np.bitwise_xor.reduce(peer_tags, axis=1) ^ peer_totals
    peer_tags[np.arange(len(missing)), missing] ^= errors
    require_equal(peer_digest, digest("tree check", peer_tags.tobytes()), "the trees of seeds")


def _seed(leaf: Array) -> bytes:
    return derive("seed of a leaf", leaf.tobytes())


def _tags(leaves: Array) -> Array:
    """As [tree, leaf, byte]. Tags have 256 bits, so that nobody can find two leaves with one tag."""
    tags = b"".join(digest("tag of a leaf", leaf.tobytes()) for leaf in leaves.reshape(-1, 2))
    return np.frombuffer(bytearray(tags), np.uint8).reshape(*leaves.shape[:2], -1)


def _fresh_tree(depth: int) -> tuple[Array, Array]:
    """The leaves, and the sums of the nodes as [level, side]."""
    nodes = as_blocks([fresh_seed()])
    sums = []
    for _ in range(depth):
        sides = _children(nodes)
        sums.append(np.bitwise_xor.reduce(sides, axis=1))
        nodes = sides.reshape(-1, 2)
    return nodes, np.array(sums)


def _punctured_tree(sums: Array, path: Array) -> tuple[Array, int]:
    """The leaves, and the number of the one that is wrong. Reads only the sums of the sides that `path` avoids."""
    nodes = np.zeros((1, 2), np.uint64)
    unknown = 0
    for level, taken in enumerate(path.tolist()):
        sides = _children(nodes).copy()
        avoided = 1 - taken
        # On that side only the child of the unknown node is wrong, so the sum shows its error.
        error = np.bitwise_xor.reduce(sides[avoided]) ^ sums[level, avoided]
        sides[avoided, unknown] ^= error
        nodes = sides.reshape(-1, 2)
        unknown |= taken << level
    return nodes, unknown


def _children(nodes: Array) -> Array:
    """The next level of a tree, as [side, parent]."""
    children = [derive(side, node.tobytes()) for side in ("left", "right") for node in nodes]
    return as_blocks(children).reshape(2, -1, 2)
