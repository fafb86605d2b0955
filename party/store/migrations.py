"""From each format of site.db to the next. Each step runs in the transaction that raises the version."""

import json
import sqlite3
from collections.abc import Callable
from pathlib import Path

from comine.study.codec import decode_schema
from comine.v1 import study_pb2

# The files of each study's result. A study that is done and has none was pruned.
RESULTS_TABLE = """
CREATE TABLE results (
    analyst TEXT NOT NULL, id TEXT NOT NULL, part TEXT NOT NULL, digest TEXT, PRIMARY KEY (analyst, id, part)
)"""
SUSPENSIONS_TABLE = "CREATE TABLE suspensions (peer TEXT PRIMARY KEY, study TEXT NOT NULL)"


def _to_format_2(transaction: sqlite3.Connection, home: Path) -> None:
    transaction.execute("ALTER TABLE ledger ADD COLUMN unit TEXT NOT NULL DEFAULT 'record'")
    for analyst, study_id, body in transaction.execute(
        "SELECT analyst, id, body FROM ledger JOIN studies USING (analyst, id)"
    ).fetchall():
        unit = decode_schema(study_pb2.Study.FromString(body).schema).unit
        transaction.execute("UPDATE ledger SET unit = ? WHERE analyst = ? AND id = ?", (unit, analyst, study_id))

    transaction.execute("ALTER TABLE datasets ADD COLUMN unstated TEXT NOT NULL DEFAULT '[]'")
    for (digest,) in transaction.execute("SELECT DISTINCT digest FROM datasets WHERE current").fetchall():
        unstated = json.dumps(_unstated_in(home / "data" / f"{digest}.npz"))
        transaction.execute("UPDATE datasets SET unstated = ? WHERE digest = ?", (unstated, digest))

    transaction.execute(RESULTS_TABLE)
    _list_results(transaction)
    transaction.execute(SUSPENSIONS_TABLE)

    # The screen on which a study was approved did not list all that it can disclose now.
    transaction.execute(
        "UPDATE studies SET state = ?, approval = NULL WHERE state = ?",
        (study_pb2.STATE_WAITING, study_pb2.STATE_ACCEPTED),
    )


def _to_format_3(transaction: sqlite3.Connection, home: Path) -> None:
    """A study may have several other sites, whose fingerprints are then joined by spaces."""
    transaction.execute("ALTER TABLE studies RENAME COLUMN peer TO peers")
    transaction.execute("ALTER TABLE studies ADD COLUMN culprit TEXT NOT NULL DEFAULT ''")


def _list_results(transaction: sqlite3.Connection) -> None:
    """Format 1 has the digest of `shared` in the audit log, and none of `own`, which every exact study wrote."""
    digests: dict[str, list[str | None]] = {}
    for (text,) in transaction.execute("SELECT entry FROM audit").fetchall():
        entry = json.loads(text)
        if entry["event"] == "study finished":
            digests.setdefault(entry["study"], []).append(entry["for_analyst"])
    done = transaction.execute("SELECT analyst, id, body FROM studies WHERE state = ?", (study_pb2.STATE_DONE,))
    for analyst, study_id, body in done.fetchall():
        mode = study_pb2.Study.FromString(body).options.mode
        noted = digests.get(study_id, [])
        parts = []
        if mode != study_pb2.MODE_VERIFY:
            parts.append(("shared", noted[0] if len(noted) == 1 else None))  # two analysts may have used one id
        if mode != study_pb2.MODE_RELEASE:
            parts.append(("own", None))
        transaction.executemany(
            "INSERT INTO results VALUES (?, ?, ?, ?)", [(analyst, study_id, *each) for each in parts]
        )


def _unstated_in(snapshot: Path) -> list[str]:
    """A snapshot of format 1 shows in its remarks what its records settled."""
    from zipfile import BadZipFile

    import numpy as np

    try:
        with np.load(snapshot) as arrays:
            remarks = " ".join(json.loads(arrays["about"].tobytes())["notes"]["remarks"])
    except (OSError, EOFError, BadZipFile, LookupError, ValueError):
        return []  # it is damaged, and so answers no study
    options_by_remark = {
        " is day-first, as ": "--date-order day-first",
        " is month-first, as ": "--date-order month-first",
        "the rows above are a title": "--columns",
    }
    return [option for remark, option in options_by_remark.items() if remark in remarks]


# By the format that each starts from.
MIGRATIONS: dict[int, Callable[[sqlite3.Connection, Path], None]] = {1: _to_format_2, 2: _to_format_3}
