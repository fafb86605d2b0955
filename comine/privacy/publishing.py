"""A differentially private release, from one site's records or from several sites'."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from comine.base.progress import Report
from comine.mining.interfaces import Prepared
from comine.mining.judge import LocalJudge
from comine.mining.selection import select
from comine.privacy.adaptive import adaptive
from comine.privacy.dfg import dfg
from comine.privacy.named import publish_named
from comine.privacy.noise import Noise
from comine.privacy.pooling import Pooling
from comine.results.findings import Findings
from comine.study.options import Options

_MECHANISMS = {"adaptive": adaptive, "dfg": dfg}


def publish(records: Prepared, options: Options, pooling: Pooling, report: Report) -> Findings:
    """Maximal patterns and rules are derived from the noisy counts, which costs nothing more."""
    epsilon = options.epsilon or Fraction(0)
    delta = options.delta or Fraction(0)
    records_a_person = options.max_per_person or 1
    selects_labels = options.catalog is None and options.patterns is None
    noise = Noise(epsilon, delta, records_a_person, selects=selects_labels)
    if options.patterns:
        return publish_named(records, options, noise, pooling)
    mechanism = _MECHANISMS[options.mechanism or "adaptive"]
    published = mechanism(records, options, noise, pooling, report)

    frequent, kept, rules, *_ = select(published.frequent, options, LocalJudge())
    space, patterns, counts, _ = frequent
    noisy_counts = np.append(counts, published.records)
    findings = Findings(records.kind, space.labels, space.spelled(patterns), kept, rules, noisy_counts)
    return replace(
        findings,
        intervals=published.intervals,
        threshold=published.threshold,
        reliable_count=published.reliable_count,
        cut_short=published.cut_short,
    )
