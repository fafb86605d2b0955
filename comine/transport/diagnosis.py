"""What `check` and `health` find: the layer that fails, and what would mend it."""

import os
import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import grpc
from cryptography import x509
from grpc_health.v1 import health_pb2, health_pb2_grpc

from comine.study.definition import PROTOCOL_VERSION
from comine.transport import probe, tls
from comine.transport.identity import Card, fingerprint_of
from comine.transport.keyring import PROGRAMS, Keyring
from comine.transport.probe import TIMEOUT_SECONDS, LayerError
from comine.transport.proxy import Proxy
from comine.v1 import peer_pb2, peer_pb2_grpc, site_pb2, site_pb2_grpc

_NOTICE = timedelta(days=30)
_MINUTE = "%Y-%m-%d %H:%M UTC"
_MEGABYTE = 10**6
_LOW_MEGABYTES = 100
_TRIAL_BYTES = 2**14


class Check(NamedTuple):
    name: str
    layer: str  # "ok" and "warning" are no failures
    detail: str

    @property
    def failed(self) -> bool:
        return self.layer not in ("ok", "warning")


def check_disk(folder: Path) -> Check:
    """It writes a file, since free space says nothing of quotas, inodes or a disk that has turned read-only."""
    try:
        with tempfile.TemporaryFile(dir=folder) as trial:
            trial.write(os.urandom(_TRIAL_BYTES))
            trial.flush()
            os.fsync(trial.fileno())
    except OSError as error:
        return Check("disk", "disk", f"{folder} cannot be written ({error.strerror})")
    megabytes = shutil.disk_usage(folder).free // _MEGABYTE
    if megabytes == 0:
        return Check("disk", "disk", f"the disk of {folder} is full; make room on it")
    if megabytes < _LOW_MEGABYTES:
        return Check("disk", "warning", f"only {megabytes} MB are free for {folder}")
    return Check("disk", "ok", f"{megabytes:,} MB are free")


def check_expiry(card: Card, certificate: x509.Certificate | None = None) -> Check:
    """Judge a certificate of the card, by default the one in use, by this machine's clock."""
    certificate = certificate or card.parsed[0]
    start, end = certificate.not_valid_before_utc, certificate.not_valid_after_utc
    now = datetime.now(UTC)
    clock = f"the clock here says {now:{_MINUTE}}"
    renewal = f"{card.name} must run `{PROGRAMS[card.role]} renew`"
    if now < start:
        remedy = f"correct the clock or, if it is right, {renewal} with a correct one"
        return Check(card.name, "clock", f"the certificate is valid from {start:{_MINUTE}}, but {clock}; {remedy}")
    if now > end:
        return Check(card.name, "expiry", f"the certificate expired on {end:%Y-%m-%d} ({clock}); {renewal}")
    if now > end - _NOTICE:
        return Check(card.name, "warning", f"the certificate expires on {end:%Y-%m-%d}; {renewal}")
    return Check(card.name, "ok", f"the certificate is valid until {end:%Y-%m-%d}")


def check_daemon(keyring: Keyring, address: str) -> Check:
    """Ask a site's own daemon whether it is healthy."""
    own_certificate = check_expiry(keyring.card)
    if own_certificate.failed:
        return Check("daemon", own_certificate.layer, f"no call can reach the daemon, since {own_certificate.detail}")
    with tls.dial(keyring, keyring.card, address=address) as channel:
        stub = health_pb2_grpc.HealthStub(channel)
        try:
            answer = stub.Check(health_pb2.HealthCheckRequest(), timeout=TIMEOUT_SECONDS)
        except grpc.RpcError:
            return Check("daemon", "TCP", f"no daemon is serving at {address}; run `serve`")
    if answer.status != health_pb2.HealthCheckResponse.SERVING:
        return Check("daemon", "site", "the daemon is not ready; it is still starting, or its log says why")
    return Check("daemon", "ok", "it is serving")


def diagnose(keyring: Keyring, card: Card, proxy: str | None) -> Check:
    """Call a site, and explain a failure."""
    try:
        with tls.dial(keyring, card, proxy=proxy) as channel:
            version = _version(keyring, channel)
    except grpc.RpcError as error:
        try:
            _find_fault(keyring, card, Proxy.parse(proxy) if proxy else None, error.code())
        except LayerError as fault:
            return Check(card.name, fault.layer, fault.detail)
        detail = f"it does not accept {keyring.card.name}; have it trust {keyring.card_path}"
        return Check(card.name, "identity", detail)
    if version != PROTOCOL_VERSION:
        detail = f"it speaks version {version} of the protocol, not {PROTOCOL_VERSION}; install the same release"
        return Check(card.name, "version", detail)
    longest_lived = max(card.parsed, key=lambda certificate: certificate.not_valid_after_utc)
    expiry = check_expiry(card, longest_lived)
    return expiry._replace(detail=f"it answers at {card.address}, and {expiry.detail}")


def _version(keyring: Keyring, channel: grpc.Channel) -> int:
    if keyring.card.role == "site":
        greeting = peer_pb2_grpc.PeerServiceStub(channel).Greet(peer_pb2.Greeting(), timeout=TIMEOUT_SECONDS)
        return greeting.protocol_version
    description = site_pb2_grpc.SiteServiceStub(channel).Describe(site_pb2.DescribeRequest(), timeout=TIMEOUT_SECONDS)
    return description.protocol_version


def _find_fault(keyring: Keyring, card: Card, proxy: Proxy | None, code: grpc.StatusCode) -> None:
    """Go up the layers, and raise at the first that fails. If none does, the site must be refusing us."""
    if code == grpc.StatusCode.UNIMPLEMENTED:
        raise LayerError("version", "it does not know this protocol; install the same release")
    if code == grpc.StatusCode.INTERNAL:
        raise LayerError("site", "it answers with an error; its operator must run `comine-party check`")
    address = card.address or ""
    shown = probe.certificate_at(address, proxy)
    if fingerprint_of(shown) != card.fingerprint:
        raise LayerError("identity", f"another key answers at {address}; is the address right, and TLS not inspected?")
    if shown not in card.parsed:
        raise LayerError("identity", "it has renewed its certificate; trust its new card")
    if their_time := probe.clock_at(address, proxy):
        _compare_clocks(card.name, their_time, [shown, keyring.card.parsed[0]])
    for expiry in (check_expiry(card, shown), check_expiry(keyring.card)):
        if expiry.failed:
            raise LayerError(expiry.layer, f"at {expiry.name}, {expiry.detail}")


def _compare_clocks(site: str, their_time: datetime, certificates: list[x509.Certificate]) -> None:
    """A clock is at fault if a certificate is valid by one of the two and not by the other."""
    our_time = datetime.now(UTC)
    if any(_is_valid(each, our_time) != _is_valid(each, their_time) for each in certificates):
        times = f"the clock at {site} says {their_time:{_MINUTE}}, and the clock here {our_time:{_MINUTE}}"
        raise LayerError("clock", f"{times}; correct the one that is wrong")


def _is_valid(certificate: x509.Certificate, moment: datetime) -> bool:
    return certificate.not_valid_before_utc <= moment <= certificate.not_valid_after_utc
