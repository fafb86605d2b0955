"""Private alignment of two sets of keys, which gives what Private-ID does (Buddhavarapu et al., 2020).

In: each site's keys, padded with dummies to a size that it is willing to show.
Out: a place in one list of the padded union for each of a site's own keys. Equal keys, and only those, share a place.
A site learns the peer's padded size and the size of the overlap, but not which of its keys the peer holds.

  1. Each site sends its shuffled points under its key, and the peer adds its own key. B returns A's, shuffled by π.
  2. A can now match the two lists, but knows of no point which key it stands for. B's points are the first *slots*
     of the union, and A's unmatched ones are the rest. So A has τ, the slot of each returned point.
  3. B gives the slots random places σ, and so knows its own. A's are σ∘τ∘π⁻¹, and it must learn no more than that.
     One oblivious permutation gives shares of σ∘τ. Beside it another gives shares of m∘π⁻¹, for random masks m of A's.
     A sends its share of σ∘τ less m. B adds its own, undoes π, and adds its share of m∘π⁻¹. A adds the last share.
"""

import secrets
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from comine.base.progress import Progress, Report, silent
from comine.base.ragged import Array
from comine.errors import CheckError, ProtocolError
from comine.limits import MAX_KEYS
from comine.secure.benes import spans
from comine.secure.channel import Channel
from comine.secure.cipher import CommutativeKey, to_points
from comine.secure.curve import POINT_BYTES
from comine.secure.ot.transfers import Transfers
from comine.secure.switching import Tables, permute
from comine.secure.symmetric import random_array, random_order
from comine.v1.peer_pb2 import Step

# The sizes that a list of private length is padded to: 256, 1,024, 4,096 and so on.
LADDER = [4**power for power in range(4, 16) if 4**power <= MAX_KEYS]
_DUMMY_BYTES = 16
_POINTS_A_REPORT = 4096
_PLACE = np.int32


class Alignment(NamedTuple):
    places: Array  # of this site's keys, in the aligned list
    size: int  # of the aligned list, with both sites' dummies
    overlap: int  # how many keys both sites have


def align_on_ladder(transfers: Transfers, keys: Sequence[bytes], report: Report = silent) -> Alignment:
    """Align lists of private sizes, each padded to the next power of four."""
    size = next(rung for rung in LADDER if rung >= len(keys))
    peer_size = int(transfers.channel.exchange(Step.STEP_LIST_SIZE, np.array([size], np.uint32))[0])
    if peer_size not in LADDER:
        raise ProtocolError("a list size that is not on the ladder")
    return align(transfers, keys, size, peer_size, report)


def align(transfers: Transfers, keys: Sequence[bytes], size: int, peer_size: int, report: Report = silent) -> Alignment:
    """`size` and `peer_size` are the lengths of the padded lists. The reports follow from those alone."""
    channel = transfers.channel
    key = CommutativeKey()
    order = random_order(size)
    padded = _padded(keys, size)

    def in_parts(function: Callable[[list[bytes]], list[bytes]], points: list[bytes], done: int) -> list[bytes]:
        images = []
        for start in range(0, len(points), _POINTS_A_REPORT):
            report(Progress("aligning the lists", done + start, size + peer_size))
            images += function(points[start : start + _POINTS_A_REPORT])
        return images

    mine = in_parts(lambda part: key.encrypt(to_points(part)), [padded[index] for index in order], done=0)
    channel.send(Step.STEP_ENCRYPTED, b"".join(mine))
    theirs = in_parts(key.encrypt, _receive(channel, Step.STEP_ENCRYPTED, peer_size), done=size)

    find_places = _places_of_a if channel.is_a else _places_of_b
    places = np.empty(size, np.int64)
    places[order], union = find_places(transfers, theirs, size, report)
    return Alignment(places[: len(keys)], union, overlap=size + peer_size - union)


def _places_of_a(transfers: Transfers, of_b: list[bytes], size: int, report: Report) -> tuple[Array, int]:
    """In the order in which A sent its points. Also returns the size of the union."""
    channel = transfers.channel
    returned = _receive(channel, Step.STEP_SHUFFLED, size)
    if len(set(returned)) < size or len(set(of_b)) < len(of_b):
        raise CheckError("a repeated point")
    slot_of = {point: slot for slot, point in enumerate(of_b)}
    slots = np.array([slot_of.setdefault(point, len(slot_of)) for point in returned])
    union = len(slot_of)
    channel.send(Step.STEP_UNION_SIZE, np.array([union], np.uint32))

    masks = random_array(size, _PLACE)
    shares = _permuted(transfers, masks, slots, size + len(of_b), report)
    channel.send(Step.STEP_PLACES, shares.asked[:size] - masks)
    places = channel.receive(Step.STEP_PLACES, size, _PLACE) + shares.held[:size]
    if places.min() < 0 or places.max() >= union or len(np.unique(places)) < size:
        raise CheckError("places that are not those of one list")
    return places, union


def _places_of_b(transfers: Transfers, of_a: list[bytes], size: int, report: Report) -> tuple[Array, int]:
    """In the order in which B sent its points. Also returns the size of the union."""
    channel = transfers.channel
    peer_size = len(of_a)
    shuffle = random_order(peer_size)
    channel.send(Step.STEP_SHUFFLED, b"".join(of_a[index] for index in shuffle))
    union = int(channel.receive(Step.STEP_UNION_SIZE, 1, np.uint32)[0])
    if not max(size, peer_size) <= union <= size + peer_size:
        raise ProtocolError("a union of an impossible size")

    places = random_order(union).astype(_PLACE)
    undoing = np.argsort(shuffle)
    shares = _permuted(transfers, places, undoing, size + peer_size, report)
    masked_places = channel.receive(Step.STEP_PLACES, peer_size, _PLACE) + shares.held[:peer_size]
    channel.send(Step.STEP_PLACES, masked_places[undoing] + shares.asked[:peer_size])
    return places[:size], union


def _permuted(transfers: Transfers, held: Array, sources: Array, least_rows: int, report: Report) -> Tables:
    """`permute`, for lists of single numbers that are filled up to a public power of two."""
    rows = 1 << (least_rows - 1).bit_length()
    table = np.zeros((rows, 1), _PLACE)
    table[: len(held), 0] = held
    is_unwanted = np.ones(rows, bool)
    is_unwanted[sources] = False
    every_source = np.append(sources, np.flatnonzero(is_unwanted))

    shares = Tables.of(table)
    layers = len(spans(rows))
    permute(transfers, shares, every_source, lambda layer: report(Progress("ordering the lists", layer, layers)))
    return Tables(shares.asked[:, 0], shares.held[:, 0])


def _padded(keys: Sequence[bytes], size: int) -> list[bytes]:
    """The keys, and then dummies that match nothing."""
    dummies = [b"dummy:" + secrets.token_bytes(_DUMMY_BYTES) for _ in range(size - len(keys))]
    return [b"key:" + key for key in keys] + dummies


def _receive(channel: Channel, step: Step.ValueType, count: int) -> list[bytes]:
    data = channel.receive(step, count * POINT_BYTES).tobytes()
    return [data[start : start + POINT_BYTES] for start in range(0, len(data), POINT_BYTES)]
