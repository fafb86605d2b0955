"""The FP-tree (Han, Pei and Yin, 2000) in arrays, and its projection. Miners and the counter all use these.

Items fall along every path from the root, so projecting on an item leaves only greater ones, and a pattern
grows in rising order. Each tree numbers its own items from 0, in the same order.

A weight is a sum over records. Its low 32 bits count them. Its high bits sum a hash of their positions, so equal
sets of records have equal weights and different sets seldom do.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import kernel, leaf, mix, sort_span, table_size
from comine.base.ragged import Array, Ragged

COUNT = 0xFFFFFFFF
_SHORT_ROW = 256

# Node 0 is the root. The `member` fields from a header's `first` on list the nodes of its item.
_NODE = np.dtype([("item", np.uint32), ("up", np.uint32), ("member", np.uint32), ("weight", np.int64)], align=True)
_HEADER = np.dtype([("name", np.int32), ("first", np.int32), ("nodes", np.int64), ("weight", np.int64)], align=True)


class Tree(NamedTuple):
    nodes: Array
    header: Array  # for each of the tree's items; `name` is its number in the root tree


class Scratch(NamedTuple):
    """One thread's working space, large enough for every projection of a root tree."""

    weights: Array  # by item: filled by `weigh`
    ends: Array  # the nodes above those of the item, and
    end_weights: Array  # the weights of the item's nodes: filled by `weigh`
    chosen: Array  # the rising list of the items that `project` keeps
    renamed: Array
    path: Array
    branches: Array


@kernel
def scratch_for(root: Tree) -> Scratch:
    items, paths = len(root.header), 1
    for entry in root.header:
        paths = max(paths, entry["nodes"])
    chosen, renamed, path = np.empty(items, np.int32), np.empty(items, np.int32), np.empty(items, np.int32)
    ends, end_weights, branches = (
        np.empty(paths, np.uint32),
        np.empty(paths, np.int64),
        np.empty(table_size(paths), np.int32),
    )
    return Scratch(np.empty(items, np.int64), ends, end_weights, chosen, renamed, path, branches)


@kernel
def _empty_tree(items: int, room: int) -> Tree:
    nodes, header = np.empty(room + 1, _NODE), np.empty(items, _HEADER)
    for item in range(items):
        entry = header[item]
        entry["name"], entry["first"], entry["nodes"], entry["weight"] = item, 0, 0, 0
    return Tree(nodes, header)


@leaf
def _insert(tree: Tree, size: int, branches: Array, path: Array, length: int, weight: int) -> int:
    """Add a rising path to a tree of `size` nodes, and return the new size.

    A node's first child directly follows it, if it was made by the same path. Each path makes at most one other
    child, and those are found through the hash table `branches`.
    """
    nodes, header = tree
    node, mask = 0, len(branches) - 1
    for step in range(length - 1, -1, -1):
        item, child = path[step], node + 1
        if child < size and (nodes[child]["up"] != node or nodes[child]["item"] != item):
            slot = mix(node << 24 ^ item) & mask
            while branches[slot] and (nodes[branches[slot]]["up"] != node or nodes[branches[slot]]["item"] != item):
                slot = (slot + 1) & mask
            if not branches[slot]:
                branches[slot] = size
            child = branches[slot]
        made, entry = nodes[child], header[item]
        if child == size:
            made["item"], made["up"], made["weight"] = item, node, 0
            entry["nodes"] += 1
            size += 1
        made["weight"] += weight
        entry["weight"] += weight
        node = child
    return size


@leaf
def _list_members(tree: Tree, size: int) -> None:
    nodes, header = tree
    end = 0
    for entry in header:
        end += entry["nodes"]
        entry["first"] = end
    for node in range(size - 1, 0, -1):
        entry = header[nodes[node]["item"]]
        entry["first"] -= 1
        nodes[entry["first"]]["member"] = node


@leaf
def _sort_distinct(values: Array, length: int, target: Array) -> None:
    """Short rows are placed by counting, which has no branches to mispredict."""
    for index in range(length):
        place = np.int32(index if length > _SHORT_ROW else 0)
        for other in range(length * (length <= _SHORT_ROW)):
            place = np.int32(place + (values[other] < values[index]))
        target[place] = values[index]
    if length > _SHORT_ROW:
        sort_span(target, 0, length)


