"""The site's SQLite database, which the daemon and the operator's commands use at the same time.

It keeps a rollback journal and no write-ahead log, so that `site.db` is whole between any two transactions, and
works in a network folder.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from comine.errors import InputError
from party.store.migrations import MIGRATIONS, RESULTS_TABLE, SUSPENSIONS_TABLE

SCHEMA_VERSION = 3
REMEDY = "restore it from a backup, since it holds the ledger and the audit log"

_SCHEMA = f"""
BEGIN;
CREATE TABLE datasets (
    name TEXT NOT NULL, version INTEGER NOT NULL, digest TEXT NOT NULL, schema BLOB NOT NULL,
    records INTEGER NOT NULL, added REAL NOT NULL, current INTEGER NOT NULL,
    unstated TEXT NOT NULL DEFAULT '[]', PRIMARY KEY (name, version)
);
CREATE TABLE studies (
    analyst TEXT NOT NULL, id TEXT NOT NULL, dataset TEXT NOT NULL, version INTEGER, peers TEXT NOT NULL,
    state INTEGER NOT NULL, failure INTEGER NOT NULL DEFAULT 0, approval TEXT, stats BLOB NOT NULL DEFAULT x'',
    submitted REAL NOT NULL, started REAL, body BLOB NOT NULL, culprit TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (analyst, id)
);
CREATE INDEX studies_by_time ON studies (analyst, submitted);
CREATE INDEX studies_by_state ON studies (state);
{RESULTS_TABLE};
{SUSPENSIONS_TABLE};
CREATE TABLE ledger (
    analyst TEXT NOT NULL, id TEXT NOT NULL, population TEXT NOT NULL, dataset TEXT NOT NULL, epsilon TEXT NOT NULL,
    delta TEXT NOT NULL, unit TEXT NOT NULL DEFAULT 'record', PRIMARY KEY (analyst, id)
);
CREATE TABLE audit (number INTEGER PRIMARY KEY, entry TEXT NOT NULL, hash TEXT NOT NULL);
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        if not path.exists():
            raise InputError(f"{path} is missing; {REMEDY}")
        if not path.stat().st_size:
            raise InputError(f"{path} is empty; {REMEDY}")
        with closing(self._connect()) as connection:
            if _version(connection) == SCHEMA_VERSION:
                return
            self._fold_in_log(connection)
        self._migrate()

    def _fold_in_log(self, connection: sqlite3.Connection) -> None:
        """Format 1 kept a write-ahead log. SQLite gives that up only while no other process has the file open."""
        try:
            connection.execute("PRAGMA journal_mode = DELETE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise InputError(f"{self._path} is in use by an earlier release; stop its daemon first") from error

    def _migrate(self) -> None:
        with self.transaction() as transaction:
            version = _version(transaction)  # another process may have come first
            if version not in (*MIGRATIONS, SCHEMA_VERSION):
                raise InputError(f"{self._path} has format {version}, and this comine reads up to {SCHEMA_VERSION}")
            for start in range(version, SCHEMA_VERSION):
                MIGRATIONS[start](transaction, self._path.parent)
            transaction.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")

    @staticmethod
    def create(path: Path) -> None:
        path.touch(0o600, exist_ok=False)
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(_SCHEMA)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self._path, timeout=30, isolation_level=None, check_same_thread=False)
        connection.row_factory = sqlite3.Row
        return connection

    def query(self, statement: str, *values: Any) -> list[sqlite3.Row]:
        with closing(self._connect()) as connection:
            return connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Exclusive among writers, and on the disk when the block ends. An error undoes it all."""
        with closing(self._connect()) as connection:
            # Emptying the journal is quicker than deleting it, and FULL then makes a commit outlast a power cut.
            connection.execute("PRAGMA journal_mode = TRUNCATE")
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("BEGIN IMMEDIATE")
            yield connection
            connection.execute("COMMIT")


def is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])
