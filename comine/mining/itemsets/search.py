"""The frequent itemsets from few tests, for a judge whose tests are dear (after Max-Miner; Bayardo, 1998).

If an itemset is frequent then so are all its subsets. So each branch first looks for the longest end of its tail that
is frequent with its head, which settles a whole cube. Then it tests the pairs that have one of the other items, and
each of those items starts a branch. Items that have failed often are put first, which leaves long ends for the cubes.

Every test is of an itemset within `max_size`, and is chosen by the earlier answers alone. So the tests and their
answers all follow from the result.
"""

from typing import NamedTuple

import numpy as np

from comine.base.progress import Progress, Report
from comine.base.ragged import Array, Ragged, ranges
from comine.errors import PatternLimitError
from comine.mining.interfaces import Counter, Frequent, Judge, Request
from comine.mining.itemsets.branches import Branches
from comine.mining.itemsets.counting import ItemsetCounter
from comine.results.cubes import Cubes

_TESTS_A_ROUND = 2**14  # about as many as take the time of one more round on a slow link
_FEW_PAIRS = 2**13  # which are tested along with the ends, to spare a round
_LEAST_ROOM = 2**20  # for the cubes from which the maximal itemsets are picked
_RATE_BITS = 20


def search(seeds: Frequent, counter: Counter, judge: Judge, request: Request, report: Report) -> Frequent:
    """Implements `interfaces.Search`."""
    items = seeds.patterns.height
    if not items:
        return seeds
    cubes = _Search(items, counter, judge, request, report).cubes()
    if request.only_maximal:
        cubes = _maximal(cubes, items)
        if cubes.heads.height > request.limit:
            raise PatternLimitError
    counts = np.concatenate([counter.count(block) for block in cubes.blocks(rising=False)])
    return Frequent(seeds.space, cubes.itemsets(), counts, cubes)


def _maximal(cubes: Cubes, items: int) -> Cubes:
    """A cube of one itemset for each maximal one. Among the cubes' largest itemsets, those lie in no other."""
    largest = cubes.largest
    holders = ItemsetCounter(largest, np.arange(items, dtype=np.int32), items).count(largest)
    heads = largest.where(holders == 1)
    return Cubes(heads, Ragged.from_matrix(np.empty((heads.height, 0))))


class _Early(NamedTuple):
    """All the possible pairs of a small level, tested before it is known which of them lie within cubes."""

    firsts: Array
    frequent: Array


