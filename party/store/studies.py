"""The register of studies. Every change of state is one transaction, with its audit entry."""

import hashlib
import sqlite3
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from comine.errors import InputError
from comine.study.codec import decode_study, encode_study, word
from comine.study.definition import Study
from comine.v1 import study_pb2
from comine.v1.site_pb2 import Stats
from comine.v1.study_pb2 import Failure, State
from party.store import audit
from party.store.datasets import Dataset
from party.store.site import Site

PENDING = (State.STATE_WAITING, State.STATE_ACCEPTED)
LIVE = (*PENDING, State.STATE_RUNNING)

_COLUMNS = "analyst, id, dataset, version, peer, state, failure, approval, stats, submitted"


class Key(NamedTuple):
    analyst: str
    id: str


@dataclass(frozen=True)
class Entry:
    """A study's row, without its body."""

    analyst: str
    id: str
    dataset: str
    version: int | None
    peer: str
    state: State.ValueType
    failure: Failure.ValueType
    approval: str | None
    stats: bytes
    submitted: float

    @property
    def key(self) -> Key:
        return Key(self.analyst, self.id)


class ResultPaths(NamedTuple):
    """The site's own result is the analyst's file, if there is one, followed by `own`."""

    shared: Path
    own: Path


def result_paths(site: Site, key: Key) -> ResultPaths:
    return ResultPaths(*(site.home / "results" / f"{key.analyst[:32]}-{key.id}.{part}" for part in ResultPaths._fields))


def own_result(site: Site, key: Key) -> bytes:
    return b"".join(path.read_bytes() for path in result_paths(site, key) if path.exists())


def discard_results(site: Site, key: Key) -> None:
    """Remove what a study that did not finish has left, drafts included."""
    for path in (site.home / "results").glob(f"*{result_paths(site, key).own.stem}.*"):
        path.unlink()


def entries(site: Site, condition: str = "1", *values: Any) -> list[Entry]:
    rows = site.database.query(f"SELECT {_COLUMNS} FROM studies WHERE {condition} ORDER BY submitted", *values)
    return [Entry(*row) for row in rows]


def entry(site: Site, key: Key) -> Entry | None:
    return next(iter(entries(site, "analyst = ? AND id = ?", *key)), None)


def body(site: Site, key: Key) -> Study:
    ((content,),) = site.database.query("SELECT body FROM studies WHERE analyst = ? AND id = ?", *key)
    return decode_study(study_pb2.Study.FromString(content))


def find(site: Site, reference: str) -> Entry:
    """The study that an operator means by the start of its id, or by ANALYST:ID."""
    analyst, _, start = reference.rpartition(":")
    matches = entries(site, "substr(id, 1, ?) = ?", len(start), start.lower()) if start else []
    matches = [match for match in matches if analyst in ("", site.name_of(match.analyst))]
    if len(matches) != 1:
        advice = "give more of the id, or ANALYST:ID" if matches else "`studies` lists them"
        raise InputError(f"{len(matches) or 'no'} studies match {reference!r}; {advice}")
    return matches[0]


def submitted_since(site: Site, analyst: str, moment: float) -> int:
    return int(
        site.database.query("SELECT count(*) FROM studies WHERE analyst = ? AND submitted > ?", analyst, moment)[0][0]
    )


def sides(site: Site, study: Study) -> tuple[str, str]:
    """This site's data set, and the peer's fingerprint."""
    own, peer = sorted(study.sites, key=lambda each: each.fingerprint != site.keyring.card.fingerprint)
    return own.dataset, peer.fingerprint


def insert(site: Site, study: Study, dataset: Dataset | None) -> None:
    name, peer = sides(site, study)
    values = (study.analyst, study.id, name, dataset and dataset.version, peer, State.STATE_WAITING, time.time())
    options = study.options.plain()
    options |= {"catalog": f"{len(options['catalog'])} labels"} if "catalog" in options else {}
    with site.database.transaction() as transaction:
        transaction.execute(
            "INSERT INTO studies (analyst, id, dataset, version, peer, state, submitted, body)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (*values, encode_study(study).SerializeToString()),
        )
        facts = {"dataset": name, "version": values[3], "peer": site.name_of(peer), "options": options}
        _record(site, transaction, Key(study.analyst, study.id), "submitted", digest=study.digest().hex(), **facts)


def approval_of(study_digest: bytes, dataset: Dataset) -> str:
    """What an approval is for: this very study, on this very data."""
    return hashlib.sha256(study_digest + f"{dataset.version} {dataset.digest}".encode()).hexdigest()


def approve(site: Site, key: Key, approval: str) -> bool:
    changes = {"state": State.STATE_ACCEPTED, "approval": approval}
    return advance(site, key, PENDING, changes, "approved", by=audit.operator(), approval=approval)


def start(site: Site, key: Key, approved_by: str | None, also: Callable[[sqlite3.Connection], None]) -> bool:
    """`also` runs in the same transaction, and can undo it by raising."""
    changes = {"state": State.STATE_RUNNING, "started": time.time()}
    with site.database.transaction() as transaction:
        if started := _advance(site, transaction, key, (State.STATE_ACCEPTED,), changes, "started", by=approved_by):
            also(transaction)
    return started


def fail(site: Site, key: Key, failure: Failure.ValueType, **facts: Any) -> bool:
    changes = {"state": State.STATE_FAILED, "failure": failure}
    return advance(site, key, LIVE, changes, "failed", failure=word(Failure.Name(failure)), **facts)


def finish(site: Site, key: Key, stats: Stats, **facts: Any) -> bool:
    changes = {"state": State.STATE_DONE, "stats": stats.SerializeToString()}
    return advance(site, key, (State.STATE_RUNNING,), changes, "finished", **facts)


def advance(site: Site, key: Key, states: tuple[int, ...], changes: dict[str, Any], event: str, **facts: Any) -> bool:
    """Change a study if it is still in one of `states`. Returns whether it was."""
    with site.database.transaction() as transaction:
        return _advance(site, transaction, key, states, changes, event, **facts)


def _advance(
    site: Site,
    transaction: sqlite3.Connection,
    key: Key,
    states: tuple[int, ...],
    changes: dict[str, Any],
    event: str,
    **facts: Any,
) -> bool:
    assignments, marks = ", ".join(f"{column} = ?" for column in changes), ", ".join("?" * len(states))
    statement = f"UPDATE studies SET {assignments} WHERE analyst = ? AND id = ? AND state IN ({marks})"
    changed = transaction.execute(statement, (*changes.values(), *key, *states)).rowcount == 1
    if changed:
        _record(site, transaction, key, event, **facts)
    return changed


def _record(site: Site, transaction: sqlite3.Connection, key: Key, event: str, **facts: Any) -> None:
    audit.record(transaction, f"study {event}", study=key.id, analyst=site.name_of(key.analyst), **facts)
