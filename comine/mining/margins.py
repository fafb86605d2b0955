"""A margin is a whole number that is at least 0 where a test is passed. Margins add up over sites."""

from fractions import Fraction
from typing import Protocol, Self, TypeVar

from comine.limits import COUNT_WIDTH


class _Linear(Protocol):
    """Counts, in the clear or in shares."""

    def __sub__(self, other: Self, /) -> Self: ...

    def __mul__(self, factor: int, /) -> Self: ...


Counts = TypeVar("Counts", bound=_Linear)


def confidence_margins(wholes: Counts, exceptions: Counts, confidence: Fraction) -> Counts:
    """Whether wholes / (wholes + exceptions) >= confidence. An exception has the antecedent but not the whole."""
    for_each_whole = confidence.denominator - confidence.numerator
    against_each_exception = confidence.numerator
    return wholes * for_each_whole - exceptions * against_each_exception


def confidence_width(confidence: Fraction) -> int:
    """The bits of a signed integer that holds one site's margin."""
    return COUNT_WIDTH + (confidence.denominator - 1).bit_length()
