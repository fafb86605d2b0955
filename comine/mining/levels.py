"""The level-wise search, which needs only a space and a counter."""

from collections.abc import Callable

import numpy as np

from comine.base.ragged import Array
from comine.errors import PatternLimitError
from comine.mining.condensing import condense
from comine.mining.interfaces import Counter, Frequent, Prepared
from comine.mining.judge import LocalJudge
from comine.study.options import Keep


def climb(
    seeds: Frequent,
    counter: Counter,
    which_frequent: Callable[[Array], Array],
    any_frequent: Callable[[Array], bool],
    max_size: int | None,
    limit: int,
) -> Frequent:
    """All the frequent patterns, level by level from the frequent seeds. Candidates come from the space alone."""
    space, levels, found = seeds.space, [seeds], seeds.patterns.height
    while (level := levels[-1].patterns).height and len(levels) != max_size and found <= limit:
        witnesses, parts = space.witnesses(level, max_size, limit), []
        if witnesses.height and any_frequent(counter.count(witnesses)):
            raise PatternLimitError
        for candidates in space.extend(level):
            counts = counter.count(candidates)
            parts.append(Frequent(space, candidates, counts).where(which_frequent(counts)))
            if (found := found + parts[-1].patterns.height) > limit:
                break
        levels.append(Frequent.joined(space, parts))
    if found > limit:
        raise PatternLimitError
    return Frequent.joined(space, levels)


def mine_by_counting(records: Prepared, min_count: int, max_size: int | None, keep: Keep, limit: int) -> Frequent:
    """`Prepared.mine` for records that can only be counted."""
    supports = dict(sorted((key, support) for key, support in records.vocabulary().items() if support >= min_count))
    space = records.space(list(supports))
    seeds = Frequent(space, space.seeds(), np.array(list(supports.values()), np.int64))
    frequent = climb(
        seeds,
        records.counter(space),
        lambda counts: counts >= min_count,
        lambda counts: counts.max() >= min_count,
        max_size,
        limit,
    )
    return frequent.where(condense(frequent, keep, LocalJudge()))
