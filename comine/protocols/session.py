"""What every protocol starts with: the hello, and the supply of transfers for the joint arithmetic."""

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
from comine.secure.arithmetic import Arithmetic
from comine.secure.channel import Channel
from comine.secure.ot.transfers import Transfers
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

    def __init__(self, channel: Channel, study: Study, records: Prepared, terms: Terms, report: Report) -> None:
        self.channel = channel
        self.options = study.options
        self.report = report
        self.extras = terms.extras
        self.most_records = MAX_RECORDS  # at either site
        self._least_size_class = terms.size_class
        floor = terms.floor
        digest = study.digest()
        peers_floor = _exchange_hellos(channel, digest, records, floor)
        sizes = (floor, peers_floor) if channel.is_a else (peers_floor, floor)
        self.floors = Floors(sizes, study.schema.unit)
        self.transfers = Transfers(channel, digest)
        self.arithmetic = Arithmetic(self.transfers)

    def state_size(self, records: int) -> None:
        """Tell the peer this site's size class, so that comparisons can be as narrow as the larger class allows."""
        own = min(power for power in SIZE_CLASSES if records < 2**power and power >= self._least_size_class)
        (peers,) = self.channel.exchange_bytes(Step.STEP_SIZE_CLASS, bytes([own]))
        if peers not in SIZE_CLASSES:
            raise ProtocolError("an unknown size class")
        self.most_records = 2 ** max(own, peers) - 1

    def compare(self, margins: Array, width: int) -> SharedBits:
        """As `Arithmetic.compare`, for margins that are at most a multiple of the site's size. `width` suits any size.

        One bit is kept to spare. So a margin that is cut off at the bottom still outweighs any that the peer can have.
        """
        idle_bits = MAX_RECORDS.bit_length() - self.most_records.bit_length()
        narrow = min(width - idle_bits + 1, width)
        lowest = 1 - 2 ** (narrow - 1)
        return self.arithmetic.compare(np.maximum(margins, lowest), narrow)

    def check_confidence(self) -> None:
        """The start of an exact study, which refuses a confidence that the floors leave no way to show."""
        if self.floors.rule_out(self.options.min_confidence):
            raise StudyError(Failure.FAILURE_CERTAINTY)


def _exchange_hellos(channel: Channel, study_digest: bytes, records: Prepared, floor: int) -> int:
    """Check that both sites mean the same study of the same kind of data. Returns the peer's floor."""
    schema_digest = hashlib.sha256(json.dumps([records.kind, records.columns]).encode()).digest()
    own = Hello(version=PROTOCOL_VERSION, study_digest=study_digest, schema_digest=schema_digest, floor=floor)
    channel.send(Step.STEP_HELLO, own.SerializeToString())
    try:
        peers = Hello.FromString(bytes(channel.receive_at_most(Step.STEP_HELLO, _MOST_HELLO_BYTES)))
    except DecodeError as error:
        raise ProtocolError("a damaged hello") from error
    if (peers.version, peers.study_digest) != (own.version, own.study_digest):
        raise StudyError(Failure.FAILURE_MISMATCH)
    if peers.schema_digest != own.schema_digest:
        raise StudyError(Failure.FAILURE_SCHEMA)
    if not 1 <= peers.floor <= MAX_RECORDS:
        raise ProtocolError("a floor out of range")
    return peers.floor
