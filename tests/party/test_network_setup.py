"""What makes a network easy to set up: folders of cards, each site's labels, and approvals that name several sites."""

import shutil

import pytest
from graph_oracle import records
from harness import transactions

from comine.console import trust_cards
from comine.errors import InputError
from comine.readers.catalog import with_catalog_read
from comine.study.options import Options
from comine.transport.keyring import Keyring
from party import approvals
from party.labels import reaching_floor
from party.store.site import Site


def test_only_labels_that_reach_the_floor_are_written():
    rows = [["Common", "busy", "two\nlines"]] * 3 + [["common", "rare", "two\nlines"], ["COMMON", "rare", "two\nlines"]]
    assert reaching_floor(transactions(rows), floor=3) == (["busy", "common"], 1)
    assert reaching_floor(transactions(rows, people=[0, 0, 1, 2, 3]), floor=3) == (["common"], 1)


def test_the_labels_of_graphs_allow_every_edge_that_could_enter_a_study():
    graphs = [(["A", "B"], [(0, 1, "x")])] * 2 + [(["C", "D"], [(0, 1, label)]) for label in "yz"]
    data = records([*graphs, (["A", "rare"], [(0, 1, "x")])])
    lines = reaching_floor(data, floor=2).lines
    assert lines == ["A", "B", "C", "D", "edge:", "edge:x"]
    for ignoring in (False, True):
        whole, listed = (
            data.prepared(Options(min_count=1, catalog=catalog, ignore_edge_labels=ignoring)).vocabulary()
            for catalog in (None, lines)
        )
        assert {key: count for key, count in whole.items() if count >= 2}.items() <= listed.items()


def test_catalogs_are_joined(tmp_path):
    (tmp_path / "one").write_text("a\n\nb\n")
    (tmp_path / "two").write_bytes(b"\xef\xbb\xbfb\r\nc\r\n")
    options = with_catalog_read({"catalog": (tmp_path / "one", tmp_path / "two", "d")})
    assert Options(min_count=1, **options).catalog == tuple("abcd")
    (tmp_path / "two").write_text("\n")
    with pytest.raises(InputError, match=r"two.*empty"):
        with_catalog_read({"catalog": (tmp_path / "one", tmp_path / "two")})


def test_a_folder_of_cards(tmp_path):
    cards = tmp_path / "cards"
    cards.mkdir()
    roles = {"north": "site", "south": "site", "ana": "analyst", "other": "analyst"}
    keyrings = {
        name: Keyring.create(tmp_path / name, role, name, "127.0.0.1:1" if role == "site" else None)
        for name, role in roles.items()
    }
    with pytest.raises(InputError, match="no card"):
        trust_cards(keyrings["ana"], [cards], yes=True, as_json=True)
    for keyring in keyrings.values():
        shutil.copy(keyring.card_path, cards)
    (cards / "._north.card").write_text("what a Mac leaves beside a file")
    (cards / "notes.txt").write_text("no card")

    for name, expected in (("north", ["ana", "other", "south"]), ("ana", ["north", "south"])):
        trust_cards(keyrings[name], [cards], yes=True, as_json=True)
        assert [card.name for card in keyrings[name].pins()] == expected

    impostor = Keyring.create(tmp_path / "impostor", "site", "north", "127.0.0.1:1")
    shutil.copy(impostor.card_path, cards / "second.card")
    with pytest.raises(InputError, match="clashes with another card"):
        trust_cards(keyrings["south"], [cards], yes=True, as_json=True)
    assert not keyrings["south"].pins()


def test_a_card_that_is_forgotten_leaves_the_approvals_for_networks(tmp_path):
    site = Site.create(tmp_path / "east", "east", "127.0.0.1:1", None)
    rule = {"analyst": "ana", "modes": ["discover"]}
    approvals.set_standing(site, "data", rule | {"computing": ["north", "south"], "members": ["west", "hill"]})
    approvals.set_standing(site, "data", rule | {"computing": ["west"], "members": ["north"]})
    approvals.forget(site, name="west")
    (kept,) = site.config.policy("data").allow
    assert (kept.computing, kept.members) == (["north", "south"], ["hill"])
    with pytest.raises(InputError, match="either `peer`"):
        approvals.set_standing(site, "data", rule | {"peer": "north", "computing": ["south"]})
