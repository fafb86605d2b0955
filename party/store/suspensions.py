"""Peers that have failed a check of the protocol. No standing approval covers a study with one of them.

Each attempt to cheat can show the peer one bit, so it must not be able to try again without the operator.
"""

from party.store import audit
from party.store.site import Site


def suspend(site: Site, peer: str, study_id: str) -> None:
    """`peer` is a fingerprint, so pinning its card again under another name changes nothing."""
    with site.database.transaction() as transaction:
        transaction.execute("INSERT OR REPLACE INTO suspensions VALUES (?, ?)", (peer, study_id))
        audit.record(transaction, "peer suspended", peer=site.name_of(peer), fingerprint=peer, study=study_id)


def reinstate(site: Site, peer: str) -> bool:
    """Whether the peer was suspended."""
    with site.database.transaction() as transaction:
        if not transaction.execute("DELETE FROM suspensions WHERE peer = ?", (peer,)).rowcount:
            return False
        audit.record(transaction, "peer reinstated", by=audit.operator(), peer=site.name_of(peer), fingerprint=peer)
    return True


def failed_study(site: Site, peer: str) -> str | None:
    """The id of the study for which the peer is suspended, if it is."""
    rows = site.database.query("SELECT study FROM suspensions WHERE peer = ?", peer)
    return rows[0]["study"] if rows else None


def warnings(site: Site, peer: str) -> list[str]:
    """What an operator must read before approving anything with this peer."""
    study_id = failed_study(site, peer)
    if study_id is None:
        return []
    name = site.name_of(peer)
    return [
        f"{name} failed a check against cheating in study {study_id}. Its software is altered or its machine is "
        f"faulty. Standing approvals with it are suspended until you run `comine-party reinstate {name}`."
    ]
