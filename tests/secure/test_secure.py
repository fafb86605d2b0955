import numpy as np
import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from hypothesis import given, settings
from hypothesis import strategies as st

from comine.errors import ProtocolError
from comine.secure import arithmetic
from comine.secure.alignment import align, align_on_ladder
from comine.secure.cipher import CommutativeKey, to_points
from comine.secure.comparison import Comparator
from comine.secure.curve import hash_to_curve
from comine.secure.gather import gather
from comine.secure.loopback import run_both
from comine.secure.ot.base import base_transfers
from comine.secure.ot.transfers import KEY, Transfers
from comine.secure.shares import share_of_sum
from comine.secure.symmetric import Permutation, random_order, tweaked_hash

# RFC 9380, appendix J.4.1
RFC_9380 = {
    b"": 0x2DE3780ABB67E861289F5749D16D3E217FFA722192D16BBD9D1BFB9D112B98C0,
    b"abc": 0x2B4419F1F2D48F5872DE692B0ACA72CC7B0A60915DD70BDE432E826B6ABC526D,
    b"abcdef0123456789": 0x68CA1EA5A6ACF4E9956DAA101709B1EEE6C1BB0DF1DE3B90D4602382A104C036,
    b"q128_" + b"q" * 128: 0x096E9C8BAE6C06B554C1EE69383BB0E82267E064236B3A30608D4ED20B73AC5A,
    b"a512_" + b"a" * 512: 0x1BC61845A138E912F047B5E70BA9606BA2A447A4DADE024C8EF3DD42B7BBC5FE,
}


def comparing(work):
    """Run `work(comparator, side)` at both sites, where side is 0 at A."""
    return run_both(lambda channel: work(Comparator(Transfers(channel, b"test")), int(not channel.is_a)))


def is_balanced(bits):
    return abs(np.mean(bits) - 0.5) < 3.5 / np.sqrt(np.size(bits))  # seven standard deviations


@pytest.mark.parametrize(("message", "u"), RFC_9380.items(), ids=range(5))
def test_hash_to_curve_matches_the_rfc(message, u):
    point = hash_to_curve(message, b"QUUX-V01-CS02-with-curve25519_XMD:SHA-512_ELL2_RO_")
    assert int.from_bytes(point, "little") == u


def test_the_cipher_commutes_and_refuses_small_points():
    a, b, points = CommutativeKey(), CommutativeKey(), to_points([b"x", b"y"])
    assert a.encrypt(b.encrypt(points)) == b.encrypt(a.encrypt(points))
    assert len({*points, *a.encrypt(points), *b.encrypt(points)}) == 6
    with pytest.raises(ProtocolError):
        a.encrypt([bytes(32)])


def test_the_tweaked_hash_is_its_formula():
    def aes(block):
        return int.from_bytes(
            Cipher(algorithms.AES(b"k" * 16), modes.ECB()).encryptor().update(block.to_bytes(16, "little")), "little"
        )

    found = tweaked_hash(Permutation(b"k" * 16), np.array([[5, 6]], np.uint64), np.array([[7, 8]], np.uint64))
    inner = aes(5 + (6 << 64))
    assert int.from_bytes(found.tobytes(), "little") == aes(inner ^ (7 + (8 << 64))) ^ inner


def test_shuffles_reach_every_order_evenly():
    _, counts = np.unique([random_order(3) for _ in range(3000)], axis=0, return_counts=True)
    assert len(counts) == 6
    assert counts.min() > 380


@given(st.sets(st.integers(0, 30), max_size=16), st.sets(st.integers(0, 30), max_size=20))
@settings(max_examples=25)
def test_alignment_puts_equal_keys_and_only_those_in_one_place(left, right):
    keys, sizes = [[b"%d" % key for key in side] for side in (right, left)], (20, 16)
    a, b = run_both(lambda channel: align(channel, keys[channel.is_a], sizes[channel.is_a], sizes[not channel.is_a]))
    assert a.overlap == b.overlap == len(left & right)
    assert a.size == b.size == 36 - len(left & right)
    pairs = {*zip(keys[1], a.places, strict=True), *zip(keys[0], b.places, strict=True)}
    assert len(pairs) == len({place for _, place in pairs}) == len(left | right)


def test_lists_are_padded_to_the_ladder():
    a, _ = run_both(
        lambda channel: align_on_ladder(channel, [b"%d" % key for key in range(257 if channel.is_a else 3)])
    )
    assert (a.size, a.overlap) == (1024 + 256 - 3, 3)


def test_base_transfers_give_the_chosen_key_only():
    choices = {True: [0, 1, 1, 0], False: [1, 1, 0, 0]}
    a, b = run_both(lambda channel: base_transfers(channel, b"test", choices[channel.is_a]))
    for sender, chooser, bits in ((a, b, choices[False]), (b, a, choices[True])):
        assert chooser.chosen == [pair[bit] for pair, bit in zip(sender.offered, bits, strict=True)]
        assert len({key for pair in sender.offered for key in pair}) == 8


@pytest.mark.parametrize("count", [1, 70_000, 2_600_000], ids=["one", "softspoken", "two rounds of ferret"])
def test_random_transfers(count):
    def draw(channel):
        transfers = Transfers(channel, b"test")
        transfers.draw(*[5, 0][:: 1 if channel.is_a else -1], KEY)
        return transfers.draw(count, count, np.uint64)

    (a_offered, a_chosen), (b_offered, b_chosen) = run_both(draw)
    for offered, chosen in ((a_offered, b_chosen), (b_offered, a_chosen)):
        assert np.array_equal(chosen.keys, np.where(chosen.bits, offered.one, offered.zero))
        assert is_balanced(chosen.bits)
        assert is_balanced(chosen.bits[1:] ^ chosen.bits[:-1]) if count > 1 else True
        assert np.diff(np.sort(np.concatenate([*offered, offered.zero ^ offered.one]))).all()


def test_an_offer_opens_only_where_it_is_wanted():
    messages, wanted = np.arange(200, dtype=np.uint8).reshape(5, 40), np.array([1, 0, 0, 1, 1], bool)

    def site(channel):
        transfers = Transfers(channel, b"test")
        return transfers.offer(messages) if channel.is_a else transfers.accept(wanted, 40)

    assert np.array_equal(run_both(site)[1], messages[wanted])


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
