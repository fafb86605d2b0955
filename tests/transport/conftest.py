import pytest

from comine.transport.keyring import Keyring
from coordinator.sandbox.sites import free_addresses


@pytest.fixture
def north(tmp_path):
    return Keyring.create(tmp_path / "north", "site", "north", free_addresses(1)[0])


@pytest.fixture
def ana(tmp_path, north):
    """An analyst, who trusts north and is trusted there."""
    keyring = Keyring.create(tmp_path / "ana", "analyst", "ana")
    keyring.trust(north.card)
    north.trust(keyring.card)
    return keyring
