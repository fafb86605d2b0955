"""Mining one data set, and the last steps that one site and two have in common."""

from collections.abc import Callable

import numpy as np

from comine.errors import PatternLimitError
from comine.findings import Selection
from comine.itemsets.rules import find_rules
from comine.lattice import Counter, Frequent, Judge, LocalJudge, Prepared, condense
from comine.ragged import Array
from comine.study import Keep, Options


def mine_locally(records: Prepared, options: Options) -> Selection:
    limit, threshold = options.pattern_limit(records.kind), options.threshold(len(records))
    if options.top_k is not None:
        frequent = _top(records, options.top_k, options.max_size, limit)
    elif options.min_confidence is None and options.max_size is None:  # the miner can prune for --keep as it goes
        frequent = records.mine(threshold, None, options.keep, limit)
        return Selection(frequent, np.arange(frequent.patterns.height), None)
    else:
        frequent = records.mine(threshold, options.max_size, "all", limit)
    return select(frequent, options, LocalJudge()).compact()


def select(frequent: Frequent, options: Options, judge: Judge) -> Selection:
    """From all the frequent patterns to those that were asked for, and their rules."""
    rules = None
    if options.min_confidence is not None:
        rules = find_rules(frequent, options.min_confidence, judge, options.pattern_limit("itemsets"))
    return Selection(frequent, np.flatnonzero(condense(frequent, options.keep, judge)), rules)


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


def commonest(records: Prepared, most: int, max_size: int | None) -> tuple[Frequent, int]:
    """All the patterns down to the lowest count at which there are at most `most`, and that count.

    The threshold falls by halves, and by bisection once an attempt has run past a few times `most`.
    """
    too_low, threshold = 0, max(records.vocabulary().values(), default=0) + 1
    frequent = records.mine(threshold, max_size, "all", most)
    while frequent.patterns.height <= most and threshold - too_low > 1:
        attempt = (threshold + too_low) // 2
        try:
            frequent, threshold = records.mine(attempt, max_size, "all", 2 * most + 100), attempt
        except PatternLimitError:
            too_low = attempt
    if frequent.patterns.height > most:
        threshold = int(np.partition(frequent.counts, -most - 1)[-most - 1]) + 1
    return frequent.where(frequent.counts >= threshold), threshold


def _top(records: Prepared, k: int, max_size: int | None, limit: int) -> Frequent:
    """One count below the longest list that is shorter than k, come the kth pattern and its ties."""
    _, threshold = commonest(records, min(k - 1, limit), max_size)
    return records.mine(max(threshold - 1, 1), max_size, "all", limit)
