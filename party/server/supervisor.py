"""Warm worker processes, up to the number of studies that may run at once."""

import multiprocessing
from collections.abc import Callable
from threading import Lock

import psutil

from comine.study.schema import Kind
from party.server.worker import PipeCarrier, work


class Worker:
    def __init__(self, kinds: set[Kind]) -> None:
        context = multiprocessing.get_context("spawn")  # gRPC does not survive a fork
        (self.control, control), (frames, their_frames) = context.Pipe(), context.Pipe()
        self.frames = PipeCarrier(frames)
        self._process = context.Process(target=work, args=(control, their_frames, kinds), daemon=True)
        self._process.start()
        control.close()
        their_frames.close()

    @property
    def alive(self) -> bool:
        return self._process.is_alive()

    @property
    def megabytes(self) -> float:
        try:
            return psutil.Process(self._process.pid).memory_info().rss / 2**20
        except psutil.NoSuchProcess:
            return 0

    def kill(self) -> None:
        self._process.kill()
        self._process.join()


class Supervisor:
    def __init__(self, size: int, kinds: Callable[[], set[Kind]]) -> None:
        self._size, self._kinds, self._lock = size, kinds, Lock()
        self._idle, self._busy = [Worker(kinds())], set[Worker]()

    def wait_until_warm(self, timeout: float) -> bool:
        with self._lock:
            first = self._idle[0] if self._idle and not self._busy else None
        return first is None or first.control.poll(timeout)

    def take(self) -> Worker | None:
        with self._lock:
            if len(self._busy) >= self._size:
                return None
            self._idle = [worker for worker in self._idle if worker.alive]
            worker = self._idle.pop() if self._idle else Worker(self._kinds())
            self._busy.add(worker)
            return worker

    def give_back(self, worker: Worker) -> None:
        """A worker that was killed is replaced at once if no other is idle."""
        with self._lock:
            self._busy.discard(worker)
            if worker.alive:
                self._idle.append(worker)
            elif self._size and not self._idle:
                self._idle.append(Worker(self._kinds()))

    def close(self) -> None:
        with self._lock:
            self._size = 0
            for worker in self._idle:
                worker.kill()
            self._idle.clear()
