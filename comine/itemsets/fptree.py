"""The FP-tree (Han, Pei and Yin, 2000) in arrays, and its projection. Miners and the counter all use these.

Items fall along every path from the root, so projecting on an item leaves only greater ones, and a pattern
grows in rising order. Each tree numbers its own items from 0, in the same order.

A weight is a sum over records. Its low 32 bits count them. Its high bits sum a hash of their positions, so equal
sets of records have equal weights and different sets seldom do.
"""

from typing import NamedTuple

import numpy as np

from comine.kernel import kernel, leaf, mix, sort_span, table_size
from comine.ragged import Array, Ragged

COUNT = 0xFFFFFFFF

# Node 0 is the root. `next` chains the nodes of one item from its header's `first`, and ends at 0.
_NODE = np.dtype([("item", np.int32), ("up", np.int32), ("next", np.int32), ("weight", np.int64)], align=True)
_HEADER = np.dtype([("name", np.int32), ("first", np.int32), ("nodes", np.int64), ("weight", np.int64)], align=True)


class Tree(NamedTuple):
    nodes: Array
    header: Array  # for each of the tree's items; `name` is its number in the root tree


class Scratch(NamedTuple):
    """One thread's working space, large enough for every projection of a root tree."""

    weights: Array  # by item: filled by `weigh`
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
    return Scratch(np.empty(items, np.int64), chosen, renamed, path, np.empty(table_size(paths), np.int32))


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
            made["item"], made["up"], made["next"], made["weight"] = item, node, entry["first"], 0
            entry["first"] = child
            entry["nodes"] += 1
            size += 1
        made["weight"] += weight
        entry["weight"] += weight
        node = child
    return size


@kernel
def build(records: Ragged, names: Array, items: int) -> Tree:
    """The root tree. `names` gives each of the records' items a number below `items`, or -1 to drop it."""
    values, offsets = records
    tree, size = _empty_tree(items, len(values)), 1
    branches, path = np.zeros(table_size(len(offsets)), np.int32), np.empty(items, np.int32)
    for record in range(len(offsets) - 1):
        length = 0
        for position in range(offsets[record], offsets[record + 1]):
            if names[values[position]] >= 0:
                path[length] = names[values[position]]
                length += 1
        sort_span(path, 0, length)
        size = _insert(tree, size, branches, path, length, mix(record) << 32 | 1)
    return tree


@leaf
def weigh(tree: Tree, item: int, weights: Array) -> None:
    """For every greater item, find the weight of the records that hold both."""
    nodes, header = tree
    for other in range(item + 1, len(header)):
        weights[other] = 0
    node = header[item]["first"]
    while node:
        weight, above = nodes[node]["weight"], nodes[node]["up"]
        while above:
            weights[nodes[above]["item"]] += weight
            above = nodes[above]["up"]
        node = nodes[node]["next"]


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
    node, size = header[item]["first"], 1
    while node:
        length, above = 0, nodes[node]["up"]
        while above:
            path[length] = renamed[nodes[above]["item"]]
            length += path[length] >= 0
            above = nodes[above]["up"]
        size = _insert(projection, size, branches, path, length, nodes[node]["weight"])
        node = nodes[node]["next"]


@leaf
def split(tree: Tree, item: int, min_count: int, scratch: Scratch, head: Array, size: int) -> tuple[int, int]:
    """Add `item` to the first `size` of `head`, and sort out the greater items that stay frequent with it.

    A perfect one, which is in every record of the projection, needs no recursion and joins `head` as ~name.
    The others go to `scratch.chosen`. Returns the new size of `head`, and how many were chosen.
    """
    header = tree.header
    weigh(tree, item, scratch.weights)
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
