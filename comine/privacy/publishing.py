"""A differentially private release, from one site's records or from two sites'."""

from collections.abc import Callable
from fractions import Fraction

import numpy as np

from comine.mining.interfaces import Prepared
from comine.mining.judge import LocalJudge
from comine.mining.selection import select
from comine.privacy.adaptive import adaptive
from comine.privacy.dfg import dfg
from comine.privacy.noise import Noise
from comine.privacy.pooling import Pooling
from comine.results.findings import Findings
from comine.study.options import Options


def publish(records: Prepared, options: Options, pooling: Pooling, report: Callable[[str], None]) -> Findings:
    """Maximal patterns and rules are derived from the noisy counts, which costs nothing more."""
    epsilon, delta = options.epsilon or Fraction(0), options.delta or Fraction(0)
    noise = Noise(epsilon, delta, options.max_per_person or 1, selects=options.catalog is None)
    published = (dfg if options.mechanism == "dfg" else adaptive)(records, options, noise, pooling, report)
    (space, patterns, counts), kept, rules = select(published.frequent, options, LocalJudge())
    return Findings(
        records.kind,
        space.labels,
        space.spelled(patterns),
        kept,
        rules,
        np.append(counts, published.records),
        intervals=published.intervals,
        cut_short=published.cut_short,
    )
