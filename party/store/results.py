"""The files of results. The database has the digest of each, and a file is checked against it whenever it is read.

A result has up to two parts. `shared` goes to the analyst. The site's own result is `shared` followed by `own`.
"""

import hashlib
from pathlib import Path
from typing import BinaryIO, NamedTuple

from comine.errors import InputError, SiteError
from comine.v1.study_pb2 import State
from party.store import audit, studies
from party.store.damage import DamagedError
from party.store.site import Site
from party.store.studies import Entry, Key

_REMEDY = "restore the file from a backup, or have the study run again"


class Paths(NamedTuple):
    shared: Path
    own: Path


class PrunedError(InputError):
    def __init__(self) -> None:
        super().__init__("the result was deleted by `comine-party prune`")


def paths(site: Site, key: Key) -> Paths:
    folder = site.home / "results"
    return Paths(folder / f"{_stem(key)}.shared", folder / f"{_stem(key)}.own")


def _stem(key: Key) -> str:
    return f"{key.analyst[:32]}-{key.id}"


def for_analyst(site: Site, key: Key) -> BinaryIO | None:
    """The open file, or None if the study gives the analyst nothing."""
    digests = _digests(site, key)
    if "shared" not in digests:
        return None
    return _open_checked(paths(site, key).shared, digests["shared"])


def for_site(site: Site, key: Key) -> bytes:
    digests = _digests(site, key)
    stored = {part: path for part, path in paths(site, key)._asdict().items() if part in digests}
    content = b""
    for part, path in stored.items():
        with _open_checked(path, digests[part]) as file:
            content += file.read()
    undigested = [path for part, path in stored.items() if digests[part] is None]
    if undigested and not _is_plausible(content):
        raise DamagedError(undigested[-1], "does not hold a whole result", _REMEDY)
    return content


def _digests(site: Site, key: Key) -> dict[str, str | None]:
    """By part. A site of format 1 noted no digest of `own`."""
    rows = site.database.query("SELECT part, digest FROM results WHERE analyst = ? AND id = ?", *key)
    if not rows:
        raise PrunedError
    return {row["part"]: row["digest"] for row in rows}


def _open_checked(path: Path, digest: str | None) -> BinaryIO:
    if not path.exists():
        raise DamagedError(path, "is missing", _REMEDY)
    if not path.stat().st_size:
        raise DamagedError(path, "is empty", _REMEDY)
    file = path.open("rb")
    if digest is not None and hashlib.file_digest(file, "sha256").hexdigest() != digest:
        file.close()
        raise DamagedError(path, "does not match its digest", _REMEDY)
    file.seek(0)
    return file


def _is_plausible(content: bytes) -> bool:
    """All that can be checked without a digest: the structure, and that no count passes the number of records."""
    from comine.results.codec import decode_findings

    try:
        counts = decode_findings(content).counts
    except SiteError:
        return False
    return counts is None or bool(counts.min() >= 0 and counts.max() == counts[-1])


def discard(site: Site, key: Key) -> None:
    """Remove what a study that failed has left, drafts included."""
    for path in (site.home / "results").glob(f"*{_stem(key)}.*"):
        path.unlink(missing_ok=True)


def prunable(site: Site, before: float) -> dict[Entry, list[Path]]:
    """The studies that started before a moment, have ended and are still kept, each with its files."""
    by_stem: dict[str, list[Path]] = {}
    for path in (site.home / "results").iterdir():
        stem = path.name.removeprefix(".").partition(".")[0]
        by_stem.setdefault(stem, []).append(path)
    ended = studies.entries(site, "state IN (?, ?) AND started < ?", State.STATE_DONE, State.STATE_FAILED, before)
    found = {entry: by_stem.get(_stem(entry.key), []) for entry in ended}
    return {entry: kept for entry, kept in found.items() if entry.stored or kept}


def prune(site: Site, chosen: dict[Entry, list[Path]]) -> None:
    """Delete results. The studies stay listed, since later approvals and the budget take them into account."""
    with site.database.transaction() as transaction:
        for entry in chosen:
            transaction.execute("DELETE FROM results WHERE analyst = ? AND id = ?", entry.key)
            audit.record(transaction, "result pruned", study=entry.id, by=audit.operator())
    for kept in chosen.values():
        for path in kept:
            path.unlink(missing_ok=True)
