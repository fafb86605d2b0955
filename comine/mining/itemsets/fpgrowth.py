"""FP-growth for all the frequent itemsets.

The search lists families: a prefix, with perfect items that may each be added without changing its support.
Their sizes are known before any is written out, so a result past the limit is refused at once.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import THREADS, in_parallel, kernel, leaf, sort_span, with_room
from comine.base.ragged import Array, Ragged
from comine.errors import PatternLimitError
from comine.mining.itemsets.fptree import COUNT, Tree, project, scratch_for, split, tabulate

_TABLE_ITEMS = 9  # a projection with no more items than this is counted in a table of all their subsets
# Below these sizes of a tree and of an output, threads cost more than they save.
_SERIAL_NODES, _SERIAL_VALUES = 500, 300_000


class _Families(NamedTuple):
    packed: Array  # for each: support, length, then its items, the perfect ones as ~item
    itemsets: int
    values: int


def all_itemsets(root: Tree, min_count: int, max_size: int, limit: int) -> tuple[Ragged, Array]:
    tasks = 8 * THREADS if root.header["nodes"].sum() >= _SERIAL_NODES else 1
    spent: list[int] = []

    def search(task: int) -> _Families:
        families = _search(root, task, tasks, min_count, max_size, limit - sum(spent))
        spent.append(families.itemsets)
        if sum(spent) > limit:
            raise PatternLimitError
        return families

    parts = in_parallel(search, range(tasks))
    rows, starts = np.cumsum([(0, 0), *((part.itemsets, part.values) for part in parts)], axis=0).T
    itemsets = Ragged(np.empty(starts[-1], np.int32), np.zeros(rows[-1] + 1, np.int64))
    counts = np.empty(rows[-1], np.int64)

    def expand(share: range) -> None:
        for task in share:
            _expand(parts[task].packed, max_size, itemsets, counts, rows[task], starts[task])

    small = starts[-1] < _SERIAL_VALUES
    in_parallel(expand, [range(tasks)] if small else [range(task, task + 1) for task in range(tasks)])
    return itemsets, counts


@kernel
def _search(root: Tree, first: int, stride: int, min_count: int, max_size: int, limit: int) -> _Families:
    """Search under every `stride`th item of the root. Stops once past `limit`."""
    scratch, head = scratch_for(root), np.empty(len(root.header), np.int32)
    packed, used, itemsets, values = np.empty(1024, np.int32), 0, 0, 0
    table = np.empty(1 << _TABLE_ITEMS, np.int32)
    stack = [(root, first, 0)]  # a tree, its next item, and the size of its head
    while stack and itemsets <= limit:
        tree, item, size = stack.pop()
        if item >= len(tree.header):
            continue
        stack.append((tree, item + (1 if stack else stride), size))
        size, kept = split(tree, item, min_count, scratch, head, size)
        depth, tabled = len(stack), kept * (kept <= _TABLE_ITEMS)
        table[0] = tree.header[item]["weight"] & COUNT
        if tabled:
            tabulate(tree, item, tabled, scratch, table)
        packed = with_room(packed, used + ((size + tabled + 2) << tabled))
        for mask in range(1 << tabled):
            if table[mask] >= min_count:
                length = _pack(tree, scratch.chosen, mask, head, size, packed, used + 2)
                packed[used], packed[used + 1] = table[mask], length
                members, lengths = _family_size(depth + length - size, size - depth, max_size, limit)
                itemsets, values, used = itemsets + members, values + lengths, used + (length + 2) * (members > 0)
        if kept > tabled and depth < max_size:
            stack.append((project(tree, item, kept, scratch), 0, size))
    return _Families(packed[:used], itemsets, values)


@leaf
def _pack(tree: Tree, chosen: Array, mask: int, head: Array, size: int, packed: Array, start: int) -> int:
    """Write `head` and the chosen items in `mask`. Returns how many they are."""
    for index in range(size):
        packed[start + index] = head[index]
    index = 0
    while mask >> index:
        packed[start + size] = tree.header[chosen[index]]["name"]
        size, index = size + (mask >> index & 1), index + 1
    return size


@leaf
def _family_size(prefix: int, perfect: int, max_size: int, limit: int) -> tuple[int, int]:
    """How many itemsets a family has, and how many items they hold. Stops once past `limit`."""
    if not perfect:
        return int(prefix <= max_size), prefix * (prefix <= max_size)
    members, values, ways = 0, 0, 1
    for added in range(min(perfect, max_size - prefix) + 1):
        members, values = members + ways, values + ways * (prefix + added)
        if members > limit:
            break
        ways = ways * (perfect - added) // (added + 1)
    return members, values


@kernel
def _expand(packed: Array, max_size: int, itemsets: Ragged, counts: Array, row: int, end: int) -> None:
    """Write out families from `row` and from value `end` on. Each perfect item doubles its family's rows."""
    values, offsets = itemsets
    position = 0
    while position < len(packed):
        support, start, stop = packed[position], position + 2, position + 2 + packed[position + 1]
        sort_span(packed, start, stop)  # the perfect items come first
        first_row, first_value, prefix = row, end, start
        while packed[prefix] < 0:
            prefix += 1
        for index in range(prefix, stop):
            values[end + index - prefix] = packed[index]
        end += stop - prefix
        offsets[row + 1], counts[row] = end, support
        row += 1
        for index in range(start, prefix):
            source = first_value
            for member in range(first_row, row):
                if offsets[member + 1] - source < max_size:
                    end = _copy_with(values, source, offsets[member + 1], ~packed[index], end)
                    offsets[row + 1], counts[row] = end, support
                    row += 1
                source = offsets[member + 1]
        position = stop


@leaf
def _copy_with(values: Array, start: int, stop: int, item: int, end: int) -> int:
    """Copy a rising row to `end`, with `item` in its place."""
    for index in range(start, stop):
        values[end], item = min(item, values[index]), max(item, values[index])
        end += 1
    values[end] = item
    return end + 1
