"""A tiny study within one process, which compiles or loads the kernels that a real one needs."""

from fractions import Fraction

from comine.itemsets.transactions import Transactions
from comine.loopback import run_both
from comine.protocols.conduct import conduct
from comine.ragged import Ragged
from comine.secure import ferret
from comine.study import Kind, Options, Participant, Schema, Study


def rehearse(kind: Kind) -> None:
    records = Transactions(["a", "b", "c"], Ragged.from_lists([[0, 1, 2]]), ["1"])
    options = Options("discover", min_count=1, keep="maximal", catalog=("a", "b", "c"), min_confidence=Fraction(1))
    study = Study("0" * 32, "", (Participant("a" * 64, "a"), Participant("b" * 64, "b")), options, Schema(kind, ()))
    run_both(lambda channel: conduct(channel, study, records, 1, lambda _: None))
    ferret.warm_up()


if __name__ == "__main__":
    rehearse("itemsets")
