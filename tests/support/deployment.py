"""Daemons and an analyst as real processes, over real TLS on loopback."""

import json
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from random import Random

import oracles
import psutil

from coordinator.client import Client
from coordinator.sandbox import sites as sandbox
from party.store import audit
from party.store.site import Site

SITES = ["north:data", "south:data"]
QUESTION = {"min_support": "0.2", "min_confidence": "0.6"}
# A study that takes long enough to be interrupted.
LONG = {"mode": "verify", "min_support": "0.5", "list_size": 65536}


def baskets_of(site, count=300):
    random = Random(site)
    return [["everyone", *(f"secret-{item}" for item in "abcdef" if random.random() < 0.55)] for _ in range(count)]


EXPECTED = oracles.answer(baskets_of("north") + baskets_of("south"), **QUESTION)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.03)
    return answer


class Deployment:
    def __init__(self, folder, names=("north", "south")):
        self.folder, self.daemons = folder, {}
        self.addresses = dict(zip(names, sandbox.free_addresses(len(names)), strict=True))
        for site in self.addresses:
            (folder / f"{site}.dat").write_text("".join(" ".join(row) + "\n" for row in baskets_of(site)))
        plans = [
            sandbox.Plan(site, folder / site, address, {"data": sandbox.Data(folder / f"{site}.dat")})
            for site, address in self.addresses.items()
        ]
        sandbox.set_up(plans, folder / "analyst")
        self.client = Client(folder / "analyst")

    def start(self, *sites):
        for site in sites:
            self.daemons[site] = sandbox.start_daemon(self.folder / site)
        for site in sites:
            sandbox.await_ready(self.folder / site, self.daemons[site])

    def stop(self, site, signal=15):
        with self.daemons.pop(site) as daemon:
            daemon.send_signal(signal)
            return daemon.wait(20)

    def close(self):
        for site in list(self.daemons):
            self.stop(site, 9)

    def processes(self, site):
        daemon = psutil.Process(self.daemons[site].pid)
        workers = []
        for child in daemon.children():
            with suppress(psutil.NoSuchProcess):  # one that has just been killed
                if "spawn_main" in " ".join(child.cmdline()):
                    workers.append(child)
        return [daemon, *workers]

    @contextmanager
    def frozen_workers(self, site):
        workers = self.processes(site)[1:]
        for worker in workers:
            with suppress(psutil.NoSuchProcess):
                worker.suspend()
        try:
            yield workers
        finally:
            for worker in workers:
                with suppress(psutil.NoSuchProcess):
                    worker.resume()

    @contextmanager
    def locked_database(self, site):
        """The daemon can read, and waits at its next write."""
        with closing(sqlite3.connect(self.folder / site / "site.db", timeout=30, isolation_level=None)) as database:
            database.execute("BEGIN IMMEDIATE")
            yield

    def result_files(self, site, study_id):
        return {path.suffix: path for path in (self.folder / site / "results").glob(f"[!.]*{study_id}.*")}

    def command(self, role, *arguments, status=0, stdin=""):
        program = "party" if (self.folder / role / "site.toml").exists() or "--address" in arguments else "coordinator"
        command = [sys.executable, "-m", program, "--home", self.folder / role, *arguments]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, cwd=self.folder, timeout=100)
        assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
        return done

    def json(self, role, *arguments, **options):
        return json.loads(self.command(role, "--json", *arguments, **options).stdout)

    def log(self, site):
        *lines, _still_being_written = (self.folder / site / sandbox.LOG).read_text().split("\n")
        return [json.loads(line) for line in lines]

    def logged(self, site, event, text=""):
        return [line for line in self.log(site) if line["event"] == event and text in json.dumps(line)]

    def audited(self, site, study_id):
        entries = audit.verified_entries(Site(self.folder / site).database)
        return [entry for entry in entries if entry.get("study") == study_id]

    def states(self, study_id):
        return [row["state"] for row in self.client.status(study_id)]

    def ended(self, study_id):
        """The states at the sites, once the study has ended at all of them."""
        eventually(lambda: set(self.states(study_id)) <= {"done", "failed"})
        return self.states(study_id)

    def running(self, **options):
        study_id = self.client.submit(SITES, **LONG | options)
        eventually(lambda: self.states(study_id) == ["running"] * 2)
        return study_id

    def check_works(self):
        assert oracles.answer_of(self.client.run(SITES, reveal="counts", **QUESTION)) == EXPECTED

    @contextmanager
    def changed(self, site, old="", new=""):
        """Edit site.toml, or let the block do so, and restore it afterwards."""
        path = self.folder / site / "site.toml"
        original = path.read_text()
        assert old in original
        path.write_text(original.replace(old, new, 1))
        try:
            yield
        finally:
            path.write_text(original)

    @contextmanager
    def without_standing_approval(self, site, peer):
        with self.changed(site):
            self.command(site, "allow", "data", "--peer", peer, "--analyst", "analyst", "--revoke")
            yield

    def copy_of(self, role, name):
        shutil.copytree(self.folder / role, self.folder / name, ignore=shutil.ignore_patterns("site.db*"))
        return self.folder / name
