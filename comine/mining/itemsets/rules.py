"""Association rules over a judge (after ap-genrules; Agrawal and Srikant, 1994).

Moving an item from the antecedent to the consequent never raises confidence. So consequents grow an item at a
time, by joining two rules that held, and every candidate follows from the rules already found.
"""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from comine.base.kernel import kernel
from comine.base.progress import Progress, Report, silent
from comine.base.ragged import Array, Ragged, batches, ranges
from comine.errors import PatternLimitError
from comine.mining.interfaces import Frequent, Judge

_BATCH = 2**20

# The columns of a growing rule: the rows of its itemset and its antecedent, its consequent as bits over the
# itemset's positions, and the highest of those positions.
_WHOLE, _ANTECEDENT, _BITS, _TOP = range(4)
_POSITION_BITS = 32  # an itemset with more items would have more subsets than any result may

# Growing rules, each batch with how many of its level came before it, and their total.
_Batches = Iterator[tuple[Array, int, int]]


def find_rules(frequent: Frequent, confidence: Fraction, judge: Judge, limit: int, report: Report = silent) -> Array:
    """For each rule that holds, the rows of its whole itemset, its antecedent and its consequent."""
    parents = frequent.space.parents(frequent.patterns)
    counts = frequent.counts
    candidates = _single_consequents(parents)
    levels = [np.empty((0, 3), np.int32)]
    found = 0
    while True:
        size = len(levels)  # of the consequents
        held = [np.empty((0, 4), np.int32)]
        for batch, done, total in candidates:
            report(Progress(f"rules, level {size}, with {found:,} so far", done, total))
            confident = judge.confident(counts[batch[:, _WHOLE]], counts[batch[:, _ANTECEDENT]], confidence)
            held.append(batch.compress(confident, axis=0))
            found += len(held[-1])
            if found > limit:
                raise PatternLimitError
        level = np.concatenate(held)
        if not len(level):
            return np.concatenate(levels)
        levels.append(_with_consequents(level, parents))
        candidates = _larger_consequents(level, size, parents)


def _single_consequents(parents: Ragged) -> _Batches:
    lengths = parents.lengths
    for start, stop in batches(lengths, _BATCH):
        positions = ranges(np.zeros(stop - start, np.int64), lengths[start:stop])
        wholes = np.repeat(np.arange(start, stop), lengths[start:stop])
        antecedents = parents.values[parents.offsets[start] : parents.offsets[stop]]
        batch = np.stack([wholes, antecedents, 1 << positions, positions], axis=1, dtype=np.int32)
        yield batch, int(parents.offsets[start]), len(parents.values)


def _larger_consequents(level: Array, size: int, parents: Ragged) -> _Batches:
    """Join each rule with the later ones of its family, which differ from it in the consequent's highest item only."""
    can_spare_an_item = parents.lengths[level[:, _WHOLE]] > size + 1
    level = level.compress(can_spare_an_item, axis=0)
    lower_items = level[:, _BITS] ^ (1 << level[:, _TOP])
    families = level[:, _WHOLE].astype(np.int64) << _POSITION_BITS | lower_items
    family_bounds = np.flatnonzero(np.diff(families, prepend=-1, append=-1))
    family_ends = np.repeat(family_bounds[1:], np.diff(family_bounds))
    later_in_family = family_ends - np.arange(1, len(level) + 1)

    done = 0
    total = int(later_in_family.sum())
    for start, stop in batches(later_in_family, _BATCH):
        joins = later_in_family[start:stop]
        joined = np.repeat(level[start:stop], joins, axis=0)
        added = level[ranges(np.arange(start, stop) + 1, joins), _TOP]
        added_in_antecedent = added - size  # the consequent's items all come before it
        joined[:, _TOP] = added
        joined[:, _BITS] |= 1 << added
        joined[:, _ANTECEDENT] = parents.values[parents.offsets[joined[:, _ANTECEDENT]] + added_in_antecedent]
        yield joined, done, total
        done += len(joined)


@kernel
def _with_consequents(level: Array, parents: Ragged) -> Array:
    """Find each consequent's row by dropping the antecedent's items from the whole, highest first."""
    values, offsets = parents
    rules = np.empty((len(level), 3), np.int32)
    for rule in range(len(level)):
        whole = level[rule, _WHOLE]
        row = whole
        for position in range(offsets[whole + 1] - offsets[whole] - 1, -1, -1):
            in_consequent = level[rule, _BITS] >> position & 1
            if not in_consequent:
                row = values[offsets[row] + position]
        rules[rule, 0] = whole
        rules[rule, 1] = level[rule, _ANTECEDENT]
        rules[rule, 2] = row
    return rules
