"""The only source of noise. Every draw is paid for first, in exact arithmetic, from a fixed total.

With δ > 0 the total is a ρ of zero-concentrated privacy and the noise is discrete Gaussian (Canonne, Kamath and
Steinke, 2020). With δ = 0 it is ε. Either cost adds up, also when each draw's price depends on earlier noisy
output, as long as the total is never passed (Rogers et al., 2016; Feldman and Zrnic, 2021).

Sensitivities are stated for one record. One person has at most `reach` records, which multiplies them.
"""

import functools
import math
from collections.abc import Mapping
from fractions import Fraction
from statistics import NormalDist
from typing import Any

import numpy as np
import opendp.prelude as dp

from comine.base.ragged import Array
from comine.privacy import linf

dp.enable_features("contrib")

_BLOCK = 512  # entries of one L∞ draw. Its spread grows in step with its length, so blocks lose nothing.


class OverspendError(RuntimeError):
    """A mechanism asked for more than its budget, which is a bug. Nothing was drawn."""


def _above(value: Fraction) -> float:
    return math.nextafter(float(value), math.inf)


def _root_above(value: Fraction) -> float:
    return math.nextafter(math.sqrt(_above(value)), math.inf)


def _gaussian(scale: float) -> Any:
    return dp.m.make_gaussian(dp.vector_domain(dp.atom_domain(T="i64")), dp.l2_distance(T="f64"), scale)


@functools.cache
def rho_for(epsilon: Fraction, delta: Fraction) -> Fraction:
    """A ρ, of four digits, under which OpenDP's conversion gives at most (ε, δ)."""

    def suffices(rho: Fraction) -> bool:
        converted: Any = dp.c.make_zCDP_to_approxDP(_gaussian(1.0))
        profile = converted.map(_root_above(2 * rho))
        return bool(Fraction(profile.epsilon(math.nextafter(float(delta), 0))) <= epsilon)

    step = Fraction(1)
    while not suffices(1000 * step):
        step /= 10
    low, high = 1000, 10_000
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if suffices(middle * step) else (low, middle)
    return low * step


class Noise:
    """One site's budget for one release. Prices are shares of the total. Half of δ is set aside if `selects`."""

    def __init__(self, epsilon: Fraction, delta: Fraction, reach: int, *, selects: bool) -> None:
        self.pure, self.reach = delta == 0, reach
        self._selection_delta = delta / 2 * selects
        self.total = epsilon if self.pure else rho_for(epsilon, delta - self._selection_delta)
        self._left = Fraction(1)

    @property
    def left(self) -> Fraction:
        return self._left

    def _charge(self, share: Fraction) -> Fraction:
        if not isinstance(share, Fraction) or not 0 < share <= self._left:
            raise OverspendError
        self._left -= share
        return share * self.total

    def norm_bounded(self, values: Array, bound: int, share: Fraction) -> Array:
        """For values that a record moves by at most `bound` in ℓ1 if pure, or else in squared ℓ2.

        Laplace noise of scale Δ1/ε costs ε, and Gaussian noise of variance Δ2²/2ρ costs ρ.
        """
        price = self._charge(share)
        if self.pure:
            return _laplace(values, bound * self.reach / price)
        return np.array(_gaussian(_root_above(bound * self.reach**2 / (2 * price)))(values.tolist()), np.int64)

    def norm_bounded_variance(self, bound: int, share: Fraction) -> float:
        price = share * self.total
        return float(2 * (bound * self.reach / price) ** 2 if self.pure else bound * self.reach**2 / (2 * price))

    def each_bounded(self, values: Array, share: Fraction) -> Array:
        """For values that a record moves by at most 1 each.

        If pure, a shift of ‖d‖∞ <= 1 changes q^‖z‖∞ by a factor of at most 1/q <= e^ε.
        """
        if not self.pure:
            return self.norm_bounded(values, len(values), share)
        price = self._charge(share) / (self.reach * len(values))
        blocks = np.array_split(values, -(-len(values) // _BLOCK))
        return np.concatenate([block + linf.sample(len(block), linf.ratio_for(price * len(block))) for block in blocks])

    def each_bounded_variance(self, size: int, share: Fraction) -> float:
        if not self.pure:
            return self.norm_bounded_variance(size, share)
        block = size / -(-size // _BLOCK)
        return self.norm_bounded_variance(size, share) * (block + 1) * (block + 2) / (6 * block * block)

    def for_maximum(self, scores: Array, share: Fraction) -> Array:
        """Noisy scores, of which nothing but the place of the greatest may be shown. Pure budgets only.

        A record moves every score the same way by at most 1, so report-noisy-max with Laplace noise of scale 1/ε
        costs ε (Dwork and Roth, 2014, claim 3.9).
        """
        if not self.pure:
            raise OverspendError
        return _laplace(scores, self.reach / self._charge(share))

    def select(self, weights: Mapping[str, int], unit: int, share: Fraction) -> tuple[dict[str, int], int]:
        """The keys whose noisy weight clears a bar, and the bar. Can be called once.

        A record gives whole weights, of ℓ2 norm at most `unit`, and so to at most unit² keys. The bar is so high
        that any key which one person alone holds shows with a probability within the δ that was set aside.
        """
        delta, self._selection_delta = self._selection_delta, Fraction(0)
        if not delta:
            raise OverspendError
        price, largest, keys = self._charge(share), unit * self.reach, unit**2 * self.reach
        scale = _root_above(largest**2 / (2 * price)) * (1 + 2**-40)
        bar = largest + math.ceil(-scale * NormalDist().inv_cdf(float(delta) / (4 * keys)))
        domain = dp.map_domain(dp.atom_domain(T=str), dp.atom_domain(T="i64"))
        measurement: Any = dp.m.make_gaussian_threshold(
            domain, dp.l02inf_distance(dp.absolute_distance(T="i64")), scale, bar
        )
        rho, risk = measurement.map((keys, largest, largest))
        if Fraction(rho) > price or Fraction(risk) > delta:
            raise OverspendError
        names = [key for key, weight in weights.items() if weight > 0]  # numbered, since OpenDP's text ends at a NUL
        noisy = measurement({str(number): weights[key] for number, key in enumerate(names)})
        return {names[int(number)]: weight for number, weight in noisy.items() if weight > 0}, bar


def _laplace(values: Array, scale: Fraction) -> Array:
    measurement = dp.m.make_laplace(dp.vector_domain(dp.atom_domain(T="i64")), dp.l1_distance(T="i64"), _above(scale))
    return np.array(measurement(values.tolist()), np.int64)
