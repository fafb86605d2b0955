"""FP-growth guided by candidates: it follows only the branches of their trie."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from comine.base.kernel import inner_leaf, kernel, sort_span
from comine.base.ragged import Array, Ragged
from comine.mining.interfaces import Counter
from comine.mining.itemsets import holding
from comine.mining.itemsets.fptree import COUNT, Scratch, Tree, build, project, scratch_for, weigh


class TreeCounter(Counter):
    """Counts itemsets in any order. Neighbours with a common prefix share its projection, so sorted is fastest."""

    def __init__(self, records: Ragged, names: Array, items: int) -> None:
        self._records = records
        self._names = names
        self._root = build(records, names, items)

    def count(self, patterns: Ragged) -> Array:
        return _count(self._root, patterns)

    def holders(self, patterns: Ragged) -> Iterator[Array]:
        return holding.holders(self._postings, patterns)

    @cached_property
    def _postings(self) -> holding.Postings:
        return holding.postings_of(self._records, self._names, len(self._root.header))


@kernel
def _count(root: Tree, candidates: Ragged) -> Array:
    """The tree at depth d of the stack is the projection on the first d items, which all its rows share."""
    values, offsets = candidates
    counts = np.zeros(len(offsets) - 1, np.int64)
    scratch = scratch_for(root)
    marks = np.zeros(len(root.header), np.bool_)
    stack = [(root, 0, len(counts))]  # a tree, and its rows that are left
    while stack:
        tree, start, stop = stack.pop()
        if start == stop:
            continue
        depth = len(stack)
        item = _find(tree, values[offsets[start] + depth])
        ends_with_item = offsets[start + 1] - offsets[start] == depth + 1
        if ends_with_item:
            counts[start] = tree.header[item]["weight"] & COUNT
            stack.append((tree, start + 1, stop))
            continue

        end, longest = _run(candidates, start, stop, depth)
        stack.append((tree, end, stop))
        if not tree.header[item]["nodes"]:  # so the run's counts stay 0
            continue
        weigh(tree, item, scratch)
        if longest == depth + 2:  # each row has just one more item, so it needs no projection
            for row in range(start, end):
                last_item = _find(tree, values[offsets[row + 1] - 1])
                counts[row] = scratch.weights[last_item] & COUNT
        else:
            kept = _choose(tree, candidates, start, end, depth + 1, marks, scratch)
            stack.append((project(tree, item, kept, scratch), start, end))
    return counts


@inner_leaf
def _find(tree: Tree, name: int) -> int:
    """The tree's number for an item that it has."""
    low = 0
    high = len(tree.header) - 1
    if tree.header[high]["name"] == high:  # no item before it has been dropped
        return name
    while low < high:
        middle = (low + high) >> 1
        if tree.header[middle]["name"] < name:
            low = middle + 1
        else:
            high = middle
    return low


@inner_leaf
def _run(candidates: Ragged, start: int, stop: int, depth: int) -> tuple[int, int]:
    """The end of the run of rows that have the first row's item at `depth` and more after it, and the longest."""
    values, offsets = candidates
    end = start
    longest = 0
    while end < stop and offsets[end + 1] - offsets[end] > depth + 1:
        if values[offsets[end] + depth] != values[offsets[start] + depth]:
            break
        longest = max(longest, offsets[end + 1] - offsets[end])
        end += 1
    return end, longest


@inner_leaf
def _choose(tree: Tree, candidates: Ragged, start: int, stop: int, depth: int, marks: Array, scratch: Scratch) -> int:
    """Choose the items that the rows hold from `depth` on. Returns how many. `marks` is left all clear."""
    values, offsets = candidates
    kept = 0
    for row in range(start, stop):
        for position in range(offsets[row] + depth, offsets[row + 1]):
            if not marks[values[position]]:
                marks[values[position]] = True
                scratch.chosen[kept] = values[position]
                kept += 1
    sort_span(scratch.chosen, 0, kept)
    for index in range(kept):
        marks[scratch.chosen[index]] = False
        scratch.chosen[index] = _find(tree, scratch.chosen[index])
    return kept
