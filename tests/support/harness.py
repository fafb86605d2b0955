"""The sites of a study in one process, with a record of everything that each receives and opens."""

from dataclasses import dataclass, field

import numpy as np
from hypothesis import strategies as st

from comine.base.progress import silent
from comine.base.ragged import Ragged
from comine.mining.interfaces import Frequent, Request
from comine.mining.itemsets.search import search
from comine.mining.itemsets.transactions import Transactions
from comine.protocols.runner import run_study
from comine.results.codec import encode_findings
from comine.results.combining import combine
from comine.results.result import Result
from comine.secure.loopback import run_all
from comine.study.definition import Participant, Study
from comine.study.extras import EXTRAS
from comine.study.options import Options
from comine.study.schema import Schema
from comine.study.terms import Terms
from comine.v1.peer_pb2 import Step

baskets = st.lists(st.lists(st.sampled_from("abcdefg"), max_size=7), min_size=1, max_size=24)
shares = st.fractions(0, 1, max_denominator=12)
questions = st.fixed_dictionaries(
    {"keep": st.sampled_from(["all", "closed", "maximal"])},
    optional={"max_size": st.integers(1, 4), "min_confidence": shares},
)
thresholds = st.fixed_dictionaries({"min_support": shares.filter(bool)}) | st.fixed_dictionaries(
    {"min_count": st.integers(1, 8)}
)


@dataclass
class View:
    """What one site saw."""

    carrier: object
    study: Study
    frames: list = field(default_factory=list)
    opened: list = field(default_factory=list)
    progress: list = field(default_factory=list)
    outcome: object = None
    stats: object = None
    others: list = field(default_factory=list)

    def put(self, frame):
        self.carrier.put(frame)

    def get(self):
        frame = self.carrier.get()
        if frame.HasField("chunk"):
            self.frames.append((Step.Name(frame.chunk.step), frame.chunk.data))
        return frame

    @property
    def shape(self):
        return [(step, len(data)) for step, data in self.frames]


def transactions(rows, people=None):
    labels = sorted({item for row in rows for item in row})
    numbers = {label: number for number, label in enumerate(labels)}
    table = Ragged.from_lists([[numbers[item] for item in row] for row in rows])
    return Transactions(labels, table, np.arange(len(rows)), people=None if people is None else np.array(people))


def study_of(kind="itemsets", people=False, classes=False, sites=2, **options):
    fingerprints = ["a" * 64, "b" * 64, *(f"{place:064x}" for place in range(2, sites))]
    participants = tuple(Participant(fingerprint, "data") for fingerprint in fingerprints)
    schema = Schema(kind, (), people=people, classes=classes)
    return Study("0" * 32, "c" * 64, participants, Options.of_study(**options), schema)


def views(*sites, floors=None, extras=None, size_classes=None, **options):
    """In a network, a view is of the site's first channel, and `others` has those of all its channels."""
    data = [transactions(site) if isinstance(site, list) else site for site in sites]
    schema, count = data[0].schema, len(sites)
    study = study_of(schema.kind, schema.people, schema.classes, count, **options)
    terms = list(map(Terms, floors or [1] * count, extras or [EXTRAS] * count, size_classes or [17] * count))

    def site(links):
        for channel in links.channels:
            channel.carrier = View(channel.carrier, study)
        view = links.channels[0].carrier
        view.others = [channel.carrier for channel in links.channels]
        view.outcome, view.stats = run_study(links, study, data[links.place], terms[links.place], view.progress.append)
        return view

    return run_all(site, count)


def analyst_result(*sites, **options):
    """What the analyst gets from what the first two sites hold for it."""
    first, second, *_ = views(*sites, **options)
    held = [encode_findings(view.outcome.shared) for view in (first, second)]
    return Result(first.study.options, combine(first.study, *held), sites=len(sites))


def answers_from_the_result(patterns, max_size=None):
    """The search, run by someone who has no data: the result itself stands in for the records."""
    batches = []

    class Judge:
        def frequent(self, counts):
            batches.append((counts > 0).tolist())
            return counts > 0

    known = transactions(patterns).prepared(Options(min_count=1))
    space = known.space(sorted(known.vocabulary()))
    seeds = Frequent(space, space.seeds(), np.ones(len(space.keys), np.int64))
    search(seeds, known.counter(space), Judge(), Request(max_size, 10**6), silent)
    return batches
