"""The open branches of the search for cubes, all of one depth. Everything here is public.

A branch has a *head*, which is a frequent itemset, and a *tail* of items, each of which is frequent with the head. It
stands for the head with any part of the tail. An *entry* is a place in the list of all the tails.

Two items of a tail can be frequent together with the head only if they were with the parent's head. The siblings' tails
show which were, so those are the only pairs that need a test.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from comine.base.kernel import inner_leaf, kernel
from comine.base.ragged import Array, Ragged, batches, ranges

_BATCH = 2**19  # pairs
_PAIRS_WITH_ALL = -1


class Branches(NamedTuple):
    heads: Array  # a row of items for each branch
    tails: Ragged
    # By entry: the sibling that added its item, or _PAIRS_WITH_ALL if that item was paired with all the later ones.
    siblings: Array

    @staticmethod
    def root(items: int) -> "Branches":
        tails = Ragged.from_matrix(np.arange(items)[None])
        return Branches(np.empty((1, 0), np.int32), tails, np.full(items, _PAIRS_WITH_ALL))

    @property
    def from_the_end(self) -> Array:
        """By entry: how many more follow it in its tail."""
        tail_ends = np.repeat(self.tails.offsets[1:], self.tails.lengths)
        following: Array = tail_ends - np.arange(len(tail_ends)) - 1
        return following

    @property
    def _most_partners(self) -> Array:
        """By entry: a bound on its possible pairs with later ones."""
        return np.where(self.siblings == _PAIRS_WITH_ALL, self.from_the_end, self.tails.lengths[self.siblings])

    @property
    def most_pairs(self) -> int:
        return int(self._most_partners.sum())

    def possible_suffixes(self, items: int) -> Array:
        """By branch: the length of the longest end of its tail in which every pair is possible."""
        return _possible_suffixes(self, items)

    def possible_pairs(self, firsts: Array, items: int) -> Iterator[tuple[Array, int]]:
        """In batches, rows of one of the entries `firsts` and a later one, and how many of `firsts` came before."""
        most = self._most_partners[firsts]
        owners = self.tails.owners
        for start, stop in batches(most, _BATCH):
            batch = firsts[start:stop]
            yield _possible_pairs(self, batch, owners[batch], items, most[start:stop].sum()), start

    def itemsets_of(self, pairs: Array, owners: Array) -> Ragged:
        """The head with both items, for each pair of entries. `owners` has the branch of each entry."""
        depth = self.heads.shape[1]
        rows = np.empty((len(pairs), depth + 2), np.int32)
        rows[:, :depth] = self.heads.take(owners.take(pairs[:, 0]), axis=0)
        rows[:, depth:] = self.tails.values.take(pairs)
        return Ragged.from_matrix(rows)

    def with_suffixes(self, branches: Array, lengths: Array) -> Ragged:
        """The heads of some branches, each with so many items from the end of its tail, the last one first."""
        last_entries = np.repeat(self.tails.offsets[branches + 1] - 1, lengths)
        entries = last_entries - ranges(np.zeros_like(lengths), lengths)
        return Ragged.from_matrix(self.heads[branches]).beside(Ragged.from_lengths(self.tails.values[entries], lengths))

    def reordered(self, order: Array) -> "Branches":
        """`order` moves entries within their tails only. The siblings no longer show the possible pairs."""
        return self._replace(tails=self.tails._replace(values=self.tails.values[order]))

    def children(self, in_cube: Array, pairs: Array) -> "Branches":
        """A branch for each entry that is not `in_cube`. `pairs` are all the frequent ones that have such an entry."""
        added = np.flatnonzero(~in_cube)
        child_of = np.where(in_cube, _PAIRS_WITH_ALL, np.cumsum(~in_cube) - 1)
        entries = len(in_cube)
        earlier, later = np.divmod(np.sort(pairs.min(axis=1) * entries + pairs.max(axis=1)), entries)
        heads = np.column_stack([self.heads[self.tails.owners[added]], self.tails.values[added]])
        tails = Ragged.from_lengths(self.tails.values[later], np.bincount(child_of[earlier], minlength=len(added)))
        return Branches(heads, tails, child_of[later])


@kernel
def _possible_suffixes(branches: Branches, items: int) -> Array:
    offsets = branches.tails.offsets
    lengths = np.zeros(len(offsets) - 1, np.int64)
    entry_of = np.zeros(items, np.int64)
    partners = np.empty((items + 1, 2), np.int64)
    for branch in range(len(lengths)):
        _note_entries(branches.tails, branch, entry_of)
        for entry in range(offsets[branch + 1] - 1, offsets[branch] - 1, -1):
            pairs_with_all = branches.siblings[entry] == _PAIRS_WITH_ALL
            if not pairs_with_all and _write_pairs(branches, branch, entry, entry_of, partners, 0) < lengths[branch]:
                break
            lengths[branch] += 1
    return lengths


@kernel
def _possible_pairs(branches: Branches, firsts: Array, owners: Array, items: int, room: int) -> Array:
    pairs = np.empty((room + 1, 2), np.int64)
    entry_of = np.zeros(items, np.int64)
    made = 0
    for index in range(len(firsts)):
        if index == 0 or owners[index] != owners[index - 1]:
            _note_entries(branches.tails, owners[index], entry_of)
        made = _write_pairs(branches, owners[index], firsts[index], entry_of, pairs, made)
    return pairs[:made]


@inner_leaf
def _note_entries(tails: Ragged, branch: int, entry_of: Array) -> None:
    """Branches come in rising order, so an item that this tail lacks keeps an entry from before its start."""
    for entry in range(tails.offsets[branch], tails.offsets[branch + 1]):
        entry_of[tails.values[entry]] = entry


@inner_leaf
def _write_pairs(branches: Branches, branch: int, entry: int, entry_of: Array, pairs: Array, made: int) -> int:
    """Write from row `made` on the possible pairs of an entry and a later one. Returns the next row."""
    values, offsets = branches.tails
    sibling = branches.siblings[entry]
    if sibling == _PAIRS_WITH_ALL:
        for later in range(entry + 1, offsets[branch + 1]):
            pairs[made, 0] = entry
            pairs[made, 1] = later
            made += 1
        return made
    for position in range(offsets[sibling], offsets[sibling + 1]):
        pairs[made, 0] = entry
        pairs[made, 1] = entry_of[values[position]]
        made += pairs[made, 1] > entry  # measured: a branch here is slower
    return made
