"""The one-file site, away from the checkout and its environment: `make dist && pytest -m binary`."""

import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from deployment import Deployment

from comine.transport.identity import Card
from comine.transport.keyring import Keyring
from coordinator.sandbox import sites as sandbox

pytestmark = pytest.mark.binary


def test_the_binary_sets_up_a_site_and_serves_a_study(tmp_path, monkeypatch):
    binary = shutil.copy(Path(__file__).parents[2] / "dist/comine-party", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PEX_ROOT", str(tmp_path / "unpacked"))
    monkeypatch.setenv("PATH", f"{Path(sys.base_prefix, 'bin')}{os.pathsep}{os.defpath}")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setattr(sandbox, "_PARTY", [binary])
    with closing(Deployment(tmp_path)) as live:
        shutil.rmtree(tmp_path / "north")
        for arguments in [
            ["init", "north", "--address", live.addresses["north"]],
            ["trust", "--yes", "south/south.card", "analyst/analyst.card"],
            ["add", "data", "north.dat"],
            ["allow", "data", "--peer", "south", "--analyst", "analyst", "--counts"],
        ]:
            subprocess.run([binary, "--home", "north", *arguments], check=True)
        for keyring in (Keyring(tmp_path / "south", "site"), live.client.keyring):
            keyring.untrust("north")
            keyring.trust(Card.read(tmp_path / "north/north.card"))
        live.start("north", "south")
        live.check_works()
        assert all("unpacked" in process.cmdline()[0] for process in live.processes("north"))
