"""Check the layer at which a site cannot be reached, and what would mend it."""

import http.client
import socket
import ssl
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from urllib.parse import urlsplit

import grpc
from cryptography import x509
from grpc_health.v1 import health_pb2, health_pb2_grpc

from comine.study.definition import PROTOCOL_VERSION
from comine.transport import tls
from comine.transport.identity import AUTHORITY, Card, fingerprint_of, split_address
from comine.transport.keyring import PROGRAMS, Keyring
from comine.v1 import peer_pb2, peer_pb2_grpc, site_pb2, site_pb2_grpc

_TIMEOUT = 5
_NOTICE = timedelta(days=30)


class Check(NamedTuple):
    name: str
    layer: str  # "ok" and "warning" are no failures
    detail: str

    @property
    def failed(self) -> bool:
        return self.layer not in ("ok", "warning")


class _FaultError(Exception):
    """A layer, and what is wrong there."""


def is_serving(keyring: Keyring, address: str) -> bool:
    """Whether a site's own daemon reports that it is healthy."""
    with tls.dial(keyring, keyring.card, address=address) as channel:
        try:
            answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=_TIMEOUT)
        except grpc.RpcError:
            return False
    return bool(answer.status == health_pb2.HealthCheckResponse.SERVING)


def check_expiry(card: Card, certificate: x509.Certificate | None = None) -> Check:
    certificate, now = certificate or card.parsed[0], datetime.now(UTC)
    end, fix = certificate.not_valid_after_utc, f"{card.name} must run `{PROGRAMS[card.role]} renew`"
    if now < certificate.not_valid_before_utc:
        return Check(card.name, "expiry", "the certificate is not valid yet; check the clocks of both machines")
    if now > end:
        return Check(card.name, "expiry", f"the certificate expired on {end:%Y-%m-%d}; {fix}")
    if now > end - _NOTICE:
        return Check(card.name, "warning", f"the certificate expires on {end:%Y-%m-%d}; {fix}")
    return Check(card.name, "ok", f"the certificate is valid until {end:%Y-%m-%d}")


def diagnose(keyring: Keyring, card: Card, proxy: str | None) -> Check:
    try:
        with tls.dial(keyring, card, proxy=proxy) as channel:
            version = _version(keyring, channel)
    except grpc.RpcError as error:
        try:
            _find_fault(keyring, card, proxy, error.code())
        except _FaultError as fault:
            return Check(card.name, *fault.args)
        return Check(
            card.name, "identity", f"it does not accept {keyring.card.name}; have it trust {keyring.card_path}"
        )
    if version != PROTOCOL_VERSION:
        detail = f"it speaks version {version} of the protocol, not {PROTOCOL_VERSION}; install the same release"
        return Check(card.name, "version", detail)
    expiry = check_expiry(card, max(card.parsed, key=lambda each: each.not_valid_after_utc))
    return expiry._replace(detail=f"it answers at {card.address}, and {expiry.detail}")


def _version(keyring: Keyring, channel: grpc.Channel) -> int:
    if keyring.card.role == "site":
        return peer_pb2_grpc.PeerServiceStub(channel).Greet(peer_pb2.Greeting(), timeout=_TIMEOUT).protocol_version
    return (
        site_pb2_grpc.SiteServiceStub(channel).Describe(site_pb2.DescribeRequest(), timeout=_TIMEOUT).protocol_version
    )


def _find_fault(keyring: Keyring, card: Card, proxy: str | None, code: grpc.StatusCode) -> None:
    """Go up the layers with plain sockets. If all is well there, the site must be refusing us."""
    if code == grpc.StatusCode.UNIMPLEMENTED:
        raise _FaultError("version", "it does not know this protocol; install the same release")
    if code == grpc.StatusCode.INTERNAL:
        raise _FaultError("site", "it answers with an error; its operator must run `comine-party check`")
    with _connect(card.address or "", proxy) as connection:
        certificate = _certificate(connection, card)
    if fingerprint_of(certificate) != card.fingerprint:
        raise _FaultError(
            "identity", f"another key answers at {card.address}; is the address right, and TLS not inspected?"
        )
    if certificate not in card.parsed:
        raise _FaultError("identity", "it has renewed its certificate; trust its new card")
    for finding in (check_expiry(card, certificate), check_expiry(keyring.card)):
        if finding.failed:
            raise _FaultError(finding.layer, f"at {finding.name}, {finding.detail}")


def _connect(address: str, proxy: str | None) -> socket.socket:
    host, port = split_address(address)
    first = urlsplit(proxy or f"//{address}")
    connection = http.client.HTTPConnection(first.hostname or "", first.port or 80, timeout=_TIMEOUT)
    if proxy:
        connection.set_tunnel(host, port)
    try:
        connection.connect()
    except (socket.gaierror, UnicodeError) as error:
        raise _FaultError("DNS", f"the name {first.hostname} is not known here; check the address and DNS") from error
    except (OSError, http.client.HTTPException) as error:
        route = f"{address}{' through the proxy' if proxy else ''}"
        raise _FaultError(
            "TCP", f"no connection to {route} ({error}); is its daemon running, and the port open?"
        ) from error
    return connection.sock


def _certificate(connection: socket.socket, card: Card) -> x509.Certificate:
    """Whichever certificate the other end shows. Nothing is sent over this connection."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_alpn_protocols(["h2"])
    try:
        with context.wrap_socket(connection, server_hostname=AUTHORITY) as secured:
            return x509.load_der_x509_certificate(secured.getpeercert(binary_form=True) or b"")
    except (OSError, ValueError) as error:
        raise _FaultError(
            "TLS", f"what listens at {card.address} fails the TLS handshake; is it another program?"
        ) from error
