"""Lowering a threshold along a public ladder until k things are found. Every choice follows from what was found.

Rung 0 is a support of 100%. From there the distance to 100%, and below 50% the support itself, changes by 1% to 2.5%
a rung. The last rung stands for the least count that may be asked for.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Generic, NamedTuple, TypeVar

from comine.errors import PatternLimitError

Found = TypeVar("Found")

_PARTS = 10**9  # supports are whole numbers of these
_DECADE = [*range(100, 200, 2), *range(200, 500, 5), *range(500, 1000, 10)]
_UP_TO_HALF = [digits * 10**power for power in range(7) for digits in _DECADE if digits * 10**power < _PARTS // 2]
_NEAR_ALL = [_PARTS - gap for gap in _UP_TO_HALF if gap >= _PARTS // 100_000]
_LADDER = [_PARTS, *_NEAR_ALL, _PARTS // 2, *reversed(_UP_TO_HALF), 0]

_FIRST_RUNG = _LADDER.index(_PARTS * 99 // 100)
_LONGEST_STRIDE = 64  # rungs: a factor of about 2.5
_GROWTH_OF_PATTERNS = 4  # at one step, while k counts rules


def support_at(rung: int) -> Fraction:
    return Fraction(_LADDER[rung], _PARTS)


class Room(NamedTuple):
    """How much a step may find before it is given up."""

    patterns: int
    rules: int


class Step(NamedTuple, Generic[Found]):
    found: Found
    patterns: int
    rules: int | None  # None if k counts patterns
    is_last: bool  # whether no rung has a lower threshold

    @property
    def size(self) -> int:
        return self.patterns if self.rules is None else self.rules


def descend(step_to: Callable[[int, Room], Step[Found]], k: int, limit: int, counts_rules: bool) -> Step[Found]:
    """The first step that finds k, or the last. `step_to` raises PatternLimitError rather than pass its room.

    A step that finds over 2k is given up for a shorter one. Only a step of a single rung has room up to `limit`.
    """
    sizes = [(-1, 0)]  # by rung, of the steps that found too few
    patterns = 0
    too_far = None
    rung = _FIRST_RUNG
    while True:
        is_next_rung = rung == sizes[-1][0] + 1
        room = Room(limit, limit) if is_next_rung else _room(k, patterns, limit, counts_rules)
        try:
            step = step_to(rung, room)
        except PatternLimitError:
            if is_next_rung:
                raise
            too_far = rung
        else:
            if step.size >= k or step.is_last:
                return step
            sizes.append((rung, step.size))
            patterns = step.patterns
            if rung == too_far:
                too_far = None
        rung = _next_rung(sizes, k, too_far)


def _room(k: int, patterns: int, limit: int, counts_rules: bool) -> Room:
    most = min(2 * k, limit)
    if counts_rules:
        return Room(min(_GROWTH_OF_PATTERNS * (patterns + k), limit), most)
    return Room(most, most)


def _next_rung(sizes: list[tuple[int, int]], k: int, too_far: int | None) -> int:
    """Aim a little past k, as if the size went on growing by the same factor a rung."""
    rung, size = sizes[-1]
    stride = _LONGEST_STRIDE
    if len(sizes) > 1 and sizes[-2][1]:
        earlier_rung, earlier_size = sizes[-2]
        growth = _logarithm(size) - _logarithm(earlier_size)
        if growth > 0:
            wanted = _logarithm(k + k // 4) - _logarithm(size)
            stride = min(stride, wanted * (rung - earlier_rung) // growth)
    if too_far is not None:
        halfway = (too_far - rung) // 2
        stride = min(stride, halfway) if size else halfway
    return min(rung + max(stride, 1), len(_LADDER) - 1)


def _logarithm(number: int) -> int:
    """In 64ths of a doubling. It takes no floats, since both sites must come to the same rung."""
    return int(number**64).bit_length()
