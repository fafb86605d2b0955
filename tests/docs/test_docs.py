"""The docs' commands run, and their references match the code."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from comine.base.settings import parse_toml
from comine.readers import recipe
from coordinator import cli as analyst_cli
from coordinator.sandbox import sites as sandbox
from party import cli as site_cli
from party.store import config

ROOT = Path(__file__).parents[2]
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "COLUMNS": "200"}


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def blocks(name, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page(name))


@pytest.mark.parametrize("name", ["tour-tables", "tour-molecules", "tour-events"])
@pytest.mark.slow
def test_walk_throughs(tmp_path, name):
    done = subprocess.run(
        ["bash", "-ec", "".join(blocks(name, "sh"))], cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    for line in "".join(blocks(name, "text")).splitlines():
        assert line in done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("heading", ["From nothing to a result", "A network"])
def test_strangers_reach_a_result(tmp_path, heading):
    section = page("deploy").partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    script, study_id = "".join(block for block in blocks("deploy", "console") if block in section), ""
    (tmp_path / "cards").mkdir()
    for site, address in zip(("north", "south", "east"), sandbox.free_addresses(3), strict=True):
        script = script.replace(f"{site}.example.org:7443", address)
    (tmp_path / "incidents.csv").write_text("offense,hour,premise\n" + "theft,3,bar\nfraud,9,bank\n" * 100)
    with ExitStack() as daemons:
        for role, command in (line.split("$ ") for line in script.splitlines()):
            how = {"cwd": tmp_path, "env": ENVIRONMENT | {"COMINE_HOME": str(tmp_path / role)}, "text": True}
            words = shlex.split(command.replace("STUDY_ID", study_id))
            if "serve" in words:
                daemon = daemons.enter_context(subprocess.Popen(words, stderr=subprocess.PIPE, **how))
                daemons.callback(daemon.terminate)
                assert any('"ready"' in line for line in daemon.stderr)
                continue
            done = subprocess.run(words, input="y\n", capture_output=True, **how)
            assert done.returncode == 0, done.stderr
            if "init" in words:
                for folder in (tmp_path, tmp_path / "cards"):
                    shutil.copy(done.stdout.strip(), folder)
            study_id = done.stdout.strip() if "run" in words else study_id
    assert "hour=3 | offense=theft | premise=bar" in (tmp_path / "result/patterns.csv").read_text()


def test_the_python_example():
    exec(blocks("python", "python")[0], scope := {})
    assert len(scope["result"].patterns) == 3


def test_the_references_have_every_command_and_option_and_no_other():
    text = "".join(map(page, ("commands", "input", "output")))
    commands = [each for program in (analyst_cli.program, site_cli.program) for each in program.commands.values()]
    options = {
        name for each in commands for parameter in each.params for name in parameter.opts if name.startswith("--")
    }
    assert set(re.findall(r"(?<![-|])--[a-z][a-z-]+", text)) == options | {"--help", "--version"}
    assert all(re.search(rf"`{each.name}[ `]", text) for each in commands)


@pytest.mark.parametrize(
    ("name", "models"),
    [
        ("configuration", [config.Config, config.Policy, config.StandingApproval, config.Budget]),
        ("recipes", [recipe.Recipe, recipe.Change, recipe.Filter]),
    ],
)
def test_the_references_have_every_key(name, models):
    parse_toml(models[0], Path(name), blocks(name, "toml")[0].encode())
    keys = {field.alias or key for model in models for key, field in model.model_fields.items()}
    assert keys <= set(re.findall(r"\w+", page(name)))


def test_links_lead_somewhere():
    for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([^)#]+)", path.read_text()):
            assert (path.parent / target).exists(), f"{path.name}: {target}"
