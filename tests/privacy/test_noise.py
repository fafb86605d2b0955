"""The samplers against their exact distributions. Each test must also reject a scale that is 30% off."""

import math
from collections import Counter
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from comine.limits import DELTAS, EPSILONS
from comine.privacy import capping, linf
from comine.privacy import noise as noise_module
from comine.privacy.noise import Noise, OverspendError, Selection, rho_for

ONE = Fraction(1)
DRAWS = 12_000


def fits(draws, weights):
    """A chi-squared test, which a right sampler fails once in a billion runs."""
    seen, total = Counter(draws), sum(weights.values())
    cells = [(seen[value], len(draws) * weight / total) for value, weight in weights.items()]
    cells = [cell for cell in cells if cell[1] >= 10]
    cells.append((len(draws) - sum(cell[0] for cell in cells), len(draws) - sum(cell[1] for cell in cells)))
    return stats.chi2.sf(sum((got - wanted) ** 2 / max(wanted, 10) for got, wanted in cells), len(cells) - 1) > 1e-9


def check_scale(draws, weights_at):
    assert [fits(draws, weights_at(factor)) for factor in (0.7, 1, 1.3)] == [False, True, False]


def laplace(scale):
    return lambda factor: {z: math.exp(-abs(z) / (scale * factor)) for z in range(-400, 401)}


@pytest.mark.parametrize("reach", [1, 3])
def test_gaussian_noise(reach):
    noise = Noise(ONE, Fraction("1e-6"), reach, selects=False)
    variance = 2 * reach**2 / (2 * float(noise.total) / 2)
    assert noise.norm_bounded_variance(2, ONE / 2) == pytest.approx(variance)
    draws = noise.norm_bounded(np.full(DRAWS, 5), 2, ONE / 2) - 5
    check_scale(
        draws.tolist(), lambda factor: {z: math.exp(-z * z / (2 * variance * factor**2)) for z in range(-400, 401)}
    )


def test_laplace_noise():
    noise = Noise(Fraction(4), Fraction(0), 2, selects=False)
    check_scale(noise.norm_bounded(np.zeros(DRAWS, int), 3, ONE / 2).tolist(), laplace(3))
    check_scale(noise.for_maximum(np.zeros(DRAWS, int), ONE / 4).tolist(), laplace(2))


@pytest.mark.parametrize(("size", "epsilon"), [(1, Fraction(1, 3)), (2, Fraction(1)), (3, Fraction(2))])
def test_linf_noise_point_by_point(size, epsilon):
    draws = [
        tuple(Noise(epsilon, Fraction(0), 1, selects=False).each_bounded(np.zeros(size, int), ONE)) for _ in range(6000)
    ]
    cube = list(product(range(-(reach := int(25 / epsilon)), reach + 1), repeat=size))
    check_scale(draws, lambda factor: {z: math.exp(-max(map(abs, z)) * epsilon / factor) for z in cube})


def test_linf_noise_has_its_stated_variance_also_in_blocks():
    noise = Noise(Fraction(1, 10), Fraction(0), 2, selects=False)
    variance = noise.each_bounded_variance(1300, ONE / 20)
    draws = np.concatenate([noise.each_bounded(np.zeros(1300, int), ONE / 20) for _ in range(20)])
    assert np.mean(draws.astype(float) ** 2) == pytest.approx(variance, rel=0.1)


@given(st.fractions(Fraction(1, 10**9), 100))
def test_the_ratio_never_gives_less_noise_than_epsilon_asks(epsilon):
    with linf.gmpy2.context(precision=300):
        assert linf.gmpy2.exp(-linf.gmpy2.mpq(epsilon)) <= linf.gmpy2.mpq(linf.ratio_for(epsilon)) < 1


@pytest.mark.parametrize(("epsilon", "delta"), [("0.001", "5e-10"), ("0.2", "1e-6"), ("1", "5e-7"), ("100", "1e-3")])
def test_rho_against_the_published_conversion(epsilon, delta):
    """Corollary 13 of Canonne, Kamath and Steinke (2020)."""

    def log_delta(rho):
        def bound(log_excess):
            alpha = 1 + math.exp(log_excess)
            return (alpha - 1) * (alpha * rho - float(epsilon)) - log_excess + alpha * math.log1p(-1 / alpha)

        return optimize.minimize_scalar(bound, bounds=(-8, 20), method="bounded").fun

    rho = float(rho_for(Fraction(epsilon), Fraction(delta)))
    assert log_delta(rho) <= math.log(float(delta)) < log_delta(1.01 * rho)


