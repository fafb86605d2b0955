"""The FP-tree (Han, Pei and Yin, 2000) in arrays, and its projection. All the miners use these.

Items fall along every path from the root, so projecting on an item leaves only greater ones, and a pattern
grows in rising order. Each tree numbers its own items from 0, in the same order.

A weight is a sum over records. Its low 32 bits count them. Its high bits sum a hash of their positions, so equal
sets of records have equal weights and different sets seldom do.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import inner, inner_leaf, kernel, mix, sort_span, table_size
from comine.base.ragged import Array, Ragged

_COUNT_BITS = 32
COUNT = 2**_COUNT_BITS - 1  # the mask that takes a weight to its count

# What `Scratch.renamed` and the `names` of `build` hold for an item that is left out.
_DROPPED = -1
_ROOT = 0
_NO_BRANCH = 0  # in a slot of the hash table of branches; the root is nobody's child
_ITEM_BITS = 24  # in the key of that table. A wider item only makes keys collide.
_SHORT_ROW = 256
_MASK_BITS = 63
_WAITING_SLOTS = 2**13

_NODE = np.dtype(
    [
        ("item", np.uint32),
        ("up", np.uint32),
        ("member", np.uint32),  # not about this node: the column lists the nodes of each item in turn
        ("weight", np.int64),
    ],
    align=True,
)
_HEADER = np.dtype(
    [
        ("name", np.int32),  # the item's number in the root tree
        ("first", np.int32),  # where its nodes begin in the column `member`
        ("nodes", np.int64),
        ("weight", np.int64),
    ],
    align=True,
)


class Tree(NamedTuple):
    nodes: Array
    header: Array  # a row for each of the tree's items


class Scratch(NamedTuple):
    """One thread's working space, large enough for every projection of a root tree.

    The records that hold an item lie along paths, each from one of the item's nodes up to the root.
    """

    weights: Array  # by item: filled by `weigh`
    ends: Array  # by path: its first node above the item's, filled by `weigh`
    end_weights: Array  # by path: filled by `weigh`
    chosen: Array  # the rising list of the items that `project` keeps
    renamed: Array  # by item: what stands for it in the projection
    path: Array  # the items of the path that is being inserted
    branches: Array  # the hash table of `_insert`


@inner
def scratch_for(root: Tree) -> Scratch:
    items = len(root.header)
    paths = 1
    for entry in root.header:
        paths = max(paths, entry["nodes"])
    return Scratch(
        weights=np.empty(items, np.int64),
        ends=np.empty(paths, np.uint32),
        end_weights=np.empty(paths, np.int64),
        chosen=np.empty(items, np.int32),
        renamed=np.empty(items, np.int32),
        path=np.empty(items, np.int32),
        branches=np.empty(table_size(paths), np.int32),
    )


@kernel
def build(records: Ragged, names: Array, items: int) -> Tree:
    """The root tree. `names` gives each of the records' items a number below `items`, or -1 to drop it."""
    tree = _empty_tree(items, len(records.values))
    branches = np.zeros(table_size(len(records.offsets)), np.int32)
    if items <= _MASK_BITS:
        size = _insert_as_masks(tree, branches, records, names)
    else:
        size = _insert_sorted(tree, branches, records, names)
    _list_members(tree, size)
    return tree


@inner_leaf
def _weight_of(record: int) -> int:
    return mix(record) << _COUNT_BITS | 1


@inner
def _insert_as_masks(tree: Tree, branches: Array, records: Ragged, names: Array) -> int:
    """With few items a record is one word, which needs no sorting. Returns the size of the tree.

    A record waits in a slot, where its repeats join it, until another takes the slot.
    """
    values, offsets = records
    bits = np.zeros(len(names), np.int64)
    for item in range(len(names)):
        if names[item] > _DROPPED:
            bits[item] = 1 << names[item]
    waiting = np.zeros(_WAITING_SLOTS, np.int64)
    weights = np.zeros(_WAITING_SLOTS, np.int64)
    path = np.empty(_MASK_BITS + 1, np.int32)
    size = 1
    for record in range(len(offsets) - 1):
        mask = 0
        for position in range(np.uint64(offsets[record]), np.uint64(offsets[record + 1])):
            mask |= bits[np.uint32(values[position])]  # unsigned, which spares a test
        slot = mix(mask) % _WAITING_SLOTS
        if waiting[slot] != mask:
            size = _insert(tree, size, branches, path, _unpack(waiting[slot], path), weights[slot])
            waiting[slot] = mask
            weights[slot] = 0
        weights[slot] += _weight_of(record)
    for slot in range(_WAITING_SLOTS):
        size = _insert(tree, size, branches, path, _unpack(waiting[slot], path), weights[slot])
    return size


