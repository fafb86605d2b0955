"""The canonical form of a connected pattern: its greatest spanning tree, then the edges that close cycles.

A numbering of the vertices spells a spanning tree as steps (parent, type), one for each vertex after the first.
Of two spellings, the greater is the one that first takes a later parent, or else a lower type. So the greatest is
a depth-first one. Among the numberings that spell it, the canonical one gives the least sorted list of the other
edges, each written from its later vertex.

Every prefix of a canonical form is canonical. A graph's canonical tree is at least as great as that of any
spanning subgraph.
"""

from typing import NamedTuple

import numpy as np

from comine.base.kernel import kernel, leaf, mix, sort_span, with_room
from comine.base.ragged import Array
from comine.mining.graphs.store import Arcs, Types, pattern_arcs, put

_WORST = 2**62
_LOW = 2**32 - 1
_REMEMBERED = 4096


class _Walk(NamedTuple):
    """A numbering in progress. All but `number` go by depth, which is the number that is given there."""

    vertex: Array
    number: Array  # by vertex; -1 until it has one
    parent: Array
    cursor: Array  # the next arc of the parent to try
    best: Array  # the best step seen at this depth


@kernel
def canonical(pattern: Array, types: Types, keep_tree: bool) -> Array:
    """The canonical form. With `keep_tree`, no rows at all if the pattern's leading rows are not its tree.

    The search tries every numbering that ties with the best so far. Two numberings that spell the same graph
    show a symmetry, and then the branch where they part needs no more visits.
    """
    arcs = pattern_arcs(pattern, types)
    order, room = len(arcs.starts) - 1, np.empty((5, len(arcs.starts)), np.int64)
    walk = _Walk(room[0], room[1], room[2], room[3], room[4])
    for depth in range(order + 1):
        walk.number[depth], walk.best[depth] = -1, _WORST
        if keep_tree and 0 < depth < order:
            walk.best[depth] = _step(pattern[depth - 1, 0], pattern[depth - 1, 2])
    closing = len(pattern) - order + 1
    width = 1 + closing + order  # of a remembered numbering: a hash, the closing edges, the vertices
    seen, count, winner = np.empty(4 * width, np.int64), 0, 0
    depth, walk.cursor[0], walk.vertex[0] = 0, 0, 0
    while depth >= 0:
        if not _choose(arcs, walk, depth):
            depth -= 1
        elif depth + 1 < order:
            step = _next_step(arcs, walk, depth + 1)
            if step < walk.best[depth + 1]:
                if keep_tree:
                    return pattern[:0]
                walk.best[depth + 1 :], count, winner = _WORST, 0, 0
                walk.best[depth + 1] = step
            depth += step == walk.best[depth + 1]
        else:
            seen = with_room(seen, (count + 1) * width)
            _spell_closing(arcs, types, walk, seen[count * width : (count + 1) * width], closing)
            parting = _parting(seen, count, width, closing)
            while depth > parting:
                walk.number[walk.vertex[depth]] = -1
                depth -= 1
            if parting == order:
                better = _precedes(seen, count * width + 1, winner * width + 1, closing)
                winner = count if better else winner
                count += better or count < _REMEMBERED
    form = np.empty((len(pattern), 3), np.int32)
    for depth in range(1, order):
        put(form, depth - 1, -(walk.best[depth] >> 32), depth, walk.best[depth] & _LOW)
    for index in range(closing):
        edge = seen[winner * width + 1 + index]
        put(form, order - 1 + index, edge >> 47, edge >> 31 & 0xFFFF, edge & 0x7FFFFFFF)
    return form


@leaf
def _step(parent: int, kind: int) -> int:
    """Better steps are lower numbers."""
    return (-parent << 32) + kind


@leaf
def _next_step(arcs: Arcs, walk: _Walk, depth: int) -> int:
    """The best step that can follow. Notes its parent, and where the parent's arcs of that type begin."""
    parent = depth - 1
    while True:
        vertex = walk.vertex[parent]
        for arc in range(arcs.starts[vertex], arcs.starts[vertex + 1]):  # in rising order of type
            if walk.number[arcs.targets[arc]] < 0:
                walk.parent[depth], walk.cursor[depth], walk.vertex[depth] = parent, arc, arcs.targets[arc]
                return _step(parent, arcs.types[arc])
        parent = walk.parent[parent]


