"""Rules that have no figures to rank them by: grouped by what they lead to, with the redundant ones folded away."""

import math
from typing import Any, NamedTuple

import numpy as np

from comine.base.ragged import Array
from comine.results.listing import RuleListing

_EXAMPLES = 6

Items = tuple[str, ...]
# Sets of items, each a path from the root in alphabetical order. The key None marks where one ends.
Trie = dict[str | None, Any]


class Outcome(NamedTuple):
    consequent: Items
    simplest: list[int]  # the positions of the rules that no simpler one covers, the shortest first
    folded: list[int]

    @property
    def examples(self) -> list[int]:
        """Spread over the unfolded rules, since the first few would only be the first in the alphabet."""
        step = math.ceil(len(self.simplest) / _EXAMPLES)
        return self.simplest[::step]


def by_outcome(listing: RuleListing, positions: Array) -> list[Outcome]:
    """The outcome with the most unfolded rules comes first.

    A rule is folded if, for each item of its consequent, a shorter rule leads there from part or all of its antecedent.
    """
    lengths = listing.findings.table.lengths[listing.wholes(positions)]
    positions = positions[np.argsort(lengths, kind="stable")]
    shapes = listing.shapes(positions)
    outcomes: dict[Items, Outcome] = {}
    leading_to: dict[str, Trie] = {}
    for position, antecedent, consequent in zip(
        positions.tolist(), shapes["antecedent"], shapes["consequent"], strict=True
    ):
        if consequent not in outcomes:
            outcomes[consequent] = Outcome(consequent, [], [])
        if all(item in leading_to and _has_subset(leading_to[item], antecedent) for item in consequent):
            outcomes[consequent].folded.append(position)
            continue
        outcomes[consequent].simplest.append(position)
        if len(consequent) == 1:
            _insert(leading_to.setdefault(consequent[0], {}), antecedent)
    return sorted(outcomes.values(), key=lambda outcome: (-len(outcome.simplest), -len(outcome.folded)))


def _insert(node: Trie, items: Items) -> None:
    for item in items:
        node = node.setdefault(item, {})
    node[None] = True


def _has_subset(node: Trie, items: Items) -> bool:
    if None in node:
        return True
    return any(_has_subset(node[item], items[place + 1 :]) for place, item in enumerate(items) if item in node)
