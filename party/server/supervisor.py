"""Warm worker processes, up to the number of studies that may run at once."""

import logging
import multiprocessing
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle
from queue import Empty, SimpleQueue
from threading import Lock, Thread

import psutil

from comine.study.kinds import Kind
from comine.v1.study_pb2 import Failure
from party.server.logs import log
from party.server.worker import Begin, Failed, Job, Message, PipeCarrier, Pulse, Warm, work
from party.store.config import FROZEN_SECONDS

_RETRY_SECONDS = 10  # after a warm-up has failed
_KILL_SECONDS = 2  # a process that hangs on its disk outlives even a kill


class Worker:
    """The daemon's handle on one worker process."""

    def __init__(self, kinds: set[Kind], on_warm_up: Callable[[Failed | None], None]) -> None:
        context = multiprocessing.get_context("spawn")  # gRPC does not survive a fork
        self._control, their_control = context.Pipe()
        self._process = context.Process(target=work, args=(their_control, kinds), daemon=True)
        self._process.start()
        their_control.close()
        self.usable = True
        self._gauge = psutil.Process(self._process.pid)
        self._messages: SimpleQueue[Message] = SimpleQueue()
        self._stirred_at = time.monotonic()
        self._cpu_seconds = 0.0
        self._killed = False
        Thread(target=self._listen, args=(on_warm_up,), daemon=True).start()

    def take_on(self, job: Job) -> list[PipeCarrier]:
        """Returns a fresh pipe for the frames of each neighbour."""
        pipes = [multiprocessing.Pipe() for _ in job.roles.neighbours]
        # A frozen worker would not take the job.
        Thread(target=self._hand_over, args=(job, [theirs for _, theirs in pipes]), daemon=True).start()
        return [PipeCarrier(ours) for ours, _ in pipes]

    def _hand_over(self, job: Job, pipes: list[Connection]) -> None:
        self.order(job)
        for pipe in pipes:
            with pipe, suppress(OSError):
                send_handle(self._control, pipe.fileno(), self._process.pid)

    def order(self, order: Job | Begin) -> None:
        """A worker that has gone takes no order, and `next_message` tells of that."""
        with suppress(OSError):
            self._control.send(order)

    def next_message(self, timeout: float) -> Message | None:
        try:
            return self._messages.get(timeout=timeout)
        except Empty:
            return None

    def is_frozen(self, seconds: float) -> bool:
        """Whether it has neither spoken nor computed for so long. A long call into a library can stop the pulse."""
        if self._control.poll():  # it is the daemon that has been held up
            return False
        with suppress(psutil.NoSuchProcess):
            times = self._gauge.cpu_times()
            cpu_seconds = times.user + times.system
            if cpu_seconds > self._cpu_seconds:
                self._cpu_seconds = cpu_seconds
                self._stirred_at = time.monotonic()
        return time.monotonic() > self._stirred_at + seconds

    @property
    def megabytes(self) -> float:
        try:
            return self._gauge.memory_info().rss / 2**20
        except psutil.NoSuchProcess:
            return 0

    def kill(self) -> None:
        self.usable = False
        self._killed = True
        self._process.kill()
        self._process.join(_KILL_SECONDS)

    def _listen(self, on_warm_up: Callable[[Failed | None], None]) -> None:
        message = self._receive()
        if isinstance(message, Warm):
            on_warm_up(None)
            while not isinstance(message := self._receive(), Failed):
                self._messages.put(message)
        elif isinstance(message, Failed) and not self._killed:
            on_warm_up(message)
        self.usable = False
        self._messages.put(message)

    def _receive(self) -> Message:
        """The next message that is no pulse."""
        try:
            while True:
                message: Message = self._control.recv()
                self._stirred_at = time.monotonic()
                if not isinstance(message, Pulse):
                    return message
        except (EOFError, OSError):
            return Failed(Failure.FAILURE_INTERNAL, "the worker died")


class Supervisor:
    """Keeps one worker warm, and starts more as studies need them."""

    def __init__(self, size: int, kinds: Callable[[], set[Kind]]) -> None:
        self.size = size
        # Whether the latest warm-up succeeded. None until the first has ended.
        self.healthy: bool | None = None
        self._kinds = kinds
        self._lock = Lock()
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._retry_at = 0.0
        self._closed = False

    def tend(self) -> None:
        """See that there is a worker for the next study, unless all the workers are in use."""
        with self._lock:
            self._drop_unusable()
            if not (self._closed or self._idle or self._busy) and time.monotonic() >= self._retry_at:
                self._idle.append(self._spawn())

    def take(self) -> Worker | None:
        """A worker that may still be warming up. If that fails, so does its study, before it starts."""
        with self._lock:
            if self._closed or len(self._busy) >= self.size:
                return None
            self._drop_unusable()
            worker = self._idle.pop() if self._idle else self._spawn()
            self._busy.add(worker)
            return worker

    def give_back(self, worker: Worker) -> None:
        with self._lock:
            self._busy.discard(worker)
            self._idle.append(worker)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in [*self._idle, *self._busy]:
                worker.kill()

    def _drop_unusable(self) -> None:
        for worker in list(self._idle):
            if worker.usable and worker.is_frozen(FROZEN_SECONDS):
                log("an idle worker froze", logging.WARNING)
                worker.usable = False
            if not worker.usable:
                worker.kill()
                self._idle.remove(worker)

    def _spawn(self) -> Worker:
        return Worker(self._kinds(), self._note_warm_up)

    def _note_warm_up(self, failed: Failed | None) -> None:
        if failed:
            log("warming up failed", logging.ERROR, detail=failed.detail)
            self._retry_at = time.monotonic() + _RETRY_SECONDS
        self.healthy = failed is None
