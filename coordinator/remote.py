"""One site as the analyst calls it. gRPC's errors become ours, with the site's name."""

from collections.abc import Iterator
from contextlib import contextmanager

import grpc

from comine.errors import RefusedError, SiteError
from comine.study.codec import encode_study
from comine.study.definition import PROTOCOL_VERSION, Study
from comine.transport import tls
from comine.transport.identity import Card
from comine.transport.keyring import Keyring
from comine.v1 import site_pb2
from comine.v1.site_pb2_grpc import SiteServiceStub

_TIMEOUT = 20
_SLOWEST_BYTES_A_SECOND = 20_000
_MAX_RESULT_BYTES = 2**31
_REFUSALS = (
    grpc.StatusCode.PERMISSION_DENIED,
    grpc.StatusCode.ALREADY_EXISTS,
    grpc.StatusCode.INVALID_ARGUMENT,
    grpc.StatusCode.RESOURCE_EXHAUSTED,
)


class RemoteSite:
    def __init__(self, keyring: Keyring, card: Card, proxy: str | None) -> None:
        self.card = card
        self._channel = tls.dial(keyring, card, proxy=proxy)
        self._stub = SiteServiceStub(self._channel)

    def close(self) -> None:
        """Also ends any `watch` in another thread."""
        self._channel.close()

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            if error.code() in _REFUSALS:
                raise RefusedError(f"{self.card.name}: refused: {error.details()}") from error
            if error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED):
                problem = f"no answer from {self.card.address}; `comine check` finds the cause"
                raise SiteError(f"{self.card.name}: {problem}") from error
            raise SiteError(f"{self.card.name}: {error.details()}") from error

    def datasets(self) -> dict[str, site_pb2.Dataset]:
        with self._translated():
            description = self._stub.Describe(site_pb2.DescribeRequest(), timeout=_TIMEOUT)
        if description.protocol_version != PROTOCOL_VERSION:
            versions = f"version {description.protocol_version} of the protocol, and this comine {PROTOCOL_VERSION}"
            raise SiteError(f"{self.card.name} speaks {versions}; install the same release everywhere")
        return {dataset.name: dataset for dataset in description.datasets}

    def submit(self, study: Study) -> site_pb2.Status:
        message = encode_study(study)  # large, if it has a catalog
        with self._translated():
            return self._stub.Submit(message, timeout=_TIMEOUT + message.ByteSize() / _SLOWEST_BYTES_A_SECOND)

    def status(self, study_id: str) -> site_pb2.Status:
        with self._translated():
            return next(self._stub.Watch(site_pb2.StudyId(id=study_id), timeout=_TIMEOUT), site_pb2.Status())

    def watch(self, study_id: str) -> Iterator[site_pb2.Status]:
        with self._translated():
            yield from self._stub.Watch(site_pb2.StudyId(id=study_id))

    def cancel(self, study_id: str) -> site_pb2.Status:
        with self._translated():
            return self._stub.Cancel(site_pb2.StudyId(id=study_id), timeout=_TIMEOUT)

    def fetch(self, study_id: str, digest: bytes = b"") -> bytes:
        """The site checks that its own copy of the study has the `digest`, if one is given."""
        pieces = []
        size = 0
        with self._translated():
            for piece in self._stub.Fetch(site_pb2.StudyId(id=study_id, digest=digest)):
                pieces.append(piece.data)
                size += len(piece.data)
                if size > _MAX_RESULT_BYTES:
                    raise SiteError(f"{self.card.name}: the result is larger than a site may send")
        return b"".join(pieces)
