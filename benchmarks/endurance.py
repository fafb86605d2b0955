"""Faults, waiting, and many studies in a row, on real daemons. All traffic stays on loopback."""

import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from random import Random
from threading import Thread
from typing import NamedTuple

from benchmarks import faults as striking
from benchmarks.faults import FAULTS, MODES, NAMES, PHASES, Trial, WrongError
from benchmarks.harness import ROOT, Bench, publish
from comine.errors import ComineError
from party.store import audit, datasets, studies
from party.store.site import Site

sys.path.append(str(ROOT / "tests/support"))
from deployment import QUESTION, SITES, Deployment

# 300 in all. BENCH_FAULTS=N runs a sample of N.
_TIMES = {
    "kill -9 of a daemon": 60,
    "SIGTERM to a daemon": 30,
    "kill -9 of a worker": 45,
    "cancel": 30,
    "reject": 15,
    "full disk": 45,
    "frozen worker": 9,
    "site silent for 41 s": 3,
    "kill -9 of the analyst": 6,
    "damaged snapshot": 12,
    "damaged result": 45,
}
_DAMAGE = {
    "damaged snapshot": ("loading", striking.run_with_damaged_snapshot),
    "damaged result": ("done", striking.run_with_damaged_result),
}
_DEPLOYMENTS = 3
_WAITING = 60
_WAITING_SECONDS = 30


class Case(NamedTuple):
    fault: str
    phase: str
    mode: str
    run: Callable[[Trial], bool]


class Outcome(NamedTuple):
    case: Case
    has_result: bool
    seconds: float


def _cases() -> Iterator[Case]:
    """Each fault goes through its phases, and through the modes in each."""
    modes = list(MODES)
    for name, times in _TIMES.items():
        for number in range(times):
            if name in _DAMAGE:
                phase, run = _DAMAGE[name]
                yield Case(name, phase, modes[number % len(modes)], run)
                continue
            fault = FAULTS[name]
            lap, place = divmod(number, len(fault.phases))
            mode = modes[(lap + place) % len(modes)]
            yield Case(name, fault.phases[place], mode, partial(striking.run_trial, fault=fault))


def _check_audit_logs(live: Deployment, earlier: dict[str, list[str]]) -> None:
    """Each chain is intact, and goes on from where it was."""
    for name in NAMES:
        hashes = [entry["hash"] for entry in audit.verified_entries(Site(live.folder / name).database)]
        if hashes[: len(earlier[name])] != earlier[name]:
            raise WrongError("an entry of the audit log was lost")
        earlier[name] = hashes


def _work_through(cases: "SimpleQueue[tuple[int, Case]]", folder: Path) -> list[Outcome]:
    outcomes = []
    hashes: dict[str, list[str]] = defaultdict(list)
    folder.mkdir()
    with closing(Deployment(folder)) as live, ExitStack() as settings, suppress(Empty):
        for name in NAMES:
            settings.enter_context(live.changed(name, "min_count = 10", "max_frozen_seconds = 5"))
        live.start(*NAMES)
        live.check_works()
        while True:
            seed, case = cases.get_nowait()
            trial = Trial(live, case.mode, case.phase, Random(seed))
            started = time.perf_counter()
            try:
                outcomes.append(Outcome(case, case.run(trial), time.perf_counter() - started))
                live.check_works()
                _check_audit_logs(live, hashes)
                print(*case[:3], f"{cases.qsize()} left", sep=" | ", flush=True)
            except Exception as error:
                error.add_note(f"in {case[:3]}, study {trial.id}, striking {trial.victim} and holding {trial.held}")
                for name in NAMES:
                    error.add_note(f"The log of {name} ends:\n{(folder / name / 'serve.log').read_text()[-1500:]}")
                while not cases.empty():  # the other deployments stop too
                    cases.get_nowait()
                raise
    return outcomes


def faults(bench: Bench) -> None:
    """Raises at the first wrong result, lost charge or disagreement between the sites."""
    chosen = list(enumerate(_cases()))
    Random(0).shuffle(chosen)
    chosen = chosen[: int(os.environ.get("BENCH_FAULTS", len(chosen)))]
    cases: SimpleQueue[tuple[int, Case]] = SimpleQueue()
    for case in chosen:
        cases.put(case)
    with ThreadPoolExecutor(_DEPLOYMENTS) as pool:
        folders = [bench.scratch / str(number) for number in range(_DEPLOYMENTS)]
        outcomes = [each for part in pool.map(partial(_work_through, cases), folders) for each in part]

    def row(title: str, among: list[Outcome]) -> list[object]:
        results = sum(outcome.has_result for outcome in among)
        slowest = max((outcome.seconds for outcome in among), default=0.0)
        return [title, len(among), results, len(among) - results, slowest]

    columns = ["Times", "Right result", "Clear failure", "Slowest s"]
    by_fault = [row(name, [each for each in outcomes if each.case.fault == name]) for name in _TIMES]
    publish("faults", ["Fault", *columns], [*by_fault, row("All", outcomes)])
    by_phase = [row(phase, [each for each in outcomes if each.case.phase == phase]) for phase in (*PHASES, "done")]
    publish("phases", ["Phase", *columns], by_phase)


def waiting(bench: Bench) -> None:
    """The studies wait for the north's operator. The south has approved them."""
    with closing(Deployment(bench.scratch)) as live, live.changed("north", 'analyst = "analyst"', 'analyst = "nobody"'):
        live.start(*NAMES)
        daemons = [live.processes(name)[0] for name in NAMES]

        def row(title: str) -> list[object]:
            time.sleep(2)
            before = [sum(daemon.cpu_times()[:2]) for daemon in daemons]
            time.sleep(_WAITING_SECONDS)
            used = [sum(daemon.cpu_times()[:2]) - earlier for daemon, earlier in zip(daemons, before, strict=True)]
            return [title, *(100 * seconds / _WAITING_SECONDS for seconds in used), daemons[0].num_threads()]

        def await_approval(study_id: str) -> None:
            with suppress(ComineError):
                live.client.fetch(study_id, wait=True)

        rows = [row("None")]
        ids = [live.client.submit(SITES, **QUESTION) for _ in range(_WAITING)]
        rows.append(row(f"{_WAITING}"))
        for study_id in ids:
            Thread(target=await_approval, args=(study_id,), daemon=True).start()
        rows.append(row(f"{_WAITING}, each with an analyst watching"))
        publish("waiting", ["Waiting studies", "North, % of a core", "South, % of a core", "North's threads"], rows)

        slowest_start = max(_seconds_from_approval_to_start(live, study_id) for study_id in ids[:10])
        stopping = time.perf_counter()
        live.stop("north")
        rows = [
            ["From an approval to the start, slowest of 10", slowest_start],
            ["From SIGTERM to the exit", time.perf_counter() - stopping],
        ]
        publish("reactions", ["While studies wait", "Seconds"], rows)


def _seconds_from_approval_to_start(live: Deployment, study_id: str) -> float:
    north = Site(live.folder / "north")
    key = studies.find(north, study_id).key
    approval = studies.approval_of(studies.body(north, key).digest(), datasets.named(north, "data"))
    approved_at = time.time()
    studies.approve(north, key, approval)
    live.ended(study_id)
    ((started,),) = north.database.query("SELECT started FROM studies WHERE id = ?", study_id)
    return float(started) - approved_at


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
