"""Two real sites and an analyst on one machine, set up through the same commands that an operator uses."""

import logging
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from comine.errors import ComineError, SiteError
from comine.results.codec import decode_findings
from comine.results.result import Result
from comine.study.options import STUDY_MODES
from comine.transport.identity import Card
from comine.transport.keyring import Keyring
from coordinator.client import Client

ANALYST = "analyst"
LOG = "serve.log"
_NO_BUDGET = "\n[budgets.site]\nepsilon = 1000000\ndelta = 1\n"
_PARTY = [sys.executable, "-P", "-m", "party"]


class Plan(NamedTuple):
    """A site to set up, with the arguments of `add` for each of its data sets."""

    name: str
    home: Path
    address: str
    datasets: dict[str, list[str]]


def party(home: Path, *arguments: str) -> str:
    """Run `comine-party`, and pass on its error and exit status."""
    done = subprocess.run([*_PARTY, "--home", str(home), *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        first, *notes = done.stderr.rpartition("Error: ")[2].splitlines() or ["a site could not be set up"]
        error = ComineError(first)
        error.exit_status, error.__notes__ = max(done.returncode, 2), notes
        raise error
    if arguments[0] == "add":
        for line in done.stderr.splitlines():
            logging.getLogger("comine").info("%s", line)
    return done.stdout


def set_up(plans: Sequence[Plan], analyst_home: Path) -> None:
    """Make the identities, let all trust each other, add the data, and approve every study in advance."""
    keyring = Keyring.create(analyst_home, "analyst", ANALYST)

    def create(plan: Plan) -> str:
        return party(plan.home, "init", plan.name, "--address", plan.address).strip()

    def furnish(plan: Plan, peer: Plan, peer_card: str) -> None:
        party(plan.home, "trust", "--yes", peer_card, str(keyring.card_path))
        with (plan.home / "site.toml").open("a") as config:
            config.write(_NO_BUDGET)
        for name, arguments in plan.datasets.items():
            party(plan.home, "add", name, *arguments)
            modes = [f"--mode={mode}" for mode in STUDY_MODES]
            party(plan.home, "allow", name, "--peer", peer.name, "--analyst", ANALYST, "--counts", *modes)

    with ThreadPoolExecutor(2) as pool:
        cards = list(pool.map(create, plans))
        list(pool.map(furnish, plans, plans[::-1], cards[::-1]))
    for card in cards:
        keyring.trust(Card.read(Path(card)))


def free_addresses(count: int) -> list[str]:
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [f"127.0.0.1:{each.getsockname()[1]}" for each in sockets]


class Sandbox(NamedTuple):
    client: Client
    plans: list[Plan]
    daemons: list["subprocess.Popen[bytes]"]

    def sites(self, dataset: str) -> list[str]:
        return [f"{plan.name}:{dataset}" for plan in self.plans]

    def own_results(self, result: Result) -> dict[str, Result]:
        """Play each operator, and take the site's own result of a study."""
        own = {}
        for plan in self.plans:
            party(plan.home, "results", result.about["id"], "--raw", str(plan.home / "export"))
            findings = decode_findings((plan.home / "export").read_bytes())
            own[plan.name] = replace(result, findings=findings, about=result.about | {"counts_of": plan.name})
        return own


@contextmanager
def two_sites(datasets: dict[str, dict[str, list[str]]]) -> Iterator[Sandbox]:
    """Serve two sites on loopback from a private folder, which is deleted afterwards."""
    with tempfile.TemporaryDirectory(prefix="comine-") as name, ExitStack() as stack:
        folder = Path(name)
        plans = [
            Plan(site, folder / site, address, datasets[site])
            for site, address in zip(datasets, free_addresses(2), strict=True)
        ]
        set_up(plans, folder / ANALYST)
        daemons = [stack.enter_context(start_daemon(plan.home)) for plan in plans]
        for daemon in daemons:
            stack.callback(daemon.terminate)
        for plan, daemon in zip(plans, daemons, strict=True):
            await_ready(plan.home, daemon)
        yield Sandbox(Client(folder / ANALYST), plans, daemons)


def start_daemon(home: Path) -> "subprocess.Popen[bytes]":
    """The daemon stops when its standard input closes, so it cannot outlive this process."""
    command = [*_PARTY, "serve", "--home", str(home), "--until-eof"]
    with (home / LOG).open("wb") as log:
        return subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log, start_new_session=True)


def await_ready(home: Path, daemon: "subprocess.Popen[bytes]") -> None:
    while '"event": "ready"' not in (log := (home / LOG).read_text()):
        if daemon.poll() is not None:
            raise SiteError(f"a site did not start: {log.strip().rpartition('Error: ')[2]}")
        if compiling := re.search(r'"(Compiling[^"]*)"', log):
            logging.getLogger("comine").info("%s", compiling[1])
        time.sleep(0.02)
