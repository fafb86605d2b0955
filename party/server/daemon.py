"""`serve`: start, stay healthy, stop cleanly."""

import fcntl
import logging
import os
import select
import signal
import sys
import time

from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from comine.errors import InputError, SiteError
from comine.transport import tls
from comine.transport.diagnosis import check_expiry
from comine.v1.peer_pb2_grpc import add_PeerServiceServicer_to_server
from comine.v1.site_pb2_grpc import add_SiteServiceServicer_to_server
from party.server.error_mask import ErrorMask
from party.server.logs import log
from party.server.metrics import serve_metrics
from party.server.registry import Registry
from party.server.scheduler import Scheduler
from party.server.services import PeerService, SiteService
from party.server.supervisor import Supervisor
from party.store import datasets
from party.store.site import Site

_SERVING = health_pb2.HealthCheckResponse.SERVING
_NOT_SERVING = health_pb2.HealthCheckResponse.NOT_SERVING
_DAY = 24 * 3600
_LAST_RESORT_SECONDS = 15


class _StopRequest:
    """SIGTERM, Ctrl-C, or perhaps the end of standard input.

    A signal may land on any thread, and would then not wake the main one. So it is read from a pipe.
    """

    def __init__(self, *, until_eof: bool) -> None:
        self._signals, writer = os.pipe()
        os.set_blocking(writer, False)
        signal.set_wakeup_fd(writer)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: None)
        self._sources = [self._signals]
        if until_eof:
            self._sources.append(sys.stdin.fileno())

    def comes_within(self, seconds: float) -> bool:
        readable, _, _ = select.select(self._sources, [], [], seconds)
        return any(source == self._signals or not os.read(source, 1024) for source in readable)


def serve(site: Site, *, until_eof: bool) -> None:
    config = site.config
    _lock_folder(site)
    stop = _StopRequest(until_eof=until_eof)
    server = tls.listen(site.keyring, config.listen, [ErrorMask()])
    if config.metrics:
        serve_metrics(site, config.metrics)

    supervisor = Supervisor(config.max_running, lambda: {each.schema.kind for each in datasets.current(site).values()})
    scheduler = Scheduler(site, supervisor)
    registry = Registry(site, scheduler)
    checks = health.HealthServicer()
    checks.set("", _NOT_SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    add_SiteServiceServicer_to_server(SiteService(site, registry), server)
    add_PeerServiceServicer_to_server(PeerService(site, scheduler), server)

    registry.resume()
    scheduler.start()
    server.start()
    log("listening", site=site.keyring.card.name, address=config.listen)
    try:
        _stay_healthy(site, supervisor, checks, stop)
    finally:
        signal.alarm(_LAST_RESORT_SECONDS)  # ends the process if a disk hangs; what is stored survives that
        checks.enter_graceful_shutdown()
        scheduler.stop()
        supervisor.close()
        server.stop(grace=0.5).wait()
    log("stopped")


def _lock_folder(site: Site) -> None:
    """The lock is held until the process ends."""
    try:
        fcntl.flock(os.open(site.home, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError as error:
        raise InputError(f"another daemon is serving {site.home}") from error


def _stay_healthy(site: Site, supervisor: Supervisor, checks: health.HealthServicer, stop: _StopRequest) -> None:
    """Returns when asked to stop. The site is serving as long as its workers can warm up."""
    while supervisor.healthy is None:
        if stop.comes_within(0.02):
            return
    if not supervisor.healthy:
        raise SiteError("the site cannot run studies, because warming up failed; the log says where")
    checks.set("", _SERVING)
    log("ready")

    next_reminder = 0.0
    while True:
        if time.monotonic() >= next_reminder:
            _remind_of_expiry(site)
            next_reminder = time.monotonic() + _DAY
        if stop.comes_within(1):
            return
        checks.set("", _SERVING if supervisor.healthy else _NOT_SERVING)


def _remind_of_expiry(site: Site) -> None:
    expiry = check_expiry(site.keyring.card)
    if expiry.layer != "ok":
        log("renew the certificate", logging.WARNING, detail=expiry.detail)
