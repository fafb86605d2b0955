"""What every protocol starts with: the hello, the supply of transfers, the pooled threshold and the floor."""

import hashlib
import json
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from google.protobuf.message import DecodeError

from comine.base.ragged import Array
from comine.errors import ProtocolError, StudyError
from comine.limits import COUNT_WIDTH, MAX_RECORDS
from comine.mining.interfaces import Prepared
from comine.results.findings import Findings
from comine.secure.arithmetic import as_numbers
from comine.secure.channel import Channel
from comine.secure.comparison import Comparator
from comine.secure.ot.transfers import Transfers
from comine.study.definition import PROTOCOL_VERSION, Study
from comine.v1.peer_pb2 import Hello, Step
from comine.v1.study_pb2 import Failure


class Outcome(NamedTuple):
    """What stays at a site, and what it holds for the analyst. If there are both, only their counts differ."""

    own: Findings | None
    shared: Findings | None


class Session:
    """One site's side of one study. `report` takes lines of progress, which must hold public values only."""

    def __init__(
        self, channel: Channel, study: Study, records: Prepared, floor: int, report: Callable[[str], None]
    ) -> None:
        self.channel, self.options, self.records, self.report = channel, study.options, records, report
        self._digest = study.digest()
        self._floor = max(floor, self._hello(floor))
        self.comparator = Comparator(Transfers(channel, self._digest))
        self._part, self._borrow = (0, None) if self.options.mode == "release" else self._split_threshold()

    def _hello(self, floor: int) -> int:
        """Check that both sites mean the same study of the same kind of data. Returns the peer's floor."""
        schema = hashlib.sha256(json.dumps([self.records.kind, self.records.columns]).encode()).digest()
        own = Hello(version=PROTOCOL_VERSION, study_digest=self._digest, schema_digest=schema, floor=floor)
        self.channel.send(Step.STEP_HELLO, own.SerializeToString())
        try:
            peers = Hello.FromString(bytes(self.channel.receive_at_most(Step.STEP_HELLO, 1024)))
        except DecodeError as error:
            raise ProtocolError("a damaged hello") from error
        if (peers.version, peers.study_digest) != (own.version, own.study_digest):
            raise StudyError(Failure.FAILURE_MISMATCH)
        if peers.schema_digest != own.schema_digest:
            raise StudyError(Failure.FAILURE_SCHEMA)
        if not 1 <= peers.floor <= MAX_RECORDS:
            raise ProtocolError("a floor out of range")
        return peers.floor

    def _split_threshold(self) -> tuple[int, Array | None]:
        """This site's part of the pooled threshold ⌈s·n⌉, and its share of one more bit.

        A takes ⌊s·n_A⌋ and B takes ⌈s·n_B⌉. The bit is set if A rounded down by more than B rounded up.
        """
        support = self.options.min_support
        if support is None:
            return (self.options.min_count or 0) * self.channel.is_a, None
        exact = support * len(self.records)
        part = math.floor(exact) if self.channel.is_a else math.ceil(exact)
        slack = np.array([int((part - exact) * support.denominator)])
        return part, self.comparator.negate(self.comparator.compare(slack, COUNT_WIDTH))

    @property
    def _decisive(self) -> int:
        """A public size past which one site's margin settles the matter, so that comparisons can be narrow.

        At support s a site's margin lies between −s·n and (1 − s)·n, give or take the rounding.
        """
        support = self.options.min_support
        if support is None:
            return self.options.min_count or 1
        return math.ceil(min(support, 1 - support) * MAX_RECORDS) + 2

    def frequent(self, counts: Array) -> Array:
        """Shares of whether each pooled count reaches the pooled threshold."""
        margins = np.clip(counts - self._part, -self._decisive, self._decisive)
        return self.comparator.compare(margins, self._decisive.bit_length() + 1, self._borrow)

    def threshold_share(self) -> int:
        """An additive share of the pooled threshold."""
        borrowed = 0 if self._borrow is None else as_numbers(self.comparator.transfers, self._borrow)
        return int((np.array([self._part]) + borrowed)[0])

    def check_floor(self) -> None:
        """Refuse a threshold at which a count just under the larger floor would be frequent."""
        margin = np.array([(self._floor - 1) * self.channel.is_a - self._part])
        if self.comparator.open(self.comparator.compare(margin, COUNT_WIDTH, self._borrow))[0]:
            raise StudyError(Failure.FAILURE_FLOOR)
