"""The one thread that moves all the live studies on. It sleeps until something changes."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable
from threading import Event, Thread

from party.server.changes import Changes
from party.server.failures import classify
from party.server.liaison import Route
from party.server.lifecycle import Run
from party.server.logs import log
from party.server.outlook import Outlook
from party.server.peer import Peer
from party.server.rendezvous import Rendezvous
from party.server.supervisor import Supervisor
from party.server.turns import Turns, take_turns
from party.store.site import Site
from party.store.studies import Key

# The operator's commands cannot wake the daemon, so it looks for their traces this often.
_LOOK_SECONDS = 0.4
# When nothing changes, only time limits can run out.
_ROUND_SECONDS = 2
_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 1
_OVERDUE_SECONDS = 10
_STOP_SECONDS = 3


class Scheduler:
    def __init__(self, site: Site, supervisor: Supervisor) -> None:
        self.runs: dict[Key, Run] = {}
        self.rendezvous = Rendezvous(supervisor, self._may_start, self.wake)
        self._site = site
        self._supervisor = supervisor
        self._changes = Changes(site)
        self._peers: dict[str, Peer] = {}
        self._turn_since: dict[Key, float] = {}
        self._calling: set[Key] = set()
        self._woken = Event()
        self._stopping = False
        self._failing: set[Callable[[], None]] = set()

    def wake(self) -> None:
        self._woken.set()

    def peer(self, fingerprint: str) -> Peer:
        if fingerprint not in self._peers:
            self._peers.setdefault(fingerprint, Peer(self._site, fingerprint, self.wake))  # another thread may be first
        return self._peers[fingerprint]

    def start(self) -> None:
        self._round()  # the first agenda that a peer gets must be whole
        Thread(target=self._loop, daemon=True).start()

    def stop(self) -> None:
        self._stopping = True
        runs = list(self.runs.values())
        for run in runs:
            run.stop()
        deadline = time.monotonic() + _STOP_SECONDS
        for run in runs:
            run.claim.acquire(timeout=max(deadline - time.monotonic(), 0))
        for peer in list(self._peers.values()):
            peer.liaison.keep_calling(None)

    def _loop(self) -> None:
        next_round = 0.0
        while not self._stopping:
            if self._woken.is_set() or time.monotonic() >= next_round:
                self._woken.clear()
                next_round = time.monotonic() + _ROUND_SECONDS
                self._round()
            else:
                self._attempt(self._review)
            self._woken.wait(_LOOK_SECONDS)

    def _round(self) -> None:
        for part in (self._review, self._follow_peers, self._give_turns, self._supervisor.tend):
            self._attempt(part)

    def _attempt(self, part: Callable[[], None]) -> None:
        """A part that fails, as on a full disk, holds up no other. It is logged once, and tried again next time."""
        try:
            part()
        except Exception as error:
            if part not in self._failing:
                log("studies are held up", logging.ERROR, detail=classify(error).detail)
            self._failing.add(part)
        else:
            self._failing.discard(part)

    def _review(self) -> None:
        with self._changes.since_last_time() as concerns:
            for run in list(self.runs.values()):
                if concerns(run.key):
                    run.review()

    def _follow_peers(self) -> None:
        """A study that has ended is dropped only once its neighbours' agendas have taken note."""
        runs = list(self.runs.values())
        runs_with: dict[str, list[Run]] = defaultdict(list)
        for run in runs:
            for neighbour in run.roles.neighbours:
                runs_with[neighbour].append(run)
        outlooks = {run.key: self._outlook(run) for run in runs}
        busy = self._free_workers() <= 0
        for fingerprint in {*runs_with, *self._peers}:
            items = [outlooks[run.key].item_for(fingerprint) for run in runs_with[fingerprint]]
            self.peer(fingerprint).confer(runs_with[fingerprint], items, busy)
        for run in runs:
            if run.tidy_up():
                del self.runs[run.key]

    def _give_turns(self) -> None:
        turns = self._turns()
        now = time.monotonic()
        self._turn_since = {key: self._turn_since.get(key, now) for key in turns.starting}
        for run in list(self.runs.values()):
            run.place_at(turns.positions.get(run.key, 0))
            if self._routes_to_call(run) and run.key not in self._calling:
                self._calling.add(run.key)
                Thread(target=self._keep_calling, args=(run,), daemon=True).start()

    def _routes_to_call(self, run: Run) -> list[Route]:
        """To the other computing site, or from a member to both. None unless the study's turn has come."""
        if self._stopping or not run.queued or run.key not in self._turn_since:
            return []
        routes = [route for site in run.roles.computing if (route := self.peer(site).liaison.route)]
        return routes if len(routes) == len(run.roles.computing) else []

    def _keep_calling(self, run: Run) -> None:
        """The others may see a moment later that the study's turn has come."""
        pause = _FIRST_PAUSE
        try:
            while routes := self._routes_to_call(run):
                self.rendezvous.call(run, routes)
                time.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE)
        finally:
            self._calling.discard(run.key)

    def _may_start(self, run: Run) -> bool:
        return not self._stopping and run.key in self._turns(offered=run).starting

    def _turns(self, offered: Run | None = None) -> Turns:
        tickets = []
        now = time.monotonic()
        for run in list(self.runs.values()):
            overdue = now > self._turn_since.get(run.key, now) + _OVERDUE_SECONDS
            if run.queued and (ticket := self._outlook(run).ticket(offered, overdue)):
                tickets.append(ticket)
        return take_turns(tickets, self._free_workers())

    def _outlook(self, run: Run) -> Outlook:
        return Outlook(run, {neighbour: self.peer(neighbour).liaison.heard for neighbour in run.roles.neighbours})

    def _free_workers(self) -> int:
        return self._supervisor.size - sum(run.executing for run in list(self.runs.values()))
