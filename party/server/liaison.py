"""Keeping in touch with one peer. All the studies with it share one stream, on which the sites trade agendas.

Both sites call, so it is enough that one can be reached. If both can, two streams carry the same agendas.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from threading import Event, Lock, Thread
from typing import NamedTuple

import grpc

from comine.transport import tls
from comine.transport.identity import Card
from comine.transport.keyring import Keyring
from comine.transport.link import SILENCE_SECONDS
from comine.v1.peer_pb2 import Agenda, Item
from comine.v1.peer_pb2_grpc import PeerServiceStub
from party.server.news import News
from party.store.studies import Key

_REPEAT_SECONDS = 5
_REDIAL_SECONDS = 1
_MOST_ITEMS = 10_000  # far above what the limit on each analyst's studies lets a site have


class Route(NamedTuple):
    """All that a call to a peer depends on."""

    keyring: Keyring
    own: Card
    peer: Card
    proxy: str | None

    def dial(self) -> grpc.Channel:
        return tls.dial(self.keyring, self.peer, proxy=self.proxy)


class Heard(NamedTuple):
    """The peer's latest agenda."""

    items: dict[Key, Item]
    busy: bool
    at: float


class Liaison:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._heard: Heard | None = None
        self._ours = Agenda()
        self._news = News()
        self._lock = Lock()
        self._streams = 0
        self._line: _Line | None = None

    @property
    def heard(self) -> Heard | None:
        """None while the peer is out of touch."""
        heard = self._heard
        if heard is None or time.monotonic() > heard.at + SILENCE_SECONDS:
            return None
        return heard

    @property
    def route(self) -> Route | None:
        """The way to the peer, if it answers this site's calls."""
        line = self._line
        return line.route if line and line.answered else None

    def tell(self, agenda: Agenda) -> None:
        if agenda != self._ours:
            self._ours = agenda
            self._news.announce()

    def keep_calling(self, route: Route | None) -> None:
        """Have a call open by this route, or none."""
        line = self._line
        if line and (line.route != route or line.silent):
            line.hang_up()
            self._line = None
        if route and self._line is None:
            self._line = _Line(route, self)

    def agendas(self, ended: Event) -> Iterator[Agenda]:
        """This site's side of one stream, until `listen` sets the event."""
        while True:
            edition = self._news.edition
            if ended.is_set():
                return
            yield self._ours
            self._news.wait(edition, _REPEAT_SECONDS)

    def listen(self, inbound: Iterator[Agenda], ended: Event) -> None:
        """Take in the peer's side of one stream. When that ends, so does this site's side."""
        with self._lock:
            self._streams += 1
        with suppress(grpc.RpcError):
            for agenda in inbound:
                items = {Key(item.analyst, item.study): item for item in agenda.items[:_MOST_ITEMS]}
                self._heard = Heard(items, agenda.busy, time.monotonic())
                self._on_change()
        with self._lock:
            self._streams -= 1
            if not self._streams:
                self._heard = None
        ended.set()
        self._news.announce()
        self._on_change()


class _Line:
    """This site's own call to the peer, made again whenever it ends."""

    def __init__(self, route: Route, liaison: Liaison) -> None:
        self.route = route
        self.answered = False
        self._stirred_at = time.monotonic()
        self._channel = route.dial()
        self._hung_up = Event()
        Thread(target=self._call, args=(liaison,), daemon=True).start()

    @property
    def silent(self) -> bool:
        """Whether the connection died without a word, as when a router restarts."""
        return time.monotonic() > self._stirred_at + SILENCE_SECONDS

    def hang_up(self) -> None:
        self._hung_up.set()
        self._channel.close()

    def _call(self, liaison: Liaison) -> None:
        with suppress(ValueError):  # the channel was closed
            stub = PeerServiceStub(self._channel)
            while not self._hung_up.is_set():
                ended = Event()
                liaison.listen(self._noting(stub.Confer(liaison.agendas(ended))), ended)
                self.answered = False
                self._stirred_at = time.monotonic()
                self._hung_up.wait(_REDIAL_SECONDS)

    def _noting(self, inbound: Iterator[Agenda]) -> Iterator[Agenda]:
        for agenda in inbound:
            self.answered = True
            self._stirred_at = time.monotonic()
            yield agenda
