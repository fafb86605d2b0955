"""The level-wise search, which needs only a space, a counter and a judge."""

from collections.abc import Callable

import numpy as np

from comine.base.progress import Progress, Report, silent
from comine.base.ragged import Array, Ragged
from comine.errors import PatternLimitError
from comine.mining.condensing import condense
from comine.mining.interfaces import Counter, Frequent, Judge, Prepared, Request, Search
from comine.mining.judge import LocalJudge
from comine.study.kinds import KINDS
from comine.study.options import Keep


def climb(
    seeds: Frequent,
    counter: Counter,
    judge: Judge,
    max_size: int | None,
    limit: int,
    report: Report,
    sieve: Callable[[Ragged], Frequent] | None = None,
) -> Frequent:
    """All the frequent patterns, level by level from the frequent seeds. Candidates come from the space alone.

    Each report follows from the judge's answers so far: it counts the patterns of a level that have been extended.
    A `sieve` keeps the frequent ones of a batch of candidates, in the place of counting and judging each.
    """
    space = seeds.space

    def count_and_judge(candidates: Ragged) -> Frequent:
        counts = counter.count(candidates)
        return Frequent(space, candidates, counts).where(judge.frequent(counts))

    sieve = sieve or count_and_judge
    levels = [seeds]
    found = seeds.patterns.height
    if found > limit:
        raise PatternLimitError
    while (level := levels[-1].patterns).height and len(levels) != max_size:
        witnesses = space.witnesses(level, max_size, limit)
        if witnesses and judge.any_frequent(counter.witness_counts(witnesses)):
            raise PatternLimitError
        parts = []
        extended = 0
        for candidates in space.extend(level):
            report(Progress(f"level {len(levels) + 1}, with {found:,} patterns so far", extended, level.height))
            parts.append(sieve(candidates))
            found += parts[-1].patterns.height
            if found > limit:
                raise PatternLimitError
            extended = _row_of_prefix(level, candidates.row(candidates.height - 1)) + 1
        levels.append(Frequent.joined(space, parts))
    return Frequent.joined(space, levels)


def _row_of_prefix(level: Ragged, candidate: Array) -> int:
    """The row of `level` that a candidate begins with."""
    matrix = level.values.reshape(level.height, -1)
    rows = np.arange(level.height)
    for column in reversed(range(matrix.shape[1])):  # the last tells most rows apart
        rows = rows[matrix[rows, column] == candidate[column]]
    return int(rows[0])


def search(seeds: Frequent, counter: Counter, judge: Judge, request: Request, report: Report) -> Frequent:
    """Implements `interfaces.Search` for any kind of pattern."""
    frequent = climb(seeds, counter, judge, request.max_size, request.limit, report)
    return frequent.where(condense(frequent, "maximal", judge)) if request.only_maximal else frequent


def mine_by_counting(
    records: Prepared, min_count: int, max_size: int | None, keep: Keep, limit: int, report: Report = silent
) -> Frequent:
    """`Prepared.mine` for records that can only be counted."""
    judge = LocalJudge(min_count)
    supports = records.vocabulary()
    keys = sorted(key for key, support in supports.items() if support >= min_count)
    space = records.space(keys)
    seeds = Frequent(space, space.seeds(), np.array([supports[key] for key in keys], np.int64))
    search_of_kind: Search = KINDS[records.kind].search.load()
    frequent = search_of_kind(seeds, records.counter(space), judge, Request(max_size, limit, keep == "maximal"), report)
    return frequent.where(condense(frequent, keep, judge)) if keep == "closed" else frequent
