"""Mining one data set, and the last steps that one site and two have in common."""

import numpy as np

from comine.errors import PatternLimitError
from comine.findings import Findings
from comine.itemsets.rules import find_rules
from comine.lattice import Frequent, Judge, LocalJudge, Records, condense
from comine.study import Options


def mine_locally(records: Records, options: Options) -> Findings:
    """Answer a question about prepared records."""
    limit, threshold = options.pattern_limit(records.kind), options.threshold(len(records))
    if options.top_k is None and options.min_confidence is None:
        space, patterns, counts = records.mine(threshold, options.max_size, options.keep, limit)
        kept = np.arange(patterns.height)
        return Findings(records.kind, space.labels, patterns, kept, counts=np.append(counts, len(records)))
    if options.top_k is None:
        frequent = records.mine(threshold, options.max_size, "all", limit)
    else:
        frequent = _top(records, options.top_k, options.max_size, limit)
    return conclude(records, frequent, options, LocalJudge())


def conclude(records: Records, frequent: Frequent, options: Options, judge: Judge) -> Findings:
    """From all the frequent patterns to those that were asked for and their rules, with this site's counts."""
    rules = None
    if options.min_confidence is not None:
        rules = find_rules(frequent, options.min_confidence, judge, options.pattern_limit(records.kind))
    kept = np.flatnonzero(condense(frequent, options.keep, judge))
    counts = np.append(frequent.counts, len(records))
    return Findings(records.kind, frequent.space.labels, frequent.patterns, kept, rules, counts).compact()


def descend(records: Records, enough: int, most: int, max_size: int | None) -> tuple[Frequent, int]:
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


def _top(records: Records, k: int, max_size: int | None, limit: int) -> Frequent:
    frequent, threshold = descend(records, k, min(4 * k + 1000, limit), max_size)
    if frequent.patterns.height < k and threshold > 1:  # a great many ties
        frequent = records.mine(threshold - 1, max_size, "all", limit)
    if frequent.patterns.height <= k:
        return frequent
    return frequent.where(frequent.counts >= np.partition(frequent.counts, -k)[-k])
