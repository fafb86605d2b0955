"""Weaknesses that leave every answer right: a lost shuffle, an idle mask, a weak matrix. `make mutants` plants them."""

from collections import Counter

import numpy as np
import pytest
from leaks import check_noise, is_balanced
from wire import tapped

from comine.secure import alignment, gates
from comine.secure.additive import Products
from comine.secure.cipher import CommutativeKey, to_points
from comine.secure.loopback import run_both
from comine.secure.ot import ferret, half_trees, softspoken, transfers
from comine.secure.ot.seed_trees import share_trees
from comine.secure.ot.transfers import KEY, Transfers
from comine.secure.pair import Pair
from comine.secure.shares import SharedBits


def points_in(message):
    return [message[start : start + 32] for start in range(0, len(message), 32)]


def is_shuffled(found, ordered):
    """Of 40 points, a uniform shuffle leaves 15 in their places less than once in 10^12 times."""
    return sorted(found) == sorted(ordered) and sum(map(bytes.__eq__, found, ordered)) < 15


def test_no_list_of_the_alignment_keeps_an_order_that_its_receiver_could_follow(monkeypatch):
    keys = {True: [b"%d" % key for key in range(60)], False: [b"%d" % key for key in range(40, 100)]}
    made = []

    def remembered():
        made.append(CommutativeKey())
        return made[-1]

    monkeypatch.setattr(alignment, "CommutativeKey", remembered)
    a, b = tapped(lambda channel: alignment.align(Transfers(channel, b"test"), keys[channel.is_a], 60, 60))

    def key_that_maps(before, after):
        (key,) = (key for key in made if set(key.encrypt(before)) == set(after))
        return key

    hashed_a, hashed_b = (to_points(b"key:" + key for key in keys[is_a]) for is_a in (True, False))
    from_a, from_b = (points_in(tap.sent["ENCRYPTED"][0]) for tap in (a, b))
    first_a, first_b = key_that_maps(hashed_a, from_a), key_that_maps(hashed_b, from_b)
    assert is_shuffled(from_a, first_a.encrypt(hashed_a))
    assert is_shuffled(from_b, first_b.encrypt(hashed_b))

    of_a, of_b = first_b.encrypt(from_a), first_a.encrypt(from_b)
    returned = points_in(b.sent["SHUFFLED"][0])
    assert first_a is not first_b
    assert is_shuffled(returned, of_a)

    # A knows which of B's points it matched, so their places must not follow from where they stood in B's list.
    slots_of_b = [from_b.index(point) for point in first_b.encrypt(hashed_b)]
    assert sum(b.answer.places == slots_of_b) < 15
    assert a.answer.places[:40].min() < len(of_b)


def test_the_shares_that_a_sends_to_b_are_masked(monkeypatch):
    """Unmasked, they would add up with B's to the places of A's points, in the order in which B returned those."""
    permuted, shares = alignment._permuted, {}

    def noting(transfers, *more):
        return shares.setdefault(transfers.channel.is_a, permuted(transfers, *more))

    monkeypatch.setattr(alignment, "_permuted", noting)
    a, _ = tapped(lambda channel: alignment.align(Transfers(channel, b"test"), [b"x"], 256, 256))
    check_noise((np.frombuffer(a.sent["PLACES"][0], np.int32) + shares[False].held[:256]).tobytes())


def test_the_receiver_of_a_gate_can_read_no_entry_of_the_table_but_its_own():
    """The table is all zeros, so whatever the receiver could read would equal the sender's share."""
    gate = gates.Gate(np.zeros((8, 8), bool))

    def site(channel):
        (layer,) = gates.layers(Transfers(channel, b"test"), gate, 1, 20_000, sends_first=channel.is_a)
        return layer, layer(channel, np.zeros(20_000, np.uint8))

    sender, receiver = tapped(site)
    layer, shares = receiver.answer
    read = np.frombuffer(sender.sent["TABLE"][0], np.uint8) ^ layer.pads
    assert is_balanced(shares)
    for other in range(1, 8):
        assert is_balanced((read >> (layer.indices ^ other) & 1) ^ shares)


def test_no_mask_serves_twice_in_a_chain_of_gates():
    """With secrets that never change, two messages under one mask would be equal."""
    gate = gates.Gate(np.zeros((8, 8), bool))

    def site(channel):
        shares = np.zeros(4096, np.uint8)
        every_share = []
        for layer in gates.layers(Transfers(channel, b"test"), gate, 6, 4096, sends_first=channel.is_a):
            shares = layer(channel, shares << 2)
            every_share.append(shares)
        return every_share

    for tap in tapped(site):
        planes = np.unpackbits(np.frombuffer(b"".join(tap.sent["INDEX"]), np.uint8)).reshape(-1, 4096)
        tables = [np.frombuffer(table, np.uint8) & 1 for table in tap.sent["TABLE"]]
        rows = [*planes, *tables, *tap.answer]
        assert all(map(is_balanced, rows))
        assert all(is_balanced(row ^ other) for place, row in enumerate(rows) for other in rows[:place])


def test_a_product_shows_neither_the_bit_nor_the_value_and_serves_once():
    zeros = np.zeros((4096, 2), np.int64)

    def site(channel):
        products = Products(Transfers(channel, b"test"), np.zeros(4096, np.uint8), lanes=2)
        shares = products.finish(zeros)
        with pytest.raises(RuntimeError, match="used"):
            products.finish(zeros)
        return shares

    for tap in tapped(site):
        masked = np.frombuffer(tap.received["MASKED"][0], np.int64).reshape(-1, 2)
        for seen in (masked, masked - tap.answer, masked + tap.answer, masked[:, 0] - masked[:, 1]):
            check_noise(seen.tobytes())
        check_noise(tap.received["INDEX"][0])


