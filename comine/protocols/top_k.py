"""`--top-k` in `discover`: a search at each of some rungs of a public ladder, with nothing counted or judged twice.

The sites learn what was frequent at each step. A step that would find too much is given up before that is opened.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from comine.base.progress import Progress
from comine.base.ragged import Array, Ragged, ranges
from comine.errors import CheckError
from comine.mining import ladder
from comine.mining.interfaces import Frequent
from comine.mining.levels import climb
from comine.mining.selection import Selection
from comine.protocols.floor import FlooredRecords
from comine.protocols.judge import JointJudge, judge_of
from comine.protocols.selection import with_rules
from comine.protocols.session import Session
from comine.protocols.vocabulary import Vocabulary
from comine.results.bands import Banded

_NEVER = np.iinfo(np.int32).max
_KNOWN = np.dtype([("count", np.int64), ("holds_from", np.int32), ("fails_until", np.int32)])


class Descent:
    def __init__(self, session: Session, records: FlooredRecords) -> None:
        self._session = session
        self._records = records
        self._vocabulary = Vocabulary(session, records)
        self._labels = _unjudged(self._vocabulary.counts)
        # Keys are only ever appended, so that a pattern's row stays the same from step to step.
        self._places = np.empty(0, np.int64)
        self._space = records.space([])
        self.counter = records.counter(self._space)
        self._memory = _Memory()
        self._rungs: list[int] = []  # of the steps that were not given up
        self._reached_floor = False

    def top(self, k: int) -> tuple[Selection, JointJudge]:
        """All that is frequent at the last step, with its rules, and that step's judge."""
        options = self._session.options
        limit = options.pattern_limit(self._records.kind)
        return ladder.descend(self._step_to, k, limit, options.finds_rules).found

    def bands(self, patterns: Ragged) -> Banded:
        """The step at which each pattern came in, as a band of its support."""
        rungs = np.array(self._rungs[::-1])
        lower_ends = np.array([float(ladder.support_at(rung)) for rung in rungs])
        if self._reached_floor:
            lower_ends[0] = 0
        came_in = self._memory.known[self._memory.rows_of(patterns)]["holds_from"]
        steps_held = (came_in[:, None] <= rungs).sum(axis=1)
        return Banded(lower_ends, (steps_held - 1).astype(np.uint8))

    def _step_to(self, rung: int, room: ladder.Room) -> ladder.Step[tuple[Selection, JointJudge]]:
        session = self._session
        judge, at_floor = self._judge_at(rung)

        def report(progress: Progress) -> None:
            session.report(progress._replace(phase=f"at {float(ladder.support_at(rung)):.4%}: {progress.phase}"))

        report(Progress("finding the frequent labels"))
        seeds = self._seeds(_Verdicts(judge, rung, room.patterns))
        verdicts = _Verdicts(judge, rung, room.patterns - seeds.patterns.height)
        sieve = partial(self._sieve, verdicts)
        frequent = climb(seeds, self.counter, judge, session.options.max_size, room.patterns, report, sieve)
        selection = with_rules(session, self._records, frequent, judge, room.rules)

        self._rungs.append(rung)
        self._reached_floor = at_floor
        rules = None if selection.rules is None else len(selection.rules)
        return ladder.Step((selection, judge), frequent.patterns.height, rules, at_floor)

    def _judge_at(self, rung: int) -> tuple[JointJudge, bool]:
        """A rung below the floor has the floor as its threshold. Also returns whether this one is."""
        session = self._session
        floor = max(session.floors.sizes)
        if support := ladder.support_at(rung):
            judge = judge_of(session, self._records, replace(session.options, top_k=None, min_support=support))
            if not judge.threshold.is_below(floor):
                return judge, False
        return judge_of(session, self._records, replace(session.options, top_k=None, min_count=floor)), True

    def _seeds(self, verdicts: "_Verdicts") -> Frequent:
        frequent = verdicts.of(self._labels, np.arange(len(self._labels)))
        new = np.setdiff1d(np.flatnonzero(frequent), self._places)
        if len(new):
            keys = self._vocabulary.keys_at(new)
            if not set(keys).isdisjoint(self._space.keys):
                raise CheckError("a name for two places")
            order = np.argsort(np.array(keys, object))  # the order of the places is no part of the result
            self._places = np.append(self._places, new[order])
            self._space = self._records.space([*self._space.keys, *sorted(keys)])
            self.counter = self._records.counter(self._space)
        seeds = Frequent(self._space, self._space.seeds(), self._labels["count"][self._places])
        self._memory.store(seeds.patterns, self._labels[self._places])
        return seeds.where(frequent[self._places])

    def _sieve(self, verdicts: "_Verdicts", candidates: Ragged) -> Frequent:
        memory = self._memory
        unseen = candidates.where(memory.rows_of(candidates) < 0)
        if unseen.height:
            memory.store(unseen, _unjudged(self.counter.count(unseen)))
        rows = memory.rows_of(candidates)
        frequent = verdicts.of(memory.known, rows)
        return Frequent(self._space, candidates, memory.known["count"][rows]).where(frequent)


