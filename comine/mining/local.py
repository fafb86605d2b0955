"""Mining one data set."""

import math
from fractions import Fraction

import numpy as np

from comine.base.progress import Progress, Report, silent
from comine.base.ragged import Array
from comine.errors import PatternLimitError
from comine.mining import ladder, named
from comine.mining.interfaces import Frequent, Prepared
from comine.mining.itemsets.rules import find_rules
from comine.mining.judge import LocalJudge
from comine.mining.selection import Selection, select
from comine.results.findings import WHOLE
from comine.results.trimming import kth_count
from comine.study.options import Options


def mine_locally(records: Prepared, options: Options, report: Report = silent) -> Selection:
    if options.patterns:
        listed = named.listed(records.kind, options)
        counts = records.counter(listed.space).count(listed.patterns)
        return named.passing(listed.selection(counts), options, LocalJudge(options.threshold(len(records))))
    limit = options.pattern_limit(records.kind)
    threshold = options.threshold(len(records))
    if options.top_k and options.finds_rules:
        frequent = _with_top_rules(records, options, options.top_k, report)
    elif options.top_k:
        frequent = _top(records, options.top_k, options.max_size, limit, report)
    elif options.has_implications or options.max_size:
        frequent = records.mine(threshold, options.max_size, "all", limit, report)
    else:  # the miner can prune for --keep as it goes
        frequent = records.mine(threshold, None, options.keep, limit, report)
        return Selection(frequent, np.arange(frequent.patterns.height), None)
    return select(frequent, options, LocalJudge(), report)


def contrasted(selection: Selection, others: Prepared, options: Options) -> Selection:
    """With the patterns' counts among the other records, and only those that point to the target often enough."""
    kept = selection.kept
    selection = selection.with_others(others.counter(selection.frequent.space))
    if selection.others is None or not options.min_confidence:
        return selection
    counts = selection.frequent.counts[kept]
    confident = LocalJudge().confident(counts, counts + selection.others[kept], options.min_confidence)
    return selection._replace(kept=kept[confident])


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


def _with_top_rules(records: Prepared, options: Options, k: int, report: Report) -> Frequent:
    """All the patterns that are as common as the kth commonest rule."""

    def step_to(rung: int, room: ladder.Room) -> ladder.Step[tuple[Frequent, Array]]:
        min_count = max(math.ceil(ladder.support_at(rung) * len(records)), 1)
        frequent = records.mine(min_count, options.max_size, "all", room.patterns, _at_count(min_count, report))
        rules = find_rules(frequent, options.min_confidence or Fraction(0), LocalJudge(), room.rules)
        return ladder.Step((frequent, rules), frequent.patterns.height, len(rules), is_last=min_count == 1)

    frequent, rules = ladder.descend(step_to, k, options.pattern_limit(records.kind), counts_rules=True).found
    return frequent.where(frequent.counts >= kth_count(frequent.counts[rules[:, WHOLE]], k))


def _at_count(min_count: int, report: Report) -> Report:
    """A report that names the threshold, for a search that tries several."""

    def naming(progress: Progress) -> None:
        report(progress._replace(phase=f"at a count of {min_count:,}: {progress.phase}"))

    return naming
