"""Narrowing findings down by their labels and by lift."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from comine.base.labels import fold
from comine.base.ragged import Array, ranges
from comine.errors import InputError
from comine.results.findings import Findings, lifts


def _having(findings: Findings, wanted: str) -> Array:
    """For each row of the table, whether it has a label, or any item of a column. Letter case is ignored."""
    table, name = findings.table, fold(wanted)
    matching = np.array([name in (label, label.partition("=")[0]) for label in map(fold, findings.labels)], bool)
    places = np.arange(len(table.values))
    if findings.kind == "graphs":
        orders = table.values[table.offsets[:-1]]
        edges = ranges(table.offsets[:-1] + 1 + orders, table.lengths - 1 - orders)
        places = np.append(ranges(table.offsets[:-1] + 1, orders), edges[2::3])
    return np.bincount(table.owners[places[matching[table.values[places]]]], minlength=table.height) > 0


def narrowed(
    findings: Findings, contains: Sequence[str], consequent: Sequence[str], min_lift: float | None
) -> Findings:
    if consequent and findings.rules is None:
        raise InputError("--consequent needs rules: give --min-confidence")
    if min_lift is not None and (findings.rules is None or findings.counts is None):
        raise InputError("--min-lift needs rules with their counts")
    rules = np.empty((0, 3), np.int32) if findings.rules is None else findings.rules
    kept, holding = np.ones(len(findings.kept), bool), np.ones(len(rules), bool)
    for label in contains:
        having = _having(findings, label)
        kept, holding = kept & having[findings.kept], holding & having[rules[:, 0]]
    for label in consequent:
        holding &= _having(findings, label)[rules[:, 2]]
    if min_lift is not None and findings.counts is not None:
        holding &= lifts(findings.counts[rules], findings.counts[-1]) >= min_lift
    verdicts = None if findings.verdicts is None else findings.verdicts[np.append(kept, holding)]
    return replace(
        findings, kept=findings.kept[kept], rules=None if findings.rules is None else rules[holding], verdicts=verdicts
    )
