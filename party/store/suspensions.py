"""Peers that have failed a check of the protocol. No standing approval covers a study with one of them.

Each attempt to cheat can show the peer one bit, so it must not be able to try again without the operator.
"""

from collections.abc import Collection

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


def failed_studies(site: Site, peers: Collection[str]) -> dict[str, str]:
    """Those of the peers that are suspended, each with the id of the study for which it is."""
    return {peer: study for peer, study in site.database.query("SELECT peer, study FROM suspensions") if peer in peers}


def warnings(site: Site, peers: Collection[str]) -> list[str]:
    """What an operator must read before approving anything with these peers."""
    lines = []
    for peer, study_id in failed_studies(site, peers).items():
        name = site.name_of(peer)
        lines.append(
            f"{name} failed a check against cheating in study {study_id}. Its software is altered or its machine is "
            "faulty, unless it computed for a network and the other computing site is to blame. Standing approvals "
            f"with it are suspended until you run `comine-party reinstate {name}`."
        )
    return lines
