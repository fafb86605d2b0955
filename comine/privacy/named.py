"""A release of named patterns: the whole budget goes on their counts and on the number of records.

Privacy: the list is public, and the records are touched only through two measurements of `Measurer`.
"""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from comine.base.ragged import Array
from comine.mining import named
from comine.mining.interfaces import Prepared
from comine.mining.judge import LocalJudge
from comine.privacy.estimates import REACH, rounded_with_intervals
from comine.privacy.measuring import Measurer
from comine.privacy.noise import Noise
from comine.privacy.pooling import Pooling
from comine.results.findings import ANTECEDENT, CONSEQUENT, WHOLE, Findings
from comine.study.options import Options


def publish_named(records: Prepared, options: Options, noise: Noise, pooling: Pooling) -> Findings:
    space, patterns, kept, rules = listed = named.listed(records.kind, options)
    # The errors of the size and of a centred count enter a count alike, and this share makes their sum least.
    measurer = Measurer(noise, pooling, len(records), Fraction(1, 1 + math.isqrt(patterns.height)))
    measured = measurer.centred(records.counter(space), patterns, noise.left)
    reach = REACH * math.sqrt(measured.variance + measurer.common_variance)
    estimates = measured.counts if rules is None else _consistent(measured.counts, rules)
    counts, intervals = rounded_with_intervals(
        np.clip(estimates, 0, measurer.records), measured.counts - reach, measured.counts + reach
    )

    threshold = options.threshold(measurer.records)
    judge = LocalJudge(threshold)
    _, kept, rules, *_ = named.passing(listed.selection(counts), options, judge)
    noisy_counts = np.append(counts, measurer.records)
    findings = Findings(
        records.kind, space.labels, space.spelled(patterns), kept, rules, noisy_counts, intervals=intervals
    )
    if not options.has_threshold:
        return findings
    reliable_count = max(threshold, int(intervals[counts < threshold, 1].max(initial=0)))
    return replace(findings, threshold=threshold, reliable_count=reliable_count)


def _consistent(counts: Array, rules: Array) -> Array:
    """Lower each rule's count until it is above neither of its sides'."""
    while True:
        lowered = counts.copy()
        for side in (ANTECEDENT, CONSEQUENT):
            np.minimum.at(lowered, rules[:, WHOLE], counts[rules[:, side]])
        if np.array_equal(lowered, counts):
            return counts
        counts = lowered
