"""The `dfg` mechanism (Xu et al., 2016), repaired. It is pure ε-private.

Level by level it estimates how many candidates are frequent and picks that many. Then it counts the picks along
paths of their lattice. The labels and the number of levels are public. docs/privacy.md shows why the printed
version is not private.

Privacy: every step pays `Noise` first and shows only what its price covers. A site treats the peer's counts and
noise as fixed public offsets, so each argument holds against the peer too.
"""

from collections.abc import Callable
from fractions import Fraction

import numpy as np

from comine.base.ragged import Array, Ragged
from comine.errors import PatternLimitError
from comine.mining.interfaces import Counter, Prepared
from comine.privacy import paths
from comine.privacy.estimates import Estimates, Published
from comine.privacy.measuring import Measurement, Measurer
from comine.privacy.noise import Noise
from comine.privacy.pooling import Pooling
from comine.study.options import Options

_RECORDS_SHARE, _FINDING_SHARE = Fraction(1, 10), Fraction(1, 2)  # the counts get all that is left
# Every pick draws noise for every candidate. A level that would need more draws than this is cut short.
_MOST_DRAWS = 5_000_000


def dfg(
    records: Prepared, options: Options, noise: Noise, pooling: Pooling, report: Callable[[str], None]
) -> Published:
    measurer = Measurer(noise, pooling, len(records), _RECORDS_SHARE)
    pooled_threshold = options.threshold(measurer.records)
    threshold = pooling.public(pooled_threshold)
    levels = options.max_size or 1
    share, cut_short = _FINDING_SHARE / (2 * levels), False

    # The noise on a pick grows with their number. Past this many it is over half the threshold, and picks are chance.
    most_picks = max(1, int(pooled_threshold * share * noise.total / (2 * noise.reach)))

    def pick(margins: Array) -> Array:
        nonlocal cut_short
        wanted = how_many(margins, noise, pooling, share)
        picks = min(wanted, most_picks, _MOST_DRAWS // max(len(margins), 1))
        cut_short |= picks < wanted
        return choose(margins, picks, noise, pooling, share)

    listed, supports = records.catalog_keys(), records.vocabulary()
    keys = [listed[index] for index in pick(np.array([supports.get(key, 0) for key in listed], np.int64) - threshold)]
    estimates = Estimates(records.space(keys))
    counter, level = records.counter(estimates.space), estimates.space.seeds()
    for size in range(1, levels + 1):
        report(f"size {size}")
        estimates.add(level, np.full(level.height, size))
        candidates = Ragged.joined(estimates.space.extend(level) if size < levels else [])
        if estimates.patterns.height > options.pattern_limit(records.kind):
            raise PatternLimitError
        if not candidates.height:
            break
        level = candidates.take(pick(counter.count(candidates) - threshold))

    _count_along_paths(estimates, counter, measurer, noise.left)
    everything = np.ones(estimates.patterns.height, bool)
    return estimates.publish(estimates.clamped(estimates.best().count), everything, measurer.records, 0, cut_short)


def how_many(margins: Array, noise: Noise, pooling: Pooling, share: Fraction) -> int:
    """Binary estimation of the number of margins that are at least 0.

    A probe asks whether the margin of some rank, plus one draw, is at least 0. A record moves that margin by at
    most 1. There are len(margins) + 1 answers, and so at most `bit_length` probes.
    """
    low, high = 0, len(margins)
    while low < high:
        rank = (low + high + 1) // 2
        draw = noise.norm_bounded(np.zeros(1, np.int64), 1, share / len(margins).bit_length())
        low, high = (rank, high) if pooling.at_least(margins + draw, rank) else (low, rank - 1)
    return low


def choose(margins: Array, picks: int, noise: Noise, pooling: Pooling, share: Fraction) -> Array:
    """Conditional selection: each pick is the noisy maximum of the remaining margins and of a "none" that is 0."""
    remaining = np.arange(len(margins))
    for _ in range(picks):
        place = pooling.argmax(noise.for_maximum(np.append(0, margins[remaining]), share / picks))
        remaining = np.delete(remaining, place - 1) if place else remaining
    return np.setdiff1d(np.arange(len(margins)), remaining)


def _count_along_paths(estimates: Estimates, counter: Counter, measurer: Measurer, share: Fraction) -> None:
    """A record is in at most one bin of each path. Bins get noise, and are accumulated from the top."""
    if not estimates.patterns.height:
        return
    cover, counts = paths.cover(estimates.space.parents(estimates.patterns)), counter.count(estimates.patterns)
    bins = np.concatenate([np.diff(counts[path], prepend=0) for path in cover])
    noisy, variance, *_ = measurer.bounded(bins, len(cover), share)
    for path, own in zip(cover, Ragged.from_lists(cover).split(noisy), strict=True):
        for summed, (row, count) in enumerate(zip(path, np.cumsum(own), strict=True), 1):
            estimates.record(np.array([row]), Measurement(count, summed * variance))
