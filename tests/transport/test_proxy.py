"""A proxy that was asked for is used, and its password is never shown."""

import base64
import os
import subprocess
import sys

import pytest
from network import http_proxy, listening

from comine.errors import InputError, SiteError
from comine.transport.diagnosis import diagnose
from coordinator.client import Client
from coordinator.sandbox.sites import free_addresses

TOKEN = base64.b64encode(b"ana:s3cret@/").decode()


@pytest.fixture(autouse=True)
def site(north):
    with listening(north):
        yield


@pytest.mark.parametrize(
    ("form", "environment"),
    [
        ("http://{}/", {}),
        ("{}", {}),
        ("HTTP://{} ", {}),
        ("http://{}", {"no_proxy": "127.0.0.1"}),
        ("http://{}", {"no_grpc_proxy": "127.0.0.0/8"}),
    ],
)
def test_the_proxy_is_never_bypassed(north, ana, monkeypatch, form, environment):
    for name in ("no_proxy", "no_grpc_proxy"):
        monkeypatch.delenv(name, raising=False)
    with http_proxy([north.card.address]) as (address, tunnels):
        for name, value in {"COMINE_PROXY": form.format(address), **environment}.items():
            monkeypatch.setenv(name, value)
        assert Client(ana.home).datasets("north") == []
        assert tunnels == [north.card.address]
    with pytest.raises(SiteError, match="no answer"):
        Client(ana.home).datasets("north")


@pytest.mark.parametrize("form", ["https://ana:s3cret@{}", "socks5://{}", "ana:s3cret@localhost", "ana:s3cret@{}/a"])
def test_a_proxy_that_cannot_be_used_is_an_error(ana, form):
    with pytest.raises(InputError, match="a proxy is") as caught:
        Client(ana.home, proxy=form.format(*free_addresses(1))).datasets("north")
    assert "s3cret" not in f"{caught.value} {caught.value.__context__}"


@pytest.mark.parametrize("password", ["s3cret%40%2F", "s3cret@/"])
def test_check_gives_the_proxy_its_credentials(north, ana, password):
    with http_proxy([north.card.address], f"Basic {TOKEN}") as (address, tunnels):
        proxy = f"http://ana:{password}@{address}"
        assert (diagnose(ana, north.card, proxy).layer, len(tunnels)) == ("ok", 1)
        north.untrust("ana")
        assert diagnose(ana, north.card, proxy).layer == "identity"


def test_check_blames_the_proxy_for_its_own_faults(north, ana):
    with http_proxy([]) as (address, _):
        forbidden = diagnose(ana, north.card, address)
    absent = diagnose(ana, north.card, address)
    assert (forbidden.layer, absent.layer) == ("proxy", "proxy")
    assert "403" in forbidden.detail
    assert f"no connection to the proxy at {address}" in absent.detail


def test_the_password_is_not_shown_even_when_grpc_logs_in_detail(north, ana):
    with http_proxy([north.card.address], "Basic another") as (address, _):
        environment = os.environ | {"COMINE_PROXY": f"ana:s3cret@/@{address}", "GRPC_VERBOSITY": "DEBUG"}
        command = [sys.executable, "-m", "coordinator", "--home", ana.home, "check"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, "user name and password" in done.stdout) == (4, True)
    assert not [secret for secret in ("s3cret", TOKEN) if secret in done.stdout + done.stderr]