@kernel
def build(records: Ragged, names: Array, items: int) -> Tree:
    """The root tree. `names` gives each of the records' items a number below `items`, or -1 to drop it."""
    values, offsets = records
    tree, size = _empty_tree(items, len(values)), 1
    branches, path = np.zeros(table_size(len(offsets)), np.int32), np.empty(items, np.int32)
    row = np.empty(items + 1, np.int32)
    for record in range(len(offsets) - 1):
        length = 0
        for position in range(offsets[record], offsets[record + 1]):
            row[length] = names[values[position]]
            length += row[length] >= 0
        _sort_distinct(row, length, path)
        size = _insert(tree, size, branches, path, length, mix(record) << 32 | 1)
    _list_members(tree, size)
    return tree


@leaf
def weigh(tree: Tree, item: int, scratch: Scratch) -> None:
    """For every greater item, find the weight of the records that hold both. Every projection starts with this."""
    nodes, header = tree
    weights, first = scratch.weights, header[item]["first"]
    for other in range(item + 1, len(header)):
        weights[other] = 0
    for index in range(header[item]["nodes"]):  # a loop of its own, so that the cache misses overlap
        node = nodes[nodes[first + index]["member"]]
        scratch.ends[index], scratch.end_weights[index] = node["up"], node["weight"]
    for index in range(header[item]["nodes"]):
        above, weight = scratch.ends[index], scratch.end_weights[index]
        while above:
            weights[nodes[above]["item"]] += weight
            above = nodes[above]["up"]


@kernel
def project(tree: Tree, item: int, kept: int, scratch: Scratch) -> Tree:
    """The conditional tree of the records that hold `item`, over the first `kept` of `scratch.chosen`."""
    room = 0
    for index in range(kept):
        room += min(tree.header[scratch.chosen[index]]["nodes"], tree.header[item]["nodes"])
    projection = _empty_tree(kept, room)
    _copy_paths(tree, item, projection, scratch)
    return projection


@leaf
def _copy_paths(tree: Tree, item: int, projection: Tree, scratch: Scratch) -> None:
    nodes, header = tree
    renamed, path = scratch.renamed, scratch.path
    for other in range(item + 1, len(header)):
        renamed[other] = -1
    for index in range(len(projection.header)):
        renamed[scratch.chosen[index]] = index
        projection.header[index]["name"] = header[scratch.chosen[index]]["name"]
    branches = scratch.branches[: table_size(header[item]["nodes"])]
    branches[:] = 0
    size = 1
    for index in range(header[item]["nodes"]):
        length, above = 0, scratch.ends[index]
        while above:
            path[length] = renamed[nodes[above]["item"]]
            length += path[length] >= 0
            above = nodes[above]["up"]
        size = _insert(projection, size, branches, path, length, scratch.end_weights[index])
    _list_members(projection, size)


@leaf
def tabulate(tree: Tree, item: int, kept: int, scratch: Scratch, table: Array) -> None:
    """In place of a small projection: entry m counts the records that hold `item` and the chosen items in mask m."""
    nodes, header = tree
    bits = scratch.renamed
    for other in range(item + 1, len(header)):
        bits[other] = 0
    for index in range(kept):
        bits[scratch.chosen[index]] = 1 << index
    table[: 1 << kept] = 0
    for index in range(header[item]["nodes"]):
        mask, above = 0, scratch.ends[index]
        while above:
            mask, above = mask | bits[nodes[above]["item"]], nodes[above]["up"]
        table[mask] += scratch.end_weights[index] & COUNT
    for index in range(kept):
        for pair in range(1 << kept >> 1):
            without = np.uint64(2 * pair - (pair & ((1 << index) - 1)))
            table[without] += table[without + np.uint64(1 << index)]


@leaf
def split(tree: Tree, item: int, min_count: int, scratch: Scratch, head: Array, size: int) -> tuple[int, int]:
    """Add `item` to the first `size` of `head`, and sort out the greater items that stay frequent with it.

    A perfect one, which is in every record of the projection, needs no recursion and joins `head` as ~name.
    The others go to `scratch.chosen`. Returns the new size of `head`, and how many were chosen.
    """
    header = tree.header
    weigh(tree, item, scratch)
    head[size], support = header[item]["name"], header[item]["weight"] & COUNT
    size, kept = size + 1, 0
    for other in range(item + 1, len(header)):
        together = scratch.weights[other] & COUNT
        if together == support:
            head[size] = ~header[other]["name"]
            size += 1
        elif together >= min_count:
            scratch.chosen[kept] = other
            kept += 1
    return size, kept
