"""The register of studies. Every change of state is one transaction, with its audit entry.

    waiting ⇄ accepted → running → (stored) → done          and from any but the last → failed

A study is *stored* once its result is on this site's disk. It still counts as running, but it can no longer be
cancelled, since another site may already have finished.
"""

import hashlib
import sqlite3
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from comine.errors import ECHOES, InputError
from comine.limits import COMPUTING_SITES
from comine.study.codec import decode_study, encode_study, word
from comine.study.definition import Study
from comine.v1 import study_pb2
from comine.v1.site_pb2 import Stats
from comine.v1.study_pb2 import Failure, State
from party.store import audit, datasets
from party.store.damage import DamagedError
from party.store.datasets import Dataset
from party.store.site import Site

PENDING = (State.STATE_WAITING, State.STATE_ACCEPTED)
LIVE = (*PENDING, State.STATE_RUNNING)

_STORED = "EXISTS (SELECT 1 FROM results WHERE (results.analyst, results.id) = (studies.analyst, studies.id))"
_COLUMNS = f"analyst, id, dataset, version, peers, submitted, state, failure, culprit, approval, stats, {_STORED}"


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
    peers: str  # the other sites' fingerprints, in the study's order, joined by spaces
    submitted: float
    state: State.ValueType = State.STATE_WAITING
    failure: Failure.ValueType = Failure.FAILURE_UNSPECIFIED
    culprit: str = ""  # as in StudyError
    approval: str | None = None
    stats: bytes = b""
    stored: bool = False

    @property
    def key(self) -> Key:
        return Key(self.analyst, self.id)

    @property
    def others(self) -> list[str]:
        return self.peers.split()

    @property
    def blamed(self) -> str:
        """The culprit that other sites may hear of. They are not told whom this site's policy refuses."""
        return self.culprit if self.failure in ECHOES else ""


def entries(site: Site, condition: str = "1", *values: Any) -> list[Entry]:
    rows = site.database.query(f"SELECT {_COLUMNS} FROM studies WHERE {condition} ORDER BY submitted", *values)
    return [Entry(*row) for row in rows]


def entry(site: Site, key: Key) -> Entry | None:
    return next(iter(entries(site, "analyst = ? AND id = ?", *key)), None)


def body(site: Site, key: Key) -> Study:
    ((content,),) = site.database.query("SELECT body FROM studies WHERE analyst = ? AND id = ?", *key)
    try:
        return decode_study(study_pb2.Study.FromString(content))
    except (DecodeError, InputError) as error:
        symptom = f"holds study {key.id} in a form that cannot be read"
        raise DamagedError(site.home / "site.db", symptom, "have the study submitted again") from error


def find(site: Site, reference: str) -> Entry:
    """The study that an operator means by the start of its id, or by ANALYST:ID."""
    analyst, _, start = reference.rpartition(":")
    matches = entries(site, "substr(id, 1, ?) = ?", len(start), start.lower()) if start else []
    if analyst:
        matches = [match for match in matches if site.name_of(match.analyst) == analyst]
    if not matches:
        raise InputError(f"no studies match {reference!r}; `studies` lists them")
    if len(matches) > 1:
        raise InputError(f"{len(matches)} studies match {reference!r}; give more of the id, or ANALYST:ID")
    return matches[0]


def submitted_since(site: Site, analyst: str, moment: float) -> int:
    ((count,),) = site.database.query(
        "SELECT count(*) FROM studies WHERE analyst = ? AND submitted > ?", analyst, moment
    )
    return int(count)


def new_entry(site: Site, study: Study) -> Entry:
    """The entry of a study that arrives now. It is tied to the current version of its data set."""
    own = site.keyring.card.fingerprint
    name = study.sites[study.fingerprints.index(own)].dataset
    peers = " ".join(other for other in study.fingerprints if other != own)
    dataset = datasets.current(site).get(name)
    version = dataset.version if dataset else None
    return Entry(study.analyst, study.id, name, version, peers, submitted=time.time())


def insert(site: Site, study: Study, entry: Entry, approved_by: str | None) -> None:
    """A study that is approved in advance is accepted in the same transaction, which spares a wait for the disk."""
    options = study.options.plain()
    if "catalog" in options:
        options["catalog"] = f"{len(options['catalog'])} labels"
    peers = ", ".join(site.names_of(entry.others))
    facts = {"dataset": entry.dataset, "version": entry.version, "peer": peers, "options": options}
    if study.is_network:
        facts["computing"] = ", ".join(site.names_of(study.fingerprints[:COMPUTING_SITES]))
    with site.database.transaction() as transaction:
        transaction.execute(
            "INSERT INTO studies (analyst, id, dataset, version, peers, state, submitted, body)"
            " VALUES (:analyst, :id, :dataset, :version, :peers, :state, :submitted, :body)",
            asdict(entry) | {"body": encode_study(study).SerializeToString()},
        )
        _record(site, transaction, entry.key, "submitted", digest=study.digest().hex(), **facts)
        if approved_by:
            _accept(site, transaction, entry.key, approved_by)


