"""Arithmetic on shares, against the same arithmetic in the clear."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from leaks import is_balanced

from comine.secure import arithmetic
from comine.secure.comparison import Comparator
from comine.secure.gather import gather
from comine.secure.loopback import run_both
from comine.secure.ot.transfers import Transfers
from comine.secure.shares import share_of_sum


def comparing(work):
    """Run `work(comparator, side)` at both sites, where side is 0 at A."""
    return run_both(lambda channel: work(Comparator(Transfers(channel, b"test")), int(not channel.is_a)))


@pytest.mark.parametrize("repeats", [1, 500], ids=["wide digits", "narrow digits"])
@pytest.mark.parametrize("width", [2, 5, 31, 32, 33, 62, 63])
def test_comparison_at_the_ends_of_its_range(width, repeats):
    top = 2 ** (width - 1) - 1
    ends = [-top, 1 - top, -top // 2, -1, 0, 1, top // 2, top - 1, top]
    pairs = np.array([(x, y) for x in ends for y in ends] * repeats)

    def work(comparator, side):
        borrows = [None, np.array([1], np.uint8), np.array([side], np.uint8)]
        return [comparator.compare(pairs[:, side], width, borrow) for borrow in borrows]

    for a, b, borrow in zip(*comparing(work), (0, 0, 1), strict=True):
        assert np.array_equal(a ^ b, pairs.sum(axis=1) >= borrow)
        assert is_balanced(a)


@given(st.lists(st.tuples(st.integers(-(2**31) + 4, 2**31 - 4), st.integers(-2, 2)), max_size=50))
@settings(max_examples=15)
def test_comparison_near_zero(cases):
    pairs = np.array([(x, total - x) for x, total in cases], np.int64).reshape(-1, 2)
    a, b = comparing(lambda comparator, side: comparator.nonnegative(pairs[:, side], 32))
    assert a.tolist() == b.tolist() == [total >= 0 for _, total in cases]


def test_a_batch_of_several_slices():
    pairs = np.random.default_rng(1).integers(-100, 100, (2, 600_000))
    a, _ = comparing(lambda comparator, side: comparator.nonnegative(pairs[side], 8))
    assert np.array_equal(a, pairs.sum(axis=0) >= 0)


def test_a_margin_that_does_not_fit_is_never_compared():
    with pytest.raises(OverflowError):
        comparing(lambda comparator, side: comparator.compare(np.array([128]), 8))


@given(st.lists(st.lists(st.sampled_from([-1] * 12 + [0]), min_size=1, max_size=50), min_size=1, max_size=12))
@settings(max_examples=15)
def test_or_of_runs(runs):
    margins, sizes = np.concatenate(runs), np.array([len(run) for run in runs])
    a, _ = comparing(lambda comparator, side: comparator.any_nonnegative(margins * side, sizes, 4))
    assert a.tolist() == [0 in run for run in runs]


def test_shares_add_up_and_look_random():
    a, b = run_both(lambda channel: share_of_sum(channel, np.full(500, 3 if channel.is_a else 4)))
    assert set(a + b) == {7}
    assert len(set(a)) == 500
    assert is_balanced(np.unpackbits(a.view(np.uint8)))


@given(st.integers(1, 7), st.integers(1, 128), st.integers(0, 1000))
@settings(max_examples=20)
def test_gather_equals_indexing(power, spread, seed):
    random = np.random.default_rng(seed)
    tables = random.integers(-(2**63), 2**63, (2, 2**power, 2))
    places = random.permutation(2**power)[random.integers(0, min(spread, 2**power), (2, 2**power))]
    a, b = comparing(lambda comparator, side: gather(comparator.transfers, tables[side], places[side]))
    assert np.array_equal(a.asked + b.held, tables[1][places[0]])
    assert np.array_equal(b.asked + a.held, tables[0][places[1]])


@pytest.mark.parametrize("width", [3, 34, 63])
def test_the_sign_of_additive_shares(width):
    values = np.array([-(2 ** (width - 1)), -1, 0, 1, 2 ** (width - 1) - 1] * 40)
    masks = np.append(np.zeros(5, np.int64), np.random.default_rng(0).integers(-(2**63), 2**63, 195))
    a, b = comparing(lambda comparator, side: arithmetic.nonnegative(comparator, [masks, values - masks][side], width))
    assert np.array_equal(a ^ b, values >= 0)


def test_shared_bits_become_numbers():
    bits = np.array([[0, 0, 1, 1], [0, 1, 0, 1]], np.uint8)
    a, b = comparing(lambda comparator, side: arithmetic.as_numbers(comparator.transfers, bits[side]))
    assert (a + b).tolist() == [0, 1, 1, 0]


@given(st.lists(st.tuples(*[st.sampled_from([-(2**34), -1, 0, 1, 2**34 - 1])] * 2), min_size=1, max_size=20))
@settings(max_examples=20)
def test_argmax(pairs):
    a, b = comparing(lambda comparator, side: arithmetic.argmax(comparator, np.array(pairs)[:, side], 36))
    assert a == b == max(range(len(pairs)), key=lambda place: (sum(pairs[place]), place))
