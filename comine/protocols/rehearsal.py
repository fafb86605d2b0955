"""A tiny study within one process, which compiles or loads the kernels that a real one needs."""

from fractions import Fraction

from comine.graphs.collection import Graphs
from comine.itemsets.transactions import Transactions
from comine.lattice import Records
from comine.loopback import run_both
from comine.protocols.conduct import conduct
from comine.ragged import Ragged
from comine.secure import ferret
from comine.study import Kind, Options, Participant, Study

_LABELS = ("a", "b", "c")


def rehearse(kind: Kind) -> None:
    row = Ragged.from_lists([[0, 1, 2]])
    records: Records = Transactions(_LABELS, row, ["1"])
    if kind == "graphs":
        records = Graphs(_LABELS, row, Ragged.from_lists([[0, 1, 0, 1, 2, 0, 2, 0, 0]]), ["1"])
    confidence = Fraction(1) if kind == "itemsets" else None
    options = Options("discover", min_count=1, keep="maximal", catalog=_LABELS, min_confidence=confidence)
    study = Study("0" * 32, "", (Participant("a" * 64, "a"), Participant("b" * 64, "b")), options, records.schema)
    run_both(lambda channel: conduct(channel, study, records, 1, lambda _: None))
    ferret.warm_up()


if __name__ == "__main__":
    rehearse("itemsets")
    rehearse("graphs")