def _unjudged(counts: Array) -> Array:
    known = np.empty(len(counts), _KNOWN)
    known["count"] = counts
    known["holds_from"] = _NEVER
    known["fails_until"] = -1
    return known


class _Verdicts:
    """Says what is frequent at one rung. It asks the judge only where earlier steps have not settled that."""

    def __init__(self, judge: JointJudge, rung: int, room: int) -> None:
        self._judge = judge
        self._rung = rung
        self._room = room

    def of(self, known: Array, rows: Array) -> Array:
        """Notes the new verdicts in `known`. Raises PatternLimitError, with none opened, if they pass the room."""
        rung = self._rung
        settled_frequent = known["holds_from"][rows] <= rung
        in_doubt = rows[~settled_frequent & (known["fails_until"][rows] < rung)]
        self._room -= int(settled_frequent.sum())
        passed = self._judge.frequent_within(known["count"][in_doubt], self._room)
        self._room -= int(passed.sum())
        known["holds_from"][in_doubt[passed]] = rung
        known["fails_until"][in_doubt[~passed]] = rung
        frequent: Array = known["holds_from"][rows] <= rung
        return frequent


class _Memory:
    """What is known of each pattern that has been counted, sorted by a 64-bit hash of its row."""

    def __init__(self) -> None:
        self._hashes = np.empty(0, np.uint64)
        self.known = np.empty(0, _KNOWN)

    def rows_of(self, patterns: Ragged) -> Array:
        """−1 for a pattern that is not here."""
        hashes = _hashes(patterns)
        rows = np.searchsorted(self._hashes, hashes)
        present = rows < len(self._hashes)
        present[present] = self._hashes[rows[present]] == hashes[present]
        return np.where(present, rows, -1)

    def store(self, patterns: Ragged, known: Array) -> None:
        rows = self.rows_of(patterns)
        self.known[rows[rows >= 0]] = known[rows >= 0]
        hashes = _hashes(patterns)[rows < 0]
        order = np.argsort(hashes)
        places = np.searchsorted(self._hashes, hashes[order])
        self._hashes = np.insert(self._hashes, places, hashes[order])
        self.known = np.insert(self.known, places, known[rows < 0][order])


def _hashes(patterns: Ragged) -> Array:
    """Each value and its place in the row go through SplitMix64's mixing, and a row's results are added up."""
    if not patterns.height:
        return np.empty(0, np.uint64)
    places = ranges(np.ones(patterns.height, np.int64), patterns.lengths)
    mixed = (places << 32 | patterns.values).astype(np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ mixed >> np.uint64(shift)) * np.uint64(factor)
    hashes: Array = np.add.reduceat(mixed ^ mixed >> np.uint64(31), patterns.offsets[:-1])
    return hashes
