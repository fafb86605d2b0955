"""A tiny study within one process, which compiles or loads the kernels that a real one needs."""

from fractions import Fraction

from comine.base.ragged import Ragged
from comine.mining.graphs.collection import Graphs
from comine.mining.interfaces import Records
from comine.mining.itemsets.transactions import Transactions
from comine.protocols.runner import run_study
from comine.secure.loopback import run_both
from comine.secure.ot import ferret
from comine.study.definition import Participant, Study
from comine.study.options import Options
from comine.study.schema import Kind

_LABELS = ("a", "b", "c")


def warm_up(kind: Kind) -> None:
    row = Ragged.from_lists([[0, 1, 2]])
    records: Records = Transactions(_LABELS, row, ["1"])
    if kind == "graphs":
        records = Graphs(_LABELS, row, Ragged.from_lists([[0, 1, 0, 1, 2, 0, 2, 0, 0]]), ["1"])
    confidence = Fraction(1) if kind == "itemsets" else None
    options = Options("discover", min_count=1, keep="maximal", catalog=_LABELS, min_confidence=confidence)
    study = Study("0" * 32, "", (Participant("a" * 64, "a"), Participant("b" * 64, "b")), options, records.schema)
    run_both(lambda channel: run_study(channel, study, records, 1, lambda _: None))
    ferret.warm_up()


if __name__ == "__main__":
    warm_up("itemsets")
    warm_up("graphs")
