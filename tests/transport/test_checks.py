"""`check` and `health` on a full disk and with a wrong clock, and `untrust` beside a broken site.toml."""

import json
import resource
import shutil
import subprocess
import sys
from contextlib import contextmanager
from datetime import datetime, timedelta

import pytest
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from network import listening

from comine.transport import diagnosis, identity
from comine.transport.keyring import Keyring
from coordinator.sandbox.sites import free_addresses
from party.store.site import Site


@pytest.fixture
def site(tmp_path):
    return Site.create(tmp_path / "site", "west", free_addresses(1)[0], None)


def healthy(site, servicer=None):
    return listening(site.keyring, servicer or health.HealthServicer(), health_pb2_grpc.add_HealthServicer_to_server)


def party(site, *arguments, largest_file=resource.RLIM_INFINITY):
    command = [sys.executable, "-m", "party", "--home", site.home, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (largest_file, resource.RLIM_INFINITY))
        output = process.stdout.read()
    return process.returncode, output


@contextmanager
def clock_off_by(days):
    """Shift the time at which this process makes and checks certificates. gRPC's server keeps the true time."""

    class Shifted(datetime):
        @classmethod
        def now(cls, zone=None):
            return datetime.now(zone) + timedelta(days=days)

    with pytest.MonkeyPatch.context() as patch:
        for module in (identity, diagnosis):
            patch.setattr(module, "datetime", Shifted)
        yield


@pytest.mark.parametrize("command", ["check", "health"])
def test_a_disk_that_takes_no_more_fails(site, command):
    with healthy(site):
        status, output = party(site, command, largest_file=0)
    assert (status, "cannot be written" in output) == (4, True)
    assert not list(site.home.glob(".*"))


@pytest.mark.parametrize(("megabytes", "layer"), [(0.5, "disk"), (50, "warning"), (5000, "ok")])
def test_a_disk_that_is_nearly_full(tmp_path, monkeypatch, megabytes, layer):
    usage = shutil.disk_usage(tmp_path)._replace(free=int(megabytes * 10**6))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert diagnosis.check_disk(tmp_path).layer == layer


def test_a_daemon_that_is_not_ready_is_told_from_none(site):
    assert diagnosis.check_daemon(site.keyring, site.local_address).layer == "TCP"
    servicer = health.HealthServicer()
    servicer.set("", health_pb2.HealthCheckResponse.NOT_SERVING)
    with healthy(site, servicer):
        assert "not ready" in diagnosis.check_daemon(site.keyring, site.local_address).detail


def test_a_site_whose_clock_is_behind_is_not_told_to_trust(north, tmp_path):
    with listening(north), clock_off_by(10):
        ana = Keyring.create(tmp_path / "ana", "analyst", "ana")
        north.trust(ana.card)
        found = diagnosis.diagnose(ana, north.card, None)
    assert found.layer == "clock"
    assert f"{datetime.now(diagnosis.UTC):%Y-%m-%d} " in found.detail


def test_an_expired_certificate_is_told_from_a_clock_that_is_ahead(north, tmp_path):
    with clock_off_by(-800):
        ana = Keyring.create(tmp_path / "ana", "analyst", "ana")
    north.trust(ana.card)
    with listening(north):
        assert diagnosis.diagnose(ana, north.card, None).layer == "expiry"
        with clock_off_by(-800):
            assert diagnosis.diagnose(ana, north.card, None).layer == "clock"


def test_a_clock_that_does_no_harm_does_not_hide_a_lack_of_trust(north, ana):
    north.untrust("ana")
    with listening(north), clock_off_by(10):
        assert diagnosis.diagnose(ana, north.card, None).layer == "identity"


def test_health_names_a_clock_that_was_set_back(tmp_path):
    with clock_off_by(10):
        site = Site.create(tmp_path / "site", "west", free_addresses(1)[0], None)
    with healthy(site):
        status, output = party(site, "health")
    assert (status, "clock" in output) == (4, True)


def test_untrust_revokes_whatever_state_the_settings_are_in(site, tmp_path):
    site.keyring.trust(Keyring.create(tmp_path / "ana", "analyst", "ana").card)
    settings = site.config_path.read_text()
    settings += "[[datasets.data.allow]]\npeer = 'south'\nanalyst = 'ana'\nmodes = ['discover']\n"
    site.config_path.write_text(settings + "half a line")
    status, output = party(site, "untrust", "ana")
    assert site.keyring.pins() == []
    assert (status, "ana is not trusted now" in output, "`untrust ana` again" in output) == (2, True, True)

    site.config_path.write_text(settings)
    assert party(site, "untrust", "ana")[0] == 0
    assert not site.config.policy("data").allow
    assert [entry["event"] for entry in json.loads(party(site, "audit", "--json")[1])].count("untrusted") == 1
    assert "no trusted card" in party(site, "untrust", "ana")[1]
