"""Whatever a peer sends, a protocol finishes or raises StudyError. `make test-bounds` also checks every index.

A message of the wrong form must end the study. Other bytes of the right form cannot be told from a peer's own, and
may change the answer, but must never give a malformed one.
"""

from contextlib import suppress
from queue import Empty, SimpleQueue
from random import Random
from threading import Thread

import oracles
import pytest
from graph_oracle import Classes, records
from harness import study_of, transactions, views
from wire import Tap

from comine.errors import SiteError, StudyError
from comine.protocols.runner import run_study
from comine.results.codec import decode_findings, encode_findings
from comine.results.combining import combine
from comine.results.result import Result
from comine.secure.channel import Channel
from comine.secure.links import Links
from comine.secure.loopback import run_all
from comine.study.terms import Terms
from comine.v1.peer_pb2 import End, Frame, Step
from comine.v1.study_pb2 import Failure

ROWS = [list("abcd"), list("abc"), list("ab")]
GRAPH = (["A", "B", "A"], [(0, 1, "x"), (1, 2, "x"), (2, 0, "y"), (1, 1, "x")])
BASKETS = transactions(ROWS * 300)
GRAPHS = records([GRAPH] * 900)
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


WRONG_FORMS = ["shorter", "longer", "other step", "twice"]
OTHER_BYTES = ["flip", "noise", "zeros", "ones"]


def damaged(frame, damage, random):
    data, copy = bytearray(frame.chunk.data), Frame.FromString(frame.SerializeToString())
    if damage == "flip" and data:
        data[random.randrange(len(data))] ^= 1 << random.randrange(8)
    if damage == "other step":
        copy.chunk.step = random.choice([step for step in range(30) if step != frame.chunk.step])
    copy.chunk.data = {
        "noise": random.randbytes(len(data)),
        "zeros": bytes(len(data)),
        "ones": b"\xff" * len(data),
        "shorter": bytes(data[:-1]),
        "longer": bytes(data) + b"\0",
    }.get(damage, bytes(data))
    return [copy, copy] if damage == "twice" else [copy]


class Wire:
    """Passes one frame that it sends through `harm`: the nth of one type."""

    def __init__(self, inbox, outbox, target=None, harm=None):
        self.inbox, self.outbox, self.target, self.harm = inbox, outbox, target, harm
        self.sent, self.patience = [], 60

    def put(self, frame):
        if frame.chunk.data:
            self.sent.append(frame.chunk.step)
        hit = frame.chunk.data and self.target == (frame.chunk.step, self.sent.count(frame.chunk.step))
        for each in self.harm(frame) if hit else [frame]:
            self.outbox.put(each)

    def get(self):
        try:
            return self.inbox.get(timeout=self.patience)
        except Empty:
            return Frame(end=End(failure=Failure.FAILURE_LINK))


def run(data, study, side=0, target=None, harm=None):
    """Returns the steps that each site sent, and each one's outcome or None."""
    queues, outcomes, crashes = [SimpleQueue(), SimpleQueue()], [None, None], []
    wires = [Wire(queues[0], queues[1]), Wire(queues[1], queues[0])]

    def harm_and_hurry(frame):
        for wire in wires:
            wire.patience = 1  # from here on, both may wait for each other
        return harm(frame)

    wires[side].target, wires[side].harm = target, harm_and_hurry

    def site(index):
        channel = Channel(wires[index], is_a=index == 0)
        try:
            outcome, _ = run_study(Links.of_pair(channel), study, data, Terms(1), lambda _: None)
            Links.of_pair(channel).finish()
            outcomes[index] = outcome
        except Exception as error:
            crashes.append(error)
            wires[index].outbox.put(Frame(end=End(failure=Failure.FAILURE_PEER)))

    threads = [Thread(target=site, args=(index,)) for index in (0, 1)]
    for step in (Thread.start, Thread.join):
        for thread in threads:
            step(thread)
    for error in crashes:
        if not isinstance(error, StudyError):
            raise error
    return [wire.sent for wire in wires], outcomes


def result_of(study, outcomes):
    if outcomes[0].shared is None:
        return Result(study.options, decode_findings(encode_findings(outcomes[0].own)))
    return Result(study.options, combine(study, *(encode_findings(each.shared) for each in outcomes)))


def check_right(result, options):
    question = {name: value for name, value in options.items() if name in ("min_support", "keep", "max_size")}
    if result.findings.kind == "graphs":
        classes = Classes(False)
        assert classes.answer_of(result).keys() == classes.answer([GRAPH], **question).keys()
        return
    rows = [[item for item in row if item in options.get("catalog", row)] for row in ROWS]
    expected = oracles.answer(rows, **question, min_confidence=options.get("min_confidence"))
    assert [part.keys() for part in oracles.answer_of(result)] == [part.keys() for part in expected]


@pytest.mark.parametrize("name", STUDIES)
def test_damaged_messages_end_cleanly(name):
    data, options = STUDIES[name]
    study, random = study_of(data.schema.kind, **options), Random(name)
    sent, outcomes = run(data, study)
    check_right(result_of(study, outcomes), options)
    for damage in (WRONG_FORMS + OTHER_BYTES) * 4:
        side = random.randrange(2)
        step = random.choice(sorted(set(sent[side])))
        # The noise can change the number of messages, but not the first of a type.
        target = (step, 1 if "epsilon" in options else random.randint(1, sent[side].count(step)))
        _, outcomes = run(data, study, side, target, lambda frame, damage=damage: damaged(frame, damage, random))
        if damage in WRONG_FORMS and step not in (Step.STEP_NAMES, Step.STEP_HELLO):  # whose lengths are free
            assert outcomes[1 - side] is None, (damage, Step.Name(step))
        elif all(outcomes):
            check_well_formed(study, outcomes)


def check_well_formed(study, outcomes):
    for findings in (each for outcome in outcomes for each in outcome if each is not None):
        result = Result(study.options, decode_findings(encode_findings(findings)))
        assert len(set(result.patterns)) == len(result.patterns)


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
    assert refused > 25  # most of a result with counts is shares, for which any value is valid


@pytest.mark.parametrize("name", ["discover itemsets", "adaptive"])
def test_damaged_messages_between_a_member_and_a_computing_site_end_cleanly(name):
    data, options = STUDIES[name]
    catalog = tuple("abcd") if name == "discover itemsets" else None
    study, random = study_of(data.schema.kind, sites=3, catalog=catalog, **options), Random(name)

    def run_network(sender, alter):
        def site(links):
            tap = Tap(links.channels[0 if links.is_member else -1], alter if links.place == sender else None)
            return tap.sent, run_study(links, study, data, Terms(1), lambda _: None)[0]

        return run_all(site, 3)

    for sender, (sent, _) in enumerate(run_network(None, None)):
        for step in sorted(sent.keys() - {"HELLO", "NAMES"}):
            with pytest.raises(StudyError):
                run_network(sender, {(step, 0): lambda data: data + b"\0"})
            with suppress(StudyError):
                seen = run_network(sender, {(step, 0): lambda data: random.randbytes(len(data))})
                check_well_formed(study, [outcome for _, outcome in seen])
