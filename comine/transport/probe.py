"""Plain sockets that find where a call stops, which gRPC does not say. Nothing but a TLS handshake is sent."""

import http.client
import socket
import ssl
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http import HTTPStatus

from cryptography import x509

from comine.transport.identity import AUTHORITY, split_address
from comine.transport.proxy import Proxy

TIMEOUT_SECONDS = 5

# RFC 5246, 7.4.1.2: a server's hello has the time at the start of its random value, after two headers and a version.
_HELLO_TIME = slice(11, 15)
_SAME_CLOCK = timedelta(minutes=1)


class LayerError(Exception):
    """The layer at which a site cannot be reached, and what would mend it."""

    def __init__(self, layer: str, detail: str) -> None:
        super().__init__(detail)
        self.layer = layer
        self.detail = detail


def certificate_at(address: str, proxy: Proxy | None) -> x509.Certificate:
    """Whichever certificate the other end shows."""
    with _connect(address, proxy) as connection:
        try:
            with _trusting_context().wrap_socket(connection, server_hostname=AUTHORITY) as secured:
                return x509.load_der_x509_certificate(secured.getpeercert(binary_form=True) or b"")
        except (OSError, ValueError) as error:
            detail = f"what answers at {address} fails the TLS handshake; is it another program, or a dead tunnel?"
            raise LayerError("TLS", detail) from error


def clock_at(address: str, proxy: Proxy | None) -> datetime | None:
    """The other end's time, if it tells. Some builds of gRPC send random bytes instead, so two readings must agree."""
    try:
        first = _time_in_hello(address, proxy)
        second = _time_in_hello(address, proxy)
    except (OSError, LayerError):
        return None
    return second if abs(second - first) < _SAME_CLOCK else None


def _time_in_hello(address: str, proxy: Proxy | None) -> datetime:
    context = _trusting_context()
    context.maximum_version = ssl.TLSVersion.TLSv1_2  # later versions leave the time out
    our_hello = ssl.MemoryBIO()
    with suppress(ssl.SSLWantReadError):
        context.wrap_bio(ssl.MemoryBIO(), our_hello, server_hostname=AUTHORITY).do_handshake()
    with _connect(address, proxy) as connection, connection.makefile("rb") as answer:
        connection.sendall(our_hello.read())
        their_hello = answer.read(_HELLO_TIME.stop)
    if len(their_hello) < _HELLO_TIME.stop:
        raise ConnectionError("the handshake was refused")
    return datetime.fromtimestamp(int.from_bytes(their_hello[_HELLO_TIME], "big"), UTC)


def _trusting_context() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    context.set_alpn_protocols(["h2"])
    return context


def _connect(address: str, proxy: Proxy | None) -> socket.socket:
    if proxy is None:
        try:
            return _open(address)
        except OSError as error:
            detail = f"no connection to {address} ({error}); is its daemon running, and the port open?"
            raise LayerError("TCP", detail) from error
    try:
        connection = _open(proxy.address)
    except OSError as error:
        raise LayerError("proxy", f"no connection to the proxy at {proxy.address} ({error})") from error
    try:
        _ask_for_tunnel(connection, address, proxy)
    except LayerError:
        connection.close()
        raise
    return connection


def _open(address: str) -> socket.socket:
    host, port = split_address(address)
    try:
        return socket.create_connection((host.strip("[]"), port), TIMEOUT_SECONDS)
    except (socket.gaierror, UnicodeError) as error:
        raise LayerError("DNS", f"the name {host} is not known here; check the address and DNS") from error


def _ask_for_tunnel(connection: socket.socket, address: str, proxy: Proxy) -> None:
    """Only the status of the proxy's answer is reported, since its words could repeat the credentials."""
    headers = [f"{name}: {value}" for name, value in {"Host": address, **proxy.headers}.items()]
    request = "\r\n".join([f"CONNECT {address} HTTP/1.0", *headers, "", ""])
    failure = f"the proxy at {proxy.address} makes no connection to {address}"
    try:
        connection.sendall(request.encode())
        with http.client.HTTPResponse(connection, method="CONNECT") as response:
            response.begin()
    except OSError as error:
        raise LayerError("TCP", f"{failure} ({error}); is the site's port open?") from error
    except http.client.HTTPException:
        raise LayerError("proxy", f"{failure}, and does not speak HTTP") from None
    if response.status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
        raise LayerError("proxy", f"{failure}; give it a valid user name and password, for Basic authentication")
    if response.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        raise LayerError("TCP", f"{failure} (status {response.status}); is its daemon running, and the port open?")
    if response.status >= HTTPStatus.MULTIPLE_CHOICES:
        raise LayerError("proxy", f"{failure} (status {response.status}); have it allow CONNECT to that port")
