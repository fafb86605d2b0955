"""Proofs that there are more frequent itemsets than a limit, without listing them.

Take the records that hold a prefix, and call those among them that lack an item the item's misses. The prefix with
k more items loses at most the sum of their misses. So if m items have few misses, then the prefix is frequent with
any k of them, and those are C(m, k) itemsets.
"""

from math import comb

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.mining.bitsets import holder_bits

_MOST_ITEMS = 1024  # the commonest, among which a proof is looked for
_LEAST_ITEMS = 64
_MOST_BITS = 2**30  # for their holders
_MOST_CHOICES = 128  # the greatest m


def proves_too_many(records: Ragged, names: Array, min_count: int, max_size: int, closed: bool, limit: int) -> bool:
    """Whether more than `limit` itemsets, or closed ones, are shown to be frequent. False says nothing.

    `names` numbers the frequent items by rising support. The prefix grows by the item with the fewest misses.
    """
    items = int(names.max(initial=-1)) + 1
    affordable = max(_LEAST_ITEMS, min(_MOST_ITEMS, _MOST_BITS // records.height))
    left_out = max(items - affordable, 0)
    holders = holder_bits(records, names - np.int32(left_out), items - left_out)
    cover = np.bitwise_or.reduce(holders, axis=0)  # the records that hold the prefix, and some item
    for prefix_size in range(max_size):
        supports = np.bitwise_count(holders).sum(axis=1, dtype=np.int64)
        frequent = np.count_nonzero(supports >= min_count)
        if not frequent:
            break
        falling = np.argsort(-supports)[:frequent]
        holders = holders[falling]
        covered = int(np.bitwise_count(cover).sum())
        misses = covered - supports[falling]
        if closed:
            misses = misses[_independent(holders, cover)]
        if _sure_extensions(misses.tolist(), covered - min_count, max_size - prefix_size) > limit:
            return True
        cover = holders[0]
        holders = holders[1:] & cover
    return False


def _sure_extensions(rising_misses: list[int], slack: int, most_items: int) -> int:
    """A number of non-empty sets, of at most `most_items`, whose misses sum to at most `slack`."""
    best = 0
    for choices in range(1, min(len(rising_misses), _MOST_CHOICES) + 1):
        sets = lost = 0
        for size in range(1, min(choices, most_items) + 1):
            lost += rising_misses[choices - size]
            if lost > slack:
                break
            sets += comb(choices, size)
        best = max(best, sets)
    return best


def _independent(holders: Array, cover: Array) -> list[int]:
    """The rows of some items, each of which is the only one of them that some record of `cover` lacks.

    Any two sets of such items are held by different records, and so lie within different closed itemsets.
    """
    chosen: list[int] = []
    with_all = cover
    lacking_only = np.empty((0, len(cover)), np.uint64)  # a row for each chosen item
    for row, records in enumerate(holders[:_MOST_CHOICES]):
        with_this_item = np.vstack([lacking_only & records, with_all & ~records])
        if with_this_item.any(axis=1).all():
            chosen.append(row)
            lacking_only = with_this_item
            with_all = with_all & records
    return chosen


def fewest_to_pass(prefix_size: int, choices: int, max_size: int | None, limit: int) -> int | None:
    """The least k for which the result passes `limit` if a prefix is frequent with any k of `choices` items."""
    longest = max_size or prefix_size + choices
    itemsets = -1  # the empty set is none
    for added in range(min(choices, longest) + 1):
        parts_of_prefix = sum(comb(prefix_size, size) for size in range(min(prefix_size, longest - added) + 1))
        itemsets += comb(choices, added) * parts_of_prefix
        if itemsets > limit:
            return added
    return None
