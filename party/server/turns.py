"""Whose turn it is: first come, first served, among the studies that all their sites have approved.

Two sites can receive two studies in opposite orders. So a study's place is the latest of its arrivals, on which its
sites agree. All sites then share one order, and the first study in it is first at all its sites: no circle of sites
can wait for each other. A peer that lies about an arrival can only send its own study further back.
"""

from collections.abc import Iterable
from typing import NamedTuple

from party.store.studies import Key


class Ticket(NamedTuple):
    """Tickets sort in the order of the queue."""

    arrived: int
    key: Key
    # A study that another site holds up lets later ones pass, and keeps its place.
    peer_busy: bool
    # So does one that has had its turn for a while and has not started.
    overdue: bool


class Turns(NamedTuple):
    starting: set[Key]
    # The place of each of the others, from 1.
    positions: dict[Key, int]


def take_turns(tickets: Iterable[Ticket], free_workers: int) -> Turns:
    turns = Turns(set(), {})
    for ticket in sorted(tickets):
        if free_workers > 0 and not ticket.peer_busy:
            turns.starting.add(ticket.key)
            if not ticket.overdue:
                free_workers -= 1
        else:
            turns.positions[ticket.key] = len(turns.positions) + 1
    return turns
