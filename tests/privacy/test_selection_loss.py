"""The exact privacy loss of the selection steps, found by running them on every possible value of the noise."""

import math
from collections import Counter
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from comine.privacy import dfg
from comine.privacy.pooling import Alone

REACH = 30  # the tail beyond this is folded into the two ends, where it decides nothing differently


def laplace(scale):
    q = math.exp(-1 / scale)
    return {z: q ** abs(z) * (1 if abs(z) == REACH else 1 - q) / (1 + q) for z in range(-REACH, REACH + 1)}


class Undecided(Exception):
    pass


class Scripted:
    """Stands in for both the noise and the pooling of a pure budget, and follows a script of outcomes."""

    def __init__(self, epsilon, script):
        self.epsilon, self.script, self.spent, self.chance = epsilon, list(script), 0, 1.0

    def norm_bounded(self, values, bound, share):
        self.spent += share
        self.noise = laplace(bound / (share * self.epsilon))
        return values

    def for_maximum(self, scores, share):
        return self.norm_bounded(scores, 1, share)

    def _follow(self, chances):
        if not self.script:
            raise Undecided(list(chances))
        self.chance *= chances[self.script[0]]
        return self.script.pop(0)

    def at_least(self, margins, rank):
        chances = Counter()
        for z, chance in self.noise.items():
            chances[Alone().at_least(margins + z, rank)] += chance
        return self._follow(chances)

    def argmax(self, scores):
        values, masses = np.array(list(self.noise)), np.array(list(self.noise.values()))
        chances = {}
        for place, score in enumerate(scores):
            beaten = [
                (rival + values[:, None] < score + values + (other < place)).T @ masses
                for other, rival in enumerate(scores)
                if other != place
            ]
            chances[place] = masses @ np.prod(beaten, axis=0)
        return self._follow(chances)


def transcripts(step, margins, epsilon):
    """The probability of everything that a run can show."""
    found, scripts = {}, [()]
    while scripts:
        world = Scripted(epsilon, script := scripts.pop())
        try:
            step(np.array(margins), world)
            found[script] = world.chance
            assert world.spent <= 1
        except Undecided as choices:
            scripts += [(*script, choice) for choice in choices.args[0]]
    assert sum(found.values()) == pytest.approx(1)
    return found


def worst_loss(step, size, epsilon, values=(-2, -1, 0, 1)):
    """Over neighbours: a record adds 0 or 1 to each support."""
    tables = {margins: transcripts(step, margins, epsilon) for margins in product(values, repeat=size)}
    return max(
        abs(math.log(tables[one][outcome] / tables[other][outcome]))
        for one, other in product(tables, repeat=2)
        if all(0 <= b - a <= 1 for a, b in zip(one, other, strict=True))
        for outcome in tables[one]
    )


@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_binary_estimation(size):
    loss = worst_loss(lambda margins, world: dfg.how_many(margins, world, world, Fraction(1)), size, 1, (-1, 0, 1))
    assert 0.6 < loss <= 1 + 1e-9


@pytest.mark.parametrize(("size", "picks"), [(1, 1), (3, 1), (2, 2), (3, 2)])
def test_conditional_selection(size, picks):
    loss = worst_loss(lambda margins, world: dfg.choose(margins, picks, world, world, Fraction(1)), size, 2)
    assert 0.8 < loss <= 2 + 1e-6


def test_the_printed_selection_loses_five_times_its_budget():
    """Twenty candidates at the threshold, each filtered by Laplace noise of scale 4. Will none survive?"""
    at_threshold, with_one_more = 0.5**20, (0.5 * math.exp(-1 / 4)) ** 20
    printed = math.log(at_threshold / with_one_more)
    ours = [transcripts(lambda m, w: dfg.choose(m, 1, w, w, Fraction(1)), [support] * 20, 1) for support in (0, 1)]
    assert max(abs(math.log(ours[0][each] / ours[1][each])) for each in ours[0]) <= 1 + 1e-6
    assert printed == pytest.approx(5)
