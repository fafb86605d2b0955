"""The daemon's studies, as the analyst sees them: taking them in, and telling how they stand."""

import time
from threading import Lock

from comine.errors import ComineError, StudyError
from comine.limits import COMPUTING_SITES
from comine.study.definition import Study
from comine.v1.site_pb2 import Stats, Status
from comine.v1.study_pb2 import Failure, State
from party.policy import rule_on
from party.server.lifecycle import Run, log_failure
from party.server.logs import log
from party.server.peer import ABSENT_SECONDS
from party.server.scheduler import Scheduler
from party.store import results, studies
from party.store.site import Site
from party.store.studies import Key

MAX_LIVE_PER_ANALYST = 64


class ConflictError(Exception):
    """The analyst has used the id for another study."""


class TooManyError(Exception):
    """The analyst is past a limit on studies."""


class Registry:
    def __init__(self, site: Site, scheduler: Scheduler) -> None:
        self._site = site
        self._scheduler = scheduler
        self._submitting = Lock()

    def resume(self) -> None:
        """Take up the studies that were live when the daemon last stopped. One that was still computing has failed."""
        for entry in studies.entries(self._site, "state IN (?, ?, ?)", *studies.LIVE):
            try:
                if entry.state == State.STATE_RUNNING and not entry.stored:
                    raise StudyError(Failure.FAILURE_STOPPED)
                self._take_up(studies.body(self._site, entry.key), entry)
            except StudyError as error:
                results.discard(self._site, entry.key)
                studies.fail(self._site, entry.key, error.failure)
                log_failure("study failed", entry.key, error)
        lately = time.time() - ABSENT_SECONDS
        for entry in studies.entries(self._site, "state = ? AND submitted > ?", State.STATE_FAILED, lately):
            for other in entry.others[:COMPUTING_SITES]:
                self._scheduler.peer(other).owe_word()

    def submit(self, study: Study) -> None:
        site = self._site
        key = Key(study.analyst, study.id)
        with self._submitting:
            if studies.entry(site, key):
                if studies.body(site, key).digest() != study.digest():
                    raise ConflictError
                return
            runs = list(self._scheduler.runs.values())
            live = sum(run.key.analyst == key.analyst and run.state in studies.LIVE for run in runs)
            recent = studies.submitted_since(site, key.analyst, time.time() - 3600)
            if live >= MAX_LIVE_PER_ANALYST or recent >= site.config.max_submissions_per_hour:
                raise TooManyError
            entry = studies.new_entry(site, study)
            studies.insert(site, study, entry, self._approved_in_advance(study, entry))
            log("study submitted", study=study.id, analyst=site.name_of(study.analyst), mode=study.options.mode)
            self._take_up(study, entry)

    def _approved_in_advance(self, study: Study, entry: studies.Entry) -> str | None:
        """A study that is refused is recorded all the same, and fails when it is reviewed."""
        try:
            return rule_on(self._site, study, entry).approved_by
        except ComineError:
            return None

    def _take_up(self, study: Study, entry: studies.Entry) -> None:
        run = Run(self._site, study, entry, self._scheduler.wake)
        self._scheduler.runs[run.key] = run
        run.review()
        self._scheduler.wake()

    def cancel(self, key: Key) -> None:
        studies.cancel(self._site, key, Failure.FAILURE_CANCELLED, by="the analyst")
        self._scheduler.wake()

    def run(self, key: Key) -> Run | None:
        return self._scheduler.runs.get(key)

    def status(self, key: Key) -> Status | None:
        run = self.run(key)
        entry = studies.entry(self._site, key)
        if entry is None:
            return None
        if entry.state == State.STATE_DONE:
            return Status(state=entry.state, stats=Stats.FromString(entry.stats))
        if run is None or entry.state == State.STATE_FAILED:
            return Status(state=entry.state, failure=entry.failure, culprit=entry.culprit)
        if run.error:
            return Status(state=State.STATE_FAILED, failure=run.error.failure, culprit=run.error.culprit)
        if run.executing and run.progress:
            phase, done, total = run.progress
            return Status(state=entry.state, progress=phase, done=done if total else 0, total=total or 0)
        absent = [run.roles.culprit(neighbour) for neighbour in run.roles.neighbours if neighbour in run.absent]
        return Status(
            state=entry.state, position=run.position, peer_absent=bool(absent), culprit=min(absent, default="")
        )
