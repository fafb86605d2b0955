"""Arithmetic on shares, against the same arithmetic in the clear."""

from fractions import Fraction
from math import ceil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from leaks import is_balanced

from comine.secure.loopback import run_both
from comine.secure.ot.transfers import Transfers
from comine.secure.pair import Pair
from comine.secure.shares import SharedBits, SharedNumbers


def together(work):
    """Run `work(arithmetic, side)` at both sites, where side is 0 at A."""
    return run_both(lambda channel: work(Pair(Transfers(channel, b"test")), int(not channel.is_a)))


def test_a_share_is_no_public_value():
    bits = SharedBits(np.array([1], np.uint8))
    with pytest.raises(TypeError, match="opened"):
        bool(bits)
    with pytest.raises(TypeError):
        np.flatnonzero(bits)


@pytest.mark.parametrize("repeats", [1, 500], ids=["wide digits", "narrow digits"])
@pytest.mark.parametrize("width", [2, 5, 31, 32, 33, 62, 63])
def test_comparison_at_the_ends_of_its_range(width, repeats):
    top = 2 ** (width - 1) - 1
    ends = [-top, 1 - top, -top // 2, -1, 0, 1, top // 2, top - 1, top]
    pairs = np.array([(x, y) for x in ends for y in ends] * repeats)

    def work(arithmetic, side):
        borrows = [None, SharedBits(np.array([1], np.uint8)), SharedBits(np.array([side], np.uint8))]
        return [arithmetic.compare(pairs[:, side], width, borrow).own for borrow in borrows]

    for a, b, borrow in zip(*together(work), (0, 0, 1), strict=True):
        assert np.array_equal(a ^ b, pairs.sum(axis=1) >= borrow)
        assert is_balanced(a)


@given(st.lists(st.tuples(st.integers(-(2**31) + 4, 2**31 - 4), st.integers(-2, 2)), max_size=50))
@settings(max_examples=15)
def test_comparison_near_zero(cases):
    pairs = np.array([(x, total - x) for x, total in cases], np.int64).reshape(-1, 2)
    a, b = together(lambda arithmetic, side: arithmetic.open(arithmetic.compare(pairs[:, side], 32)))
    assert a.tolist() == b.tolist() == [total >= 0 for _, total in cases]


def test_a_batch_of_several_slices():
    pairs = np.random.default_rng(1).integers(-100, 100, (2, 600_000))
    a, _ = together(lambda arithmetic, side: arithmetic.open(arithmetic.compare(pairs[side], 8)))
    assert np.array_equal(a, pairs.sum(axis=0) >= 0)


def test_a_margin_that_does_not_fit_is_never_compared():
    with pytest.raises(OverflowError):
        together(lambda arithmetic, side: arithmetic.compare(np.array([128]), 8))


def test_the_ceiling_of_a_sum():
    pairs = [(Fraction(a, 4), Fraction(b, 4)) for a in range(4, 9) for b in range(5)]
    a, b = together(lambda arithmetic, side: [arithmetic.split_ceiling(pair[side], 4) for pair in pairs])
    found = [x + y + int(x_bit.own[0] ^ y_bit.own[0]) for (x, x_bit), (y, y_bit) in zip(a, b, strict=True)]
    assert found == [ceil(x + y) for x, y in pairs]


@given(st.lists(st.lists(st.sampled_from([0] * 12 + [1]), min_size=1, max_size=50), min_size=1, max_size=12))
@settings(max_examples=15)
def test_or_of_runs(runs):
    bits, sizes = np.concatenate(runs).astype(np.uint8), np.array([len(run) for run in runs])
    shares = [SharedBits(np.ones_like(bits)), SharedBits(bits ^ 1)]
    a, _ = together(lambda arithmetic, side: arithmetic.open(arithmetic.any(shares[side], sizes)))
    assert a.tolist() == [1 in run for run in runs]


def test_and():
    left, right = np.array([[0, 0, 1, 1], [0, 1, 0, 1]], np.uint8)

    def work(arithmetic, side):
        return arithmetic.open(arithmetic.both(SharedBits(left * np.uint8(side)), SharedBits(right * np.uint8(side))))

    assert together(work)[0].tolist() == [False, False, False, True]


def test_the_analysts_shares_add_up_and_look_random():
    a, b = together(lambda arithmetic, side: arithmetic.open_to_analyst(np.full(500, 3 + side)))
    assert set(a + b) == {7}
    assert len(set(a)) == 500
    assert is_balanced(np.unpackbits(a.view(np.uint8)))


@given(st.integers(1, 7), st.integers(1, 128), st.integers(0, 1000))
@settings(max_examples=20)
def test_gather_equals_indexing(power, spread, seed):
    random = np.random.default_rng(seed)
    tables = random.integers(-(2**63), 2**63, (2, 2**power, 2))
    places = random.permutation(2**power)[random.integers(0, min(spread, 2**power), (2, 2**power))]
    at_a, at_b = together(lambda arithmetic, side: arithmetic.gather(tables[side], places[side]))
    for asker in (0, 1):
        assert np.array_equal((at_a[asker] + at_b[asker]).own, tables[1 - asker][places[asker]])


@pytest.mark.parametrize("width", [3, 34, 63])
def test_the_sign_of_additive_shares(width):
    values = np.array([-(2 ** (width - 1)), -1, 0, 1, 2 ** (width - 1) - 1] * 40)
    masks = np.append(np.zeros(5, np.int64), np.random.default_rng(0).integers(-(2**63), 2**63, 195))
    shares = [SharedNumbers(masks), SharedNumbers(values - masks)]
    a, b = together(lambda arithmetic, side: arithmetic.nonnegative(shares[side], width).own)
    assert np.array_equal(a ^ b, values >= 0)


def test_shared_bits_become_numbers():
    bits = np.array([[0, 0, 1, 1], [0, 1, 0, 1]], np.uint8)
    a, b = together(lambda arithmetic, side: arithmetic.as_numbers(SharedBits(bits[side])))
    assert (a + b).own.tolist() == [0, 1, 1, 0]


@given(st.lists(st.tuples(*[st.sampled_from([-(2**34), -1, 0, 1, 2**34 - 1])] * 2), min_size=1, max_size=20))
@settings(max_examples=20)
def test_argmax(pairs):
    a, b = together(lambda arithmetic, side: arithmetic.open_argmax(np.array(pairs)[:, side], 36))
    assert a == b == max(range(len(pairs)), key=lambda place: (sum(pairs[place]), place))
