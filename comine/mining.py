"""Mining one data set, and the last steps that one site and two have in common."""

import numpy as np

from comine.errors import PatternLimitError
from comine.findings import Selection
from comine.itemsets.rules import find_rules
from comine.lattice import Frequent, Judge, LocalJudge, Prepared, condense
from comine.study import Options


def mine_locally(records: Prepared, options: Options) -> Selection:
    limit, threshold = options.pattern_limit(records.kind), options.threshold(len(records))
    if options.top_k is not None:
        frequent = _top(records, options.top_k, options.max_size, limit)
    elif options.min_confidence is None and options.max_size is None:  # the miner can prune for --keep as it goes
        frequent = records.mine(threshold, None, options.keep, limit)
        return Selection(frequent, np.arange(frequent.patterns.height), None)
    else:
        frequent = records.mine(threshold, options.max_size, "all", limit)
    return select(frequent, options, LocalJudge())


def select(frequent: Frequent, options: Options, judge: Judge) -> Selection:
    """From all the frequent patterns to those that were asked for, and their rules."""
    rules = None
    if options.min_confidence is not None:
        rules = find_rules(frequent, options.min_confidence, judge, options.pattern_limit("itemsets"))
    return Selection(frequent, np.flatnonzero(condense(frequent, options.keep, judge)), rules).compact()


def descend(records: Prepared, enough: int, most: int, max_size: int | None) -> tuple[Frequent, int]:
    """Lower the threshold until `enough` patterns are frequent, or until one more step would pass `most`.

    Returns the frequent patterns and the threshold. No attempt enumerates more than `most` patterns.
    """
    too_low, threshold = 0, max(records.vocabulary().values(), default=0) + 1
    frequent = records.mine(threshold, max_size, "all", most)
    while frequent.patterns.height < enough and threshold - too_low > 1:
        attempt = (threshold + too_low) // 2
        try:
            frequent, threshold = records.mine(attempt, max_size, "all", most), attempt
        except PatternLimitError:
            too_low = attempt
    return frequent, threshold


def _top(records: Prepared, k: int, max_size: int | None, limit: int) -> Frequent:
    frequent, threshold = descend(records, k, min(4 * k + 1000, limit), max_size)
    if frequent.patterns.height < k and threshold > 1:  # a great many ties
        frequent = records.mine(threshold - 1, max_size, "all", limit)
    if frequent.patterns.height <= k:
        return frequent
    return frequent.where(frequent.counts >= np.partition(frequent.counts, -k)[-k])
