"""Answers by brute force, which share no code with the product."""

from collections import Counter
from fractions import Fraction
from itertools import combinations


def subsets(items, max_size=None):
    items = sorted(items)
    for size in range(1, min(len(items), max_size or len(items)) + 1):
        yield from combinations(items, size)


def itemset_counts(baskets, max_size=None):
    return Counter(subset for basket in baskets for subset in subsets(set(basket), max_size))


def frequent(counts, records, min_support=None, min_count=None, top_k=None):
    if top_k:
        min_count = min(sorted(counts.values(), reverse=True)[:top_k], default=1)
    threshold = min_count or Fraction(min_support) * records
    return {pattern: count for pattern, count in counts.items() if count >= threshold}


def condensed(counts, keep, inside=lambda small, large: set(small) < set(large)):
    def dominated(pattern):
        return any(inside(pattern, other) for other in counts if keep == "maximal" or counts[other] == counts[pattern])

    return {pattern: count for pattern, count in counts.items() if keep == "all" or not dominated(pattern)}


def rules(counts, confidence):
    return {
        (antecedent, tuple(item for item in whole if item not in antecedent)): count
        for whole, count in counts.items()
        for antecedent in subsets(whole)
        if antecedent != whole and count >= Fraction(confidence) * counts[antecedent]
    }


def answer(baskets, keep="all", max_size=None, min_confidence=None, **threshold):
    """The patterns and the rules, each with its count."""
    counts = frequent(itemset_counts(baskets, max_size), len(baskets), **threshold)
    return condensed(counts, keep), {} if min_confidence is None else rules(counts, min_confidence)


def answer_of(result):
    patterns = {pattern.items: pattern.count for pattern in result.patterns}
    found = {(rule.antecedent, rule.consequent): rule.count for rule in result.rules}
    assert (len(patterns), len(found)) == (len(result.patterns), len(result.rules)), "a row is repeated"
    return patterns, found


def entered(counts, floor):
    return Counter({pattern: count for pattern, count in counts.items() if count >= floor})


def floored_answer(sites, floors, keep="all", max_size=None, min_confidence=None, **threshold):
    """As `answer`, where each site's counts pass through its floor as docs/protocol.md says."""
    own = [entered(itemset_counts(rows, max_size), floor) for rows, floor in zip(sites, floors, strict=True)]
    counts = frequent(sum(own, Counter()), sum(map(len, sites)), **threshold)

    def dominated(pattern, larger):
        same = all(each[pattern] - each[larger] < floor for each, floor in zip(own, floors, strict=True))
        return len(larger) == len(pattern) + 1 and set(pattern) < set(larger) and (same or keep == "maximal")

    def confident(antecedent, whole):
        base = sum(max(each[antecedent], each[whole] + floor - 1) for each, floor in zip(own, floors, strict=True))
        return counts[whole] >= Fraction(min_confidence) * base

    kept = {
        pattern: count
        for pattern, count in counts.items()
        if keep == "all" or not any(dominated(pattern, larger) for larger in counts)
    }
    candidates = {} if min_confidence is None else rules(counts, 0)
    return kept, {rule: count for rule, count in candidates.items() if confident(rule[0], tuple(sorted(sum(rule, ()))))}


def top_answer(baskets, top_k, keep="all", max_size=None, min_confidence=None):
    """With a confidence, K counts the rules."""
    if min_confidence is None:
        return answer(baskets, keep, max_size, top_k=top_k)
    _, rules = answer(baskets, "all", max_size, min_confidence, min_count=1)
    counts = sorted(rules.values(), reverse=True)
    least = counts[top_k - 1] if len(counts) >= top_k else 1
    return answer(baskets, keep, max_size, min_confidence, min_count=least)
