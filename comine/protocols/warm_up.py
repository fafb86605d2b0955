"""A tiny study within one process, which compiles or loads the kernels that a real one needs."""

from fractions import Fraction

from comine.mining.interfaces import StoredRecords
from comine.protocols.runner import run_study
from comine.secure.loopback import run_all
from comine.secure.ot import ferret
from comine.study.definition import Participant, Study
from comine.study.kinds import KINDS, Kind
from comine.study.options import Options
from comine.study.terms import Terms

_SITES = (Participant("a" * 64, "a"), Participant("b" * 64, "b"))


def warm_up(kind: Kind) -> None:
    entry = KINDS[kind]
    records_class: type[StoredRecords] = entry.records.load()
    records = records_class.sample()
    confidence = Fraction(1) if entry.has_rules else None
    options = Options.of_study(min_count=1, keep="maximal", min_confidence=confidence)
    study = Study("0" * 32, "", _SITES, options, records.schema)
    run_all(lambda links: run_study(links, study, records, Terms(floor=1), lambda _: None), len(_SITES))
    ferret.warm_up()


if __name__ == "__main__":
    for each in KINDS:
        warm_up(each)
