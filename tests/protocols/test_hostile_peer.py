"""Whatever a peer sends, a protocol finishes or raises StudyError. `make test-bounds` also checks every index."""

from contextlib import suppress
from queue import Empty, SimpleQueue
from random import Random
from threading import Thread

import pytest
from graph_oracle import records
from harness import study_of, transactions, views

from comine.errors import SiteError, StudyError
from comine.protocols.runner import run_study
from comine.results.codec import decode_findings, encode_findings
from comine.results.result import Result
from comine.secure.channel import Channel
from comine.v1.peer_pb2 import End, Frame
from comine.v1.study_pb2 import Failure

BASKETS = transactions([list("abcd"), list("abc"), list("ab")] * 300)
GRAPHS = records([(["A", "B", "A"], [(0, 1, "x"), (1, 2, "x"), (2, 0, "y"), (1, 1, "x")])] * 900)
STUDIES = {
    "discover itemsets": (
        BASKETS,
        {"min_support": "0.3", "min_confidence": "0.6", "keep": "closed", "reveal": "counts"},
    ),
    "discover graphs": (GRAPHS, {"min_support": "0.3", "keep": "closed", "max_size": 4}),
    "verify": (BASKETS, {"mode": "verify", "min_support": "0.5", "min_confidence": "0.6", "list_size": 32}),
    "adaptive": (GRAPHS, {"min_support": "0.5", "epsilon": 50, "max_size": 3}),
    "dfg": (BASKETS, {"min_support": "0.5", "epsilon": 50, "mechanism": "dfg", "max_size": 2, "catalog": tuple("ab")}),
}


def damaged(frame, random):
    data, chunk = bytearray(frame.chunk.data), Frame.FromString(frame.SerializeToString())
    damage = random.choice(["flip", "flip", "noise", "noise", "zeros", "ones", "truncate", "extend", "step", "repeat"])
    if damage == "flip" and data:
        data[random.randrange(len(data))] ^= 1 << random.randrange(8)
    chunk.chunk.step = random.randrange(25) if damage == "step" else chunk.chunk.step
    chunk.chunk.data = {
        "noise": random.randbytes(len(data)),
        "zeros": bytes(len(data)),
        "ones": b"\xff" * len(data),
        "truncate": bytes(data[: random.randrange(len(data) + 1)]),
        "extend": bytes(data) + random.randbytes(32),
    }.get(damage, bytes(data))
    return [chunk] * (2 if damage == "repeat" else 1)


class Wire:
    """Damages the nth frame of one type that it sends."""

    def __init__(self, inbox, outbox, target, random):
        self.inbox, self.outbox, self.target, self.random, self.sent = inbox, outbox, target, random, []

    def put(self, frame):
        self.sent.append(frame.chunk.step)
        hit = self.target == (frame.chunk.step, self.sent.count(frame.chunk.step))
        for each in damaged(frame, self.random) if hit else [frame]:
            self.outbox.put(each)

    def get(self):
        try:
            return self.inbox.get(timeout=30 if self.target is None else 0.5)
        except Empty:
            return Frame(end=End(failure=Failure.FAILURE_LINK))


def run(data, study, targets, random):
    queues, crashes = [SimpleQueue(), SimpleQueue()], []
    wires = [Wire(queues[side], queues[1 - side], targets[side], random) for side in (0, 1)]

    def site(side):
        try:
            with suppress(StudyError):
                run_study(Channel(wires[side], is_a=not side), study, data, 1, lambda _: None)
        except Exception as error:
            crashes.append(error)
        wires[side].outbox.put(Frame(end=End(failure=Failure.FAILURE_PEER)))

    threads = [Thread(target=site, args=(side,)) for side in (0, 1)]
    for step in (Thread.start, Thread.join):
        for thread in threads:
            step(thread)
    if crashes:
        raise crashes[0]
    return [wire.sent for wire in wires]


@pytest.mark.parametrize("name", STUDIES)
def test_damaged_messages_end_cleanly(name):
    data, options = STUDIES[name]
    study, random = study_of(data.schema.kind, **options), Random(name)
    sent = run(data, study, [None, None], random)
    assert len(sent[0]) > 5
    for _ in range(40):
        side = random.randrange(2)
        step = random.choice(sorted(set(sent[side])))
        run(data, study, [(step, random.randint(1, sent[side].count(step))), ()][:: 1 - 2 * side], random)


@pytest.mark.parametrize("name", ["discover itemsets", "discover graphs", "adaptive"])
def test_a_damaged_result_is_refused_or_readable(name):
    data, options = STUDIES[name]
    view, random, refused = views(data, data, **options)[0], Random(0), 0
    content = encode_findings(view.outcome.shared)
    for _ in range(500):
        copy = bytearray(content)
        copy[random.randrange(len(copy))] = random.choice([0, 1, 127, 255])
        try:
            result = Result(study_of(data.schema.kind, **options).options, decode_findings(bytes(copy)))
            assert len([*result.patterns, *result.rules]) == len(result.patterns) + len(result.rules)
        except SiteError:
            refused += 1
    assert refused > 50