@leaf
def _choose(arcs: Arcs, walk: _Walk, depth: int) -> bool:
    """Give the number `depth` to the next vertex that the best step can reach, if there is another."""
    walk.number[walk.vertex[depth]] = -1
    chosen = -1
    if depth == 0:
        chosen = walk.cursor[0] if walk.cursor[0] < len(arcs.starts) - 1 else -1
        walk.cursor[0] += 1
    else:
        stop = arcs.starts[walk.vertex[walk.parent[depth]] + 1]
        while chosen < 0 and walk.cursor[depth] < stop and arcs.types[walk.cursor[depth]] == walk.best[depth] & _LOW:
            arc = walk.cursor[depth]
            walk.cursor[depth] += 1
            if walk.number[arcs.targets[arc]] < 0 and not _yields(arcs, walk, walk.vertex[walk.parent[depth]], arc):
                chosen = arcs.targets[arc]
    if chosen >= 0:
        walk.vertex[depth], walk.number[chosen] = chosen, depth
    return chosen >= 0


@leaf
def _yields(arcs: Arcs, walk: _Walk, hub: int, arc: int) -> bool:
    """Whether an arc leads to a leaf that should wait for a like one. Swapping two leaves changes only their own
    closing edges, so the one with the better ones goes first."""
    vertex = arcs.targets[arc]
    if not _hangs_on(arcs, vertex, hub):
        return False
    for rival in range(arcs.starts[hub], arcs.starts[hub + 1]):
        other = arcs.targets[rival]
        if (
            rival != arc
            and arcs.types[rival] == arcs.types[arc]
            and walk.number[other] < 0
            and _hangs_on(arcs, other, hub)
        ):
            mine, theirs = _least_lacking(arcs, vertex, other), _least_lacking(arcs, other, vertex)
            if theirs < mine or (theirs == mine and rival < arc):
                return True
    return False


@leaf
def _hangs_on(arcs: Arcs, vertex: int, hub: int) -> bool:
    hangs = True
    for arc in range(arcs.starts[vertex], arcs.starts[vertex + 1]):
        hangs &= arcs.targets[arc] == hub or arcs.targets[arc] == vertex
    return hangs


@leaf
def _least_lacking(arcs: Arcs, vertex: int, other: int) -> int:
    """The least arc of one leaf whose type the other lacks. Loops come last."""
    least = _WORST
    for arc in range(arcs.starts[vertex], arcs.starts[vertex + 1]):
        shared = False
        for twin in range(arcs.starts[other], arcs.starts[other + 1]):
            shared |= arcs.types[twin] == arcs.types[arc]
        if not shared:
            least = min(least, (arcs.targets[arc] == vertex) * 2**32 + arcs.types[arc])
    return least


@leaf
def _spell_closing(arcs: Arcs, types: Types, walk: _Walk, entry: Array, closing: int) -> None:
    count = 0
    for depth in range(len(arcs.starts) - 1):
        vertex = entry[1 + closing + depth] = walk.vertex[depth]
        for arc in range(arcs.starts[vertex], arcs.starts[vertex + 1] if count < closing else 0):
            end, kind = walk.number[arcs.targets[arc]], arcs.types[arc]
            in_tree = depth > 0 and end == walk.parent[depth] and types.reverse[kind] == walk.best[depth] & _LOW
            if end <= depth and not in_tree:
                count += 1
                entry[count] = depth << 47 | end << 31 | kind
    sort_span(entry, 1, 1 + closing)
    entry[0] = 0
    for index in range(closing):
        entry[0] = mix(entry[0] + entry[1 + index])


@leaf
def _parting(seen: Array, count: int, width: int, closing: int) -> int:
    """The depth at which the latest numbering parts from an earlier one of the same graph; else past the last."""
    latest = count * width
    for earlier in range(0, latest, width):
        same = 0
        while same < width and seen[earlier + same] == seen[latest + same]:
            same += 1
        if same > closing:
            return same - 1 - closing
    return width - 1 - closing


@leaf
def _precedes(values: Array, left: int, right: int, length: int) -> bool:
    for index in range(length):
        if values[left + index] != values[right + index]:
            return bool(values[left + index] < values[right + index])
    return False


@leaf
def same_rows(left: Array, right: Array) -> bool:
    same = len(left) == len(right)
    for edge in range(len(left) * same):
        for column in range(3):
            same &= left[edge, column] == right[edge, column]
    return same


@leaf
def hash_of(form: Array) -> int:
    total = 0
    for edge in range(len(form)):
        total = total * 0x1000193 + mix(form[edge, 0] << 47 | form[edge, 1] << 31 | form[edge, 2])
    return total


@kernel
def key_for(table: dict[int, int], forms: list[Array], form: Array) -> int:
    """The key under which `table` gives the place of `form` in `forms`, or would if it were there."""
    key = hash_of(form)
    while key in table and not same_rows(forms[table[key]], form):
        key += 1
    return key


@kernel
def growing_path(tree: Array) -> Array:
    """Marks the path from a canonical tree's root to its last vertex. It can stay canonical only by growing there."""
    marks, vertex = np.zeros(len(tree) + 1, np.bool_), len(tree)
    while vertex:
        marks[vertex], vertex = True, tree[vertex - 1, 0]
    marks[0] = True
    return marks
