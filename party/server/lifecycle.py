"""The life of one study in the daemon: waiting for approval, meeting the peer, running, ending.

Both sites keep calling each other, so it is enough that one can be reached. On any stream, B and then A tries to
claim the study and says how it stands. The study runs on the first stream where both have claimed it.
"""

import logging
import sqlite3
import time
from collections.abc import Callable
from threading import Event, Lock

from comine.errors import InputError, StudyError
from comine.study.codec import word
from comine.study.definition import Study
from comine.transport import tls
from comine.transport.link import PeerLink
from comine.v1.peer_pb2 import Call, End, Frame, Standing
from comine.v1.peer_pb2_grpc import PeerServiceStub
from comine.v1.site_pb2 import Stats
from comine.v1.study_pb2 import Failure, State
from party.policy import Ruling, rule_on
from party.server.execution import Execution
from party.server.logs import log, trace
from party.server.supervisor import Supervisor, Worker
from party.server.worker import Job
from party.store import ledger, studies
from party.store.site import Site

ANSWER_SECONDS = 8
_PATIENCE_SECONDS = 30
_TICK = 0.25
_LONGEST_PAUSE = 2


class Run:
    def __init__(self, site: Site, supervisor: Supervisor, study: Study, on_change: Callable[[], None]) -> None:
        self.key = studies.Key(study.analyst, study.id)
        self.peer = studies.sides(site, study)[1]
        self.progress = ""
        # Set when the study has failed, even if the disk is too full to say so.
        self.failure: Failure.ValueType | None = None
        self._site, self._supervisor, self._study, self._on_change = site, supervisor, study, on_change
        self._is_a = study.sites[1].fingerprint == self.peer
        self._claim, self._nudge, self._stopping = Lock(), Event(), False
        self._heard_at, self._peer_waits = time.monotonic(), False

    def nudge(self) -> None:
        """Try the peer now, since a worker may be free."""
        self._nudge.set()

    def stop(self) -> None:
        """A running study fails. A pending one is left for the next start of the daemon."""
        self._stopping = True
        self._nudge.set()

    def drive(self) -> None:
        """Returns once the study has ended."""
        pause, next_call, called_as = 0.05, 0.0, None
        while not self._stopping and (state := self.review()) in studies.LIVE:
            if state != State.STATE_RUNNING and (state != called_as or time.monotonic() >= next_call):
                self._call()
                called_as, next_call, pause = state, time.monotonic() + pause, min(2 * pause, _LONGEST_PAUSE)
                if state == State.STATE_WAITING or self._peer_waits or self._claim.locked():
                    self._heard_at = time.monotonic()
                elif time.monotonic() > self._heard_at + _PATIENCE_SECONDS:
                    self._fail(StudyError(Failure.FAILURE_LINK, "the peer never answered for this study"))
            if self._nudge.wait(min(pause, _TICK)):
                self._nudge.clear()
                next_call = 0
        with self._claim:  # a stream that the peer opened may still be running the study
            pass

    def review(self) -> State.ValueType:
        """Apply the operator's latest word and the policy to a pending study. Returns its state."""
        try:
            return self._ruling()[0]
        except Exception as error:
            self._fail(error)
            return State.STATE_FAILED

    def _ruling(self) -> tuple[State.ValueType, Ruling | None]:
        entry = studies.entry(self._site, self.key)
        if self.failure or entry is None:
            return State.STATE_FAILED, None
        if entry.state not in studies.PENDING:
            return entry.state, None
        try:
            ruling = rule_on(self._site, self._study, entry)
        except InputError:  # site.toml is being edited, and nothing starts until it is valid
            return State.STATE_WAITING, None
        state = State.STATE_ACCEPTED if ruling.approved_by else State.STATE_WAITING
        if state != entry.state:
            event = "accepted" if ruling.approved_by else "waits again"
            studies.advance(self._site, self.key, (entry.state,), {"state": state}, event, by=ruling.approved_by)
            self._on_change()
        return state, ruling

    def _call(self) -> None:
        try:
            card, proxy = self._site.keyring.with_fingerprint(self.peer, "site"), self._site.config.proxy
        except InputError:
            return
        if card is not None:
            with tls.dial(self._site.keyring, card, proxy=proxy) as channel:
                link = PeerLink()
                link.put(Frame(call=Call(analyst=self.key.analyst, study=self.key.id)))
                link.attach(PeerServiceStub(channel).Link(link.outbound()))
                self.converse(link)

    def converse(self, link: PeerLink) -> None:
        """Meet the peer on a stream that either site opened, run the study if both are ready, and close it."""
        worker, last = None, None
        try:
            theirs = self._hear(link) if self._is_a else State.STATE_RUNNING
            state, ruling = self._ruling()
            if state == State.STATE_ACCEPTED and theirs == State.STATE_RUNNING:
                worker = self._try_claim()
            standing = (
                State.STATE_RUNNING if worker else State.STATE_ACCEPTED if state == State.STATE_RUNNING else state
            )
            link.put(Frame(standing=Standing(state=standing)))
            theirs = theirs if self._is_a else self._hear(link)
            if worker and ruling and theirs == State.STATE_RUNNING:
                self._execute(worker, link, ruling)
            elif theirs == State.STATE_FAILED and state in studies.PENDING and (worker or not self._claim.locked()):
                raise StudyError(Failure.FAILURE_PEER)
        except Exception as error:
            self._fail(error)
            last = Frame(end=End(failure=Failure.FAILURE_PEER))
        finally:
            if worker:
                self._supervisor.give_back(worker)
                self._claim.release()
            link.close(last)

    def _hear(self, link: PeerLink) -> State.ValueType:
        try:
            state = link.get(ANSWER_SECONDS).standing.state
        except StudyError:
            return State.STATE_UNSPECIFIED
        if state:
            self._heard_at, self._peer_waits = time.monotonic(), state == State.STATE_WAITING
        return state

    def _try_claim(self) -> Worker | None:
        if self._stopping or not self._claim.acquire(blocking=False):
            return None
        try:
            worker = self._supervisor.take()
        except OSError:  # no room for another process just now
            worker = None
        if worker is None:
            self._claim.release()
        return worker

    def _execute(self, worker: Worker, link: PeerLink, ruling: Ruling) -> None:
        site, started = self._site, time.monotonic()

        def charge(transaction: sqlite3.Connection) -> None:
            if self._study.options.mode == "release":
                ledger.charge(transaction, self._study, ruling.dataset.name, ruling.policy.population, ruling.budget)

        if not studies.start(site, self.key, ruling.approved_by, charge):
            raise StudyError(Failure.FAILURE_CANCELLED)
        log("study started", study=self.key.id)
        self._report("starting")
        execution = Execution(worker, link, ruling.policy)
        job = Job(
            self._study, self._is_a, ruling.dataset, ruling.policy.min_count, studies.result_paths(site, self.key)
        )
        try:
            done = execution.run(job, self._report, self._check_wanted)
            stats = Stats(**done.stats, seconds=time.monotonic() - started)
            if not studies.finish(site, self.key, stats, to_peer=execution.sent_digest, for_analyst=done.shared_digest):
                raise StudyError(Failure.FAILURE_CANCELLED)
        except Exception as error:
            studies.discard_results(site, self.key)
            self._fail(error, to_peer=execution.sent_digest)
            raise
        log("study finished", study=self.key.id, seconds=round(stats.seconds, 3))
        self._on_change()

    def _report(self, progress: str) -> None:
        self.progress = progress
        self._on_change()

    def _check_wanted(self) -> None:
        if self._stopping:
            raise StudyError(Failure.FAILURE_STOPPED)
        if self._ruling()[0] != State.STATE_RUNNING:
            raise StudyError(Failure.FAILURE_CANCELLED)

    def _fail(self, error: Exception, **facts: str) -> None:
        if self.failure:
            return
        if not isinstance(error, StudyError):
            disk = isinstance(error, OSError | sqlite3.OperationalError)
            error = StudyError(Failure.FAILURE_DISK if disk else Failure.FAILURE_INTERNAL, trace(error))
        try:
            studies.fail(self._site, self.key, error.failure, **facts)
        except sqlite3.Error:
            log("the database cannot be written", logging.ERROR)
        self.failure = error.failure
        failure = word(Failure.Name(error.failure))
        log("study failed", logging.WARNING, study=self.key.id, failure=failure, detail=error.detail)
        self._on_change()
