"""FP-growth for all the frequent itemsets.

The search lists families, each of which stands for many itemsets. Their sizes are known before any is written out,
so a result past the limit is refused at once, and each thread knows where its own rows go.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import THREADS, in_parallel, inner_leaf, kernel, with_room
from comine.base.ragged import Array, Ragged
from comine.errors import PatternLimitError
from comine.mining.itemsets.families import FIRST_ITEM, LENGTH, SUPPORT, expand, family_size
from comine.mining.itemsets.fptree import COUNT, Tree, project, scratch_for, split, tabulate
from comine.mining.watching import Gauge, Watch

_TABLE_ITEMS = 9  # a projection with no more items than this is counted in a table of all their subsets
_TASKS_A_THREAD = 8  # since tasks differ in length
_FIRST_ROOM = 1024
# Below these sizes of a tree and of its output, threads cost more than they save.
_SERIAL_NODES = 4096
_SERIAL_ITEMSETS = 30_000
_SERIAL_VALUES = 300_000


class Families(NamedTuple):
    packed: Array
    itemsets: int  # that they stand for
    values: int  # in those itemsets


def find_families(root: Tree, min_count: int, max_size: int, limit: int, watch: Watch) -> list[Families]:
    """Those of all the frequent itemsets, in parts."""
    if root.header["nodes"].sum() < _SERIAL_NODES:
        room = min(limit, _SERIAL_ITEMSETS)
        gauge = watch.gauge()
        whole = _search(root, 0, 1, min_count, max_size, room, gauge)
        if whole.itemsets <= room:
            return [whole]
        gauge.branches[0] = gauge.patterns[0] = 0  # the threads start again

    tasks = _TASKS_A_THREAD * THREADS
    found_so_far: list[int] = []

    def search(task: int) -> Families:
        found = _search(root, task, tasks, min_count, max_size, limit - sum(found_so_far), watch.gauge())
        found_so_far.append(found.itemsets)
        if sum(found_so_far) > limit:
            raise PatternLimitError
        return found

    return in_parallel(search, range(tasks))


def expanded(parts: list[Families], max_size: int) -> tuple[Ragged, Array]:
    """The itemsets, and their supports."""
    first_rows = np.cumsum([0, *(part.itemsets for part in parts)])
    first_values = np.cumsum([0, *(part.values for part in parts)])
    itemsets = Ragged(np.empty(first_values[-1], np.int32), np.zeros(first_rows[-1] + 1, np.int64))
    counts = np.empty(itemsets.height, np.int64)

    def expand_part(index: int) -> None:
        expand(parts[index].packed, max_size, itemsets, counts, first_rows[index], first_values[index])

    if len(itemsets.values) < _SERIAL_VALUES:
        for index in range(len(parts)):
            expand_part(index)
    else:
        in_parallel(expand_part, range(len(parts)))
    return itemsets, counts


@kernel
def _search(root: Tree, first: int, stride: int, min_count: int, max_size: int, limit: int, gauge: Gauge) -> Families:
    """Search depth first under every `stride`th item of the root. Stops once past `limit`.

    The first `size` of `head` are the branch's prefix, which has an item for each tree on the stack, and its perfect
    items.
    """
    scratch = scratch_for(root)
    head = np.empty(len(root.header), np.int32)
    supports = np.empty(1 << _TABLE_ITEMS, np.int32)  # of the head with each mask of the tabled items
    families = np.empty(_FIRST_ROOM, np.int32)
    used = itemsets = values = 0
    stack = [(root, first, 0)]  # a tree, its next item, and the size of its head
    while stack and itemsets <= limit and not gauge.stop[0]:
        tree, item, size = stack.pop()
        is_root = len(stack) == 0
        if is_root:
            gauge.branches[0] = (item - first) // stride
            gauge.patterns[0] = itemsets
        if item >= len(tree.header):
            continue
        step = stride if is_root else 1
        stack.append((tree, item + step, size))
        depth = len(stack)
        size, kept = split(tree, item, min_count, scratch, head, size)
        perfect = size - depth

        if 0 < kept <= _TABLE_ITEMS:
            tabled = kept
            tabulate(tree, item, tabled, scratch, supports)
        else:
            tabled = 0
            supports[0] = tree.header[item]["weight"] & COUNT

        masks = 1 << tabled
        families = with_room(families, used + masks * (FIRST_ITEM + size + tabled))
        for mask in range(masks):
            if supports[mask] < min_count:
                continue
            length = _write_items(tree, scratch.chosen, mask, head, size, families, used + FIRST_ITEM)
            members, member_values = family_size(length - perfect, perfect, max_size, limit)
            if members:
                families[used + SUPPORT] = supports[mask]
                families[used + LENGTH] = length
                used += FIRST_ITEM + length
                itemsets += members
                values += member_values

        if kept > _TABLE_ITEMS and depth < max_size:
            gauge.patterns[0] = itemsets  # only now and then, since the threads' gauges lie close together
            stack.append((project(tree, item, kept, scratch), 0, size))
    return Families(families[:used], itemsets, values)


@inner_leaf
def _write_items(tree: Tree, chosen: Array, mask: int, head: Array, size: int, families: Array, start: int) -> int:
    """Write the first `size` of `head`, and the chosen items in `mask`. Returns how many they are."""
    for index in range(size):
        families[start + index] = head[index]
    length = size
    index = 0
    while mask >> index:
        families[start + length] = tree.header[chosen[index]]["name"]
        length += (mask >> index) & 1  # measured: a branch here is slower
        index += 1
    return length
