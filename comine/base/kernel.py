"""Decorators that compile a function with numba, cache it, and release the GIL while it runs.

                            may allocate    allocates nothing
    called from Python      @kernel         @leaf
    only from compiled code @inner          @inner_leaf

A function that allocates nothing skips the atomic reference counts on its arrays, and is inlined. It may call only
others of its column. An inner function has no code to unpack Python's objects, and so compiles much sooner.
"""

import logging
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NoReturn, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from comine.base.kernel_cache import enable_caching
from comine.base.ragged import Array

Function = TypeVar("Function", bound=Callable[..., Any])
Task = TypeVar("Task")
Answer = TypeVar("Answer")

THREADS: int = numba.config.NUMBA_NUM_THREADS

_ODD_MULTIPLIER = np.uint64(0x2545F4914F6CDD1D)  # that of the xorshift64* generator
_LOW_31_BITS = 2**31 - 1
_LEAF = {"_nrt": False, "forceinline": True}


def kernel(function: Function) -> Function:
    return cast(Function, _compile(function))


def leaf(function: Function) -> Function:
    return cast(Function, _compile(function, **_LEAF))


def inner(function: Function) -> Function:
    return cast(Function, _Inner(function))


def inner_leaf(function: Function) -> Function:
    return cast(Function, _Inner(function, **_LEAF))


class _Inner:
    """Compiled code sees numba's dispatcher. Python must not, since a call of it would crash the process."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        self._dispatcher = _compile(function, no_cpython_wrapper=True, **options)
        self._numba_type_ = numba.typeof(self._dispatcher)

    def __call__(self, *_: object) -> NoReturn:
        raise TypeError(f"only compiled code can call {self._dispatcher.__name__}")


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    enable_caching(dispatcher, function)
    _widen_arguments(dispatcher)
    return dispatcher


def _widen_arguments(dispatcher: Any) -> None:
    """Have compiled callers pass every signed integer as int64, and constants as ordinary values.

    Otherwise numba compiles the function again for each mixture of widths, and for each value of a constant.
    """
    template_for = dispatcher.get_call_template

    def widened(argument: Any) -> Any:
        plain = numba.types.unliteral(argument)
        return numba.types.int64 if plain in numba.types.signed_domain else plain

    dispatcher.get_call_template = lambda arguments, keywords: template_for(tuple(map(widened, arguments)), keywords)


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    """Explains the wait, once."""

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
    if len(tasks) == 1:
        return [work(tasks[0])]
    return _on_threads(work, tasks)


def interruptible(work: Callable[[], Answer]) -> Answer:
    """Run kernels on another thread, so that this one still hears Ctrl-C."""
    return _on_threads(lambda _: work(), [None])[0]


def _on_threads(work: Callable[[Task], Answer], tasks: list[Task]) -> list[Answer]:
    pool = ThreadPoolExecutor(THREADS)
    try:
        return list(pool.map(work, tasks))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@inner_leaf
def mix(value: int) -> int:
    """Scatter an integer over 31 bits, for hash tables. Not cryptographic."""
    folded = value ^ (value >> 29)
    product = np.uint64(folded) * _ODD_MULTIPLIER  # unsigned, since it wraps round
    high_half = np.int64(product) >> 32
    return int(high_half & _LOW_31_BITS)


@inner_leaf
def table_size(entries: int) -> int:
    """The least power of two that leaves a hash table at most half full."""
    size = 2
    while size < 2 * entries:
        size *= 2
    return size


@inner
def with_room(buffer: Array, size: int) -> Array:
    """`buffer`, or a larger copy of it if it holds fewer than `size` entries."""
    if size <= len(buffer):
        return buffer
    larger = np.empty(2 * size, buffer.dtype)
    for index in range(len(buffer)):
        larger[index] = buffer[index]
    return larger


@inner_leaf
def sort_span(values: Array, start: int, stop: int) -> None:
    """Shell sort in place: quick on short rows, and it compiles in a fraction of the time of NumPy's."""
    gap = 1
    while gap < (stop - start) // 9:
        gap = 3 * gap + 1
    while gap:
        for index in range(start + gap, stop):
            value = values[index]
            hole = index
            while hole - gap >= start and values[hole - gap] > value:
                values[hole] = values[hole - gap]
                hole -= gap
            values[hole] = value
        gap //= 3
