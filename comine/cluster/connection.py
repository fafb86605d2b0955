"""A connection to a Dask scheduler, whose failures become ours."""

import asyncio
import functools
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.metadata import PackageNotFoundError, version
from threading import Event
from typing import Any

from comine.base.extras import need
from comine.errors import ClusterError

PATIENCE_SECONDS = 30
_MUST_MATCH = ("comine", "distributed", "numpy")
_own_version = functools.cache(version)


class Connection:
    """Dask's own configuration applies, its TLS settings included."""

    def __init__(self, address: str) -> None:
        self._address, self._dask = address, need("distributed", "cluster")
        warnings.filterwarnings("ignore", "Sending large graph")  # candidates must be in the graph to be recomputable
        try:
            self._client = self._dask.Client(address, timeout=PATIENCE_SECONDS / 3, set_as_default=False)
        except (OSError, TypeError, ValueError, RuntimeError) as error:
            raise ClusterError(f"the Dask scheduler at {address} cannot be reached: {error}") from error

    @property
    def is_open(self) -> bool:
        return bool(self._client.status == "running")

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except self._dask.KilledWorker as error:
            raise ClusterError("a shard keeps killing its Dask worker, which may need more memory") from error
        except (
            CancelledError,
            asyncio.CancelledError,
            self._dask.comm.CommClosedError,
            self._dask.client.ClosedClientError,
        ) as error:
            raise ClusterError(f"the Dask scheduler at {self._address} was lost") from error

    def check_workers(self) -> None:
        self._await(lambda: bool(self._client.nthreads()))
        for package in _MUST_MATCH:
            with self._translated():
                found = self._client.run(version, package, on_error="return")
            for worker, theirs in found.items():
                if isinstance(theirs, str | PackageNotFoundError) and theirs != _own_version(package):
                    has = f"has {package} {theirs}" if isinstance(theirs, str) else f"lacks {package}"
                    raise ClusterError(
                        f"the Dask worker {worker} {has}; install version {_own_version(package)}, as here"
                    )

    def submit(self, step: Callable[..., Any], *arguments: Any) -> Any:
        """A future, which Dask computes again if its worker is lost."""
        with self._translated():
            return self._client.submit(step, *arguments, pure=False)

    def gather(self, futures: Sequence[Any]) -> list[Any]:
        for future in futures:
            finished = Event()
            future.add_done_callback(lambda _, finished=finished: finished.set())
            self._await(functools.partial(finished.wait, 1))
        with self._translated():
            return list(self._client.gather(futures))

    def _await(self, condition: Callable[[], bool]) -> None:
        """Wait for as long as the cluster has workers, and a while longer."""
        staffed_at = time.monotonic()
        with self._translated():
            while not condition():
                if not self.is_open:
                    raise CancelledError
                if self._client.nthreads():
                    staffed_at = time.monotonic()
                elif time.monotonic() > staffed_at + PATIENCE_SECONDS:
                    raise ClusterError(f"the Dask cluster at {self._address} has no workers")
                time.sleep(0.02)


_CONNECTIONS: dict[str, Connection] = {}


def connect(address: str) -> Connection:
    if address not in _CONNECTIONS or not _CONNECTIONS[address].is_open:
        _CONNECTIONS[address] = Connection(address)
    _CONNECTIONS[address].check_workers()
    return _CONNECTIONS[address]