@inner_leaf
def _unpack(mask: int, path: Array) -> int:
    """List the bits of a mask in `path`. Returns how many they are."""
    length = item = 0
    while mask >> item:
        path[length] = item
        length += (mask >> item) & 1
        item += 1
    return length


@inner
def _insert_sorted(tree: Tree, branches: Array, records: Ragged, names: Array) -> int:
    """Returns the size of the tree."""
    values, offsets = records
    items = len(tree.header)
    size = 1
    row = np.empty(items + 1, np.int32)
    path = np.empty(items, np.int32)
    for record in range(len(offsets) - 1):
        length = 0
        for position in range(offsets[record], offsets[record + 1]):
            row[length] = names[values[position]]
            length += row[length] > _DROPPED  # measured: a branch here is slower
        _sort_distinct(row, length, path)
        size = _insert(tree, size, branches, path, length, _weight_of(record))
    return size


@inner_leaf
def _sort_distinct(values: Array, length: int, target: Array) -> None:
    """Sort the first `length` values into `target`. A short row is placed by counting, which needs no branch."""
    if length > _SHORT_ROW:
        for index in range(length):
            target[index] = values[index]
        sort_span(target, 0, length)
        return
    for index in range(length):
        smaller = np.int32(0)
        for other in range(length):
            smaller = np.int32(smaller + (values[other] < values[index]))
        target[smaller] = values[index]


@inner
def _empty_tree(items: int, room: int) -> Tree:
    """A tree of the root alone, with room for so many more nodes."""
    nodes = np.empty(room + 1, _NODE)
    header = np.empty(items, _HEADER)
    for item in range(items):
        entry = header[item]
        entry["name"] = item
        entry["first"] = entry["nodes"] = entry["weight"] = 0
    return Tree(nodes, header)


@inner_leaf
def _insert(tree: Tree, size: int, branches: Array, path: Array, length: int, weight: int) -> int:
    """Add a rising path to a tree of `size` nodes, and return the new size.

    A node's first child directly follows it, if it was made by the same path. Each path makes at most one other
    child, and those are found through the hash table `branches`.
    """
    nodes, header = tree
    node = _ROOT
    for step in range(length - 1, -1, -1):
        item = path[step]
        child = node + 1
        if child < size and not _is_child(nodes, child, node, item):
            child = _branch(nodes, size, branches, node, item)
        reached = nodes[child]
        entry = header[item]
        if child == size:
            reached["item"] = item
            reached["up"] = node
            reached["weight"] = 0
            entry["nodes"] += 1
            size += 1
        reached["weight"] += weight
        entry["weight"] += weight
        node = child
    return size


@inner_leaf
def _branch(nodes: Array, size: int, branches: Array, parent: int, item: int) -> int:
    """The child of `parent` for `item`. If there is none, the table promises that it will be node `size`."""
    last_slot = len(branches) - 1
    slot = mix(parent << _ITEM_BITS ^ item) & last_slot
    while branches[slot] != _NO_BRANCH:
        child: int = branches[slot]
        if _is_child(nodes, child, parent, item):
            return child
        slot = (slot + 1) & last_slot
    branches[slot] = size
    return size


@inner_leaf
def _is_child(nodes: Array, node: int, parent: int, item: int) -> bool:
    return bool(nodes[node]["up"] == parent and nodes[node]["item"] == item)


@inner_leaf
def _list_members(tree: Tree, size: int) -> None:
    """Finish a tree: fill the column `member` and each item's `first`, by a counting sort."""
    nodes, header = tree
    end = 0
    for entry in header:
        end += entry["nodes"]
        entry["first"] = end
    for node in range(size - 1, _ROOT, -1):
        entry = header[nodes[node]["item"]]
        entry["first"] -= 1
        nodes[entry["first"]]["member"] = node


