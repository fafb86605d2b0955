"""A margin is a whole number that is at least 0 where a test is passed. Margins add up over sites."""

from fractions import Fraction
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np

from comine.base.ragged import Array
from comine.limits import COUNT_WIDTH, MAX_SITES

# A margin of lift is in units of 2^-17 of a record, so that the sites' roundings come to very little.
_LIFT_UNIT_BITS = 17
_OUT_OF_REACH = MAX_SITES << COUNT_WIDTH  # more records than the sites can have together
LIFT_WIDTH = COUNT_WIDTH + _LIFT_UNIT_BITS  # holds any margin that is not negative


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


def lift_margins(wholes: Array, antecedents: Array, consequents: Array, records: int, lift: Fraction) -> Array:
    """wholes − lift × E, where E = antecedents × consequents / records is what chance gives at this site.

    It is rounded against the rule. The product is too long for 64 bits, so it is divided step by step.
    """
    whole_expected, expected_rest = np.divmod(antecedents * consequents, records)
    carried, rest_over_records = np.divmod(expected_rest * lift.numerator, records)
    whole_needed, rest_over_denominator = np.divmod(whole_expected * lift.numerator + carried, lift.denominator)
    rest = (rest_over_denominator << _LIFT_UNIT_BITS) + _divided_up(rest_over_records << _LIFT_UNIT_BITS, records)
    needed = (np.minimum(whole_needed, _OUT_OF_REACH) << _LIFT_UNIT_BITS) + _divided_up(rest, lift.denominator)
    margins: Array = (wholes << _LIFT_UNIT_BITS) - needed
    return margins


def _divided_up(numerators: Array, denominator: int) -> Array:
    return -(-numerators // denominator)


class Implications(NamedTuple):
    """One site's counts for rules X → Y, or for the patterns of a contrast as "pattern → target"."""

    wholes: Array
    exceptions: Array
    antecedents: Array
    consequents: Array
    records: int

    def take(self, rows: slice) -> "Implications":
        columns = (self.wholes, self.exceptions, self.antecedents, self.consequents)
        wholes, exceptions, antecedents, consequents = (column[rows] for column in columns)
        return Implications(wholes, exceptions, antecedents, consequents, self.records)

    def confidence_margins(self, confidence: Fraction) -> Array:
        return confidence_margins(self.wholes, self.exceptions, confidence)

    def lift_margins(self, lift: Fraction) -> Array:
        return lift_margins(self.wholes, self.antecedents, self.consequents, self.records, lift)
