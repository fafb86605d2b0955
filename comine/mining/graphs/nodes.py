"""A node of the miner's search: a frequent pattern, where it occurs, and the edges by which it may grow."""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import inner, inner_leaf, sort_span
from comine.base.ragged import Array
from comine.mining.graphs.embeddings import Occurrences
from comine.mining.graphs.store import COLUMNS

# A sort key has a support above the index of its extension.
_INDEX_BITS = 32
_INDEX_MASK = 2**_INDEX_BITS - 1


class Extensions(NamedTuple):
    edges: Array
    supports: Array  # of the pattern with each


class Node(NamedTuple):
    pattern: Array
    found: Occurrences
    extensions: Extensions


@inner
def reaching(extensions: Extensions, min_count: int) -> Extensions:
    """A copy of those with at least that support."""
    frequent = np.zeros(len(extensions.supports), np.bool_)
    for index in range(len(frequent)):
        frequent[index] = extensions.supports[index] >= min_count
    return only(extensions, frequent)


@inner
def only(extensions: Extensions, wanted: Array) -> Extensions:
    """A copy of those whose flag is set, in their order."""
    kept = _room_for(len(wanted))
    count = 0
    for index in range(len(wanted)):
        if wanted[index]:
            _copy(extensions, index, kept, count)
            count += 1
    return Extensions(kept.edges[:count], kept.supports[:count])


@inner
def by_rising_support(extensions: Extensions) -> Extensions:
    """A sorted copy. Ties keep their order."""
    count = len(extensions.supports)
    keys = np.empty(count, np.int64)
    for index in range(count):
        keys[index] = extensions.supports[index] << _INDEX_BITS | index
    sort_span(keys, 0, count)
    rising = _room_for(count)
    for place in range(count):
        _copy(extensions, keys[place] & _INDEX_MASK, rising, place)
    return rising


@inner
def _room_for(count: int) -> Extensions:
    return Extensions(np.empty((count, COLUMNS), np.int32), np.empty(count, np.int64))


@inner_leaf
def _copy(source: Extensions, index: int, target: Extensions, place: int) -> None:
    target.supports[place] = source.supports[index]
    for column in range(COLUMNS):
        target.edges[place, column] = source.edges[index, column]
