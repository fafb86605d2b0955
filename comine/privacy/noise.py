"""The only source of noise. Every draw is paid for first, in exact arithmetic, from a fixed total.

With δ > 0 the total is a ρ of zero-concentrated privacy and the noise is discrete Gaussian (Canonne, Kamath and
Steinke, 2020). With δ = 0 it is ε. Either cost adds up, also when each draw's price depends on earlier noisy
output, as long as the total is never passed (Rogers et al., 2016; Feldman and Zrnic, 2021).
So do the δs of selections, each of which is such a draw but for an event of that probability (Whitehouse et al., 2023).

Sensitivities are stated for one record. One person has at most `reach` records, which multiplies them.
"""

import functools
import math
from collections.abc import Mapping
from fractions import Fraction
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
import opendp.prelude as dp

from comine.base.ragged import Array
from comine.privacy import linf

dp.enable_features("contrib")

_BLOCK = 512  # entries of one L∞ draw. Its spread grows in step with its length, so blocks lose nothing.
_KEPT_SAMPLERS = 64  # OpenDP takes longer to build one than to draw from it, and they hold no state
_LEAST_RHO_STEPS = 1000  # ρ is from this many steps of a power of ten to ten times as many

_SCALE_ROOM = 1 + 2**-40  # so that OpenDP's ρ, which it rounds up, stays within the price
# `select` sets its bar for this fraction of δ. That, and not OpenDP's map, is what keeps it within δ: see `_bar`.
_BAR_DELTA = 1 / 4


class OverspendError(RuntimeError):
    """A mechanism asked for more than its budget, which is a bug. Nothing was drawn."""


class Selection(NamedTuple):
    """The price of one selection."""

    share: Fraction
    delta_share: Fraction = Fraction(1)  # of the δ that was set aside


class Noise:
    """One site's budget for one release. Prices are shares of the total. Half of δ is set aside if `selects`."""

    def __init__(self, epsilon: Fraction, delta: Fraction, reach: int, *, selects: bool) -> None:
        self.pure = delta == 0
        self.reach = reach
        self._selection_delta = delta / 2 if selects else Fraction(0)
        self.total = epsilon if self.pure else rho_for(epsilon, delta - self._selection_delta)
        self._left = Fraction(1)
        self._delta_left = Fraction(1)

    @property
    def left(self) -> Fraction:
        return self._left

    def _charge(self, share: Fraction) -> Fraction:
        """Spend a share. Returns its price, in ε if pure, or else in ρ."""
        if not isinstance(share, Fraction) or not 0 < share <= self._left:
            raise OverspendError
        self._left -= share
        return share * self.total

    def _laplace_scale(self, bound: int, epsilon: Fraction) -> Fraction:
        """Laplace noise of scale Δ1/ε costs ε."""
        return bound * self.reach / epsilon

    def _gaussian_variance(self, squared_bound: int, rho: Fraction) -> Fraction:
        """Gaussian noise of variance Δ2²/2ρ costs ρ."""
        return squared_bound * self.reach**2 / (2 * rho)

    def norm_bounded(self, values: Array, bound: int, share: Fraction) -> Array:
        """For values that a record moves by at most `bound` in ℓ1 if pure, or else in squared ℓ2."""
        price = self._charge(share)
        if self.pure:
            measurement = _laplace(_above(self._laplace_scale(bound, price)))
        else:
            measurement = _gaussian(_root_above(self._gaussian_variance(bound, price)))
        return np.array(measurement(values.tolist()), np.int64)

    def norm_bounded_variance(self, bound: int, share: Fraction) -> float:
        price = share * self.total
        if self.pure:
            return float(2 * self._laplace_scale(bound, price) ** 2)
        return float(self._gaussian_variance(bound, price))

    def each_bounded(self, values: Array, share: Fraction) -> Array:
        """For values that a record moves by at most 1 each.

        If pure, a shift of ‖d‖∞ <= 1 changes q^‖z‖∞ by a factor of at most 1/q <= e^ε.
        """
        if not self.pure:
            return self.norm_bounded(values, len(values), share)
        epsilon_an_entry = self._charge(share) / (self.reach * len(values))
        noisy = []
        for block in np.array_split(values, _blocks(len(values))):
            ratio = linf.ratio_for(epsilon_an_entry * len(block))
            noisy.append(block + linf.sample(len(block), ratio))
        return np.concatenate(noisy)

    def each_bounded_variance(self, size: int, share: Fraction) -> float:
        independent = self.norm_bounded_variance(size, share)
        if not self.pure:
            return independent
        block = size / _blocks(size)
        return independent * (block + 1) * (block + 2) / (6 * block * block)

    def for_maximum(self, scores: Array, share: Fraction) -> Array:
        """Noisy scores, of which nothing but the place of the greatest may be shown. Pure budgets only.

        A record moves every score the same way by at most 1, so report-noisy-max with Laplace noise of scale 1/ε
        costs ε (Dwork and Roth, 2014, claim 3.9).
        """
        if not self.pure:
            raise OverspendError
        return self.norm_bounded(scores, 1, share)

    def select(self, weights: Mapping[str, int], unit: int, price: Selection) -> dict[str, int]:
        """The keys whose noisy weight reaches `selection_bar`. The δs of several selections add up.

        A record gives whole weights, of ℓ2 norm at most `unit`, and so to at most unit² keys. The bar is so high
        that any key which one person alone holds shows with a probability within this selection's δ.
        """
        if not self._selection_delta or not 0 < price.delta_share <= self._delta_left:
            raise OverspendError
        self._delta_left -= price.delta_share
        paid = self._charge(price.share)

        most_keys, most_weight = self._selection_reach(unit)
        measurement = _gaussian_threshold(self._selection_scale(unit, price), self.selection_bar(unit, price))
        rho, _ = measurement.map((most_keys, most_weight, most_weight))
        if Fraction(rho) > paid:
            raise OverspendError

        held = [key for key, weight in weights.items() if weight > 0]
        numbered = {str(number): weights[key] for number, key in enumerate(held)}  # OpenDP's text ends at a NUL
        noisy = measurement(numbered)
        return {held[int(number)]: weight for number, weight in noisy.items() if weight > 0}

    def selection_bar(self, unit: int, price: Selection) -> int:
        most_keys, most_weight = self._selection_reach(unit)
        delta = self._selection_delta * price.delta_share
        return _bar(self._selection_scale(unit, price), most_keys, most_weight, delta)

    def _selection_reach(self, unit: int) -> tuple[int, int]:
        """The most keys that one person has, and the most weight: of one key, and also of them all in ℓ2."""
        return unit**2 * self.reach, unit * self.reach

    def _selection_scale(self, unit: int, price: Selection) -> float:
        return _root_above(self._gaussian_variance(unit**2, price.share * self.total)) * _SCALE_ROOM


