"""`@kernel` compiles a function with numba, releases the GIL while it runs, and caches it safely.

numba's own cache needs a writable package folder, and it misses changes to a callee in another file. Ours is
private to the user, and its name is a hash of the sources that a kernel can reach: the files of its
folder, this file, ragged.py and limits.py.
"""

import functools
import hashlib
import logging
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from comine import limits
from comine.base import ragged
from comine.base.ragged import Array

Function = TypeVar("Function", bound=Callable[..., Any])
Task = TypeVar("Task")
Answer = TypeVar("Answer")

THREADS: int = numba.config.NUMBA_NUM_THREADS
_SHARED_SOURCES = [Path(__file__), Path(ragged.__file__), Path(limits.__file__)]


@functools.cache
def _cache_folder(package: Path) -> str:
    """A folder that only this user can write, or "" if there is none to be had."""
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for path in [*_SHARED_SOURCES, *sorted(package.glob("*.py"))]:
        digest.update(path.read_bytes())
    root = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "comine")
    folder = root / f"{package.name}-{digest.hexdigest()[:16]}"
    try:
        root.mkdir(0o700, parents=True, exist_ok=True)
        status = root.stat()
        if status.st_uid != os.getuid() or status.st_mode & 0o022:
            return ""
        folder.mkdir(exist_ok=True)
    except OSError:
        return ""
    return str(folder) if os.access(folder, os.W_OK) else ""


def _compile(function: Function, **options: Any) -> Function:
    folder = _cache_folder(Path(function.__code__.co_filename).parent)
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
    try:
        return cast(Function, numba.njit(nogil=True, cache=bool(folder), error_model="numpy", **options)(function))
    finally:
        numba.config.CACHE_DIR = usual


def kernel(function: Function) -> Function:
    return _compile(function)


def leaf(function: Function) -> Function:
    """A kernel that allocates nothing, and so can skip the atomic reference counts on its arrays. It is inlined."""
    return _compile(function, _nrt=False, forceinline=True)


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and started.data["dispatcher"].py_func.__module__.startswith("comine."):
            self.announced = True
            logging.getLogger("comine").info("Compiling for this machine; later runs skip this.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _FirstCompilation())


def in_parallel(work: Callable[[Task], Answer], tasks: Iterable[Task]) -> list[Answer]:
    """Run kernels on all cores. An error or an interrupt does not wait for the remaining tasks."""
    tasks = list(tasks)
    return [work(tasks[0])] if len(tasks) == 1 else _on_threads(work, tasks)


def interruptible(work: Callable[[], Answer]) -> Answer:
    """Run kernels on another thread, so that this one still hears Ctrl-C."""
    return _on_threads(lambda _: work(), [None])[0]


def _on_threads(work: Callable[[Task], Answer], tasks: list[Task]) -> list[Answer]:
    pool = ThreadPoolExecutor(THREADS)
    try:
        return list(pool.map(work, tasks))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@leaf
def mix(value: int) -> int:
    """Scatter an integer over 31 bits, for hash tables. Not cryptographic."""
    return int(((value ^ (value >> 29)) * 0x2545F4914F6CDD1D >> 32) & 0x7FFFFFFF)


@leaf
def table_size(entries: int) -> int:
    """The least power of two that leaves a hash table at most half full."""
    size = 2
    while size < 2 * entries:
        size *= 2
    return size


@kernel
def with_room(buffer: Array, size: int) -> Array:
    """`buffer`, or a larger copy of it if it holds fewer than `size` entries."""
    if size <= len(buffer):
        return buffer
    larger = np.empty(2 * size, buffer.dtype)
    for index in range(len(buffer)):
        larger[index] = buffer[index]
    return larger


@leaf
def sort_span(values: Array, start: int, stop: int) -> None:
    """Shell sort in place: quick on short rows, and it compiles in a fraction of the time of NumPy's."""
    gap = 1
    while gap < (stop - start) // 9:
        gap = 3 * gap + 1
    while gap:
        for index in range(start + gap, stop):
            value, hole = values[index], index
            while hole - gap >= start and values[hole - gap] > value:
                values[hole] = values[hole - gap]
                hole -= gap
            values[hole] = value
        gap //= 3
