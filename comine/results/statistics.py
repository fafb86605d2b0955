"""Chance, judged within each site: figures that come from sums over the sites' own tables.

At a site with n records, a rule X → Y has this table, and is expected in E = count(X)·count(Y)/n records.

            Y    not Y
    X       a    b
    not X   c    d

The odds ratio is that of Mantel and Haenszel (1959), with the variance of Robins, Breslow and Greenland (1986). The
p-value is that of the Cochran-Mantel-Haenszel test, two-sided and with no continuity correction.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from comine.base.ragged import Array

_UNITS_IN_ONE = 2**30  # of a sum in shares. A sum is at most the number of records, so it fits 63 bits.
_ERRORS_IN_95_PERCENT = NormalDist().inv_cdf(0.975)


class Sums(NamedTuple):
    """For each rule, one site's terms or their sums over the sites. The terms are, with P = (a + d)/n:"""

    expected: Array  # E
    variance: Array  # of a, if X and Y are independent
    concordant: Array  # R = a·d/n
    discordant: Array  # S = b·c/n
    weighted_concordant: Array  # P·R
    weighted_discordant: Array  # (1 − P)·S

    @staticmethod
    def of_site(wholes: Array, antecedents: Array, consequents: Array, records: int) -> "Sums":
        n = float(records)
        a = wholes.astype(float)
        b = antecedents - a
        c = consequents - a
        d = np.maximum(n - a - b - c, 0)  # a floor can make `a` too low
        expected = antecedents * (consequents / n)
        variance = expected * (n - antecedents) * (n - consequents) / (n * max(n - 1, 1))
        concordant = a * d / n
        discordant = b * c / n
        agreeing = np.minimum((a + d) / n, 1)
        return Sums(expected, variance, concordant, discordant, agreeing * concordant, (1 - agreeing) * discordant)

    def as_units(self) -> Array:
        """A row of whole numbers for each rule. They are rounded up, so that only 0 becomes 0."""
        units: Array = np.ceil(np.stack(self, axis=1) * _UNITS_IN_ONE).astype(np.int64)
        return units

    @staticmethod
    def from_units(units: Array) -> "Sums":
        return Sums(*(units.T / _UNITS_IN_ONE))

    def figures(self, wholes: Array) -> dict[str, Array]:
        """From the sums and the pooled counts of the rules. A figure that is undefined is NaN."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            odds_ratio = self.concordant / self.discordant
            spread = np.exp(_ERRORS_IN_95_PERCENT * np.sqrt(self._variance_of_log_odds_ratio()))
            figures = {
                "adjusted_lift": wholes / self.expected,
                "odds_ratio": odds_ratio,
                "odds_ratio_low": odds_ratio / spread,
                "odds_ratio_high": odds_ratio * spread,
                "p_value": self._p_values(wholes),
            }
        return {name: np.where(np.isfinite(values), values, np.nan) for name, values in figures.items()}

    def _variance_of_log_odds_ratio(self) -> Array:
        r, s = self.concordant, self.discordant
        crossed = (s - self.weighted_discordant) + (r - self.weighted_concordant)  # the sum of P·S + (1 − P)·R
        variance: Array = (self.weighted_concordant / r**2 + crossed / (r * s) + self.weighted_discordant / s**2) / 2
        return variance

    def _p_values(self, wholes: Array) -> Array:
        errors_from_chance = np.abs(wholes - self.expected) / np.sqrt(self.variance)
        two_tails = np.fromiter(map(math.erfc, (errors_from_chance / math.sqrt(2)).tolist()), float, len(wholes))
        return np.where(self.variance > 0, two_tails, np.nan)
