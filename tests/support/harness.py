"""Two sites in one process, with a record of everything that each receives and opens."""

from dataclasses import dataclass, field

import numpy as np
from hypothesis import strategies as st

from comine.base.ragged import Ragged
from comine.mining.itemsets.transactions import Transactions
from comine.protocols.runner import run_study
from comine.results.codec import encode_findings
from comine.results.combining import combine
from comine.results.result import Result
from comine.secure.loopback import run_both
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


def study_of(kind="itemsets", people=False, classes=False, **options):
    sites = (Participant("a" * 64, "data"), Participant("b" * 64, "data"))
    schema = Schema(kind, (), people=people, classes=classes)
    return Study("0" * 32, "c" * 64, sites, Options.of_two_sites(**options), schema)


def views(a, b, floors=(1, 1), extras=(EXTRAS, EXTRAS), size_classes=(17, 17), **options):
    data = [transactions(site) if isinstance(site, list) else site for site in (a, b)]
    study = study_of(data[0].schema.kind, data[0].schema.people, data[0].schema.classes, **options)

    def site(channel):
        view = channel.carrier = View(channel.carrier, study)
        index = not channel.is_a
        terms = Terms(floors[index], extras[index], size_classes[index])
        view.outcome, view.stats = run_study(channel, study, data[index], terms, view.progress.append)
        return view

    return run_both(site)


def analyst_result(a, b, **options):
    """What the analyst gets from what the two sites hold for it."""
    first, second = views(a, b, **options)
    held = [encode_findings(view.outcome.shared) for view in (first, second)]
    return Result(first.study.options, combine(first.study, *held))
