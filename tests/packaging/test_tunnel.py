"""docs/tunnel.md, run in containers whose firewalls admit nothing at either site: `pytest -m containers`.

The image installs OpenSSH and iptables with apt. For an engine with no network, set COMINE_TEST_DEBS to a folder of
their Debian packages and those that they depend on.
"""

import json
import os
import re
import shutil

import pytest
from containers import ROOT, docker, skip_without_engine
from deployment import eventually

pytestmark = [pytest.mark.containers, pytest.mark.timeout(900)]

NAME = "comine-test-tunnel"  # of the image, the network and the volume, and the start of each container's
PORTS = {"north": 7443, "south": 7444}
MACHINES = ["relay", "ana", *PORTS]
FIREWALL = """
iptables -A INPUT -i lo -j ACCEPT
iptables -A INPUT -m conntrack --ctstate ESTABLISHED -j ACCEPT
iptables -P INPUT DROP
"""


def at(machine, script, user="comine", status=0):
    return docker("exec", "--user", user, f"{NAME}-{machine}", "sh", "-ec", script, status=status)


def build_image(context):
    shutil.copytree(ROOT / "tests/packaging/tunnel", context, dirs_exist_ok=True)
    shutil.copy(ROOT / "deploy/comine-tunnel.service", context)
    (context / "debs").mkdir()
    if debs := os.environ.get("COMINE_TEST_DEBS"):
        for package in (ROOT / debs).glob("*.deb"):
            shutil.copy(package, context / "debs")
    docker("compose", "build")
    docker("build", "--tag", NAME, context)


def start_machines():
    """They share the folder /exchange, which stands for sending public keys and cards by mail."""
    docker("network", "create", "--internal", NAME)
    for machine in MACHINES:
        identity = ["--name", f"{NAME}-{machine}", "--network", NAME, "--network-alias", f"{machine}.example.org"]
        equipment = ["--cap-add", "NET_ADMIN", "--volume", f"{NAME}:/exchange"]
        docker("run", "--detach", *identity, *equipment, NAME, "sleep", "900")
    at("relay", "/usr/sbin/sshd", "root")
    for site in PORTS:
        at(site, FIREWALL, "root")


def remove_machines():
    docker("rm", "--force", *(f"{NAME}-{machine}" for machine in MACHINES), status=None)
    docker("network", "rm", NAME, status=None)
    docker("volume", "rm", NAME, status=None)


def follow_the_manual(site):
    page = (ROOT / "docs/tunnel.md").read_text().replace("north", site).replace("7443", str(PORTS[site]))
    steps = re.findall(r"(?ms)^```sh\n# At (\w+), as (\w+)\n(.*?)^```", page)
    assert len(steps) == page.count("```sh")
    for machine, user, script in steps:
        at(machine, script, user)


@pytest.fixture(scope="module", autouse=True)
def machines(tmp_path_factory):
    skip_without_engine()
    build_image(tmp_path_factory.mktemp("image"))
    remove_machines()
    try:
        start_machines()
        for site in PORTS:
            follow_the_manual(site)
        yield
    finally:
        remove_machines()


def layers():
    rows = json.loads(at("ana", "comine check --json", status=None).stdout)
    return [row["layer"] for row in rows if row["name"] in PORTS]


def test_a_study_runs_through_the_relay():
    at("ana", "comine init ana; cp $COMINE_HOME/ana.card .")
    for site in PORTS:
        at(site, f"cp $COMINE_HOME/{site}.card .")
    at("ana", "comine trust --yes north.card south.card")
    eventually(lambda: layers() == ["TLS", "TLS"])  # as the manual says of a tunnel with no daemon behind it

    for site, peer, records in [("north", "south", 30), ("south", "north", 50)]:
        at(site, f"comine-party trust --yes {peer}.card ana.card")
        at(site, f"yes 'bread milk' | head -n {records} > /tmp/baskets.dat; comine-party add data /tmp/baskets.dat")
        at(site, f"comine-party allow data --peer {peer} --analyst ana --mode discover --counts")
        at(site, "setsid --fork comine-party serve > /tmp/daemon.log 2>&1")
    for site in PORTS:
        eventually(lambda site=site: at(site, "comine-party check", status=None).returncode == 0)
    at("ana", "comine run --site north:data --site south:data --min-support 50% --reveal counts --out /tmp/result")
    assert '"bread | milk",80,' in at("ana", "cat /tmp/result/patterns.csv").stdout


@pytest.mark.parametrize("site", PORTS)
def test_the_sites_admit_nothing(site):
    """Without the firewall, the connection would be refused or accepted, and not ignored."""
    connect = f"import socket; socket.create_connection(('{site}.example.org', {PORTS[site]}), timeout=0.5)"
    assert "timed out" in at("relay", f'python -c "{connect}"', status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "refusal"),
    [
        ("relay true", "open failed"),
        ("-s relay sftp", "open failed"),
        ("-W 127.0.0.1:7444 relay", "administratively prohibited"),
        ("-N -R 7445:127.0.0.1:7443 relay", "forwarding failed for listen port 7445"),
        ("-N -R /tmp/socket:127.0.0.1:7443 relay", "forwarding failed for listen path"),
    ],
)
def test_the_account_at_the_relay_can_do_nothing_else(arguments, refusal):
    at("north", "grep -v RemoteForward /etc/comine-tunnel/config > /tmp/config", "comine-tunnel")
    assert refusal in at("north", f"timeout 20 ssh -F /tmp/config {arguments}", "comine-tunnel", status=255).stderr