class _Search:
    def __init__(self, items: int, counter: Counter, judge: Judge, request: Request, report: Report) -> None:
        self._items = items
        self._counter = counter
        self._judge = judge
        self._request = request
        self._report = report
        self._max_size = request.max_size or items
        # By item, of the pairs that it was part of.
        self._tested = np.zeros(items, np.int64)
        self._passed = np.zeros(items, np.int64)
        self._settled = 0  # the itemsets in the cubes so far, or with `only_maximal` the cubes

    def cubes(self) -> Cubes:
        """No two of them share an itemset."""
        found: list[Cubes] = []
        branches = Branches.root(self._items)
        while len(branches.heads):
            lengths, early = self._frequent_suffixes(branches)
            self._settle(lengths, is_root=not found)
            in_cube = branches.from_the_end < np.repeat(lengths, branches.tails.lengths)
            pairs = self._frequent_pairs(branches, in_cube, early)

            order = self._order(branches, pairs, staying=in_cube & np.repeat(lengths > 1, branches.tails.lengths))
            branches = branches.reordered(order)
            found.append(Cubes(Ragged.from_matrix(branches.heads), branches.tails.last(lengths)))
            branches = branches.children(in_cube, np.argsort(order)[pairs])
        return Cubes.joined(found)

    def _frequent(self, itemsets: Ragged) -> Array:
        return self._judge.frequent(self._counter.count(itemsets))

    def _frequent_suffixes(self, branches: Branches) -> tuple[Array, _Early | None]:
        """By branch, the length of a frequent end of its tail. It is the longest, unless that is a pair."""
        depth = branches.heads.shape[1]
        known = np.minimum(branches.tails.lengths, 1)
        if not depth:  # nothing is known yet that could put the root's tail in order
            return known, None
        low = np.full(len(known), 2)  # pairs are left to `_frequent_pairs`
        high = np.minimum(branches.possible_suffixes(self._items), self._max_size - depth)
        early = None
        while len(in_doubt := np.flatnonzero(low < high)):
            owners, lengths = _spread(in_doubt, low[in_doubt], high[in_doubt])
            suffixes = branches.with_suffixes(owners, lengths)
            if early is None and branches.most_pairs <= _FEW_PAIRS:
                frequent, early = self._along_with_pairs(suffixes, branches)
            else:
                frequent = self._frequent(suffixes)
            np.maximum.at(low, owners[frequent], lengths[frequent])
            np.minimum.at(high, owners[~frequent], lengths[~frequent] - 1)
        return np.where(low > 2, low, known), early

    def _along_with_pairs(self, suffixes: Ragged, branches: Branches) -> tuple[Array, _Early]:
        entries = np.arange(len(branches.siblings))
        pairs = np.concatenate([batch for batch, _ in branches.possible_pairs(entries, self._items)])
        itemsets = Ragged.joined([suffixes, branches.itemsets_of(pairs, branches.tails.owners)])
        of_suffixes, of_pairs = np.split(self._frequent(itemsets), [suffixes.height])
        return of_suffixes, _Early(pairs[:, 0], of_pairs)

    def _frequent_pairs(self, branches: Branches, in_cube: Array, early: _Early | None) -> Array:
        """Rows of two entries that are frequent with their head, and are not both in its cube."""
        size = branches.heads.shape[1] + 2
        firsts = np.flatnonzero(~in_cube)
        found = [np.empty((0, 2), np.int64)]
        known = self._settled + len(firsts)
        self._check_room(known)
        if size > self._max_size:
            return found[0]
        owners = branches.tails.owners
        answered = None if early is None else early.frequent[~in_cube[early.firsts]]
        for pairs, done in branches.possible_pairs(firsts, self._items):
            counted = "groups of patterns" if self._request.only_maximal else "patterns"
            self._report(Progress(f"level {size}, with {known:,} {counted} so far", done, len(firsts)))
            itemsets = branches.itemsets_of(pairs, owners)
            if answered is None:
                frequent = self._frequent(itemsets)
            else:
                frequent, answered = np.split(answered, [len(pairs)])
            last_items = itemsets.values.reshape(-1, size)[:, -2:]
            self._tested += np.bincount(last_items.ravel(), minlength=self._items)
            self._passed += np.bincount(last_items[frequent].ravel(), minlength=self._items)
            found.append(pairs[frequent])
            known += len(found[-1])
            self._check_room(known)
        return np.concatenate(found)

    def _order(self, branches: Branches, pairs: Array, staying: Array) -> Array:
        """Within each tail: the items with the fewest partners first, and of those the ones that pass most seldom."""
        entries = branches.tails.values
        partners = np.bincount(pairs.ravel(), minlength=len(entries))
        pass_rates = ((self._passed + 1) << _RATE_BITS) // (self._tested + 1)
        return np.lexsort((pass_rates[entries], partners, staying, branches.tails.owners))

    def _settle(self, lengths: Array, is_root: bool) -> None:
        if self._request.only_maximal:
            self._settled += len(lengths)
            return
        sizes, cubes = np.unique(lengths, return_counts=True)
        self._settled += sum(count << size for size, count in zip(sizes.tolist(), cubes.tolist(), strict=True))
        if is_root:
            self._settled -= 1  # the empty set

    def _check_room(self, known: int) -> None:
        room = max(self._request.limit, _LEAST_ROOM) if self._request.only_maximal else self._request.limit
        if known > room:
            raise PatternLimitError


def _spread(branches: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """The branches and the lengths to test next, above `low` and up to `high`.

    Few branches test all their lengths at once. Many test some that are evenly spread, or at the least bisect.
    """
    answers = high - low + 1
    tests = np.minimum(max(_TESTS_A_ROUND // len(branches), 1), answers - 1)
    steps = ranges(np.ones_like(tests), tests)
    lengths = np.repeat(low, tests) + np.repeat(answers, tests) * steps // np.repeat(tests + 1, tests)
    return np.repeat(branches, tests), lengths
