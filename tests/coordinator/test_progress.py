"""The display of progress, and the analyst's view of two sites."""

import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from threading import Event
from types import SimpleNamespace

import pytest
from deployment import eventually

from comine.base.progress import Progress
from comine.errors import SiteError
from comine.v1.site_pb2 import Status
from comine.v1.study_pb2 import State
from coordinator import progress, watching

ON_A_TERMINAL = """
from comine.base.progress import Progress
from coordinator.progress import showing_progress
with showing_progress() as report:
    report(Progress("level 3 [bold]\\x1b[2J", 1, 4))
"""


def test_a_terminal_gets_a_bar_with_the_time_and_no_control_characters():
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100", "PYTHONIOENCODING": "utf-8"}
    subprocess.run([sys.executable, "-c", ON_A_TERMINAL], stderr=terminal, env=environment, check=True)
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while piece := os.read(screen, 4096):
            shown += piece
    os.close(screen)
    assert re.search(r"━.*0:00:\d\d level 3 \[bold\]\\x1b\[2J \(25%\)", shown.decode())
    assert b"\x1b[2J" not in shown


def test_elsewhere_quick_work_prints_only_the_wait_for_approval(capsys):
    with progress.showing_progress() as report:
        report(Progress("level 1"))
        report(Progress("waiting for approval at north"))
        report(Progress("waiting for approval at north"))
    assert capsys.readouterr().err == "waiting for approval at north\n"


def test_elsewhere_a_long_phase_is_repeated_with_the_time(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_LINE_SECONDS", 0.01)
    monkeypatch.setattr(progress, "_REPEAT_SECONDS", 0.05)
    lines = []
    with progress.showing_progress() as report:
        report(Progress("level 2", 1, 2))
        eventually(lambda: lines.extend(re.findall(r"0:00:\d\d level 2 \(50%\)", capsys.readouterr().err)) or lines[1:])


def site_that_says(name, status, ended):
    def watch(study_id):
        yield status
        ended.wait()

    return SimpleNamespace(card=SimpleNamespace(name=name), watch=watch)


def test_the_analyst_gives_up_on_sites_that_cannot_reach_each_other(monkeypatch):
    monkeypatch.setattr(watching, "_APART_SECONDS", 0.5)
    ended, reports = Event(), []
    apart = Status(state=State.STATE_ACCEPTED, peer_absent=True)
    sites = [site_that_says(name, apart, ended) for name in ("north", "south")]
    with pytest.raises(SiteError, match=r"cannot be reached.*comine fetch abc"):
        watching.await_end(sites, "abc", True, reports.append)
    ended.set()
    assert reports[-1].phase == "north: out of touch with the other site"
