"""gRPC over mutual TLS, in which each end accepts pinned certificates only."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from cryptography import x509

from comine.errors import InputError
from comine.limits import MAX_CATALOG_BYTES
from comine.transport.identity import AUTHORITY, Card, Role
from comine.transport.keyring import Keyring
from comine.transport.proxy import Proxy

ChannelOptions = list[tuple[str, Any]]

MAX_CALLS = 2048  # a computing site has one for each member of each study that is running

# gRPC pings after a spell in which nothing has arrived, and also to size its window while data is arriving. It hangs
# up if the answer is late, even if data keeps coming. On a slow link, that answer waits behind minutes of data.
_PING_AFTER_MS = 20_000
_KEEPALIVE: dict[Role, ChannelOptions] = {
    # A site notices a dead peer by its heartbeats (link.py), so these limits only clear away dead connections.
    "site": [
        ("grpc.keepalive_timeout_ms", 600_000),
        ("grpc.http2.ping_timeout_ms", 600_000),
        ("grpc.http2.settings_timeout", 600_000),
    ],
    # With a fixed window an analyst pings only in silence, when there is no data for the answer to wait behind.
    "analyst": [
        ("grpc.keepalive_timeout_ms", 20_000),
        ("grpc.http2.ping_timeout_ms", 20_000),
        ("grpc.http2.bdp_probe", 0),
        ("grpc.http2.lookahead_bytes", 2**23),
    ],
}


def _common_options(keyring: Keyring) -> ChannelOptions:
    return [
        ("grpc.max_receive_message_length", 2 * MAX_CATALOG_BYTES),
        ("grpc.keepalive_time_ms", _PING_AFTER_MS),
        ("grpc.http2.max_pings_without_data", 0),
        *_KEEPALIVE[keyring.card.role],
    ]


def dial(keyring: Keyring, card: Card, *, address: str | None = None, proxy: str | None = None) -> grpc.Channel:
    """A channel that only the holder of `card` can answer. The environment's proxy settings are ignored."""
    address = address or card.address
    if address is None:
        raise InputError(f"the card of {card.name} has no address")
    first_hop, route_options = _route(address, proxy)
    credentials = grpc.ssl_channel_credentials(card.roots, keyring.key, keyring.card.certificates[0].encode())
    options = [
        *_common_options(keyring),
        *route_options,
        ("grpc.enable_http_proxy", 0),
        ("grpc.default_authority", AUTHORITY),
        ("grpc.use_local_subchannel_pool", 1),  # a new channel tries at once, whatever an earlier one met
        ("grpc.max_reconnect_backoff_ms", 2000),
        ("grpc.service_config_disable_resolution", 1),
    ]
    return grpc.secure_channel(f"dns:///{first_hop}", credentials, options)


def _route(address: str, proxy_url: str | None) -> tuple[str, ChannelOptions]:
    """Where to connect, and what to ask for there.

    Given `grpc.http_proxy`, gRPC goes direct if it cannot parse the URL or if `no_proxy` matches. With the proxy
    itself as the target, it has no way round.
    """
    if not proxy_url:
        return address, []
    proxy = Proxy.parse(proxy_url)
    options = [("grpc.http_connect_server", address)]
    if proxy.headers:
        lines = [f"{name}:{value}" for name, value in proxy.headers.items()]
        options.append(("grpc.http_connect_headers", "\n".join(lines)))
    return proxy.address, options


def listen(keyring: Keyring, address: str, interceptors: list[grpc.ServerInterceptor]) -> grpc.Server:
    """A server that reads its pins afresh for each connection. It accepts its own identity too, for health checks."""
    in_use = None

    def configuration() -> Any:
        """None if nothing has changed. gRPC can crash if it swaps its configuration during another handshake."""
        nonlocal in_use
        own = keyring.card
        certificate = own.certificates[0].encode()
        roots = b"".join(card.roots for card in [own, *keyring.pins()])
        if (certificate, roots) == in_use:
            return None
        in_use = certificate, roots
        return grpc.ssl_server_certificate_configuration([(keyring.key, certificate)], roots)

    options = [
        *_common_options(keyring),
        ("grpc.so_reuseport", 0),
        ("grpc.http2.min_ping_interval_without_data_ms", _PING_AFTER_MS // 2),
    ]
    server = grpc.server(ThreadPoolExecutor(MAX_CALLS), None, interceptors, options, maximum_concurrent_rpcs=MAX_CALLS)
    credentials = grpc.dynamic_ssl_server_credentials(
        configuration(), configuration, require_client_authentication=True
    )
    try:
        server.add_secure_port(address, credentials)
    except RuntimeError as error:
        raise InputError(f"cannot listen on {address}; is another program using the port?") from error
    return server


def caller(keyring: Keyring, context: grpc.ServicerContext) -> Card | None:
    """The pinned card of whoever made a call."""
    certificates: Any = context.auth_context().get("x509_pem_cert")
    if not certificates:
        return None
    return keyring.holder(x509.load_pem_x509_certificate(certificates[0]))
