"""One study, brought to a named phase, struck by a fault there, and then checked. All traffic stays on loopback.

A phase is reached by holding a site still: its worker is suspended, or its database is locked.
"""

import os
import resource
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from random import Random
from threading import Thread
from typing import NamedTuple

import psutil

from benchmarks.harness import COMINE, ROOT
from comine.errors import ComineError, SiteError, StudyError
from comine.v1.study_pb2 import Failure
from coordinator.remote import RemoteSite
from party import summaries
from party.store import audit, studies
from party.store.site import Site

sys.path.append(str(ROOT / "tests/support"))
import oracles
from deployment import EXPECTED, QUESTION, SITES, Deployment, baskets_of, eventually

NAMES = ("north", "south")
MODES = {
    "discover": QUESTION | {"reveal": "counts"},
    "verify": QUESTION | {"mode": "verify", "list_size": 256},
    "release": {"min_support": "0.5", "epsilon": "50"},
}
PHASES = ("waiting", "loading", "charging", "computing", "storing")

_POOLED = oracles.itemset_counts(baskets_of("north") + baskets_of("south"))
_MOST_NOISE = 30  # far beyond the noise at this ε
_COMPUTING_SECONDS = 0.15


class WrongError(Exception):
    """A promise was broken."""


class Trial:
    """`victim` is struck. `held` is the site that is held back first, which may be either."""

    def __init__(self, live: Deployment, mode: str, phase: str, random: Random) -> None:
        self.live = live
        self.mode = mode
        self.phase = phase
        self.random = random
        self.victim = random.choice(NAMES)
        self.held, self.other = random.sample(NAMES, 2)
        self.id = ""
        self.seen_running: set[str] = set()
        self.sites = {name: Site(live.folder / name) for name in NAMES}

    def entry(self, name: str) -> studies.Entry:
        return studies.find(self.sites[name], self.id)

    @contextmanager
    def brought_to_phase(self) -> Iterator[None]:
        """The study stays in its phase until the block ends, unless that is `computing`."""
        live = self.live
        if self.phase == "waiting":
            with live.changed(self.held, 'analyst = "analyst"', 'analyst = "nobody"'):
                self.id = live.client.submit(SITES, **MODES[self.mode])
                yield
            return
        with ExitStack() as worker_held, ExitStack() as first_lock, ExitStack() as second_lock:
            worker_held.enter_context(live.frozen_workers(self.held))
            self.id = live.client.submit(SITES, **MODES[self.mode])
            self._await_loading()
            if self.phase == "loading":
                yield
                return
            first_lock.enter_context(live.locked_database(self.held))
            worker_held.close()
            self._await_running(self.other)
            if self.phase == "charging":
                yield
                return
            second_lock.enter_context(live.locked_database(self.other))
            first_lock.close()
            self._await_running(self.held)
            if self.phase == "computing":
                second_lock.close()
                time.sleep(self.random.uniform(0, _COMPUTING_SECONDS))
            else:
                eventually(lambda: self.entry(self.held).stored)
            yield

    def _await_loading(self) -> None:
        keyring = self.live.client.keyring
        with closing(RemoteSite(keyring, keyring.named(self.held), None)) as remote:
            next(status for status in remote.watch(self.id) if status.progress)

    def _await_running(self, name: str) -> None:
        eventually(lambda: self.entry(name).state not in studies.PENDING)
        self.seen_running.add(name)

    def await_an_end(self, seconds: float) -> None:
        """Until either site has ended the study, for so long at most."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if any(self.entry(name).state not in studies.LIVE for name in NAMES):
                return
            time.sleep(0.05)

    def check(self) -> bool:
        """Whether the study has a result. Raises unless both sites agree, the result is right and its cost is paid."""
        eventually(lambda: all(self.entry(name).state not in studies.LIVE for name in NAMES))
        states = self.live.states(self.id)
        if states[0] != states[1]:
            raise WrongError(f"the sites ended differently: {states}")
        done = states[0] == "done"
        if done:
            self.check_result()
        else:
            self._check_failure_is_clear()
        for name in NAMES:
            self._check_charge(name, must_have_started=done or name in self.seen_running)
        return done

    def check_result(self) -> None:
        result = self.live.client.fetch(self.id)
        if self.mode == "release":
            errors = [abs(each.count - _POOLED[each.items]) for each in result.patterns]
            _require(errors and max(errors) <= _MOST_NOISE, "a wrong release")
            return
        _require(self.mode == "verify" or oracles.answer_of(result) == EXPECTED, "a wrong result")
        for name in NAMES:
            self.check_own_result(name)

    def check_own_result(self, name: str) -> None:
        own_counts = oracles.itemset_counts(baskets_of(name))
        patterns = summaries.own_result(self.sites[name], self.id).patterns
        _require(patterns and all(each.count == own_counts[each.items] for each in patterns), "wrong own counts")
        if self.mode == "verify":
            _require(
                all((each.verdict == "holds") == (each.items in EXPECTED[0]) for each in patterns), "a wrong verdict"
            )

    def _check_failure_is_clear(self) -> None:
        try:
            self.live.client.fetch(self.id)
        except StudyError:
            return
        raise WrongError("a study that failed has a result")

    def _check_charge(self, name: str, *, must_have_started: bool) -> None:
        site = self.sites[name]
        ((charges,),) = site.database.query("SELECT count(*) FROM ledger WHERE id = ?", self.id)
        events = [entry["event"] for entry in self.live.audited(name, self.id)]
        _require("study started" in events or not must_have_started, "a start was lost")
        due = events.count("study started") if self.mode == "release" else 0
        _require(charges == events.count("budget charged") == due <= 1, "a charge was lost or doubled")


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise WrongError(problem)


class Fault(NamedTuple):
    strike: Callable[[Trial], None]
    mend: Callable[[Trial], None] = lambda trial: None
    phases: tuple[str, ...] = PHASES
    # Whether a study that it strikes while waiting must still finish.
    spares_waiting: bool = True


def run_trial(trial: Trial, fault: Fault) -> bool:
    """Whether the study gave its result."""
    with trial.brought_to_phase():
        striking = Thread(target=fault.strike, args=(trial,))
        striking.start()
        # While a database is locked, a strike that needs it must be left to race the daemon for it.
        striking.join(None if trial.phase == "waiting" else 0.2)
    striking.join()
    fault.mend(trial)
    done = trial.check()
    _require(done or trial.phase != "waiting" or not fault.spares_waiting, "a waiting study was lost")
    return done


def _stop_daemon(number: int) -> Callable[[Trial], None]:
    return lambda trial: trial.live.stop(trial.victim, number)


def _restart_daemon(trial: Trial) -> None:
    trial.live.start(trial.victim)


def _signal_workers(trial: Trial, number: int) -> None:
    for worker in trial.live.processes(trial.victim)[1:]:
        with suppress(psutil.NoSuchProcess):
            worker.send_signal(number)


def _kill_workers(trial: Trial) -> None:
    workers = trial.live.processes(trial.victim)[1:]
    _signal_workers(trial, signal.SIGKILL)
    if trial.phase == "waiting":  # dying takes a moment, and must be over before the study is approved
        eventually(lambda: not any(worker.is_running() for worker in workers))


def _thaw_workers(trial: Trial) -> None:
    trial.await_an_end(20)
    _signal_workers(trial, signal.SIGCONT)


def _wake_daemon(trial: Trial) -> None:
    time.sleep(41)
    trial.live.daemons[trial.victim].send_signal(signal.SIGCONT)


def _cancel(trial: Trial) -> None:
    trial.live.client.cancel(trial.id)


def _reject(trial: Trial) -> None:
    studies.cancel(trial.sites[trial.victim], trial.entry(trial.victim).key, Failure.FAILURE_REJECTED, audit.operator())


def _limit_files(trial: Trial, size: int) -> None:
    """The daemon comes first, since a worker that it starts inherits its limit."""
    daemon = trial.live.processes(trial.victim)[0]
    daemon.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    for child in daemon.children():
        with suppress(psutil.NoSuchProcess):
            child.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def _free_disk(trial: Trial) -> None:
    trial.await_an_end(2)
    _limit_files(trial, resource.RLIM_INFINITY)


def _kill_analyst(trial: Trial) -> None:
    command = [*COMINE, "--home", trial.live.folder / "analyst", "fetch", trial.id, "--wait"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as fetch:
        fetch.stderr.readline()  # it waits for approval, or has ended
        fetch.kill()


@contextmanager
def _damaged(path: Path, random: Random) -> Iterator[None]:
    """One bit is flipped, or the file is cut short, or it is gone."""
    original = path.read_bytes()
    place = random.randrange(len(original))
    match random.choice(["flip", "flip", "cut", "remove"]):
        case "flip":
            flipped = bytearray(original)
            flipped[place] ^= 1 << random.randrange(8)
            path.write_bytes(flipped)
        case "cut":
            os.truncate(path, place)
        case "remove":
            path.unlink()
    try:
        yield
    finally:
        path.write_bytes(original)


def run_with_damaged_snapshot(trial: Trial) -> bool:
    (snapshot,) = (trial.live.folder / trial.victim / "data").iterdir()
    with _damaged(snapshot, trial.random):
        trial.id = trial.live.client.submit(SITES, **MODES[trial.mode])
        done = trial.check()
    _require(trial.entry(trial.victim).failure == Failure.FAILURE_DAMAGED, "a damaged snapshot was not named")
    for name in NAMES:
        charges = trial.sites[name].database.query("SELECT 1 FROM ledger WHERE id = ?", trial.id)
        _require(not charges, "a site paid for a study that could not begin")
    return done


def run_with_damaged_result(trial: Trial) -> bool:
    """Whoever reads the file must be refused, and must get the right result once it is restored."""
    trial.id = trial.live.client.submit(SITES, **MODES[trial.mode])
    _require(trial.check(), "a study failed for no reason")
    part, path = trial.random.choice(sorted(trial.live.result_files(trial.victim, trial.id).items()))
    with _damaged(path, trial.random):
        _require_refusal(lambda: summaries.own_result(trial.sites[trial.victim], trial.id), StudyError)
        if part == ".shared":
            _require_refusal(lambda: trial.live.client.fetch(trial.id), SiteError)
    trial.check_result()
    return False


def _require_refusal(read: Callable[[], object], expected: type[ComineError]) -> None:
    try:
        read()
    except expected as error:
        _require("damaged" in str(error), f"damage was not named: {error}")
    else:
        raise WrongError("a damaged result was served")


# At these, the phase does not depend on a suspended worker, which the end of the hold would wake.
_AFTER_LOADING = ("charging", "computing", "storing")

FAULTS = {
    "kill -9 of a daemon": Fault(_stop_daemon(signal.SIGKILL), _restart_daemon),
    "SIGTERM to a daemon": Fault(_stop_daemon(signal.SIGTERM), _restart_daemon),
    "kill -9 of a worker": Fault(_kill_workers),
    "cancel": Fault(_cancel, spares_waiting=False),
    "reject": Fault(_reject, spares_waiting=False),
    "full disk": Fault(lambda trial: _limit_files(trial, 64), _free_disk, spares_waiting=False),
    "frozen worker": Fault(lambda trial: _signal_workers(trial, signal.SIGSTOP), _thaw_workers, _AFTER_LOADING),
    "site silent for 41 s": Fault(
        lambda trial: trial.live.daemons[trial.victim].send_signal(signal.SIGSTOP),
        _wake_daemon,
        ("waiting", "computing", "storing"),
    ),
    "kill -9 of the analyst": Fault(_kill_analyst, phases=("waiting",)),
}
