"""The spanning-tree miner (after SPIN; Huan, Wang, Prins and Yang, 2004).

It grows the frequent trees depth first, each in its canonical form only, and searches each tree's class for the
graphs with cycles. A kernel does a bounded amount of work and hands back the trees that it has not reached, so
threads share the search evenly.
"""

from threading import Condition
from typing import NamedTuple

import numpy as np

from comine.base.kernel import THREADS, in_parallel, kernel
from comine.base.ragged import Array, Ragged
from comine.errors import PatternLimitError
from comine.mining.graphs.canonical import canonical, growing_path, hash_of
from comine.mining.graphs.classes import ALL, Goal, Harvest, Node, search_class, surveyed
from comine.mining.graphs.embeddings import grow, of_label
from comine.mining.graphs.store import NEW, Store, Types, packed, put, with_edge

_TURN = 200_000  # embeddings that a kernel handles before it hands back its work


class Mined(NamedTuple):
    forms: Ragged
    counts: Array
    visited: int  # graphs with a cycle


def mine(store: Store, goal: Goal) -> Mined:
    """A task is a label to start from, or a tree and the extension of it to visit."""
    tasks: list[int | tuple[Node, int]] = [*np.flatnonzero(store.types.leaving.lengths).tolist()]
    parts: list[tuple[Ragged, Array, int]] = []
    changed, busy, total = Condition(), 0, 0

    def can_go_on() -> bool:
        return bool(tasks) or not busy

    def work(_: int) -> None:
        nonlocal busy, total
        while True:
            with changed:
                changed.wait_for(can_go_on)
                if not tasks or total > goal.limit:
                    return
                task, busy = tasks.pop(), busy + 1
            try:
                node, index = (_root(store, task, goal), -1) if isinstance(task, int) else task
                forms, counts, visited, left = _explore(store, node, index, goal._replace(limit=goal.limit - total))
                with changed:
                    parts.append((forms, counts, visited))
                    tasks.extend(left)
                    total += forms.height
            finally:
                with changed:
                    busy -= 1
                    changed.notify_all()

    in_parallel(work, range(THREADS))
    if total > goal.limit:
        raise PatternLimitError
    forms = Ragged.joined(part[0] for part in parts)
    counts, hashes = np.concatenate([np.empty((0, 2), np.int64), *(part[1] for part in parts)]).T
    order = np.argsort(hashes)  # the threads' order differs from run to run
    return Mined(forms.take(order), counts[order], sum(part[2] for part in parts))


@kernel
def _root(store: Store, label: int, goal: Goal) -> Node:
    offsets = store.types.leaving.offsets
    candidates = np.empty((offsets[label + 1] - offsets[label], 3), np.int32)
    count = _own_extensions(store.types, 0, label, 0, candidates, 0)
    return surveyed(store, candidates[:0], of_label(store, label), candidates[:count], goal.min_count)


@kernel
def _explore(store: Store, start: Node, first: int, goal: Goal) -> tuple[Ragged, Array, int, list[tuple[Node, int]]]:
    """Returns the forms found, each one's count and hash, the graphs visited, and the tasks left."""
    harvest = Harvest([start.pattern][:0], [0][:0])
    stack, spent, visited = [(start, first)], 0, 0
    while stack and spent < _TURN and len(harvest.counts) <= goal.limit:
        tree, index = stack.pop()
        if index >= 0:
            tree = _child(store, tree, tree.extensions[index], goal)
        spent += 100 + len(tree.found.rows)
        visited += search_class(store, tree, goal, harvest)
        for index in range(len(tree.extensions) * (len(tree.pattern) < goal.max_size)):
            if _stays_canonical(tree.pattern, tree.extensions[index], store.types):
                stack.append((tree, index))
    figures = np.empty((len(harvest.counts), 2), np.int64)
    for row, form in enumerate(harvest.forms):
        figures[row, 0], figures[row, 1] = harvest.counts[row], hash_of(form)
    return packed(harvest.forms), figures, visited, stack


@kernel
def _stays_canonical(tree: Array, extension: Array, types: Types) -> bool:
    if extension[1] != NEW or not growing_path(tree)[extension[0]]:
        return False
    return len(canonical(with_edge(tree, extension), types, True)) > 0


@kernel
def _child(store: Store, parent: Node, extension: Array, goal: Goal) -> Node:
    """Grow a tree by a leaf. An extension that does not start at the leaf must have been frequent before.

    When all patterns are wanted, extensions that no canonical descendant can have are not counted at all.
    """
    types, tree = store.types, with_edge(parent.pattern, extension)
    leaf, label = len(tree), types.source[types.reverse[extension[2]]]
    path, least = growing_path(tree), tree[0, 2] * (goal.keep == ALL)
    room = 2 * len(parent.extensions) + types.leaving.offsets[label + 1] - types.leaving.offsets[label]
    candidates, count = np.empty((room, 3), np.int32), 0
    for index in range(len(parent.extensions)):
        u, v, kind = parent.extensions[index, 0], parent.extensions[index, 1], parent.extensions[index, 2]
        if goal.keep == ALL and v == NEW and not (path[u] and min(kind, types.reverse[kind]) >= least):
            continue
        count = put(candidates, count, u, v, kind)
        if v == NEW and types.source[types.reverse[kind]] == label and (u != extension[0] or kind != extension[2]):
            count = put(candidates, count, leaf, u, types.reverse[kind])
    count = _own_extensions(types, leaf, label, least, candidates, count) * (leaf < goal.max_size)
    return surveyed(
        store, tree, grow(store, parent.pattern, parent.found, extension), candidates[:count], goal.min_count
    )


@kernel
def _own_extensions(types: Types, vertex: int, label: int, least: int, candidates: Array, count: int) -> int:
    """Add a vertex's loops, and its edges to a new vertex from type `least` on."""
    for kind in types.leaving.values[types.leaving.offsets[label] : types.leaving.offsets[label + 1]]:
        if types.loop[kind] or min(kind, types.reverse[kind]) >= least:
            count = put(candidates, count, vertex, vertex if types.loop[kind] else NEW, kind)
    return count
