"""Mining one data set."""

import numpy as np

from comine.base.progress import Progress, Report, silent
from comine.errors import PatternLimitError
from comine.mining.interfaces import Frequent, Prepared
from comine.mining.judge import LocalJudge
from comine.mining.selection import Selection, select
from comine.study.options import Options


def mine_locally(records: Prepared, options: Options, report: Report = silent) -> Selection:
    limit = options.pattern_limit(records.kind)
    threshold = options.threshold(len(records))
    if options.top_k is not None:
        frequent = _top(records, options.top_k, options.max_size, limit, report)
    elif options.min_confidence is None and options.max_size is None:  # the miner can prune for --keep as it goes
        frequent = records.mine(threshold, None, options.keep, limit, report)
        return Selection(frequent, np.arange(frequent.patterns.height), None)
    else:
        frequent = records.mine(threshold, options.max_size, "all", limit, report)
    return select(frequent, options, LocalJudge(), report).compact()


def commonest(
    records: Prepared, most: int, max_size: int | None, least: int = 1, report: Report = silent
) -> tuple[Frequent, int]:
    """All the patterns down to the lowest count, from `least` up, at which there are at most `most`; and that count.

    The threshold falls by halves, and by bisection once an attempt has run past a few times `most`.
    """
    too_low = least - 1
    threshold = max(records.vocabulary().values(), default=too_low) + 1
    attempt_limit = 2 * most + 100
    frequent = records.mine(threshold, max_size, "all", most)
    while frequent.patterns.height <= most and threshold - too_low > 1:
        attempt = (threshold + too_low) // 2
        try:
            frequent = records.mine(attempt, max_size, "all", attempt_limit, _at_count(attempt, report))
            threshold = attempt
        except PatternLimitError:
            too_low = attempt
    if frequent.patterns.height > most:
        first_left_out = np.partition(frequent.counts, -most - 1)[-most - 1]
        threshold = int(first_left_out) + 1
    return frequent.where(frequent.counts >= threshold), threshold


def _top(records: Prepared, k: int, max_size: int | None, limit: int, report: Report) -> Frequent:
    """One count below the longest list that is shorter than k, come the kth pattern and its ties."""
    _, threshold = commonest(records, min(k - 1, limit), max_size, report=report)
    min_count = max(threshold - 1, 1)
    return records.mine(min_count, max_size, "all", limit, _at_count(min_count, report))


def _at_count(min_count: int, report: Report) -> Report:
    """A report that names the threshold, for a search that tries several."""

    def naming(progress: Progress) -> None:
        report(progress._replace(phase=f"at a count of {min_count:,}: {progress.phase}"))

    return naming
