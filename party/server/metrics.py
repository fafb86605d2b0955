"""Prometheus metrics about the daemon. Durations and sizes are left out, since they would describe the data."""

from collections.abc import Iterator
from typing import Any

from comine.base.extras import need
from comine.errors import InputError
from comine.study.codec import word
from comine.transport.identity import split_address
from comine.v1.study_pb2 import State
from party.server.logs import EVENTS
from party.store.site import Site


def serve_metrics(site: Site, address: str) -> None:
    prometheus = need("prometheus_client", "metrics")
    core = need("prometheus_client.core", "metrics")

    class Collector:
        def collect(self) -> Iterator[Any]:
            rows = site.database.query("SELECT state, count(*) AS studies FROM studies GROUP BY state")
            counts = {row["state"]: row["studies"] for row in rows}
            studies = core.GaugeMetricFamily("comine_studies", "Studies, by state.", labels=["state"])
            for name, state in State.items():
                if state != State.STATE_UNSPECIFIED:
                    studies.add_metric([word(name)], counts.get(state, 0))
            yield studies
            refusals = EVENTS["call refused"] + EVENTS["handshake refused"]
            yield core.CounterMetricFamily("comine_refusals", "Calls and handshakes that were refused.", refusals)
            expiry = site.keyring.card.parsed[0].not_valid_after_utc.timestamp()
            yield core.GaugeMetricFamily("comine_certificate_expiry_seconds", "As a Unix time.", expiry)

    host, port = split_address(address)
    registry = prometheus.CollectorRegistry()
    registry.register(Collector())
    try:
        prometheus.start_http_server(port, host.strip("[]"), registry)
    except OSError as error:
        raise InputError(f"cannot serve metrics on {address}: {error.strerror}") from error