def test_the_budget_cannot_be_passed():
    noise = Noise(ONE, Fraction(0), 1, selects=False)
    for _ in range(10):
        noise.norm_bounded(np.zeros(1, int), 1, Fraction(1, 10))
    assert noise.left == 0
    for share in (Fraction(1, 10**30), Fraction(-1), Fraction(0)):
        with pytest.raises(OverspendError):
            noise.each_bounded(np.zeros(1, int), share)


@pytest.mark.parametrize(("delta", "reach"), [("1e-6", 1), ("1e-9", 1), ("1e-9", 100), ("1e-3", 5)])
def test_selection_hides_what_one_person_holds_until_its_delta_is_spent(delta, reach):
    noise = Noise(ONE, Fraction(delta), reach, selects=True)
    weights = {f"rare\0{index}": 64 * reach for index in range(2000)} | {"common": 10**9, "absent": 0}
    for _ in range(2):
        assert set(noise.select(weights, 64, Selection(ONE / 10, delta_share=ONE / 2))) == {"common"}
    with pytest.raises(OverspendError):
        noise.select(weights, 64, Selection(ONE / 10, delta_share=ONE / 1000))


def discrete_tail(scale, start):
    """P(Z >= start) for a discrete Gaussian, summed term by term."""
    masses = np.exp(-((np.arange(start + 10 * scale) / scale) ** 2) / 2)
    return masses[start:].sum() / (2 * masses.sum() - masses[0])


def selection_given_to_opendp(monkeypatch, budget, price):
    """The scale and the bar, as the sampler gets them."""
    calls = []
    make = noise_module.dp.m.make_gaussian_threshold

    def recording(domain, metric, scale, bar):
        calls.append((scale, bar))
        return make(domain, metric, scale, bar)

    with monkeypatch.context() as patch:
        patch.setattr(noise_module.dp.m, "make_gaussian_threshold", recording)
        budget.select({}, capping.UNIT, price)
    (call,) = calls
    return call


@pytest.mark.parametrize("delta", DELTAS, ids=str)
@pytest.mark.parametrize("epsilon", [Fraction("0.2"), ONE, Fraction(10), EPSILONS[1]], ids=str)
def test_selection_keeps_within_its_delta_and_rho_by_exact_sums(monkeypatch, epsilon, delta):
    for reach, share, delta_share in product([1, 5], [ONE / 100, ONE * 15 / 100, ONE], [ONE, ONE / 2]):
        budget = Noise(epsilon, delta, reach, selects=True)
        scale, bar = selection_given_to_opendp(monkeypatch, budget, Selection(share, delta_share))
        most_weight = capping.UNIT * reach
        most_keys = capping.UNIT**2 * reach
        risk = most_keys * discrete_tail(scale, bar - most_weight)
        assert delta / 50 < risk / delta_share <= delta / 2
        assert most_weight**2 / (2 * Fraction(scale) ** 2) <= share * budget.total


def test_a_bar_without_the_spare_factor_is_refused(monkeypatch):
    """At this scale, such a bar is within δ only if a key that lands exactly on it is overlooked."""
    scale = 20.08
    keys = 4096
    delta = Fraction("1e-6")
    gap = math.ceil(scale * stats.norm.isf(float(delta) / keys))
    assert keys * discrete_tail(scale, gap + 1) < delta < keys * discrete_tail(scale, gap)
    monkeypatch.setattr(noise_module, "_BAR_DELTA", 1)
    with pytest.raises(OverspendError):
        noise_module._bar(scale, keys, 64, delta)


def test_opendp_shows_keys_as_often_as_the_bound_assumes():
    """A key that lands exactly on the bar shows."""
    shown = noise_module._gaussian_threshold(2.0, 12)({str(key): 10 for key in range(DRAWS)})
    assert min(shown.values()) == 12
    assert stats.binomtest(len(shown), DRAWS, discrete_tail(2.0, 2)).pvalue > 1e-9


@given(st.lists(st.sets(st.integers(0, 3)), min_size=1, max_size=60), st.integers(1, 9), st.booleans())
def test_one_record_moves_capped_counts_by_at_most_the_bound(holders, cap, pure):
    with_record, without = ([np.array(sorted(each - gone), np.int32) for each in holders] for gone in (set(), {2}))
    change = capping.capped_counts(with_record, cap, pure) - capping.capped_counts(without, cap, pure)
    assert (np.abs(change).sum() if pure else (change**2).sum()) <= capping.norm_bound(cap, pure)
    assert np.abs(capping.histogram(with_record, [1, 4, 60]) - capping.histogram(without, [1, 4, 60])).sum() <= 1
