"""Mining one data set."""

import numpy as np

from comine.errors import PatternLimitError
from comine.mining.interfaces import Frequent, Prepared
from comine.mining.judge import LocalJudge
from comine.mining.selection import Selection, select
from comine.study.options import Options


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
