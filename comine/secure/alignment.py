"""Private alignment of two sets of keys (Private-ID; Buddhavarapu et al., 2020).

In: each site's keys, padded with dummies to a size that it is willing to show.
Out: one list of pseudonyms for the padded union, and for each site the places of its own keys in it.
A site learns the peer's padded size and the size of the overlap, but not which of its keys the peer holds.

With first keys a and b, and second keys r and s, the pseudonym of x is abrs·H(x).
  1. Each site sends its shuffled points under its first key, and the peer adds its own first key.
  2. The peer returns them in order, under its second key too, and the owner adds the last key.
  3. B also returns A's points with both first keys alone, shuffled, so A can form the two set differences
     without knowing which keys they stand for. Each difference gets both second keys, and goes to the site
     that lacks it.
"""

import secrets
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from comine.base.ragged import Array
from comine.errors import ProtocolError
from comine.limits import MAX_KEYS
from comine.secure.channel import Channel
from comine.secure.cipher import POINT_BYTES, CommutativeKey, to_points
from comine.secure.symmetric import random_order
from comine.v1.peer_pb2 import Step

LADDER = [size for power in range(4, 16) if (size := 4**power) <= MAX_KEYS]


class Alignment(NamedTuple):
    places: Array
    size: int
    overlap: int

    def spread(self, values: Array) -> Array:
        """This site's values along the aligned list, with 0 for the keys that it lacks."""
        aligned = np.zeros(self.size, values.dtype)
        aligned[self.places] = values
        return aligned


def align_on_ladder(channel: Channel, keys: Sequence[bytes]) -> Alignment:
    """Align lists of private sizes, each padded to the next power of four."""
    size = next(rung for rung in LADDER if rung >= len(keys))
    peer_size = int(channel.exchange(Step.STEP_LIST_SIZE, np.array([size], np.uint32))[0])
    if peer_size not in LADDER:
        raise ProtocolError("a list size that is not on the ladder")
    return align(channel, keys, size, peer_size)


def align(channel: Channel, keys: Sequence[bytes], size: int, peer_size: int) -> Alignment:
    first, second = CommutativeKey(), CommutativeKey()
    padded = [b"key:" + key for key in keys] + [b"dummy:" + secrets.token_bytes(16) for _ in range(size - len(keys))]
    order = random_order(size)
    _send(channel, Step.STEP_ENCRYPTED, first.encrypt(to_points(padded[index] for index in order)))
    theirs = first.encrypt(_receive(channel, Step.STEP_ENCRYPTED, peer_size, peer_size))
    _send(channel, Step.STEP_PSEUDONYMS, second.encrypt(theirs))
    mine = _receive(channel, Step.STEP_PSEUDONYMS, size, size)
    if channel.is_a:
        only_a, only_b = _differences(_receive(channel, Step.STEP_SHUFFLED, size, size), theirs)
        _send(channel, Step.STEP_MISSING, only_b)
        _send(channel, Step.STEP_MISSING, _shuffled(second.encrypt(only_a)))
        mine = second.encrypt(mine)
        missing = _receive(channel, Step.STEP_MISSING, len(only_b), len(only_b))
    else:
        _send(channel, Step.STEP_SHUFFLED, _shuffled(theirs))
        mine = second.encrypt(mine)
        only_b = second.encrypt(_receive(channel, Step.STEP_MISSING, size - min(size, peer_size), size))
        lacking = peer_size - (size - len(only_b))
        missing = _receive(channel, Step.STEP_MISSING, lacking, lacking)
        _send(channel, Step.STEP_MISSING, _shuffled(only_b))
    place = {pseudonym: index for index, pseudonym in enumerate(sorted(mine + second.encrypt(missing)))}
    if len(place) != size + len(missing):
        raise ProtocolError("a repeated pseudonym")
    places = np.empty(size, np.int64)
    places[order] = [place[pseudonym] for pseudonym in mine]
    return Alignment(places[: len(keys)], len(place), peer_size - len(missing))


def _differences(left: list[bytes], right: list[bytes]) -> tuple[list[bytes], list[bytes]]:
    """Sorted, so that the order says nothing about the order in which the points came."""
    return sorted(set(left) - set(right)), sorted(set(right) - set(left))


def _shuffled(points: list[bytes]) -> list[bytes]:
    return [points[index] for index in random_order(len(points))]


def _send(channel: Channel, step: Step.ValueType, points: list[bytes]) -> None:
    channel.send(step, b"".join(points))


def _receive(channel: Channel, step: Step.ValueType, least: int, most: int) -> list[bytes]:
    data = bytes(channel.receive_at_most(step, most * POINT_BYTES))
    if len(data) % POINT_BYTES or len(data) < least * POINT_BYTES:
        raise ProtocolError(f"{Step.Name(step)} is cut short")
    return [data[start : start + POINT_BYTES] for start in range(0, len(data), POINT_BYTES)]
