"""Which kind of failure an exception is. The kind is all that the analyst is told, and the peer is told less."""

import errno
import sqlite3

from comine.errors import ChangedShardError, ClusterError, StudyError
from comine.v1.study_pb2 import Failure
from party.server.logs import trace
from party.store import database

# The other errors of the operating system, such as a broken pipe or too many processes, are not the disk's.
_OF_THE_DISK = {
    errno.EACCES,
    errno.EDQUOT,
    errno.EFBIG,
    errno.EIO,
    errno.ENOENT,
    errno.ENOSPC,
    errno.EPERM,
    errno.EROFS,
    errno.ESTALE,
}


def classify(error: BaseException) -> StudyError:
    """Its `detail` is for the site's log, so it quotes no message that could hold a record."""
    match error:
        case StudyError():
            return error
        case ChangedShardError():
            return StudyError(Failure.FAILURE_DATA_CHANGED, str(error))
        case ClusterError():
            return StudyError(Failure.FAILURE_INTERNAL, str(error))
        case MemoryError() | OSError(errno=errno.ENOMEM):
            return StudyError(Failure.FAILURE_MEMORY_LIMIT, trace(error))
        case OSError() if error.errno in _OF_THE_DISK:
            return StudyError(Failure.FAILURE_DISK, f"{error.strerror}: {trace(error)}")
        case sqlite3.Error() if database.is_damage(error):
            return StudyError(Failure.FAILURE_DAMAGED, f"site.db is damaged; {database.REMEDY}")
        case sqlite3.OperationalError(sqlite_errorname=name):
            return StudyError(Failure.FAILURE_DISK, f"{name}: {trace(error)}")
        case _:
            return StudyError(Failure.FAILURE_INTERNAL, trace(error))
