"""Silent correlated transfers (Ferret; Yang et al., 2020) on half-trees (Guo et al., 2023).

In: `SEED_TRANSFERS` correlated transfers in each direction. Out: as many more as are wanted, under the same Δ,
at 0.09 bytes each. The receiver's bits are pseudorandom under learning parity with regular noise.

A round spends a few transfers on trees. The two sites' leaves agree, but for one secret leaf in each tree that
differs by Δ. Adding ten public random picks of the other seed transfers to every leaf hides where those lie.
The first outputs of a round seed the next.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np

from comine.base.kernel import kernel
from comine.base.ragged import Array
from comine.secure.channel import Channel
from comine.secure.ot.softspoken import Tile
from comine.secure.symmetric import Keystream, Permutation, derive, random_array
from comine.v1.peer_pb2 import Step

# Noise weight, dimension, depth and row weight of a parameter set that emp-ot rates at about 128 bits.
_TREES, _DIMENSION, _DEPTH, _PICKS = 1170, 2**17, 11, 10
SEED_TRANSFERS = _DIMENSION + _TREES * _DEPTH

# Trees grow a grove at a time, which fits the cache. Node j of tree i is row j * _GROVE + i.
_GROVE = 18
_GROVES = _TREES // _GROVE
_LEAVES = _GROVE << _DEPTH


def silent_tiles(channel: Channel, context: bytes, delta: Array, seeds: list[Tile]) -> Iterator[Tile]:
    sent_leaves = np.empty((_GROVES, _LEAVES, 2), np.uint64)
    received_leaves = np.empty((_LEAVES, 2), np.uint64)
    secret = _page_aligned(32 * _DIMENSION).view(np.uint64).reshape(_DIMENSION, 4)
    matrix = Keystream(derive("parity matrix", context))
    for number in count():
        sent, received = (np.concatenate(side)[:SEED_TRANSFERS] for side in zip(*seeds, strict=True))
        secret[:, :2], secret[:, 2:] = sent[:_DIMENSION], received[:_DIMENSION]
        masks, keys = (side[_DIMENSION:].reshape(_GROVES, _DEPTH, _GROVE, 2) for side in (sent, received))
        own, peers = (
            Permutation(derive("half-tree", context, bytes([sender_is_a]), number.to_bytes(8)))
            for sender_is_a in (channel.is_a, not channel.is_a)
        )
        sums = np.array([_grow(own, delta, leaves) for leaves in sent_leaves])
        peer_sums = channel.exchange(Step.STEP_NOISE_TREES, sums ^ masks) ^ keys
        seeds = []
        for grove in range(_GROVES):
            noise = _regrow(peers, peer_sums[grove], keys[grove, :, :, 0] & np.uint64(1), received_leaves)
            tile = Tile(*_encode(sent_leaves[grove], received_leaves, secret, matrix.array((_LEAVES, 4), np.int64)))
            tile.received[noise, 0] ^= np.uint64(1)
            if len(seeds) * _LEAVES < SEED_TRANSFERS:
                seeds.append(tile)
            else:
                yield tile


def _page_aligned(size: int) -> Array:
    """Bytes that start on a huge page, so that a random read touches one cache line and seldom misses the TLB."""
    room = np.empty(size + 2**21, np.uint8)
    start = -room.ctypes.data % 2**21
    return room[start : start + size]


def warm_up() -> None:
    """Load the kernels, which small studies never reach."""
    leaves = np.zeros((_LEAVES, 2), np.uint64)
    _next_level(Permutation(bytes(16)), leaves, 1)
    _encode(leaves[:1], leaves[:1], np.zeros((1, 4), np.uint64), np.zeros((1, 4), np.int64))


def _grow(permutation: Permutation, delta: Array, nodes: Array) -> list[Array]:
    """Grow trees in which every level sums to Δ. Returns the sums of the left nodes on each level."""
    first = random_array((_GROVE, 2), np.uint64)
    nodes[:_GROVE], nodes[_GROVE : 2 * _GROVE] = first, first ^ delta
    return [first, *(_next_level(permutation, nodes, level) for level in range(1, _DEPTH))]


def _regrow(permutation: Permutation, sums: Array, known_sides: Array, nodes: Array) -> Array:
    """Rebuild the peer's trees from one side's sum on each level. Returns the rows of the leaves that differ.

    The one node on each level that cannot be rebuilt holds its true value plus Δ, so the level sums to 0.
    """
    path, left_sums = np.arange(_GROVE), np.zeros((_GROVE, 2), np.uint64)
    nodes[: 2 * _GROVE] = 0
    for level in range(_DEPTH):
        if level:
            left_sums = _next_level(permutation, nodes, level)
        error, half = left_sums ^ sums[level], _GROVE << level
        nodes[path] ^= error
        nodes[path + half] ^= error
        path += half * (known_sides[level] == 0)
    return path


def _next_level(permutation: Permutation, nodes: Array, level: int) -> Array:
    """The children of x are H(x) and x ⊕ H(x), where H(x) = π(σ(x)) ⊕ σ(x)."""
    twisted = _orthomorphism(nodes[: _GROVE << level])
    return _branch(nodes.reshape(-1, 2 * _GROVE), twisted.ravel(), permutation(twisted).ravel()).reshape(_GROVE, 2)


@kernel
def _orthomorphism(blocks: Array) -> Array:
    """σ(a, b) = (a ⊕ b, a)."""
    image = np.empty_like(blocks)
    source, target = blocks.ravel(), image.ravel()
    for index in range(len(blocks)):
        target[2 * index] = source[2 * index] ^ source[2 * index + 1]
        target[2 * index + 1] = source[2 * index]
    return image


@kernel
def _branch(nodes: Array, twisted: Array, permuted: Array) -> Array:
    """Put left children in their parents' places and right ones after them. Returns the sums of the left."""
    width = 2 * _GROVE
    parents = len(twisted) // width
    sums = np.zeros(width, np.uint64)
    for node in range(parents):
        for word in range(width):
            left = twisted[node * width + word] ^ permuted[node * width + word]
            nodes[parents + node, word] = nodes[node, word] ^ left
            nodes[node, word] = left
            sums[word] ^= left
    return sums


@kernel
def _encode(sent_leaves: Array, received_leaves: Array, secret: Array, picks: Array) -> tuple[Array, Array]:
    """Clear each leaf's lowest bit and add its picks. One read of `secret` serves both directions."""
    sent, received = np.empty_like(sent_leaves), np.empty_like(received_leaves)
    flat = secret.ravel()
    for leaf in range(len(sent)):
        a, b = sent_leaves[leaf, 0] & ~np.uint64(1), sent_leaves[leaf, 1]
        c, d = received_leaves[leaf, 0] & ~np.uint64(1), received_leaves[leaf, 1]
        for pick in range(_PICKS):
            at = 4 * ((picks[leaf, pick // 3] >> (21 * (pick % 3))) & (_DIMENSION - 1))
            a, b, c, d = a ^ flat[at], b ^ flat[at + 1], c ^ flat[at + 2], d ^ flat[at + 3]
        sent[leaf, 0], sent[leaf, 1], received[leaf, 0], received[leaf, 1] = a, b, c, d
    return sent, received
