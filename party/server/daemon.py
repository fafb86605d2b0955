"""`serve`: start, stay healthy, stop cleanly."""

import fcntl
import logging
import os
import signal
import sys
from threading import Event, Thread

from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from comine.errors import InputError
from comine.transport import tls
from comine.transport.diagnosis import check_expiry
from comine.v1.peer_pb2_grpc import add_PeerServiceServicer_to_server
from comine.v1.site_pb2_grpc import add_SiteServiceServicer_to_server
from party.server.error_mask import ErrorMask
from party.server.logs import log
from party.server.metrics import serve_metrics
from party.server.registry import Registry
from party.server.services import PeerService, SiteService
from party.store.site import Site


def serve(site: Site, *, until_eof: bool) -> None:
    address, stopping = site.config.listen, Event()
    try:
        fcntl.flock(os.open(site.home, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)  # held until the process ends
    except BlockingIOError as error:
        raise InputError(f"another daemon is serving {site.home}") from error
    server = tls.listen(site.keyring, address, [ErrorMask()])
    if metrics := site.config.metrics:
        serve_metrics(site, metrics)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: Thread(target=stopping.set).start())
    if until_eof:
        Thread(target=_set_at_eof, args=(stopping,), daemon=True).start()

    registry, checks = Registry(site), health.HealthServicer()
    checks.set("", health_pb2.HealthCheckResponse.NOT_SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    add_SiteServiceServicer_to_server(SiteService(registry), server)
    add_PeerServiceServicer_to_server(PeerService(registry), server)
    registry.resume()
    server.start()
    log("listening", site=site.keyring.card.name, address=site.config.listen)
    while not stopping.is_set() and not registry.supervisor.wait_until_warm(0.1):
        pass
    checks.set("", health_pb2.HealthCheckResponse.SERVING)
    log("ready")

    while not stopping.is_set():
        if (expiry := check_expiry(site.keyring.card)).layer != "ok":
            log("renew the certificate", logging.WARNING, detail=expiry.detail)
        stopping.wait(24 * 3600)
    checks.enter_graceful_shutdown()
    registry.stop()
    server.stop(grace=0.5).wait()
    log("stopped")


def _set_at_eof(event: Event) -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    event.set()
