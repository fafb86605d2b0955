"""The Compose demo on a real Docker engine: `pytest -m containers`."""

import json

import pytest
from containers import ROOT, docker, skip_without_engine
from deployment import eventually

pytestmark = [pytest.mark.containers, pytest.mark.timeout(900)]

RUN = ["run", "--site", "north:incidents", "--site", "south:incidents", "--min-support", "5%"]


def analyst(*arguments, status=0):
    return docker("exec", "comine-test-analyst", "comine", *arguments, status=status)


def states(study_id):
    return [row["state"] for row in json.loads(analyst("status", study_id, "--json").stdout)]


def container(site):
    return docker("compose", "ps", "--all", "--quiet", site).stdout.strip()


def latest_failure(site):
    return json.loads(docker("exec", container(site), "comine-party", "studies", "--json").stdout)[-1]["failure"]


def signal_workers(site, name):
    workers = "[each for each in psutil.process_iter(['cmdline']) if '--multiprocessing-fork' in each.info['cmdline']]"
    script = f"import psutil, signal\nfor worker in {workers}: worker.send_signal(signal.{name})"
    docker("exec", container(site), "python", "-c", script)


def long_study():
    study_id = analyst(*RUN, "--mode", "verify", "--list-size", "262144", "--no-wait").stdout.strip()
    eventually(lambda: states(study_id) == ["running"] * 2)
    return study_id


def check_works():
    assert json.loads(analyst(*RUN, "--reveal", "counts", "--json").stdout)["records"] == 21_000


@pytest.fixture(scope="module", autouse=True)
def sites():
    skip_without_engine()
    try:
        docker("compose", "up", "--build", "--exit-code-from", "coordinator")
        docker("compose", "up", "--detach", "--wait", "--no-deps", "north", "south")
        docker(
            "compose", "run", "--detach", "--no-deps", "--name", "comine-test-analyst", "coordinator", "sleep", "900"
        )
        yield
    finally:
        docker("rm", "--force", "comine-test-analyst", status=None)
        docker("compose", "--profile", "network", "down", "--volumes")


def test_the_demo_ran_every_mode():
    studies = [json.loads(path.read_text()) for path in (ROOT / "compose-out").glob("*/study.json")]
    assert {each["study"]["options"]["mode"] for each in studies} == {"discover", "verify", "release"}
    (verified,) = (each["study"]["id"] for each in studies if each["study"]["options"]["mode"] == "verify")
    assert "fail" in docker("exec", container("north"), "comine-party", "results", verified).stdout


def test_sites_are_confined():
    mounts = []
    for site in ("north", "south"):
        (about,) = json.loads(docker("inspect", container(site)).stdout)
        assert (about["HostConfig"]["ReadonlyRootfs"], about["Config"]["User"]) == (True, "comine")
        mounts.append({mount["Source"] for mount in about["Mounts"]})
    assert not mounts[0] & mounts[1]


def test_a_site_killed_in_a_study_and_restarted():
    study_id = long_study()
    docker("kill", container("south"))
    analyst("fetch", study_id, status=4)
    docker("compose", "up", "--detach", "--wait", "--no-deps", "south")
    eventually(lambda: states(study_id) == ["failed"] * 2)
    check_works()


def test_a_network_of_four_of_which_one_is_killed():
    members = ["compose", "up", "--detach", "--wait", "--no-deps", "east", "west"]
    docker(*members)
    docker("compose", "run", "--rm", "--no-deps", "network")
    assert json.loads((ROOT / "compose-out/network/study.json").read_text())["records"] == 27_000

    # While the south's worker stands still, the study cannot end.
    signal_workers("south", "SIGSTOP")
    network = [*RUN, "--site", "east:incidents", "--site", "west:incidents", "--epsilon", "1"]
    study_id = analyst(*network, "--no-wait").stdout.strip()
    eventually(lambda: "loading the data" in analyst("status", study_id).stdout)
    docker("kill", container("west"))
    assert "west" in analyst("fetch", study_id, status=4).stderr
    eventually(lambda: states(study_id)[:3] == ["failed"] * 3)
    assert latest_failure("north") == "link (west)"

    docker(*members)
    assert json.loads(analyst(*network, "--json").stdout)["records"] == pytest.approx(27_000, abs=1000)


def test_a_cut_network():
    study_id, south = long_study(), container("south")
    docker("network", "disconnect", "comine-demo_default", south)
    for site in ("north", "south"):
        eventually(lambda site=site: latest_failure(site) == "link")
    docker("network", "connect", "--alias", "south", "comine-demo_default", south)
    analyst("fetch", study_id, status=4)
    check_works()
