"""What every protocol starts with: the hello, and the supply of transfers for the joint arithmetic."""

import hashlib
import json
from collections.abc import Collection
from typing import NamedTuple

from google.protobuf.message import DecodeError

from comine.base.progress import Report
from comine.errors import ProtocolError, StudyError
from comine.limits import MAX_RECORDS
from comine.mining.interfaces import Prepared
from comine.results.findings import Findings
from comine.secure.arithmetic import Arithmetic
from comine.secure.channel import Channel
from comine.secure.ot.transfers import Transfers
from comine.study.definition import PROTOCOL_VERSION, Study
from comine.study.extras import Extra
from comine.study.schema import Floors
from comine.v1.peer_pb2 import Hello, Step
from comine.v1.study_pb2 import Failure

_MOST_HELLO_BYTES = 1024


class Outcome(NamedTuple):
    """What stays at a site, and what it holds for the analyst. If there are both, only their counts differ."""

    own: Findings | None
    shared: Findings | None


class Session:
    """One site's side of one study. What is given to `report` goes to the analyst."""

    def __init__(
        self, channel: Channel, study: Study, records: Prepared, floor: int, report: Report, extras: Collection[Extra]
    ) -> None:
        self.channel = channel
        self.options = study.options
        self.report = report
        self.extras = extras
        digest = study.digest()
        peers_floor = _exchange_hellos(channel, digest, records, floor)
        sizes = (floor, peers_floor) if channel.is_a else (peers_floor, floor)
        self.floors = Floors(sizes, study.schema.unit)
        self.transfers = Transfers(channel, digest)
        self.arithmetic = Arithmetic(self.transfers)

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
