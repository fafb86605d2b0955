"""A proof that there are more frequent subgraphs than a limit, for records such as the cases of an event log.

In a record whose vertices all have different labels, a pattern is just a connected set of keys. Such sets can be
counted with rows of bits, far sooner than their embeddings can be listed. Other records are left out, which only
lowers the count: a set that is closed among some records is closed among all.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import inner_leaf, kernel
from comine.base.ragged import Array, Ragged
from comine.mining.bitsets import holder_bits
from comine.mining.graphs.classes import CLOSED, MAXIMAL, Goal
from comine.mining.graphs.store import TYPES_A_KEY, Store

_MOST_KEYS = 2048
_MOST_BITS = 2**31

# For `_bit_count`
_PAIRS = np.uint64(0x5555555555555555)
_NIBBLES = np.uint64(0x3333333333333333)
_BYTES = np.uint64(0x0F0F0F0F0F0F0F0F)
_EACH_BYTE = np.uint64(0x0101010101010101)
_TOP_BYTE = np.uint64(56)


class _Keys(NamedTuple):
    holders: Array  # by key: a row of bits
    touching: Array  # by two keys: whether they have a vertex in common


class _Path(NamedTuple):
    """Row d of each is about the search's set of d keys."""

    cover: Array  # its records, as bits
    touched: Array  # by key: whether it has a vertex in common with the set
    open: Array  # by key: whether it may still be added in this branch
    inside: Array  # by key
    cursor: Array  # the next key to try


def proves_too_many(store: Store, goal: Goal, stop: Array) -> bool:
    """Whether more than `goal.limit` patterns are shown to be wanted. False says nothing."""
    keys = len(store.types.source) // TYPES_A_KEY
    records = len(store.first_vertex) - 1
    if goal.keep == MAXIMAL or keys > _MOST_KEYS or keys * records > _MOST_BITS or 2**keys <= goal.limit:
        return False
    plain = _has_distinct_labels(store)
    if np.count_nonzero(plain) < goal.min_count:
        return False

    first_arc = store.arcs.starts[store.first_vertex].astype(np.int64)
    types_by_record = Ragged(store.arcs.types[: first_arc[-1]].astype(np.int32), first_arc)
    key_of_type = np.arange(TYPES_A_KEY * keys, dtype=np.int32) // TYPES_A_KEY
    holders = holder_bits(types_by_record.where(plain), key_of_type, keys)
    path = _new_path(min(keys, goal.max_size), holders)
    return _count(_Keys(holders, _touching(store)), path, goal, stop) > goal.limit


def _has_distinct_labels(store: Store) -> Array:
    """For each record, whether no two of its vertices that have an arc have the same label."""
    labels = store.labelled.owners
    records = np.searchsorted(store.first_vertex, store.labelled.values, "right") - 1  # rising within each label
    is_repeat = (labels[1:] == labels[:-1]) & (records[1:] == records[:-1])
    plain = np.ones(len(store.first_vertex) - 1, bool)
    plain[records[1:][is_repeat]] = False
    return plain


def _touching(store: Store) -> Array:
    sources = store.types.source[::TYPES_A_KEY]
    targets = store.types.source[store.types.reverse[::TYPES_A_KEY]]
    touching = np.zeros((len(sources), len(sources)), bool)
    for ends in (sources, targets):
        touching |= (ends[:, None] == sources) | (ends[:, None] == targets)
    return touching


def _new_path(longest: int, holders: Array) -> _Path:
    """At the empty set, to which any key may be added."""
    keys, words = holders.shape
    path = _Path(
        cover=np.empty((longest + 1, words), np.uint64),
        touched=np.zeros((longest + 1, keys), bool),
        open=np.ones((longest + 1, keys), bool),
        inside=np.zeros((longest + 1, keys), bool),
        cursor=np.zeros(longest + 1, np.int64),
    )
    path.cover[0] = np.bitwise_or.reduce(holders, axis=0)
    return path


@kernel
def _count(keys: _Keys, path: _Path, goal: Goal, stop: Array) -> int:
    """Count the frequent connected sets, or the closed ones, until past the limit.

    A key that has been tried is no longer open in the branches after its own. So no set is reached twice.
    """
    found = depth = 0
    while depth >= 0 and found <= goal.limit and not stop[0]:
        key = path.cursor[depth]
        if key == len(keys.holders) or depth + 1 == len(path.cursor):
            depth -= 1
            continue
        path.cursor[depth] += 1
        if not path.open[depth, key] or (depth > 0 and not path.touched[depth, key]):
            continue
        path.open[depth, key] = False
        if _narrow_cover(keys.holders, path.cover, depth, key) < goal.min_count:
            continue
        _add_key(keys, path, depth, key)
        if goal.keep != CLOSED:
            found += 1
        elif _has_certain_key(keys, path, depth + 1, False):
            continue  # every set in this branch lacks that key, and so none is closed
        elif not _has_certain_key(keys, path, depth + 1, True):
            found += 1
        depth += 1
    return found


@inner_leaf
def _narrow_cover(holders: Array, cover: Array, depth: int, key: int) -> int:
    """Write the next row of `cover`: the records of this one that hold `key`. Returns how many they are."""
    support = 0
    for word in range(cover.shape[1]):
        bits = cover[depth, word] & holders[key, word]
        cover[depth + 1, word] = bits
        support += _bit_count(bits)
    return support


@inner_leaf
def _bit_count(word: np.uint64) -> int:
    """Sums over pairs of bits, nibbles and bytes. The compiler knows this form, and emits one instruction."""
    pairs = word - ((word >> np.uint64(1)) & _PAIRS)
    nibbles = (pairs & _NIBBLES) + ((pairs >> np.uint64(2)) & _NIBBLES)
    each_byte = (nibbles + (nibbles >> np.uint64(4))) & _BYTES
    return int(np.int64((each_byte * _EACH_BYTE) >> _TOP_BYTE))


@inner_leaf
def _add_key(keys: _Keys, path: _Path, depth: int, key: int) -> None:
    """Write the next row of the path, but for its cover."""
    for other in range(len(keys.holders)):
        path.touched[depth + 1, other] = path.touched[depth, other] | keys.touching[key, other]
    for other in range(len(keys.holders)):
        path.open[depth + 1, other] = path.open[depth, other]
    for other in range(len(keys.holders)):
        path.inside[depth + 1, other] = path.inside[depth, other]
    path.inside[depth + 1, key] = True
    path.cursor[depth + 1] = 0


@inner_leaf
def _has_certain_key(keys: _Keys, path: _Path, depth: int, is_open: bool) -> bool:
    """Whether all of a set's records hold some key that touches it from outside, among those open or those not."""
    words = path.cover.shape[1]
    for key in range(len(keys.holders)):
        if path.open[depth, key] != is_open or path.inside[depth, key] or not path.touched[depth, key]:
            continue
        word = 0
        while word < words and not path.cover[depth, word] & ~keys.holders[key, word]:
            word += 1
        if word == words:
            return True
    return False
