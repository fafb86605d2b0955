"""The life of one study at this site: it is ruled on, it starts, its result is stored, and it ends.

All the sites end a study alike, whatever strikes when. Each stores its result before it says so, and finishes only
once it knows that all have. From then on it may not fail by itself, because another may have finished. If it hears
nothing, it is *in doubt* until its neighbours' agendas settle the matter.
"""

import logging
import sqlite3
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from threading import Lock, RLock

from comine.base.progress import Progress
from comine.errors import InputError, StudyError
from comine.study.codec import word
from comine.study.definition import Study
from comine.study.modes import mode_of
from comine.study.terms import Terms
from comine.transport.link import PeerLink
from comine.v1.site_pb2 import Stats
from comine.v1.study_pb2 import Failure, State
from party.policy import Ruling, rule_on
from party.roles import Roles
from party.server.execution import Execution
from party.server.failures import classify
from party.server.lobby import Lobby
from party.server.logs import log
from party.server.news import News
from party.server.supervisor import Worker
from party.server.worker import Begin, Job
from party.store import ledger, results, studies, suspensions
from party.store.site import Site


class Run:
    """A live study. It has no thread of its own, so it costs nothing while it waits."""

    def __init__(self, site: Site, study: Study, entry: studies.Entry, on_change: Callable[[], None]) -> None:
        self.key = entry.key
        self.roles = Roles.of(study, site.keyring.card.fingerprint)
        self.lobby = Lobby(self.roles.members)
        self.arrived = round(entry.submitted * 1000)
        # As last read from the database.
        self.entry = entry
        # Set while the study may start.
        self.ruling: Ruling | None = None
        # Set when the study has failed, even if the disk is too full to say so.
        self.error: StudyError | None = None
        # Held by the one stream on which the study is offered to the peer, or runs.
        self.claim = Lock()
        self.executing = False
        # For the analyst, who waits on `news`.
        self.progress: Progress | None = None
        self.position = 0
        self.absent: frozenset[str] = frozenset()  # the neighbours that are out of touch
        self.news = News()
        self._site = site
        self._study = study
        self._on_change = on_change
        self._lock = RLock()
        self._stopping = False
        self._stored_at: set[str] = set()

    @property
    def state(self) -> State.ValueType:
        if self.error:
            return State.STATE_FAILED
        if self.entry.state == State.STATE_ACCEPTED and self.ruling is None:
            return State.STATE_WAITING
        return self.entry.state

    @property
    def queued(self) -> bool:
        """Whether it is approved here, and waits for other sites or for a worker."""
        return self.state == State.STATE_ACCEPTED and not self.executing

    @property
    def in_doubt(self) -> bool:
        return self.state == State.STATE_RUNNING and self.entry.stored and not self.executing

    def place_at(self, position: int) -> None:
        if position != self.position:
            self.position = position
            self.news.announce()

    def note_peer(self, neighbour: str, *, absent: bool) -> None:
        if absent != (neighbour in self.absent):
            self.absent ^= {neighbour}
            self.news.announce()

    def note_stored(self, neighbour: str, *, is_done: bool) -> None:
        """While in doubt. A computing site that is done knows that all have stored."""
        self._stored_at.add(neighbour)
        if self._stored_at.issuperset(self.roles.others) or (is_done and neighbour in self.roles.computing):
            self.finish()

    def review(self) -> None:
        """Apply the operator's latest word and, to a pending study, the policy."""
        with self._lock:
            before = self.state, self.entry
            self._reread()
            if self.state in studies.PENDING:
                try:
                    self._rule()
                except Exception as error:
                    self.fail(error)
            if (self.state, self.entry) != before:
                self._announce()

    def _rule(self) -> None:
        try:
            ruling = rule_on(self._site, self._study, self.entry)
        except InputError:  # site.toml is being edited, and nothing starts until it is valid
            self.ruling = None
            return
        self.ruling = ruling if ruling.approved_by else None
        if ruling.approved_by and self.entry.state == State.STATE_WAITING:
            studies.accept(self._site, self.key, ruling.approved_by)
            self._reread()
        elif not ruling.approved_by and self.entry.state == State.STATE_ACCEPTED:
            studies.put_back(self._site, self.key)
            self._reread()

    def execute(self, worker: Worker, links: Mapping[str, PeerLink]) -> None:
        """Run the study on streams where all the sites have claimed it. Raises whatever ended it early."""
        ruling = self._ruling_in_force()
        paths = results.paths(self._site, self.key)
        job = Job(self._study, self.roles, ruling.dataset, self._is_charged, paths)
        execution = Execution(worker, self.roles, links, ruling.policy, self._report, self._check_wanted)
        self.executing = True
        self._announce()
        try:
            execution.prepare(job)
            ruling = self._start()
            terms = Terms(ruling.policy.min_count, ruling.extras, ruling.policy.size_class)
            written = execution.compute(Begin(terms))
            self._store(Stats(**written.stats, seconds=execution.seconds), written.digests, execution.sent_digests)
            execution.conclude()
            self.finish()
            execution.release_members()
        except Exception as error:
            execution.abandon()
            if classify(error).failure == Failure.FAILURE_CHECK:
                for suspect in self.roles.computing:  # a member cannot tell which of the two has lied
                    suspensions.suspend(self._site, suspect, self.key.id)
            if self.entry.stored:
                log_failure("study in doubt", self.key, classify(error))
            else:
                self.fail(error, to_peer=execution.sent_digests)
            raise

    @property
    def _is_charged(self) -> bool:
        return mode_of(self._study.options).noisy

    def _ruling_in_force(self) -> Ruling:
        self._check_wanted()
        ruling = self.ruling
        if ruling is None:
            raise StudyError(Failure.FAILURE_CANCELLED, "the approval was withdrawn")
        return ruling

    def _start(self) -> Ruling:
        with self._lock:
            self.review()  # loading may have taken a while
            ruling = self._ruling_in_force()

            def charge(transaction: sqlite3.Connection) -> None:
                if self._is_charged:
                    population = ruling.policy.population
                    ledger.charge(transaction, self._study, ruling.dataset.name, population, ruling.budget)

            if not studies.start(self._site, self.key, ruling.approved_by, charge):
                raise StudyError(Failure.FAILURE_CANCELLED)
            self.entry = replace(self.entry, state=State.STATE_RUNNING)
        log("study started", study=self.key.id)
        self._announce()
        return ruling

    def _store(self, stats: Stats, digests: dict[str, str], to_peer: str) -> None:
        with self._lock:
            if not studies.store(self._site, self.key, stats, digests, to_peer):
                raise StudyError(Failure.FAILURE_CANCELLED)
            self.entry = replace(self.entry, stats=stats.SerializeToString(), stored=True)

    def finish(self) -> None:
        """All the sites have stored their results."""
        with self._lock:
            if studies.finish(self._site, self.key):
                log("study finished", study=self.key.id, seconds=round(Stats.FromString(self.entry.stats).seconds, 3))
            self._reread()
        self._announce()

    def fail(self, cause: Exception, **facts: str) -> None:
        with self._lock:
            if self.error or self.entry.state == State.STATE_DONE:
                return
            error = classify(cause)
            try:
                studies.fail(self._site, self.key, error.failure, error.culprit, **facts)
                self._reread()
            except sqlite3.Error:
                log("the database cannot be written", logging.ERROR)
            self.error = error
        blame = {"culprit": self._site.name_of(error.culprit)} if error.culprit else {}
        log_failure("study failed", self.key, error, **blame)
        self._announce()

    def stop(self) -> None:
        """A running study fails. A pending one, or one that is stored, is left for the next start of the daemon."""
        self._stopping = True

    def tidy_up(self) -> bool:
        """Whether the study has ended, and nothing more is to be done for it."""
        if self.state in studies.LIVE or self.claim.locked():
            return False
        if self.error and self.entry.state in studies.LIVE:
            try:
                studies.fail(self._site, self.key, self.error.failure, self.error.culprit)
            except sqlite3.Error:
                return False
        if self.state == State.STATE_FAILED:
            with suppress(OSError):  # `prune` takes what is left
                results.discard(self._site, self.key)
        return True

    def _check_wanted(self) -> None:
        if self._stopping:
            raise StudyError(Failure.FAILURE_STOPPED)
        if self.state == State.STATE_FAILED:
            raise StudyError(self.entry.failure or Failure.FAILURE_CANCELLED)

    def _reread(self) -> None:
        self.entry = studies.entry(self._site, self.key) or replace(self.entry, state=State.STATE_FAILED)

    def _report(self, progress: Progress) -> None:
        if progress != self.progress:
            self.progress = progress
            self.news.announce()

    def _announce(self) -> None:
        self.news.announce()
        self._on_change()


def log_failure(event: str, key: studies.Key, error: StudyError, **facts: str) -> None:
    log(event, logging.WARNING, study=key.id, failure=word(Failure.Name(error.failure)), detail=error.detail, **facts)
