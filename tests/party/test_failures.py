"""Each exception has one kind of failure, and its message stays out of the log."""

import errno
import sqlite3
from contextlib import closing

import pytest

from comine.errors import ChangedShardError, InputError
from comine.v1.study_pb2 import Failure
from party.server.failures import classify


@pytest.mark.parametrize(
    ("error", "failure"),
    [
        (OSError(errno.ENOSPC, "No space left on device", "secret"), Failure.FAILURE_DISK),
        (ConnectionResetError(errno.ECONNRESET, "secret"), Failure.FAILURE_INTERNAL),
        (OSError(errno.EMFILE, "secret"), Failure.FAILURE_INTERNAL),
        (OSError(errno.ENOMEM, "secret"), Failure.FAILURE_MEMORY_LIMIT),
        (MemoryError("secret"), Failure.FAILURE_MEMORY_LIMIT),
        (ChangedShardError("a file has changed"), Failure.FAILURE_DATA_CHANGED),
        (InputError("secret"), Failure.FAILURE_INTERNAL),
        (KeyError("secret"), Failure.FAILURE_INTERNAL),
    ],
)
def test_exceptions(error, failure):
    classified = classify(error)
    assert (classified.failure, "secret" in classified.detail) == (failure, False)


@pytest.mark.parametrize(("name", "failure"), [("garbage", Failure.FAILURE_DAMAGED), ("no/db", Failure.FAILURE_DISK)])
def test_errors_of_the_database(tmp_path, name, failure):
    (tmp_path / "garbage").write_bytes(b"x" * 4096)
    with pytest.raises(sqlite3.Error) as caught, closing(sqlite3.connect(tmp_path / name)) as database:
        database.execute("SELECT * FROM sqlite_master")
    assert classify(caught.value).failure == failure
