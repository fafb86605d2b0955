import math
from collections import Counter

import numpy as np
import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from hypothesis import given, settings
from hypothesis import strategies as st
from leaks import is_balanced
from wire import fix_randomness

from comine.errors import ProtocolError
from comine.secure.alignment import align, align_on_ladder
from comine.secure.cipher import CommutativeKey, to_points
from comine.secure.curve import hash_to_curve
from comine.secure.gather import gather
from comine.secure.loopback import run_both
from comine.secure.ot import ferret, half_trees, softspoken, transfers
from comine.secure.ot.base import base_transfers
from comine.secure.ot.transfers import KEY, Transfers
from comine.secure.symmetric import Permutation, derive, random_order, tweaked_hash

# RFC 9380, appendix J.4.2
RFC_9380 = {
    b"": 0x1BB913F0C9DAEFA0B3375378FFA534BDA5526C97391952A7789EB976EDFE4D08,
    b"abc": 0x7C22950B7D900FA866334262FCAEA47A441A578DF43B894B4625C9B450F9A026,
    b"abcdef0123456789": 0x31AD08A8B0DEEB2A4D8B0206CA25F567AB4E042746F792F4B7973F3AE2096C52,
    b"q128_" + b"q" * 128: 0x027877759D155B1997D0D84683A313EB78BDB493271D935B622900459D52CEAA,
    b"a512_" + b"a" * 512: 0x5FD892C0958D1A75F54C3182A18D286EFAB784E774D1E017BA2FB252998B5DC1,
}


@pytest.mark.parametrize(("message", "u"), RFC_9380.items(), ids=range(5))
def test_hash_to_curve_matches_the_rfc(message, u):
    point = hash_to_curve(message, b"QUUX-V01-CS02-with-curve25519_XMD:SHA-512_ELL2_NU_")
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

    def site(channel):
        return align(Transfers(channel, b"test"), keys[channel.is_a], sizes[channel.is_a], sizes[not channel.is_a])

    a, b = run_both(site)
    assert a.overlap == b.overlap == len(left & right)
    assert a.size == b.size == 36 - len(left & right)
    pairs = {*zip(keys[1], a.places, strict=True), *zip(keys[0], b.places, strict=True)}
    assert len(pairs) == len({place for _, place in pairs}) == len(left | right)


def test_lists_are_padded_to_the_ladder():
    keys = [b"%d" % key for key in range(257)]
    a, _ = run_both(lambda channel: align_on_ladder(Transfers(channel, b"test"), keys if channel.is_a else keys[:3]))
    assert (a.size, a.overlap) == (1024 + 256 - 3, 3)


def test_the_alignments_reports_do_not_show_the_overlap(monkeypatch):
    monkeypatch.setattr("comine.secure.alignment._POINTS_A_REPORT", 4)

    def reports_with(overlap):
        def site(channel):
            reports = []
            first = 0 if channel.is_a else 12 - overlap
            sizes = (16, 12) if channel.is_a else (12, 16)
            keys = [b"%d" % key for key in range(first, first + 12)]
            align(Transfers(channel, b"test"), keys, *sizes, reports.append)
            return reports

        return run_both(site)

    assert reports_with(0) == reports_with(5) == reports_with(12)
    for reports in reports_with(5):
        assert [report.done for report in reports] == [*range(0, 28, 4), 0]


def test_a_gather_reports_its_layers(monkeypatch):
    monkeypatch.setattr("comine.secure.switching._SLICE", 8)

    def site(channel):
        reports = []
        gather(
            Transfers(channel, b"test"), np.zeros((8, 2), np.int64), np.arange(8) // (1 + channel.is_a), reports.append
        )
        return [(report.done, report.total) for report in reports]

    assert run_both(site) == ([(layer, 10) for layer in (0, 2, 4, 5, 7, 9)],) * 2


def test_base_transfers_give_the_chosen_key_only():
    choices = np.random.default_rng(0).integers(2, size=(2, 128), dtype=np.uint8)
    a, b = run_both(lambda channel: base_transfers(channel, b"test", choices[int(channel.is_a)]))
    for sender, chooser, bits in ((a, b, choices[0]), (b, a, choices[1])):
        assert np.array_equal(chooser.chosen, np.where(bits[:, None], sender.one, sender.zero))
    assert len(np.unique([a.zero, a.one, b.zero, b.one])) == 4 * 128 * 2


