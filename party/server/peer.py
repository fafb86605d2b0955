"""What this site tells one peer about the studies that they share, and what it concludes from the answer."""

import json
import logging
import time
from collections.abc import Callable

from comine.errors import InputError, StudyError
from comine.v1.peer_pb2 import Agenda, Item
from comine.v1.study_pb2 import Failure, State
from party.server.liaison import Heard, Liaison, Route
from party.server.lifecycle import Run
from party.server.logs import log
from party.store import studies
from party.store.site import Site
from party.store.studies import Key

# How long a study that is approved here may be unknown to a peer that answers, and how long the peer may be away.
_UNKNOWN_SECONDS = 30
ABSENT_SECONDS = 7 * 24 * 3600
# A connection is being made before it counts as missing, and is kept for a while after the last study.
_CONNECTING_SECONDS = 2
_LINGER_SECONDS = 60


class Peer:
    def __init__(self, site: Site, fingerprint: str, on_change: Callable[[], None]) -> None:
        self.liaison = Liaison(on_change)
        self._site = site
        self._fingerprint = fingerprint
        self._needed_until = 0.0
        self._owed_until = 0.0
        self._missed = False
        self._absent_since: dict[Key, float] = {}
        self._unknown_since: dict[Key, float] = {}
        self._looked_up: set[Key] = set()
        self._ended: list[Item] = []

    def owe_word(self) -> None:
        """Call until the peer answers. It may be waiting for a study that has failed here, with no way to call."""
        self._owed_until = time.monotonic() + ABSENT_SECONDS

    def confer(self, runs: list[Run], items: list[Item], busy: bool) -> None:
        """`runs` are all this site's studies with the peer, and `items` what it is to hear of them."""
        heard = self.liaison.heard
        self.liaison.tell(self._agenda(runs, items, busy, heard))
        self._note_need(runs, is_heard=heard is not None)
        self.liaison.keep_calling(self._route())
        self._note_absence(runs, is_heard=heard is not None)
        if heard is None:
            self._unknown_since = {}
            self._looked_up = set()
            self._ended = []
        else:
            self._follow(runs, heard)

    def _note_need(self, runs: list[Run], *, is_heard: bool) -> None:
        now = time.monotonic()
        computing_in = [run for run in runs if self._fingerprint in run.roles.computing]
        if any(run.state == State.STATE_FAILED for run in computing_in):
            self.owe_word()
        # A member calls by itself. One that does not may have ended the study.
        is_missed = any(self._fingerprint in run.absent for run in runs)
        if computing_in or is_missed or now < self._owed_until:
            self._needed_until = now + _LINGER_SECONDS
        if is_heard:
            self._owed_until = 0.0

    def _route(self) -> Route | None:
        if time.monotonic() > self._needed_until:
            return None
        keyring = self._site.keyring
        try:
            card = keyring.with_fingerprint(self._fingerprint, "site")
            return Route(keyring, keyring.card, card, self._site.config.proxy) if card else None
        except InputError:  # site.toml is being edited
            return self.liaison.route

    def _agenda(self, runs: list[Run], items: list[Item], busy: bool, heard: Heard | None) -> Agenda:
        if heard:
            theirs = {key for key, item in heard.items.items() if item.state in studies.LIVE}
            items = items + self._ended_among(theirs - {run.key for run in runs})
        return Agenda(items=items, busy=busy and any(run.queued for run in runs))

    def _ended_among(self, keys: set[Key]) -> list[Item]:
        """A peer hears only about the studies that it is part of."""
        if keys != self._looked_up:
            ids = json.dumps([key.id for key in keys])
            found = studies.entries(
                self._site, "instr(peers, ?) AND id IN (SELECT value FROM json_each(?))", self._fingerprint, ids
            )
            ended = [entry for entry in found if entry.key in keys and entry.state not in studies.LIVE]
            self._ended = list(map(_ended_item, ended))
            self._looked_up = keys
        return self._ended

    def _note_absence(self, runs: list[Run], *, is_heard: bool) -> None:
        def is_in_touch(run: Run) -> bool:
            must_call = run.roles.is_member and run.queued
            return is_heard and (self.liaison.route is not None or not must_call)

        now = time.monotonic()
        held_up = {run.key for run in runs if _needs_peer(run) and not is_in_touch(run)}
        self._absent_since = {key: self._absent_since.get(key, now) for key in held_up}
        for run in runs:
            seconds = now - self._absent_since.get(run.key, now)
            run.note_peer(self._fingerprint, absent=seconds > _CONNECTING_SECONDS)
            if seconds > ABSENT_SECONDS:
                self._give_up(run, "the peer has been out of touch for a week")
        missed = any(self._fingerprint in run.absent for run in runs)
        if missed and not self._missed:
            log("peer out of touch", logging.WARNING, peer=self._site.name_of(self._fingerprint))
        self._missed = missed

    def _follow(self, runs: list[Run], heard: Heard) -> None:
        unknown_since = {}
        for run in runs:
            if run.claim.locked():  # its own stream has the later word
                continue
            theirs = heard.items.get(run.key)
            if theirs and theirs.state == State.STATE_FAILED and run.state in studies.LIVE:
                run.fail(StudyError(Failure.FAILURE_PEER, culprit=run.roles.culprit(self._fingerprint, theirs.culprit)))
            elif theirs and run.in_doubt and (theirs.stored or theirs.state == State.STATE_DONE):
                run.note_stored(self._fingerprint, is_done=theirs.state == State.STATE_DONE)
            elif _needs_peer(run) and not _matches(run, theirs):
                unknown_since[run.key] = self._unknown_since.get(run.key, heard.at)
                if heard.at > unknown_since[run.key] + _UNKNOWN_SECONDS:
                    self._give_up(run, "the peer answers, but not for this study")
        self._unknown_since = unknown_since

    def _give_up(self, run: Run, detail: str) -> None:
        run.fail(StudyError(Failure.FAILURE_LINK, detail, culprit=run.roles.culprit(self._fingerprint)))


def _needs_peer(run: Run) -> bool:
    return run.queued or run.in_doubt


def _matches(run: Run, theirs: Item | None) -> bool:
    """Whether the peer's state can lead anywhere. It cannot if the peer never got the study, or lost its database."""
    if theirs is None:
        return False
    if run.in_doubt:
        return theirs.state == State.STATE_RUNNING
    return theirs.state in studies.PENDING


def _ended_item(entry: studies.Entry) -> Item:
    return Item(analyst=entry.analyst, study=entry.id, state=entry.state, culprit=entry.blamed)
