"""The process in which studies run. Frames and orders reach it through two pipes."""

import hashlib
import multiprocessing.connection
import os
import signal
from collections.abc import Callable
from multiprocessing.connection import Connection
from threading import Thread
from typing import NamedTuple

from comine.base.files import write_whole
from comine.errors import ChangedShardError, ClusterError, StudyError
from comine.results.codec import encode_counts, encode_findings
from comine.secure.channel import Channel
from comine.study.definition import Study
from comine.study.schema import Kind
from comine.v1.peer_pb2 import End, Frame
from comine.v1.study_pb2 import Failure
from party.server.logs import log, start_logging, trace
from party.store.datasets import Dataset
from party.store.studies import ResultPaths


class Job(NamedTuple):
    study: Study
    is_a: bool
    dataset: Dataset
    floor: int
    results: ResultPaths


class Done(NamedTuple):
    stats: dict[str, int]
    shared_digest: str | None


class Failed(NamedTuple):
    failure: Failure.ValueType
    detail: str


class PipeCarrier(NamedTuple):
    pipe: Connection

    def put(self, frame: Frame) -> None:
        self.pipe.send_bytes(frame.SerializeToString())

    def get(self) -> Frame:
        return Frame.FromString(self.pipe.recv_bytes())


def work(control: Connection, frames: Connection, kinds: set[Kind]) -> None:
    """Warm up and say so, then answer each Job with lines of progress and a Done or a Failed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_die_with_daemon, daemon=True).start()
    start_logging()
    from comine.protocols.warm_up import warm_up

    try:
        for kind in kinds:
            warm_up(kind)
    except Exception as error:  # the first study will meet it again, and report it
        log(f"warming up failed: {trace(error)}")
    carrier = PipeCarrier(frames)
    control.send("")
    while True:
        try:
            job = control.recv()
        except EOFError:
            return
        try:
            control.send(_run(job, carrier, control.send))
        except Exception as error:
            carrier.put(Frame(end=End(failure=Failure.FAILURE_PEER)))
            control.send(_describe(error))


def _run(job: Job, carrier: PipeCarrier, report: Callable[[str], None]) -> Done:
    from comine.protocols.runner import run_study
    from party.store import snapshots

    channel = Channel(carrier, is_a=job.is_a)
    (own, shared), stats = run_study(channel, job.study, snapshots.load(job.dataset)[0], job.floor, report)
    digest = None
    if shared is not None:
        content = encode_findings(shared)
        write_whole(job.results.shared, content, private=True)
        digest = hashlib.sha256(content).hexdigest()
    if own is not None:
        content = encode_counts(own.counts) if shared is not None and own.counts is not None else encode_findings(own)
        write_whole(job.results.own, content, private=True)
    channel.finish()
    return Done(stats, digest)


def _describe(error: Exception) -> Failed:
    if isinstance(error, StudyError):
        return Failed(error.failure, error.detail)
    if isinstance(error, ClusterError):
        changed = isinstance(error, ChangedShardError)
        return Failed(Failure.FAILURE_DATA_CHANGED if changed else Failure.FAILURE_INTERNAL, str(error))
    if isinstance(error, MemoryError):
        return Failed(Failure.FAILURE_MEMORY_LIMIT, trace(error))
    if isinstance(error, OSError) and not isinstance(error, ConnectionError):
        return Failed(Failure.FAILURE_DISK, f"{error.strerror}: {trace(error)}")
    return Failed(Failure.FAILURE_INTERNAL, trace(error))


def _die_with_daemon() -> None:
    if daemon := multiprocessing.parent_process():
        multiprocessing.connection.wait([daemon.sentinel])
        os._exit(1)
