"""The process in which studies run. Orders reach it through one pipe, and each job brings a pipe for each neighbour.

    worker: Warm    daemon: Job    worker: Prepared    daemon: Begin    worker: Progress…, Written, Finished

In place of any of these the worker may send Failed. It sends a Pulse every second, whatever else it is doing.
"""

import functools
import hashlib
import multiprocessing.connection
import os
import signal
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from pathlib import Path
from threading import Lock, Thread
from typing import TYPE_CHECKING, NamedTuple

from comine.base.files import write_whole
from comine.base.progress import Progress
from comine.errors import ProtocolError, StudyError
from comine.secure.channel import Channel
from comine.secure.links import Links
from comine.study.definition import Study
from comine.study.kinds import Kind
from comine.study.modes import mode_of
from comine.study.terms import Terms
from comine.v1.peer_pb2 import Frame, Standing
from comine.v1.study_pb2 import Failure, State
from party.roles import Roles
from party.server.failures import classify
from party.server.logs import start_logging
from party.store import results
from party.store.datasets import Dataset

if TYPE_CHECKING:
    from comine.protocols.session import Outcome

_PULSE_SECONDS = 1


class Job(NamedTuple):
    study: Study
    roles: Roles
    dataset: Dataset
    charged: bool
    paths: results.Paths


class Warm(NamedTuple):
    """The kernels are loaded, and have run."""


class Prepared(NamedTuple):
    """The records are loaded, and nothing that depends on them has been sent."""


class Begin(NamedTuple):
    """The study is recorded as started, and charged."""

    terms: Terms  # as they stand now


class Written(NamedTuple):
    """The result is on the disk."""

    stats: dict[str, int]
    digests: dict[str, str]


class Finished(NamedTuple):
    """The neighbours have stored their results too."""


class Failed(NamedTuple):
    failure: Failure.ValueType
    detail: str


class Pulse(NamedTuple):
    """The process is not frozen."""


Message = Warm | Prepared | Progress | Written | Finished | Failed | Pulse


class PipeCarrier(NamedTuple):
    pipe: Connection

    def put(self, frame: Frame) -> None:
        self.pipe.send_bytes(frame.SerializeToString())

    def get(self) -> Frame:
        return Frame.FromString(self.pipe.recv_bytes())


class _Daemon:
    """The worker's end of the pipe for orders. Two threads send on it."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._sending = Lock()

    def tell(self, message: Message) -> None:
        with self._sending:
            self._pipe.send(message)

    def tell_of(self, error: Exception) -> None:
        failed = classify(error)
        self.tell(Failed(failed.failure, failed.detail))

    def next_job(self) -> Job:
        job: Job = self._pipe.recv()
        return job

    def next_pipe(self) -> Connection:
        return Connection(recv_handle(self._pipe))

    def await_begin(self) -> Begin:
        self.tell(Prepared())
        begin: Begin = self._pipe.recv()
        return begin


def work(control: Connection, kinds: set[Kind]) -> None:
    """Returns at the first failure, so that nothing of a study that failed is left for the next."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    start_logging()
    daemon = _Daemon(control)
    Thread(target=_pulse_while_daemon_lives, args=(daemon,), daemon=True).start()
    try:
        for kind in kinds:
            _warm_up(kind)
        daemon.tell(Warm())
        while True:
            job = daemon.next_job()
            with ExitStack() as pipes:
                carriers = [PipeCarrier(pipes.enter_context(daemon.next_pipe())) for _ in job.roles.neighbours]
                channels = [Channel(carrier, is_a=job.roles.is_a) for carrier in carriers]
                _run(job, Links(channels, job.roles.place, len(job.study.sites)), daemon)
    except Exception as error:
        daemon.tell_of(error)


@functools.cache
def _warm_up(kind: Kind) -> None:
    from comine.protocols.warm_up import warm_up

    warm_up(kind)


def _run(job: Job, links: Links, daemon: _Daemon) -> None:
    from comine.protocols.runner import run_study
    from party.store import snapshots

    daemon.tell(Progress("loading the data"))
    _warm_up(job.study.schema.kind)
    if runner := mode_of(job.study.options).runner:
        runner.load()  # with its libraries
    records, _ = snapshots.load(job.dataset)
    if job.charged:
        _await_prepared_sites(links)
    terms = daemon.await_begin().terms

    outcome, stats = run_study(links, job.study, records, terms, daemon.tell)

    daemon.tell(Progress("writing the result"))
    daemon.tell(Written(stats, _write(outcome, job.paths)))
    links.finish()
    daemon.tell(Finished())


def _await_prepared_sites(links: Links) -> None:
    """So that no site is charged when another cannot even begin. A computing site speaks for its members too."""
    prepared = Frame(standing=Standing(state=State.STATE_RUNNING))
    for channel in links.members:
        _hear_prepared(channel)
    for channel in links.computing:
        channel.carrier.put(prepared)
    for channel in links.computing:
        _hear_prepared(channel)
    for channel in links.members:
        channel.carrier.put(prepared)


def _hear_prepared(channel: Channel) -> None:
    frame = channel.carrier.get()
    if frame.end.failure:
        raise StudyError(Failure.FAILURE_PEER)
    if frame.standing.state != State.STATE_RUNNING:
        raise ProtocolError("expected word that the peer is prepared")


def _write(outcome: "Outcome", paths: results.Paths) -> dict[str, str]:
    """Returns the digest of each part."""
    from comine.results.codec import encode_findings, encode_own_counts

    own, shared = outcome
    digests = {}
    if shared is not None:
        digests["shared"] = _write_part(paths.shared, encode_findings(shared))
    if own is not None:
        if shared is not None and own.counts is not None:  # the rest is the same in both
            digests["own"] = _write_part(paths.own, encode_own_counts(own))
        else:
            digests["own"] = _write_part(paths.own, encode_findings(own))
    return digests


def _write_part(path: Path, content: bytes) -> str:
    write_whole(path, content, private=True)
    return hashlib.sha256(content).hexdigest()


def _pulse_while_daemon_lives(daemon: _Daemon) -> None:
    parent = multiprocessing.parent_process()
    if parent is None:
        return
    with suppress(OSError):
        while not multiprocessing.connection.wait([parent.sentinel], _PULSE_SECONDS):
            daemon.tell(Pulse())
    os._exit(1)
