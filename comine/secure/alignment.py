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
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from comine.base.progress import Progress, Report, silent
from comine.base.ragged import Array
from comine.errors import CheckError, ProtocolError
from comine.limits import MAX_KEYS
from comine.secure.channel import Channel
from comine.secure.cipher import CommutativeKey, to_points
from comine.secure.curve import POINT_BYTES
from comine.secure.symmetric import random_order
from comine.v1.peer_pb2 import Step

# The sizes that a list of private length is padded to: 256, 1,024, 4,096 and so on.
LADDER = [4**power for power in range(4, 16) if 4**power <= MAX_KEYS]
_DUMMY_BYTES = 16
_POINTS_A_REPORT = 4096

_PointMap = Callable[[list[bytes]], list[bytes]]


class Alignment(NamedTuple):
    places: Array  # of this site's keys, in the aligned list
    size: int  # of the aligned list, with both sites' dummies
    overlap: int  # how many keys both sites have

    def spread(self, values: Array) -> Array:
        """This site's values along the aligned list, with 0 for the keys that it lacks."""
        aligned = np.zeros(self.size, values.dtype)
        aligned[self.places] = values
        return aligned


def align_on_ladder(channel: Channel, keys: Sequence[bytes], report: Report = silent) -> Alignment:
    """Align lists of private sizes, each padded to the next power of four."""
    size = next(rung for rung in LADDER if rung >= len(keys))
    peer_size = int(channel.exchange(Step.STEP_LIST_SIZE, np.array([size], np.uint32))[0])
    if peer_size not in LADDER:
        raise ProtocolError("a list size that is not on the ladder")
    return align(channel, keys, size, peer_size, report)


class _Passes:
    """Passes over lists of points, with reports that follow from the padded sizes alone, and never from the overlap."""

    def __init__(self, size: int, peer_size: int, report: Report) -> None:
        self._report = report
        self._done = 0
        # The hash, both keys on each list, and the second key on a part of each list.
        self._total = size + 3 * (size + peer_size)

    def apply(self, function: _PointMap, points: list[bytes], most: int) -> list[bytes]:
        """The list is cut into as many parts as one of its public bound `most` would be."""
        parts = -(-most // _POINTS_A_REPORT)
        images = []
        for part in range(parts):
            self._report(Progress("aligning the lists", self._done + most * part // parts, self._total))
            start = len(points) * part // parts
            stop = len(points) * (part + 1) // parts
            images += function(points[start:stop])
        self._done += most
        return images


def align(channel: Channel, keys: Sequence[bytes], size: int, peer_size: int, report: Report = silent) -> Alignment:
    """`size` and `peer_size` are the lengths of the padded lists, which both sites know."""
    first = CommutativeKey()
    second = CommutativeKey()
    order = random_order(size)
    padded = _padded(keys, size)
    passes = _Passes(size, peer_size, report)
    points = passes.apply(to_points, [padded[index] for index in order], size)

    # Step 1
    _send(channel, Step.STEP_ENCRYPTED, passes.apply(first.encrypt, points, size))
    theirs = passes.apply(first.encrypt, _receive(channel, Step.STEP_ENCRYPTED, peer_size), peer_size)

    # Step 2
    _send(channel, Step.STEP_PSEUDONYMS, passes.apply(second.encrypt, theirs, peer_size))
    returned = _receive(channel, Step.STEP_PSEUDONYMS, size)

    def add_second(own_points: list[bytes]) -> list[bytes]:
        return passes.apply(second.encrypt, own_points, size)

    # Step 3. Each site adds the last key to its own points while the other is at work.
    if channel.is_a:
        lacking = _send_differences(channel, add_second, theirs, size)
        mine = add_second(returned)
        missing = _receive(channel, Step.STEP_MISSING, lacking)
    else:
        _send(channel, Step.STEP_SHUFFLED, _shuffled(theirs))
        mine = add_second(returned)
        missing = _answer_differences(channel, add_second, size, peer_size)

    union = sorted(mine + passes.apply(second.encrypt, missing, peer_size))
    place_of = {pseudonym: place for place, pseudonym in enumerate(union)}
    if len(place_of) != len(union):
        raise CheckError("a repeated pseudonym")
    places = np.empty(size, np.int64)
    places[order] = [place_of[pseudonym] for pseudonym in mine]
    return Alignment(places[: len(keys)], size=len(union), overlap=peer_size - len(missing))


def _padded(keys: Sequence[bytes], size: int) -> list[bytes]:
    """The keys, and then dummies that match nothing."""
    dummies = [b"dummy:" + secrets.token_bytes(_DUMMY_BYTES) for _ in range(size - len(keys))]
    return [b"key:" + key for key in keys] + dummies


def _send_differences(channel: Channel, add_second: _PointMap, of_b: list[bytes], size: int) -> int:
    """A's part of step 3. Returns how many of B's points A lacks."""
    of_a = _receive(channel, Step.STEP_SHUFFLED, size)
    only_a = _difference(of_a, of_b)
    only_b = _difference(of_b, of_a)
    _send(channel, Step.STEP_MISSING, only_b)
    _send(channel, Step.STEP_MISSING, _shuffled(add_second(only_a)))
    return len(only_b)


def _answer_differences(channel: Channel, add_second: _PointMap, size: int, peer_size: int) -> list[bytes]:
    """B's part of step 3. Returns the points that B lacks, under all keys but its own second one."""
    greatest_overlap = min(size, peer_size)
    only_b = add_second(_receive_between(channel, Step.STEP_MISSING, size - greatest_overlap, size))
    overlap = size - len(only_b)
    only_a = _receive(channel, Step.STEP_MISSING, peer_size - overlap)
    _send(channel, Step.STEP_MISSING, _shuffled(only_b))
    return only_a


def _difference(points: list[bytes], others: list[bytes]) -> list[bytes]:
    """Sorted, so that the order says nothing about the order in which the points came."""
    return sorted(set(points).difference(others))


def _shuffled(points: list[bytes]) -> list[bytes]:
    return [points[index] for index in random_order(len(points))]


def _send(channel: Channel, step: Step.ValueType, points: list[bytes]) -> None:
    channel.send(step, b"".join(points))


def _receive(channel: Channel, step: Step.ValueType, count: int) -> list[bytes]:
    return _receive_between(channel, step, count, count)


def _receive_between(channel: Channel, step: Step.ValueType, least: int, most: int) -> list[bytes]:
    data = bytes(channel.receive_at_most(step, most * POINT_BYTES))
    if len(data) % POINT_BYTES or len(data) < least * POINT_BYTES:
        raise ProtocolError(f"{Step.Name(step)} is cut short")
    return [data[start : start + POINT_BYTES] for start in range(0, len(data), POINT_BYTES)]
