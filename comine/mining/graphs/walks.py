"""Numberings of a pattern's vertices, one step at a time. `canonical` searches among them.

A step numbers one more vertex, and is a pair: the number of its parent, and the type of the arc from the parent.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import inner, inner_leaf
from comine.base.ragged import Array
from comine.mining.graphs.store import Arcs

WORST = 2**62  # a code that is higher than any other
UNNUMBERED = -1

# The code of a step has minus its parent above its type. So better steps have lower codes.
_TYPE_BITS = 32
_TYPE_MASK: int = 2**_TYPE_BITS - 1
_LOOP_RANK = 2**_TYPE_BITS  # puts a loop after every other arc
_NO_VERTEX = -1
_WALK_ARRAYS = 5


class Walk(NamedTuple):
    """A numbering in progress. All but `number` go by depth, which is the number that is given there."""

    vertex: Array
    number: Array  # by vertex, or UNNUMBERED
    parent: Array  # as a number
    cursor: Array  # the next arc of the parent to try; at depth 0, the next vertex
    best: Array  # the code of the best step seen at this depth


@inner
def new_walk(order: int) -> Walk:
    room = np.empty((_WALK_ARRAYS, order), np.int64)
    walk = Walk(room[0], room[1], room[2], room[3], room[4])
    for index in range(order):
        walk.number[index] = UNNUMBERED
        walk.best[index] = WORST
    walk.cursor[0] = 0
    walk.vertex[0] = 0
    return walk


@inner_leaf
def step_code(parent: int, kind: int) -> int:
    return (-parent << _TYPE_BITS) + kind


@inner_leaf
def step_parent(code: int) -> int:
    return -(code >> _TYPE_BITS)


@inner_leaf
def step_type(code: int) -> int:
    return code & _TYPE_MASK


@inner_leaf
def next_step(arcs: Arcs, walk: Walk, depth: int) -> int:
    """The best step that can give the number `depth`. Notes its parent, and where its arcs of that type begin.

    The pattern is connected, so some vertex on the way up to the root has an unnumbered neighbour.
    """
    parent = depth - 1
    while True:
        vertex = walk.vertex[parent]
        for arc in range(arcs.starts[vertex], arcs.starts[vertex + 1]):  # in rising order of type
            if walk.number[arcs.targets[arc]] == UNNUMBERED:
                walk.parent[depth] = parent
                walk.cursor[depth] = arc
                walk.vertex[depth] = arcs.targets[arc]
                return step_code(parent, arcs.types[arc])
        parent = walk.parent[parent]


@inner_leaf
def choose(arcs: Arcs, walk: Walk, depth: int) -> bool:
    """Pass the number `depth` on to the next vertex that the best step can reach. If there is none, nobody has it."""
    walk.number[walk.vertex[depth]] = UNNUMBERED
    chosen = _next_root(arcs, walk) if depth == 0 else _next_child(arcs, walk, depth)
    if chosen == _NO_VERTEX:
        return False
    walk.vertex[depth] = chosen
    walk.number[chosen] = depth
    return True


@inner_leaf
def _next_root(arcs: Arcs, walk: Walk) -> int:
    root: int = walk.cursor[0]
    walk.cursor[0] += 1
    return root if root < len(arcs.starts) - 1 else _NO_VERTEX


@inner_leaf
def _next_child(arcs: Arcs, walk: Walk, depth: int) -> int:
    """Move the cursor along the parent's arcs of the best step's type, past the next one that is worth taking."""
    hub = walk.vertex[walk.parent[depth]]
    stop = arcs.starts[hub + 1]
    kind = step_type(walk.best[depth])
    while walk.cursor[depth] < stop and arcs.types[walk.cursor[depth]] == kind:
        arc = walk.cursor[depth]
        walk.cursor[depth] += 1
        child: int = arcs.targets[arc]
        if walk.number[child] == UNNUMBERED and not _should_wait(arcs, walk, hub, arc):
            return child
    return _NO_VERTEX


@inner_leaf
def _should_wait(arcs: Arcs, walk: Walk, hub: int, arc: int) -> bool:
    """Whether an arc leads to a leaf that should be numbered after a like one.

    Swapping two leaves changes only their own closing edges, so the one with the better ones goes first. Of two
    equal leaves, the earlier does.
    """
    vertex = arcs.targets[arc]
    if not _hangs_on(arcs, vertex, hub):
        return False
    for rival in range(arcs.starts[hub], arcs.starts[hub + 1]):
        other = arcs.targets[rival]
        if rival == arc or arcs.types[rival] != arcs.types[arc]:
            continue
        if walk.number[other] != UNNUMBERED or not _hangs_on(arcs, other, hub):
            continue
        own_best = _least_lacking(arcs, vertex, other)
        other_best = _least_lacking(arcs, other, vertex)
        if other_best < own_best or (other_best == own_best and rival < arc):
            return True
    return False


@inner_leaf
def _hangs_on(arcs: Arcs, vertex: int, hub: int) -> bool:
    """Whether a vertex is a leaf: all its arcs lead to `hub`, or are loops."""
    hangs = True
    for arc in range(arcs.starts[vertex], arcs.starts[vertex + 1]):
        hangs &= arcs.targets[arc] == hub or arcs.targets[arc] == vertex
    return hangs


@inner_leaf
def _least_lacking(arcs: Arcs, vertex: int, other: int) -> int:
    """The rank of the least arc of one leaf whose type the other lacks, or WORST."""
    least = WORST
    for arc in range(arcs.starts[vertex], arcs.starts[vertex + 1]):
        shared = False
        for twin in range(arcs.starts[other], arcs.starts[other + 1]):
            shared |= arcs.types[twin] == arcs.types[arc]
        if not shared:
            loop_rank = _LOOP_RANK if arcs.targets[arc] == vertex else 0
            least = min(least, loop_rank + arcs.types[arc])
    return least
