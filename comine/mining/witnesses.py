"""Tests that can show, long before a level-wise search gets there, that its result will pass the limit."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from comine.base.ragged import Array, Ragged


class Witness(NamedTuple):
    """The result passes the limit if `base` is frequent with any `picks` of its extensions at once."""

    base: list[int]
    extensions: list[list[int]]  # each is the base with one step more
    picks: int
    whole: list[int]  # the base with all of them


def wholes(witnesses: list[Witness]) -> Ragged:
    """Any of these patterns would, by being frequent, put the result past the limit."""
    return Ragged.from_lists([witness.whole for witness in witnesses])


def least_supports(witnesses: list[Witness], count: Callable[[Ragged], Array]) -> Array:
    """For each witness, a support that its base has with any `picks` of its extensions, if that is above 0.

    A record of the base is lost only if it lacks one of them. Such bounds add up over sites, as supports do.
    """
    families = [[witness.base, *witness.extensions] for witness in witnesses]
    counts = count(Ragged.from_lists([pattern for family in families for pattern in family]))
    counts_by_family = np.split(counts, np.cumsum([len(family) for family in families[:-1]], dtype=np.int64))
    bounds = []
    for witness, family_counts in zip(witnesses, counts_by_family, strict=True):
        base_count = family_counts[0]
        losses = base_count - family_counts[1:]
        greatest_losses = np.sort(losses)[::-1][: witness.picks]
        bounds.append(max(base_count - greatest_losses.sum(), 0))
    return np.array(bounds, np.int64)
