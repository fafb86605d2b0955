"""Slow links and dead ones, over real TLS. Time runs faster: every limit is divided, and the rate multiplied."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from queue import SimpleQueue

import grpc
import pytest
from network import EmptySite, listening, slow_link

from comine.errors import SiteError, StudyError
from comine.secure.channel import CHUNK_BYTES, Channel
from comine.transport import link, tls
from comine.transport.keyring import Keyring
from comine.transport.link import PeerLink
from comine.v1.peer_pb2 import Chunk, End, Frame, Step
from comine.v1.peer_pb2_grpc import PeerServiceServicer, PeerServiceStub, add_PeerServiceServicer_to_server
from comine.v1.site_pb2 import Piece
from coordinator.remote import RemoteSite

SPEED_UP = 20
RATE = 25_000 * SPEED_UP
# It takes a minute at 25 KB/s, which is longer than any of the limits on silence.
MESSAGE = os.urandom(1_500_000)

pytestmark = pytest.mark.timeout(20)


@pytest.fixture(autouse=True)
def faster_time(monkeypatch):
    def scaled(options):
        return [(name, value // SPEED_UP if name.endswith(("_ms", "_timeout")) else value) for name, value in options]

    channel, server = grpc.secure_channel, grpc.server
    monkeypatch.setattr(grpc, "secure_channel", lambda *given: channel(*given[:-1], scaled(given[-1])))
    monkeypatch.setattr(grpc, "server", lambda *given, **named: server(*given[:-1], scaled(given[-1]), **named))
    monkeypatch.setattr(link, "HEARTBEAT_SECONDS", link.HEARTBEAT_SECONDS / SPEED_UP)
    monkeypatch.setattr(link, "SILENCE_SECONDS", link.SILENCE_SECONDS / SPEED_UP)


class Answering(PeerServiceServicer):
    def __init__(self):
        self.links = SimpleQueue()

    def Link(self, frames, context):
        answered = PeerLink()
        answered.attach(frames)
        self.links.put(answered)
        return answered.outbound()


@pytest.fixture
def linked(north, tmp_path):
    south = Keyring.create(tmp_path / "south", "site", "south")
    north.trust(south.card)

    @contextmanager
    def both_ends(address):
        with tls.dial(south, north.card, address=address) as channel:
            caller = PeerLink()
            caller.attach(PeerServiceStub(channel).Link(caller.outbound()))
            answerer = service.links.get()
            yield caller, answerer
        caller.close()
        answerer.close()

    service = Answering()
    with listening(north, service, add_PeerServiceServicer_to_server):
        yield both_ends


@pytest.mark.parametrize("share", [1, 0.2])
def test_a_slow_link_is_not_lost_whichever_site_sends(north, linked, share):
    """A study may get only a share of the link."""
    message = MESSAGE[: int(share * len(MESSAGE))]

    def carry(sender, receiver):
        Channel(sender, is_a=True).send(Step.STEP_TABLE, message)
        received = Channel(receiver, is_a=False).receive_at_most(Step.STEP_TABLE, len(message))
        return received == message, sender.lost, receiver.lost

    with (
        slow_link(north.card.address, share * RATE) as (address, _),
        linked(address) as up,
        linked(address) as down,
        ThreadPoolExecutor() as pool,
    ):
        outcomes = [pool.submit(carry, *up), pool.submit(carry, *reversed(down))]
        assert [each.result() for each in outcomes] == [(True, False, False)] * 2


def test_a_dead_link_is_lost_at_both_ends(north, linked):
    with slow_link(north.card.address, RATE) as (address, cut), linked(address) as ends:
        cut.set()
        time.sleep(link.SILENCE_SECONDS * 1.2)
        assert [end.lost for end in ends] == [True, True]
        for end in ends:
            Channel(end, is_a=True).send(Step.STEP_TABLE, MESSAGE * 20)  # more than the buffers hold
            with pytest.raises(StudyError, match="link"):
                end.get()


def test_both_sites_can_send_a_long_burst_before_either_receives(north, linked):
    burst = bytes(2**26)
    with linked(north.card.address) as ends:
        channels = [Channel(end, is_a=True) for end in ends]
        for channel in channels:
            channel.send(Step.STEP_TABLE, burst)
        assert all(channel.receive_at_most(Step.STEP_TABLE, len(burst)) == burst for channel in channels)


def test_a_link_that_has_proved_fast_gets_whole_chunks():
    fast = PeerLink()
    outbound = fast.outbound()
    for _ in range(32):
        fast.put(Frame(chunk=Chunk(data=bytes(CHUNK_BYTES), last=True)))
        pieces = [next(outbound).chunk]
        while not pieces[-1].last:
            pieces.append(next(outbound).chunk)
        assert sum(len(piece.data) for piece in pieces) == CHUNK_BYTES
    assert len(pieces) == 1


def test_a_peer_that_floods_is_held_back(monkeypatch):
    monkeypatch.setattr(link, "_INBOX_BYTES", 2**16)
    frames, flooded = iter([Frame(chunk=Chunk(data=b"x"))] * 10_000), PeerLink()
    flooded.attach(frames)
    time.sleep(0.2)
    assert len(list(frames)) > 9000
    flooded.close()


def test_frames_that_came_before_a_hang_up_are_still_delivered():
    ended, broken = PeerLink(), PeerLink()
    ended.attach(iter([Frame(end=End())]))
    broken.attach(iter([Frame(chunk=Chunk(data=b"x")), Frame(chunk=Chunk(data=bytes(2**21))), Frame(end=End())]))
    assert (ended.get().HasField("end"), broken.get().chunk.data) == (True, b"x")
    for each in (ended, broken):
        with pytest.raises(StudyError, match="link"):
            each.get()
    assert (ended.lost, broken.lost) == (False, True)


class HoldingAResult(EmptySite):
    def Fetch(self, request, context):
        for start in range(0, len(MESSAGE), CHUNK_BYTES):
            yield Piece(data=MESSAGE[start : start + CHUNK_BYTES])


def test_a_slow_fetch_arrives_and_a_dead_one_fails(north, ana):
    def fetch(dies):
        with (
            slow_link(north.card.address, RATE) as (address, cut),
            closing(RemoteSite(ana, replace(north.card, address=address), None)) as remote,
        ):
            remote.datasets()
            if dies:
                cut.set()
            return remote.fetch("study")

    with listening(north, HoldingAResult()), ThreadPoolExecutor() as pool:
        slow, dead = pool.submit(fetch, dies=False), pool.submit(fetch, dies=True)
        assert slow.result() == MESSAGE
        with pytest.raises(SiteError, match="no answer"):
            dead.result(timeout=3)
