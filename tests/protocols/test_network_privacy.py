"""What a member and one computing site see together follows from the result. The two computing sites see more."""

import leaks
import numpy as np
import oracles
import pytest
from harness import answers_from_the_result, study_of, transactions, views
from wire import Tap

from comine.errors import CheckError, ProtocolError
from comine.protocols.runner import run_study
from comine.secure import feeding
from comine.secure.loopback import run_all
from comine.secure.symmetric import Keystream
from comine.study.terms import Terms

BREAD, BUTTER, CHEESE, JAM = OUTPUT = ["bread-loaf", "butter-pat", "cheese-bit", "damson-jam"]
CATALOG = (*OUTPUT, *(f"rare-{number:03}" for number in range(300)))
QUESTION = {"min_support": "0.3", "min_confidence": "0.7", "keep": "closed", "reveal": "counts"}
USUAL = [[BREAD, BUTTER, CHEESE]] * 4 + [[BREAD, BUTTER]] * 2 + [[BREAD]] + [[JAM]] * 3

# The three sites outside the group, twice: the same result from other sizes, counts and rare labels.
OUTSIDERS = [
    [USUAL, USUAL, USUAL],
    [
        [[JAM, "rare-007"]] * 10 + [[JAM, "member-secret"]] * 11,
        [[BREAD, BUTTER, CHEESE]] * 27,
        [[BREAD, BUTTER]] * 15 + [[BREAD]] * 7,
    ],
]


def seen_by_group(computing, outsiders, **question):
    """The group is one computing site and the first member, among five sites."""
    other, *members = outsiders
    sites = [USUAL, other] if computing == 0 else [other, USUAL]
    seen = views(*sites, USUAL, *members, catalog=CATALOG, **question)
    return seen[computing], seen[2]


def audit(monkeypatch, computing):
    leaks.record_openings(monkeypatch)
    question = {key: value for key, value in QUESTION.items() if key != "reveal"}
    answers = [oracles.answer(USUAL * 2 + [row for rows in sites for row in rows], **question) for sites in OUTSIDERS]
    assert [part.keys() for part in answers[0]] == [part.keys() for part in answers[1]], "the test's own data"

    one, other = (seen_by_group(computing, outsiders, **QUESTION) for outsiders in OUTSIDERS)
    for first, second in zip(one, other, strict=True):
        leaks.check_same_shape(first, second)
        assert first.opened == second.opened, "opened"
        for view, twin in zip(first.others, second.others, strict=True):
            assert view.shape == twin.shape, "lengths"
            assert in_clear(view) == in_clear(twin), "in clear"
            for each in (view, twin):
                leaks.check_no_trace(each, ["member-secret", "rare-007"])
                leaks.check_masked(each)


def in_clear(view):
    return [frame for frame in view.frames if frame[0] in leaks.IN_CLEAR]


@pytest.mark.parametrize("computing", [0, 1])
def test_a_member_and_one_computing_site_see_only_the_stated_leakage(monkeypatch, computing):
    audit(monkeypatch, computing)


def test_unmasked_terms_are_caught(monkeypatch):
    class Zeros(Keystream):
        def array(self, shape, dtype):
            return np.zeros(shape, dtype)

    monkeypatch.setattr(feeding, "Keystream", Zeros)
    with pytest.raises(AssertionError, match=r"^not random"):
        audit(monkeypatch, computing=0)


def test_a_member_hears_nothing_but_what_follows_from_the_result():
    _, member = seen_by_group(0, OUTSIDERS[1], min_support="0.3", keep="maximal")
    below_the_floor, labels = [False], [True] * 4 + [False] * 300
    batches = [below_the_floor, labels, *answers_from_the_result([OUTPUT[:3], [JAM]])]
    for view in member.others:
        assert [step for step, _ in view.frames[:3]] == ["STEP_HELLO", "STEP_FLOOR", "STEP_SIZE_CLASS"]
        assert view.frames[3:] == [("STEP_OPENED", np.packbits(batch).tobytes()) for batch in batches]


def test_each_member_has_a_seed_of_its_own_and_gives_it_to_the_site_that_gets_none_of_its_shares():
    runs = [views(*[USUAL] * 6, catalog=CATALOG, min_count=5)[:2] for _ in range(2)]
    seeds = []
    for a, b in runs:
        for at_a, at_b in zip(a.others[1:], b.others[1:], strict=True):
            kinds = [{"STEP_SEED", "STEP_SHARES"} & dict(view.frames).keys() for view in (at_a, at_b)]
            assert sorted(map(sorted, kinds)) == [["STEP_SEED"], ["STEP_SHARES"]]
            seeds.append(dict(at_a.frames + at_b.frames)["STEP_SEED"])
    assert len(set(seeds)) == 8


@pytest.mark.parametrize(("floor", "jam"), [(1, 3), (4, 0)])
def test_both_computing_sites_together_read_a_members_counts_but_none_below_its_floor(floor, jam):
    a, b, _ = views(USUAL, USUAL, USUAL, floors=(1, 1, floor), patterns=[[BREAD], [JAM]], reveal="counts")
    masks = Keystream(dict(b.others[1].frames)["STEP_SEED"])
    masked = np.frombuffer(dict(a.others[1].frames)["STEP_SHARES"], np.int64)
    assert (masked + masks.array(len(masked), np.int64)).tolist() == [7, jam, len(USUAL)]


def test_in_a_release_a_computing_site_sees_no_members_own_noisy_counts():
    a, *_ = views(*[USUAL * 50] * 3, min_support="0.3", epsilon=5, catalog=CATALOG)
    leaks.check_noise(b"".join(data for step, data in a.others[1].frames if step == "STEP_SHARES"))


def run_with_a_lie(liar, channel, step):
    study = study_of(sites=4, min_count=5, catalog=CATALOG)

    def site(links):
        if links.place == liar:
            Tap(links.channels[channel], {(step, 0): lambda data: bytes([data[0] ^ 0x80]) + data[1:]})
        run_study(links, study, transactions(USUAL), Terms(1), lambda _: None)

    run_all(site, 4)


@pytest.mark.parametrize("liar", [0, 1])
@pytest.mark.parametrize("step", ["OPENED", "FLOOR"])
def test_a_member_takes_nothing_from_one_computing_site_alone(liar, step):
    with pytest.raises(CheckError) as caught:
        run_with_a_lie(liar, -1, step)
    assert "computing sites differ" in caught.value.detail


def test_a_member_that_tells_two_stories_cannot_frame_the_computing_sites():
    with pytest.raises(ProtocolError):
        run_with_a_lie(3, 0, "FLOOR")
