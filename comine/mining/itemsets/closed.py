"""The search for closed itemsets (after FPclose).

A prefix with its perfect items is closed, unless a set already found holds it and has the same records. Then nothing
in its branch is closed either. Equal records have equal weights, so only the sets of that weight need a look.
"""

import numpy as np

from comine.base.kernel import inner_leaf, kernel, mix, with_room
from comine.base.ragged import Array
from comine.mining.itemsets.found import FIRST_ROOM, NONE, Found, absorb_perfect, is_covered, no_sets, with_set
from comine.mining.itemsets.fptree import Tree, project, scratch_for, split
from comine.mining.watching import Gauge

_BUCKETS = 2**20


@kernel
def closed_itemsets(root: Tree, min_count: int, limit: int, gauge: Gauge) -> tuple[Found, int]:
    """The sets, and how many they are. Stops once past `limit`. Each is chained into the bucket of its weight."""
    scratch = scratch_for(root)
    head = np.empty(len(root.header), np.int32)
    marks = np.zeros(len(root.header), np.bool_)
    found = no_sets()
    count = 0
    latest = np.empty(_BUCKETS, np.int32)  # by bucket: its latest set
    latest[:] = NONE
    earlier = np.empty(FIRST_ROOM, np.int32)  # by set: the one before it in its bucket
    rivals = np.empty(FIRST_ROOM, np.int32)

    stack = [(root, 0, 0)]  # a tree, its next item, and the size of its head
    while stack and count <= limit and not gauge.stop[0]:
        tree, item, parent_size = stack.pop()
        gauge.patterns[0] = count
        if len(stack) == 0:
            gauge.branches[0] = item
        if item >= len(tree.header):
            continue
        stack.append((tree, item + 1, parent_size))
        size, kept = split(tree, item, min_count, scratch, head, parent_size)
        absorb_perfect(head, parent_size, size)

        weight = tree.header[item]["weight"]
        bucket = mix(weight) % _BUCKETS
        listed = _list_of_weight(found, earlier, latest[bucket], weight, rivals)
        if is_covered(found, rivals, 0, listed, head, size, marks):
            continue

        found = with_set(found, count, head, size, weight)
        rivals = with_room(rivals, count + 1)
        earlier = with_room(earlier, count + 1)
        earlier[count] = latest[bucket]
        latest[bucket] = count
        count += 1
        if kept:
            stack.append((project(tree, item, kept, scratch), 0, size))
    return found, count


@inner_leaf
def _list_of_weight(found: Found, earlier: Array, latest: int, weight: int, rivals: Array) -> int:
    """List in `rivals` the sets of this weight in the chain from `latest`. Returns how many they are."""
    listed = 0
    rival = latest
    while rival != NONE:
        if found.weights[rival] == weight:
            rivals[listed] = rival
            listed += 1
        rival = earlier[rival]
    return listed
