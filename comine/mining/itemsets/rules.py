"""Association rules over a judge (after ap-genrules; Agrawal and Srikant, 1994).

Moving an item from the antecedent to the consequent never raises confidence. So consequents grow an item at a
time, by joining two rules that held, and every candidate follows from the rules already found.
"""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from comine.base.kernel import kernel
from comine.base.ragged import Array, Ragged, batches, ranges
from comine.errors import PatternLimitError
from comine.limits import COUNT_WIDTH
from comine.mining.interfaces import Frequent, Judge

_BATCH = 2**20

# The columns of a growing rule: the rows of its itemset and its antecedent, its consequent as bits over the
# itemset's positions, and the highest of those positions.
_WHOLE, _ANTECEDENT, _BITS, _TOP = range(4)


def confidence_width(confidence: Fraction) -> int:
    return COUNT_WIDTH + (confidence.denominator - 1).bit_length()


def confidence_margins(whole: Array, antecedent: Array, confidence: Fraction) -> Array:
    margins: Array = whole * confidence.denominator - antecedent * confidence.numerator
    return margins


def find_rules(frequent: Frequent, confidence: Fraction, judge: Judge, limit: int) -> Array:
    """For each rule that holds, the rows of its whole itemset, its antecedent and its consequent."""
    parents, counts = frequent.space.parents(frequent.patterns), frequent.counts
    found, candidates = [np.empty((0, 3), np.int32)], _single_consequents(parents)
    size = total = 0
    while True:
        held = [np.empty((0, 4), np.int32)]
        for batch in candidates:
            margins = confidence_margins(counts[batch[:, _WHOLE]], counts[batch[:, _ANTECEDENT]], confidence)
            held.append(batch.compress(judge.nonnegative(margins, confidence_width(confidence)), axis=0))
            total += len(held[-1])
            if total > limit:
                raise PatternLimitError
        level, size = np.concatenate(held), size + 1
        if not len(level):
            return np.concatenate(found)
        found.append(_with_consequents(level, parents))
        candidates = _larger_consequents(level, size, parents)


def _single_consequents(parents: Ragged) -> Iterator[Array]:
    lengths = parents.lengths
    for start, stop in batches(lengths, _BATCH):
        positions = ranges(np.zeros(stop - start, np.int64), lengths[start:stop])
        wholes = np.repeat(np.arange(start, stop), lengths[start:stop])
        antecedents = parents.values[parents.offsets[start] : parents.offsets[stop]]
        yield np.stack([wholes, antecedents, 1 << positions, positions], axis=1, dtype=np.int32)


def _larger_consequents(level: Array, size: int, parents: Ragged) -> Iterator[Array]:
    """Join each rule with the later ones that differ from it in the consequent's highest item only."""
    level = level.compress(parents.lengths[level[:, _WHOLE]] > size + 1, axis=0)
    families = level[:, _WHOLE].astype(np.int64) << 32 | level[:, _BITS] ^ 1 << level[:, _TOP]
    bounds = np.flatnonzero(np.diff(families, prepend=-1, append=-1))
    partners = np.repeat(bounds[1:], np.diff(bounds)) - np.arange(1, len(level) + 1)
    for start, stop in batches(partners, _BATCH):
        joined = np.repeat(level[start:stop], partners[start:stop], axis=0)
        joined[:, _TOP] = level[ranges(np.arange(start, stop) + 1, partners[start:stop]), _TOP]
        joined[:, _BITS] |= 1 << joined[:, _TOP]
        joined[:, _ANTECEDENT] = parents.values[parents.offsets[joined[:, _ANTECEDENT]] + joined[:, _TOP] - size]
        yield joined


@kernel
def _with_consequents(level: Array, parents: Ragged) -> Array:
    """Find each consequent's row by dropping the antecedent's items from the whole, highest first."""
    values, offsets = parents
    rules = np.empty((len(level), 3), np.int32)
    for rule in range(len(level)):
        row = whole = level[rule, _WHOLE]
        for position in range(offsets[whole + 1] - offsets[whole] - 1, -1, -1):
            if not level[rule, _BITS] >> position & 1:
                row = values[offsets[row] + position]
        rules[rule, 0], rules[rule, 1], rules[rule, 2] = whole, level[rule, _ANTECEDENT], row
    return rules
