"""The pinned cards, while the operator changes them."""

from pathlib import Path

import pytest

from comine.errors import InputError
from comine.transport.keyring import Keyring


@pytest.fixture
def rival(tmp_path, north):
    north.trust(Keyring.create(tmp_path / "rival", "analyst", "rival").card)
    return north.home / "trusted/rival.card"


@pytest.mark.parametrize("openings", [0, 1])
def test_a_card_that_goes_while_the_pins_are_read_harms_no_other(north, ana, rival, monkeypatch, openings):
    """`untrust` strikes after the folder is listed, and after the card has been opened so many times."""
    opened, real_open = [], Path.open

    def racing_open(path, *arguments, **options):
        if path == rival:
            if len(opened) == openings:
                rival.unlink()
            opened.append(path)
        return real_open(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", racing_open)
    assert north.with_fingerprint(ana.card.fingerprint, "analyst") == ana.card


def test_a_damaged_pin_stands_in_the_way_of_no_untrust(north, ana, rival):
    rival.write_text("")
    with pytest.raises(InputError, match=r"rival\.card .* damaged"):
        north.pins()
    assert north.untrust("ana") == ana.card
    assert north.untrust("rival") is None
    assert north.pins() == []


def test_untrust_takes_names_and_not_paths(north):
    with pytest.raises(InputError, match="no trusted card"):
        north.untrust("../north")
    assert north.card_path.exists()