@inner_leaf
def weigh(tree: Tree, item: int, scratch: Scratch) -> None:
    """For every greater item, find the weight of the records that hold both. Every projection starts with this."""
    nodes, header = tree
    weights = scratch.weights
    first = header[item]["first"]
    for other in range(item + 1, len(header)):
        weights[other] = 0
    for index in range(header[item]["nodes"]):  # a loop of its own, so that the cache misses overlap
        node = nodes[nodes[first + index]["member"]]
        scratch.ends[index] = node["up"]
        scratch.end_weights[index] = node["weight"]
    for index in range(header[item]["nodes"]):
        above = scratch.ends[index]
        weight = scratch.end_weights[index]
        while above != _ROOT:
            weights[nodes[above]["item"]] += weight
            above = nodes[above]["up"]


@inner
def project(tree: Tree, item: int, kept: int, scratch: Scratch) -> Tree:
    """After `weigh`: the tree of the records that hold `item`, over the first `kept` of `scratch.chosen`."""
    paths = tree.header[item]["nodes"]
    room = 0
    for index in range(kept):
        room += min(tree.header[scratch.chosen[index]]["nodes"], paths)
    projection = _empty_tree(kept, room)
    _copy_paths(tree, item, projection, scratch)
    return projection


@inner_leaf
def _copy_paths(tree: Tree, item: int, projection: Tree, scratch: Scratch) -> None:
    """Insert each of the item's paths into an empty projection, with only the chosen items."""
    nodes, header = tree
    renamed = scratch.renamed
    for other in range(item + 1, len(header)):
        renamed[other] = _DROPPED
    for index in range(len(projection.header)):
        renamed[scratch.chosen[index]] = index
        projection.header[index]["name"] = header[scratch.chosen[index]]["name"]

    paths = header[item]["nodes"]
    branches = scratch.branches[: table_size(paths)]
    branches[:] = _NO_BRANCH
    path = scratch.path
    size = 1
    for index in range(paths):
        length = 0
        above = scratch.ends[index]
        while above != _ROOT:
            path[length] = renamed[nodes[above]["item"]]
            length += path[length] > _DROPPED  # measured: a branch here is slower
            above = nodes[above]["up"]
        size = _insert(projection, size, branches, path, length, scratch.end_weights[index])
    _list_members(projection, size)


@inner_leaf
def tabulate(tree: Tree, item: int, kept: int, scratch: Scratch, table: Array) -> None:
    """In place of a small projection: entry m counts the records that hold `item` and the chosen items in mask m."""
    nodes, header = tree
    bit_of = scratch.renamed
    for other in range(item + 1, len(header)):
        bit_of[other] = 0
    for index in range(kept):
        bit_of[scratch.chosen[index]] = 1 << index
    table[: 1 << kept] = 0
    for index in range(header[item]["nodes"]):
        mask = 0
        above = scratch.ends[index]
        while above != _ROOT:
            mask |= bit_of[nodes[above]["item"]]
            above = nodes[above]["up"]
        table[mask] += scratch.end_weights[index] & COUNT
    _add_supersets(table, kept)


@inner_leaf
def _add_supersets(table: Array, bits: int) -> None:
    """Replace each entry by the sum over the masks that contain its own, one bit at a time."""
    for index in range(bits):
        bit = 1 << index
        for pair in range((1 << bits) // 2):
            lower_bits = pair & (bit - 1)
            without_bit = np.uint64(2 * pair - lower_bits)  # `pair`, with a 0 put in at `bit`
            table[without_bit] += table[without_bit + np.uint64(bit)]


@inner_leaf
def split(tree: Tree, item: int, min_count: int, scratch: Scratch, head: Array, size: int) -> tuple[int, int]:
    """Add `item` to the first `size` of `head`, and sort out the greater items that stay frequent with it.

    A perfect one, which is in every record of the projection, needs no recursion and joins `head` as ~name.
    The others go to `scratch.chosen`. Returns the new size of `head`, and how many were chosen.
    """
    header = tree.header
    weigh(tree, item, scratch)
    support = header[item]["weight"] & COUNT
    head[size] = header[item]["name"]
    size += 1
    kept = 0
    for other in range(item + 1, len(header)):
        together = scratch.weights[other] & COUNT
        if together == support:
            head[size] = ~header[other]["name"]
            size += 1
        elif together >= min_count:
            scratch.chosen[kept] = other
            kept += 1
    return size, kept
