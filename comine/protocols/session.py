"""What every protocol starts with: the hello, the floors, and the joint arithmetic."""

import hashlib
import json
from typing import NamedTuple

import numpy as np
from google.protobuf.message import DecodeError

from comine.base.progress import Report
from comine.base.ragged import Array
from comine.errors import ProtocolError, StudyError
from comine.limits import MAX_RECORDS, SIZE_CLASSES
from comine.mining.interfaces import Prepared
from comine.results.findings import Findings
from comine.secure.links import Links
from comine.secure.network import arithmetic_of
from comine.secure.pair import Pair
from comine.secure.shares import SharedBits
from comine.study.definition import PROTOCOL_VERSION, Study
from comine.study.schema import Floors
from comine.study.terms import Terms
from comine.v1.peer_pb2 import Hello, Step
from comine.v1.study_pb2 import Failure

_MOST_HELLO_BYTES = 1024


class Outcome(NamedTuple):
    """What stays at a site, and what it holds for the analyst. If there are both, only their counts differ."""

    own: Findings | None
    shared: Findings | None


class Session:
    """One site's side of one study. What is given to `report` goes to the analyst."""

    def __init__(self, links: Links, study: Study, records: Prepared, terms: Terms, report: Report) -> None:
        self.links = links
        self.options = study.options
        self.report = report
        self.extras = terms.extras
        self.most_records = MAX_RECORDS  # at any one site
        self._least_size_class = terms.size_class
        digest = study.digest()
        _exchange_hellos(links, digest, records)
        floors = links.statements(Step.STEP_FLOOR, terms.floor)
        if not all(1 <= floor <= MAX_RECORDS for floor in floors):
            raise ProtocolError("a floor out of range")
        self.floors = Floors(tuple(floors), study.schema.unit)
        self.arithmetic = arithmetic_of(links, digest)

    @property
    def pair(self) -> Pair:
        """For the steps that only a study of two sites has."""
        if type(self.arithmetic) is not Pair:
            raise TypeError("the study has more than two sites")
        return self.arithmetic

    def state_size(self, records: int) -> None:
        """Tell the others this site's size class, so that comparisons can be as narrow as the largest class allows."""
        own = min(power for power in SIZE_CLASSES if records < 2**power and power >= self._least_size_class)
        classes = self.links.statements(Step.STEP_SIZE_CLASS, own)
        if not set(classes).issubset(SIZE_CLASSES):
            raise ProtocolError("an unknown size class")
        self.most_records = 2 ** max(classes) - 1

    def compare(self, margins: Array, width: int) -> SharedBits:
        """As `Arithmetic.compare`, for margins that are at most a multiple of the site's size. `width` suits any size.

        Some bits are kept to spare. So a margin that is cut off at the bottom still outweighs all the other sites'.
        """
        idle_bits = MAX_RECORDS.bit_length() - self.most_records.bit_length()
        spare_bits = (self.links.sites - 1).bit_length()
        narrow = width - idle_bits + spare_bits
        lowest = 1 - 2 ** (narrow - 1)
        return self.arithmetic.compare(np.maximum(margins, lowest), narrow)

    def check_confidence(self) -> None:
        """The start of an exact study, which refuses a confidence that the floors leave no way to show."""
        if self.floors.rule_out(self.options.min_confidence):
            raise StudyError(Failure.FAILURE_CERTAINTY)


def _exchange_hellos(links: Links, study_digest: bytes, records: Prepared) -> None:
    """Check that the neighbours mean the same study of the same kind of data."""
    schema_digest = hashlib.sha256(json.dumps([records.kind, records.columns]).encode()).digest()
    own = Hello(version=PROTOCOL_VERSION, study_digest=study_digest, schema_digest=schema_digest)
    for channel in links.channels:
        channel.send(Step.STEP_HELLO, own.SerializeToString())
    for channel in links.channels:
        try:
            theirs = Hello.FromString(bytes(channel.receive_at_most(Step.STEP_HELLO, _MOST_HELLO_BYTES)))
        except DecodeError as error:
            raise ProtocolError("a damaged hello") from error
        if (theirs.version, theirs.study_digest) != (own.version, own.study_digest):
            raise StudyError(Failure.FAILURE_MISMATCH)
        if theirs.schema_digest != own.schema_digest:
            raise StudyError(Failure.FAILURE_SCHEMA)
