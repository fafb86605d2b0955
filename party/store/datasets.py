"""The register of a site's data sets. Adding under a known name makes a new version."""

import json
import time
from pathlib import Path
from typing import Any, NamedTuple

from comine.errors import InputError
from comine.mining.interfaces import Records
from comine.study.codec import decode_schema, encode_schema
from comine.study.schema import Schema
from comine.v1 import study_pb2
from party.store import audit
from party.store.site import Site


class Dataset(NamedTuple):
    name: str
    version: int
    digest: str
    schema: Schema
    records: int
    path: Path
    unstated: list[str]  # see `Records.unstated`


def snapshot_path(site: Site, digest: str) -> Path:
    return site.home / "data" / f"{digest}.npz"


def current(site: Site) -> dict[str, Dataset]:
    return {
        row["name"]: Dataset(
            row["name"],
            row["version"],
            row["digest"],
            decode_schema(study_pb2.Schema.FromString(row["schema"])),
            row["records"],
            snapshot_path(site, row["digest"]),
            json.loads(row["unstated"]),
        )
        for row in site.database.query("SELECT * FROM datasets WHERE current ORDER BY name")
    }


def named(site: Site, name: str) -> Dataset:
    datasets = current(site)
    if name not in datasets:
        raise InputError(f"there is no data set {name!r} (there are: {', '.join(datasets) or 'none; see `add`'})")
    return datasets[name]


def register(site: Site, name: str, draft: Path, digest: str, records: Records, **facts: Any) -> Dataset:
    """Make a written snapshot the current version. `facts` go in the audit log."""
    schema = encode_schema(records.schema).SerializeToString()
    with site.database.transaction() as transaction:
        draft.replace(snapshot_path(site, digest))
        (version,) = transaction.execute("SELECT count(*) + 1 FROM datasets WHERE name = ?", (name,)).fetchone()
        transaction.execute("UPDATE datasets SET current = 0 WHERE name = ?", (name,))
        transaction.execute(
            "INSERT INTO datasets (name, version, digest, schema, records, added, unstated, current)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, 1)",
            (name, version, digest, schema, len(records), time.time(), json.dumps(list(records.unstated))),
        )
        audit.record(
            transaction, "data added", by=audit.operator(), dataset=name, version=version, digest=digest, **facts
        )
    _delete_unused(site)
    return named(site, name)


def remove(site: Site, name: str) -> None:
    with site.database.transaction() as transaction:
        transaction.execute("UPDATE datasets SET current = 0 WHERE name = ?", (name,))
        audit.record(transaction, "data removed", by=audit.operator(), dataset=name)
    _delete_unused(site)


def _delete_unused(site: Site) -> None:
    """Only current versions answer studies, so the site keeps no other copy of the records."""
    with site.database.transaction() as transaction:
        for (digest,) in transaction.execute("SELECT digest FROM datasets GROUP BY digest HAVING NOT max(current)"):
            snapshot_path(site, digest).unlink(missing_ok=True)
