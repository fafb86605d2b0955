"""The search for maximal itemsets (after FPmax).

A branch is dropped if a set already found holds its prefix and all its frequent extensions. A prefix that is not
dropped, and has no such extension, is maximal.

Only a set that holds the prefix can cover its branch: call it a rival. Each branch narrows down its parent's list.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import inner, inner_leaf, kernel, with_room
from comine.base.ragged import Array
from comine.mining.itemsets.found import FIRST_ROOM, NONE, Found, absorb_perfect, is_covered, no_sets, with_set
from comine.mining.itemsets.fptree import Tree, project, scratch_for, split
from comine.mining.watching import Gauge


class _Span(NamedTuple):
    """A branch's rivals: rivals[start:stop], and all sets from number `newer` on, which were found within it."""

    start: int
    stop: int
    newer: int


class _Chains(NamedTuple):
    """The found sets that hold each item. A link stands for one value of `Found`, and has its number."""

    latest: Array  # by item: its latest link
    earlier: Array  # by link: the one before it of the same item
    sets: Array  # by link


@kernel
def maximal_itemsets(root: Tree, min_count: int, limit: int, gauge: Gauge) -> tuple[Found, int]:
    """The sets, and how many they are. Stops once past `limit`. `rivals` stacks the lists of the open branches."""
    items = len(root.header)
    scratch = scratch_for(root)
    head = np.empty(items, np.int32)
    marks = np.zeros(items, np.bool_)
    found = no_sets()
    count = 0
    chains = _Chains(np.empty(items, np.int64), np.empty(FIRST_ROOM, np.int64), np.empty(FIRST_ROOM, np.int32))
    chains.latest[:] = NONE
    rivals = np.empty(FIRST_ROOM, np.int32)

    stack = [(root, 0, 0, _Span(0, 0, 0))]  # a tree, its next item, the size of its head, and its rivals
    while stack and count <= limit and not gauge.stop[0]:
        tree, item, parent_size, parent = stack.pop()
        is_root = len(stack) == 0
        gauge.patterns[0] = count
        if is_root:
            gauge.branches[0] = item
        if item >= len(tree.header):
            continue
        stack.append((tree, item + 1, parent_size, parent))
        size, kept = split(tree, item, min_count, scratch, head, parent_size)
        absorb_perfect(head, parent_size, size)
        for index in range(kept):
            head[size + index] = tree.header[scratch.chosen[index]]["name"]

        name = tree.header[item]["name"]
        rivals = with_room(rivals, parent.stop + count)
        stop = _list_holders(chains, name, rivals) if is_root else _narrow(found, count, parent, name, rivals)
        if is_covered(found, rivals, parent.stop, stop, head, size + kept, marks):
            continue

        if kept:
            stack.append((project(tree, item, kept, scratch), 0, size, _Span(parent.stop, stop, count)))
        else:
            found = with_set(found, count, head, size, tree.header[item]["weight"])
            chains = _with_links(chains, found, count)
            count += 1
    return found, count


@inner
def _with_links(chains: _Chains, found: Found, newest: int) -> _Chains:
    """Put the newest set at the front of the chain of each of its items."""
    stop = found.offsets[newest + 1]
    earlier = with_room(chains.earlier, stop)
    sets = with_room(chains.sets, stop)
    for link in range(found.offsets[newest], stop):
        item = found.values[link]
        sets[link] = newest
        earlier[link] = chains.latest[item]
        chains.latest[item] = link
    return _Chains(chains.latest, earlier, sets)


@inner_leaf
def _list_holders(chains: _Chains, item: int, rivals: Array) -> int:
    """List at the start of `rivals` all sets that hold `item`. Returns where the list ends."""
    stop = 0
    link = chains.latest[item]
    while link != NONE:
        rivals[stop] = chains.sets[link]
        stop += 1
        link = chains.earlier[link]
    return stop


@inner_leaf
def _narrow(found: Found, count: int, parent: _Span, item: int, rivals: Array) -> int:
    """List, after the parent's rivals, those of them that hold `item`. Returns where the new list ends."""
    stop = parent.stop
    for index in range(parent.start, parent.stop):
        stop = _list_if_held(found, rivals[index], item, rivals, stop)
    for rival in range(parent.newer, count):
        stop = _list_if_held(found, rival, item, rivals, stop)
    return stop


@inner_leaf
def _list_if_held(found: Found, rival: int, item: int, rivals: Array, stop: int) -> int:
    held = False
    for position in range(found.offsets[rival], found.offsets[rival + 1]):
        held |= found.values[position] == item
    rivals[stop] = rival
    return stop + held  # measured: a branch here is slower
