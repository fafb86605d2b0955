"""Compiled kernels on disk. Whatever is wrong with an entry, it is a miss, and the next compilation replaces it.

This stands in for numba's own cache, which has three faults. It misses changes to a callee in another file. It
loads damaged machine code. And it numbers its entries in an index, so that two processes can take the same number,
after which one signature runs the code of another.

Here there is no index, and so nothing to lock. An entry is one file, which appears whole:

    folder   a hash of every source that the kernel can reach, and of the compiler's versions and settings
    name     a hash of the key: the function, its argument types and the processor
    content  SHA-256(key, payload), then the payload: numba's pickle of the argument types and the compiled code

The checksum guards against accidents. Against other users, the guard is that only this user can write the folder.
"""

import functools
import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult

from comine import limits
from comine.base.files import write_whole

_HERE = Path(__file__)
# A kernel may use these files, and those of its own folder.
_SHARED_SOURCES = [_HERE, _HERE.with_name("kernel.py"), _HERE.with_name("ragged.py"), Path(limits.__file__)]
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_WRITABLE_BY_OTHERS = 0o022


def enable_caching(dispatcher: Any, function: Callable[..., Any]) -> None:
    """Keep what numba's `dispatcher` compiles for `function`, if there is a safe place for it."""
    if folder := _private_folder(Path(function.__code__.co_filename).parent):
        dispatcher._cache = _KernelCache(function, folder)


class _KernelCache(NullCache):  # type: ignore[misc]
    """numba calls `load_overload` before it compiles for a signature, and `save_overload` afterwards."""

    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        self._name = f"{function.__module__}.{function.__name__}"
        self._line = function.__code__.co_firstlineno
        self._folder = folder

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        key = self._key(signature, context.codegen())
        try:
            content = self._path(key).read_bytes()
        except OSError:
            return None
        checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum != _checksum(key, payload):
            return None
        try:
            stored_signature, parts = pickle.loads(payload)
        except (ImportError, AttributeError):  # an argument's class, from another folder, has moved
            return None
        if stored_signature != signature:  # two classes of one name give the same key
            return None
        return CompileResult._rebuild(context, *parts)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses that mean nothing to another process
            return
        key = self._key(signature, compiled.codegen)
        payload = serialize.dumps((signature, compiled._reduce()))
        with suppress(OSError):  # a full or read-only disk costs only the time to compile again
            self._folder.mkdir(exist_ok=True)
            write_whole(self._path(key), _checksum(key, payload) + payload)

    def _key(self, signature: Any, code_generator: Any) -> bytes:
        processor = code_generator.magic_tuple()
        return repr((self._name, self._line, signature, processor)).encode()

    def _path(self, key: bytes) -> Path:
        return self._folder / f"{self._name}-{_short_hash(key)}"


def _checksum(key: bytes, payload: bytes) -> bytes:
    return hashlib.sha256(key + payload).digest()


def _short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


@functools.cache
def _private_folder(package: Path) -> Path | None:
    """Where the kernels of a package are kept, or None if there is no place that only this user can write."""
    root = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "comine")
    try:
        root.mkdir(0o700, parents=True, exist_ok=True)
        status = root.stat()
    except OSError:
        return None
    if status.st_uid != os.getuid() or status.st_mode & _WRITABLE_BY_OTHERS:
        return None
    versions = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__
    compiler = repr((versions, numba.config.BOUNDSCHECK)).encode()
    sources = [path.read_bytes() for path in [*_SHARED_SOURCES, *sorted(package.glob("*.py"))]]
    return root / f"{package.name}-{_short_hash(b''.join([compiler, *sources]))}"
