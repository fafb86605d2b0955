"""How a study stands at this site's neighbours, and what follows from that: its place in the queue, and its item.

A member hears only the computing sites. So those tell it whether a third site holds the study up, and when the study
reached the last of the members.
"""

from collections.abc import Collection, Mapping

from comine.v1.peer_pb2 import Item
from comine.v1.study_pb2 import State
from party.server.liaison import Heard
from party.server.lifecycle import Run
from party.server.turns import Ticket


class Outlook:
    def __init__(self, run: Run, heard: Mapping[str, Heard | None]) -> None:
        """`heard` has each neighbour's latest agenda."""
        self._run = run
        self._accepted: dict[str, Item] = {}
        self._busy = set()
        for neighbour in run.roles.neighbours:
            if (agenda := heard[neighbour]) is None:
                continue
            if agenda.busy:
                self._busy.add(neighbour)
            item = agenda.items.get(run.key)
            if item and item.state == State.STATE_ACCEPTED:
                self._accepted[neighbour] = item
        self._lagging = set(run.roles.neighbours).difference(self._accepted)

    def item_for(self, neighbour: str) -> Item:
        run = self._run
        item = Item(analyst=run.key.analyst, study=run.key.id, state=run.state, stored=run.in_doubt)
        item.culprit = run.entry.blamed
        item.arrived = self._latest_arrival([] if self._lagging else run.roles.members)
        if run.roles.members and run.queued:
            item.held_up = bool((self._lagging | self._busy) - {neighbour})
        return item

    def ticket(self, offered: Run | None, overdue: bool) -> Ticket | None:
        """None until the neighbours have accepted the study.

        The sites that have `offered` a study on a stream have accepted that one and have room, whatever they said.
        """
        run = self._run
        arrived = self._latest_arrival(self._accepted)
        if run is offered:
            return Ticket(arrived, run.key, peer_busy=False, overdue=overdue)
        if self._lagging:
            return None
        held_up = any(self._accepted[site].held_up for site in run.roles.computing)
        if held_up and run.roles.is_member:  # perhaps by a site that has yet to approve
            return None
        busy = self._busy.difference(offered.roles.neighbours if offered else ())
        return Ticket(arrived, run.key, peer_busy=bool(busy) or held_up, overdue=overdue)

    def _latest_arrival(self, sites: Collection[str]) -> int:
        return max([self._run.arrived, *(self._accepted[site].arrived for site in sites)])
