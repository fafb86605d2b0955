"""`discover`: all the sites learn the patterns and rules of the union.

Every candidate follows from patterns that are already public, so what is opened follows from the output. The
exceptions are the extras of comine/study/extras.py.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from comine.base.progress import Progress
from comine.base.ragged import Ragged
from comine.mining import named
from comine.mining.interfaces import Frequent, Request, Search
from comine.mining.selection import Selection
from comine.protocols.figures import for_analyst
from comine.protocols.floor import FlooredCounter, FlooredRecords
from comine.protocols.judge import JointJudge, judge_of
from comine.protocols.selection import beyond_chance, leading_to_target, with_rules
from comine.protocols.session import Outcome, Session
from comine.protocols.top_k import Descent
from comine.protocols.vocabulary import Vocabulary
from comine.results.bands import Banded
from comine.results.findings import Findings
from comine.study.kinds import KINDS


class _Search(NamedTuple):
    selection: Selection
    judge: JointJudge
    counter: FlooredCounter
    bands_of: Callable[[Ragged], Banded] | None = None  # if the search itself shows a band of each support
    is_condensed: bool = False


def discover(session: Session, records: FlooredRecords) -> Outcome:
    options = session.options
    session.check_confidence()
    session.state_size(len(records) + len(records.others or ()))
    search = _search(session, records)

    session.report(Progress(f"concluding, with {search.selection.frequent.patterns.height:,} patterns"))
    selection = search.selection if search.is_condensed else search.selection.condensed(options, search.judge)
    counter_of_others = None
    if records.others is not None:
        counter_of_others = records.others.counter(selection.frequent.space)
        selection = leading_to_target(session, records, selection.with_others(counter_of_others), search.judge)
    selection = selection.for_result(options)

    own = _own_findings(session, records, selection, search.counter, counter_of_others)
    shared = for_analyst(session, records, own, selection)
    if search.bands_of and options.reveal == "verdicts":
        shared = replace(shared, bands={"support": search.bands_of(selection.frequent.patterns)})
    return Outcome(own, shared)


def _search(session: Session, records: FlooredRecords) -> _Search:
    options = session.options
    if options.top_k:
        descent = Descent(session, records)
        selection, judge = descent.top(options.top_k)
        return _Search(selection, judge, descent.counter, descent.bands)
    judge = judge_of(session, records, options)
    if options.has_threshold:
        judge.threshold.check_floor(max(session.floors.sizes))
    return _of_named(session, records, judge) if options.patterns else _at_threshold(session, records, judge)


def _at_threshold(session: Session, records: FlooredRecords, judge: JointJudge) -> _Search:
    options = session.options
    limit = options.pattern_limit(records.kind)
    session.report(Progress("finding the frequent labels"))
    vocabulary = Vocabulary(session, records)
    keys = sorted(vocabulary.keys_at(np.flatnonzero(judge.frequent(vocabulary.counts))))
    space = records.space(keys)
    counter = records.counter(space)
    seeds = Frequent(space, space.seeds(), vocabulary.counts_of(keys))
    only_maximal = options.keep == "maximal" and not (options.finds_rules or options.needs_steps)
    search_of_kind: Search = KINDS[records.kind].search.load()
    frequent = search_of_kind(seeds, counter, judge, Request(options.max_size, limit, only_maximal), session.report)
    return _Search(with_rules(session, records, frequent, judge, limit), judge, counter, is_condensed=only_maximal)


def _of_named(session: Session, records: FlooredRecords, judge: JointJudge) -> _Search:
    options = session.options
    session.report(Progress("counting the named patterns"))
    listed = named.listed(records.kind, options)
    counter = records.counter(listed.space)
    selection = named.passing(listed.selection(counter.count(listed.patterns)), options, judge)
    return _Search(beyond_chance(session, records, selection, judge, len(options.patterns or ())), judge, counter)


def _own_findings(
    session: Session,
    records: FlooredRecords,
    selection: Selection,
    counter: FlooredCounter,
    counter_of_others: FlooredCounter | None,
) -> Findings:
    """With the true counts and sizes in place of those that entered as 0. These never leave the site."""
    frequent = selection.frequent
    counts = np.append(counter.true_counts(frequent.patterns, frequent.counts), records.true_size)
    findings = replace(selection.findings(records, session.floors), counts=counts)
    if counter_of_others is None or records.others is None or selection.others is None:
        return findings
    others = counter_of_others.true_counts(frequent.patterns, selection.others)
    return replace(findings, others=np.append(others, records.others.true_size))
