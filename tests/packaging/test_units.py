"""The systemd units, as systemd reads them."""

import re
import shutil
import subprocess

import pytest
from containers import ROOT


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
@pytest.mark.parametrize("name", ["comine-party.service", "comine-tunnel.service"])
def test_systemd_accepts_every_line(tmp_path, name):
    """It only warns of a key or a value that it does not know. The program itself need not be installed."""
    unit = (ROOT / "deploy" / name).read_text()
    (tmp_path / name).write_text(re.sub(r"(?m)^ExecStart=\S+", "ExecStart=/bin/true", unit))
    done = subprocess.run(["systemd-analyze", "verify", tmp_path / name], capture_output=True, text=True)
    assert (done.returncode, name in done.stderr) == (0, False), done.stderr
