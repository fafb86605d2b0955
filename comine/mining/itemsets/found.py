"""The sets that a search for closed or maximal itemsets has found, and whether one of them covers a branch."""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import inner, inner_leaf, sort_span, with_room
from comine.base.ragged import Array

FIRST_ROOM = 64
NONE = -1  # ends a chain of sets


class Found(NamedTuple):
    """Rising sets in the form of a `Ragged`, but with spare room. The search keeps count of them."""

    values: Array
    offsets: Array
    weights: Array


@inner
def no_sets() -> Found:
    return Found(np.empty(FIRST_ROOM, np.int32), np.zeros(FIRST_ROOM, np.int64), np.empty(FIRST_ROOM, np.int64))


@inner
def with_set(found: Found, count: int, head: Array, size: int, weight: int) -> Found:
    """The first `count` sets, and then the first `size` items of `head`. The arrays move only if they are full."""
    start = found.offsets[count]
    values = with_room(found.values, start + size)
    offsets = with_room(found.offsets, count + 2)
    weights = with_room(found.weights, count + 1)
    for index in range(size):
        values[start + index] = head[index]
    sort_span(values, start, start + size)
    offsets[count + 1] = start + size
    weights[count] = weight
    return Found(values, offsets, weights)


@inner_leaf
def absorb_perfect(head: Array, start: int, stop: int) -> None:
    """Make ordinary items of those that `split` wrote as ~name."""
    for index in range(start, stop):
        if head[index] < 0:
            head[index] = ~head[index]


@inner_leaf
def is_covered(found: Found, rivals: Array, start: int, stop: int, head: Array, size: int, marks: Array) -> bool:
    """Whether one of the sets rivals[start:stop] holds the first `size` of `head`. `marks` is left all clear."""
    if start == stop:
        return False
    for index in range(size):
        marks[head[index]] = True
    shared = 0
    for index in range(start, stop):
        rival = rivals[index]
        shared = 0
        for position in range(found.offsets[rival], found.offsets[rival + 1]):
            shared += marks[found.values[position]]
        if shared == size:
            break
    for index in range(size):
        marks[head[index]] = False
    return shared == size
