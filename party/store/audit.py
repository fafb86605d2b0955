"""The audit log. Each entry's hash covers the one before, so no entry can change or go without a trace.

Whoever can write the database can rewrite the whole chain or cut its end. A hash noted elsewhere shows that too.
"""

import hashlib
import json
import os
import pwd
import sqlite3
from datetime import UTC, datetime
from typing import Any

from comine.errors import InputError
from party.store.database import Database


def _chained(previous: str, number: int, entry: str) -> str:
    return hashlib.sha256(f"{previous} {number} {entry}".encode()).hexdigest()


def operator() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return str(os.getuid())


def record(transaction: sqlite3.Connection, event: str, **facts: Any) -> None:
    """Add an entry in the transaction that makes the change, so that both happen or neither does."""
    last = transaction.execute("SELECT number, hash FROM audit ORDER BY number DESC LIMIT 1").fetchone()
    number, previous = (last[0] + 1, last[1]) if last else (1, "")
    entry = json.dumps({"time": datetime.now(UTC).isoformat(timespec="seconds"), "event": event, **facts})
    transaction.execute("INSERT INTO audit VALUES (?, ?, ?)", (number, entry, _chained(previous, number, entry)))


def last_number(database: Database) -> int:
    ((number,),) = database.query("SELECT coalesce(max(number), 0) FROM audit")
    return int(number)


def entries_after(database: Database, number: int) -> list[dict[str, Any]]:
    """Every change to the database has an entry, so these tell the daemon what the operator has done."""
    rows = database.query("SELECT number, entry FROM audit WHERE number > ? ORDER BY number", number)
    return [{"number": row["number"], **json.loads(row["entry"])} for row in rows]


def verified_entries(database: Database) -> list[dict[str, Any]]:
    entries = []
    previous = ""
    for expected, (number, entry, digest) in enumerate(database.query("SELECT * FROM audit ORDER BY number"), 1):
        if number != expected or digest != _chained(previous, number, entry):
            raise InputError(f"the audit log was altered at entry {expected}")
        entries.append({"number": number, **json.loads(entry), "hash": digest})
        previous = digest
    return entries
