"""The spanning-tree miner (after SPIN; Huan, Wang, Prins and Yang, 2004).

It grows the frequent trees depth first, each in its canonical form only, and searches each tree's class for the
graphs with cycles. For closed or maximal graphs, it leaves out the branches that `perfect` shows to have none.
A kernel does a bounded amount of work and hands back the trees that it has not reached, so threads share the
search evenly.
"""

from collections import Counter
from threading import Condition
from typing import NamedTuple

import numpy as np

from comine.base.kernel import THREADS, in_parallel
from comine.base.progress import Report, silent
from comine.base.ragged import Array, Ragged
from comine.errors import PatternLimitError
from comine.mining.graphs.classes import ITSELF, Goal
from comine.mining.graphs.excess import proves_too_many
from comine.mining.graphs.store import TYPE, TYPES_A_KEY, Store
from comine.mining.graphs.trees import Branch, Explored, explore, root_of
from comine.mining.watching import Gauge, Watch

# A vertex label to start from, or a branch that an earlier task handed back.
_Task = int | Branch


class Mined(NamedTuple):
    forms: Ragged
    counts: Array
    trees: int  # that were visited
    cyclic: int  # graphs with a cycle that were visited


def mine(store: Store, goal: Goal, report: Report = silent) -> Mined:
    """The search's first level has a branch for each key: the patterns whose canonical form starts with it."""
    watch = Watch(len(store.types.source) // TYPES_A_KEY, report)
    overall = watch.gauge()
    search = _SharedSearch(store, goal, overall)
    gauges = [watch.gauge() for _ in range(THREADS)]
    watch.run(lambda: in_parallel(search.work, gauges), lambda: proves_too_many(store, goal, overall.stop))
    if search.found > goal.limit:
        raise PatternLimitError

    nothing = np.empty(0, np.int64)
    forms = Ragged.joined(part.forms for part in search.parts)
    counts = np.concatenate([nothing, *(part.counts for part in search.parts)])
    hashes = np.concatenate([nothing, *(part.hashes for part in search.parts)])
    order = np.lexsort((forms.lengths, hashes))  # the threads' order differs from run to run
    trees = sum(part.trees for part in search.parts)
    cyclic = sum(part.cyclic for part in search.parts)
    return Mined(forms.take(order), counts[order], trees, cyclic)


class _SharedSearch:
    """The search is over when no task is left and no thread is busy with one, or once it is past the limit."""

    def __init__(self, store: Store, goal: Goal, overall: Gauge) -> None:
        self._store = store
        self._goal = goal
        self._overall = overall
        self._changed = Condition()  # guards all that follows
        self._tasks: list[_Task] = []
        self._busy = 0
        self._unfinished = Counter[int]()  # by key: the tasks, waiting or running, in its branch
        self.parts: list[Explored] = []
        self.found = 0
        for label in np.flatnonzero(store.types.leaving.lengths).tolist():
            self._add(label)

    def work(self, gauge: Gauge) -> None:
        """One thread's part."""
        while (task := self._take()) is not None:
            try:
                self._run(task, gauge)
            finally:
                with self._changed:
                    self._busy -= 1
                    self._changed.notify_all()

    def _take(self) -> _Task | None:
        """Waits while another thread may still hand back tasks."""
        with self._changed:
            self._changed.wait_for(lambda: self._tasks or not self._busy)
            if not self._tasks or self.found > self._goal.limit or self._overall.stop[0]:
                return None
            self._busy += 1
            return self._tasks.pop()

    def _run(self, task: _Task, gauge: Gauge) -> None:
        if isinstance(task, int):
            tree = root_of(self._store, task, self._goal.min_count)
            index = ITSELF
        else:
            tree, index = task
        goal = self._goal._replace(limit=self._goal.limit - self.found)
        part, branches = explore(self._store, tree, index, goal, gauge)
        with self._changed:
            self.parts.append(part)
            self.found += part.forms.height
            for branch in branches:
                self._add(branch)
            self._finish(task)

    def _add(self, task: _Task) -> None:
        self._tasks.append(task)
        for key in self._first_keys(task):
            self._unfinished[key] += 1

    def _finish(self, task: _Task) -> None:
        for key in self._first_keys(task):
            self._unfinished[key] -= 1
            if not self._unfinished[key]:
                self._overall.branches[0] += 1

    def _first_keys(self, task: _Task) -> list[int]:
        """The keys that a task's patterns can start with. A canonical form starts with the first type of its key."""
        if isinstance(task, int):
            kinds = self._store.types.leaving.row(task).tolist()
            return [kind // TYPES_A_KEY for kind in kinds if kind % TYPES_A_KEY == 0]
        tree, index = task
        first_edge = tree.pattern[0] if len(tree.pattern) else tree.extensions.edges[index]
        return [int(first_edge[TYPE]) // TYPES_A_KEY]
