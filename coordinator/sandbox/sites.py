"""Real sites and an analyst on one machine, which trust each other and approve every study."""

import logging
import multiprocessing
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from comine.errors import InputError, SiteError
from comine.limits import COMPUTING_SITES
from comine.readers.options import ReadOptions
from comine.readers.source import Notes
from comine.results.result import About, Result
from comine.study.extras import EXTRAS
from comine.study.options import STUDY_MODES
from comine.study.wording import unstated_advice
from comine.transport.keyring import Keyring
from coordinator.client import Client
from party import approvals, summaries
from party.store import datasets
from party.store.config import WHOLE_SITE, editing, section
from party.store.site import Site

ANALYST = "analyst"
LOG = "serve.log"
_ENDLESS_BUDGET = {"epsilon": 1_000_000, "delta": 1}
_EVERY_STUDY = {"modes": list(STUDY_MODES), "counts": True, "extras": list(EXTRAS)}
_PARTY = [sys.executable, "-P", "-m", "party"]
_POLL_SECONDS = 0.02


class Data(NamedTuple):
    """The arguments of `comine-party add`."""

    file: Path
    reading: ReadOptions = ReadOptions()
    floor: int | None = None
    cluster: str | None = None


class Plan(NamedTuple):
    name: str
    home: Path
    address: str
    datasets: dict[str, Data]


def set_up(plans: Sequence[Plan], analyst_home: Path) -> Notes:
    """Make the identities, let all trust each other, add the data, and approve every study in advance.

    Those are the studies of the first two sites, and of any network that they compute for. Returns the readers' notes.
    """
    analyst = Keyring.create(analyst_home, "analyst", ANALYST)
    sites = [Site.create(plan.home, plan.name, plan.address, None) for plan in plans]
    cards = [site.keyring.card for site in sites]
    for plan, site, own in zip(plans, sites, cards, strict=True):
        analyst.trust(own)
        for card in (analyst.card, *cards):
            if card is not own:
                site.keyring.trust(card)
        with editing(site.config_path) as document:
            section(document, "budgets", WHOLE_SITE).update(_ENDLESS_BUDGET)
        for name, partners in product(plan.datasets, _partners_of(plan, plans)):
            approvals.set_standing(site, name, {**partners, "analyst": ANALYST, **_EVERY_STUDY})
    notes = _add_data_side_by_side(plans)
    for line in notes.lines():
        logging.getLogger("comine").info("%s", line)
    return notes


def _partners_of(own: Plan, plans: Sequence[Plan]) -> Iterator[dict[str, Any]]:
    """As its standing approvals name them."""
    computing = [plan.name for plan in plans[:COMPUTING_SITES] if plan is not own]
    members = [plan.name for plan in plans[COMPUTING_SITES:] if plan is not own]
    if len(computing) == 1:
        yield {"peer": computing[0]}
    if len(plans) > COMPUTING_SITES:
        yield {"computing": computing, "members": members}


def _add_data_side_by_side(plans: Sequence[Plan]) -> Notes:
    end_quietly_on_interrupt = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    context = multiprocessing.get_context("spawn")
    try:
        with ProcessPoolExecutor(min(len(plans), os.cpu_count() or 1), context, end_quietly_on_interrupt) as processes:
            return Notes.joined(list(processes.map(_add_data, plans)))
    except BrokenExecutor as error:
        raise SiteError("the process that read a file was ended, perhaps for lack of memory") from error


def _add_data(plan: Plan) -> Notes:
    from party.store import intake  # loads numba

    site = Site(plan.home)
    notes = []
    for name, data in plan.datasets.items():
        notes.append(intake.add(site, name, data.file, data.reading, cluster=data.cluster, floor=data.floor).notes)
    return Notes.joined(notes)


def free_addresses(count: int) -> list[str]:
    return [_reserved_address() for _ in range(count)]


def _reserved_address() -> str:
    """For a minute after a connection has closed, Linux gives its port only to a server that asks for it by number."""
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()):
        accepted, _ = server.accept()
        accepted.close()
        return f"127.0.0.1:{server.getsockname()[1]}"


class Sandbox(NamedTuple):
    client: Client
    plans: list[Plan]
    daemons: list["subprocess.Popen[bytes]"]
    notes: Notes

    def sites(self, dataset: str) -> list[str]:
        return [f"{plan.name}:{dataset}" for plan in self.plans]

    def check_releasable(self, dataset: str) -> None:
        """Play each operator, who is told which options a release needs. The analyst is not."""
        for plan in self.plans:
            if unstated := datasets.named(Site(plan.home), dataset).unstated:
                raise InputError(f"{plan.datasets[dataset].file}: {unstated_advice(unstated)}")

    def own_results(self, result: Result) -> dict[str, Result]:
        """Play each operator, and take the site's own result of a study."""
        own = {}
        for plan in self.plans:
            findings = summaries.own_result(Site(plan.home), result.about["id"]).findings
            own[plan.name] = replace(result, findings=findings, about=result.about | About(counts_of=plan.name))
        return own


@contextmanager
def local_sites(data_by_site: dict[str, dict[str, Data]]) -> Iterator[Sandbox]:
    """Serve some sites on loopback from a private folder, which is deleted afterwards."""
    with tempfile.TemporaryDirectory(prefix="comine-") as name, ExitStack() as stack:
        folder = Path(name)
        plans = [
            Plan(site, folder / site, address, data_by_site[site])
            for site, address in zip(data_by_site, free_addresses(len(data_by_site)), strict=True)
        ]
        notes = set_up(plans, folder / ANALYST)
        # On a first run the computing sites compile the kernels, which the members then only load.
        daemons = _serving(plans[:COMPUTING_SITES], stack) + _serving(plans[COMPUTING_SITES:], stack)
        yield Sandbox(Client(folder / ANALYST), plans, daemons, notes)


def _serving(plans: Sequence[Plan], stack: ExitStack) -> list["subprocess.Popen[bytes]"]:
    daemons = [stack.enter_context(start_daemon(plan.home)) for plan in plans]
    for daemon in daemons:
        stack.callback(daemon.terminate)
    for plan, daemon in zip(plans, daemons, strict=True):
        await_ready(plan.home, daemon)
    return daemons


def start_daemon(home: Path) -> "subprocess.Popen[bytes]":
    """The daemon stops when its standard input closes, so it cannot outlive this process."""
    command = [*_PARTY, "serve", "--home", str(home), "--until-eof"]
    with (home / LOG).open("wb") as log:
        return subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log, start_new_session=True)


def await_ready(home: Path, daemon: "subprocess.Popen[bytes]") -> None:
    while '"event": "ready"' not in (log := (home / LOG).read_text()):
        if daemon.poll() is not None:
            raise SiteError(f"a site did not start; its log ends: {log.strip()[-500:]}")
        if compiling := re.search(r'"(Compiling[^"]*)"', log):
            logging.getLogger("comine").info("%s", compiling[1])
        time.sleep(_POLL_SECONDS)