def test_the_rows_of_an_offer_that_are_not_wanted_stay_sealed(monkeypatch):
    drawn = {}
    draw = Transfers.draw
    monkeypatch.setattr(Transfers, "draw", lambda self, *args: drawn.setdefault(self.channel.is_a, draw(self, *args)))

    def site(channel):
        supply = Transfers(channel, b"test")
        return supply.offer(np.zeros((300, 64), np.uint8)) if channel.is_a else supply.accept(np.zeros(300, bool), 64)

    a, b = tapped(site)
    sealed = np.frombuffer(a.sent["SEALED"][0], np.uint8).reshape(300, 64)
    check_noise(sealed.tobytes())
    check_noise((sealed ^ transfers._pads(drawn[False][1].keys, 64)).tobytes())
    assert is_balanced(np.unpackbits(np.frombuffer(b.sent["INDEX"][0], np.uint8)))


def test_each_figure_for_the_analyst_has_a_pad_of_its_own():
    def site(channel):
        arithmetic = Pair(Transfers(channel, b"test"))
        counts = [arithmetic.open_to_analyst(np.zeros(500, np.int64)) for _ in range(2)]
        return *counts, arithmetic.open_steps_to_analyst(SharedBits(np.zeros((3, 4000), np.uint8)))

    shares = [*run_both(site)[0], *run_both(site)[0]]
    for share in shares:
        check_noise(share.tobytes())
    words = np.frombuffer(b"".join(share.tobytes() for share in shares), np.int64)
    assert len(np.unique(words)) == len(words)


def test_all_127_bits_of_delta_are_random():
    def deltas(channel):
        return [softspoken.SoftSpoken(channel, b"test").delta for _ in range(2)]

    first, *others = (delta for site in run_both(deltas) for delta in site)
    for other in others:
        for changed in first ^ other:
            assert 4 < int(changed).bit_count() < 60


def test_the_check_of_the_seed_trees_shows_no_seed():
    a, b = tapped(lambda channel: share_trees(channel, b"test", np.zeros((32, 4), np.uint8)))
    own_trees, _ = a.answer
    _, punctured = b.answer
    sent = b"".join(data for _, data in a.in_order)
    for seeds, (missing, known) in zip(own_trees, punctured, strict=True):
        assert known == {number: seed for number, seed in enumerate(seeds) if number != missing}
        assert np.bitwise_xor.reduce([np.frombuffer(seed, np.uint64) for seed in seeds]).tobytes() not in sent
    assert len({seed for seeds in own_trees for seed in seeds}) == 32 * 16


def test_the_spare_bits_mask_the_hash_of_the_choice_bits_under_any_challenge():
    rows = np.zeros((128, softspoken._ROW_WORDS), np.uint64)
    rows[:, -2:] = np.random.default_rng(0).integers(2**64, size=(128, 2), dtype=np.uint64)
    assert np.array_equal(softspoken._hash_rows([rows], bytes(16))[0], rows[:, -2:])


def test_ferret_adds_ten_fresh_picks_from_the_whole_secret():
    """If a share p of the secret's bits is set, the sum of w picks is 0 with a bias of (1 − 2p)^w."""
    generator = np.random.default_rng(0)
    lowest_bit = np.array([1, 0], np.uint64)
    delta = generator.integers(2**64, size=2, dtype=np.uint64) | lowest_bit
    sent = generator.integers(2**64, size=(ferret.SEED_TRANSFERS, 2), dtype=np.uint64) & ~lowest_bit
    bits = generator.integers(2, size=(ferret.SEED_TRANSFERS, 1), dtype=np.uint64)
    bits[: 2**17] = 0
    bits[2**17 - 2**12 : 2**17] = 1  # at the end, which a pick of too few bits would miss
    seeds = softspoken.Tile(sent, sent ^ bits * delta)

    def choice_bits(channel):
        return np.array([tile.received[:, 0] & 1 for tile in ferret._Rounds(channel, b"test", delta).run(0, seeds)])

    signs = 1 - 2 * run_both(choice_bits)[0].astype(int)
    bias = (1 - 2 / 32) ** 10 * (1 - 2 / 2**half_trees.DEPTH)
    assert signs.mean() == pytest.approx(bias, abs=0.005)
    assert (signs[1:] * signs[:-1]).mean() == pytest.approx(bias**2, abs=0.005)


def test_over_two_rounds_of_ferret_nothing_is_used_or_sent_twice(monkeypatch):
    seeds = []
    run = ferret._Rounds.run

    def noting(self, number, tile):
        seeds.append(tile.sent)
        return run(self, number, tile)

    monkeypatch.setattr(ferret._Rounds, "run", noting)

    def site(channel):
        supply = Transfers(channel, b"test")
        return [supply._next_tiles(10**7)[0].sent[::16].copy() for _ in range(65)]

    a, b = tapped(site)
    assert len(seeds) == 4
    blocks = np.concatenate([*seeds, *a.answer, *b.answer])[:, 1]
    assert np.diff(np.sort(blocks)).all()
    messages = Counter(data for tap in (a, b) for _, data in tap.in_order)
    assert set(messages.values()) == {1}


def test_transfers_share_no_difference_of_keys_and_no_choice_bits():
    def site(channel):
        supply = Transfers(channel, b"test")
        return [supply.draw(1000, 1000, KEY) for _ in range(2)]

    (offered, chosen), (_, chosen_next) = run_both(site)[0]
    check_noise((offered.zero.view(np.uint8) ^ offered.one.view(np.uint8)).tobytes())
    assert is_balanced(chosen.bits ^ chosen_next.bits)
