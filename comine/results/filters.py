"""Narrowing findings down by their labels and by lift."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from comine.base.labels import fold
from comine.base.ragged import Array
from comine.errors import InputError
from comine.results.findings import CONSEQUENT, WHOLE, Findings, rule_figures


def narrowed(
    findings: Findings, contains: Sequence[str], consequent: Sequence[str], min_lift: float | None
) -> Findings:
    if consequent and findings.rules is None:
        raise InputError("--consequent needs rules: give --min-confidence")
    rules = findings.rule_rows
    wanted_patterns = np.ones(len(findings.kept), bool)
    wanted_rules = np.ones(len(rules), bool)
    for label in contains:
        having = _having(findings, label)
        wanted_patterns &= having[findings.kept]
        wanted_rules &= having[rules[:, WHOLE]]
    for label in consequent:
        wanted_rules &= _having(findings, label)[rules[:, CONSEQUENT]]
    if min_lift is not None:
        if findings.rules is None or findings.counts is None:
            raise InputError("--min-lift needs rules with their counts")
        wanted_rules &= rule_figures(findings.counts, rules)["lift"] >= min_lift
    return _where(findings, wanted_patterns, wanted_rules)


def _having(findings: Findings, wanted: str) -> Array:
    """For each row of the table, whether it has a label, or any item of a column. Letter case is ignored."""
    name = fold(wanted)
    matching = np.array([name in (label, label.partition("=")[0]) for label in map(fold, findings.labels)], bool)
    having = np.zeros(findings.table.height, bool)
    for labels in findings.form.labels_in(findings.table):
        having[labels.owners[matching[labels.values]]] = True
    return having


def _where(findings: Findings, wanted_patterns: Array, wanted_rules: Array) -> Findings:
    rules = None if findings.rules is None else findings.rules[wanted_rules]
    verdicts = None if findings.verdicts is None else findings.verdicts[np.append(wanted_patterns, wanted_rules)]
    return replace(findings, kept=findings.kept[wanted_patterns], rules=rules, verdicts=verdicts)
