"""The spanning-tree miner (after SPIN; Huan, Wang, Prins and Yang, 2004).

It grows the frequent trees depth first, each in its canonical form only, and searches each tree's class for the
graphs with cycles. A kernel does a bounded amount of work and hands back the trees that it has not reached, so
threads share the search evenly.
"""

from threading import Condition
from typing import NamedTuple

import numpy as np

from comine.base.kernel import THREADS, in_parallel
from comine.base.ragged import Array, Ragged
from comine.errors import PatternLimitError
from comine.mining.graphs.classes import ITSELF, Goal
from comine.mining.graphs.store import Store
from comine.mining.graphs.trees import Branch, Explored, explore, root_of

# A vertex label to start from, or a branch that an earlier task handed back.
_Task = int | Branch


class Mined(NamedTuple):
    forms: Ragged
    counts: Array
    visited: int  # graphs with a cycle


def mine(store: Store, goal: Goal) -> Mined:
    search = _SharedSearch(store, goal)
    in_parallel(lambda _: search.work(), range(THREADS))
    if search.found > goal.limit:
        raise PatternLimitError
    nothing = np.empty(0, np.int64)
    forms = Ragged.joined(part.forms for part in search.parts)
    counts = np.concatenate([nothing, *(part.counts for part in search.parts)])
    hashes = np.concatenate([nothing, *(part.hashes for part in search.parts)])
    order = np.argsort(hashes)  # the threads' order differs from run to run
    return Mined(forms.take(order), counts[order], sum(part.visited for part in search.parts))


class _SharedSearch:
    """The search is over when no task is left and no thread is busy with one, or once it is past the limit."""

    def __init__(self, store: Store, goal: Goal) -> None:
        self._store = store
        self._goal = goal
        self._changed = Condition()  # guards all that follows
        self._tasks: list[_Task] = [*np.flatnonzero(store.types.leaving.lengths).tolist()]
        self._busy = 0
        self.parts: list[Explored] = []
        self.found = 0

    def work(self) -> None:
        """One thread's part."""
        while (task := self._take()) is not None:
            try:
                self._run(task)
            finally:
                with self._changed:
                    self._busy -= 1
                    self._changed.notify_all()

    def _take(self) -> _Task | None:
        """Waits while another thread may still hand back tasks."""
        with self._changed:
            self._changed.wait_for(lambda: self._tasks or not self._busy)
            if not self._tasks or self.found > self._goal.limit:
                return None
            self._busy += 1
            return self._tasks.pop()

    def _run(self, task: _Task) -> None:
        if isinstance(task, int):
            task = (root_of(self._store, task, self._goal.min_count), ITSELF)
        goal = self._goal._replace(limit=self._goal.limit - self.found)
        part, branches = explore(self._store, *task, goal)
        with self._changed:
            self.parts.append(part)
            self._tasks.extend(branches)
            self.found += part.forms.height
