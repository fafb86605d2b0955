"""gRPC over mutual TLS, in which each end accepts pinned certificates only."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from cryptography import x509

from comine.errors import InputError
from comine.limits import MAX_CATALOG_BYTES
from comine.transport.identity import AUTHORITY, Card
from comine.transport.keyring import Keyring

MAX_CALLS = 256

_BOTH_ENDS: list[tuple[str, Any]] = [
    ("grpc.max_receive_message_length", 2 * MAX_CATALOG_BYTES),
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.ping_timeout_ms", 30_000),
    ("grpc.http2.max_pings_without_data", 0),
]


def dial(keyring: Keyring, card: Card, *, address: str | None = None, proxy: str | None = None) -> grpc.Channel:
    """A channel that only the holder of `card` can answer. The environment's proxy is ignored."""
    address = address or card.address
    if address is None:
        raise InputError(f"the card of {card.name} has no address")
    credentials = grpc.ssl_channel_credentials(card.roots, keyring.key, keyring.card.certificates[0].encode())
    options = [
        *_BOTH_ENDS,
        ("grpc.default_authority", AUTHORITY),
        ("grpc.use_local_subchannel_pool", 1),  # a new channel tries at once, whatever an earlier one met
        ("grpc.max_reconnect_backoff_ms", 2000),
        ("grpc.service_config_disable_resolution", 1),
        ("grpc.http_proxy", proxy) if proxy else ("grpc.enable_http_proxy", 0),
    ]
    return grpc.secure_channel(f"dns:///{address}", credentials, options)


def listen(keyring: Keyring, address: str, interceptors: list[grpc.ServerInterceptor]) -> grpc.Server:
    """A server that reads its pins afresh for each connection. It accepts its own identity too, for health checks."""

    in_use = None

    def configuration() -> Any:
        """None if nothing has changed. gRPC can crash if it swaps its configuration during another handshake."""
        nonlocal in_use
        card = keyring.card
        latest = card.certificates[0].encode(), b"".join(each.roots for each in [card, *keyring.pins()])
        if latest == in_use:
            return None
        certificate, roots = in_use = latest
        return grpc.ssl_server_certificate_configuration([(keyring.key, certificate)], roots)

    options = [*_BOTH_ENDS, ("grpc.so_reuseport", 0), ("grpc.http2.min_ping_interval_without_data_ms", 10_000)]
    server = grpc.server(ThreadPoolExecutor(MAX_CALLS), None, interceptors, options, maximum_concurrent_rpcs=MAX_CALLS)
    credentials = grpc.dynamic_ssl_server_credentials(configuration(), configuration, True)
    try:
        server.add_secure_port(address, credentials)
    except RuntimeError as error:
        raise InputError(f"cannot listen on {address}; is another program using the port?") from error
    return server


def caller(keyring: Keyring, context: grpc.ServicerContext) -> Card | None:
    """The pinned card of whoever made a call."""
    certificates: Any = context.auth_context().get("x509_pem_cert")
    return keyring.holder(x509.load_pem_x509_certificate(certificates[0])) if certificates else None
