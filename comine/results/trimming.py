"""With counts, the analyst trims the last step of a `--top-k` search to exactly the K commonest and their ties."""

import numpy as np

from comine.base.ragged import Array
from comine.results.findings import WHOLE, Findings
from comine.study.options import Options


def kth_count(counts: Array, k: int) -> int:
    """The kth largest count, or 0 if there are fewer."""
    return int(np.partition(counts, -k)[-k]) if len(counts) >= k else 0


def trimmed(findings: Findings, options: Options) -> Findings:
    """The table must have every frequent pattern. Being closed does not depend on the threshold; being maximal does."""
    if findings.counts is None or options.top_k is None:
        return findings
    counts = findings.counts[:-1]
    rule_counts = counts[findings.rule_rows[:, WHOLE]]
    threshold = kth_count(counts if findings.rules is None else rule_counts, options.top_k)
    if findings.of_one_site:  # a site cannot tell where the analyst cuts, and keeps the last step whole
        threshold = 0
    frequent = counts >= threshold
    wanted = frequent.copy()
    if options.keep == "maximal" and findings.steps is not None:
        larger, smaller = findings.steps.T
        wanted[smaller[frequent[larger]]] = False
    return findings.only(np.flatnonzero(wanted[findings.kept]), np.flatnonzero(rule_counts >= threshold))