def _bar(scale: float, keys: int, weight: int, delta: Fraction) -> int:
    """A bar that any of `keys` keys of `weight` reaches with probability at most `delta`, under noise of `scale`.

    OpenDP 0.16's map cannot vouch for this. Its mechanism shows a key that lands exactly on the bar, but its δ counts
    only those above (https://github.com/opendp/opendp/issues/2922). The factor `_BAR_DELTA` covers that one step,
    and the check here makes sure of it: a discrete Gaussian reaches m with no more probability than a continuous
    one passes m − 1 (Canonne, Kamath and Steinke, 2020, proposition 25).
    """
    deviations = -NormalDist().inv_cdf(float(delta) * _BAR_DELTA / keys)
    gap = math.ceil(scale * deviations)
    chance_a_key = math.erfc((gap - 1) / (scale * math.sqrt(2))) / 2
    if keys * chance_a_key > delta:
        raise OverspendError
    return weight + gap


@functools.cache
def rho_for(epsilon: Fraction, delta: Fraction) -> Fraction:
    """A ρ, of four digits, under which OpenDP's conversion gives at most (ε, δ)."""
    converted: Any = dp.c.make_zCDP_to_approxDP(_gaussian(1.0))
    delta_below = math.nextafter(float(delta), 0)

    def suffices(rho: Fraction) -> bool:
        profile = converted.map(_root_above(2 * rho))  # the sensitivity at which noise of scale 1 costs ρ
        return bool(Fraction(profile.epsilon(delta_below)) <= epsilon)

    step = Fraction(1)
    while not suffices(_LEAST_RHO_STEPS * step):
        step /= 10
    enough = _LEAST_RHO_STEPS
    too_many = 10 * _LEAST_RHO_STEPS
    while too_many - enough > 1:
        middle = (enough + too_many) // 2
        if suffices(middle * step):
            enough = middle
        else:
            too_many = middle
    return enough * step


def _blocks(size: int) -> int:
    return -(-size // _BLOCK)


def _above(value: Fraction) -> float:
    return math.nextafter(float(value), math.inf)


def _root_above(value: Fraction) -> float:
    return math.nextafter(math.sqrt(_above(value)), math.inf)


@functools.lru_cache(_KEPT_SAMPLERS)
def _laplace(scale: float) -> Any:
    return dp.m.make_laplace(dp.vector_domain(dp.atom_domain(T="i64")), dp.l1_distance(T="i64"), scale)


@functools.lru_cache(_KEPT_SAMPLERS)
def _gaussian(scale: float) -> Any:
    return dp.m.make_gaussian(dp.vector_domain(dp.atom_domain(T="i64")), dp.l2_distance(T="f64"), scale)


def _gaussian_threshold(scale: float, bar: int) -> Any:
    domain = dp.map_domain(dp.atom_domain(T=str), dp.atom_domain(T="i64"))
    metric = dp.l02inf_distance(dp.absolute_distance(T="i64"))
    return dp.m.make_gaussian_threshold(domain, metric, scale, bar)
