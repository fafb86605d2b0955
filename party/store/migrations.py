"""From each released format of site.db to the next. Each step runs in the transaction that raises the version."""

import json
import sqlite3
from collections.abc import Callable
from pathlib import Path

from comine.study.codec import decode_schema
from comine.v1 import study_pb2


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
MIGRATIONS: dict[int, Callable[[sqlite3.Connection, Path], None]] = {1: _to_format_2}
