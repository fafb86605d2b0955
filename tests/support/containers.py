"""The Docker command line, run at the root of the project."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def docker(*arguments, status=0):
    """A `status` of None accepts any."""
    done = subprocess.run(["docker", *arguments], cwd=ROOT, capture_output=True, text=True, timeout=800)
    assert status in (None, done.returncode), done.stdout[-2000:] + done.stderr[-2000:]
    return done


def skip_without_engine():
    if not shutil.which("docker") or docker("info", status=None).returncode:
        pytest.skip("no Docker engine is running")
