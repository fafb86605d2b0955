"""FP-growth that prunes as it goes, for closed or maximal itemsets (after FPclose and FPmax; Grahne and Zhu, 2003).

A prefix absorbs its perfect items. The search has by then finished every superset that holds a smaller item, so
a branch is dropped if a set already found covers it: with the same support, if closed, or with all its frequent
extensions too, if maximal.
"""

import numpy as np

from comine.base.kernel import kernel, leaf, mix, sort_span, with_room
from comine.base.ragged import Array, Ragged
from comine.errors import PatternLimitError
from comine.mining.itemsets.fptree import COUNT, Tree, project, scratch_for, split

_BUCKETS = 2**20


def condensed_itemsets(root: Tree, min_count: int, maximal: bool, limit: int) -> tuple[Ragged, Array]:
    itemsets, weights = _search(root, min_count, maximal, limit)
    if itemsets.height > limit:
        raise PatternLimitError
    return itemsets, weights & COUNT


@kernel
def _search(root: Tree, min_count: int, maximal: bool, limit: int) -> tuple[Ragged, Array]:
    """Found sets are chained in `links` as (set, next link): by weight if closed, and by each item if maximal.

    `focus` stacks, for each depth, the sets that could cover its branch. If maximal, these are the sets that held
    its prefix when it was entered; `focus_starts` notes where they end, and how many sets had been found by then.
    """
    items = len(root.header)
    scratch, head, marks = scratch_for(root), np.empty(items, np.int32), np.zeros(items, np.bool_)
    values, offsets, weights = np.empty(64, np.int32), np.zeros(64, np.int64), np.empty(64, np.int64)
    links, linked, found = np.empty(64, np.int64), 2, 0
    chains = np.zeros(items if maximal else _BUCKETS, np.int64)
    focus, focus_starts = np.empty(64, np.int64), np.zeros((items + 2, 2), np.int64)
    stack = [(root, 0, 0)]
    while stack and found <= limit:
        tree, item, size = stack.pop()
        if item >= len(tree.header):
            continue
        stack.append((tree, item + 1, size))
        depth, weight, name = len(stack), tree.header[item]["weight"], tree.header[item]["name"]
        size, kept = split(tree, item, min_count, scratch, head, size)
        for index in range(size):
            head[index] = max(head[index], ~head[index])
        reach = size + kept * maximal
        for index in range(size, reach):
            head[index] = tree.header[scratch.chosen[index - size]]["name"]

        sets = Ragged(values, offsets)
        start = focus_starts[depth, 0] if maximal else 0
        focus = with_room(focus, start + found)
        if maximal and depth > 1:
            stop = _narrow(sets, focus, focus_starts[depth - 1, 0], start, focus_starts[depth, 1], found, name)
        else:
            stop = _follow(links, chains[name if maximal else mix(weight) % _BUCKETS], weights, weight, maximal, focus)
        if _covered(sets, focus[start:stop], head[:reach], marks):
            continue
        if kept:
            focus_starts[depth + 1, 0], focus_starts[depth + 1, 1] = stop, found
            stack.append((project(tree, item, kept, scratch), 0, size))
        if not (maximal and kept):
            end = offsets[found]
            values, offsets = with_room(values, end + size), with_room(offsets, found + 2)
            weights, links = with_room(weights, found + 1), with_room(links, linked + 2 * size)
            for index in range(size):
                values[end + index] = head[index]
            for index in range(size if maximal else 1):
                chain = head[index] if maximal else mix(weight) % _BUCKETS
                links[linked], links[linked + 1], chains[chain] = found, chains[chain], linked
                linked += 2
            sort_span(values, end, end + size)
            offsets[found + 1], weights[found] = end + size, weight
            found += 1
    return Ragged(values[: offsets[found]], offsets[: found + 1]), weights[:found]


@leaf
def _follow(links: Array, link: int, weights: Array, weight: int, any_weight: bool, focus: Array) -> int:
    """List the sets of a chain at the start of `focus`."""
    stop = 0
    while link:
        focus[stop] = links[link]
        stop += any_weight or weights[links[link]] == weight
        link = links[link + 1]
    return stop


@leaf
def _narrow(sets: Ragged, focus: Array, start: int, stop: int, newer: int, found: int, item: int) -> int:
    """List from `stop` on the sets that hold `item`, among focus[start:stop] and those from `newer` on."""
    end = stop
    for index in range(start, stop + found - newer):
        candidate = focus[index] if index < stop else newer + index - stop
        held = False
        for position in range(sets.offsets[candidate], sets.offsets[candidate + 1]):
            held |= sets.values[position] == item
        focus[end] = candidate
        end += held
    return end


@leaf
def _covered(sets: Ragged, candidates: Array, items: Array, marks: Array) -> bool:
    for item in items:
        marks[item] = True
    shared = 0
    for candidate in candidates:
        shared = 0
        for position in range(sets.offsets[candidate], sets.offsets[candidate + 1]):
            shared += marks[sets.values[position]]
        if shared == len(items):
            break
    for item in items:
        marks[item] = False
    return shared == len(items)
