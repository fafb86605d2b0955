"""Revoking works on any site.toml that a person may write, and keeps the rest of the file."""

import tomllib

import pytest
from click.testing import CliRunner

from comine.transport.keyring import Keyring
from party.cli import program
from party.store.site import Site

HEAD = 'format = 1\nlisten = "127.0.0.1:1"\n'
POLICIES = "\n[datasets.a]\nmin_count = 25  # agreed with the board\n\n[datasets.b]\nmin_count = 10\n"
RULES = [("a", "ana"), ("b", "ana"), ("a", "bo")]


def block(dataset, analyst):
    return f'\n[[datasets.{dataset}.allow]]\npeer = "south"\nanalyst = "{analyst}"\nmodes = [\n  "discover",\n]\n'


def inline(dataset):
    rules = (f'{{peer = "south", analyst = "{who}", modes = ["discover"]}}' for its, who in RULES if its == dataset)
    return f"[{', '.join(rules)}]"


APPENDED = HEAD + POLICIES + "\n[budgets.site]\nepsilon = 2\n" + "".join(block(*rule) for rule in RULES)
FILES = {
    "appended": APPENDED,
    "from Windows": "\ufeff" + APPENDED.replace("\n", "\r\n").rstrip(),
    "rules first": HEAD + "".join(block(*rule) for rule in RULES) + POLICIES,
    "inline": HEAD + POLICIES.replace("board\n", f"board\nallow = {inline('a')}\n") + f"allow = {inline('b')}\n",
    "dotted": HEAD
    + "datasets.a.min_count = 25  # agreed with the board\n"
    + f"datasets.b.allow = {inline('b')}\nmax_running = 3\ndatasets.a.allow = {inline('a')}\n",
    "with a mistake": APPENDED.replace("epsilon", "epsilom"),
}


def command(site, *arguments):
    done = CliRunner().invoke(program, [*arguments, "--home", str(site.home)], catch_exceptions=False)
    assert done.exit_code == 0, done.output


@pytest.fixture
def site(tmp_path):
    site = Site.create(tmp_path / "north", "north", "127.0.0.1:1", None)
    site.keyring.trust(Keyring.create(tmp_path / "south", "site", "south", "127.0.0.1:2").card)
    for name in ("ana", "bo"):
        site.keyring.trust(Keyring.create(tmp_path / name, "analyst", name).card)
    (tmp_path / "baskets.dat").write_text("x y\n" * 30)
    command(site, "add", "a", str(tmp_path / "baskets.dat"))
    return site


def split(text):
    """The standing approvals, and all else."""
    values = tomllib.loads(text.removeprefix("\ufeff"))
    rules = {(name, rule["analyst"]) for name, policy in values["datasets"].items() for rule in policy.pop("allow", [])}
    values["datasets"] = {name: policy for name, policy in values["datasets"].items() if policy}
    return rules, values


@pytest.mark.parametrize("form", FILES)
@pytest.mark.parametrize(
    ("arguments", "left"),
    [
        ("untrust ana", {("a", "bo")}),
        ("untrust south", set()),
        ("remove a --yes", {("b", "ana")}),
        ("allow a --peer south --analyst ana --revoke", {("b", "ana"), ("a", "bo")}),
    ],
)
def test_revoking(site, form, arguments, left):
    site.config_path.write_bytes(FILES[form].encode())
    command(site, *arguments.split())
    text = site.config_path.read_text()
    assert split(text) == (left, split(FILES[form])[1])
    assert "# agreed with the board" in text
    assert form == "dotted" or "could not be edited in place" not in text


@pytest.mark.parametrize("form", [form for form in FILES if form != "with a mistake"])
def test_granting(site, form):
    site.config_path.write_bytes(FILES[form].encode())
    command(site, "allow", "a", "--peer", "south", "--analyst", "ana", "--mode", "verify")
    assert {rule.analyst: rule.modes for rule in site.config.policy("a").allow} == {
        "ana": ["verify"],
        "bo": ["discover"],
    }
    assert split(site.config_path.read_text()) == split(FILES[form])


def test_an_approval_is_revoked_even_if_its_card_and_its_data_are_gone(site):
    site.config_path.write_text(APPENDED)
    site.keyring.untrust("ana")
    command(site, "allow", "b", "--peer", "south", "--analyst", "ana", "--revoke")
    assert site.config.policy("b").allow == []
