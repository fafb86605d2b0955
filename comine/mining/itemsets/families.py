"""Families of itemsets: a prefix, with perfect items that may each be added without changing its support.

Families lie end to end in one array. Each is its support, its number of items, and then the items in any order,
the perfect ones as ~item. A family of n + 2 numbers can stand for nearly 2^n itemsets.
"""

import numpy as np

from comine.base.kernel import inner_leaf, leaf, sort_span
from comine.base.ragged import Array, Ragged

# Places within a family
SUPPORT, LENGTH, FIRST_ITEM = range(3)


@inner_leaf
def family_size(prefix: int, perfect: int, max_size: int, limit: int) -> tuple[int, int]:
    """How many itemsets a family has, and how many items they hold in all. Stops once past `limit`."""
    if prefix > max_size:
        return 0, 0
    members = 1
    values = prefix
    ways = 1  # to choose `added` of the perfect items
    for added in range(1, min(perfect, max_size - prefix) + 1):
        ways = ways * (perfect - added + 1) // added
        members += ways
        values += ways * (prefix + added)
        if members > limit:
            break
    return members, values


@leaf
def expand(families: Array, max_size: int, itemsets: Ragged, counts: Array, row: int, end: int) -> None:
    """Write out families as rising itemsets, from `row` and from value `end` on.

    Other threads write the rows before, so the offset of the first row is never read.
    """
    position = 0
    while position < len(families):
        start = position + FIRST_ITEM
        stop = start + families[position + LENGTH]
        first_row = row
        row = _expand_family(families[start:stop], max_size, itemsets, row, end)
        for member in range(first_row, row):
            counts[member] = families[position + SUPPORT]
        end = itemsets.offsets[row]
        position = stop


@inner_leaf
def _expand_family(items: Array, max_size: int, itemsets: Ragged, first_row: int, first_value: int) -> int:
    """Write the prefix. Then each perfect item doubles the rows so far, but for full ones. Returns the next row."""
    values, offsets = itemsets
    sort_span(items, 0, len(items))
    perfect = 0  # those are negative, and so come first
    while items[perfect] < 0:
        perfect += 1

    end = first_value
    for index in range(perfect, len(items)):
        values[end] = items[index]
        end += 1
    row = first_row + 1
    offsets[row] = end

    for index in range(perfect):
        start = first_value
        for member in range(first_row, row):
            stop = offsets[member + 1]
            if stop - start < max_size:
                end = _copy_with(values, start, stop, ~items[index], end)
                row += 1
                offsets[row] = end
            start = stop
    return row


@inner_leaf
def _copy_with(values: Array, start: int, stop: int, item: int, end: int) -> int:
    """Copy a rising row to `end`, with `item` in its place. Returns where the copy ends."""
    carried = np.int32(item)  # the greatest so far
    for index in range(start, stop):
        value = values[index]
        values[end] = min(carried, value)
        carried = max(carried, value)
        end += 1
    values[end] = carried
    return end + 1
