"""FP-growth guided by candidates: it follows only the branches of their trie."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from comine.base.kernel import kernel, leaf, sort_span
from comine.base.ragged import Array, Ragged
from comine.mining.interfaces import Counter
from comine.mining.itemsets.fptree import COUNT, Scratch, Tree, build, project, scratch_for, weigh


class TreeCounter(Counter):
    """Counts itemsets in any order. Neighbours with a common prefix share its projection, so sorted is fastest."""

    def __init__(self, records: Ragged, names: Array, items: int) -> None:
        self._records, self._names, self._root = records, names, build(records, names, items)

    def count(self, patterns: Ragged) -> Array:
        return _count(self._root, patterns)

    def holders(self, patterns: Ragged) -> Iterator[Array]:
        postings = self._postings
        for pattern in patterns.split(patterns.values.tolist()):
            found, *others = sorted(map(postings.row, pattern), key=len)
            for records in others:
                found = found[records.take(np.searchsorted(records, found), mode="clip") == found]
            yield found

    @cached_property
    def _postings(self) -> Ragged:
        items = self._names[self._records.values]
        return Ragged.grouped(items[items >= 0], self._records.owners[items >= 0], len(self._root.header))


@kernel
def _count(root: Tree, candidates: Ragged) -> Array:
    values, offsets = candidates
    counts = np.zeros(len(offsets) - 1, np.int64)
    scratch, marks = scratch_for(root), np.zeros(len(root.header), np.bool_)
    stack = [(root, 0, len(counts))]  # a tree, and the rows left among those that have its prefix
    while stack:
        tree, start, stop = stack.pop()
        if start == stop:
            continue
        depth, name = len(stack), values[offsets[start] + len(stack)]
        item = _find(tree, name)
        if offsets[start + 1] - offsets[start] == depth + 1:
            counts[start] = tree.header[item]["weight"] & COUNT
            stack.append((tree, start + 1, stop))
            continue
        end, longest = _run(candidates, start, stop, depth)
        stack.append((tree, end, stop))
        if not tree.header[item]["nodes"]:
            continue
        weigh(tree, item, scratch)
        if longest == depth + 2:
            for row in range(start, end):
                counts[row] = scratch.weights[_find(tree, values[offsets[row + 1] - 1])] & COUNT
        else:
            kept = _choose(tree, candidates, start, end, depth + 1, marks, scratch)
            stack.append((project(tree, item, kept, scratch), start, end))
    return counts


@leaf
def _find(tree: Tree, name: int) -> int:
    """The tree's number for an item that it has."""
    low, high = 0, len(tree.header) - 1
    if tree.header[high]["name"] == high:
        return name
    while low < high:
        middle = (low + high) >> 1
        if tree.header[middle]["name"] < name:
            low = middle + 1
        else:
            high = middle
    return low


@leaf
def _run(candidates: Ragged, start: int, stop: int, depth: int) -> tuple[int, int]:
    """The end of the run of rows that have the first row's item at `depth` and more after it, and the longest."""
    values, offsets = candidates
    end, longest = start, 0
    while end < stop and offsets[end + 1] - offsets[end] > depth + 1:
        if values[offsets[end] + depth] != values[offsets[start] + depth]:
            break
        longest = max(longest, offsets[end + 1] - offsets[end])
        end += 1
    return end, longest


@leaf
def _choose(tree: Tree, candidates: Ragged, start: int, stop: int, depth: int, marks: Array, scratch: Scratch) -> int:
    """Choose the items that the rows hold from `depth` on."""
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
