"""The level-wise search, which needs only a space, a counter and a judge."""

import numpy as np

from comine.base.progress import Progress, Report, silent
from comine.errors import PatternLimitError
from comine.mining.condensing import condense
from comine.mining.interfaces import Counter, Frequent, Judge, Prepared
from comine.mining.judge import LocalJudge
from comine.study.options import Keep


def climb(
    seeds: Frequent, counter: Counter, judge: Judge, max_size: int | None, limit: int, report: Report
) -> Frequent:
    """All the frequent patterns, level by level from the frequent seeds. Candidates come from the space alone."""
    space = seeds.space
    levels = [seeds]
    found = seeds.patterns.height
    if found > limit:
        raise PatternLimitError
    while (level := levels[-1].patterns).height and len(levels) != max_size:
        witnesses = space.witnesses(level, max_size, limit)
        if witnesses.height and judge.any_frequent(counter.count(witnesses)):
            raise PatternLimitError
        parts = []
        for candidates in space.extend(level):
            report(Progress(f"level {len(levels) + 1}, with {found:,} patterns so far"))
            counts = counter.count(candidates)
            parts.append(Frequent(space, candidates, counts).where(judge.frequent(counts)))
            found += parts[-1].patterns.height
            if found > limit:
                raise PatternLimitError
        levels.append(Frequent.joined(space, parts))
    return Frequent.joined(space, levels)


def mine_by_counting(
    records: Prepared, min_count: int, max_size: int | None, keep: Keep, limit: int, report: Report = silent
) -> Frequent:
    """`Prepared.mine` for records that can only be counted."""
    judge = LocalJudge(min_count)
    supports = records.vocabulary()
    keys = sorted(key for key, support in supports.items() if support >= min_count)
    space = records.space(keys)
    seeds = Frequent(space, space.seeds(), np.array([supports[key] for key in keys], np.int64))
    frequent = climb(seeds, records.counter(space), judge, max_size, limit, report)
    return frequent.where(condense(frequent, keep, judge))
