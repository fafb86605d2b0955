"""A cheat for each check. None passes with a chance above 2^-120, so each must be caught in every run."""

import numpy as np
import pytest
from wire import Tap, against_cheat, fix_randomness

from comine.errors import CheckError, ProtocolError
from comine.secure.coins import toss
from comine.secure.loopback import run_both
from comine.secure.ot import ferret, half_trees, noise_check, transfers
from comine.secure.ot.softspoken import TILE, SoftSpoken
from comine.secure.ot.transfers import Transfers

as_either_site = pytest.mark.parametrize("cheat_is_a", [True, False], ids=["A cheats", "B cheats"])


def flipped(shape, index):
    """Flips a bit in some of a message's words."""

    def change(data):
        words = np.frombuffer(data, np.uint64).reshape(shape).copy()
        words[index] ^= np.uint64(2)
        return words.tobytes()

    return change


def in_reverse(data):
    return np.frombuffer(data, "V32")[::-1].tobytes()


DIGITS = np.arange(31)
FIRST_WORD = flipped(-1, 0)
CHEATS = {
    "opens other coins": ({("COINS", 0): FIRST_WORD}, "the peer's coins"),
    "asks for all the choice bits": ({("CHALLENGE", 0): flipped((128, 2), np.s_[:, 0])}, "base transfers' sender"),
    "gives a wrong proof": ({("CHALLENGE", 1): FIRST_WORD}, "base transfers' sender"),
    "chooses without knowing the keys": ({("BASE_CHOICES", 0): in_reverse}, "base transfers' chooser"),
    "spoils every left sum": ({("SEED_TREES", 0): flipped((128, 2, 2), np.s_[:, 0])}, "trees of seeds"),
    "spoils both sums of one level": ({("SEED_TREES", 0): flipped((128, 2, 2), -1)}, "trees of seeds"),
    "spoils the total of the tags": ({("ANSWER", 1): FIRST_WORD}, "trees of seeds"),
    "probes each digit of Δ": ({("EXTENSION", 0): flipped((31, -1), (DIGITS, DIGITS))}, "differences"),
    "spoils one transfer of a later tile": ({("EXTENSION", 2): flipped((31, -1), np.s_[:, 1023])}, "differences"),
    "lies about its choice bits": ({("ANSWER", 3): FIRST_WORD}, "differences"),
}


def some_transfers(channel):
    supply = Transfers(channel, b"test")
    supply.draw(1, 1, np.uint8)
    return supply.draw(2 * TILE, 2 * TILE, np.uint8)


@as_either_site
@pytest.mark.parametrize("cheat", CHEATS)
def test_a_cheat_is_caught_by_its_own_check(monkeypatch, cheat, cheat_is_a):
    alter, check = CHEATS[cheat]
    for _ in range(2):
        error = against_cheat(monkeypatch, cheat_is_a, some_transfers, alter)
        assert isinstance(error, CheckError)
        assert check in error.detail


def test_without_cheating_the_same_run_passes(monkeypatch):
    offered, _ = against_cheat(monkeypatch, True, some_transfers)
    assert len(offered.zero) == 2 * TILE


def test_a_peer_that_echoes_cannot_toss_coins():
    def site(channel):
        if channel.is_a:
            return toss(channel, b"test")
        while (frame := channel.carrier.get()).HasField("chunk"):
            channel.carrier.put(frame)
        channel.carrier.put(frame)
        channel.await_end = lambda: None

    with pytest.raises(CheckError):
        run_both(site)


@pytest.mark.parametrize("step", ["BASE_CHOICES", "BASE_OFFER"])
def test_a_point_of_small_order_is_refused(monkeypatch, step):
    neutral = (1).to_bytes(32, "little")
    error = against_cheat(monkeypatch, True, some_transfers, {(step, 0): lambda data: neutral + data[32:]})
    assert isinstance(error, ProtocolError)


def test_a_cheat_on_one_digit_passes_only_if_it_guessed_that_digit(monkeypatch):
    """Then the honest site's transfers are just what they would have been."""
    seed_with = fix_randomness(monkeypatch)
    outcomes = set()

    def extend(channel):
        seed_with(f"site {channel.is_a} 1")
        extension = SoftSpoken(channel, b"test")
        return int(extension.delta[0]), extension.extend(1)[0].sent

    delta, sent = against_cheat(monkeypatch, False, extend)
    digits = [delta >> shift & 15 for shift in range(4, 64, 4)]
    for place in (digits.index(0), digits.index(max(digits))):
        answer = against_cheat(monkeypatch, False, extend, {("EXTENSION", 0): flipped((31, -1), place)})
        outcomes.add("caught" if isinstance(answer, CheckError) else np.array_equal(answer[1], sent))
        assert isinstance(answer, CheckError) == (digits[place] != 0)
    assert outcomes == {"caught", True}


@pytest.fixture
def short_rounds(monkeypatch):
    """Ferret from the start, with just enough groves that a round can seed the next."""
    monkeypatch.setattr(transfers, "_SILENT_FROM", 0)
    monkeypatch.setattr(ferret, "_GROVES", 5)
    monkeypatch.setattr(ferret, "_TREE_TRANSFERS", 5 * half_trees.GROVE * half_trees.DEPTH)
    monkeypatch.setattr(ferret, "SEED_TRANSFERS", ferret.DIMENSION + ferret._TREE_TRANSFERS + noise_check.TRANSFERS)


def two_rounds(channel):
    return Transfers(channel, b"test").draw(2 * TILE, 2 * TILE, np.uint8)


@as_either_site
@pytest.mark.parametrize(("round_", "word"), [(0, 0), (0, -1), (1, 1000)])
def test_one_wrong_sum_in_ferrets_trees_is_caught(monkeypatch, short_rounds, cheat_is_a, round_, word):
    error = against_cheat(monkeypatch, cheat_is_a, two_rounds, {("NOISE_TREES", round_): flipped(-1, word)})
    assert isinstance(error, CheckError)
    assert "trees of noise" in error.detail


def test_trees_under_another_delta_are_caught(monkeypatch, short_rounds):
    grow = half_trees.grow
    monkeypatch.setattr(half_trees, "grow", lambda key, delta, nodes: grow(key, delta ^ np.uint64(4), nodes))
    assert isinstance(against_cheat(monkeypatch, True, two_rounds), CheckError)


def test_lying_in_ferrets_check_does_not_show_delta(monkeypatch, short_rounds):
    """The lie adds Δ to the value that the sender answers about, and the liar knows that value without it."""
    compared = []
    monkeypatch.setattr(noise_check, "require_equal", lambda *pair_and_subject: compared.append(pair_and_subject[:2]))

    def site(channel):
        supply = Transfers(channel, b"test")
        if channel.is_a:
            Tap(channel, {("CHALLENGE", 2): lambda data: bytes([data[0] ^ 1]) + data[1:]})
        supply.draw(TILE, TILE, np.uint8)
        return supply._softspoken.delta.tobytes()

    _, delta = run_both(site)
    ((claimed, expected),) = (pair for pair in compared if pair[0] != pair[1])
    assert delta not in bytes(one ^ other for one, other in zip(claimed, expected, strict=True))
