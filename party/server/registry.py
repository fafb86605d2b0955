"""The daemon's live studies."""

import sqlite3
import time
from contextlib import suppress
from threading import Condition, Lock, Thread

from comine.study.definition import Study
from comine.v1.site_pb2 import Stats, Status
from comine.v1.study_pb2 import Failure, State
from party.server.lifecycle import Run
from party.server.logs import log
from party.server.supervisor import Supervisor
from party.store import datasets, studies
from party.store.site import Site

MAX_LIVE_PER_ANALYST = 64


class ConflictError(Exception):
    """The analyst has used the id for another study."""


class TooManyError(Exception):
    """The analyst is past a limit on studies."""


class Registry:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.supervisor = Supervisor(
            site.config.max_running, lambda: {each.schema.kind for each in datasets.current(site).values()}
        )
        self._changed, self._submitting = Condition(), Lock()
        self._runs: dict[studies.Key, tuple[Run, Thread]] = {}
        self._stopping = False

    def resume(self) -> None:
        """Take up the studies that were pending when the daemon last stopped. One that was running has failed."""
        for entry in studies.entries(self.site, "state IN (?, ?, ?)", *studies.LIVE):
            if entry.state == State.STATE_RUNNING:
                studies.discard_results(self.site, entry.key)
                studies.fail(self.site, entry.key, Failure.FAILURE_STOPPED)
            else:
                self._begin(studies.body(self.site, entry.key))

    def submit(self, study: Study) -> None:
        site, key = self.site, studies.Key(study.analyst, study.id)
        with self._submitting:
            if studies.entry(site, key):
                if studies.body(site, key).digest() != study.digest():
                    raise ConflictError
                return
            live = sum(other.analyst == key.analyst for other in list(self._runs))
            recent = studies.submitted_since(site, key.analyst, time.time() - 3600)
            if live >= MAX_LIVE_PER_ANALYST or recent >= site.config.max_submissions_per_hour:
                raise TooManyError
            studies.insert(site, study, datasets.current(site).get(studies.sides(site, study)[0]))
            log("study submitted", study=study.id, analyst=site.name_of(study.analyst), mode=study.options.mode)
            self._begin(study)

    def _begin(self, study: Study) -> None:
        run = Run(self.site, self.supervisor, study, self.announce)
        run.review()
        thread = Thread(target=self._drive, args=(run,), daemon=True)
        self._runs[run.key] = run, thread
        thread.start()

    def _drive(self, run: Run) -> None:
        run.drive()
        while run.failure and not self._stopping and not self._recorded(run.key, run.failure):
            time.sleep(1)
        del self._runs[run.key]
        self.announce()
        for other, _ in list(self._runs.values()):
            other.nudge()

    def _recorded(self, key: studies.Key, failure: Failure.ValueType) -> bool:
        with suppress(sqlite3.Error):
            studies.fail(self.site, key, failure)
            return True
        return False

    def run(self, key: studies.Key) -> Run | None:
        return self._runs.get(key, (None,))[0]

    def status(self, key: studies.Key) -> Status | None:
        run, entry = self.run(key), studies.entry(self.site, key)
        if entry is None:
            return None
        if run and run.failure and entry.state in studies.LIVE:
            return Status(state=State.STATE_FAILED, failure=run.failure)
        progress = run.progress if run and entry.state == State.STATE_RUNNING else ""
        return Status(state=entry.state, failure=entry.failure, progress=progress, stats=Stats.FromString(entry.stats))

    def announce(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def wait_for_change(self, key: studies.Key, status: Status, timeout: float) -> None:
        """Other studies' changes do not end the wait, so they do not show to this study's analyst."""
        with self._changed:
            self._changed.wait_for(lambda: self.status(key) != status, timeout)

    def stop(self) -> None:
        self._stopping = True
        self.supervisor.close()
        runs, deadline = list(self._runs.values()), time.monotonic() + 4
        for run, _ in runs:
            run.stop()
        for _, thread in runs:
            thread.join(max(deadline - time.monotonic(), 0))