def approval_of(study_digest: bytes, dataset: Dataset) -> str:
    """What an approval is for: this very study, on this very data."""
    return hashlib.sha256(study_digest + f"{dataset.version} {dataset.digest}".encode()).hexdigest()


# Each of the changes below is made only if the study stands where it may be. It returns whether it was made.


def approve(site: Site, key: Key, approval: str) -> bool:
    with site.database.transaction() as transaction:
        if not _update(transaction, key, PENDING, state=State.STATE_ACCEPTED, approval=approval):
            return False
        _record(site, transaction, key, "approved", by=audit.operator(), approval=approval)
    return True


def accept(site: Site, key: Key, approved_by: str) -> bool:
    """A standing approval covers the study."""
    with site.database.transaction() as transaction:
        return _accept(site, transaction, key, approved_by)


def put_back(site: Site, key: Key) -> bool:
    """The standing approval that covered the study is gone."""
    with site.database.transaction() as transaction:
        if not _update(transaction, key, (State.STATE_ACCEPTED,), state=State.STATE_WAITING):
            return False
        _record(site, transaction, key, "waits again")
    return True


def start(site: Site, key: Key, approved_by: str | None, also: Callable[[sqlite3.Connection], None]) -> bool:
    """`also` runs in the same transaction, and can undo it by raising."""
    with site.database.transaction() as transaction:
        if not _update(transaction, key, (State.STATE_ACCEPTED,), state=State.STATE_RUNNING, started=time.time()):
            return False
        _record(site, transaction, key, "started", by=approved_by)
        also(transaction)
    return True


def store(site: Site, key: Key, stats: Stats, digests: dict[str, str], to_peer: str) -> bool:
    """Note the digest of each file of the result, by its part."""
    with site.database.transaction() as transaction:
        if not _update(transaction, key, (State.STATE_RUNNING,), stats=stats.SerializeToString()):
            return False
        transaction.executemany("INSERT INTO results VALUES (?, ?, ?, ?)", [(*key, *each) for each in digests.items()])
        _record(site, transaction, key, "stored", to_peer=to_peer, for_analyst=digests.get("shared"))
    return True


def finish(site: Site, key: Key) -> bool:
    """All the sites have stored their results."""
    with site.database.transaction() as transaction:
        if not _update(transaction, key, (State.STATE_RUNNING,), state=State.STATE_DONE):
            return False
        _record(site, transaction, key, "finished")
    return True


def fail(site: Site, key: Key, failure: Failure.ValueType, culprit: str = "", **facts: Any) -> bool:
    if culprit:
        facts["culprit"] = site.name_of(culprit)
    with site.database.transaction() as transaction:
        _update(transaction, key, LIVE, culprit=culprit)
        return _fail(site, transaction, key, failure, facts)


def cancel(site: Site, key: Key, failure: Failure.ValueType, by: str) -> bool:
    """Like `fail`, but too late for a study that is stored."""
    with site.database.transaction() as transaction:
        if transaction.execute("SELECT 1 FROM results WHERE analyst = ? AND id = ?", key).fetchone():
            return False
        return _fail(site, transaction, key, failure, {"by": by})


def _accept(site: Site, transaction: sqlite3.Connection, key: Key, approved_by: str) -> bool:
    if not _update(transaction, key, (State.STATE_WAITING,), state=State.STATE_ACCEPTED):
        return False
    _record(site, transaction, key, "accepted", by=approved_by)
    return True


def _fail(
    site: Site, transaction: sqlite3.Connection, key: Key, failure: Failure.ValueType, facts: dict[str, Any]
) -> bool:
    if not _update(transaction, key, LIVE, state=State.STATE_FAILED, failure=failure, stats=b""):
        return False
    transaction.execute("DELETE FROM results WHERE analyst = ? AND id = ?", key)
    _record(site, transaction, key, "failed", failure=word(Failure.Name(failure)), **facts)
    return True


def _update(transaction: sqlite3.Connection, key: Key, states: tuple[int, ...], **columns: Any) -> bool:
    """Set some columns of a study, if it is in one of `states`."""
    assignments = ", ".join(f"{column} = ?" for column in columns)
    marks = ", ".join("?" for _ in states)
    statement = f"UPDATE studies SET {assignments} WHERE analyst = ? AND id = ? AND state IN ({marks})"
    return transaction.execute(statement, (*columns.values(), *key, *states)).rowcount == 1


def _record(site: Site, transaction: sqlite3.Connection, key: Key, event: str, **facts: Any) -> None:
    audit.record(transaction, f"study {event}", study=key.id, analyst=site.name_of(key.analyst), **facts)
