"""Faults at random moments, and many studies in a row, on two real daemons. All traffic stays on loopback."""

import resource
import signal
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from random import Random
from threading import Timer
from typing import Any

import psutil

from benchmarks.harness import COMINE, ROOT, Bench, publish
from comine.errors import ComineError
from party.store import audit, ledger
from party.store.site import Site

sys.path.append(str(ROOT / "tests/support"))
import oracles
from deployment import EXPECTED, QUESTION, SITES, Deployment, eventually

FAULTS = {"kill -9 north": 30, "kill -9 south": 30, "kill -9 coordinator": 20, "full disk": 16, "silent site": 4}
_RELEASE = {"min_support": "0.5", "epsilon": "0.1"}


def _limit_files(live: Deployment, site: str, size: int) -> None:
    for process in live.processes(site):
        with suppress(psutil.NoSuchProcess):
            process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def _fault(live: Deployment, name: str, site: str) -> tuple[Callable[[], Any], Callable[[], Any]]:
    """How to bring a fault about, and how to mend it."""
    if name == "full disk":
        return lambda: _limit_files(live, site, 64), lambda: _limit_files(live, site, resource.RLIM_INFINITY)
    if name == "silent site":
        return lambda: live.daemons[site].send_signal(signal.SIGSTOP), lambda: live.daemons[site].send_signal(
            signal.SIGCONT
        )
    return lambda: live.stop(name.split()[-1], signal.SIGKILL), lambda: live.start(name.split()[-1])


def _kill_coordinator(live: Deployment, delay: float) -> bool:
    command = [
        *COMINE,
        "--home",
        live.folder / "analyst",
        "run",
        *(f"--site={site}" for site in SITES),
        "--reveal=counts",
    ]
    with subprocess.Popen(
        [*command, "--min-support=0.2", "--min-confidence=0.6"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as run:
        study_id = run.stderr.readline().split()[1].decode()
        time.sleep(delay)
        run.kill()
    return _is_right(live.client.fetch(study_id))


def _is_right(result: Any) -> bool:
    if result.options.mode != "release" and oracles.answer_of(result) != EXPECTED:
        raise RuntimeError("a wrong result")
    return True


def _books(live: Deployment, earlier: dict[str, list[str]]) -> None:
    """No audit entry is lost, and the ledger has exactly the charges that the log has."""
    for name in ("north", "south"):
        site = Site(live.folder / name)
        entries = audit.verified_entries(site.database)
        hashes, charges = [each["hash"] for each in entries], sum(each["event"] == "budget charged" for each in entries)
        if hashes[: len(earlier[name])] != earlier[name] or ledger.statement(site)[0]["releases"] != charges:
            raise RuntimeError("an entry was lost")
        earlier[name] = hashes


def faults(bench: Bench) -> None:
    random, rows, hashes = Random(0), [], defaultdict(list)
    with closing(Deployment(bench.scratch)) as live:
        live.start("north", "south")
        started = time.perf_counter()
        live.check_works()
        span = 1.1 * (time.perf_counter() - started)
        for name, count in FAULTS.items():
            finished, slowest = 0, 0.0
            for number in range(count):
                delay, started = span * (number + random.random()) / count, time.perf_counter()
                if "coordinator" in name:
                    finished += _kill_coordinator(live, delay)
                else:
                    strike, mend = _fault(live, name, random.choice(["north", "south"]))
                    (timer := Timer(delay, strike)).start()
                    with suppress(ComineError):
                        finished += _is_right(
                            live.client.run(SITES, **_RELEASE if number % 3 == 2 else QUESTION | {"reveal": "counts"})
                        )
                    timer.join()
                    mend()
                last = live.client.studies()[-1].id
                eventually(lambda last=last: not {"waiting", "running"} & set(live.states(last)))
                slowest = max(slowest, time.perf_counter() - started)
                live.check_works()
                _books(live, hashes)
            rows.append([name, count, finished, count - finished, slowest])
    publish("faults", ["Fault", "Times", "Right result", "Clear failure", "Slowest s"], rows)


def soak(bench: Bench) -> None:
    rows = []
    with closing(Deployment(bench.scratch)) as live:
        live.start("north", "south")

        def note(title: str) -> None:
            daemon, *workers = live.processes("north")
            sizes = [each.memory_info().rss / 2**20 for each in (daemon, *workers)]
            rows.append([title, sizes[0], max(sizes[1:]), daemon.num_threads(), daemon.num_fds()])

        for number in range(1, 201):
            live.check_works()
            if number in (20, 100, 200):
                note(f"{number} in a row")
        for batch in range(1, 6):
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(lambda _: live.check_works(), range(8)))
            if batch in (1, 5):
                note(f"then {batch} × 8 at once")
    publish("soak", ["Studies", "Daemon MB", "Worker MB", "Threads", "Open files"], rows)
