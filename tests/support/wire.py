"""Watching and altering what a site sends, and replacing its randomness. Only tests can do any of this."""

import hashlib
import hmac
import secrets
import threading
from collections import defaultdict
from itertools import count

from comine.errors import StudyError
from comine.secure.loopback import run_both
from comine.v1.peer_pb2 import End, Frame, Step
from comine.v1.study_pb2 import Failure


class Tap:
    """A carrier that notes each frame that is sent. `alter` maps (step, number in that step) to a change of bytes."""

    def __init__(self, channel, alter=None):
        self.carrier, self.alter = channel.carrier, alter or {}
        self.sent, self.received, self.in_order = defaultdict(list), defaultdict(list), []
        channel.carrier = self

    def put(self, frame):
        if frame.HasField("chunk"):
            step = Step.Name(frame.chunk.step).removeprefix("STEP_")
            if change := self.alter.get((step, len(self.sent[step]))):
                frame.chunk.data = change(frame.chunk.data)
            self.sent[step].append(frame.chunk.data)
            self.in_order.append((step, frame.chunk.data))
        self.carrier.put(frame)

    def get(self):
        frame = self.carrier.get()
        self.received[Step.Name(frame.chunk.step).removeprefix("STEP_")].append(frame.chunk.data)
        return frame


def tapped(work):
    """The taps of A and B, each with what `work(channel)` returned as its `answer`."""

    def site(channel):
        tap = Tap(channel)
        tap.answer = work(channel)
        return tap

    return run_both(site)


def fix_randomness(monkeypatch):
    """Returns a function with which a thread names the seed of all its randomness."""
    own = threading.local()

    def token_bytes(size):
        return hashlib.shake_128(f"{own.seed} {next(own.draws)}".encode()).digest(size)

    def seed_with(seed):
        own.seed, own.draws = seed, count()

    monkeypatch.setattr(secrets, "token_bytes", token_bytes)
    return seed_with


def against_cheat(monkeypatch, cheat_is_a, work, alter=None):
    """The cheat passes all its own checks, and alters its frames. Returns the honest site's answer or its error."""
    own = threading.local()
    compare = hmac.compare_digest

    def site(channel):
        own.cheats = channel.is_a == cheat_is_a
        Tap(channel, alter if own.cheats else None)
        channel.await_end = lambda: None
        try:
            return work(channel)
        except StudyError as error:
            channel.carrier.put(Frame(end=End(failure=Failure.FAILURE_PEER)))
            return error

    with monkeypatch.context() as patch:
        patch.setattr(hmac, "compare_digest", lambda claimed, expected: own.cheats or compare(claimed, expected))
        return run_both(site)[cheat_is_a]