@pytest.mark.parametrize("count", [1, 70_000, 2_600_000], ids=["one", "softspoken", "two rounds of ferret"])
def test_random_transfers(count):
    def draw(channel):
        supply = Transfers(channel, b"test")
        sending, receiving = (5, 0) if channel.is_a else (0, 5)  # so that the directions are out of step
        supply.draw(sending, receiving, KEY)
        return supply.draw(count, count, np.uint64)

    (a_offered, a_chosen), (b_offered, b_chosen) = run_both(draw)
    for offered, chosen in ((a_offered, b_chosen), (b_offered, a_chosen)):
        assert np.array_equal(chosen.keys, np.where(chosen.bits, offered.one, offered.zero))
        assert is_balanced(chosen.bits)
        assert count == 1 or is_balanced(chosen.bits[1:] ^ chosen.bits[:-1])
        assert np.diff(np.sort(np.concatenate([*offered, offered.zero ^ offered.one]))).all()


def test_guessing_noiseless_rows_within_part_of_the_secret_takes_over_2_to_the_128_tries():
    """A share f of the secret holds all the picks of f^picks of the rows, and solving for it takes f·dimension rows."""
    rows = ferret.TREES << half_trees.DEPTH
    least_share = (ferret.DIMENSION / rows) ** (1 / (ferret.PICKS - 1))
    bits_a_row = -math.log2(1 - ferret.TREES / rows)
    assert least_share == pytest.approx(0.725, abs=0.002)
    assert least_share * ferret.DIMENSION * bits_a_row > 128


def test_a_round_of_ferret_has_one_noisy_leaf_in_each_of_2340_trees():
    """With a secret whose choice bits are all 0, the receiver's bits are the noise itself."""
    generator = np.random.default_rng(0)
    lowest_bit = np.array([1, 0], np.uint64)
    delta = generator.integers(2**64, size=2, dtype=np.uint64) | lowest_bit
    sent = generator.integers(2**64, size=(ferret.SEED_TRANSFERS, 2), dtype=np.uint64) & ~lowest_bit
    bits = generator.integers(2, size=(ferret.SEED_TRANSFERS, 1), dtype=np.uint64)
    bits[: ferret.DIMENSION] = 0
    seeds = softspoken.Tile(sent, sent ^ bits * delta)

    a, b = run_both(lambda channel: list(ferret._Rounds(channel, b"test", delta).run(0, seeds)))
    q = np.array([tile.sent for tile in a])
    t = np.array([tile.received for tile in b])
    noise = t[..., :1] & np.uint64(1)
    assert np.array_equal(t, q ^ noise * delta)
    by_tree = noise.reshape(-1, 2**10, half_trees.GROVE).sum(axis=1)
    assert by_tree.ravel().tolist() == [1] * 2340


def test_no_public_key_is_used_again_while_either_sites_coins_are_fresh(monkeypatch):
    """The same study runs again and again. One site, and then both, repeat their randomness."""
    derived = set()
    seed_with = fix_randomness(monkeypatch)

    def recording(purpose, *parts):
        derived.add((purpose, derive(purpose, *parts)))
        return derive(purpose, *parts)

    for module in (transfers, ferret):
        monkeypatch.setattr(module, "derive", recording)
    monkeypatch.setattr(transfers, "_SILENT_FROM", 0)

    def keys_under(seeds):
        def site(channel):
            seed_with(seeds[channel.is_a])
            Transfers(channel, b"test").draw(softspoken.TILE, softspoken.TILE, np.uint8)

        derived.clear()
        run_both(site)
        return set(derived)

    first = keys_under([1, 2])
    assert Counter(purpose for purpose, _ in first) == {"transfer hash": 4, "half-tree": 2, "parity matrix": 1}
    assert keys_under([1, 2]) == first
    assert keys_under([1, 3]).isdisjoint(first)
    assert keys_under([3, 2]).isdisjoint(first)


def test_each_batch_of_each_direction_is_hashed_under_a_key_of_its_own(monkeypatch):
    calls = []

    def recording(permutation, blocks, tweaks):
        assert len(np.unique(tweaks.view(KEY))) == len(blocks)
        fingerprint = permutation(np.zeros((1, 2), np.uint64)).tobytes()
        calls.append((fingerprint, len(blocks)))
        return tweaked_hash(permutation, blocks, tweaks)

    def site(channel):
        supply = Transfers(channel, b"test")
        for count in (7, 7, softspoken.TILE):
            supply.draw(count, count, KEY)

    monkeypatch.setattr(transfers, "tweaked_hash", recording)
    run_both(site)
    hashed = Counter(calls)
    assert len({fingerprint for fingerprint, _ in hashed}) == len(hashed)
    assert set(hashed.values()) == {3}  # the sender's two inputs, and the receiver's one
    assert sorted(size for _, size in hashed) == [7] * 4 + [14] * 2 + [softspoken.TILE - 14] * 2


def test_an_offer_opens_only_where_it_is_wanted():
    messages, wanted = np.arange(200, dtype=np.uint8).reshape(5, 40), np.array([1, 0, 0, 1, 1], bool)

    def site(channel):
        supply = Transfers(channel, b"test")
        return supply.offer(messages) if channel.is_a else supply.accept(wanted, 40)

    assert np.array_equal(run_both(site)[1], messages[wanted])
